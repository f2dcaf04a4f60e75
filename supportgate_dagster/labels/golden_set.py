"""Puts a brand's labels, its history and its sample together into the golden set."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.labels.answers import is_labelled
from supportgate_dagster.labels.linking import link_to_history
from supportgate_dagster.labels.own_text import with_own_text, with_quotes_as_context
from supportgate_dagster.labels.sample import COLUMNS, draw_sample, rows_wanted, still_to_label
from supportgate_dagster.labels.splits import assign_roles


@dataclass(frozen=True)
class Pool:
    """The history to look labels up in, and to draw from."""

    exchanges: pd.DataFrame
    turns: pd.DataFrame
    members: pd.DataFrame  # of the clusters
    unanswered: pd.DataFrame | None = None

    @property
    def messages(self) -> pd.DataFrame:
        """All that customers asked. A sample of answered messages alone would flatter the agent."""
        return pd.concat([self.exchanges, self.unanswered], ignore_index=True)


def build_golden_set(
    labels: pd.DataFrame,
    taxonomy: Taxonomy,
    pool: Pool | None,
    settings: BrandSettings,
    is_sensitive: Callable[[Message], bool],
    needs_no_labels: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The labelled rows, and the rows still to label."""
    golden = with_own_text(labels.reset_index(drop=True))
    golden.attrs = {}
    if pool is None:
        to_label = golden.loc[~(is_labelled(golden) | needs_no_labels), COLUMNS].reset_index(drop=True)
    else:
        messages = pool.messages
        # A message that was sent again after its reply is still that exchange's.
        is_resent = messages.duplicated(["conversation_id", "text"]) & messages.reply.isna()
        golden = link_to_history(golden, messages[~is_resent], pool.turns)
        wanted = rows_wanted(golden, settings.sample.size, settings.labels.random)
        size = settings.sample.size if wanted else 0
        sample = draw_sample(messages, pool.members, is_sensitive, size, settings.sample.seed)
        to_label = still_to_label(sample, golden, wanted)
    labelled = with_quotes_as_context(golden).loc[
        is_labelled(golden) | needs_no_labels, [*labels.columns, "envelope"]
    ]
    rows = assign_roles(labelled, taxonomy, settings.calibration_share, settings.labels.random)
    return rows, to_label.fillna({"context": "[]"})
