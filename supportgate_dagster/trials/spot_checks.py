"""Draws the replies that people go on reviewing after a go."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

import pandas as pd

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.storage.files import fingerprint, write_atomically
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.drawing import Version, answered
from supportgate_dagster.trials.ledger import Check, Drawn, Shown, SpotChecks, changing
from supportgate_dagster.trials.permit import outcomes
from supportgate_dagster.trials.queue import is_watched
from supportgate_dagster.trials.standing import Standing, read_standing

SHARE = 0.1  # unless a desk has its own
MOST_WAITING = 100  # for each trial's sample
MOST_KEPT = 1000  # for each system


def draw_live(brand: Brand, decisions: Mapping[str, Mapping[str, Any]]) -> None:
    """`decisions` are lines of the audit log, by the id that their review will have. It never raises."""
    lines = {
        id_: line
        for id_, line in decisions.items()
        if line.get("draft")
        and line.get("source") != "given"
        and (line.get("would_send") or not line["escalate"])
    }
    try:
        if not (lines := {id_: line for id_, line in lines.items() if random.random() < share_of(brand)}):
            return
        standing, checks = read_standing(brand), []
        for id_, line in lines.items():
            trial = standing.trial_of(AGENT, line.get("release"))
            has_go = trial is not None and bool(standing.permit(trial).passed)
            if has_go or not line["escalate"]:
                checks.append(
                    Check(system=AGENT, sample=trial.sample if trial and has_go else 0, row=_row(id_, line))
                )
        add(brand, standing, checks)
    except (SupportgateError, OSError) as error:
        log.warning("%s: no spot check was drawn: %s", brand.name, error)


def draw_from_new(
    brand: Brand, standing: Standing, traffic: pd.DataFrame, versions: Iterable[Version]
) -> None:
    """Replies that go out by `triage` or from a bot pass no log, so messages that are new since the last run
    stand for them."""
    path, seen = brand.home.evidence_folder(brand.name) / "seen.json", None
    with suppress(FileNotFoundError, ValueError):
        seen = json.loads(path.read_bytes())
    new = traffic[:0] if seen is None else traffic[~traffic.id.isin(seen)]
    for version in versions:
        trial = standing.trial_of(version.system, version.id)
        if trial and trial.replies and standing.permit(trial).passed:
            live = traffic.text[traffic.source == "live"] if version.system == AGENT else []
            rows = new[~new.text.isin(live)]
            # A tenth of a few would be none, night after night, and the go would never lapse.
            count = min(max(round(share_of(brand) * len(rows)), 1), MOST_WAITING)
            drawn = answered(rows.iloc[shuffled(rows.id.tolist(), "spot check")[:count]], version)
            add(
                brand,
                standing,
                [Check(system=version.system, sample=trial.sample, row=row) for row in drawn if row.wording],
            )
    if seen != traffic.id.tolist():
        write_atomically(path, json.dumps(traffic.id.tolist()).encode())


def expire(brand: Brand, standing: Standing) -> None:
    """A spot check's text is kept as long as the audit log's, and only while it can withdraw a go."""
    oldest = standing.now - timedelta(days=min(brand.settings.serve.audit_retention_days, 36_500))

    def is_over(check: Check) -> bool:
        return check.row.shown is not None and (
            check.at < oldest or not is_watched(standing, check.system, check.sample)
        )

    if any(map(is_over, standing.checks)):
        with changing(brand.home, brand.name, SpotChecks) as record:
            for check in record.checks:
                if is_over(check) and check in standing.checks:
                    check.row.shown = None


def share_of(brand: Brand) -> float:
    return brand.settings.desk.spot_check_share if brand.settings.desk else SHARE


def _row(id_: str, line: Mapping[str, Any]) -> Drawn:
    context = dump_context(Turn.from_json(turn) for turn in line["context"])
    return Drawn(
        id=id_,
        message=message_key(line["text"]),
        context="" if context == "[]" else fingerprint(context),
        wording=wording_key(line["draft"]),
        answer_id=line.get("answer_id"),
        shown=Shown(text=line["text"], context=context, reply=line["draft"], source=line.get("source")),
    )


def add(brand: Brand, standing: Standing, checks: list[Check]) -> None:
    """A reply that has a review already would count that review again, and tell nothing new. A logged
    conversation is new itself, and leaving out the good ones would count only the bad.

    No system's checks take the room of another's, whose go could then never lapse or be withdrawn.
    """
    checks = [
        each for each in checks if each.row.is_whole or outcomes([each.row], standing.reviews) != [True]
    ]
    if not checks:
        return
    with changing(brand.home, brand.name, SpotChecks) as record:
        said = outcomes([check.row for check in record.checks], standing.reviews)
        waiting = defaultdict(set)
        for check, ok in zip(record.checks, said, strict=True):
            if ok is None and check.row.shown:
                waiting[check.system, check.sample].add((check.row.message, check.row.wording))
        for check in checks:
            keys, key = waiting[check.system, check.sample], (check.row.message, check.row.wording)
            if len(keys) < MOST_WAITING and key not in keys:
                keys.add(key)
                record.checks.append(check)
        left, kept = Counter(check.system for check in record.checks), []
        for check in record.checks:
            kept += [check] if left[check.system] <= MOST_KEPT else []
            left[check.system] -= 1
        record.checks = kept
