"""Who is who in an export whose posts name their author only by an id. It is filled before any is read."""

from dataclasses import dataclass, field
from datetime import datetime

from supportgate_dagster.importers.exports.fields import Record, at, moment, records, text

STAFF_ROLES = ("agent", "admin")
CUSTOMER_ROLES = ("end-user", "end_user", "end user")


def is_person(record: Record) -> bool:
    return "id" in record and (record.get("role") in STAFF_ROLES + CUSTOMER_ROLES or "email" in record)


def author_of(post: Record) -> str | None:
    return text(post.get("author_id"), at(post, "author", "id"))


def requester_of(ticket: Record) -> str | None:
    return text(ticket.get("requester_id"), at(ticket, "requester", "id"))


@dataclass
class People:
    is_staff: dict[str, bool] = field(default_factory=dict)  # where the export says so
    emails: dict[str, str] = field(default_factory=dict)
    assignees: set[str] = field(default_factory=set)
    requesters: dict[str, str] = field(default_factory=dict)  # by ticket
    first_posts: dict[str, tuple[datetime | None, str | None]] = field(default_factory=dict)  # when, by whom
    only_ticket: dict[str, str | None] = field(default_factory=dict)  # by author; None if there are several

    def add_person(self, person: Record) -> None:
        if name := text(person.get("id")):
            if (role := str(person.get("role")).lower()) in STAFF_ROLES + CUSTOMER_ROLES:
                self.is_staff[name] = role in STAFF_ROLES
            if email := text(person.get("email")):
                self.emails[name] = email

    def add_ticket(self, ticket: Record) -> None:
        name, comments = str(ticket["id"]), records(ticket.get("comments"))
        named = [ticket.get(key) for key in ("requester", "submitter", "assignee")]
        named += [comment.get("author") for comment in comments]
        for person in records([*named, *records(ticket.get("users")), *records(ticket.get("collaborator"))]):
            self.add_person(person)
        if assignee := text(ticket.get("assignee_id"), at(ticket, "assignee", "id")):
            self.assignees.add(assignee)
        if requester := requester_of(ticket):
            self.requesters[name] = requester
        for comment in comments:
            author, time = author_of(comment), moment(comment.get("created_at"))
            earliest = self.first_posts.setdefault(name, (time, author))[0]
            if time and earliest and time < earliest:
                self.first_posts[name] = time, author
            if author and self.only_ticket.setdefault(author, name) != name:
                self.only_ticket[author] = None

    def requester(self, ticket: str) -> str | None:
        """Where the export does not say, whoever wrote first, unless they are known as staff."""
        first = self.first_posts.get(ticket, (None, None))[1]
        return self.requesters.get(ticket) or (None if self.is_staff.get(first or "") else first)
