"""Words, and the nearest text by BM25."""

import re
from collections.abc import Collection, Sequence

from supportgate_dagster.core.deferred import deferred

bm25s = deferred("bm25s")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class Bm25:
    def __init__(self, texts: Sequence[str]) -> None:
        documents = [words(text) for text in texts]
        self._index = bm25s.BM25() if any(documents) else None
        if self._index is not None:
            self._index.index(documents, show_progress=False)

    def nearest(self, text: str, hidden: Collection[int] = ()) -> int | None:
        """The position of the best match; none where no text shares a word with this one."""
        if self._index is None or not (query := words(text)):
            return None
        scores = self._index.get_scores(query)
        scores[list(hidden)] = 0
        return int(scores.argmax()) if scores.max() > 0 else None
