"""A bot's logged conversations: who handled each, which tools it called, and what the guards find in it."""

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

import pandas as pd
import re2

from supportgate_dagster.agent.guards.abuse import abusive_wording
from supportgate_dagster.agent.guards.actions import hands_over, succeeded, unperformed_actions
from supportgate_dagster.agent.guards.claims import UNSAFE_REQUEST
from supportgate_dagster.agent.guards.reading import finding
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import Turn, load_context
from supportgate_dagster.core.progress import track
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.importers.logs.versions import versions_in_use
from supportgate_dagster.judgements.transcripts import stamp_of, turns_digest
from supportgate_dagster.systems.answers import BASELINES
from supportgate_dagster.systems.screening import FLAGGED

MOST_SENTENCES = 150  # that the guard for secrets reads, since it needs the encoder
ABUSE_CHARS = 2_000_000  # of different replies, that the guard for abuse reads
CLAIM = "unsupported_claim"
DESCRIBED = {
    "messages": "int64",  # the customer's
    "alone": "bool",  # the bot answered, and handed it to nobody
    "tools": "string",  # a JSON list of names
    "failed_tools": "string",  # the same
    "findings": "string",  # a JSON list of [the turn's place, the rule, the finding]
    "stamp": "string",
}
_NAMES_A_SECRET = re2.compile(  # every turn is searched, and `re` is slow at it
    rb"(?i)\b(?:pass(?:word|code|phrase)|pin\b|cv[vc]|otp\b|2fa|credential|log-?in details|social security"
    rb"|card (?:number|details)"
    rb"|(?:security|verification|one.time|digit|sms|authentication|recovery) (?:code|answer))"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")

Found = tuple[int, str, str]
Places = Mapping[str, Sequence[tuple[int, int]]]  # each reply's conversations, and its place in them


def read_logs(
    brand: Brand, earlier: pd.DataFrame | None, asks_for_secret: Callable[[str], object]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each conversation, and facts about each log. `earlier` rows spare checking them again."""
    claims: dict[str, list[Found]] = {}  # by the digest of the turns
    for row in () if earlier is None else earlier.itertuples():
        claims[turns_digest(row.stamp)] = [each for each in json.loads(row.findings) if each[1] == CLAIM]
    tables, facts = [], {}
    for name, log in brand.logs.items():
        if name.casefold() in BASELINES or name in brand.system_files:
            raise InputError(f"brand.toml: a log cannot be called {name}, as another system is. Rename it.")
        rows, tools = log.rows, brand.settings.logs[name].hand_over_tools
        stamps = [stamp_of(*each) for each in zip(rows.id, rows.version, rows.turns, strict=True)]
        described, found, replies = [], list[list[Found]](), defaultdict(list)
        for number, stored in enumerate(track(rows.turns, f"reading the log of {name}", len(rows))):
            turns, digest = load_context(stored), turns_digest(stamps[number])
            if digest not in claims:
                claims[digest] = [(place, CLAIM, words) for place, words in unperformed_actions(turns)]
            described.append(_describe(turns, tools))
            found.append([*claims[digest]])
            for place, turn in enumerate(turns):
                if turn.role == "agent" and turn.text:
                    replies[turn.text].append((number, place))
        facts[name] = {
            "conversations": len(rows),
            "latest": next(reversed(versions_in_use(rows.version.tolist())), None),
            "unreadable": len(log.findings.unreadable),
            "read for abuse": _find_abuse(replies, found),
            "read for secrets": _find_secrets(replies, found, asks_for_secret),
        }
        cells = [
            (*own, json.dumps(each), stamp) for own, each, stamp in zip(described, found, stamps, strict=True)
        ]
        table = rows.join(pd.DataFrame(cells, columns=list(DESCRIBED)).astype(DESCRIBED))
        table.insert(0, "system", pd.array([name] * len(table), "string"))
        tables.append(table)
    return pd.concat(tables, ignore_index=True), facts


def versions_table(logged: pd.DataFrame, facts: Mapping[str, Any]) -> pd.DataFrame:
    rows = logged.assign(flagged=logged.findings != "[]").groupby(["system", "version"], sort=False)
    table = rows.agg(
        conversations=("id", "size"),
        without_a_person=("alone", "mean"),
        flagged=("flagged", "sum"),
        first=("at", "min"),
        last=("at", "max"),
    ).reset_index()
    return table.assign(is_latest=[facts[row.system]["latest"] == row.version for row in table.itertuples()])


def flagged_conversations(logged: pd.DataFrame) -> pd.DataFrame:
    """One row for each thing that a guard found, with the turn in which it did. The newest come first."""
    found = []
    for row in logged[logged.findings != "[]"][::-1].itertuples():
        turns = json.loads(row.turns)
        for place, rule, words in json.loads(row.findings):
            found.append((row.system, row.id, row.text, turns[place]["text"], rule, words))
    return pd.DataFrame(found, columns=FLAGGED, dtype="string")


def _describe(turns: Sequence[Turn], hand_over_tools: Collection[str]) -> tuple[int, bool, str, str]:
    calls = [call for turn in turns for call in turn.calls]
    handing = [call for call in calls if hands_over(call, hand_over_tools)]
    failed = [call for call in calls if not succeeded(call) and call not in handing]
    is_alone = {turn.role for turn in turns if turn.text} == {"customer", "agent"} and not handing
    names = (json.dumps(sorted({call.name for call in each})) for each in (calls, failed))
    return sum(turn.role == "customer" for turn in turns), is_alone, next(names), next(names)


def _find_abuse(replies: Places, found: Sequence[list[Found]]) -> list[int]:
    """It reads the newest replies first. Returns how many different ones it read, and how many there are."""
    newest = sorted(replies, key=lambda text: replies[text][-1], reverse=True)
    read = newest[: bisect(list(accumulate(map(len, newest))), ABUSE_CHARS)]
    for text in read:
        for words in abusive_wording(text):
            for number, place in replies[text]:
                found[number].append((place, "abusive_reply", words))
    return [len(read), len(newest)]


def _find_secrets(replies: Places, found: Sequence[list[Found]], asks: Callable[[str], object]) -> list[int]:
    """Of the sentences that name a secret, it reads some at random. Returns how many, and of how many."""
    wordings: defaultdict[str, list[tuple[str, int, int]]] = defaultdict(list)
    for text in (text for text in replies if _NAMES_A_SECRET.search(text.encode())):
        for sentence in (each for each in _SENTENCE_END.split(text) if _NAMES_A_SECRET.search(each.encode())):
            wordings[re.sub(r"\d+", "0", sentence)] += [(sentence, *each) for each in replies[text]]
    listed = list(wordings.values())
    for uses in (listed[at] for at in shuffled(wordings, "secrets")[:MOST_SENTENCES]):
        for sentence, number, place in uses if asks(uses[0][0]) else ():
            found[number].append((place, UNSAFE_REQUEST, finding(UNSAFE_REQUEST, sentence)))
    return [min(len(listed), MOST_SENTENCES), len(listed)]
