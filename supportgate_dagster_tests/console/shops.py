"""The shop of the trials' tests, as a reviewer works on it in the console."""

import os
import shutil

import pytest
from filelock import FileLock

from supportgate_dagster_tests.console.servers import client_of, ok
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, Shop


class Reviewer:
    """Works from the top of the queue."""

    def __init__(self, home, brand=BRAND):
        self.client, self.console = client_of(home), f"/console/brands/{brand}"

    def post(self, route, **body):
        return ok(self.client.post(f"{self.console}/{route}", json=body))

    def top(self):
        return self.post("reviews/next", name="Sam")["item"]

    def say(self, reply, is_good, **more):
        return self.post("reviews", name="Sam", key=reply["key"], ok=is_good, **more)

    def review(self, purpose):
        """Says yes to the right replies while the top of the queue has that purpose. Returns how many."""
        count = 0
        while (reply := self.top()) and reply["purpose"] == purpose:
            [right] = [text for _, text, asked in ANSWERS.values() if any(q in reply["text"] for q in asked)]
            self.say(reply, right in reply["reply"])
            count += 1
        return count


def copy_of_shop(build, tmp_path_factory, tmp_path):
    """A private copy of what `build` makes of a new shop. The workers of one test run build it once."""
    base = tmp_path_factory.getbasetemp()
    built = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / build.__name__
    with FileLock(built.with_suffix(".lock")):
        if not built.with_suffix(".done").exists():
            shutil.rmtree(built, ignore_errors=True)
            build(Shop(built).create())
            built.with_suffix(".done").touch()
    return Shop(shutil.copytree(built, tmp_path / "home"))


@pytest.fixture
def shop_with_a_go(tmp_path_factory, tmp_path):
    """It has no review to spare: its trial stopped at the one that gave the go."""

    def earn_a_go(shop):
        shop.run().review()
        assert Reviewer(shop.run().home).review("trial")
        assert shop.run().verdict.verdict == "go"

    return copy_of_shop(earn_a_go, tmp_path_factory, tmp_path)
