"""The keys of `thresholds.toml`. They apply after the model work, so changing one costs no model call."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from supportgate_dagster.core.settings.migrations import drop_past_replies
from supportgate_dagster.core.settings.toml_file import Section


def _number_or(low: float, high: float, words: str, pattern: str = "", off: bool = False) -> BeforeValidator:
    """Accepts a number in range, a word that fits the pattern or, with `off`, false; one error otherwise."""

    def check(value: Any) -> Any:
        if isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high:
            return float(value)
        if (off and value is False) or (pattern and isinstance(value, str) and re.fullmatch(pattern, value)):
            return value
        raise ValueError(f"write a number from {low:g} to {high:g}{words}")

    return BeforeValidator(check)


def _auto_send(value: Any) -> Any:
    if value is False or value in ("earned", "always"):
        return value
    if value is True:
        return "earned"
    raise ValueError('write "earned", false or "always"')


AutoSend = Annotated[Literal[False, "earned", "always"], BeforeValidator(_auto_send)]
Share = Annotated[float, _number_or(0, 1, "")]
Floor = Annotated[float | Literal[False], _number_or(0, 1, ", or false", off=True)]
Basis = Literal["estimate", "bound"]


class PolicySettings(Section):
    auto_send: AutoSend = "earned"
    """`"earned"` or `true` sends only under a `go`. `false` is shadow mode, which sends nothing. `"always"`
    needs no `go`, and is for a team whose people check every reply."""
    min_similarity: Annotated[
        float | str, _number_or(-1, 1, ', or a percentile such as "p10"', r"p(100|\d{1,2})")
    ] = "p10"
    """The floor of `weak_evidence`: a number, or a percentile of the similarities between nearest neighbours
    in the history."""
    min_confidence: Share = 0.0
    """The floor of `low_confidence`."""
    min_fit: Annotated[
        float | Literal[False, "auto"], _number_or(0, 1, ', "auto" or false', "auto", True)
    ] = "auto"
    """The floor of `poor_fit`: a number, `false`, or `"auto"` to choose it from teaching reviews."""
    max_risk: Annotated[float | str, _number_or(0, 1, ', "cost" or "certified"', "cost|certified")] = "cost"
    """The ceiling of `high_risk`: a number, `"certified"`, or `"cost"` for 1 / (1 + `missed_cost`)."""
    missed_cost: float = Field(2.0, gt=0, strict=True)
    """The cost of a missed escalation, counted in needless ones."""
    max_unsafe_rate: float = Field(0.05, gt=0, lt=1, strict=True)
    """The share of bad replies that a `go` and `"certified"` allow."""
    earn_first: tuple[str, ...] = ()
    """The only intents or answer ids to send, if any are named."""

    _migrated = model_validator(mode="before")(drop_past_replies)


class GateSettings(Section):
    min_intent_macro_f1: Floor = 0.5
    """The floor of intent macro-F1."""
    min_escalation_recall: Floor = 0.5
    """The floor of escalation recall. It is off if no scored message needs a person."""
    min_answer_accuracy: Floor = 0.5
    """The floor of `answer_accuracy`, where the golden file has an `answer` column."""
    min_reply_score: Annotated[float | Literal[False], _number_or(1, 5, ", or false", off=True)] = False
    """The floor of the drafts' mean score, from 1 to 5. It needs a valid judge."""
    basis: Basis = "estimate"
    """`"bound"` holds the floors and the lead over the baseline to the low end of the 95% interval."""
    min_scored_rows: Annotated[float | Literal[False], _number_or(1, 1e9, ", or false", off=True)] = 20.0
    """The fewest scored messages, with near-copies counted once."""
    beat_baseline: Literal[True, False, "warn"] = "warn"
    """`"warn"` only warns, and `true` blocks."""
    no_regression: StrictBool = True
    """Compare the build with the current release."""
    label_health: StrictBool = True
    """Look for labels that collapsed. It is not evaluated under 20 labels."""
    max_contradictions: Floor = 0.02
    """For `valid_labels`: the largest share of labels that repeat a message to which the same labeller gave
    another intent."""
    judge_validity: Literal[True, False, "warn"] = "warn"
    """`"warn"` only warns, and `true` blocks."""
    certificate: StrictBool = True
    """Require a certificate where `max_risk` is `"certified"`."""
    drift: StrictBool = True
    """Warn when recent traffic differs from the labelled messages."""
    min_history_share: Floor = 0.5
    """For `history_volume`: the least share of the current release's exchanges."""
    max_model_errors: Floor = 0.05
    """For `model_errors`: the largest share of labelled messages on which a stage may fail."""
    scenario_repeats: int = Field(3, ge=1, le=100, strict=True)
    """How often each scenario is played, unless it has its own `repeat`. It must pass every time."""
    systems: tuple[str, ...] = ()
    """For `other_systems`: the systems whose failure stops the agent's release too."""
    diagnosis_turns: Literal[2, 4, 6, 10, 14, 18] = 6
    """The turns that the early-diagnosis gate allows: 2, 4, 6, 10, 14 or 18."""
    min_diagnosis_accuracy: Floor = 0.6
    """The share of causes that must be named by then."""


class Thresholds(Section):
    policy: PolicySettings = Field(default_factory=PolicySettings)
    gates: GateSettings = Field(default_factory=GateSettings)
