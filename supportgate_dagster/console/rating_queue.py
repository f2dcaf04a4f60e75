"""The replies that people can rate, and where their ratings go."""

from collections.abc import Mapping

import pandas as pd

from supportgate_dagster.console.context import build_of
from supportgate_dagster.files.sheets import Sheet
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.labels.golden import NATURAL
from supportgate_dagster.labels.ratings import ALIASES, read_ratings
from supportgate_dagster.store.files import fingerprint

COLUMNS = ["id", "system", "text", "context", "reply", "evidence"]


def replies(brand: Brand) -> pd.DataFrame:
    """Every system's replies, with the evidence that the judge saw, in the random order of their `reply_id`.

    Systems that gave a message the same reply share a reply_id, so one rating counts for each of them.
    """
    build = build_of(brand)
    if not build.has("judge_scores"):
        return pd.DataFrame(columns=[*COLUMNS, "reply_id", "rated"]).astype({"rated": bool})
    rows = build.table("judge_scores", columns=["id", "system", "reply"]).dropna()
    rows = rows[rows.reply.str.strip() != ""]
    rows = rows.merge(build.table("golden_set", columns=["id", "text", "context"]), on="id")
    rows = rows.merge(build.table("judge_scores", "evidence"), on="id")
    ratings = read_ratings(brand.table_file("ratings"))
    # A reply that somebody picked out by hand stays in the draw, or the draw would no longer be random.
    drawn = ratings[(ratings.stratum == NATURAL) & ratings.id.notna()]
    rows["reply_id"] = _reply_ids(rows)
    rows["rated"] = rows.reply_id.isin(_reply_ids(drawn))
    return rows.sort_values(["reply_id", "system"])


def save_rating(brand: Brand, rated: pd.DataFrame, scores: Mapping[str, int], rater: str) -> None:
    """Add a row to the ratings file for each of these replies, once a rater. Hold the brand's lock."""
    given = {f"human_{dimension}": score for dimension, score in scores.items()}
    ratings = read_ratings(brand.table_file("ratings"))
    theirs = ratings[ratings.id.notna() & (ratings.rater.fillna("").str.casefold() == rater.casefold())]
    if len(earlier := theirs.loc[[id_ == rated.reply_id.iloc[0] for id_ in _reply_ids(theirs)]]):
        if earlier[list(given)].iloc[-1].to_dict() != given:
            raise ConflictError("You have rated this reply already, and that rating stands.")
        return
    path = brand.table_file("ratings") or brand.folder / "ratings.csv"
    rows = [row | given | {"rater": rater} for row in rated[COLUMNS].to_dict("records")]
    Sheet(path, ("text", "reply"), ALIASES, read_ratings).append(rows)


def _reply_ids(rows: pd.DataFrame) -> list[str]:
    # By letters and digits alone, which every file format gives back as they were written.
    return [
        fingerprint([id_, "".join(filter(str.isalnum, reply))])
        for id_, reply in zip(rows.id, rows.reply, strict=True)
    ]
