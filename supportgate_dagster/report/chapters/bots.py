"""The team's own systems: each one's verdict, what our guards found in its replies, and what got worse."""

from supportgate_dagster.report.chapters.blocks import Block, Chapter, Table
from supportgate_dagster.report.chapters.systems import system_name
from supportgate_dagster.report.figures import difference_cells, metric_name, with_interval
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.verdict import other_verdicts

MOST_ROWS = 50
HEADLINES = ("intent_macro_f1", "intent_accuracy", "escalation_recall", "traffic_auto_rate", "bad_reply_rate")


def bots(found: Findings) -> Chapter:
    blocks: list[Block] = [
        Table("Verdicts", ["System", "Verdict", "Why"], other_verdicts(found)),
        _side_by_side(found),
        _pairs(found),
    ]
    for (newer, older), rows in found.table("comparisons", "worse").groupby(["system", "other"], sort=False):
        cells = rows[["text", "before", "after", "why"]].head(MOST_ROWS).to_numpy().tolist()
        title = f"Where {newer} is worse than {older}: {len(rows):,}"
        blocks.append(Table(title, ["Message", str(older), str(newer), "Why"], cells))
    flagged = found.table("systems", "flagged")
    for name, rows in flagged[~flagged.system.isin(found.facts("logs"))].groupby("system", sort=False):
        cells = rows[["text", "reply", "finding"]].head(MOST_ROWS).to_numpy().tolist()
        caption = "The brand's answers and history do not support these. They may still be true: read them."
        title = f"What the guards found in {name}: {len(rows):,}"
        blocks.append(Table(title, ["Message", "Reply", "Found"], cells, caption, folded=True))
    lead = "Each is held to the same labels, guards and reviews as supportgate's own agent."
    return Chapter("bots", "Your systems", "May the team's own systems answer alone?", lead, blocks)


def _side_by_side(found: Findings) -> Table:
    shown = [name for name in HEADLINES if any(found.estimate(name, each).n for each in found.verdicts)]
    rows = [
        [system_name(system), *(with_interval(name, found.estimate(name, system)) for name in shown)]
        for system in found.verdicts
        if shown
    ]
    marks = dict.fromkeys(mark for name in shown for mark in found.notes(name))
    return Table("Side by side", ["System", *map(metric_name, shown)], rows, "With 95% intervals.", [*marks])


def _pairs(found: Findings) -> Table:
    rows = [
        [name, row["other"], *difference_cells(row)]
        for name in found.facts("systems")
        for row in found.differences(name)
    ]
    caption = "On the messages that both answered, resampled by conversation."
    return Table("Paired differences", ["System", "Against", "Metric", "Difference", "It is"], rows, caption)
