"""Search of a brand's approved answers, by words and by vectors together."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.vectors import unit
from supportgate_dagster.knowledge.answers.approved import COLUMNS, ApprovedAnswer, today
from supportgate_dagster.knowledge.answers.query import Query, query_of
from supportgate_dagster.knowledge.answers.sections import Section
from supportgate_dagster.knowledge.answers.words import WordIndex, stems
from supportgate_dagster.knowledge.similarity import rescaled
from supportgate_dagster.knowledge.table import read_table
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.store.files import AnyPath

ANSWERS, PASSAGES = "answers", "passages"
TITLE_WORDS, TEXT_WORDS = "title_words.npz", "text_words.npz"

# In units of similarity: a full match of words in the text and in the title, and a tie to the intent.
TEXT_WEIGHT, TITLE_WEIGHT, INTENT_BONUS = 0.8, 0.2, 0.1
TITLE_SHARE = 0.5  # of the amount by which the title is closer to the message than any passage
RIVALS, TEMPERATURE = 10, 0.1
NO_ANSWER_SCORE = 0.5  # "none of them" competes as if it were an answer with this score
# Answers this alike say the same, and are no rivals. A macro and an article on one subject differ more.
SAME_ANSWER, SAME_SUBJECT = 0.85, 0.6


@dataclass(frozen=True, slots=True)
class Match:
    answer: ApprovedAnswer
    section: Section  # the one that is closest to the message
    score: float
    similarity: float  # of its closest passage or its title, from 0 to 1
    words: float  # how well its words match, from 0 to 1
    share: float  # of the softmax of the scores, with the answers that say the same


@dataclass(frozen=True, eq=False)
class AnswerIndex:
    """The tables, read once into memory. No customer's text enters a query."""

    answers: list[ApprovedAnswer]
    title_vectors: Vectors
    passages: Mapping[str, list[Any]]  # by column, in the order of their answers
    passage_vectors: Vectors
    title_words: WordIndex
    text_words: WordIndex

    @classmethod
    def open(cls, folder: AnyPath) -> Self:
        answers, title_vectors = read_table(folder, ANSWERS, COLUMNS)
        return cls(
            [ApprovedAnswer(*row) for row in zip(*answers.values(), strict=True)],
            title_vectors,
            *read_table(folder, PASSAGES, ["answer", "heading", "section", "text"]),
            WordIndex.from_bytes((folder / TITLE_WORDS).read_bytes()),
            WordIndex.from_bytes((folder / TEXT_WORDS).read_bytes()),
        )

    def search(
        self,
        message: Message,
        encoder: Encoder,
        k: int,
        language: str = "en",
        intent: str | None = None,
        day: date | None = None,
        retired: Collection[str] = (),
    ) -> list[Match]:
        """The best k of the answers that are in this language, fit this intent and are valid on this day."""
        query = query_of(message, encoder, self.text_words, language)
        if not self.answers or not query.vector.any():
            return []
        if len(query.vector) != self.passage_vectors.shape[1]:
            raise SupportgateError(
                f"The answers were not indexed with {encoder.name}. Run `supportgate run`."
            )
        passages = rescaled(self.passage_vectors @ query.vector, encoder)
        closest = np.maximum.reduceat(passages, self._starts[:-1])
        by_title = np.maximum(rescaled(self.title_vectors @ query.vector, encoder) - closest, 0)
        scores = closest + TITLE_SHARE * by_title + INTENT_BONUS * (self._column["intent"] == (intent or "-"))
        words = self.text_words.match(query.words)
        scores += TEXT_WEIGHT * words
        scores += TITLE_WEIGHT * self.title_words.match(query.words)
        usable = np.flatnonzero(self._usable(language, intent, day or today(), retired))
        rows = usable[np.argsort(-scores[usable].round(5), kind="stable")[: max(k, RIVALS)]]
        shares = self._shares(rows, scores[rows], encoder) if len(rows) else []
        return [
            Match(
                self.answers[row],
                self._section(row, passages, query, language),
                *(
                    round(float(value), 4)
                    for value in (scores[row], closest[row] + by_title[row], words[row], share)
                ),
            )
            for row, share in zip(rows[:k], shares, strict=False)
        ]

    def _usable(
        self, language: str, intent: str | None, day: date, retired: Collection[str]
    ) -> NDArray[np.bool_]:
        ids, languages, intents, last_days = self._column.values()
        usable = np.isin(languages, ["", language]) & ((last_days == "") | (last_days >= day.isoformat()))
        usable &= ~np.isin(ids, list(retired))
        return np.asarray(usable & np.isin(intents, ["", intent]) if intent else usable)

    def _shares(self, rows: NDArray[np.intp], scores: NDArray[Any], encoder: Encoder) -> list[float]:
        centres = unit(np.array([self.passage_vectors[self._passages_of(row)].mean(axis=0) for row in rows]))
        is_macro = np.array([self.answers[row].macro for row in rows])
        floors = np.where(is_macro[:, None] == is_macro, SAME_ANSWER, SAME_SUBJECT)
        same = rescaled(centres @ centres.T, encoder) >= floors
        weights = np.exp((scores - NO_ANSWER_SCORE) / TEMPERATURE)
        # Only like answers that rank lower count for one, or a poor match would pass for the best.
        return list(np.triu(same) @ weights / (1 + weights.sum()))

    def _section(self, row: int, similarities: NDArray[Any], query: Query, language: str) -> Section:
        weights = {word: weight * self.text_words.rarity(word) for word, weight in query.words.items()}

        def merit(passage: int) -> float:
            found = weights.keys() & stems(self.passages["text"][passage], language)
            covered = sum(sorted(weights[word] for word in found)) / (sum(weights.values()) or 1)
            return float(similarities[passage] + TEXT_WEIGHT / 2 * covered)

        own = self._passages_of(row)
        best = max(own[np.argsort(-similarities[own], kind="stable")[:RIVALS]], key=merit)
        return Section(self.passages["heading"][best], self.passages["section"][best])

    def _passages_of(self, row: int) -> NDArray[np.intp]:
        return np.arange(self._starts[row], self._starts[row + 1])

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.passages["answer"], np.arange(len(self.answers) + 1))

    @cached_property
    def _column(self) -> dict[str, NDArray[np.str_]]:
        names = ("id", "language", "intent", "valid_until")
        return {name: np.array([getattr(answer, name) or "" for answer in self.answers]) for name in names}
