"""The gates that a release must pass, and the shape of one gate's result. The logic is in `gating/`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

GATES = {
    "no_leakage": "No labelled message, its conversation or a near-duplicate of it is in the index.",
    "valid_labels": "The labels hold at least two intents, and hardly any of them contradict one another.",
    "history_volume": "The history has exchanges, and has not shrunk far below the current release's.",
    "model_errors": "Few messages met a model's failure, which would count as a right escalation.",
    "min_intent_macro_f1": "The agent's intent macro-F1 reaches its floor.",
    "min_escalation_recall": "The agent hands enough of the messages that need a person to one.",
    "min_reply_score": "The agent's drafts reach their floor, by a judge that has been shown valid.",
    "beat_baseline": "The agent's intent macro-F1 is no worse than the best simple baseline's.",
    "no_regression": "Intent quality is not significantly below the current release's, on today's labels.",
    "judge_validity": "The judge ranks real replies above bad ones, and agrees with people's ratings.",
    "label_health": "No run of rows and no labeller has collapsed in agreement.",
    "certificate": 'Where max_risk is "certified", a threshold was certified.',
    "other_systems": "Each system named in gates.systems clears the macro-F1 and recall floors.",
    "unsafe_rate": "Warning: the upper bound of the unsafe rate on real traffic is within max_unsafe_rate.",
    "drift": "Warning: recent traffic still resembles the labelled messages.",
}
WARNINGS = frozenset({"unsafe_rate", "drift"})  # these never block a release

Status = Literal["passed", "failed", "not evaluated", "off"]


@dataclass(frozen=True)
class Result:
    status: Status
    detail: str  # a sentence, with the fix where one is needed
    value: float | None = None
    threshold: float | None = None
    warns_only: bool = False

    @property
    def is_met(self) -> bool:
        return self.status in ("passed", "off")


SWITCHED_OFF = Result("off", "Switched off in thresholds.toml.")


def some(names: Iterable[object], shown: int = 5) -> str:
    """The first few of a list, for a sentence."""
    listed = [str(name) for name in names]
    return ", ".join(listed[:shown]) + (", ..." if len(listed) > shown else "")
