"""A call, its windows, and which resolutions count as escalations."""

from collections.abc import Iterable
from typing import Literal

import pandas as pd

from supportgate_dagster.core.messages import Turn

Call = tuple[Turn, ...]
Window = int | None  # how many turns are seen; None is the whole call

EARLY_WINDOWS = (2, 4, 6, 10, 14, 18)
WINDOWS: tuple[Window, ...] = (*EARLY_WINDOWS, None)
TURN_COLUMNS = {"conversation_id": "string", "turn": "int64", "role": "string", "text": "string"}
Resolution = Literal["resolved", "probable_cause", "escalated", "handoff", "unresolved"]


def calls_of(transcripts: pd.DataFrame, ids: Iterable[str]) -> dict[str, Call]:
    """These conversations' turns, in order. `call[:window]` is what a predictor may see."""
    turns: dict[str, list[Turn]] = {name: [] for name in ids}
    rows = transcripts[transcripts.conversation_id.isin(list(turns))].sort_values("turn")
    for name, role, text in zip(rows.conversation_id, rows.role, rows.text, strict=True):
        turns[name].append(Turn(role, text))
    return {name: tuple(call) for name, call in turns.items()}


def escalated(resolutions: pd.Series) -> pd.Series:
    """The one definition of an escalation, for both probes. Null where the resolution is unknown.

    It goes by how the call ended, since a resolved call can have an escalation in its timeline too.
    """
    return resolutions.isin(["escalated", "handoff"]).astype("boolean").mask(resolutions.isna())


def at(rows: pd.DataFrame, window: Window) -> pd.DataFrame:
    """The rows of one window, in a table that has a `turns` column."""
    return rows[rows.turns.isna() if window is None else (rows.turns == window).fillna(False)]
