"""A bot's log files, of any format, as one table of conversations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from supportgate_dagster.core.erased import NOTHING_ERASED, Erased
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import dump_context, load_context
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.core.settings.logs import LogSettings
from supportgate_dagster.core.text import well_formed, well_formed_json
from supportgate_dagster.importers.chats import as_entries, as_turns
from supportgate_dagster.importers.dates import TIMESTAMP
from supportgate_dagster.importers.exports.formats import MALFORMED
from supportgate_dagster.importers.logs import desks, langfuse, messages, opentelemetry, traces
from supportgate_dagster.importers.logs.pieces import Piece, continued, conversations
from supportgate_dagster.importers.logs.records import records_in
from supportgate_dagster.importers.tickets import Findings
from supportgate_dagster.storage.archives import File, scratch_folder
from supportgate_dagster.storage.as_read import split_as_read

COLUMNS = {
    "id": "string",
    "version": "string",  # empty where the log names none
    "at": TIMESTAMP,
    "customer_email": "string",
    "text": "string",  # the customer's first message
    "turns": "string",  # all of them, as a `context`
    "is_scored": "bool",  # the team drew it at random, and people scored it where it was logged
    "score": "boolean",
}
FORMATS = (opentelemetry, langfuse, messages)
SEARCHED_RECORDS = 1000
PRODUCTION = {"production", "prod"}
NOT_TRAFFIC = ("langfuse-", "sdk-experiment")  # the environments of Langfuse's own evaluations
WANTED = (
    'A log is JSON Lines of {"id", "messages"} in OpenAI\'s or Anthropic\'s shape, an export of Langfuse, '
    "OpenTelemetry's GenAI spans, or a help desk's export with a bot's replies."
)


@dataclass(frozen=True)
class Log:
    rows: pd.DataFrame  # the oldest first
    findings: Findings


@dataclass
class _Read:
    findings: Findings = field(default_factory=Findings)
    pieces: list[Piece] = field(default_factory=list)
    spans: list[traces.Span] = field(default_factory=list)
    scores: dict[str, langfuse.Score] = field(default_factory=dict)

    def add(self, file: File) -> bool:
        """Whether it is in one of the formats that only logs have."""
        first = [
            each for _, each in islice(records_in(file, Findings()), SEARCHED_RECORDS) if type(each) is dict
        ]
        if (form := next((form for each in first for form in FORMATS if form.is_record(each)), None)) is None:
            return False
        self.findings.formats[form.NAME] += 1
        for number, record in records_in(file, self.findings):
            try:
                if not (isinstance(record, dict) and form.is_record(record)):
                    raise ValueError("it holds no messages")
                if form is messages:
                    self.pieces.append(messages.read(record))
                elif form is opentelemetry:
                    self.spans += opentelemetry.read(record)
                elif isinstance(found := langfuse.read(record), langfuse.Score):
                    self.scores[found.id] = found
                elif found:
                    self.spans.append(found)
            except (*MALFORMED, RecursionError) as error:
                self.findings.set_aside("record", f"{file.name}, record {number}", str(error)[:100])
        return True


def read_log(
    paths: Sequence[Path], settings: LogSettings, history: HistorySettings, erased: Erased = NOTHING_ERASED
) -> Log:
    """A path is a file, a folder or a zip. `history` says how to read a table's columns and roles."""
    read, (uploaded, paths) = _Read(), split_as_read(paths)
    findings = read.findings
    with scratch_folder() as scratch:
        files = [file for path in paths for file in sorted(scratch.unpack(path), key=_oldest_first)]
        others = [file for file in files if file.start.strip() and not read.add(file)]
        if findings.formats:  # such as the manifests beside an export
            findings.warnings += [
                f"Not read, since it is no log: {each.name}" for each in others[:5] if each.is_member
            ]
            others = [file for file in others if not file.is_member]
        try:
            read.pieces += desks.read(others, history, findings, scratch) if others else []
        except InputError as error:
            raise InputError(f"{error} {WANTED}") from error
    read.pieces += traces.pieces(_of_real_traffic(read.spans, findings))
    whole = conversations(read.pieces, findings.skipped)
    scores = _scores(whole, read.scores.values(), settings, findings)
    rows = []
    for each in whole:
        id_ = well_formed(each.id or "").strip()
        opener = next((entry.text for entry in each.entries if entry.kind == "customer"), None)
        if opener is None:
            findings.skipped["without a customer's message"] += 1
        else:
            turns = dump_context(as_turns(each.entries))
            turns = well_formed_json(turns) if "\\u0000" in turns else well_formed(turns)
            about = well_formed(each.version), each.at, each.email and well_formed(each.email)
            rows.append((id_, *about, well_formed(opener), turns, each.id in scores, scores.get(each.id)))
    table = _as_table(rows).drop_duplicates("id", keep="last")
    for kept in uploaded:
        table = joined_logs(table, kept)
    table = _with_versions(table, settings)
    is_erased = table.id.isin(erased.among("conversation", table.id))
    is_erased |= table.customer_email.isin(erased.among("email", table.customer_email.dropna()))
    findings.skipped["erased"] += int(is_erased.sum())
    table = table[~is_erased]
    if settings.keep_days:
        is_old = table["at"] < datetime.now(UTC) - timedelta(days=settings.keep_days)
        findings.skipped["past keep_days"] += int(is_old.sum())
        table = table[~is_old]
    return Log(table.reset_index(drop=True), findings)


