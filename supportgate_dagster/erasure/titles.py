"""Somebody may have given an answer a customer's message for its title. The answer stays, under another."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from upath import UPath

from supportgate_dagster.core.text import normalize
from supportgate_dagster.erasure.customer import Customer
from supportgate_dagster.home.answers import as_written, save_answer
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.indexing import passage_rows, write_answers
from supportgate_dagster.knowledge.answers.reading import read_answers

TITLE_CHARS = 80
UNMASKED_SHARE = 0.7  # of a message's words


def retitled(answers: Sequence[ApprovedAnswer], customer: Customer) -> list[ApprovedAnswer]:
    return [
        replace(answer, title=textwrap.shorten(answer.text, TITLE_CHARS, placeholder="…"))
        if is_their_title(answer.title, customer)
        else answer
        for answer in answers
    ]


def erase_titles(brand: Brand, customer: Customer, apply: bool) -> int:
    """In the brand's own folder of answers. Hold the lock of `editing` to apply it."""
    answers = [each for each in read_answers([], brand.answers_folder) if each.origin.endswith(".md")]
    changed = [
        (old, new) for old, new in zip(answers, retitled(answers, customer), strict=True) if old != new
    ]
    for old, new in changed if apply else ():
        save_answer(brand, as_written(brand, new), old)
    return len(changed)


def rewrite_answers(
    folder: UPath, index: AnswerIndex, answers: Sequence[ApprovedAnswer], language: str
) -> None:
    """So that no encoder is needed, a new title takes the vector of its answer's first passage."""
    title_vectors = index.title_vectors.copy()
    for row, (old, new) in enumerate(zip(index.answers, answers, strict=True)):
        if old != new:
            title_vectors[row] = index.passage_vectors[index.passages["answer"].index(row)]
    write_answers(folder, answers, passage_rows(answers), title_vectors, index.passage_vectors, language)


def is_their_title(title: str, customer: Customer) -> bool:
    """The title may be masked or cut short."""
    words = set(normalize(title).split())
    return customer.is_quoted(title) or any(
        words <= own and len(words) >= UNMASKED_SHARE * len(own)
        for own in (set(message.split()) for message in customer.unique)
    )
