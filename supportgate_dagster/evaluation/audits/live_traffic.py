"""The newest messages that the triage API and the desk got, from a brand's audit log."""

import json
from collections import deque
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.core.messages import Turn, dump_context

DAY_FILES = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].jsonl"
COLUMNS = ["id", "conversation_id", "text", "own_text", "context", "is_opener", "created_at"]
MOST = 2000
FEW_BYTES = 32_768  # about twenty decisions


def traffic_version(folder: Path) -> str | None:
    """Changes each week and whenever the log doubles."""
    days = sorted(folder.glob(DAY_FILES))
    if not (size := sum(day.stat().st_size for day in days) // FEW_BYTES):
        return None
    return f"{date.fromisoformat(days[-1].stem):%G-%V} {size.bit_length()}"


def log_size(folder: Path) -> int:
    """Changes with every twenty decisions or so, and when a day's retention ends."""
    return sum(-(-day.stat().st_size // FEW_BYTES) for day in folder.glob(DAY_FILES))


def live_messages(folder: Path) -> pd.DataFrame:
    """Oldest first, with the columns that `drift` and `traffic` read of a history."""
    rows: list[dict[str, object]] = []
    for day in sorted(folder.glob(DAY_FILES), reverse=True):
        with day.open("rb") as file:
            lines = deque(file, maxlen=MOST - len(rows))
        for line in reversed(lines):
            with suppress(ValueError):  # cut short by a full disk, or still being written
                if (entry := json.loads(line))["source"] in ("triage", "desk") and entry["text"].strip():
                    rows.append(_row(entry))
        if len(rows) >= MOST:
            break
    return pd.DataFrame(rows[::-1], columns=COLUMNS)


def _row(entry: dict[str, Any]) -> dict[str, object]:
    return {
        "id": f"live-{entry['id']}",
        "conversation_id": str(entry["message_id"]) if entry["source"] == "desk" else entry["id"],
        "text": entry["text"],
        "own_text": entry.get("own_text") or entry["text"],
        "context": dump_context(Turn.from_json(turn) for turn in entry["context"]),
        "is_opener": not entry["context"],
        "created_at": entry["at"],
    }
