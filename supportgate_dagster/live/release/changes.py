"""Who changed what is live, and when: the desk, its sending, and the release that answers.

pauses/<brand>/changes/    a file for each, beside the log of pauses
"""

import uuid
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field
from upath import UPath

from supportgate_dagster.core.progress import log
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.live.release.pause import pause_log
from supportgate_dagster.storage.files import list_files, read_json, write_json

Action = Literal["connect", "disconnect", "sending_on", "sending_off", "rollback", "unpin", "pause", "resume"]


class Change(BaseModel):
    action: Action
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    by: str | None = None
    detail: str | None = None  # the desk's address, the release that then answered, or a pause's reason


def record_change(brand: Brand, action: Action, by: str | None, detail: str | None = None) -> None:
    change = Change(action=action, by=by, detail=detail)
    try:
        write_json(_folder(brand) / f"{change.at:%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:6]}.json", change)
    except OSError as error:
        log.warning("The change (%s) took effect, but is missing from the log: %s", action, error)


def read_changes(brand: Brand) -> list[Change]:
    """With the pauses and resumes, newest first."""
    folder = _folder(brand)
    changes = [read_json(folder / name, Change) for name in list_files(folder) if name.endswith(".json")]
    changes += [
        Change(action=event.action, at=event.at, by=event.by, detail=event.reason)
        for event in pause_log(brand.home, brand.name)
        if event.at
    ]
    return sorted(filter(None, changes), key=lambda change: change.at, reverse=True)


def _folder(brand: Brand) -> UPath:
    return brand.home.store / "pauses" / brand.name / "changes"
