"""Reads a `context` column as people fill it in: JSON, a line for each speaker, or plain text."""

import json
import re
from pathlib import Path

import pandas as pd

from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, Turn, dump_context
from supportgate_dagster.files.cells import refuse

ROLES = {"customer": "customer", "user": "customer", "agent": "agent", "assistant": "agent"}
SPEAKER = re.compile(rf"^({'|'.join(ROLES)}):", re.IGNORECASE | re.MULTILINE | re.ASCII)


def parse_contexts(cells: pd.Series, path: Path) -> pd.Series:
    """Each cell in the form of `dump_context`."""
    contexts = cells.map({cell: _context(cell) for cell in cells.dropna().unique()})
    refuse(
        cells,
        cells.notna() & contexts.isna(),
        path,
        'is not a list of turns. Write plain text, or [{"role": "customer" or "agent", "text": "..."}], '
        f"with at most {MAX_MESSAGE_CHARS:,} characters a turn.",
    )
    return contexts.astype("string")


def _context(cell: str) -> str | None:
    """None where the cell is malformed. Text without a speaker is the customer's."""
    try:
        if cell.startswith("[") and cell[1:].lstrip().startswith(("{", "]")):
            said = [(turn["role"], turn["text"]) for turn in json.loads(cell)]
        else:
            pieces = ["customer", *SPEAKER.split(cell)]
            said = [(role, text) for role, text in zip(pieces[::2], pieces[1::2], strict=True) if text]
        turns = [Turn(ROLES[role.strip().lower()], text.strip()) for role, text in said]
        "".join(turn.text for turn in turns).encode()  # half of a surrogate pair is not text
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return dump_context(turns) if all(len(turn.text) <= MAX_MESSAGE_CHARS for turn in turns) else None
