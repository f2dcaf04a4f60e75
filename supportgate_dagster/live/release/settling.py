"""What the reviews show now: each system's verdict, which version goes live, and what the team is told."""

from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import pandas as pd

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.live.release.alerts import alert
from supportgate_dagster.live.release.pause import current_pause, pause, pause_log
from supportgate_dagster.live.release.registry import ReleaseList, Releases
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.ledger import Ending, Ledger, changing
from supportgate_dagster.trials.permit import spot_record
from supportgate_dagster.trials.queue import asked_by
from supportgate_dagster.trials.standing import Standing, read_standing
from supportgate_dagster.trials.verdicts import evidence, language_table, verdict_row

BY = "the spot checks"


def settle(home: Home, name: str) -> bool:
    """Whether the reviews could be read. It costs next to nothing while they are unchanged.

    Stopping does not depend on this call, since each decision asks the permit itself.
    """
    try:
        brand, releases = home.brand(name), Releases(home, name)
        standing, listing = read_standing(brand), releases.listing()
        live = live_release(brand, standing, listing)
        if live != listing.live:
            releases.set_live(live)
        _record_endings(brand, standing, live)
        _watch_unproven(brand, standing)
        _tell(brand, standing, listing.pinned or live or listing.current)
    except (SupportgateError, OSError) as error:
        log.warning("%s: nothing is sent while its reviews cannot be read: %s", name, error)
        return False
    return True


def live_release(brand: Brand, standing: Standing, listing: ReleaseList, *coming: str) -> str | None:
    """The release that keeps answering although newer ones exist. `coming` are about to be released."""
    if brand.thresholds.policy.auto_send == "always":
        return None
    return standing.live_release([*(entry.id for entry in listing.releases), *coming], listing.live)


def _record_endings(brand: Brand, standing: Standing, live: str | None) -> None:
    """A withdrawal is final: neither a resume nor a changed review brings that go back."""
    winner, endings = standing.trial_of(AGENT, live), dict[int, Ending]()
    # While reviews that could still cost the winner its go are to come, the version before it stands by.
    winner = None if winner and any(asked_by(winner, standing)) else winner
    for trial in standing.ledger.trials:
        ended = standing.ledger.ended.get(trial.number)
        if ended in (None, "replaced") and standing.permit(trial).state == "withdrawn":
            endings[trial.number] = "withdrawn"
        elif ended is None and winner and trial.system == AGENT and trial.number < winner.number:
            endings[trial.number] = "replaced"
    withdrawn = [each for each in standing.ledger.of(AGENT) if endings.get(each.number) == "withdrawn"]
    if withdrawn:
        pause(brand.home, brand.name, evidence(standing, withdrawn[-1]), by=BY, automatic=True)
    if endings:
        with changing(brand.home, brand.name, Ledger) as ledger:
            ledger.ended |= endings


def _watch_unproven(brand: Brand, standing: Standing) -> None:
    """Replies that go out with `"always"` have no go to withdraw, so bad spot checks pause the brand. Their
    count starts anew when a person ends that pause, or it would pause again at once."""
    if not (checks := standing.checks_of(AGENT, 0)) or current_pause(brand.home, brand.name):
        return
    events = pairwise(pause_log(brand.home, brand.name))
    resumed = [end.at for start, end in events if start.by == BY and end.action == "resume" and end.at]
    since = max(resumed, default=datetime.min.replace(tzinfo=UTC))
    found = spot_record(
        [each for each in checks if each.at >= since], standing.reviews, standing.limit, standing.now
    )
    if found.has_failed:
        counts = f"{found.bad} of {found.reviewed} spot checks were bad"
        reason = f"{counts}, which shows a rate over the limit of {standing.limit:.1%}."
        pause(brand.home, brand.name, reason, by=BY, automatic=True)


def _tell(brand: Brand, standing: Standing, answering: str | None) -> None:
    for system in dict.fromkeys(trial.system for trial in standing.ledger.trials):
        trials, who = standing.ledger.of(system), "The agent" if system == AGENT else f"The system {system}"
        worst = next(iter(standing.in_use(system)), trials[-1])
        trial = standing.trial_of(AGENT, answering) if system == AGENT else worst
        topic, permit = f"go-{system}", trial and standing.permit(trial)
        if not (trial and permit and permit.passed) or trial.number in standing.changed_drafters:
            why = evidence(standing, trial or trials[-1])
            alert(brand.home, brand.name, topic, None, f"{who} no longer has a go. {why}", good=False)
        elif permit.state == "lapsed":
            alert(brand.home, brand.name, topic, "lapsed", f"{who} may not send. {evidence(standing, trial)}")
        elif permit.is_lapsing:
            text = f"{who} loses its go on {permit.spot.lapses_at:%Y-%m-%d}, unless spot checks are reviewed."
            alert(brand.home, brand.name, topic, "lapsing", text)
        else:
            languages = "".join(f" in {each}" for each in sorted(filter(None, permit.earned)))
            text = f"{who} has a go{languages}. {evidence(standing, trial)}"
            alert(brand.home, brand.name, topic, f"go {trial.sample}{languages}", text, good=True)


def verdict_tables(
    brand: Brand,
    standing: Standing,
    prospects: Mapping[str, Any],
    failures: Mapping[str, str],
    is_coming: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each system, and one for each language. `is_coming`: the build is about to be released."""
    worst = {
        system: {"release": each.release} for system in prospects for each in standing.in_use(system)[:1]
    }
    prospects = {system: prospect | worst.get(system, {}) for system, prospect in prospects.items()}
    releases = {system: prospect["release"] for system, prospect in prospects.items()}
    if AGENT in prospects:
        listing = ReleaseList() if brand.home.subset else Releases(brand.home, brand.name).listing()
        coming = [releases[AGENT]] if is_coming else []
        newest = next(iter(coming), listing.releases[-1].id if listing.releases else None)
        releases[AGENT] = listing.pinned or live_release(brand, standing, listing, *coming) or newest
        if releases[AGENT]:
            # A failed gate stops the next release, not the one that answers.
            failures = {**failures, AGENT: ""}
    rows = [
        verdict_row(standing, system, releases[system], prospect, failures.get(system, ""))
        for system, prospect in prospects.items()
    ]
    types = {"bound": float, "automated": float, "release": "string"}
    return pd.DataFrame(rows).astype(types), language_table(
        standing, releases, brand.settings.agent.languages
    )


def verdicts_now(brand: Brand) -> pd.DataFrame | None:
    """The rows of `verdict` with the reviews that have come since the last run. None before the first."""
    build = brand.build
    if not (build.has("replies") and "no_go because" in build.facts("verdict")):
        return None
    prospects, failures = build.facts("replies")["prospects"], build.facts("verdict")["no_go because"]
    return verdict_tables(brand, read_standing(brand), prospects, failures, is_coming=False)[0]
