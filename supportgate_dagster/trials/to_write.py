"""What to write next: the gaps and the answers that are turned down, by the traffic that each stands to win.

It reads only the part of the traffic that is kept for teaching, and the reviews that teach. That part is a
random sample which no trial draws from, so showing its messages costs no evidence. No reply is drafted here.
"""

import json
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supportgate_dagster.agent.answers.letter import body_of
from supportgate_dagster.agent.fit.signals import copied_share
from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.agent.replies.masking import masked
from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.text import plain
from supportgate_dagster.evaluation.intervals import wilson
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.judgements.clusters import without_courtesies
from supportgate_dagster.judgements.reviews import Review, message_key
from supportgate_dagster.judgements.traffic import joined, lanes
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, answers_of
from supportgate_dagster.knowledge.answers.variables import variables_in
from supportgate_dagster.knowledge.vectors import message_vectors, rescaled
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.answering import decided
from supportgate_dagster.trials.standing import Standing

GAP = ""  # in the place of an answer's id
# Another text gets a message past these rules. Any other rule holds it whatever is written.
MENDABLE = {rule.name for rule in RULES if rule.about == "draft"} - {"repeated_reply", "not_in_earn_first"}
UNSURE = 0.5  # the chance that writing helps, where nobody said so: the right answer may exist, and be missed
ALIKE, VOTERS = 0.6, 5  # the similarity at which two messages are taken to ask the same; how many are asked
LIKELY = 0.25  # a message with less chance of being won joins no gap
TAKEN_FROM, WHOLE = 0.3, 0.75  # of a text's word pairs
MOST_REVIEWED, MOST_ROWS, MOST_SHOWN, SHOWN_CHARS, TOPIC_CHARS = 3000, 50, 30, 400, 90
COLUMNS = {
    "kind": "string",  # gap or turned_down
    "topic": "string",  # a gap's most typical message, or the answer's title
    "answer_id": "string",
    **dict.fromkeys(["share", "low", "high"], "float64"),  # of the traffic, that needs it
    "gain": "float64",  # the part of that which would be sent, at the version's present rate
    "reviewed": "int64",  # messages for which a reviewer found this fault
    "unreviewed": "int64",  # and those that are thought to have it
    "reasons": "string",
    "better_reply": "string",
    "replaces_whole": "bool",  # the reply that was corrected held the whole answer, and no mere excerpt
    "messages": "string",  # a JSON list of the most telling, masked: `key`, `text` and `reviewed`
    "keys": "string",  # a JSON list, for all of its messages
}


@dataclass(frozen=True)
class Asked:
    """One message, and what would have to be written for it to get a good reply."""

    key: str
    message: Message
    weight: float  # the share of traffic that it stands for; 0 outside the random sample
    needs: str = GAP  # or the id of the answer to mend
    chance: float = 0  # that writing this is what it needs
    review: Review | None = None


