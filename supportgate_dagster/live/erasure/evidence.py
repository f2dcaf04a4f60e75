"""Takes a customer out of the record of trials and spot checks, and leaves every bound as it was."""

import secrets
from collections import defaultdict

from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Reviews
from supportgate_dagster.judgements.transcripts import conversation_key
from supportgate_dagster.live.erasure.customer import ERASED, Customer
from supportgate_dagster.trials.ledger import Drawn, Ledger, Seen, SpotChecks, changing, read
from supportgate_dagster.trials.permit import outcomes


def erase_evidence(brand: Brand, customer: Customer, apply: bool) -> int:
    """Each of their rows keeps its outcome alone. That is read from their reviews, so erase those later."""
    reviews = Reviews(brand.reviews)
    losing = {
        each.message for each in reviews if customer.owns(each._asdict()) or customer.is_quoted(each.reply)
    }

    aliases: defaultdict[str, str] = defaultdict(lambda: secrets.token_hex(8))

    def is_theirs(row: Drawn) -> bool:
        if row.id in customer.ids or row.conversation in customer.conversations or row.message in losing:
            return bool(row.message)
        shown = row.shown
        return shown is not None and (customer.owns(shown.model_dump()) or customer.is_quoted(shown.reply))

    def clear(rows: list[Drawn]) -> int:
        theirs = [(row, ok) for row, ok in zip(rows, outcomes(rows, reviews), strict=True) if is_theirs(row)]
        for row, ok in theirs:
            row.conversation = aliases[row.conversation or row.id]  # rows that were apart count apart
            row.id = row.message = row.context = ""
            row.ok, row.shown, row.earlier = ok, None, []
            row.wording = None if ok is None else row.wording and ERASED
        return len(theirs)

    def clear_trials(ledger: Ledger) -> int:
        return sum(clear(trial.rows) + clear(trial.probes) for trial in ledger.trials)

    def clear_checks(record: SpotChecks) -> int:
        count = clear([check.row for check in record.checks])
        record.checks = [check for check in record.checks if check.row.message or check.row.ok is not None]
        return count

    home, name = brand.home, brand.name
    if not apply:
        return clear_trials(read(home, name, Ledger)) + clear_checks(read(home, name, SpotChecks))
    with changing(home, name, Seen) as seen:
        for system, known in seen.conversations.items():
            for id_ in customer.conversations:
                known.pop(conversation_key(system, id_), None)
    with changing(home, name, Ledger) as ledger, changing(home, name, SpotChecks) as record:
        return clear_trials(ledger) + clear_checks(record)


def pass_on_trial(brand: Brand, release: str, copy: str) -> None:
    """A release's copy without one customer keeps its go."""
    with changing(brand.home, brand.name, Ledger) as ledger:
        for trial in ledger.trials:
            if trial.release == release:
                trial.release = copy
