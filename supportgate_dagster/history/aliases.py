"""Finds a brand's other accounts, such as its main one, which an anonymized file hides behind a number."""

from collections.abc import Sequence

import pandas as pd

MIN_THREADS = 5
MIN_SHARE = 0.2
MENTION = r"(?:^|\W)@(\w+)"


def discover_aliases(tweets: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Authors that pass for customers, but whose mail the brand answers.

    A brand that answers a tweet which neither names it nor replies to it was watching some other handle.
    A handle counts when many such tweets name it, each from another customer and under another parent, so
    that neither one viral complaint nor a product that customers talk about is taken for the brand.
    """
    own = tweets[tweets.role == "agent"]
    answered = tweets[
        (tweets.role == "customer")
        & tweets.message_id.isin(own.parent_id.dropna())
        & ~tweets.parent_id.isin(own.message_id)
    ]
    texts = answered.text.str.lower()
    for name in names:
        texts = texts[~texts.str.contains(f"@{name}", regex=False)]
    unaddressed = answered.loc[texts.index].drop_duplicates("author")
    unaddressed = unaddressed[unaddressed.parent_id.isna() | ~unaddressed.parent_id.duplicated()]
    mentions = unaddressed.text.str.lower().str.findall(MENTION).map(set).explode().value_counts()
    watched = mentions.index[mentions >= max(MIN_THREADS, MIN_SHARE * len(unaddressed))]
    customers = tweets.author[tweets.role == "customer"]
    return sorted(customers[customers.str.lower().isin(watched)].unique())
