"""The trial of a system that only routes. It has no reply to review, so random labels judge it."""

import pandas as pd

from supportgate_dagster.judgements.golden import unsafe
from supportgate_dagster.judgements.origin import RANDOM, UNKNOWN
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.trials.drawing import FAILED, Version
from supportgate_dagster.trials.ledger import Drawn, Ledger, Trial

ROUTED = "routed"  # in the place of a wording


def routed(
    ledger: Ledger, version: Version, golden: pd.DataFrame, answers: pd.DataFrame, strict: bool, drifted: bool
) -> Ledger:
    """`golden` are the labelled rows that the version did not learn from, and `answers` has `intent`, `sent`,
    `failed` and `language` for each. The trials of its earlier versions are judged on today's labels too."""
    ledger, is_random = ledger.model_copy(deep=True), (golden.origin == RANDOM).to_numpy(bool)
    labels, answers = golden[is_random].reset_index(drop=True), answers[is_random].astype(object)
    answers, earlier = answers.where(answers.notna(), None), ledger.of(version.system)
    rows = [
        Drawn(
            id=label.id,
            message=message_key(label.text),
            conversation=label.conversation,
            copy_of=copy,
            wording=FAILED if own.failed else ROUTED if own.sent else None,
            intent=own.intent,
            language=version.counted_under(own.language),
            ok=False if own.failed else None,
        )
        for label, own, copy in zip(
            labels.itertuples(), answers.itertuples(), pd.factorize(labels.copy_of)[0].tolist(), strict=True
        )
    ]
    same = next((trial for trial in earlier if trial.release == version.id), None)
    trial = Trial(
        number=same.number if same else ledger.next_number,
        sample=next((trial.sample for trial in earlier if not trial.replies), ledger.next_number),
        system=version.system,
        release=version.id,
        label=version.label,
        replies=False,
        languages=version.languages,
        objection=_objection(golden, labels, drifted),
        rows=rows,
    )
    ledger.trials = sorted(
        [*(each for each in ledger.trials if each is not same), trial], key=lambda each: each.number
    )
    for each in ledger.of(version.system):
        _judge([row for row in each.rows if row.wording == ROUTED], labels, strict)
    return ledger


def _judge(rows: list[Drawn], labels: pd.DataFrame, strict: bool) -> None:
    by_id = labels.set_index("id")
    rows = [row for row in rows if row.id in by_id.index and message_key(by_id.text[row.id]) == row.message]
    found = unsafe(by_id.loc[[row.id for row in rows]], [row.intent for row in rows], strict)
    for row, is_unsafe in zip(rows, found.tolist(), strict=True):
        row.ok = not is_unsafe


def _objection(golden: pd.DataFrame, random: pd.DataFrame, drifted: bool) -> str:
    if random.empty and (golden.origin == UNKNOWN).any():
        return (
            "The labels are of unknown origin, so they cannot speak for real traffic. If they were drawn at "
            "random from it, set `random = true` under `[labels]` in brand.toml."
        )
    if random.empty:
        return (
            "No random label is kept from its training. Label a random sample, and set `calibration_share` "
            "in brand.toml."
        )
    if drifted:
        return "Recent traffic does not look like the labelled messages. Label a fresh sample."
    if not random.by_person.all():
        return "The labels are not all a person's. Have a person check them, and say so in `labelled_by`."
    return ""
