"""The agent as a build's assets make it, and the id of that version."""

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.agent.custom_rules import custom_rules, rules_version
from supportgate_dagster.agent.fit.learning import with_lessons
from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.replies.held_out import open_index
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.home.bots import drafting_bot
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import load_taxonomy
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.models.roles import Models
from supportgate_dagster.storage.build import Build, Stored
from supportgate_dagster.storage.files import fingerprint

# All that decides a reply, but for the thresholds. Their manifests cover the settings, models and rules.
DRAFTING = ("taxonomy", "vector_index", "answers", "classifier", "lessons")


def untaught_responder(brand: Brand, models: Models, build: Build) -> Responder:
    return Responder(
        load_taxonomy(build.table("taxonomy")) if build.has("taxonomy") else {},
        brand.settings.agent,
        models,
        open_index(build.folder("vector_index")) if build.has("vector_index") else None,
        custom_rules(brand.home.root),
        _answers(build),
        cache=brand.home.cache,
        bot=drafting_bot(brand),
        instructions=brand.instructions,
    )


def guarding_responder(brand: Brand, models: Models, build: Build) -> Responder:
    """It checks others' replies, and so needs nothing to have been built."""
    return Responder({}, brand.settings.agent, models, None, answers=_answers(build), cache=brand.home.cache)


def _answers(build: Build) -> AnswerIndex | None:
    return AnswerIndex.open(build.folder("answers")) if build.facts("answers").get("indexed") else None


def built_agent(brand: Brand, models: Models, build: Build) -> Agent:
    """It decides as the release that is made of this build will."""
    responder = with_lessons(untaught_responder(brand, models, build), Stored(build, "lessons"), None)
    classifier = (
        Classifier.from_bytes(build.file("classifier", "model.npz"), models)
        if build.has("classifier")
        else None
    )
    return Agent(classifier, responder, Policy(**build.facts("policy")["policy"]), stops_on_outage=True)


def drafting_id(build: Build) -> str:
    return fingerprint([manifest and manifest.content for manifest in map(build.manifest, DRAFTING)])


def version_id(brand: Brand, build: Build) -> str:
    """No review of a trial, and no new message, changes it."""
    policy = build.require("policy").content
    return fingerprint([drafting_id(build), policy, brand.settings.agent, *_checker(brand)])


def _checker(brand: Brand) -> list[str]:
    """The judge is part of a version where it checks written drafts."""
    models = brand.settings.models
    return [] if EMBEDDED in (models.drafter, models.judge) else [models.judge]


def terms_id(brand: Brand, build: Build) -> str:
    """Changes with what people decide, and not with more history, labels or reviews."""
    answers = build.optional("answers")
    return fingerprint(
        [
            None if answers is None else answers.drop(columns=["origin", "updated_at"]).to_json(),
            brand.intents,
            brand.thresholds.policy,
            brand.settings.agent,
            build.require("lessons").inputs.get("brand.toml models.drafter"),
            brand.settings.models.model_dump(include={"encoder", "classifier"}),
            rules_version(brand.home.root),
            *filter(None, [brand.instructions]),
            *_checker(brand),
        ]
    )
