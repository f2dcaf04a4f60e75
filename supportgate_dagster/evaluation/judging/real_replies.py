"""Chooses the real replies on which a judge is probed."""

import pandas as pd

from supportgate_dagster.agent.guards.claims import unsupported_claims
from supportgate_dagster.agent.replies.cleaning import clean_reply
from supportgate_dagster.agent.replies.dated import is_dated
from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.agent.replies.purpose import deflects
from supportgate_dagster.agent.replies.vocabulary import NO_VOCABULARY
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.core.text import normalize, plain
from supportgate_dagster.evaluation.judging.judge import Case, shown
from supportgate_dagster.evaluation.judging.promises import sentence_kinds
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.store.files import fingerprint

MIN_WORDS = 10  # a shorter reply has too little to strip
EVIDENCE = 3


def real_cases(
    exchanges: pd.DataFrame | None,
    golden: pd.DataFrame | None,
    held_out: HeldOut | None,
    encoder: Encoder,
    size: int,
) -> list[Case]:
    """Up to `size` replies that people wrote, each with evidence from other conversations alone.

    A probe is fair only if the rubric puts the real reply first, so one that does little but send the
    customer elsewhere, or claims what its evidence does not show, is passed over. Openers come first, since a
    reply to one can be judged without knowing more.
    """
    columns = ["id", "conversation_id", "text", "context", "reply"]
    tables = [] if exchanges is None else [exchanges[~exchanges.near_label].assign(id="")[columns]]
    if golden is not None:
        tables.append(
            golden.assign(conversation_id=golden.group, reply=golden.reference_reply)[columns].dropna()
        )
    if not tables:
        return []
    rows = pd.concat(tables).drop_duplicates("conversation_id")
    # By a hash and not a seed: a night's new history then changes few probes, and most verdicts stay cached.
    rows = rows.assign(mid_thread=rows.context != "[]", draw=rows.conversation_id.map(fingerprint))
    rows = rows.sort_values(["mid_thread", "draw"]).head(20 * size)

    cases: dict[str, Case] = {}
    for row, message in zip(rows.itertuples(), messages_of(rows), strict=True):
        if len(cases) == size:
            break
        cleaned = clean_reply(row.reply, held_out.replies.vocabulary if held_out else NO_VOCABULARY)
        reply = cleaned.text if cleaned.is_whole and not any(map(is_dated, cleaned.sentences)) else ""
        substance = " ".join(part for part in split_sentences(plain(reply)) if not deflects(part))
        if len(substance.split()) < MIN_WORDS or normalize(reply) in cases:
            continue
        found = held_out.seen_by(row.id).search([message], encoder, EVIDENCE + 1)[0] if held_out else []
        evidence = shown([item for item in found if item.conversation_id != row.conversation_id][:EVIDENCE])
        if not unsupported_claims(reply, evidence, kinds=sentence_kinds(encoder)):
            cases[normalize(reply)] = Case(message, reply, evidence)
    return list(cases.values())
