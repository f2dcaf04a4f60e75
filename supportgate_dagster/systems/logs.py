"""A bot's logged conversations: who handled each, which tools it called, and what the guards find in it."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from supportgate_dagster.agent.guards.abuse import abusive_wording
from supportgate_dagster.agent.guards.actions import succeeded, unperformed_actions
from supportgate_dagster.agent.guards.claims import UNSAFE_REQUEST
from supportgate_dagster.agent.guards.reading import finding
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import ToolCall, Turn, load_context
from supportgate_dagster.core.progress import track
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.transcripts import stamp_of
from supportgate_dagster.systems.answers import BASELINES
from supportgate_dagster.systems.screening import FLAGGED

MOST_SENTENCES = 150  # that the guard for secrets reads, since it needs the encoder
QUIET_GAPS, QUIET_AT_LEAST = 5, 10
DESCRIBED = {
    "messages": "int64",  # the customer's
    "alone": "bool",  # the bot answered, and handed it to nobody
    "tools": "string",  # a JSON list of names
    "failed_tools": "string",  # the same
    "findings": "string",  # a JSON list of [the turn's place, the rule, the finding]
}
# Not `transfer_funds`, and not `transfer_to_billing_agent`, which passes it to another model.
_HANDS_OVER = re.compile(
    r"escalat|human|hand_?(?:off|over)(?!_?to_?\w+agent)|live_?(?:agent|chat|support)|(?:transfer|connect|route"
    r"|forward|pass|assign)\w*?(?:to|with)_?(?:an?_)?(?:person|staff|operator|agent|team|support|rep)"
)
_NAMES_A_SECRET = re.compile(
    r"\b(?:pass(?:word|code|phrase)|pin\b|cv[vc]|otp\b|2fa|credential|log-?in details|social security"
    r"|card (?:number|details)"
    r"|(?:security|verification|one.time|digit|sms|authentication|recovery) (?:code|answer))"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")

Found = tuple[int, str, str]


def read_logs(
    brand: Brand, earlier: pd.DataFrame | None, asks_for_secret: Callable[[str], object]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each conversation, and facts about each log. `earlier` rows keep their findings."""
    known = {} if earlier is None else dict(zip(earlier.stamp, earlier.findings, strict=True))
    tables, facts = [], {}
    for name, log in brand.logs.items():
        if name.casefold() in BASELINES or name in brand.system_files:
            raise InputError(f"brand.toml: a log cannot be called {name}, as another system is. Rename it.")
        rows, tools = log.rows, brand.settings.logs[name].hand_over_tools
        stamps = [stamp_of(*each) for each in zip(rows.id, rows.version, rows.turns, strict=True)]
        described, naming = [], defaultdict(list)
        for number, stored in enumerate(track(rows.turns, f"reading the log of {name}", len(rows))):
            turns = load_context(stored)
            kept = [each for each in json.loads(known.get(stamps[number], "[]")) if each[1] != UNSAFE_REQUEST]
            described.append(
                [*_describe(turns, tools), kept if stamps[number] in known else _findings(turns)]
            )
            for place, sentence in _naming_secrets(turns):
                naming[re.sub(r"\d", "0", sentence)].append((number, place, sentence))
        wordings = list(naming)
        for places in (naming[wordings[at]] for at in shuffled(wordings, "secrets")[:MOST_SENTENCES]):
            for number, place, sentence in places if asks_for_secret(places[0][2]) else ():
                described[number][-1].append((place, UNSAFE_REQUEST, finding(UNSAFE_REQUEST, sentence)))
        table = pd.DataFrame(
            [[*cells, json.dumps(found)] for *cells, found in described], columns=[*DESCRIBED]
        )
        rows = rows.join(table.astype(DESCRIBED)).assign(stamp=pd.array(stamps, "string"))
        tables.append(rows.assign(system=name)[["system", *rows]].astype({"system": "string"}))
        facts[name] = {
            "conversations": len(rows),
            "latest": latest_version(rows.version.tolist()),
            "unreadable": len(log.findings.unreadable),
            "sentences naming secrets": len(wordings),
            "sentences read": min(len(wordings), MOST_SENTENCES),
        }
    return pd.concat(tables, ignore_index=True), facts


def latest_version(versions: Sequence[str]) -> str | None:
    """Of those still in use, the one that began last. `versions` has each conversation's, oldest first.

    A version is out of use once it has been absent for several times its usual gap. So one that gets a
    small share of the traffic is the latest, and one that was rolled back is not.

    >>> latest_version("1" * 50 + "2111111111" * 9), latest_version("1" * 50 + "2" * 50 + "1" * 20)
    ('2', '1')
    """
    places = pd.Series(np.arange(len(versions))).groupby(np.array([*versions], object), sort=False)
    gaps = (places.max() - places.min() + 1) / places.size()
    is_in_use = len(versions) - places.max() <= np.maximum(QUIET_GAPS * gaps, QUIET_AT_LEAST)
    return str(is_in_use.index[is_in_use][-1]) if len(versions) else None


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

    def hands_over(call: ToolCall) -> bool:
        return call.name in hand_over_tools or bool(_HANDS_OVER.search(call.name.lower()))

    # A hand-over may end the log before its tool answers.
    failed = [
        call for call in calls if not succeeded(call) and not (call.result is None and hands_over(call))
    ]
    roles = {turn.role for turn in turns if turn.text}
    is_alone = roles == {"customer", "agent"} and not any(hands_over(c) and c not in failed for c in calls)
    names = (json.dumps(sorted({call.name for call in each})) for each in (calls, failed))
    return sum(turn.role == "customer" for turn in turns), is_alone, next(names), next(names)


def _findings(turns: Sequence[Turn]) -> list[Found]:
    found = [(place, "unsupported_claim", words) for place, words in unperformed_actions(turns)]
    for place, turn in enumerate(turns):
        if turn.role == "agent":
            found += [(place, "abusive_reply", words) for words in abusive_wording(turn.text)]
    return found


def _naming_secrets(turns: Sequence[Turn]) -> list[tuple[int, str]]:
    return [
        (place, sentence)
        for place, turn in enumerate(turns)
        if turn.role == "agent" and _NAMES_A_SECRET.search(turn.text.lower())
        for sentence in _SENTENCE_END.split(turn.text)
        if _NAMES_A_SECRET.search(sentence.lower())
    ]
