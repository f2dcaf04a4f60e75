"""A brand that has only a bot's log, and a team that works on it."""

import json
import random

import pandas as pd

from supportgate_dagster.app.project.api import Project
from supportgate_dagster.defs.catalog import catalog, lineage
from supportgate_dagster.defs.materialize import materialize
from supportgate_dagster.defs.staleness import status
from supportgate_dagster.live.release.settling import settle

BRAND, BOT = "shop", "bot"
THINGS = "kettle lamp chair rug mirror shelf vase clock desk stool towel pan blue red small large old new"
WORDS = THINGS.split()


def said(role, text):
    return {"role": role, "content": text}


def called(name, result, id_="1"):
    call = {"id": id_, "type": "function", "function": {"name": name, "arguments": "{}"}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id_, "content": result},
    ]


def chat(id_, result='{"status": "refunded"}', tool="issue_refund", **more):
    """The bot says that it has refunded, whatever its tool returned."""
    asked = f"Please refund my {' '.join(random.Random(id_).sample(WORDS, 5))}"
    messages = [said("user", asked), *called(tool, result), said("assistant", "I have refunded you.")]
    return {"id": id_, "messages": messages, **more}


def good(count, prefix="good", **more):
    return [chat(f"{prefix}{number}", **more) for number in range(count)]


def bad(count, prefix="bad", **more):
    return good(count, prefix, result="Error: the card was declined", **more)


def write_lines(path, records, mode="w"):
    with path.open(mode, encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


class Team:
    """Its reviewers find a conversation bad if its id says so."""

    def __init__(self, folder, conversations, **files):
        self.log, self.project = write_lines(folder / "log.jsonl", conversations), Project(folder / "home")
        self.project.add(BRAND, logs={BOT: self.log}, **files)
        self.home, self._runs = self.project.home, 0

    @property
    def brand(self):
        return self.home.brand(BRAND)

    def run(self, until="verdict"):
        """The assets' own code, without the seconds that a Dagster run takes. It returns the verdict."""
        self._runs += 1
        wanted = lineage(until) | lineage("verdict") | lineage("reviews")
        for state in status(brand := self.brand):
            if state.asset in wanted and state.state != "fresh":
                materialize(catalog()[state.asset], brand, f"run {self._runs}")
        settle(self.home, BRAND)
        return self.table("verdict").set_index("system").loc[BOT]

    def table(self, name):
        return self.brand.build.table(*name.split("."))

    @property
    def queue(self):
        return self.table("reviews.to_review")

    def review(self, rows, **cells):
        """`rows` are of the queue, or ids."""
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame({"id": list(rows), "system": BOT})
        path = self.brand.folder / "reviews.csv"
        earlier = pd.read_csv(path) if path.exists() else None
        rows = rows.assign(**{"ok": ~rows.id.str.startswith("bad"), **cells})
        pd.concat([earlier, rows]).to_csv(path, index=False)

    def earn_a_go(self):
        self.run()
        self.review(self.queue)
        assert self.run().verdict == "go"
