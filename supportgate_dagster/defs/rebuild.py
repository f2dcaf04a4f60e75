"""Brings one brand up to date. The CLI, the `refresh` job and the nightly schedules all come through here."""

import dagster as dg

from supportgate_dagster.core.errors import GateError, InputError, Outcome, Problem, as_known
from supportgate_dagster.core.progress import log
from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.defs.erasing import finish_erasure
from supportgate_dagster.defs.launch import launch
from supportgate_dagster.defs.materialize import choose_scope, discard_inapplicable
from supportgate_dagster.defs.pruning import expire, prune_after_run
from supportgate_dagster.defs.resources import Namespace
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.home.answers import fetch_sites
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.live.desk.pulling import pull_before_run
from supportgate_dagster.live.release.settling import settle
from supportgate_dagster.live.release.state import live_state
from supportgate_dagster.live.release.watch import report_run, sample_bots
from supportgate_dagster.models.roles import Models
from supportgate_dagster.report.page.index import refresh_index
from supportgate_dagster.storage.build import Build
from supportgate_dagster.trials.asking_again import has_answered

ATTEMPTS = 3  # a step that kills its worker every time must not be tried for ever


def rebuild(
    home: Home,
    name: str,
    instance: dg.DagsterInstance | None = None,
    names: Namespace | None = None,
    *,
    system: str | None = None,
    nightly: bool = False,
) -> Outcome:
    """Materialize exactly the stale and missing assets. What goes wrong is in the outcome.

    With `system`, nothing is released, and the outcome is that system's verdict.
    """
    try:
        with home.lock(home.brand(name).name):
            finish_erasure(home.brand(name), instance)
            choose_scope(home.brand(name), systems_only=bool(system))
            try:
                pull_before_run(home.brand(name))
            finally:
                expire(home.brand(name))
            if not home.subset:
                fetch_sites(home.brand(name))
            if nightly:
                sample_bots(home.brand(name))
            outcome = _rebuild(home.brand(name), instance, names or Namespace(), system)
    except Exception as error:  # whatever stops this brand, the others still run
        known = as_known(error)
        outcome = Outcome(name, [], [Problem(known.exit_code, str(known))], measured=False)
    if not (home.subset or system):
        report_run(home, name, outcome.exit_code, outcome.measured)
        refresh_index(home)
    if nightly:
        prune_after_run(home)
    return outcome


def _rebuild(
    brand: Brand, instance: dg.DagsterInstance | None, names: Namespace, system: str | None
) -> Outcome:
    if system:
        _require_system(brand, system)
        if problems := _ask_again(brand, instance, names, system):
            return Outcome(brand.name, [], problems, measured=False)
    selected = _due(brand)
    if system:
        needed = lineage("report", catalog(brand.home))
        selected = [name for name in selected if name in needed]
    discard_inapplicable(brand)
    problems = _launch(brand, selected, instance, names) if selected else []
    if not selected:
        log.info("%s: nothing to do", brand.name)

    build = Build(brand.home.build_folder(brand.name))
    measured = not problems or (
        build.has("gates") and all(state.state == "fresh" for state in status(brand, only="gates"))
    )
    if system or (brand.has_verdict and not brand.has_agent):
        if not (problems or brand.home.subset):
            settle(brand.home, brand.name)
        return Outcome(
            brand.name, selected, problems or _refused_systems(build, system), measured and not problems
        )
    if measured and (gates := build.facts("gates")) and not gates["passed"]:
        table = build.table("gates")
        details = [
            f"{row.gate}: {row.detail}" for row in table[table.gate.isin(gates["blockers"])].itertuples()
        ]
        report = f"The report is {build.path('report', 'html')}"
        problems.append(Problem(GateError.exit_code, "\n  ".join([gates["verdict"], *details, report])))
    return Outcome(brand.name, selected, problems + _review_answering_release(brand), measured)


def _ask_again(
    brand: Brand, instance: dg.DagsterInstance | None, names: Namespace, system: str
) -> list[Problem]:
    """A stored answer must not pass a gate for a bot that has changed since, or is down."""
    if system in brand.settings.systems and has_answered(brand, system):
        messages = lineage("golden_set") | lineage("traffic")
        due = [name for name in _due(brand) if name in messages]
        if due and (problems := _launch(brand, due, instance, names)):
            return problems
    sample_bots(brand, only=system)
    return []


def _require_system(brand: Brand, system: str) -> None:
    if system not in (known := [*brand.system_files, *brand.settings.systems, *brand.settings.logs]):
        listed = ", ".join(known) or "none; describe one under [systems.NAME] in brand.toml"
        raise InputError(f"There is no system '{system}'. Systems: {listed}.")
    has_messages = brand.has_traffic or brand.has_scenarios
    can_be_asked = brand.has_labels or (has_messages and system in brand.settings.systems)
    if not (can_be_asked or system in brand.settings.logs):
        raise InputError(
            f"There are no messages to ask {system} about. Add them to golden.csv, or write scenarios.yaml."
        )


def _refused_systems(build: Build, only: str | None) -> list[Problem]:
    rows = build.table("verdict")
    if only and only not in set(rows.system):
        return [
            Problem(InputError.exit_code, f"{only} answers none of the labelled messages. Check its ids.")
        ]
    return [
        Problem(GateError.exit_code, f"{row.system} is no_go. {row.reason}")
        for row in rows[rows.verdict == "no_go"].itertuples()
        if only in (None, row.system)
    ]


def _review_answering_release(brand: Brand) -> list[Problem]:
    """The release that answers can be older than today's files."""
    if brand.home.subset:
        return []
    settle(brand.home, brand.name)
    live, name = live_state(brand.home, brand.name), brand.name
    if live.damage and live.pinned:  # where it is not pinned, the next release replaces it
        fix = f"Run `supportgate rollback {name} --unpin`."
        return [Problem(3, f"its pinned release cannot be loaded. {live.damage} {fix}")]
    if live.pause or live.pinned:
        log.warning("%s: %s", name, live.headline)
    if live.release and not brand.has_release:
        log.warning(
            "%s has no labels or messages now, so the release that still answers is no longer measured", name
        )
    for warning in live.warnings:
        log.warning("%s", warning)
    return []


def _due(brand: Brand) -> list[str]:
    due = [state.asset for state in status(brand) if state.state != "fresh"]
    gates = Build(brand.home.build_folder(brand.name)).facts("gates")
    if "release" in due and "candidate" not in due and not gates["passed"]:
        # Nothing has changed since the gates refused it.
        due = [name for name in due if "release" not in lineage(name, catalog(brand.home))]
    return due


def _launch(
    brand: Brand, assets: list[str], instance: dg.DagsterInstance | None, names: Namespace
) -> list[Problem]:
    for warning in Models(brand.settings.models, cache=None).warnings():
        log.warning("%s: %s", brand.name, warning)
    problems = launch(brand, assets, instance, names)
    for _ in range(ATTEMPTS - 1):
        if not any(problem.transient for problem in problems):
            break
        log.warning("%s: a worker died, so what is left goes into a new run", brand.name)
        problems = (
            launch(brand, left, instance, names)
            if (left := [name for name in _due(brand) if name in assets])
            else []
        )
    return problems
