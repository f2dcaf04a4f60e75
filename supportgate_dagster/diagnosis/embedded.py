"""The embedded diagnoser: kernel ridge regression from other calls' windows to their labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.linalg.lapack import strtri

from supportgate_dagster.diagnosis.calls import WINDOWS, Call
from supportgate_dagster.diagnosis.similarity import Matrix, Similarity
from supportgate_dagster.models.types import Vectors
from supportgate_dagster.progress import track

LABELS = ("root_cause", "category", "escalates")
RIDGE = 0.3


class _Fit(NamedTuple):
    error: float  # on the examples, each left out in turn
    guesses: NDArray[Any]
    margins: NDArray[np.float32]  # the best label's lead over the next


def predict_from_examples(
    calls: Mapping[str, Call],
    folds: pd.DataFrame,
    examples: pd.DataFrame,
    encode: Callable[[Sequence[str]], Vectors],
) -> pd.DataFrame:
    """A row for each call of `folds` and each window. A label that no example has stays null."""
    examples = examples.dropna(subset=list(LABELS), how="all")
    if examples.empty:
        return pd.DataFrame()
    ids, teachers = pd.Index(list(calls)), pd.Index(examples.conversation_id.unique())
    similarity = Similarity(list(calls.values()), encode)
    tables = []
    for window in track(WINDOWS, "Diagnosing", len(WINDOWS)):
        views = list(similarity.views(window, ids.get_indexer(teachers)))
        for fold, taught in examples.groupby("fold"):
            asked = folds.conversation_id[folds.fold == fold]
            known, unknown = ids.get_indexer(taught.conversation_id), ids.get_indexer(asked)
            columns = teachers.get_indexer(taught.conversation_id)
            fits = [
                dict(_fit(view[np.ix_(known, columns)], view[np.ix_(unknown, columns)], taught))
                for view in views
            ]
            best = {label: min((fit[label] for fit in fits), key=lambda fit: fit.error) for label in fits[0]}
            table = {label: fit.guesses for label, fit in best.items()}
            if "root_cause" in best:
                table["confidence"] = best["root_cause"].margins
            tables.append(pd.DataFrame({"conversation_id": asked, "turns": window, **table}))
    return pd.concat(tables)


def _fit(among: Matrix, against: Matrix, examples: pd.DataFrame) -> Iterator[tuple[str, _Fit]]:
    """The leave-one-out residuals come in closed form (Allen's PRESS), so choosing a view needs no inner folds."""
    root, _ = strtri(cholesky(among + RIDGE * np.eye(len(among), dtype=np.float32), lower=True), lower=True)
    leverage = np.square(root).sum(axis=0)[:, None]  # the diagonal of the inverse, which is root.T @ root
    for label in LABELS:
        codes, names = pd.factorize(examples[label], sort=True)
        if not len(names):
            continue
        targets = np.eye(len(names), dtype=np.float32)[codes]
        prior = targets[codes >= 0].mean(axis=0)
        targets[codes < 0] = prior  # an example without this label pulls towards none
        weights = root.T @ (root @ (targets - prior))
        scores = against @ weights + prior
        ranked = np.sort(scores, axis=1)
        margins = ranked[:, -1] - (ranked[:, -2] if len(names) > 1 else 0)
        error = float(np.square(weights / leverage).sum())
        yield label, _Fit(error, np.asarray(names)[scores.argmax(axis=1)], margins)
