"""Fitting one Assessor. It sees the labelled rows that it is handed, and no others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from supportgate_dagster.agent.learning.affinity import learn_affinity
from supportgate_dagster.agent.learning.assessor import Ask, Assessor
from supportgate_dagster.agent.learning.background import Background
from supportgate_dagster.agent.learning.intents import learn_intents
from supportgate_dagster.agent.learning.labelled import Labelled, arrange
from supportgate_dagster.agent.learning.risk import learn_risk
from supportgate_dagster.agent.learning.screening import learn_screen
from supportgate_dagster.agent.learning.space import learn_space
from supportgate_dagster.agent.learning.texts import Array, Texts, join
from supportgate_dagster.agent.learning.voting import Cascade, Vote, describe, weigh_votes
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.settings.brand import AgentSettings


def train(
    background: Background, rows: pd.DataFrame, texts: Texts, settings: AgentSettings, ask: Ask | None = None
) -> Assessor:
    """`rows` are of the golden set, and `texts` their messages. With `ask`, the cascade is tuned too."""
    names = list(background.taxonomy)
    labelled = arrange(rows, texts, names)
    everything = join(background.history, background.anchors.texts, labelled.texts)
    space = learn_space(everything, background.history, background.reply_topics)
    model, held_out = learn_intents(background, space, labelled)

    votes = _tuning_votes(labelled, held_out.confidence, settings.cascade_below, ask)
    vote_weights = weigh_votes(held_out.probabilities, votes, labelled.intents[labelled.tuning])
    cascade = Cascade(describe(background.taxonomy), settings.cascade_below, vote_weights)
    held_out = replace(held_out, probabilities=cascade.revise(held_out.probabilities, votes))
    return Assessor(
        tuple(names),
        space,
        model,
        learn_risk(background.taxonomy, labelled, held_out, settings.wrong_intent_is_unsafe),
        learn_screen(background, labelled, settings.language),
        cascade,
        learn_affinity(space.centre, model.priors.prototypes, labelled.texts.vectors, labelled.intents),
    )


def _tuning_votes(labelled: Labelled, confidence: Array, below: float, ask: Ask | None) -> list[Vote]:
    """A vote for each tuning row, which is empty unless the row would have reached the language model."""
    votes = {}
    if ask:
        uncertain = np.flatnonzero(confidence < below)
        messages = messages_of(labelled.rows.iloc[labelled.tuning].iloc[uncertain])
        votes = dict(zip(uncertain.tolist(), ask(messages), strict=True))
    return [votes.get(row, Vote()) for row in range(len(confidence))]
