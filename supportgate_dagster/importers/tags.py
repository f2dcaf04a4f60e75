"""The tags and categories that a desk put on its conversations."""

import json
from collections import Counter

import pandas as pd

LISTED_TAGS = 200


def count_tags(rows: pd.DataFrame) -> dict[str, int]:
    """How many conversations have each tag, commonest first. `rows` are messages or exchanges."""
    counts: Counter[str] = Counter()
    lists = rows[["conversation_id", "tags"]].dropna().drop_duplicates("conversation_id").tags
    for stored, count in lists.value_counts().items():
        counts.update(dict.fromkeys(json.loads(stored), int(count)))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
