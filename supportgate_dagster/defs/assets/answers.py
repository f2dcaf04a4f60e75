"""The answers that a brand has approved, and those that its history suggests."""

import hashlib
import json
from collections import Counter

import dagster as dg
import numpy as np
import pandas as pd

from supportgate_dagster.agent.replies.described import Described
from supportgate_dagster.agent.replies.mining import proposals_and_gaps
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import tracked
from supportgate_dagster.home.answers import answers_digest, checked_answers
from supportgate_dagster.knowledge.answers.approved import answers_table
from supportgate_dagster.knowledge.answers.index import FORMER, AnswerIndex
from supportgate_dagster.knowledge.answers.indexing import index_answers
from supportgate_dagster.knowledge.answers.withdrawn import former_wordings, to_index
from supportgate_dagster.live.release.current import released_answers
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.files import write_atomically


@dg.asset(op_tags=CALLS_MODELS)
@tracked(
    sources={
        "the answers": answers_digest,
        **sources.model("encoder"),
        **sources.agent("languages"),
    },
    applies=lambda brand: brand.has_answers or brand.has_history,
)
def answers(
    brand: BrandResource, models: ModelsResource, build: BuildResource, past_replies: Stored | None
) -> Output:
    """One row is an approved answer: an article, a macro, or one approved in the console. They are also
    stored with their vectors in LanceDB. With a history, the part `proposed` lists the replies that recur
    in it, and `gaps` the topics that no answer covers."""
    read, language = checked_answers(brand), brand.settings.agent.languages[0]
    approved = [answer for answer in read if not answer.left_out]
    left_out = Counter(answer.left_out for answer in read if answer.left_out)
    folder = build.new_folder("answers") if brand.has_answers else None
    passages = np.zeros(0, np.float32)
    if folder:
        released, has_go = released_answers(Releases(brand.home, brand.name))
        indexed = to_index(read, released if has_go else None)
        passages = index_answers(folder, indexed, models.encoder, language)
        # Past replies, and the reviewed ones that a language model is shown, may repeat an old wording.
        if (past_replies or models.chat("drafter")) and (former := former_wordings(read, released)):
            write_atomically(folder / FORMER, json.dumps(former).encode())
    parts: dict[str, pd.DataFrame] = {}
    if past_replies:
        index = AnswerIndex.open(folder) if folder else None
        parts = proposals_and_gaps(Described.load(past_replies), index, models.encoder, language)
    return Output(
        answers_table(approved),
        parts=parts,
        folder=folder,
        facts={
            "answers": len(approved),
            "passages": len(passages),
            "vectors": hashlib.sha256(passages.tobytes()).hexdigest()[:16],  # a served encoder can change
            "left_out": dict(left_out),
            "indexed": bool(folder),
        },
        plot={"approved": len(approved), **left_out},
    )
