"""The queue of messages whose labels would teach the classifier most."""

import dagster as dg
import numpy as np
import pandas as pd

from supportgate_dagster.agent.learning.classifier import Classifier
from supportgate_dagster.agent.learning.cross_fitting import FOLD_BATCH
from supportgate_dagster.agent.learning.voting import Vote
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import ModelsResource
from supportgate_dagster.defs.tracking import has_labels, tracked
from supportgate_dagster.labels.informative import candidates, queue
from supportgate_dagster.store.build import Output, Stored


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder"), applies=has_labels)
def informative(models: ModelsResource, classifier: Stored, vector_index: pd.DataFrame) -> Output:
    """One row is a past message on which the classifier hesitates, the most useful to label first. These are
    picked, so their labels train the model and never count as traffic."""
    model = Classifier.from_bytes(classifier.file("model.npz"), models)
    model.ask = lambda messages: [Vote() for _ in messages]  # worth no call of a language model
    rows = candidates(vector_index)
    found = model.classify(messages_of(rows), FOLD_BATCH) if len(rows) else []
    rows = queue(rows, np.array([one.probabilities for one in found]) if found else None)
    return Output(rows, facts={"queued": len(rows)})
