"""What every history format is read into: tickets, each with its posts as the help desk stores them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from supportgate_dagster.core.messages import ToolCall

# Only the first two reach the history. An event is a change of status, a merge notice or the like.
Role = Literal["customer", "agent", "note", "bot", "event", "unsent"]
Channel = Literal["tweets", "mail", "chat"]
OUR_MARK = "supportgate note "  # starts the `author` of a reply that supportgate itself sent


def plausible(time: datetime | None) -> datetime | None:
    """None for a broken clock's time, or for a program's "no date" such as the year 1."""
    return time if time and 1970 <= time.year < 2200 else None


class Post(NamedTuple):
    """One entry of a ticket, with its markup, quotes and signature still in it."""

    role: Role
    body: str
    at: datetime | None = None  # with its time zone
    id: str | None = None
    author: str | None = None  # the desk's id, or an address
    html: bool | None = None  # None where the format does not say
    headers: Mapping[str, str] | None = None  # of a mail
    call: ToolCall | None = None  # the action that an event reports


@dataclass(frozen=True, slots=True)
class Ticket:
    """Several with one id are parts or versions of one ticket, and are merged."""

    id: str
    posts: Sequence[Post]  # put in order by time where all have one
    subject: str | None = None
    customer: str | None = None  # the desk's id, or an address
    customer_email: str | None = None
    tags: Sequence[str] = ()
    channel: Channel | None = None
    is_spam: bool = False  # or deleted
    is_handed_over: bool = False  # by a bot, as the desk says, whether or not a person has answered yet


@dataclass
class Findings:
    """What the readers have to tell the user besides the tickets."""

    formats: Counter[str] = field(default_factory=Counter)  # files, by the name of their format
    skipped: Counter[str] = field(default_factory=Counter)  # rows and posts that were set aside, by reason
    addresses: list[str] = field(default_factory=list)  # the brand's own, as found in its mail
    ignored: set[str] = field(default_factory=set)  # columns that were not used
    markers: set[str] = field(default_factory=set)  # columns that were found to mark notes or bots
    shortened: int = 0  # customers' messages that were too long
    unreadable: list[str] = field(default_factory=list)  # where each is, and why
    warnings: list[str] = field(default_factory=list)
    full_exports: set[str] = field(default_factory=set)  # what to ask each desk for, if replies are missing

    def set_aside(self, what: str, place: str, why: object) -> None:
        """For one mail, record or message that cannot be read. It costs nothing but itself."""
        self.skipped[f"unreadable {what}"] += 1
        self.unreadable.append(f"{place}: {why}")
