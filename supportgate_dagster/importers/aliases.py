"""Finds a brand's other accounts, such as its main one, which an anonymized file hides behind a number."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MIN_THREADS = 5
MIN_SHARE = 0.2
MENTION = re.compile(r"(?<!\w)@(\w+)")


def discover_aliases(tweets: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Handles that are marked as customers, but are the brand's own: it answers tweets sent to them.

    A brand that answers a tweet which neither names it nor replies to it was watching some other handle.
    A handle counts when many such tweets name it, each from another customer and under another parent, so
    that neither one viral complaint nor a product that customers talk about is taken for the brand.
    """
    ids, parents, roles = (pa.array(tweets[name]) for name in ("message_id", "parent_id", "role"))
    own = pc.equal(roles, "agent")
    answered = pc.and_not(pc.is_in(ids, parents.filter(own)), pc.is_in(parents, ids.filter(own)))
    unaddressed = tweets[np.asarray(pc.and_(pc.equal(roles, "customer"), answered))]
    for name in names:
        unaddressed = unaddressed[~unaddressed.text.str.lower().str.contains(f"@{name}", regex=False)]
    unaddressed = unaddressed.drop_duplicates("author")
    unaddressed = unaddressed[unaddressed.parent_id.isna() | ~unaddressed.parent_id.duplicated()]
    mentions = Counter(handle for text in unaddressed.text for handle in set(MENTION.findall(text.lower())))
    enough = max(MIN_THREADS, MIN_SHARE * len(unaddressed))
    watched = [handle for handle, count in mentions.items() if count >= enough]
    customers = tweets.author[tweets.role == "customer"]
    return sorted(customers[customers.str.lower().isin(watched)].unique())
