"""How to mend a history's settings: by a key of brand.toml, or by a flag while `add` has made none."""

COLUMNS = 'Name its columns under [history.columns] in brand.toml, as text = "Body"'
ROLES = "Map it to customer, agent, bot or note under [history.roles] in brand.toml."
DATE_FORMAT = 'set history.date_format in brand.toml, as "%d/%m/%Y %H:%M".'
MARKER = (
    'If it does, set kind = "{column}" under [history.columns] in brand.toml, and "{value}" = "note" under '
    "[history.roles] for each value that means a note. If not, list it in history.ignore_columns."
)
ACCOUNT = "Give --account, or set history.account in brand.toml."

_FOR_ADD = {
    COLUMNS: "Name its columns with --column, as --column text=Body",
    ROLES: "Map it to customer, agent, bot or note with --role, as --role Assistant=bot.",
    DATE_FORMAT: "give --date-format, as --date-format '%d/%m/%Y %H:%M'.",
    'set kind = "': 'give --column kind="',
    '" under [history.columns] in brand.toml, and "': '", and --role "',
    '" = "note" under [history.roles]': '"=note',
    "list it in history.ignore_columns": "name it with --ignore-column",
    ACCOUNT: "Give --account.",
    "brand.toml: history.columns": "--column",
    "brand.toml: history.roles.": "--role ",
    "brand.toml: history.date_format": "--date-format",
    "history.columns in brand.toml": "--column",
    "history.addresses in brand.toml": "--address",
}


def for_add(message: str) -> str:
    """The message with flags in place of the keys of a `brand.toml` that does not exist."""
    for setting, flag in _FOR_ADD.items():
        message = message.replace(setting, flag)
    return message
