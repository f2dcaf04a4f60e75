"""Reads tables of messages or of tickets into the public messages that people wrote, in order."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.core.text import well_formed
from supportgate_dagster.importers import advice
from supportgate_dagster.importers.chats import words_in
from supportgate_dagster.importers.columns import AUTHOR_COLUMNS
from supportgate_dagster.importers.dates import parse_dates
from supportgate_dagster.importers.markers import marked_rows
from supportgate_dagster.importers.own_text import BY_MAIL, own_text
from supportgate_dagster.importers.table_files import SAMPLED, HistoryFile, read_cells
from supportgate_dagster.importers.tickets import Findings
from supportgate_dagster.storage.cells import (
    BOOLEANS,
    fold,
    match_choices,
    parse_booleans,
    parse_choices,
    parse_ids,
    parse_numbers,
    refuse,
    without_null_words,
)
from supportgate_dagster.storage.headers import tidy

VISIBILITY = dict.fromkeys(("public", "everyone", "all", "external"), "true") | dict.fromkeys(
    ("private", "internal", "agents", "agents_only", "staff", "staff_only", "team"), "false"
)
CHANNELS = {"email": "mail", "e-mail": "mail", "mail": "mail", "chat": "chat", "live chat": "chat"}
ROLE_NAMES = {
    "customer": "customer user end_user client contact visitor requester caller lead inbound incoming in",
    "agent": "agent admin support staff operator brand company representative teammate outbound outgoing out",
    "bot": "bot chatbot system automation agent_bot activity",
    "note": "note internal private internal_note private_note",
}
CHAT_ROLES = {"assistant": "agent", "gpt": "agent", "human": "customer"} | dict.fromkeys(
    ("tool", "function", "developer"), "bot"
)
# Columns of yes and no that serve as the role, and whether yes means the customer.
FLAGS = dict.fromkeys(("incoming", "inbound", "is_customer", "from_customer"), True)
FLAGS |= dict.fromkeys(("outgoing", "is_agent", "is_staff"), False)


def read_messages(
    files: Sequence[HistoryFile], settings: HistorySettings, findings: Findings
) -> pd.DataFrame:
    """Their own text, by conversation and turn."""
    parsed = [read_rows(file, settings, findings).assign(file=number) for number, file in enumerate(files)]
    messages = _without_repeats(pd.concat(parsed).rename_axis("row").reset_index(), files, findings.skipped)
    by_conversation = messages.conversation_id
    # A column orders a conversation only where all its messages have it. Otherwise the file's order stands.
    for column in ("turn", "created_at"):
        has_gaps = messages[column].isna().groupby(by_conversation).transform("any")
        messages[f"by_{column}"] = messages[column].mask(has_gaps)
    messages = messages.sort_values(
        ["conversation_id", "by_turn", "by_created_at", "file", "row"], kind="stable"
    )
    messages["turn"] = messages.groupby("conversation_id").cumcount() + 1
    messages["message_id"] = messages.conversation_id + "#" + messages.turn.astype("string")
    messages = _with_ticket_columns(messages)
    # After the numbering, so that a message keeps its id whichever others are found to be automatic.
    subjects = messages.subject.where((messages.turn == 1) & (messages.role == "customer")).fillna("")
    by_mail = (messages.channel == "mail").fillna(False)
    columns = (messages.role, messages.text, messages.conversation_id, subjects, by_mail)
    texts = [
        own_text(role, body, findings, name, subject or None, BY_MAIL if is_mail else None)
        for role, body, name, subject, is_mail in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return messages.assign(text=pd.array(texts, dtype="string")).dropna(subset="text")


def _with_ticket_columns(messages: pd.DataFrame) -> pd.DataFrame:
    """What any of a conversation's rows says about it, on all of them."""

    def first(column: pd.Series) -> pd.Series:
        return column.groupby(messages.conversation_id).transform("first")

    about = {
        name: first(messages[name]) for name in ("subject", "customer", "customer_email", "channel", "tags")
    }
    wrote = first(messages.author.where(messages.role == "customer"))
    about["customer"] = about["customer"].fillna(about["customer_email"]).fillna(wrote)
    address = about["customer"].where(about["customer"].str.contains(r"\w@\w").fillna(False))
    about["customer_email"] = about["customer_email"].fillna(address)
    about["channel"] = about["channel"].mask(about["channel"].isna() & about["subject"].notna(), "mail")
    return messages.assign(**about)


