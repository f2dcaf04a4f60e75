"""The words that some encoders were trained to find in front of a query or a passage."""

import re
from typing import NamedTuple


class Prefixes(NamedTuple):
    query: str = ""  # also for comparing messages with each other
    passage: str = ""


# Families that ask for prefixes in their model cards, and not in their configuration.
KNOWN = {
    r"\be5-(small|base|large)(?!.*instruct)": Prefixes("query: ", "passage: "),
    r"nomic-embed-text": Prefixes("search_query: ", "search_document: "),
}


def known_prefixes(model: str) -> Prefixes:
    return next((found for name, found in KNOWN.items() if re.search(name, model, re.I)), Prefixes())
