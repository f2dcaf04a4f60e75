"""Each fold's view of the intents, so that retrieval for a labelled row never rests on its own label."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numpy.typing import NDArray

from supportgate_dagster.agent.learning.assessor import Assessor
from supportgate_dagster.storage.build import Build


def affinities(build: Build) -> Callable[[str, int], Callable[[NDArray[Any]], NDArray[Any]]]:
    @cache
    def held_out(role: str, fold: int) -> Callable[[NDArray[Any]], NDArray[Any]]:
        name = f"fold{fold}.npz" if role == "train" else "model.npz"
        return Assessor.from_bytes(build.file("classifier", name)).affinity

    return held_out
