"""Asks a bot again what it has answered before, since stored answers say nothing of it as it is now."""

import random
from collections.abc import Sequence

import pandas as pd

from supportgate_dagster.bots.bot import Bot, Request
from supportgate_dagster.bots.shapes import BotAnswer
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.home.bots import bot_folder, cache_key, latest_key, note_asked, note_change, open_bot
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Review, message_key
from supportgate_dagster.judgements.traffic import joined
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import fingerprint, list_files
from supportgate_dagster.systems.changes import has_changed, words_of
from supportgate_dagster.systems.live import requests_of
from supportgate_dagster.trials.drawing import messages_reviewed
from supportgate_dagster.trials.standing import Standing, standing_for_run

NIGHTLY_SAMPLE = 20


def known_messages(build: Build, reviews: Sequence[Review]) -> pd.DataFrame:
    """The labelled messages, the traffic, and reviewed messages that are in neither."""
    golden, traffic = (
        build.table(name) if build.has(name) else joined() for name in ("golden_set", "traffic")
    )
    golden = golden.assign(conversation_id=golden.get("conversation"))
    known = joined(golden, traffic[~traffic.id.isin(golden.id)])
    return joined(known, messages_reviewed(reviews, known))


def reviews_of(brand: Brand, name: str, standing: Standing) -> list[Review]:
    """People's reviews of its replies. One that names no system is its own only where there is no other."""
    is_alone = not brand.has_agent and len({*brand.settings.systems, *brand.system_files}) == 1
    own = (name, "") if is_alone else (name,)
    return [each for each in standing.reviews if each.by_person and each.system in own]


def has_answered(brand: Brand, name: str) -> bool:
    """Whether anything is stored of this version. In a fresh checkout nothing is, and every call is new."""
    key = cache_key(brand, name)
    return bool(list_files(bot_folder(brand, name) / key) or standing_for_run(brand).trial_of(name, key))


def ask_again(brand: Brand, name: str, most: int | None = None) -> bool:
    """Whether it has changed under its version. It is then a new one, which has to earn its own go.

    Otherwise the new answers are kept beside the stored ones, which people have reviewed or are reviewing.
    """
    stored = _stored(brand, name)
    requests, old = zip(*random.sample(stored, len(stored))[:most], strict=True) if stored else ((), ())
    bot = open_bot(brand, name, None)
    new = bot.answer(requests)
    changed = _is_changed(bot, requests, old, new)
    if changed:
        note_change(brand, name)
    kept = open_bot(brand, name, cache_key(brand, name) if changed else latest_key(brand, name))
    for request, answer in zip(requests, new, strict=True):
        kept.store(request, answer)
    note_asked(brand, name)
    return changed


def _stored(brand: Brand, name: str) -> list[tuple[Request, BotAnswer]]:
    """A trial's record outlives the cache, and holds the very replies that people reviewed."""
    standing, key = standing_for_run(brand), cache_key(brand, name)
    bot, files = open_bot(brand, name, key), set(list_files(bot_folder(brand, name) / key))
    trial = standing.trial_of(name, key)
    shown = {(row.id, row.message): row.shown.reply for row in (trial.rows if trial else ()) if row.shown}
    tried = {id_ for id_, _ in shown}
    messages, found = known_messages(brand.build, reviews_of(brand, name, standing)), []
    for text, request in zip(messages.text, requests_of(messages), strict=True):
        answer = bot.cached(request) if f"{fingerprint(request)}.json" in files else None
        reply = shown.get((request["id"], message_key(text))) if request["id"] in tried else None
        if reply and (answer is None or answer.reply != reply):
            answer = BotAnswer(reply=reply)
        found += [(request, answer)] if answer else []
    return found


def _is_changed(
    bot: Bot, requests: Sequence[Request], old: Sequence[BotAnswer], new: Sequence[BotAnswer]
) -> bool:
    def differ(stored: BotAnswer, one: BotAnswer, other: BotAnswer) -> bool:
        wordings = {wording_key(each.reply or "") for each in (one, other)}
        return len(wordings) > 1 or (not _is_bare(stored) and _decision(one) != _decision(other))

    is_broken = 2 * sum(bool(each.error) for each in new) > len(new)  # which the checks of its replies report
    if is_broken or not any(map(differ, old, old, new)):
        return False
    # In another order, or a bot that takes its wordings in turn would seem to repeat itself.
    order = random.sample(range(len(requests)), len(requests))
    again = dict(zip(order, bot.answer([requests[place] for place in order]), strict=True))
    triples = [(old[place], new[place], again[place]) for place in range(len(requests))]
    usable = [each for each in triples if not any(answer.error for answer in each)]
    is_steady = not any(differ(*each) for each in usable)
    if is_steady and any(differ(stored, stored, now) for stored, now, _ in usable):
        return True
    return has_changed(
        [
            (words_of(a, _is_bare(a)), words_of(b, _is_bare(a)), words_of(c, _is_bare(a)))
            for a, b, c in triples
        ]
    )


def _decision(answer: BotAnswer) -> object:
    return answer.intent, answer.escalate, [call.name for call in answer.calls]


def _is_bare(stored: BotAnswer) -> bool:
    """Whether only its reply is known, as it is from a trial's record."""
    return stored.model_fields_set == {"reply"}
