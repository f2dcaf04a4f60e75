"""Brings one brand up to date. The CLI, the `refresh` job and the nightly schedules all come through here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from supportgate_dagster.defs.materialize import brand_lock, discard_inapplicable
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.errors import GateError
from supportgate_dagster.home.layout import Home
from supportgate_dagster.progress import log
from supportgate_dagster.storage.build import Build

if TYPE_CHECKING:
    from dagster import DagsterInstance


@dataclass(frozen=True)
class Problem:
    exit_code: int
    message: str


@dataclass(frozen=True)
class Outcome:
    selected: list[str]
    problems: list[Problem]
    measured: bool  # the scorecard is that of today's files


def rebuild(home: Home, name: str, instance: "DagsterInstance | None" = None) -> Outcome:
    """Materialize exactly the stale and missing assets. Raises InputError for a file that cannot be read."""
    build = Build(home.build_folder(name))
    with brand_lock(home.brand(name)):
        brand = home.brand(name)
        stale = [state.asset for state in status(brand) if state.state != "fresh"]
        discard_inapplicable(brand)
        if "release" in stale and "candidate" not in stale and not build.facts("gates")["passed"]:
            stale.remove("release")  # nothing has changed since the gates refused it
        problems = []
        if stale:
            from supportgate_dagster.defs.launch import launch
            from supportgate_dagster.models.roles import Models

            for warning in Models(brand.settings.models, cache=None).warnings():
                log.warning("%s: %s", name, warning)
            problems = launch(brand, stale, instance)
        else:
            log.info("%s: nothing to do", name)

        measured = not problems or all(state.state == "fresh" for state in status(brand, only="gates"))
        if measured and (gates := build.facts("gates")) and not gates["passed"]:
            problems.append(Problem(GateError.exit_code, gates["verdict"]))
        return Outcome(stale, problems, measured and (not problems or build.has("gates")))
