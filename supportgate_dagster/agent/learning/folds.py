"""Loads each fold's `Affinity`, so that retrieval for a labelled row never rests on its own label."""

from collections.abc import Callable
from functools import cache

from supportgate_dagster.agent.learning import arrays
from supportgate_dagster.agent.learning.affinity import Affinity
from supportgate_dagster.store.build import Stored


def affinity_file(fold: int | None) -> str:
    """The `classifier` asset's file for a fold, or with None for the released model."""
    return "affinity.npz" if fold is None else f"affinity{fold}.npz"


def affinities(classifier: Stored) -> Callable[[str, int], Affinity]:
    """From a golden row's role and fold to the affinity of the model that classified it."""

    @cache
    def held_out(role: str, fold: int) -> Affinity:
        return arrays.load(Affinity, classifier.file(affinity_file(fold if role == "train" else None)))

    return held_out
