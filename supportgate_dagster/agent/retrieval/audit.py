"""The search for labelled messages in the table as it is stored, trusting nothing that its builder recorded."""

from typing import TYPE_CHECKING

import pandas as pd

from supportgate_dagster.agent.retrieval.copies import is_distinctive, near_duplicates, positions, text_key
from supportgate_dagster.agent.retrieval.table import read_table
from supportgate_dagster.agent.retrieval.vectors import text_vectors
from supportgate_dagster.messages import load_context
from supportgate_dagster.storage.files import AnyPath

if TYPE_CHECKING:
    from supportgate_dagster.models.encoder import Encoder


def find_leaks(folder: AnyPath, labels: pd.DataFrame, encoder: "Encoder") -> tuple[pd.DataFrame, int]:
    """Each pair of a label and a stored exchange that gives it away, and the number of exchanges read.

    Vectors are computed from the stored texts, so a row with a wrong vector hides nothing.
    """
    stored = read_table(folder, ("exchange_id", "conversation_id", "text", "context")).to_pydict()
    keys = [text_key(text or "") for text in stored["text"]]
    label_keys = [text_key(text) for text in labels.text]
    resembling = near_duplicates(
        label_keys,
        text_vectors(labels.text.tolist(), encoder),
        keys,
        text_vectors([text or "" for text in stored["text"]], encoder),
    )
    by_text, by_conversation = positions(keys), positions(stored["conversation_id"])
    by_earlier_turn: dict[str, list[int]] = {}
    for row, context in enumerate(stored["context"]):
        for key in _customer_keys(context):
            by_earlier_turn.setdefault(key, []).append(row)

    leaks = []
    for label, key, similar in zip(labels.itertuples(), label_keys, resembling, strict=True):
        same_conversation = (
            [] if pd.isna(label.conversation_id) else by_conversation.get(label.conversation_id, [])
        )
        kinds = dict.fromkeys(same_conversation, "same_conversation")
        for turn in filter(is_distinctive, (key, *_customer_keys(label.context))):
            kinds |= dict.fromkeys(by_text.get(turn, []) + by_earlier_turn.get(turn, []), "same_conversation")
        kinds |= dict.fromkeys(similar, "near_duplicate")
        kinds |= dict.fromkeys(by_text.get(key, []), "same_text")
        leaks += [(label.id, stored["exchange_id"][row], kinds[row]) for row in sorted(kinds)]
    return pd.DataFrame(leaks, columns=["id", "exchange_id", "kind"], dtype="string"), len(keys)


def _customer_keys(context: str | None) -> list[str]:
    return [text_key(turn.text) for turn in load_context(context or "[]") if turn.role == "customer"]
