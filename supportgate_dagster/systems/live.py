"""The systems that are called: a brand's own bots, and our agent."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.bots.bot import Request
from supportgate_dagster.bots.shapes import BotAnswer, request_of
from supportgate_dagster.core.errors import InputError, ModelUnavailableError
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.home.bots import cache_key, note_measured, open_bot
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.models.encoder import SAMPLE_TEXT
from supportgate_dagster.storage.cells import match_choices
from supportgate_dagster.systems.answers import AGENT, BASELINES, System, answers_of, dump_calls, stack


def bot_system(brand: Brand, name: str, cache: str | None, intents: Collection[str] = ()) -> System:
    """`cache` names the folder of its stored answers. Without one, every message is a call."""
    bot = open_bot(brand, name, cache)
    return System(name, lambda messages: columns_of(bot.answer(requests_of(messages)), intents))


def agent_system(agent: Agent) -> System:
    """As it would answer under a go: a draft that a rule holds is no reply, and goes to a person."""

    def respond(messages: pd.DataFrame) -> dict[str, Any]:
        pairs = zip(messages.id, messages_of(messages), strict=True)
        answers = agent.answer([replace(each, envelope=replace(each.arrived, id=id_)) for id_, each in pairs])
        return {
            "reply": [each.prediction.draft.text if each.decision.would_send else None for each in answers],
            "escalate": [not each.decision.would_send for each in answers],
            "calls": [dump_calls(each.prediction.draft.calls) for each in answers],
        }

    return System(AGENT, respond)


def check_names(brand: Brand) -> None:
    for name in brand.settings.systems:
        if name.casefold() in (AGENT, *BASELINES) or name in brand.system_files:
            raise InputError(
                f"brand.toml: systems.{name} has the name of a built-in system or of a file in systems/."
            )


def ask_bots(
    brand: Brand, golden: pd.DataFrame, intents: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each bot's answers, and those that its previous version gave, under the name `NAME@VERSION`."""
    check_names(brand)
    golden = golden[golden.scored | (golden.role == "calibration")]
    requests, now, before = requests_of(golden), [], []
    for name in brand.settings.systems:
        cache = cache_key(brand, name)
        now.append(bot_system(brand, name, cache, intents).answer(golden))
        if previous := note_measured(brand, name, cache):
            stored = map(open_bot(brand, name, previous.cache).cached, requests)
            known = {id_: answer for id_, answer in zip(golden.id, stored, strict=True) if answer}
            label = f"{name}@{previous.label or 'before'}"
            before.append(answers_of(label, known, **columns_of(list(known.values()), intents)))
    return stack(now), stack(before)


def try_bot(brand: Brand, name: str) -> str | None:
    """What is wrong with one real answer, if anything."""
    check_names(brand)
    try:
        [answer] = open_bot(brand, name, None).answer([request_of("check", Message(SAMPLE_TEXT))])
    except ModelUnavailableError as error:
        return str(error)
    return answer.error and f"The system {name} gave no usable answer: {answer.error}."


def requests_of(golden: pd.DataFrame) -> list[Request]:
    return [request_of(id_, message) for id_, message in zip(golden.id, messages_of(golden), strict=True)]


def columns_of(answers: Sequence[BotAnswer], intents: Collection[str] = ()) -> dict[str, Any]:
    named = pd.Series([answer.intent for answer in answers], dtype="string")
    return {
        "intent": match_choices(named, {intent: intent for intent in intents}).fillna(named),
        "evidence": [
            json.dumps([{"text": "", "reply": text} for text in each.evidence]) if each.evidence else None
            for each in answers
        ],
        "calls": [dump_calls(each.calls) for each in answers],
        "latency_ms": [None if answer.seconds is None else 1000 * answer.seconds for answer in answers],
        **{
            field: [getattr(answer, field) for answer in answers]
            for field in ("confidence", "escalate", "reply", "error")
        },
    }
