"""The shop of the trials' tests, with a trial that nobody has begun to review."""

import pytest

from supportgate_dagster.core.text import wording_key
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.trials.ledger import Check, Drawn, Shown, SpotChecks, changing
from supportgate_dagster_tests.console.shops import copy_of_shop
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND

WRONG = "You can send back any unused item within 90 days."


@pytest.fixture
def shop_on_trial(tmp_path_factory, tmp_path):
    def begin_a_trial(shop):
        for id_, (_, text, _) in ANSWERS.items():
            shop.write(id_, text, front=f"url: https://shop.example/{id_}\n")
        shop.run().review()
        shop.run()

    return copy_of_shop(begin_a_trial, tmp_path_factory, tmp_path)


def queue_a_written_reply(shop):
    """As a spot check of what a language model wrote, so it goes to the front."""
    text, reply = "How long do I have for a return?", f"Hello,\n\n{WRONG} Choose <b>Start a return</b>."
    shown = Shown(text=text, reply=reply, source="model")
    row = Drawn(
        id="w", message=message_key(text), wording=wording_key(reply), answer_id="returns", shown=shown
    )
    with changing(shop.home, BRAND, SpotChecks) as record:
        record.checks.append(Check(system="agent", sample=0, row=row))
