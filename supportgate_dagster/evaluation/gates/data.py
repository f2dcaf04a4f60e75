"""Gates on what the agent was built from: the index, the labels, the history and its models' answers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from supportgate_dagster.evaluation.gates.gate import SWITCHED_OFF, Result, some
from supportgate_dagster.evaluation.gates.released import DAMAGED, Released

NO_HISTORY = Result("off", "The brand has no history.")


def no_leakage(leaks: pd.DataFrame | None) -> Result:
    if leaks is None:
        return NO_HISTORY
    if leaks.empty:
        return Result("passed", "No labelled message is in the index.", 0, 0)
    ids = leaks.id.unique()
    return Result(
        "failed",
        f"The index gives away {len(ids):,} of the labelled messages (ids {some(ids)}). The asset `leakage` "
        "lists them. Materialize vector_index again.",
        len(ids),
        0,
    )


def valid_labels(labels: Mapping[str, Any], limit: float | bool) -> Result:
    """`labels` are the facts of `golden_set`."""
    rows, intents, contradictions = labels["labelled"], labels["intents_used"], labels["contradictions"]
    if intents < 2:
        return Result("failed", "The labels hold fewer than two intents. Label messages of another intent.")
    share = contradictions / rows
    if limit is not False and share > limit:
        detail = (
            f"{contradictions:,} of {rows:,} rows repeat another row's message with a different intent. "
            "Sort the golden file by text, and settle on one label for each message."
        )
        return Result("failed", detail, share, limit)
    return Result(
        "passed", f"{rows:,} labels of {intents} intents.", share, None if limit is False else limit
    )


def history_volume(exchanges: int | None, released: Released, floor: float | bool) -> Result:
    """`exchanges` is None without a history, which is a loss too if the current release had one."""
    if exchanges == 0:
        return Result("failed", "The history holds no answered message. Check history in brand.toml.", 0)
    if exchanges is None and not released.exchanges:
        return NO_HISTORY
    if floor is False:
        return SWITCHED_OFF
    if not released.exchanges:
        first = f"{exchanges:,} exchanges, and no release with a history to compare with yet."
        return DAMAGED if released.damaged else Result("passed", first)
    share = (exchanges or 0) / released.exchanges
    counts = f"{exchanges or 0:,} exchanges, against {released.exchanges:,} in the current release."
    if share < floor:
        fix = "Restore the history, or if this is meant, lower gates.min_history_share."
        return Result("failed", f"{counts} {fix}", share, floor)
    return Result("passed", counts, share, floor)


def model_errors(errors: pd.Series, limit: float | bool) -> Result:
    """A failure escalates, so many of them flatter recall with messages that a mended model would send."""
    if limit is False:
        return SWITCHED_OFF
    failures = errors.dropna()
    share, counts = (
        len(failures) / len(errors),
        f"A model failed on {len(failures):,} of {len(errors):,} messages",
    )
    if share <= limit:
        return Result("passed", f"{counts}.", share, limit)
    fix = "Change the model, or mend it and materialize classifier and predictions again."
    return Result("failed", f"{counts}, first with: {failures.iloc[0]} {fix}", share, limit)