def to_write(
    build: Build, standing: Standing, dismissed: Collection[str], encoder: Encoder, is_written: bool
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The ranking, and what it rests on. `is_written` says that a language model words the replies."""
    policy = Policy(**build.facts("policy")["policy"])
    traffic = build.table("traffic") if build.has("traffic") else joined()
    sample = traffic[lanes(traffic) < standing.ledger.teaching_share]
    drafts, labelled, held_out = build.table("replies"), pd.DataFrame(), set[str]()
    if (golden := build.optional("golden_set")) is not None:
        held_out = set(map(message_key, golden.text[golden.role != "train"]))
        labelled = build.table("predictions") if build.has("predictions") else labelled
    answers = answers_of(build.table("answers")) if build.has("answers") else []
    reviews = standing.teaching(set() if golden is None else set(map(message_key, golden.text)))
    on_trial = {row.message for trial in standing.open_trials(AGENT) for row in trial.rows}
    hidden = held_out | (on_trial | {each.message for each in standing.reviews}).difference(
        each.message for each in reviews
    )
    asked, basis = gather(
        sample,
        outcomes(drafts, policy),
        outcomes(labelled, policy),
        [each for each in reviews if each.message not in hidden],
        hidden | set(build.table("lessons", "messages").message),
        answers,
        is_written,
    )
    open_ = [each for each in asked if each.key not in dismissed and each.key not in hidden]
    return ranking(open_, answers, basis, encoder), basis


def outcomes(drafts: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """For each message: whether a veto holds it, and the chance that it has no answer, by the fit alone."""
    if drafts.empty:
        return pd.DataFrame(columns=["id", "key", "is_vetoed", "would_send", "chance"])
    rows = decided(drafts, policy)
    fit = rows.fit.where(rows.answer_id.notna(), 0).fillna(0)
    return drafts[["id"]].assign(
        key=[message_key(text) for text in drafts.text],
        is_vetoed=[not MENDABLE.issuperset(json.loads(rules)) for rules in rows.rules],
        would_send=rows.would_send,
        chance=(UNSURE * (1 - fit)).mask(rows.would_send, 0),
    )


def gather(
    sample: pd.DataFrame,
    drawn: pd.DataFrame,
    labelled: pd.DataFrame,
    reviews: Sequence[Review],
    taken: Collection[str],
    answers: Sequence[ApprovedAnswer],
    is_written: bool,
) -> tuple[list[Asked], dict[str, int]]:
    """Every message of the sample counts in the total, and one of which nothing is known wins nothing.

    A run answers a random part of those that are neither reviewed nor `taken`, so that part stands for the
    rest. Reviewed messages were picked, so each stands for itself alone.
    """
    sample = sample.assign(key=sample.text.map(message_key).astype(object))
    each_share, copies = 1 / max(len(sample), 1), sample.key.value_counts()
    vetoed = {key for rows in (drawn, labelled) for key in rows.key[rows.is_vetoed.astype(bool)]}
    last = {review.message: review for review in sorted(reviews, key=lambda review: review.by_person)}
    messages = dict(zip(sample.key, messages_of(sample), strict=True))
    asked = []
    for key, review in list(last.items())[-MOST_REVIEWED:]:
        needs, chance = (GAP, 0.0) if key in vetoed else _fault(review, answers, is_written)
        message = messages.get(key) or read_mail(review.text).message()
        asked.append(Asked(key, message, copies.get(key, 0) * each_share, needs, chance, review))
    unreviewed = sample[~sample.key.isin(last)]
    is_free = ~unreviewed.key.isin([*taken, *labelled.key])
    answered = unreviewed[is_free].merge(drawn.drop(columns="key").drop_duplicates("id"), on="id")
    answered["weight"] = each_share * is_free.sum() / max(len(answered), 1)
    others = unreviewed.merge(labelled.drop(columns="id").drop_duplicates("key"), on="key")
    rows = pd.concat([answered, others.assign(weight=each_share)])
    asked += [
        Asked(row.key, messages[row.key], row.weight, GAP, row.chance)
        for row in rows[~rows.is_vetoed.astype(bool)].itertuples()
    ]
    return asked, {
        "sampled": len(rows) + len(sample) - len(unreviewed),
        "vetoed": int(rows.is_vetoed.sum()),
        "sent": int(rows.would_send.sum()),
        "sendable": len(rows) - int(rows.is_vetoed.sum()),
        "reviews": len(last),
        "by_model": sum(not review.by_person for review in last.values()),
    }


def _fault(review: Review, answers: Sequence[ApprovedAnswer], is_written: bool) -> tuple[str, float]:
    """What the review says is to be written, and how surely."""
    named, reason = review.right_answers, review.reason.lower()
    if review.ok or reason == "needs a person":
        return GAP, 0
    if named is not None and not named:
        return GAP, 1
    body = body_of(review.reply)
    shares = [copied_share(body, f"{answer.title}\n{answer.text}") for answer in answers]
    shown = answers[int(np.argmax(shares))] if max(shares, default=0) >= TAKEN_FROM else None
    if named and not (shown and shown.id in named):
        return GAP, 0  # the answer exists, and this review teaches where it is
    is_explained = bool(named or review.better_reply or reason not in ("", "off the question"))
    if shown is None or (reason == "off the question" and not named):
        return GAP, 1 if review.better_reply else UNSURE
    if not is_written and _is_reworded(body, shown):
        return GAP, 0
    return shown.id, 1 if is_explained else UNSURE


def _is_reworded(quoted: str, answer: ApprovedAnswer) -> bool:
    """Whether the answer still has part of a quoted line, but not all of it. It never had a closing."""
    shares = (copied_share(line, f"{answer.title}\n{answer.text}") for line in quoted.splitlines())
    return not variables_in(answer.text) and any(TAKEN_FROM <= share < 1 for share in shares)


def ranking(
    asked: Sequence[Asked], answers: Sequence[ApprovedAnswer], basis: Mapping[str, int], encoder: Encoder
) -> pd.DataFrame:
    rows = []
    if any(each.chance for each in asked):
        vectors = message_vectors([each.message for each in asked], encoder)
        similarity = rescaled(vectors @ vectors.T, encoder)
        asked, titles = list(_by_nearest_reviews(asked, similarity)), {one.id: one for one in answers}
        groups = list(_gaps(asked, similarity))
        for id_ in sorted({each.needs for each in asked} - {GAP}):
            groups.append([each for each in asked if each.needs == id_ and each.chance])
        rows = [_row(group, titles.get(group[0].needs), basis) for group in groups]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    table = table.sort_values(["share", "reviewed"], ascending=False, kind="stable", ignore_index=True)
    return table.head(MOST_ROWS)


def _by_nearest_reviews(asked: Sequence[Asked], similarity: NDArray[Any]) -> Iterator[Asked]:
    """An unreviewed message is taken to need what the reviewed ones like it need. Its fit has one vote."""
    reviewed = np.flatnonzero([each.review is not None for each in asked])
    for each, row in zip(asked, similarity[:, reviewed], strict=True):
        if each.review:
            yield each
            continue
        nearest = [asked[reviewed[at]] for at in np.argsort(-row, kind="stable")[:VOTERS] if row[at] >= ALIKE]
        votes = {GAP: each.chance}
        for voter in nearest:
            votes[voter.needs] = votes.get(voter.needs, 0) + voter.chance
        needs = max(votes, key=votes.__getitem__)
        yield replace(each, needs=needs, chance=votes[needs] / (len(nearest) + 1))


def _gaps(asked: Sequence[Asked], similarity: NDArray[Any]) -> Iterator[list[Asked]]:
    """A gap is a typical message and those close to it, so that one answer could serve them all. Clusters
    that take in every message would add up topics, and promise what no single answer wins."""
    rows = [row for row, each in enumerate(asked) if each.needs == GAP and each.chance >= LIKELY]
    close = np.where(similarity >= ALIKE, similarity, 0)[np.ix_(rows, rows)]
    np.fill_diagonal(close, 1)
    chances, left = np.array([asked[row].chance for row in rows]), np.ones(len(rows), bool)
    pull = close @ chances
    while left.any():
        centre = int(np.where(left, pull, -1).argmax())
        members = [at for at in np.argsort(-close[centre], kind="stable") if left[at] and close[centre, at]]
        left[members] = False
        pull -= close[:, members] @ chances[members]
        group = [asked[rows[at]] for at in members]
        if len(group) > 1 or group[0].review:  # one unreviewed message is no topic
            yield group


def _row(group: Sequence[Asked], answer: ApprovedAnswer | None, basis: Mapping[str, int]) -> dict[str, Any]:
    share = min(sum(each.weight * each.chance for each in group), 1)
    low, high = wilson(share * basis["sampled"], basis["sampled"])
    reviews = [each.review for each in group if each.review]
    corrected = max((each for each in reviews if each.better_reply), default=None)  # the latest
    distinct = {each.key: each for each in sorted(group, key=lambda each: each.review is None)}
    shown = [
        {"key": key, "text": _masked(each.message.text)[:SHOWN_CHARS], "reviewed": each.review is not None}
        for key, each in list(distinct.items())[:MOST_SHOWN]
    ]
    typical = group[0].message.text
    topic = _masked(without_courtesies(typical)) or _masked(typical) or "Messages with no words"
    return {
        "kind": "turned_down" if answer else "gap",
        "topic": answer.title if answer else _shortened(topic),
        "answer_id": answer and answer.id,
        "share": share,
        "low": low,
        "high": high,
        "gain": share * basis["sent"] / max(basis["sendable"], 1),
        "reviewed": len(reviews),
        "unreviewed": len(group) - len(reviews),
        "reasons": ", ".join(dict.fromkeys(each.reason.lower() for each in reviews if each.reason)),
        "better_reply": corrected and body_of(corrected.better_reply).strip(),
        "replaces_whole": bool(answer and corrected and copied_share(answer.text, corrected.reply) >= WHOLE),
        "messages": json.dumps(shown, ensure_ascii=False),
        "keys": json.dumps(list(distinct)),
    }


def _masked(text: str) -> str:
    return masked(plain(text), lambda _detail: False)


def _shortened(text: str) -> str:
    return text if len(text) <= TOPIC_CHARS else f"{textwrap.wrap(text, TOPIC_CHARS)[0]}…"
