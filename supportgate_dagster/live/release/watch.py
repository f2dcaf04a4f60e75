"""What is worth an alert about runs: a failed run or gate, drift, a changed bot, and a night without a run.

A run's own error can quote a customer's file, so an alert gives only its kind.
"""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from supportgate_dagster.core.errors import GateError, InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.home.bots import read_versions
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.live.release.alerts import alert, alert_urls, retry_alerts
from supportgate_dagster.live.release.settling import settle
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import read_json, write_json
from supportgate_dagster.trials.asking_again import NIGHTLY_SAMPLE, ask_again
from supportgate_dagster.trials.spot_checks import expire
from supportgate_dagster.trials.standing import read_standing


class LastRun(BaseModel):
    finished_at: datetime
    exit_code: int


def last_run(home: Home, brand: str) -> LastRun | None:
    return read_json(home.store / "runs" / f"{brand}.json", LastRun)


def report_run(home: Home, brand: str, exit_code: int, measured: bool) -> None:
    """Record that a run has ended, and alert on what has changed."""
    if brand not in home.brand_names():
        return
    if exit_code > GateError.exit_code:
        cause = (
            "a file or setting is wrong" if exit_code == InputError.exit_code else "a step could not finish"
        )
        alert(home, brand, "run", cause, f"The run failed: {cause}. `supportgate run {brand}` says more.")
    else:
        alert(home, brand, "run", None, "Runs work again.")
    alert(home, brand, "night", None, "A run has finished again.")
    try:
        record = LastRun(finished_at=datetime.now(UTC), exit_code=exit_code)
        write_json(home.store / "runs" / f"{brand}.json", record)
        if measured:
            _report_build(home, brand)
    except Exception as error:  # the store's failure is already among the run's problems
        log.debug("%s: the run was not recorded: %s", brand, error)


def _report_build(home: Home, brand: str) -> None:
    build = Build(home.build_folder(brand))
    if blockers := ", ".join(build.facts("gates").get("blockers", ())):
        text = f"The latest build was not released. It was stopped by: {blockers}."
        alert(home, brand, "gates", blockers, text)
    elif build.has("gates"):
        alert(home, brand, "gates", None, "The gates pass again.")
    if build.facts("drift").get("drifted"):
        text = "Recent messages differ from the labelled ones, so the figures may not hold. Label new ones."
        alert(home, brand, "drift", "drifted", text)
    else:
        alert(home, brand, "drift", None, "Drift is no longer found.")


def sample_bots(brand: Brand, only: str | None = None) -> None:
    """A bot that has changed while its `version` has not loses its stored answers, and is measured again.

    Each is asked a few of its messages again, or else `only` one is asked all of them.
    """
    for name in brand.settings.systems:
        if only in (None, name) and ask_again(brand, name, None if only else NIGHTLY_SAMPLE):
            text = f"The system {name} answers differently under the same version, so it is measured again."
            log.warning("%s: %s", brand.name, text)
            alert(brand.home, brand.name, f"system-{name}", str(read_versions(brand, name).changes), text)


def check_nightly(home: Home, brand: str, now: datetime | None = None) -> None:
    """What only time brings: a go that lapses, a night without a run, and alerts to try again.

    A stopped scheduler cannot report itself, so `serve` and the desk call this. It never raises.
    """
    try:
        if settle(home, brand):
            expire(home.brand(brand), read_standing(home.brand(brand)))
        if not alert_urls(home, brand):
            return
        due = _last_due(_settings(home, brand), now or datetime.now(UTC))
        if (last := last_run(home, brand)) and last.finished_at < due:
            text = (
                f"The nightly run of {due:%Y-%m-%d %H:%M %Z} has not finished. Is the Dagster daemon running?"
            )
            alert(home, brand, "night", "missed", text)
        retry_alerts(home, brand)
    except Exception as error:
        log.warning("%s: the nightly run could not be checked: %s", brand, error)


def _settings(home: Home, brand: str) -> BrandSettings:
    try:
        return home.brand(brand).settings
    except InputError:
        return BrandSettings()  # as the schedule does


def _last_due(settings: BrandSettings, now: datetime) -> datetime:
    """The latest nightly start whose run should have ended by now."""
    latest = (now - timedelta(hours=settings.alerts.late_after_hours)).astimezone(ZoneInfo(settings.timezone))
    hour, minute = map(int, settings.nightly.split(":"))
    due = datetime.combine(latest.date(), time(hour, minute), latest.tzinfo)
    return due if due <= latest else due - timedelta(days=1)