def joined_logs(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Two logs that were read apart, as one. The oldest conversation is first, whichever log has it."""
    known = {row.id: row for row in old[old.id.isin(new.id)].itertuples(index=False)}
    rows = [_joined(known[row.id], row) if row.id in known else row for row in new.itertuples(index=False)]
    table = pd.concat([old[~old.id.isin(new.id)], _as_table(rows)], ignore_index=True)
    return table.loc[table["at"].ffill().sort_values(kind="stable", na_position="first").index]


def _joined(old: Any, new: Any) -> tuple[Any, ...]:
    """Two rows of one conversation. They are copies, or its parts from before and after a log was cut."""
    first, last = (new, old) if new.at < old.at else (old, new)
    if last.turns[1:-1] in first.turns:  # without the brackets of the JSON list
        turns = first.turns
    elif first.turns[1:-1] in last.turns:
        turns = last.turns
    else:
        earlier, later = (tuple(as_entries(load_context(row.turns))) for row in (first, last))
        turns = dump_context(as_turns(continued(earlier, later)))
    # A no stands. A yes speaks only for the turns that were scored.
    scores = [
        row.score for row in (first, last) if pd.notna(row.score) and (not row.score or row.turns == turns)
    ]
    at = first.at if pd.isna(last.at) else last.at
    email = first.customer_email if pd.isna(last.customer_email) else last.customer_email
    is_scored, score = first.is_scored or last.is_scored, all(scores) if scores else None
    return last.id, last.version or first.version, at, email, first.text, turns, is_scored, score


def _as_table(rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=list(COLUMNS), dtype=object)
    return table.assign(at=pd.to_datetime(table["at"], utc=True)).astype(COLUMNS)


def why_empty(log: Log) -> str:
    findings = log.findings
    if findings.unreadable:
        return f"{findings.unreadable[0]}."
    return opentelemetry.OPT_IN if opentelemetry.NAME in findings.formats else WANTED


def _oldest_first(file: File) -> tuple[list[str], int]:
    """By name, with numbers in their order, except that a rotated `bot.log.2` is older than `bot.log.1`."""
    name, _, number = file.name.removesuffix(".gz").rpartition(".")
    name, age = (name, int(number)) if number.isdecimal() else (f"{name}.{number}", 0)
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)], -age


def _of_real_traffic(spans: Sequence[traces.Span], findings: Findings) -> list[traces.Span]:
    """A team's own tests would flatter the bot. They can be told apart where an environment is named."""
    names = {span.environment for span in spans}
    others = (
        names - PRODUCTION - {""} if names & PRODUCTION else {n for n in names if n.startswith(NOT_TRAFFIC)}
    )
    findings.skipped["of another environment"] += len(
        {each.trace for each in spans if each.environment in others}
    )
    return [span for span in spans if span.environment not in others]


def _with_versions(table: pd.DataFrame, settings: LogSettings) -> pd.DataFrame:
    """By date, where the log names none. A conversation without a time has that of the one before it."""
    versions, times = table.version, table["at"].ffill()
    for day, name in sorted((day, name) for name, day in settings.versions.items()):
        versions = versions.mask((table.version == "") & (times >= pd.Timestamp(day, tz="UTC")), name)
    return table.assign(version=versions)


def _scores(
    whole: Sequence[Piece], scores: Iterable[langfuse.Score], settings: LogSettings, findings: Findings
) -> dict[str | None, bool | None]:
    """By conversation. People mostly score what caught their eye, so only `random_score` is read."""
    by_id = {each.id: each for each in whole}
    by_trace = {trace: each for each in whole for trace in each.traces}
    given, unused = defaultdict(list), set()
    for score in scores:
        conversation = by_trace.get(score.trace) if score.trace else by_id.get(score.session)
        if score.name != settings.random_score:
            unused.add(score.name)
        elif score.value.lower() not in langfuse.WORDS:
            raise InputError(
                f"The score {score.name!r} has the value {score.value!r}. `random_score` must name one "
                "that is true or false, 1 or 0, or good or bad."
            )
        elif conversation:
            given[conversation.id].append(score)
    if unused and not given:
        findings.warnings.append(
            f"People's scores are not counted: {', '.join(sorted(unused)[:5])}. If the conversations "
            "that have one of them were drawn at random, name it as the log's `random_score` in brand.toml."
        )
    return {id_: langfuse.outcome(by_id[id_], own) for id_, own in given.items()}
