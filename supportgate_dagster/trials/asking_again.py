"""Asks a bot again what it has answered before, since stored answers say nothing of it as it is now."""

import random
from collections.abc import Sequence

import pandas as pd

from supportgate_dagster.bots.bot import Request
from supportgate_dagster.bots.shapes import BotAnswer
from supportgate_dagster.home.bots import bot_folder, cache_key, latest_key, note_asked, note_change, open_bot
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Review, message_key
from supportgate_dagster.judgements.traffic import joined
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import fingerprint, list_files
from supportgate_dagster.systems.changes import is_changed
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
    return bool(_files(brand, name) or standing_for_run(brand).trial_of(name, cache_key(brand, name)))


def ask_again(brand: Brand, name: str, most: int | None = None) -> bool:
    """Whether it has changed under its version. It is then a new one, which has to earn its own go.

    Otherwise the new answers are kept beside the stored ones, which people have reviewed or are reviewing.
    """
    stored = _stored(brand, name) if has_answered(brand, name) else []
    requests, old = zip(*random.sample(stored, len(stored))[:most], strict=True) if stored else ((), ())
    bot = open_bot(brand, name, None)
    new = bot.answer(requests)
    changed = is_changed(bot.answer, requests, old, new)
    if changed:
        note_change(brand, name)
        # Changes are counted in the cache. Without it the count starts again, and meets earlier trials.
        if standing_for_run(brand).trial_of(name, cache_key(brand, name)):
            ask_again(brand, name, most)
            return True
    kept = open_bot(brand, name, cache_key(brand, name) if changed else latest_key(brand, name))
    for request, answer in zip(requests, new, strict=True):
        kept.store(request, answer)
    note_asked(brand, name)
    return changed


def _files(brand: Brand, name: str) -> set[str]:
    keys = cache_key(brand, name), latest_key(brand, name)
    return {file for key in keys for file in list_files(bot_folder(brand, name) / key)}


def _stored(brand: Brand, name: str) -> list[tuple[Request, BotAnswer]]:
    """A trial's record outlives the cache, and holds the very replies that people reviewed."""
    standing, key = standing_for_run(brand), cache_key(brand, name)
    first, latest = open_bot(brand, name, key), open_bot(brand, name, latest_key(brand, name))
    files = _files(brand, name)
    trial = standing.trial_of(name, key)
    rows = trial.rows if trial else []
    shown = {(row.id, row.message): row.shown.reply for row in rows if row.shown}
    tried = {row.id for row in rows}
    # A trial that is over forgets its texts, but the reviews still have its replies.
    reviewed = {
        (row.id, row.message): review.reply
        for row in rows
        for review in standing.reviews.of(row.message)
        if review.wording == row.wording
    }
    messages, found = known_messages(brand.build, reviews_of(brand, name, standing)), []
    for text, request in zip(messages.text, requests_of(messages), strict=True):
        is_stored = f"{fingerprint(request)}.json" in files
        answer = (first.cached(request) or latest.cached(request)) if is_stored else None
        asked = request["id"], message_key(text) if request["id"] in tried else ""
        reply = shown.get(asked) or (None if answer else reviewed.get(asked))
        if reply and (answer is None or answer.reply != reply):
            answer = BotAnswer(reply=reply)
        found += [(request, answer)] if answer else []
    return found
