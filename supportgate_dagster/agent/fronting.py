"""With `models.drafter = "system:NAME"`, the team's bot writes the drafts, and our rules decide on them."""

import uuid
from collections.abc import Sequence

from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.bots.shapes import request_of
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.models.types import Usage


def draft_with(bot: Bot, cases: Sequence[Case]) -> list[Draft | ModelError]:
    # A bot may keep a conversation by the id, so messages that have none must not share one.
    ids = [case.label_id or str(case.message.arrived.id or uuid.uuid4().hex) for case in cases]
    answers = bot.answer([request_of(id_, case.message) for id_, case in zip(ids, cases, strict=True)])
    return [
        ModelError(f"{bot.name}: {answer.error}")
        if answer.error
        else Draft(
            answer.reply,
            usage=Usage(answer.seconds or 0),
            source="system",
            handed_over=bool(answer.escalate),
            calls=answer.calls,
            evidence=tuple(answer.evidence),
        )
        for answer in answers
    ]
