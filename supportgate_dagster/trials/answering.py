"""What the agent and the team's bots make of drawn messages, in the one shape that a trial reads."""

import json
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from supportgate_dagster.agent.agent import Agent
from supportgate_dagster.agent.guards.actions import actions_taken, hands_over
from supportgate_dagster.agent.languages.detection import customer_language
from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.records import prediction_rows, signals_of
from supportgate_dagster.agent.types import Case
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.home.bots import cache_key
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.systems.answers import draft_of
from supportgate_dagster.systems.live import bot_system

KEPT = ["id", "text", "intent", "confidence", "risk", "similarity", "draft", "source", "answer_id", "fit"]
KEPT += ["findings", "language"]
# A review can teach the version to send what only these hold.
TEACHABLE = {
    "poor_fit",
    "unapproved_draft",
    "one_off_wording",
    "weak_evidence",
    "withdrawn_answer",
    "no_draft",
}


class AgentReplies:
    """Signals depend on no threshold, so those of an earlier run spare this one from loading the agent."""

    def __init__(
        self, agent: Callable[[], Agent], policy: Policy, earlier: pd.DataFrame | None = None
    ) -> None:
        self._agent, self._policy = cache(agent), policy
        self._known = {} if earlier is None else {row["key"]: row for row in earlier.to_dict("records")}
        self._asked: dict[str, None] = {}

    def __call__(self, messages: pd.DataFrame) -> pd.DataFrame:
        cells = messages[["id", "text", "context", "envelope"]].fillna("").to_numpy().tolist()
        keys = [fingerprint(each) for each in cells]
        is_new = [key not in self._known for key in keys]
        if any(is_new):
            rows = self._predict(messages[is_new]).assign(key=[key for key in keys if key not in self._known])
            self._known |= {row["key"]: row for row in rows.to_dict("records")}
        self._asked |= dict.fromkeys(keys)
        return decided(pd.DataFrame([self._known[key] for key in keys]), self._policy)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each message that this run asked about."""
        rows = pd.DataFrame([self._known[key] for key in self._asked], columns=[*KEPT, "runner_up", "key"])
        numbers = dict.fromkeys(["confidence", "risk", "similarity", "fit"], "float64")
        return rows.astype(dict.fromkeys(rows.columns, "string") | numbers)

    def _predict(self, messages: pd.DataFrame) -> pd.DataFrame:
        agent, pairs = (
            self._agent(),
            zip(messages_of(messages), messages.id, messages.conversation_id, strict=True),
        )
        cases = [
            Case(message, label_id=id_, conversation=conversation) for message, id_, conversation in pairs
        ]
        predictions = agent.predict(cases)
        # Where a withdrawn answer leaves no draft, a review of the next best can teach what takes its place.
        others = [
            agent.responder.quote(case).text if case.withdrawn_answer and case.matches else None
            for case in cases
        ]
        return prediction_rows(messages.id.tolist(), predictions)[KEPT].assign(runner_up=others)


def decided(predictions: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    fired = [set(policy.decide(signals).fired) for signals in signals_of(predictions)]
    replies = predictions.draft.astype("string")
    if "runner_up" in predictions:
        replies = replies.fillna(predictions.runner_up.astype("string"))
    # A language model's draft that borrows from a past reply is held whatever a reviewer says.
    teachable = [
        rules <= TEACHABLE - ({"one_off_wording"} if source == "model" else set())
        for rules, source in zip(fired, predictions.source.fillna(""), strict=True)
    ]
    return predictions[["source", "answer_id", "language", "fit"]].assign(
        reply=replies,
        would_send=[not rules for rules in fired],
        teachable=replies.notna() & np.array(teachable, bool),
        failed=False,
        rules=[json.dumps(sorted(rules)) for rules in fired],
    )


def bot_replies(brand: Brand, name: str, given: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """`given` are its answers to the labelled messages. A bot that is no file is asked about any others."""

    def answer(messages: pd.DataFrame) -> pd.DataFrame:
        new, rows = messages[~messages.id.isin(given.id)], given
        if len(new) and name in brand.settings.systems:
            rows = pd.concat([given, bot_system(brand, name, cache_key(brand, name)).answer(new)])
        own = rows.set_index("id").reindex(messages.id).reset_index(drop=True)
        spoken = brand.settings.agent.languages
        calls = [draft_of(each).calls for each in own.itertuples()]
        is_handed_over = np.array([any(map(hands_over, each)) for each in calls], bool)
        is_missing = own.reply.isna() & own.intent.isna() & own.escalate.isna() & ~is_handed_over
        return own[["reply"]].assign(
            would_send=~own.escalate.astype("boolean").fillna(False),
            failed=own.error.notna() | is_missing,
            actions=list(map(actions_taken, calls, messages.text)),
            source=None,
            answer_id=None,
            language=[customer_language(each, spoken) for each in messages_of(messages)]
            if spoken[1:]
            else spoken[0],
        )

    return answer
