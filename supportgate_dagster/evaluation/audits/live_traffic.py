"""The newest messages that the triage API and the desk got, from a brand's audit log."""

import json
from collections import deque
from contextlib import suppress
from datetime import date
from pathlib import Path

import pandas as pd

DAY_FILES = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].jsonl"
MOST = 2000
FEW_BYTES = 32_768  # about twenty decisions


def traffic_version(folder: Path) -> str | None:
    """Changes each week and whenever the log doubles. Changing daily would make a new release every night."""
    days = sorted(folder.glob(DAY_FILES))
    if not (size := sum(day.stat().st_size for day in days) // FEW_BYTES):
        return None
    return f"{date.fromisoformat(days[-1].stem):%G-%V} {size.bit_length()}"


def live_messages(folder: Path) -> pd.DataFrame:
    """Oldest first, with the columns that `drift` reads of a history."""
    rows: list[tuple[str, str, bool, str]] = []
    for day in sorted(folder.glob(DAY_FILES), reverse=True):
        with day.open("rb") as file:
            lines = deque(file, maxlen=MOST - len(rows))
        for line in reversed(lines):
            with suppress(ValueError):  # cut short by a full disk, or still being written
                if (entry := json.loads(line))["source"] in ("triage", "desk") and entry["text"].strip():
                    text = entry.get("own_text") or entry["text"]
                    rows.append((entry["id"], text, not entry["context"], entry["at"]))
        if len(rows) >= MOST:
            break
    return pd.DataFrame(rows[::-1], columns=["conversation_id", "text", "is_opener", "created_at"])
