"""Bots' logs: each version's figures, what the bad conversations share, and the team's criteria."""

import pandas as pd

from supportgate_dagster.report.chapters.blocks import Block, Chapter, Note, Table
from supportgate_dagster.report.chapters.bots import MOST_ROWS
from supportgate_dagster.report.figures import cell
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.logs import (
    CRITERIA,
    IN_COMMON,
    about_log,
    criteria_note,
    criteria_rows,
    traits_in_common,
)
from supportgate_dagster.report.verdict import key_figures
from supportgate_dagster.trials.logged import UNVERSIONED

BY_CHANCE = "Among those drawn at random and reviewed. Only what chance does not explain is listed."


def logs(found: Findings) -> Chapter:
    blocks: list[Block] = []
    for name in (name for name in found.facts("logs") if name in found.verdicts):
        # A cell is plain text, in which a command needs no marks.
        figures = [
            [what, text.replace("`", "")]
            for what, text in (*key_figures(found, name), *about_log(found, name))
        ]
        blocks.append(Table(f"{name}: {found.verdicts[name]['verdict']}", ["", ""], figures))
        title = f"What the bad conversations of {name} have in common"
        blocks.append(Table(title, IN_COMMON, traits_in_common(found, name, MOST_ROWS), BY_CHANCE))
        blocks.append(Table(f"The criteria for {name}", CRITERIA, criteria_rows(found, name)))
    if found.facts("criteria"):
        blocks += [Note(criteria_note(found)), _trend(found.table("criteria", "trend"))]
    blocks += [_versions(found.table("logs", "versions")), _flagged(found)]
    lead = "People review whole conversations, drawn at random. The guards and the judge only find faults."
    return Chapter("logs", "Logs", "What did the bot do?", lead, blocks)


def _versions(versions: pd.DataFrame) -> Table:
    rows = [
        [
            row.system,
            row.version or UNVERSIONED,
            f"{row.conversations:,}",
            f"{row.without_a_person:.1%}",
            f"{row.flagged:,}",
        ]
        for row in versions.tail(MOST_ROWS).itertuples()
    ]
    return Table(
        "Versions", ["System", "Version", "Conversations", "Without a person", "With a finding"], rows
    )


def _trend(weeks: pd.DataFrame) -> Table:
    rows = [
        [
            row["system"],
            row["criterion"],
            row["version"],
            row["week"],
            cell("unmet_rate", row, "share"),
            f"{row['n']:,}",
        ]
        for row in weeks.assign(n=weeks.judged)
        .sort_values(["system", "criterion"], kind="stable")
        .to_dict("records")
    ]
    header = ["System", "Criterion", "Version", "Week of", "Not met (95% interval)", "Judged"]
    return Table("The criteria over time", header, rows)


def _flagged(found: Findings) -> Table:
    rows = found.table("systems", "flagged")
    rows = rows[rows.system.isin(found.facts("logs"))]
    cells = rows[["system", "id", "text", "finding"]].head(MOST_ROWS).to_numpy().tolist()
    caption = "Every conversation is checked for claimed actions. The guards can be wrong: read them."
    title = f"What the guards found: {len(rows):,}"
    return Table(title, ["System", "Conversation", "Opening", "Found"], cells, caption, folded=True)
