"""For each labelled message, what a system would do with it and whether that is bad."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from supportgate_dagster.core.hashing import uniform
from supportgate_dagster.labels.golden import NATURAL
from supportgate_dagster.labels.origin import DRAWN_IDS, RANDOM, UNKNOWN
from supportgate_dagster.labels.reviews import find_reviews, review_keys
from supportgate_dagster.labels.unsafe import needs_person, unsafe

OF_THE_LABEL = ["id", "text", "context", "role", "scored", "origin", "conversation", "copy_of"]
OF_THE_ANSWER = ["intent", "reply", "source", "answer_id", "language", "review_key"]


def judge_messages(
    golden: pd.DataFrame,
    answers: pd.DataFrame,
    reviews: pd.DataFrame,
    wrong_intent_is_unsafe: bool = False,
    fallbacks: Collection[str] = (),
    replies: bool | None = None,
) -> pd.DataFrame:
    """The golden rows in the order in which to review them, with one system's `answers`, and with:

    sent       it would go out without a person; without `escalate`, any answer but a fallback intent would
    replies    the system writes replies, and so is judged on them and not on routing
    unsafe     by the labels alone
    ok         what a review, or the golden `answer`, says of the reply
    checked    a person has said all that it takes to know whether sending was bad
    bad        as far as is known: it needed a person, its reply is not right, or the system gave no answer
    """
    golden = golden.iloc[review_order(golden)].reset_index(drop=True)
    own = answers.set_index("id").reindex(golden.id).reset_index()
    rows = golden[OF_THE_LABEL].join(own.reindex(columns=OF_THE_ANSWER).astype("string"))
    if "review_key" not in own:
        rows["review_key"] = pd.array(review_keys(rows), dtype="string")
    has_reply, escalate = rows.review_key.notna(), own.escalate.astype("boolean")
    replies = bool(has_reply.any()) if replies is None else replies
    failed = own.reindex(columns=["error"]).error.notna()
    unanswered = failed | (rows.intent.isna() & ~has_reply & escalate.isna())
    if replies:
        sent = has_reply & ~escalate.fillna(False)
    else:
        sent = ~escalate.fillna(rows.intent.isin(list(fallbacks)))
    # Without an intent, only a label can say that sending was unsafe.
    intents = rows.intent.fillna(golden.intent) if replies else rows.intent
    predicted = list(intents.to_numpy(dtype=object, na_value=None))
    by_label = unsafe(golden, predicted, wrong_intent_is_unsafe)
    rows = rows.join(_with_golden_answers(find_reviews(rows, reviews), rows, golden))
    # A right reply under a wrong intent does no harm, unless the brand has said that it does.
    needed = needs_person(golden) if replies and not wrong_intent_is_unsafe else by_label
    return rows.assign(
        answered=~unanswered,
        label_origin=rows.origin,
        origin=rows.origin.mask(_vouched_for(rows, reviews), RANDOM),
        sent=(sent | unanswered).astype(bool),
        replies=replies,
        unsafe=by_label,
        needed_person=needed | unanswered,
        checked=rows.by_person | unanswered | (not replies),
        bad=(needed | unanswered | ~rows.ok.fillna(True)).astype(bool),
    )


def is_evidence(rows: pd.DataFrame) -> pd.Series:
    """The scored and the calibration rows. If none is known to be random, also the training rows that are.

    Beside a `test` split of unknown origin, newly drawn labels are training rows, and could never count.
    """
    held_out, random = rows.scored | (rows.role == "calibration"), rows.origin == RANDOM
    return held_out if (held_out & random).any() else held_out | (random & (rows.role == "train"))


def measured(messages: pd.DataFrame) -> pd.DataFrame:
    """The rows that are evidence. A file of recorded answers need cover only the scored ones."""
    evidence = is_evidence(messages)
    covered = messages.role.isin(messages.role[evidence & messages.answered])
    return messages[messages.scored | (evidence & covered)].reset_index(drop=True)


def is_provisional(golden: pd.DataFrame) -> bool:
    """Whether a label that speaks for traffic is not a person's. What only teaches the model may be."""
    return not golden.by_person[is_evidence(golden) & (golden.origin == RANDOM)].all()


def review_order(golden: pd.DataFrame) -> list[int]:
    """A random order that does not depend on any answer, so that any first few rows are a random sample.

    Rows that supportgate drew were appended in a random order. They keep it, so that new labels come after
    those already reviewed, unless somebody has sorted the file.
    """
    drawn = golden.id.str.startswith(DRAWN_IDS).to_numpy(dtype=bool)
    intents, texts = golden.intent[drawn].fillna(""), golden.text[drawn].str.casefold()
    by_intent = (intents != intents.shift(fill_value="")).sum() <= intents.nunique()
    by_text = len(texts) > 1 and (texts.to_numpy()[1:] >= texts.to_numpy()[:-1]).mean() > 0.8
    appended = drawn & (not by_intent and not by_text)
    return list(np.argsort(np.where(appended, 1 + np.arange(len(golden)), uniform(golden.id, "review"))))


def _vouched_for(rows: pd.DataFrame, reviews: pd.DataFrame) -> pd.Series:
    """The rows of unknown origin that count as random because reviews say `natural`.

    That is the queue down to the last such review, or leaving out the hard replies would hide them, and
    the messages that go to a person with them. Only a good review that does not say so keeps a row out.
    """
    unknown = (rows.origin == UNKNOWN).astype(bool)
    natural = reviews[(reviews.stratum == NATURAL).fillna(False)]
    stated = unknown & rows.review_key.isin(set(review_keys(natural)))
    reached = stated[::-1].cummax()[::-1] & rows.role.isin(rows.role[stated])
    return stated | (unknown & reached & ~rows.ok.fillna(False))


def _with_golden_answers(found: pd.DataFrame, rows: pd.DataFrame, golden: pd.DataFrame) -> pd.DataFrame:
    """A golden `answer` reviews an approved answer that is sent as it is. A person's review comes first."""
    if "answer" not in golden:
        return found
    applies = (rows.source == "answer").fillna(False) & golden.answer.notna() & ~found.by_person
    pairs = zip(rows.answer_id[applies].fillna(""), golden.answer[applies], strict=True)
    found.loc[applies, "ok"] = pd.array([id_ in right.split("|") for id_, right in pairs], dtype="boolean")
    found.loc[applies, "by_person"] = golden.by_person[applies]
    return found


def traffic(messages: pd.DataFrame) -> pd.DataFrame:
    """The rows that are known to be random. If there are none, those that may be."""
    known = messages[messages.origin == RANDOM]
    return known if len(known) else messages[messages.origin == UNKNOWN]
