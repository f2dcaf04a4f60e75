"""The answers of a brand's own bots to its labelled messages, and whether one has changed."""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import pandas as pd
import scipy

from supportgate_dagster.bots.bot import Request
from supportgate_dagster.bots.shapes import BotAnswer, request_of
from supportgate_dagster.core.errors import InputError, ModelUnavailableError
from supportgate_dagster.core.hashing import uniform
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.home.bots import cache_key, note_measured, open_bot
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.models.encoder import SAMPLE_TEXT
from supportgate_dagster.storage.cells import match_choices
from supportgate_dagster.systems.answers import AGENT, BASELINES, answers_of, stack

NIGHTLY_SAMPLE = 20
FALSE_ALARMS = 0.01  # for a bot whose answers vary by themselves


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
        now.append(answer_rows(name, golden.id, open_bot(brand, name, cache).answer(requests), intents))
        if previous := note_measured(brand, name, cache):
            stored = map(open_bot(brand, name, previous.cache).cached, requests)
            known = {id_: answer for id_, answer in zip(golden.id, stored, strict=True) if answer}
            before.append(
                answer_rows(f"{name}@{previous.label or 'before'}", known, list(known.values()), intents)
            )
    return stack(now), stack(before)


def try_bot(brand: Brand, name: str) -> str | None:
    """What is wrong with one real answer, if anything."""
    check_names(brand)
    try:
        [answer] = open_bot(brand, name, None).answer([request_of("check", Message(SAMPLE_TEXT))])
    except ModelUnavailableError as error:
        return str(error)
    return answer.error and f"The system {name} gave no usable answer: {answer.error}."


def has_changed(brand: Brand, name: str, golden: pd.DataFrame) -> bool:
    """Asks a few messages twice more. A bot that has not changed is as likely to give its stored answer and
    then another as to give another one twice, so this is a sign test of the one against the other."""
    stored, fresh = open_bot(brand, name, cache_key(brand, name)), open_bot(brand, name, None)
    tonight = golden.iloc[uniform(golden.id, f"{datetime.now(UTC):%F}").argsort()]
    known = ((request, answer) for request in requests_of(tonight) if (answer := stored.cached(request)))
    if not (sample := [pair for _, pair in zip(range(NIGHTLY_SAMPLE), known, strict=False)]):
        return False
    requests, answers = zip(*sample, strict=True)
    triples = [
        each
        for each in zip(answers, fresh.answer(requests), fresh.answer(requests), strict=True)
        if not any(answer.error for answer in each[1:])
    ]
    for field in ("intent", "escalate", "reply"):
        said = [[getattr(answer, field) for answer in each] for each in triples]
        changed = sum(old != first == second for old, first, second in said)
        varied = sum(old == first != second for old, first, second in said)
        is_steady = all(first == second for _, first, second in said)
        if changed and (is_steady or scipy.special.bdtr(varied, changed + varied, 0.5) < FALSE_ALARMS):
            return True
    return False


def requests_of(golden: pd.DataFrame) -> list[Request]:
    return [request_of(id_, message) for id_, message in zip(golden.id, messages_of(golden), strict=True)]


def answer_rows(
    name: str, ids: Collection[str], answers: Sequence[BotAnswer], intents: Collection[str]
) -> pd.DataFrame:
    named = pd.Series([answer.intent for answer in answers], dtype="string")
    return answers_of(
        name,
        ids,
        intent=match_choices(named, {intent: intent for intent in intents}).fillna(named),
        evidence=[
            json.dumps([{"text": "", "reply": text} for text in each.evidence]) if each.evidence else None
            for each in answers
        ],
        latency_ms=[None if answer.seconds is None else 1000 * answer.seconds for answer in answers],
        **{
            field: [getattr(answer, field) for answer in answers]
            for field in ("confidence", "escalate", "reply", "error")
        },
    )
