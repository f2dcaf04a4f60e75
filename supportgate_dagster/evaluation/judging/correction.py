"""Each system's mean score as people would give it, from the ratings that can speak for that system."""

import pandas as pd

from supportgate_dagster.core.text import normalize
from supportgate_dagster.evaluation.judging.means import prediction_powered_mean
from supportgate_dagster.labels.golden import NATURAL
from supportgate_dagster.labels.rubric import DIMENSIONS, HIGHEST, LOWEST

COLUMNS = {
    **dict.fromkeys(["system", "dimension"], "string"),
    **dict.fromkeys(["value", "low", "high"], "float64"),
    **dict.fromkeys(["n", "rated"], "int64"),
    **dict.fromkeys(["judge_mean", "human_mean"], "float64"),
}


def correct_scores(scores: pd.DataFrame, golden: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """A row for each system and dimension. `value` is null until enough of its replies have been rated."""
    scores = scores[scores.score.notna()].merge(golden[["id", "text", "group"]])
    scores = scores.join(_usable_ratings(scores, ratings))
    found = []
    for system, rows in scores.groupby("system", sort=False):
        for dimension in ("score", *DIMENSIONS):
            judge, human = rows[dimension], rows[f"human_{dimension}"]
            estimate = prediction_powered_mean(judge.to_numpy(), human.to_numpy(), rows.group)
            *interval, rated = estimate.within(LOWEST, HIGHEST)
            found.append((system, dimension, *interval, len(rows), rated, judge.mean(), human.mean()))
    return pd.DataFrame(found, columns=list(COLUMNS)).astype(COLUMNS)


def _usable_ratings(scores: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """For each row of `scores`, the mean of the randomly drawn ratings of that system's very reply."""

    def keyed(rows: pd.DataFrame) -> pd.DataFrame:
        keys = {
            "system": rows.system,
            "text": rows.text.map(normalize),
            "reply": rows.reply.map(lambda reply: " ".join(reply.split())),
        }
        return rows.assign(**keys).astype(dict.fromkeys(keys, "string"))

    drawn = keyed(ratings[ratings.stratum == NATURAL])
    # An id tells apart two rows with the same message. One that no row has is another file's numbering.
    drawn["id"] = drawn.id.where(drawn.id.isin(scores.id))
    pairs = (
        keyed(scores)
        .reset_index(names="at")
        .merge(drawn, on=["system", "text", "reply"], suffixes=("", "_rated"))
    )
    pairs = pairs[(pairs.id_rated == pairs.id).fillna(True)]
    return pairs.groupby("at")[[f"human_{dimension}" for dimension in ("score", *DIMENSIONS)]].mean()
