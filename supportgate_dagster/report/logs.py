"""What a summary says of a bot's log, besides its verdict."""

from supportgate_dagster.evaluation.judging.logs import ANY
from supportgate_dagster.report.figures import counted
from supportgate_dagster.report.findings import Findings

IN_COMMON = ["They have", "Of the bad", "Of the good"]
CRITERIA = ["Criterion", "Not met", "Of the bad, it fails", "Of the good, it fails"]
TRAITS = {
    "tool": "a call of {}",
    "failed call": "a failed call of {}",
    "finding": "a guard's finding of {}",
    "topic": "an opening with: {}",
    "length": "messages: {}",
}
PARTLY_READ = {
    "read for abuse": ". For abuse they read the newest {:,} of {:,} different replies",
    "read for secrets": ". Of the sentences that name a secret they read {:,} of {:,}, at random",
}
MOST_TRAITS = 6


def about_log(found: Findings, system: str) -> list[list[str]]:
    """Rows of a name and a sentence."""
    facts, versions = found.facts("logs")[system], found.own("logs", "versions", system)
    read = counted(facts["conversations"], "conversation")
    if len(versions) > 1:
        read += f" of {len(versions)} versions. The verdict is of {found.verdicts[system]['release']}"
    if facts["unreadable"]:
        read += f". Unreadable records: {facts['unreadable']:,}; `supportgate check {found.brand}` says why"
    guards = "found nothing"
    if flagged := int(versions.flagged.sum()):
        guards = f"doubt {counted(flagged, 'conversation')}: `supportgate show {found.brand} systems.flagged`"
    for fact, limited in PARTLY_READ.items():
        guards += limited.format(*facts[fact]) if facts[fact][0] < facts[fact][1] else ""
    return [["Log", read], ["Guards", guards]]


def traits_in_common(found: Findings, system: str, most: int = MOST_TRAITS) -> list[list[str]]:
    """Of the version that has the verdict."""
    rows = found.own("reviews", "in_common", system)
    rows = rows[rows.version == found.verdicts[system]["release"]] if len(rows) else rows
    return [
        [TRAITS.get(row.kind, "{}").format(row.trait), _of(row.bad, row.of_bad), _of(row.good, row.of_good)]
        for row in rows.head(most).itertuples()
    ]


def criteria_rows(found: Findings, system: str) -> list[list[str]]:
    """How often the latest version misses each criterion, and how that agrees with people's reviews."""
    if not len(weeks := found.own("criteria", "trend", system)):
        return []
    latest = weeks[weeks.version == found.facts("logs")[system]["latest"]]
    sums = latest.groupby("criterion", sort=False)[["unmet", "judged"]].sum()
    unmet = {row.Index: _of(row.unmet, row.judged) for row in sums.itertuples()}
    agreed = {
        row.criterion: [_of(row.caught, row.bad), _of(row.false_alarms, row.good)]
        for row in found.own("criteria", "agreement", system).itertuples()
    }
    names = [*weeks.criterion.unique(), *([ANY] if ANY in agreed and weeks.criterion.nunique() > 1 else [])]
    return [[name, unmet.get(name, ""), *agreed.get(name, ["no reviews yet"] * 2)] for name in names]


def criteria_note(found: Findings) -> str:
    facts = found.facts("criteria")
    if not facts["judge"]:
        return (
            "The criteria were not scored. Name a language model as `judge` under `[models]` in brand.toml."
        )
    unscored = f" Answers that could not be used: {facts['unscored']:,}." if facts["unscored"] else ""
    return f"Scored by {facts['judge']}, which cannot give a go. People said which are bad.{unscored}"


def _of(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / total:.0%})" if total else "none"