def _without_repeats(
    messages: pd.DataFrame, files: Sequence[HistoryFile], skipped: Counter[str]
) -> pd.DataFrame:
    """Exports overlap. Within one file, though, a customer with no turn or time may well say "ok" twice."""
    same = ["conversation_id", "turn", "created_at", "role", "text"]
    placed = messages.turn.notna() | messages.created_at.notna()
    occurrence = messages.groupby([*same, "file"], dropna=False).cumcount().mask(placed, 0)
    distinct = messages[~messages[same].assign(occurrence=occurrence).duplicated()]
    skipped["repeated"] += len(messages) - len(distinct)
    turns = distinct.dropna(subset="turn").drop_duplicates(["conversation_id", "turn", "file"])
    if not (clashes := turns[turns.duplicated(["conversation_id", "turn"])]).empty:
        clash = clashes.iloc[0]
        raise InputError(
            f"{files[clash.file].path}, row {clash.row}: turn {clash.turn:g} of conversation "
            f"{clash.conversation_id!r} is another message in an earlier file. "
            "Give each conversation an id of its own, or remove the outdated file."
        )
    return distinct.copy()


def read_rows(
    file: HistoryFile,
    settings: HistorySettings,
    findings: Findings,
    roles: Sequence[str] = ("customer", "agent"),
) -> pd.DataFrame:
    """The messages with these roles, indexed by row. The text is still as it was written."""
    path, ignored = file.path, {tidy(name) for name in settings.ignore_columns}
    others = {
        f"{SAMPLED}{heading}": at for heading, at in file.unused.items() if tidy(heading) not in ignored
    }
    wider = replace(file, columns={**file.columns, **others}, names=(*file.names, *others))
    cells = read_cells(wider, findings.skipped)
    if file.shape == "pairs":
        cells = _as_replies(cells)
    cells["conversation_id"] = parse_ids(cells.conversation_id, path)
    refuse(
        cells.conversation_id, cells.conversation_id.isna(), path, "is empty. Fill it in, or remove the row."
    )
    cells["role"] = _read_roles(cells, file, settings, findings)
    cells["role"] = _with_marks(cells, file, _role_names(file, settings), findings)
    findings.ignored |= file.unused.keys() - findings.markers - {"ticket_hash"}

    cells["text"] = own_words(cells.text, "agent").mask(
        cells.role == "customer", own_words(cells.text, "customer")
    )
    is_kept = cells.role.isin(roles) & cells.text.notna()
    dated = cells if file.shape == "pairs" else cells[is_kept]
    rows = dated[["conversation_id", "role", "text"]].assign(
        subject=dated.subject.map(well_formed, na_action="ignore").astype("string"),
        **{name: without_null_words(dated[name]) for name in ("author", "customer", "customer_email")},
        turn=parse_numbers(dated.turn, path),
        created_at=parse_dates(dated.created_at, path, settings.date_format),
        channel=match_choices(dated.channel, CHANNELS).fillna("chat" if file.is_chat else pd.NA),
        tags=_tags(dated.tags),
    )
    reasons = cells.role[~is_kept].map(
        lambda role: {"note": "private note", "bot": "bot"}.get(role, "no text")
    )
    findings.skipped.update(reasons.tolist())
    if file.shape != "pairs":
        return rows
    questions = rows.assign(role="customer", text=own_words(cells.question, "customer")).dropna(subset="text")
    return pd.concat([questions, rows[is_kept]]).astype({"role": "string"}).sort_index(kind="stable")


def own_words(cells: pd.Series, role: str) -> pd.Series:
    """A table of traces has a model's messages in its cells, with the system prompt, as JSON."""
    is_json = cells.str.startswith(("[", "{")).fillna(False)
    return (
        cells.mask(is_json, cells[is_json].map(lambda cell: words_in(cell, role))) if is_json.any() else cells
    )


def _as_replies(cells: pd.DataFrame) -> pd.DataFrame:
    """Each ticket's row as the row of its reply. One without an id gets one from its text."""
    said = (cells.text.fillna("") + "\n" + cells.reply.fillna("")).tolist()
    digests = pd.Series(
        [hashlib.sha256(text.encode()).hexdigest()[:12] for text in said], cells.index, "string"
    )
    derived = "t-" + digests + "-" + (digests.groupby(digests).cumcount() + 1).astype("string")
    return cells.assign(
        conversation_id=cells.conversation_id.fillna(derived),
        question=cells.text.fillna(cells.subject),
        text=without_null_words(cells.reply),
        role="agent",
        turn=None,
        author=None,
    ).astype("string")


