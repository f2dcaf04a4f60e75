"""The judge on a bot's log: a team's criteria, their trend, and the conversations that are likely bad.

All of it is for finding faults. No trial or verdict reads it.
"""

from collections.abc import Mapping

import pandas as pd

from supportgate_dagster.agent.learning.pooling import WeightPriors, pool, yes_or_no
from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import MAX_MESSAGE_CHARS, load_context
from supportgate_dagster.core.settings.logs import LogSettings
from supportgate_dagster.evaluation.intervals import rate
from supportgate_dagster.evaluation.judging.criteria import judge_conversations
from supportgate_dagster.judgements.reviews import TEACH, Reviews
from supportgate_dagster.judgements.transcripts import conversation_key, transcript
from supportgate_dagster.models.chat import Chat

ANY = "any criterion"
JUDGED = {
    **dict.fromkeys(["system", "id", "version", "week", "criterion", "reason"], "string"),
    "met": "boolean",
    "is_random": "bool",  # false where it was read only because people reviewed it
    "ok": "boolean",  # what people said, unless they had it from the queue of likely bad ones
}
PRIORS = WeightPriors(base=(-3.0, 2.0), finding=(2.5, 1.5), failed_call=(1.0, 1.0), unmet=(3.0, 1.5))
MOST_LIKELY_BAD = 200


def judge_logs(
    chat: Chat | None, logged: pd.DataFrame, settings: Mapping[str, LogSettings], reviews: Reviews
) -> pd.DataFrame:
    """A row for each criterion of each conversation that was read. None without a language model."""
    found = []
    for name, log in settings.items():
        if chat is None or not log.criteria:
            continue
        rows = logged[logged.system == name]
        rows = rows.assign(ok=_said(rows, reviews, picked_too=False)).iloc[
            shuffled(rows.id.tolist(), "judge")
        ]
        # In turns, so that a new version with few conversations is read too.
        places = rows.groupby("version").cumcount().sort_values(kind="stable")
        rows = rows.assign(is_random=rows.index.isin(places.index[: log.judged]))
        rows = rows[
            rows.is_random | (rows.ok.notna() & (rows.ok.notna().cumsum() <= log.judged))
        ].sort_index()
        results = judge_conversations(chat, [load_context(turns) for turns in rows.turns], log.criteria)
        for row, judged in zip(rows.itertuples(), results, strict=True):
            week = "" if pd.isna(row.at) else f"{row.at - pd.Timedelta(days=row.at.weekday()):%Y-%m-%d}"
            about = name, row.id, row.version, week
            found += [
                (*about, each.criterion, each.reason, each.met, row.is_random, row.ok) for each in judged
            ]
    return pd.DataFrame(found, columns=list(JUDGED), dtype=object).astype(JUDGED)


def trend(judged: pd.DataFrame) -> pd.DataFrame:
    """How often each criterion was not met in the random sample, by version and by the week's Monday."""
    rows, keys = judged[judged.is_random], ["system", "criterion", "version", "week"]
    found = []
    for group, met in rows.groupby(keys, sort=False).met:
        unmet = int((~met).sum())
        found.append((*group, met.count(), unmet, *rate(unmet, met.count())[:3], met.isna().sum()))
    columns = [*keys, "judged", "unmet", "share", "low", "high", "unscored"]
    return pd.DataFrame(found, columns=columns).astype(dict.fromkeys(["share", "low", "high"], float))


def agreement(judged: pd.DataFrame) -> pd.DataFrame:
    """Of the conversations that people found bad, how many fail each criterion; and of the good ones."""
    rows = judged.dropna(subset=["ok", "met"])
    together = rows.groupby(["system", "id"], as_index=False).agg(met=("met", "all"), ok=("ok", "first"))
    found = []
    for group, own in pd.concat([together.assign(criterion=ANY), rows]).groupby(
        ["system", "criterion"], sort=False
    ):
        bad, unmet = ~own.ok.astype(bool), ~own.met.astype(bool)
        by_chance = bad.mean() * unmet.mean() + (1 - bad.mean()) * (1 - unmet.mean())
        kappa = ((bad == unmet).mean() - by_chance) / (1 - by_chance) if 0 < bad.sum() < len(bad) else None
        found.append((*group, bad.sum(), (bad & unmet).sum(), (~bad).sum(), (~bad & unmet).sum(), kappa))
    columns = ["system", "criterion", "bad", "caught", "good", "false_alarms", "kappa"]
    return pd.DataFrame(found, columns=columns).astype({"kappa": float})


def likely_bad_conversations(
    logged: pd.DataFrame, judged: pd.DataFrame | None, reviews: Reviews
) -> pd.DataFrame:
    """Unreviewed ones with a finding, a failed call or an unmet criterion. Reviews teach what each weighs."""
    failing = [] if judged is None else judged[~judged.met.fillna(True)][["system", "id"]].to_numpy().tolist()
    unmet = set(map(tuple, failing))
    signals = pd.DataFrame(
        {
            "base": True,
            "finding": logged.findings != "[]",
            "failed_call": logged.failed_tools != "[]",
            "unmet": [pair in unmet for pair in zip(logged.system, logged.id, strict=True)],
        }
    ).astype(float)
    said, scores = _said(logged, reviews, picked_too=True), yes_or_no(signals[list(PRIORS.names)].to_numpy())
    is_reviewed = said.notna().to_numpy()
    if not (is_doubted := (signals.sum(axis="columns") > 1) & ~is_reviewed).any():
        return pd.DataFrame(columns=["system", "id", "text", "reply", "chance_bad", "context"])
    weights = (
        PRIORS.fit(scores[is_reviewed], (~said.dropna()).to_numpy(int))
        if is_reviewed.any()
        else PRIORS.defaults
    )
    rows = logged.assign(chance_bad=pool(scores, weights)[:, 1].round(4))[is_doubted][::-1]
    rows = rows.sort_values("chance_bad", ascending=False, kind="stable").head(MOST_LIKELY_BAD)
    replies = [transcript(load_context(row.turns), row.stamp) for row in rows.itertuples()]
    rows = rows.assign(text=rows.text.str[:MAX_MESSAGE_CHARS], reply=replies, context=rows.turns)
    return rows[["system", "id", "text", "reply", "chance_bad", "context"]]


def _said(rows: pd.DataFrame, reviews: Reviews, picked_too: bool) -> pd.Series:
    """A review from the queue of likely bad ones would make the judge seem to catch more than it does."""
    reviewed = {
        (each.system, each.id) for each in reviews if each.is_whole and (picked_too or each.purpose != TEACH)
    }
    found = [
        reviews.of_whole(conversation_key(system, id_), stamp) if (system, id_) in reviewed else None
        for system, id_, stamp in zip(
            rows.system.tolist(), rows.id.tolist(), rows.stamp.tolist(), strict=True
        )
    ]
    return pd.Series(found, rows.index, "boolean").fillna(rows.score)
