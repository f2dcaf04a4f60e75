"""Saves a person's review to the reviews file, and takes one back. Hold the lock of `editing` for both."""

from collections.abc import Mapping

from supportgate_dagster.files.sheets import Cell, Sheet
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.labels.reviews import ALIASES, COLUMNS, REQUIRED, read_reviews, review_keys


def save_review(brand: Brand, review: Mapping[str, Cell]) -> None:
    """`review` has `text`, `reply` and `ok`, and any other columns of the file."""
    _sheet(brand).append([{name: review.get(name) for name in COLUMNS}])


def undo_review(brand: Brand, key: str, reviewer: str) -> None:
    """Empties `ok` in this person's last review of that reply, which leaves it waiting for one."""
    reviews = brand.reviews.assign(key=review_keys(brand.reviews))
    own = reviews.index[(reviews.key == key) & (reviews.reviewer.fillna("") == reviewer)]
    if own.empty:
        raise ConflictError("That is not a review of yours, or it is undone already.")
    _sheet(brand).update([own[-1]], {"ok": None, "reason": None})


def _sheet(brand: Brand) -> Sheet:
    return Sheet(brand.table_file("reviews") or brand.folder / "reviews.csv", REQUIRED, ALIASES, read_reviews)
