"""Finds labelled messages in the history, to learn their conversation and the turns before them."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from supportgate_dagster.core.messages import Turn
from supportgate_dagster.core.text import normalize
from supportgate_dagster.importers.exchanges import MAX_CONTEXT_TURNS, context_of


class Place(NamedTuple):
    conversation_id: str
    context: str
    exchange_id: str | None  # None for a message that had no reply of its own


def link_to_history(labels: pd.DataFrame, exchanges: pd.DataFrame, turns: pd.DataFrame) -> pd.DataFrame:
    """The labels with `exchange_id`, and with empty `conversation_id` and `context` filled in.

    Only where the message is in exactly one place: "thanks" does not say which conversation it came from.
    """
    keys = [normalize(text) for text in labels.text.tolist()]
    places = _places(set(keys) - {""}, exchanges, turns) if keys else {}
    found = []
    for key, row in zip(
        keys, labels.fillna({"conversation_id": "", "context": ""}).itertuples(), strict=True
    ):
        candidates = [
            place for place in places.get(key, ()) if row.conversation_id in ("", place.conversation_id)
        ]
        if len(candidates) > 1:
            candidates = [place for place in candidates if place.exchange_id == row.id] or [
                place for place in candidates if place.context == row.context
            ]
        found.append(candidates[0] if len(candidates) == 1 else (None, None, None))
    known = pd.DataFrame(found, columns=list(Place._fields), index=labels.index, dtype="string")
    return labels.assign(
        conversation_id=labels.conversation_id.fillna(known.conversation_id),
        context=labels.context.fillna(known.context),
        exchange_id=known.exchange_id,
    )


def _places(wanted: set[str], exchanges: pd.DataFrame, turns: pd.DataFrame) -> dict[str, list[Place]]:
    places: defaultdict[str, list[Place]] = defaultdict(list)
    keys: dict[str, str] = {}

    def key_of(text: str) -> str:
        if text not in keys:
            keys[text] = normalize(text)
        return keys[text]

    columns = [exchanges[name].tolist() for name in ("text", *Place._fields)]
    subjects = exchanges.subject.notna().tolist() if "subject" in exchanges else [False] * len(exchanges)
    for has_subject, text, *place in zip(subjects, *columns, strict=True):
        # A label may have a mail's body without the subject that stands above it here.
        for key in {key_of(text), key_of(text.partition("\n\n")[2] if has_subject else text)} & wanted:
            places[key].append(Place(*place))
    answered = {(key, place.conversation_id) for key, found in places.items() for place in found}
    numbers, conversations, roles, texts = (
        turns[name].tolist() for name in ("turn", "conversation_id", "role", "text")
    )
    for position, (conversation, role, text) in enumerate(zip(conversations, roles, texts, strict=True)):
        if role == "customer" and (key := key_of(text)) in wanted and (key, conversation) not in answered:
            before = range(position - min(numbers[position] - 1, MAX_CONTEXT_TURNS), position)
            context = context_of([Turn(roles[earlier], texts[earlier]) for earlier in before])
            places[key].append(Place(conversation, context, None))
    return places
