"""The commands that messages quote in backticks, made to work as they are when pasted."""

import re

QUOTED_COMMAND = re.compile(r"`(supportgate (?![^`]*--home)[^`\n]+)`")


def with_home(text: str, home_option: str) -> str:
    """`home_option` is `Home.option`.

    >>> with_home("Try `supportgate run acme`.", " --home /srv/sg")
    'Try `supportgate run acme --home /srv/sg`.'
    """
    return QUOTED_COMMAND.sub(lambda command: f"`{command[1]}{home_option}`", text)
