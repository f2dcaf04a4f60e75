"""The customer who is being erased, and how to tell their rows and their words from other people's."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from supportgate_dagster.core import personal_data
from supportgate_dagster.core.text import normalize
from supportgate_dagster.importers.mail.reading import read_mail

ERASED = "[erased]"
PHRASE_WORDS = 6
UNMASKED_SHARE = 0.7  # of a message's words, which a title made of it still has
TELLING_WORDS = 4  # in live traffic, a shorter message may be anybody's


class Customer(BaseModel):
    """`messages`, `unique`, `mentions`, `phrases` and `words` hold normalized text."""

    email: str | None = None
    conversations: set[str] = set()
    desk_conversations: set[str] = set()
    tweets: set[str] = set()
    ids: set[str] = set()  # of their messages, in the history, the audit log and the golden file
    reviews: set[str] = set()  # the ids of reviews of their live messages and logged conversations
    labels: set[str] = set()  # the ids that go from the golden file
    bot_answers: set[str] = set()  # the names under which bots' answers to those labels are cached
    texts: set[str] = set()  # what they wrote and were told, as it is stored
    messages: set[str] = set()  # what they wrote
    unique: set[str] = set()  # those messages that no other conversation has
    mentions: set[str] = set()  # other customers' messages that quote `email`
    # What their conversations have, and no other conversation or approved answer:
    phrases: set[str] = set()
    details: set[str] = set()  # addresses, and phone, card and order numbers
    words: set[str] = set()  # rare ones, such as a surname

    def owns(self, row: Mapping[str, Any], min_words: int = 1) -> bool:
        """Whether a row is theirs. It has `text`, and perhaps `id`, `conversation_id` and `context`."""
        if conversation := row.get("conversation_id"):
            return conversation in self.conversations
        if row.get("id") in self.reviews:
            return True
        keys = keys_of(row.get("text") or "")
        if row.get("id") in self.ids and keys & self.messages:
            return True
        if keys & self.mentions:
            return False
        earlier = customer_turns(row.get("context"))
        if self.email and any(self.email in emails_in(text) for text in (row.get("text") or "", *earlier)):
            return True
        own = self.unique & keys.union(map(normalize, earlier))
        return any(len(key.split()) >= min_words or key in self.words for key in own)

    def is_quoted(self, text: str) -> bool:
        return not self.phrases.isdisjoint(phrases_in(normalize(text))) or any(
            found.value in self.details for found in personal_data.find(text)
        )

    def is_title(self, title: str) -> bool:
        """Whether an answer's title is one of their messages, perhaps masked or cut short."""
        words = set(normalize(title).split())
        return self.is_quoted(title) or any(
            words <= own and len(words) >= UNMASKED_SHARE * len(own)
            for own in (set(message.split()) for message in self.unique)
        )

    def wrote(self, text: str) -> bool:
        """Whether the text is a message that only they sent, or quotes their conversations."""
        return normalize(text) in self.unique or self.is_quoted(text)

    def is_hinted(self, text: str) -> bool:
        """One rare word is enough. That can be chance, so this is for caches alone."""
        return self.is_quoted(text) or not self.words.isdisjoint(normalize(text).split())


def keys_of(text: str) -> set[str]:
    """A mail is the same message with and without its quotes and signature."""
    return {normalize(text), normalize(read_mail(text, turns=False).own_text)} - {""}


def phrases_in(normalized: str) -> Iterator[str]:
    words = normalized.split()
    return (" ".join(words[start : start + PHRASE_WORDS]) for start in range(len(words) - PHRASE_WORDS + 1))


def emails_in(text: str) -> set[str]:
    found = personal_data.EMAIL.findall(text) if "@" in text else []
    return {address.casefold().lstrip("'") for address in found}


def customer_turns(context: Any) -> list[str]:
    """`context` is a list of turns, or the cell of a table that holds one."""
    if isinstance(context, str):
        turns = context
        with suppress(ValueError):
            turns = json.loads(context)
        context = turns if isinstance(turns, list) else [context]
    return [
        str(turn.get("text") or "") if isinstance(turn, dict) else str(turn)
        for turn in context or ()
        if not isinstance(turn, dict) or turn.get("role", "customer") == "customer"
    ]
