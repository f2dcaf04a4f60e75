"""A bundle: all that is needed to answer messages, with the measurements that were taken of it.

A candidate and a release are the same files in different places. None of them is a pickle.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, BeforeValidator
from upath import UPath

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.agent.custom_rules import live_rules, rules_version
from supportgate_dagster.agent.examples import FILE as EXAMPLES
from supportgate_dagster.agent.examples import NO_EXAMPLES, Examples
from supportgate_dagster.agent.fit.model import FitModel
from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.core.settings.brand import AgentSettings, ModelSettings
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.settings.migrations import migrated_release
from supportgate_dagster.core.settings.systems import SYSTEM, SystemSettings
from supportgate_dagster.home.brand import Home
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.taught import Taught
from supportgate_dagster.live.release.clearance import Watch
from supportgate_dagster.models.roles import Models
from supportgate_dagster.storage.build import (
    FORMAT_VERSION,
    Build,
    parquet_bytes,
    read_parquet,
    read_versioned,
)
from supportgate_dagster.storage.files import write_atomically

SPEC = "bundle.json"
MODEL, TAUGHT = "model.npz", "taught.npz"
ANSWERS = "answers"  # a folder

# How a model is reached, as opposed to which one it is. These follow brand.toml without a new release.
CONNECTION_KEYS = {"timeout_seconds", "retries", "requests_per_minute", "concurrency", "ollama_host"}


class BundleSpec(BaseModel):
    format: int = FORMAT_VERSION
    id: str
    brand: str
    created_at: datetime
    models: ModelSettings
    agent: Annotated[AgentSettings, BeforeValidator(migrated_release)]
    intents: Taxonomy
    policy: Policy
    index: str | None  # names the content of its vector_index
    facts: dict[str, Any]
    rules: str | None = None  # the version of the rules that it was measured with
    drafter: SystemSettings | None = None  # the team's bot, where that writes the drafts
    answers: bool = False  # whether it carries approved answers
    fit: dict[str, dict[str, float]] = {}  # the weights that labels and reviews gave
    approved: tuple[str, ...] = ()  # the wordings of past replies that people said yes to
    instructions: str = ""  # the brand's, for a language model that drafts


@dataclass(frozen=True)
class Bundle:
    spec: BundleSpec
    folder: UPath
    index_folder: UPath | None
    home: Home = field(repr=False)

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def facts(self) -> dict[str, Any]:
        return self.spec.facts

    def table(self, name: str) -> pd.DataFrame:
        """`gates`; with labels, `bootstrap_metrics` and `predictions` (held out, with each context)."""
        return read_parquet(self.folder / f"{name}.parquet")

    def agent(self) -> Agent:
        # Live messages stay out of the cache, which has no retention limit.
        models = Models(self._model_settings(), cache=None)
        try:
            classifier = (
                Classifier.from_bytes((self.folder / MODEL).read_bytes(), models)
                if self.spec.intents
                else None
            )
            answers = AnswerIndex.open(self.folder / ANSWERS, self.taught()) if self.spec.answers else None
            index = None if self.index_folder is None else PastReplies.open(self.index_folder)
            examples = self.examples()
        except Exception as error:
            raise _unreadable(self.folder, error) from error
        responder = Responder(
            self.spec.intents,
            self.spec.agent,
            models,
            index,
            live_rules(self.home.root),
            answers,
            FitModel(self.spec.fit),
            frozenset(self.spec.approved),
            cache=self.home.cache,
            bot=self._bot(),
            instructions=self.spec.instructions,
            examples=examples,
        )
        watch = Watch(
            self.home, self.spec.brand, self.id, answers, self.spec.approved, not self.rules_changed
        )
        return Agent(
            classifier, responder, self.spec.policy, withdrawn=watch.withdrawn, clearance=watch.clearance
        )

    def taught(self) -> Taught | None:
        return Taught.from_bytes(path.read_bytes()) if (path := self.folder / TAUGHT).exists() else None

    def examples(self) -> Examples:
        return (
            Examples.from_bytes(path.read_bytes())
            if (path := self.folder / EXAMPLES).exists()
            else NO_EXAMPLES
        )

    def _bot(self) -> Bot | None:
        name = self.spec.models.drafter.removeprefix(SYSTEM)
        folders = self.home.brand_folder(self.spec.brand), self.home.root
        return Bot(name, self.spec.drafter, folders) if self.spec.drafter else None

    @property
    def rules_changed(self) -> bool:
        """It answers with the installed rules, so its go holds only while those are the measured ones."""
        try:
            return self.spec.rules != rules_version(self.home.root)
        except InputError:
            return True

    def _model_settings(self) -> ModelSettings:
        try:
            connection = self.home.brand(self.spec.brand).settings.models.model_dump(include=CONNECTION_KEYS)
        except InputError:
            connection = {}  # a release keeps answering while someone mends brand.toml
        return self.spec.models.model_copy(update=connection | {"replay": False})


def read_spec(folder: UPath) -> BundleSpec:
    try:
        return read_versioned(folder / SPEC, BundleSpec)
    except (FileNotFoundError, ValueError) as error:
        raise _unreadable(folder, error) from error


def write_bundle(
    folder: UPath, spec: BundleSpec, model: bytes | None, tables: Mapping[str, pd.DataFrame]
) -> None:
    if model is not None:
        write_atomically(folder / MODEL, model)
    for name, rows in tables.items():
        write_atomically(folder / f"{name}.parquet", parquet_bytes(rows))
    write_atomically(folder / SPEC, spec.model_dump_json(indent=1).encode())


def candidate_bundle(home: Home, brand: str) -> Bundle:
    """The latest build, whatever its gates said."""
    if not (build := Build(home.build_folder(brand))).has("candidate"):
        first = "" if home.brand(brand).has_agent else "Give it answers, intents.toml or golden.csv. "
        raise InputError(f"{brand} has no candidate yet. {first}Build it with `supportgate run {brand}`.")
    spec = read_spec(build.folder("candidate"))
    if spec.index is not None and build.require("vector_index").content != spec.index:
        raise SupportgateError(f"{brand} is partly rebuilt. Finish with `supportgate run {brand}`.")
    return Bundle(spec, build.folder("candidate"), build.folder("vector_index") if spec.index else None, home)


def _unreadable(folder: UPath, error: Exception) -> SupportgateError:
    return SupportgateError(
        f"The bundle in {folder} cannot be read ({error}). Rebuild it with `supportgate run`."
    )
