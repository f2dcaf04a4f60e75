"""Cross-validation folds. A predictor sees only the answer keys of calls outside the fold it predicts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.hashing import shuffled, uniform
from supportgate_dagster.core.settings.brand import EMBEDDED, BrandSettings
from supportgate_dagster.diagnosis.calls import escalated

FOLDS = 10
TEST, TUNING = "test", "tuning"
TUNING_SHARE, MAX_TUNING_CALLS = 0.2, 300
MAX_EXAMPLES = 4000  # fitting is cubic in their number

# How the specific cause is predicted and scored.
Method = Literal["learned", "chosen", "judged", "unavailable"]
WHAT_TO_CONFIGURE = (
    "The causes are free text, so one language model must name them and another must judge them. Under "
    "[models] in brand.toml, set diagnoser and judge to two different models, such as "
    '"ollama:qwen2.5:7b-instruct-q4_K_M" and "ollama:llama3.1:8b-instruct-q4_K_M". Until then only '
    "categories and escalations are predicted, by the embedded diagnoser. If the causes are a fixed set "
    'after all, set causes = "fixed" under [diagnosis].'
)


@dataclass(frozen=True)
class Lessons:
    calls: pd.DataFrame  # conversation_id, fold, scored: the calls to predict
    examples: pd.DataFrame  # fold, conversation_id, root_cause, category, escalates


def choose_method(causes: pd.Series, settings: BrandSettings) -> Method:
    """A fixed set is `learned`, or `chosen` from by a language model. Free text is `judged`, by a second."""
    models, kind = settings.models, settings.diagnosis.causes
    two_models = EMBEDDED not in (models.diagnoser, models.judge)
    if kind == "auto":
        # An export's causes are sentences even where they recur, so they are judged where they can be.
        is_text = causes.duplicated(keep=False).mean() < 0.5 or (two_models and settings.diagnosis.calls)
        kind = "free_text" if is_text else "fixed"
    if kind == "fixed":
        return "learned" if models.diagnoser == EMBEDDED else "chosen"
    return "judged" if two_models else "unavailable"


def prepare_lessons(keys: pd.DataFrame, method: Method) -> Lessons:
    """Test calls are never trained on. Without any, each fold learns from the other nine."""
    if method in ("learned", "chosen") and keys.split.isin([TEST]).all():
        raise InputError(
            "root_causes.csv marks every call as test, which leaves none to learn the causes from. "
            "Mark some as train, or remove the split column."
        )
    folds = _folds(keys)
    calls = pd.DataFrame({"conversation_id": keys.conversation_id, "fold": folds})[folds.notna()]
    labels = keys[["conversation_id", "root_cause", "category"]].assign(
        escalates=escalated(keys.resolution_type)
    )
    if method in ("judged", "unavailable"):  # another call's sentence could be this call's answer
        labels["root_cause"] = pd.Series(pd.NA, index=labels.index, dtype="string")
    labels = labels.iloc[shuffled(labels.conversation_id, "diagnosis example")]
    limit = 0 if method == "judged" else MAX_EXAMPLES
    examples = [
        labels[~folds.reindex(labels.index).isin([fold, TEST])].head(limit).assign(fold=fold)
        for fold in sorted(calls.fold.unique())
    ]
    return Lessons(calls.assign(scored=calls.fold.ne(TUNING).astype(bool)), pd.concat(examples))


def _folds(keys: pd.DataFrame) -> pd.Series:
    """Null for a call that is only learned from. Tuning calls are predicted for the stopping rule alone."""
    draws = pd.Series(uniform(keys.conversation_id, "diagnosis fold"), index=keys.index)
    is_test, is_calibration = (keys.split.isin([split]) for split in (TEST, "calibration"))
    if not is_test.any():
        return np.floor(draws * FOLDS).astype(int).astype("string")
    tuning = draws[is_calibration if is_calibration.any() else ~is_test & (draws < TUNING_SHARE)]
    folds = pd.Series(TUNING, index=tuning.nsmallest(MAX_TUNING_CALLS).index, dtype="string")
    return folds.reindex(keys.index).mask(is_test, TEST)
