"""What the gates need to know of the current release.

It is read when the gates run and is no input of theirs, so that a new release makes nothing stale.
"""

from dataclasses import dataclass

import pandas as pd

from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.evaluation.gates.gate import Result
from supportgate_dagster.release.registry import Releases

# The only way to be rid of a damaged release is to replace it, so this cannot block.
DAMAGED = Result(
    "not evaluated",
    "The current release is damaged, so there is nothing to compare with. A new release replaces it.",
    warns_only=True,
)


@dataclass(frozen=True)
class Released:
    predictions: pd.DataFrame | None = None  # held out when they were made
    exchanges: int | None = None
    damaged: bool = False

    @classmethod
    def read(cls, releases: Releases) -> "Released":
        exchanges = None
        try:
            if (bundle := releases.current()) is None:
                return cls()
            exchanges = bundle.facts.get("exchanges")
            return cls(bundle.table("predictions")[["id", "text", "context", "intent"]], exchanges)
        except InputError:
            raise  # written by a newer version, and so not ours to replace
        except (SupportgateError, OSError, ValueError, KeyError):
            return cls(exchanges=exchanges, damaged=True)

    def answers_to(self, golden: pd.DataFrame) -> pd.DataFrame:
        """Its intents for today's messages, under today's ids. An id counts only with the same text."""
        assert self.predictions is not None
        today = golden[["id", "text", "context"]]
        same = today.merge(self.predictions[["id", "text", "intent"]], on=["id", "text"])
        by_message = self.predictions[["text", "context", "intent"]].drop_duplicates(["text", "context"])
        renumbered = today[~today.id.isin(same.id)].merge(by_message, on=["text", "context"])
        return pd.concat([same, renumbered])[["id", "intent"]]
