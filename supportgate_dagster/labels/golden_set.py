"""Puts a brand's labels, its history and its sample together into the golden set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from supportgate_dagster.agent.guards.sensitive import sensitive_content
from supportgate_dagster.home.intents import Taxonomy
from supportgate_dagster.home.settings import BrandSettings
from supportgate_dagster.labels.linking import link_to_history
from supportgate_dagster.labels.sample import COLUMNS, draw_sample, still_to_label
from supportgate_dagster.labels.splits import assign_roles
from supportgate_dagster.messages import Message


@dataclass(frozen=True)
class Pool:
    """The history to look labels up in, and to draw from."""

    exchanges: pd.DataFrame
    turns: pd.DataFrame
    members: pd.DataFrame  # of the clusters


def build_golden_set(
    labels: pd.DataFrame, taxonomy: Taxonomy, pool: Pool | None, settings: BrandSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The labelled rows, and the rows still to label."""
    golden = labels.reset_index(drop=True)
    golden.attrs = {}
    if pool is None:
        to_label = golden.loc[golden.intent.isna(), COLUMNS].reset_index(drop=True)
    else:
        golden = link_to_history(golden, pool.exchanges, pool.turns)
        size = settings.sample.size if len(golden) < settings.sample.size else 0
        is_sensitive = _sensitivity(taxonomy, settings.agent.sensitive_terms)
        sample = draw_sample(pool.exchanges, pool.members, is_sensitive, size, settings.sample.seed)
        to_label = still_to_label(sample, golden, size)
    labelled = golden.loc[golden.intent.notna(), labels.columns].fillna({"context": "[]"})
    return assign_roles(labelled, taxonomy, settings.calibration_share), to_label.fillna({"context": "[]"})


def _sensitivity(taxonomy: Taxonomy, terms: Sequence[str]) -> Callable[[Message], bool]:
    """A message looks sensitive to the content guard, or by a keyword of a sensitive intent."""
    keywords = [word for intent in taxonomy.values() if intent.sensitive for word in intent.keywords]
    return lambda message: bool(sensitive_content(message, (*terms, *keywords)))
