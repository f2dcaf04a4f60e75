"""`Project`: a home, as programs and the command line use it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.agent.built import guarding_responder
from supportgate_dagster.agent.custom_rules import live_rules
from supportgate_dagster.agent.requests import Request, parse_request
from supportgate_dagster.app.project.validation import validate_brand
from supportgate_dagster.core.errors import InputError, Outcome
from supportgate_dagster.core.progress import log, track
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.home.create import NewBrand, add_brand, init_home, note_private_channel
from supportgate_dagster.knowledge.answers.sites.mirror import is_sitemap
from supportgate_dagster.live.erasure.results import Erasure, Pruning
from supportgate_dagster.live.release.bundle import candidate_bundle
from supportgate_dagster.live.release.pause import pause, resume
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.live.release.state import LiveState, live_state
from supportgate_dagster.models.roles import Models
from supportgate_dagster.report.page.index import refresh_index

BATCH = 64
File = str | os.PathLike[str]


@dataclass(frozen=True)
class RunResult:
    brands: list[Outcome]

    @property
    def exit_code(self) -> int:
        """The highest of the brands': 0 done, 1 a gate failed, 2 bad input or settings, 3 a run failed."""
        return max(outcome.exit_code for outcome in self.brands)

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


class Project:
    """The brands of one home. Bad input raises `InputError`, and any other failure `SupportgateError`.

    Dagster takes a second and 90 MB to import, so only the methods that need the asset graph load it.
    """

    def __init__(self, home: File | Home | None = None) -> None:
        """Without `home`, it is `$SUPPORTGATE_HOME`, or `./data`."""
        self.home = home if isinstance(home, Home) else Home.locate(Path(home) if home else None)
        self._loaded: tuple[object, Agent] | None = None

    def brands(self, *names: str) -> list[str]:
        """The named brands, all of which must exist, or else every brand."""
        if chosen := [self.home.brand(name).name for name in dict.fromkeys(names)] or self.home.brand_names():
            return chosen
        raise InputError(
            f"{self.home.root} has no brands. Create some with `supportgate init` or `supportgate add`."
        )

    def init(self) -> list[str]:
        """Copy in the demo brands that the home lacks, and return their names."""
        return init_home(self.home)

    def add(
        self,
        brand: str,
        history: File | Sequence[File] = (),
        *,
        account: str | None = None,
        golden: File | None = None,
        intents: File | None = None,
        root_causes: File | None = None,
        calls: File | None = None,
        reviews: File | None = None,
        answers: File | Sequence[File] = (),
        messages: File | Sequence[File] = (),
        logs: Mapping[str, File | Sequence[File]] | None = None,
        on_read: Callable[[str], None] | None = None,
        **settings: Any,
    ) -> Path:
        """Check the files, create the brand's folder and return it. The arguments are the command's flags.

        `settings` are `columns`, `roles`, `ignore_columns`, `addresses`, `date_format`, `tags`,
        `auto_send` and `model`. `on_read` is told what was understood of each file.
        """

        def validate(draft: Brand) -> None:
            for found in validate_brand(draft)[1:]:
                (on_read or log.info)(found)
            note_private_channel(draft)

        files = {
            "golden": golden,
            "intents": intents,
            "root_causes": root_causes,
            "calls": calls,
            "reviews": reviews,
        }
        given: dict[str, Any] = {name: Path(file) for name, file in files.items() if file} | settings
        sources = [answers] if isinstance(answers, str | os.PathLike) else answers
        given |= {
            "answers": [each if is_sitemap(each) else Path(each) for each in sources],
            "messages": _paths(messages),
        }
        given["logs"] = {name: _paths(files) for name, files in (logs or {}).items()}
        return add_brand(self.home, NewBrand(brand, _paths(history), account, **given), validate)

    def run(
        self,
        *brands: str,
        subset: int | None = None,
        system: str | None = None,
        require: str | None = None,
        on_finished: Callable[[Outcome], None] | None = None,
    ) -> RunResult:
        """Build what is stale or missing. One brand's failure is in the result, and stops no other.

        With `system`, that bot is called whatever is cached, nothing is released, and the result is its own.
        With `require="go"`, any other verdict fails.
        """
        from supportgate_dagster.app.project.building import rebuild_all

        if require not in (None, "go"):
            raise InputError(f'require is {require!r}. Only "go" can be required.')
        names, outcomes = self.brands(*brands), []
        if system and not brands:
            opened = map(self.home.brand, names)
            names = [
                each.name
                for each in opened
                if system in (*each.settings.systems, *each.system_files, *each.settings.logs)
            ] or names
        for outcome in rebuild_all(replace(self.home, subset=subset), names, system, require):
            outcomes.append(outcome)
            if on_finished:
                on_finished(outcome)
        return RunResult(outcomes)

    def status(self, *brands: str) -> list[dict[str, Any]]:
        """`{brand, asset, state, cause}` for each asset. The state is `fresh`, `stale` or `missing`."""
        from supportgate_dagster.app.project.building import status_rows

        return [row for name in self.brands(*brands) for row in status_rows(self.home.brand(name))]

    def table(self, brand: str, asset: str) -> pd.DataFrame:
        """The rows of `ASSET` or `ASSET.PART`, as `show` prints them. `attrs["parts"]` names its parts."""
        from supportgate_dagster.app.project.building import read_table

        return read_table(self.home.brand(brand), asset)

    def triage(
        self, brand: str, text: str | Mapping[str, Any], *, candidate: bool = False, **fields: Any
    ) -> dict[str, Any]:
        """Answer one message with the release, or with the latest build whatever its gates said.

        `fields` are the other keys of a request, such as `context` and `draft`.
        """
        given = {**text, **fields} if isinstance(text, Mapping) else {"text": text, **fields}
        return next(self.triage_all(brand, [parse_request(given, "the message")], candidate=candidate))

    def triage_all(
        self, brand: str, requests: Sequence[Request], *, candidate: bool = False
    ) -> Iterator[dict[str, Any]]:
        only_checks = all(each.draft is not None for each in requests)
        agent = self._agent(self.home.brand(brand), candidate, only_checks)
        starts = range(0, len(requests), BATCH)
        for start in track(starts, f"batches of {BATCH} messages", len(starts)):
            batch = requests[start : start + BATCH]
            for answer in agent.answer([each.message() for each in batch], [each.given() for each in batch]):
                yield answer.to_json()

    def live(self, brand: str) -> LiveState:
        """Which release answers now, whether it sends, and its own figures."""
        return live_state(self.home, self.home.brand(brand).name)

    def pause(self, brand: str, reason: str | None = None, *, by: str | None = None) -> LiveState:
        """Hand every message to a person from now on, on every server."""
        pause(self.home, brand, reason, by)
        refresh_index(self.home)
        return self.live(brand)

    def resume(self, brand: str, *, by: str | None = None) -> LiveState:
        """End a pause. The release then sends only if it did before."""
        resume(self.home, brand, by)
        refresh_index(self.home)
        return self.live(brand)

    def erase(
        self, brand: str, *, conversation: str | None = None, email: str | None = None, yes: bool = False
    ) -> Erasure:
        """Remove a customer's data from all that the home holds. Without `yes`, only say what would go."""
        from supportgate_dagster.defs.erasing import erase

        return erase(self.home.brand(brand), conversation, email, apply=yes)

    def prune(self) -> Pruning:
        """Delete the cache entries that no build uses. Nothing goes while a brand has a run due."""
        from supportgate_dagster.defs.pruning import prune

        self.brands()
        return prune(self.home)

    def _agent(self, opened: Brand, candidate: bool, only_checks: bool) -> Agent:
        brand = opened.name
        is_built = candidate and (opened.has_agent or not only_checks)
        bundle = candidate_bundle(self.home, brand) if is_built else Releases(self.home, brand).current()
        if bundle is None and only_checks:  # its policy sends nothing
            checking = guarding_responder(opened, Models(opened.settings.models, cache=None), opened.build)
            return Agent(None, replace(checking, custom_rules=live_rules(self.home.root)))
        if bundle is None:
            fix = "Get its gates to pass with `supportgate run`, or add --candidate."
            fix = fix if opened.may_have_agent else "It has no agent either, so give a `draft` to check."
            raise InputError(f"{brand} has no release. {fix}")
        if self._loaded is None or self._loaded[0] != bundle.folder:
            self._loaded = bundle.folder, bundle.agent()
        return self._loaded[1]


def _paths(files: File | Iterable[File]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
