"""Gives each labelled row its group, fold and role, by stable hashes, so that new rows move no old ones."""

import hashlib

import numpy as np
import pandas as pd

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.hashing import uniform
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.text import normalize
from supportgate_dagster.labels.golden import NATURAL

sparse = deferred("scipy.sparse")
FOLDS = 5


def assign_roles(labelled: pd.DataFrame, taxonomy: Taxonomy, calibration_share: float) -> pd.DataFrame:
    """The rows with `group`, `fold`, `random`, `sensitive`, `role` and `scored`."""
    rows = labelled.reset_index(drop=True)
    rows["group"] = pd.array(_groups(rows), dtype="string")
    groups = rows.group.tolist()
    rows["fold"] = (uniform(groups, "fold") * FOLDS).astype("int64")
    rows["random"] = (rows.stratum == NATURAL).astype(bool)
    rows["sensitive"] = rows.intent.isin([name for name, intent in taxonomy.items() if intent.sensitive])

    def in_group_of(members: pd.Series) -> pd.Series:
        return rows.group.isin(rows.group[members])

    split = rows.split.fillna("")
    reserved = rows.random & ~in_group_of(split != "") & (uniform(groups, "calibration") < calibration_share)
    test = (split == "test").astype(bool)
    calibration = (split == "calibration").astype(bool) | reserved
    roles = np.select(
        [test, in_group_of(test), calibration, in_group_of(calibration)],
        ["test", "unused", "calibration", "unused"],
        default="train",
    )
    rows["role"] = pd.array(roles, dtype="string")
    rows["scored"] = roles == ("test" if test.any() else "train")
    return rows


def count_contradictions(rows: pd.DataFrame) -> int:
    """How many rows have a message, with its context, to which their labeller also gave another intent."""
    messages = pd.Series(_message_keys(rows)[1], index=rows.index, dtype="string")
    intents = rows.intent.groupby([messages, rows.labelled_by.fillna("").str.casefold()])
    return int((intents.transform("nunique") > 1).sum())


def _message_keys(rows: pd.DataFrame) -> tuple[list[str], list[str]]:
    """For each row, a key for its text as given, and one for its own text with its context.

    The first names a group and so decides its fold, which must not move when mail is read differently.
    """

    def key(*texts: str) -> str:
        return "text-" + hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]

    messages = messages_of(rows)
    said = [[message.text, *(turn.text for turn in message.context)] for message in messages]
    return [key(normalize(each.arrived.as_sent)) for each in messages], [
        key(*map(normalize, each)) for each in said
    ]


def _groups(rows: pd.DataFrame) -> list[str]:
    """Rows are together when they share a conversation or are the same message, also through a third row."""
    texts, messages = _message_keys(rows)
    own = [name or text for name, text in zip(rows.conversation_id.fillna(""), texts, strict=True)]
    nodes, names = pd.factorize(np.array([*own, *(f"\0{key}" for key in messages)], dtype=object))
    links = sparse.coo_array((np.ones(len(own)), nodes.reshape(2, -1)), shape=(len(names), len(names)))
    components = sparse.csgraph.connected_components(links, directed=False)[1][nodes[: len(own)]]
    return list(pd.Series(own, dtype=object).groupby(components).transform("min"))
