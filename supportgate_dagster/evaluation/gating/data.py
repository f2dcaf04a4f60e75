"""Gates on what the agent was built from: the index, the labels and the history."""

import pandas as pd

from supportgate_dagster.evaluation.gates import SWITCHED_OFF, Result, some
from supportgate_dagster.evaluation.gating.released import Released
from supportgate_dagster.history.text import normalize

MAX_CONTRADICTED = 0.02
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


def valid_labels(golden: pd.DataFrame) -> Result:
    intents = golden.intent.nunique()
    if intents < 2:
        return Result("failed", "The labels hold fewer than two intents. Label messages of another intent.")
    contradicted = _contradicted(golden)
    share = len(contradicted) / len(golden)
    if share > MAX_CONTRADICTED:
        return Result(
            "failed",
            f"{share:.1%} of the rows give another row's message a different intent "
            f"(ids {some(contradicted)}). Settle on one label for each message.",
            share,
            MAX_CONTRADICTED,
        )
    return Result("passed", f"{len(golden):,} labels of {intents} intents.", share, MAX_CONTRADICTED)


def _contradicted(golden: pd.DataFrame) -> list[str]:
    """The ids of rows that give the same message, after the same turns, different intents."""
    rows = golden[golden.group.duplicated(keep=False)]  # copies of a message share a group
    intents = rows.groupby([rows.text.map(normalize), "context"]).intent.transform("nunique")
    return list(rows.id[intents > 1])


def history_volume(exchanges: int | None, released: Released, floor: float | bool) -> Result:
    """`exchanges` is None without a history, which is a loss too if the current release had one."""
    if exchanges == 0:
        return Result("failed", "The history holds no answered message. Check history in brand.toml.", 0)
    if exchanges is None and not released.exchanges:
        return NO_HISTORY
    if floor is False:
        return SWITCHED_OFF
    if not released.exchanges:
        why = released.absence or "The current release has no history."
        return Result("passed", f"{exchanges:,} exchanges. {why}")
    share = (exchanges or 0) / released.exchanges
    counts = f"{exchanges or 0:,} exchanges, against {released.exchanges:,} in the current release."
    if share < floor:
        fix = "Restore the history, or if this is meant, lower gates.min_history_share."
        return Result("failed", f"{counts} {fix}", share, floor)
    return Result("passed", counts, share, floor)
