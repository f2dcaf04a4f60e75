"""Runs a baseline over many messages, and measures its latency as the agent's is: one message at a time."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Question = TypeVar("Question")
Answer = TypeVar("Answer")

TIMED_MESSAGES = 20


def timed(
    answer: Callable[[Sequence[Question]], Sequence[Answer]],
    questions: Sequence[Question],
    sample: int = TIMED_MESSAGES,
) -> tuple[Sequence[Answer], NDArray[np.float64]]:
    """All the answers, and milliseconds for an even sample of them (NaN for the rest)."""
    answers = answer(questions)
    milliseconds = np.full(len(questions), np.nan)
    for position in range(0, len(questions), max(1, len(questions) // sample)):
        started = time.perf_counter()
        answer([questions[position]])
        milliseconds[position] = 1000 * (time.perf_counter() - started)
    return answers, milliseconds
