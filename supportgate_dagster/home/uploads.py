"""Where uploads wait, and the tables of customers' text that a brand keeps of them."""

import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.home.editing import editing
from supportgate_dagster.importers.logs.reading import joined_logs
from supportgate_dagster.importers.raw import is_among, renamed_apart
from supportgate_dagster.judgements.traffic import joined
from supportgate_dagster.storage.as_read import SUFFIX, read_as_read, write_as_read

UPLOADS = "uploads"  # in a brand's folder
ABANDONED_SECONDS = 3600


def incoming_folder(home: Home) -> Path:
    """Where an upload waits until somebody has seen what was understood of it."""
    return home.root / "incoming"


def kept_tables(brand: Brand) -> list[Path]:
    """Whether or not brand.toml still names them. Each is `messages`, `history` or `log-BOT`."""
    return sorted((brand.folder / UPLOADS).glob(f"*{SUFFIX}"))


def keep_table(brand: Brand, source: Path) -> None:
    """Adds its rows to the brand's table of that name. Hold the lock of `editing`."""
    rows, path = read_as_read(source), brand.folder / UPLOADS / source.name
    if path.exists():
        old = read_as_read(path)
        if path.name.startswith("messages"):
            rows = joined(old, rows, also=["customer_email"])
        elif path.name.startswith("log-"):
            rows = joined_logs(old, rows)
        else:
            rows = renamed_apart(rows, old)
            # A ticket that was erased under its new id could not be recognised while the file was read.
            erased = brand.erased.among("conversation", rows.conversation_id.dropna().unique())
            rows = rows[~rows.conversation_id.isin(erased)]
            rows = pd.concat([old[~is_among(old, rows)], rows])
    write_as_read(path, rows)


def expire_uploads(home: Home) -> None:
    """Deletes the uploads that nobody confirmed, and the conversations that are past their `keep_days`."""
    for folder in incoming_folder(home).glob("*/*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(folder)
    for name in home.brand_names():
        try:
            _expire_logs(home.brand(name))
        except (InputError, OSError, ValueError) as error:
            log.warning("%s: uploaded logs may be kept past their retention: %s", name, error)


def _expire_logs(brand: Brand) -> None:
    """By whole days, so that a table changes once a day."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    for name, settings in brand.settings.logs.items() if kept_tables(brand) else ():
        path = brand.folder / UPLOADS / f"log-{name}{SUFFIX}"
        if settings.keep_days and path.exists():
            with editing(brand):
                rows = read_as_read(path)
                if (is_old := rows["at"] < midnight - timedelta(days=settings.keep_days)).any():
                    write_as_read(path, rows[~is_old])
