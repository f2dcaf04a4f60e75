"""Who wrote each row of a table: by its role, or where there is none, by its author."""

import pandas as pd

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.files.cells import (
    BOOLEANS,
    fold,
    match_choices,
    parse_choices,
    parse_ids,
    parse_numbers,
    refuse,
)
from supportgate_dagster.files.headers import tidy
from supportgate_dagster.importers import advice
from supportgate_dagster.importers.columns import AUTHOR_COLUMNS
from supportgate_dagster.importers.dates import parse_dates
from supportgate_dagster.importers.sources import HistoryFile
from supportgate_dagster.importers.tickets import Findings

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


def read_roles(
    cells: pd.DataFrame, file: HistoryFile, settings: HistorySettings, findings: Findings
) -> pd.Series:
    known = role_names(file, settings)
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


def role_names(file: HistoryFile, settings: HistorySettings) -> dict[str, str]:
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
