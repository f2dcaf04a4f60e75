"""Search of a brand's approved answers, by words and by vectors together."""

import json
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.knowledge.answers.approved import COLUMNS, ApprovedAnswer, today
from supportgate_dagster.knowledge.answers.excerpts import excerpt
from supportgate_dagster.knowledge.answers.sections import Section
from supportgate_dagster.knowledge.answers.taught import Hints, Taught
from supportgate_dagster.knowledge.answers.words import WordIndex, weighted_stems
from supportgate_dagster.knowledge.table import read_table
from supportgate_dagster.knowledge.vectors import rescaled, text_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.storage.files import AnyPath

EARLIER_WEIGHT = 0.3  # of the customer's last few turns, and again of the agent's last one
CUSTOMER_TURNS, TURN_CHARS = 3, 600
EARLIER_RARITY = 15.0  # a long earlier turn counts for no more than about three rare words


@dataclass(frozen=True)
class Query:
    vector: Vectors
    words: dict[str, float]


def query_of(message: Message, encoder: Encoder, index: WordIndex, language: str) -> Query:
    customer = [turn.text[:TURN_CHARS] for turn in message.context if turn.role == "customer"]
    agent = [turn.text[:TURN_CHARS] for turn in message.context if turn.role == "agent"]
    earlier = [" ".join(customer[-CUSTOMER_TURNS:]), " ".join(agent[-1:])]
    words = weighted_stems(message.text, language)
    for text in earlier:
        said = weighted_stems(text, language)
        weight = EARLIER_WEIGHT * EARLIER_RARITY / max(EARLIER_RARITY, sum(map(index.rarity, said)))
        for word in said:
            words[word] = words.get(word, 0) + weight * said[word]
    own, *others = text_vectors([message.text, *earlier], encoder)
    return Query(unit(own + np.float32(EARLIER_WEIGHT) * sum(others)), words)


ANSWERS, PASSAGES = "answers", "passages"
TITLE_WORDS, TEXT_WORDS = "title_words.npz", "text_words.npz"
FORMER = "former.json"

# In units of similarity: a full match of words in the text and in the title, and a tie to the intent.
TEXT_WEIGHT, TITLE_WEIGHT, INTENT_BONUS = 0.65, 0.15, 0.1
TITLE_SHARE = 0.5  # of the amount by which the title is closer to the message than any passage
OPENING_SHARE = 0.25  # the first passage says what an answer is about, and a later one may only mention it
LENGTH_PENALTY = 0.03  # times the log of its passages: among many, one is close by chance
RIVALS, TEMPERATURE = 10, 0.07
# Where all the answers are about one thing, any question about it is close to each. So a share of the typical
# answer's similarity is taken off every score, and "none of them" competes as an answer with a fixed one.
NO_ANSWER_SCORE, TYPICAL_SHARE = 0.4, 0.7
UNRELATED_ANSWERS = [0.1] * 8  # the similarities that stand in for those that a small help centre lacks
TAUGHT_WEIGHT = 2.0  # what a certain answer gains, once there are taught questions
# Answers this alike say the same, and are no rivals. A macro and an article on one subject differ more.
SAME_ANSWER, SAME_SUBJECT = 0.85, 0.6


@dataclass(frozen=True, slots=True)
class Match:
    answer: ApprovedAnswer
    section: Section  # the excerpt that answers the message
    score: float
    similarity: float  # of its closest passage or its title, from 0 to 1
    words: float  # how well its words match, from 0 to 1
    share: float  # the chance that it, or an answer that says the same, is the right one
    margin: float = 0.0  # by which that chance exceeds any other answer's
    served: float = 0.0  # the similarity of the closest taught question that it serves
    unserved: float = 0.0  # and of the closest that it does not
    section_share: float = 1.0  # the chance that the excerpt is the right part of the answer
    withdrawn: bool = False  # it would have been the best answer, and may no longer be used


