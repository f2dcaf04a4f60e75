"""The agents that the server holds in memory. Each request checks that its agent is still the right one."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.errors import InputError, SupportgateError
from supportgate_dagster.home.layout import Home
from supportgate_dagster.release.bundle import Bundle, candidate_bundle
from supportgate_dagster.release.shelf import Shelf
from supportgate_dagster.storage.build import Build

Source = Literal["release", "candidate"]


class NotReadyError(InputError):
    """The brand lacks what the request needs. The message says how to get it."""


@dataclass(frozen=True)
class Loaded:
    source: Source
    id: str
    agent: Agent


class Agents:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._loaded: dict[tuple[str, Source], Loaded] = {}
        self._loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def release(self, brand: str) -> Loaded:
        shelf, held = Shelf(self._home, brand), self._loaded.get((brand, "release"))
        try:
            current = shelf.listing().current
        except (SupportgateError, OSError):
            if held is None:
                raise
            return held  # nothing that can be read says that it was replaced
        if held and held.id == current:
            return held
        if (bundle := shelf.current()) is None:
            raise NotReadyError(
                f"{brand} has no release. `supportgate run {brand}` makes one once its gates pass."
            )
        return self._load(brand, "release", bundle, lambda: shelf.damage(bundle.id))

    def candidate(self, brand: str) -> Loaded:
        build = Build(self._home.build_folder(brand))
        if (manifest := build.manifest("candidate")) is None:
            raise NotReadyError(
                f"{brand} has no agent yet. Name its intents or label some messages, "
                f"then build one with `supportgate run {brand}`."
            )
        return self._load(brand, "candidate", candidate_bundle(self._home, brand), lambda: build.damage(manifest))

    def release_or_candidate(self, brand: str) -> Loaded:
        try:
            return self.release(brand)
        except NotReadyError:
            return self.candidate(brand)

    def _load(self, brand: str, source: Source, bundle: Bundle, damage: Callable[[], str | None]) -> Loaded:
        with self._loading[brand]:
            held = (self._loaded.get((brand, kind)) for kind in ("release", "candidate"))
            # A release is a copy of a candidate, so the two usually share one agent and its memory.
            agent = next((loaded.agent for loaded in held if loaded and loaded.id == bundle.id), None)
            if agent is None:
                self._loaded.pop((brand, source), None)
                if problem := damage():
                    raise SupportgateError(
                        f"In the {source} of {brand}, {problem}. Rebuild it with `supportgate run {brand}`."
                    )
                agent = bundle.agent()
            loaded = self._loaded[brand, source] = Loaded(source, bundle.id, agent)
            return loaded
