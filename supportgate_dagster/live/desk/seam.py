"""What a help desk's module provides. All deciding and remembering is done above it, once for all desks."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.importers.tickets import Post, Ticket

# The desk's own reasons for leaving a message to a person, beside the agent's rules.
HOLDS = {
    "taken": "A person has taken this conversation.",
    "left_earlier": "An earlier message of this conversation was left for a person.",
    "attachment": "It has an attachment, which the agent cannot read.",
    "not_addressed": "It is marked as spam, has other recipients, or was not addressed to this mailbox.",
    "own_ticket": "Its requester is our own user, whose messages cannot be told from the agent's replies.",
    "other_bot": "It is pending, which means that one of the inbox's bots has it or a person put it aside.",
    "too_old": "It is too old for an automatic reply.",
    "reply_cap": "This customer has had as many automatic replies as are allowed in 24 hours.",
    "drafts_only": "Sending is switched off at the desk.",
    "not_earned": "The reviews do not yet allow sending a reply like this one.",
    "shadow_mode": "The release is in shadow mode.",
    "paused": "Sending is paused.",
    "settings_changed": "[desk] has just changed, or brand.toml cannot be read.",
    "unwatched": "The reviews of sent replies cannot be read.",
    "no_answer": "The agent gave no answer.",
    "set_aside": "It could not be handled, so it has no draft.",
    "send_failed": "The desk did not take the reply, so nothing was sent.",
    "maybe_sent": "THIS REPLY MAY HAVE GONE OUT: sending was interrupted. It will not be tried again.",
}


class DeskError(SupportgateError):
    """The desk cannot be reached. Whether it carried out the last request is unknown."""


class RefusedError(DeskError):
    """The desk certainly did not carry out this request."""


class DeniedError(RefusedError):
    """The login is wrong, or its user may not see this."""


def is_outage(error: Exception) -> bool:
    """Whether the desk or this machine is at fault, and not the message, so that trying again can help."""
    return isinstance(error, DeskError | OSError | sqlite3.OperationalError)


def describe(error: Exception) -> str:
    """Its type and its notes. Its message may quote the customer."""
    return ", ".join([type(error).__name__, *getattr(error, "__notes__", ())])


@dataclass(frozen=True)
class Conversation:
    """A ticket as it is right now. Each post has an id, and the time at which the desk received it."""

    ticket: Ticket
    is_open: bool
    hold: str | None = None  # why only a person may answer it: a key of `HOLDS`
    version: str | None = None  # sent back with a reply, so that the desk refuses it if the ticket changed


class Changes(NamedTuple):
    conversations: list[str]
    cursor: str | None  # to go on from once these are dealt with; None until a later page


class Note(NamedTuple):
    """What a person is shown beside a message."""

    key: str  # occurs in `about`, by which the note is found again
    about: str
    draft: str | None

    @property
    def text(self) -> str:
        return f"{self.draft}\n\n---\n{self.about}" if self.draft else self.about


class Desk(Protocol):
    def check(self) -> str:
        """Log in, change nothing, and say what was found."""

    def changes(self, cursor: str | None, since: datetime) -> Iterator[Changes]:
        """The conversations that changed after the cursor, or without one since that time."""

    def history(self, conversations: Sequence[str]) -> Iterator[tuple[str, Callable[[], Ticket]]]:
        """For the last page of changes, each id with a call that reads its ticket, or one part of it.

        The reading is left to that call so that one malformed message does not stop the others.
        """

    def conversation(self, id: str) -> Conversation | None:
        """None if it was deleted, is another brand's, or is hidden from our user."""

    def leave_note(self, conversation: Conversation, post: Post, note: Note) -> None:
        """The customer must not see it."""

    def send(self, conversation: Conversation, post: Post, reply: str) -> None:
        """One attempt, never repeated unless the desk said that it did nothing."""

    def file_sent(self, conversation: Conversation, post: Post, reply: str) -> None:
        """Show people that the post is answered, where sending does not. It may be called again."""

    def close(self) -> None:
        """Drop the connection. The next call makes a new one."""