@dataclass(frozen=True, eq=False)
class AnswerIndex:
    """The tables, read once into memory. No customer's text enters a query."""

    answers: list[ApprovedAnswer]
    title_vectors: Vectors
    passages: Mapping[str, list[Any]]  # by column, in the order of their answers
    passage_vectors: Vectors
    title_words: WordIndex
    text_words: WordIndex
    former: tuple[str, ...] = ()  # what answers said before they were edited
    taught: Taught | None = None

    @classmethod
    def open(cls, folder: AnyPath, taught: Taught | None = None) -> Self:
        answers, title_vectors = read_table(folder, ANSWERS, COLUMNS)
        return cls(
            [ApprovedAnswer(*row) for row in zip(*answers.values(), strict=True)],
            title_vectors,
            *read_table(folder, PASSAGES, ["answer", "heading", "section", "text"]),
            WordIndex.from_bytes((folder / TITLE_WORDS).read_bytes()),
            WordIndex.from_bytes((folder / TEXT_WORDS).read_bytes()),
            tuple(json.loads((folder / FORMER).read_bytes())) if (folder / FORMER).exists() else (),
            taught,
        )

    def taught_by(self, taught: Taught | None) -> Self:
        other = copy(self)  # which keeps the cached columns
        object.__setattr__(other, "taught", taught)
        return other

    def search(
        self,
        message: Message,
        encoder: Encoder,
        k: int,
        language: str = "en",
        intent: str | None = None,
        day: date | None = None,
        withdrawn: Collection[str] = (),
        hints: Hints | None = None,
    ) -> list[Match]:
        """The best k of the answers that are in this language and fit this intent.

        An answer that is withdrawn, left out or expired still competes, so that no runner-up gains by its
        absence. It is listed only where it wins. `hints` stand in for those of the taught questions.
        """
        query = query_of(message, encoder, self.text_words, language)
        if not self.answers or not query.vector.any():
            return []
        passages, similarity, words, scores = self._scores(query, encoder, intent)
        offered = self._offered(language, intent)
        chances, served, unserved = _chances(scores, offered), np.zeros(len(scores)), np.zeros(len(scores))
        if hints is None and self.taught:
            hints = self.taught.hints(query.vector, encoder)
        if hints:
            chances[hints.answers] += hints.lift
            served[hints.answers], unserved[hints.answers] = hints.served, hints.unserved
            scores = scores + TAUGHT_WEIGHT * chances
        if not len(rows := _best(scores, offered, max(k, RIVALS))):
            return []
        same = self._same(rows, encoder)
        # One that was left out before this index was built gives way to an answer that says the same.
        left_out = self._column["left_out"][rows] != ""
        kept = ~(left_out & (same & ~left_out).any(axis=1))
        rows, same = rows[kept], same[np.ix_(kept, kept)]
        # Only like answers that rank lower count for one, or a poor match would pass for the best.
        shares = np.clip(np.triu(same) @ chances[rows], 0, 1)
        margins = chances[rows] - np.where(same, 0, chances[rows]).max(axis=1)
        held = self.held(day or today(), withdrawn)[rows]
        found = []
        for place in [place for place in range(len(rows)) if place == 0 or not held[place]][: k + held[0]]:
            row = rows[place]
            figures = [scores[row], similarity[row], words[row], shares[place], margins[place]]
            section, share = excerpt(self._sections(row, passages), message.text, query.words, language)
            rounded = np.round([*figures, served[row], unserved[row], share], 4).tolist()
            found.append(replace(Match(self.answers[row], section, *rounded), withdrawn=bool(held[place])))
        return found

    def untaught(self, message: Message, encoder: Encoder, language: str) -> tuple[Vectors, NDArray[Any]]:
        """The message's vector, and the chance of each answer before anything is taught."""
        query = query_of(message, encoder, self.text_words, language)
        return query.vector, _chances(self._scores(query, encoder, None)[-1], self._offered(language, None))

    def held(self, day: date, withdrawn: Collection[str]) -> NDArray[np.bool_]:
        last_days = self._column["valid_until"]
        is_expired = (last_days != "") & (last_days < day.isoformat())
        is_withdrawn = np.isin(self._column["id"], list(withdrawn))
        return np.asarray((self._column["left_out"] != "") | is_expired | is_withdrawn)

    def _scores(self, query: Query, encoder: Encoder, intent: str | None) -> tuple[NDArray[Any], ...]:
        """Each passage's similarity, and each answer's similarity, match of words and score."""
        if len(query.vector) != self.passage_vectors.shape[1]:
            raise SupportgateError(
                f"The answers were not indexed with {encoder.name}. Run `supportgate run`."
            )
        passages = rescaled(self.passage_vectors @ query.vector, encoder)
        closest = np.maximum.reduceat(passages, self._starts[:-1])
        by_title = np.maximum(rescaled(self.title_vectors @ query.vector, encoder) - closest, 0)
        opening = passages[self._starts[:-1]]
        scores = (1 - OPENING_SHARE) * (closest + TITLE_SHARE * by_title) + OPENING_SHARE * opening
        scores += INTENT_BONUS * (self._column["intent"] == (intent or "-"))
        words = self.text_words.match(query.words)
        scores += TEXT_WEIGHT * words + TITLE_WEIGHT * self.title_words.match(query.words)
        scores -= LENGTH_PENALTY * np.log(np.diff(self._starts))
        scores -= TYPICAL_SHARE * np.median(np.append(opening, UNRELATED_ANSWERS))
        return passages, closest + by_title, words, scores

    def _offered(self, language: str, intent: str | None) -> NDArray[np.intp]:
        offered = np.isin(self._column["language"], ["", language])
        return np.flatnonzero(offered & np.isin(self._column["intent"], ["", intent]) if intent else offered)

    def _same(self, rows: NDArray[np.intp], encoder: Encoder) -> NDArray[np.bool_]:
        centres = unit(np.array([self.passage_vectors[self._passages_of(row)].mean(axis=0) for row in rows]))
        is_macro = np.array([self.answers[row].macro for row in rows])
        floors = np.where(is_macro[:, None] == is_macro, SAME_ANSWER, SAME_SUBJECT)
        return np.asarray((rescaled(centres @ centres.T, encoder) >= floors) | np.eye(len(rows), dtype=bool))

    def _sections(self, row: int, similarities: NDArray[Any]) -> dict[Section, float]:
        """In their order, each with the similarity of its closest passage."""
        found: dict[Section, float] = {}
        for passage in self._passages_of(row):
            section = Section(self.passages["heading"][passage], self.passages["section"][passage])
            found[section] = max(found.get(section, -1), float(similarities[passage]))
        return found

    def _passages_of(self, row: int) -> NDArray[np.intp]:
        return np.arange(self._starts[row], self._starts[row + 1])

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.passages["answer"], np.arange(len(self.answers) + 1))

    @cached_property
    def _column(self) -> dict[str, NDArray[np.str_]]:
        names = ("id", "language", "intent", "valid_until", "left_out")
        return {name: np.array([getattr(answer, name) or "" for answer in self.answers]) for name in names}


def _best(scores: NDArray[Any], rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    return rows[np.argsort(-scores[rows].round(5), kind="stable")[:count]]


def _chances(scores: NDArray[Any], offered: NDArray[np.intp]) -> NDArray[np.float64]:
    """The softmax of the best scores, among which "none of them" has a share too."""
    rows, weights = _best(scores, offered, RIVALS), np.zeros(len(scores))
    weights[rows] = np.exp((scores[rows] - NO_ANSWER_SCORE) / TEMPERATURE)
    return np.asarray(weights / (1 + weights.sum()))