def _with_marks(
    cells: pd.DataFrame, file: HistoryFile, known: dict[str, str], findings: Findings
) -> pd.Series:
    """The roles, with `note` and `bot` wherever another column says so."""
    by_kind = match_choices(cells.kind, known).where(cells.role == "agent")
    roles = cells.role.mask(by_kind.isin(["note", "bot"]), by_kind).mask(_is_private(cells, file), "note")
    for name in cells:
        heading = name.removeprefix(SAMPLED)
        # Where a row is a whole ticket, a column can mark its reply only if the column's name says so.
        may_mark = file.shape != "pairs" or re.search(
            "reply|answer|response|visib|public", heading, re.IGNORECASE
        )
        is_unread_kind = name == "kind" and not by_kind.isin(["note", "bot"]).any()
        if not (is_unread_kind or (heading != name and may_mark)):
            continue
        if len(marks := marked_rows(heading, cells[name], roles.where(cells.text.notna(), ""), file.path)):
            roles[marks.index] = marks
            findings.markers.add(heading)
    return roles


def _is_private(cells: pd.DataFrame, file: HistoryFile) -> pd.Series:
    public = parse_booleans(match_choices(cells.is_public, VISIBILITY).fillna(cells.is_public), file.path)
    if public.any() and public.all():
        # With no "false" anywhere, a blank may be how this export writes it.
        problem = "is empty, so this may be a private note. Write true or false."
        refuse(cells.is_public, public.isna() & (cells.role == "agent"), file.path, problem)
    return ~public.fillna(True) | parse_booleans(cells.is_private, file.path).fillna(False)


def _tags(cells: pd.Series) -> pd.Series:
    """As a JSON list, from one, or from names between commas."""

    def listed(cell: str) -> str | None:
        names = [name for part in re.split(r"[,;|]", cell) if (name := part.strip("[]\"' "))]
        return json.dumps(names, ensure_ascii=False) if names else None

    cells = without_null_words(cells)
    return cells.map({cell: listed(cell) for cell in cells.dropna().unique()}).astype("string")


def _read_roles(
    cells: pd.DataFrame, file: HistoryFile, settings: HistorySettings, findings: Findings
) -> pd.Series:
    known = _role_names(file, settings)
    holds_names = (
        _heading(file) in AUTHOR_COLUMNS.split() and not match_choices(cells.role, known).eq("customer").any()
    )
    column = cells.author if file.shape == "messages" and "role" not in file.columns else cells.role
    refuse(column, column.isna(), file.path, "is empty. Fill it in, or remove the row.")
    if column.name == "role" and not holds_names:
        return parse_choices(column, file.path, known, f"is not a known role. {advice.ROLES}")
    findings.warnings.append(
        "A table has authors and no roles, so each conversation's customer, or else whoever wrote first, is "
        "taken for the customer and everyone else for the brand. Check the exchange that was read."
    )
    authors = parse_ids(column, file.path).str.casefold()
    order = (
        pd.DataFrame(
            {
                "turn": parse_numbers(cells.turn, file.path),
                "at": parse_dates(cells.created_at, file.path, settings.date_format),
            }
        )
        .sort_values(["turn", "at"], kind="stable")
        .index
    )
    is_customer = pd.Series(False, index=cells.index)
    for named in (parse_ids(cells.customer, file.path), cells.customer_email):
        is_customer |= (authors == named.str.casefold()).fillna(False)
    is_first = authors == authors[order].groupby(cells.conversation_id).transform("first")[cells.index]
    is_customer |= is_first.fillna(False) & ~is_customer.groupby(cells.conversation_id).transform("any")
    return match_choices(column, known).fillna(is_customer.map({True: "customer", False: "agent"}))


def _role_names(file: HistoryFile, settings: HistorySettings) -> dict[str, str]:
    for theirs, ours in settings.roles.items():
        if ours not in ROLE_NAMES:
            raise InputError(
                f"brand.toml: history.roles.{theirs} is {ours!r}. Its keys are the file's roles, and its "
                'values are "customer", "agent", "bot" or "note".'
            )
    known = {name: role for role, names in ROLE_NAMES.items() for name in names.split()}
    if (heading := _heading(file)) in FLAGS:
        known |= {
            word: "customer" if value == FLAGS[heading] else "agent" for word, value in BOOLEANS.items()
        }
    given = {fold(theirs): ours for theirs, ours in settings.roles.items()}
    return known | (CHAT_ROLES if file.is_chat else {}) | given


def _heading(file: HistoryFile) -> str:
    return tidy(file.header.cells[file.columns["role"]]) if "role" in file.columns else ""
