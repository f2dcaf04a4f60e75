"""Every system's replies to the scored messages, put before the judge with the same evidence."""

import json
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from supportgate_dagster.agent.types import Evidence
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.evaluation.judging.judge import Case, Judge, load_evidence, score, shown, texts_of

Pool = dict[str, tuple[Evidence, ...]]


def gather_replies(
    golden: pd.DataFrame, predictions: pd.DataFrame, others: Sequence[pd.DataFrame]
) -> pd.DataFrame:
    """`system, id, reply, evidence` for the scored messages, from each system that writes replies at all."""
    ours = predictions.rename(columns={"draft": "reply"}).assign(system="agent")
    if "sections" in ours:  # approved answers are evidence too
        pairs = zip(ours.sections, ours.evidence, strict=True)
        ours["evidence"] = [json.dumps(json.loads(sections) + json.loads(past)) for sections, past in pairs]
    columns = ["system", "id", "reply", "evidence"]
    replies = pd.concat([answers.reindex(columns=columns).astype("string") for answers in (ours, *others)])
    replies = replies[replies.id.isin(golden.id[golden.scored]) & replies.id.isin(predictions.id)]
    return replies[replies.system.isin(replies.system[replies.reply.notna()])].reset_index(drop=True)


def pool_evidence(replies: pd.DataFrame) -> Pool:
    """All that any system retrieved for each message. One system's alone would favour that system."""
    found = defaultdict(list)
    for key, stored in zip(replies.id, replies.evidence.fillna("[]"), strict=True):
        found[key].extend(load_evidence(stored))
    return {key: shown(evidence) for key, evidence in found.items()}


def score_replies(judge: Judge, golden: pd.DataFrame, replies: pd.DataFrame, pool: Pool) -> pd.DataFrame:
    rows = golden[golden.id.isin(pool)]
    messages = dict(zip(rows.id, messages_of(rows), strict=True))
    cases = [
        Case(messages[key], reply, pool[key])
        for key, reply in zip(replies.id, texts_of(replies.reply), strict=True)
    ]
    return replies[["system", "id", "reply"]].join(score(judge, cases, "judging replies"))


def with_fit(
    scores: pd.DataFrame, golden: pd.DataFrame, predictions: pd.DataFrame, systems: pd.DataFrame | None
) -> pd.DataFrame:
    """The scores of the agent and the team's systems, with each message and `fit`. No baseline is sent."""
    tables = [predictions.assign(system="agent"), *([] if systems is None else [systems])]
    fits = pd.concat([rows[["system", "id", "fit"]] for rows in tables])
    return scores.merge(fits).merge(golden[["id", "text"]])


def pool_table(pool: Pool) -> pd.DataFrame:
    rows = [
        (key, json.dumps([{"text": item.text, "reply": item.reply} for item in evidence], ensure_ascii=False))
        for key, evidence in pool.items()
    ]
    return pd.DataFrame(rows, columns=["id", "evidence"], dtype="string")
