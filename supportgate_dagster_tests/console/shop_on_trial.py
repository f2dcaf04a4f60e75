"""The shop of the trials' tests, with a trial that nobody has begun to review."""

import os
import shutil

import pytest
from filelock import FileLock

from supportgate_dagster.core.text import wording_key
from supportgate_dagster.judgements.reviews import message_key
from supportgate_dagster.trials.ledger import Check, Drawn, Shown, SpotChecks, changing
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, Shop

WRONG = "You can send back any unused item within 90 days."


@pytest.fixture
def shop_on_trial(tmp_path_factory, tmp_path):
    """A private copy."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(shared / "trial.lock"):
        if not (shared / "trial.done").exists():
            shutil.rmtree(shared / "trial", ignore_errors=True)
            shop = Shop(shared / "trial").create()
            for id_, (_, text, _) in ANSWERS.items():
                shop.write(id_, text, front=f"url: https://shop.example/{id_}\n")
            shop.run().review()
            shop.run()
            (shared / "trial.done").touch()
    return Shop(shutil.copytree(shared / "trial", tmp_path / "home"))


def queue_a_written_reply(shop):
    """As a spot check of what a language model wrote, so it goes to the front."""
    text, reply = "How long do I have for a return?", f"Hello,\n\n{WRONG} Choose <b>Start a return</b>."
    shown = Shown(text=text, reply=reply, source="model")
    row = Drawn(
        id="w", message=message_key(text), wording=wording_key(reply), answer_id="returns", shown=shown
    )
    with changing(shop.home, BRAND, SpotChecks) as record:
        record.checks.append(Check(system="agent", sample=0, row=row))
