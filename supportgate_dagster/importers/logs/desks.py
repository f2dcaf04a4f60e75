"""A bot's own turns in a help desk's export or in a table of messages, which a history sets aside."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from tempfile import TemporaryFile

import pandas as pd

from supportgate_dagster.core.settings.brand import HistorySettings
from supportgate_dagster.importers.chats import PERSON, Entry
from supportgate_dagster.importers.exports.formats import Exports
from supportgate_dagster.importers.logs.pieces import HAND_OVER, Piece
from supportgate_dagster.importers.logs.traces import UNDATED, tool_use
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.importers.message_tables import read_rows
from supportgate_dagster.importers.own_text import reads_as_acknowledgement
from supportgate_dagster.importers.recognition import Sources
from supportgate_dagster.importers.table_files import HistoryFile
from supportgate_dagster.importers.tickets import OUR_MARK, Findings, Post, Ticket
from supportgate_dagster.storage.archives import File, Scratch

KINDS = {"customer": "customer", "bot": "agent", "agent": PERSON}
# A history calls these a bot's too, since it reads none of them.
TABLE_ROLES = dict.fromkeys(("system", "tool", "function", "developer", "activity", "automation"), "note")
TABLE_ROLES |= dict.fromkeys(("assistant", "ai"), "bot")


def read(
    files: Sequence[File], settings: HistorySettings, findings: Findings, scratch: Scratch
) -> list[Piece]:
    settings = settings.model_copy(update={"roles": TABLE_ROLES | settings.roles})
    with TemporaryFile() as spool:
        sources = Sources(settings, findings, scratch, Exports(spool, findings))
        sources.add_all(files)
        tickets = [ticket for ticket, _ in sources.exports.tickets()]
        tickets += _in_tables([file for file in sources.tables if file.shape != "tweets"], settings, findings)
    found = [_piece(ticket) for ticket in _whole(tickets) if not ticket.is_spam]
    findings.skipped["without the bot"] += found.count(None)
    return [piece for piece in found if piece]


def _in_tables(
    files: Sequence[HistoryFile], settings: HistorySettings, findings: Findings
) -> Iterator[Ticket]:
    """In tables that mark no turn as a bot's, all of the brand's are."""
    tables = [read_rows(file, settings, findings, tuple(KINDS)) for file in files]
    has_bot = any((rows.role == "bot").any() for rows in tables)
    for table in tables:
        rows = table.sort_values("turn", kind="stable") if table.turn.notna().all() else table
        rows = rows if has_bot else rows.replace({"role": {"agent": "bot"}})
        posts, emails = defaultdict(list), rows.groupby("conversation_id").customer_email.first().dropna()
        for row in rows.itertuples():
            at = None if pd.isna(row.created_at) else row.created_at.to_pydatetime()
            posts[row.conversation_id].append(Post(row.role, row.text, at))
        yield from (Ticket(id_, own, customer_email=emails.get(id_)) for id_, own in posts.items())


def _whole(tickets: Iterable[Ticket]) -> Iterator[Ticket]:
    """Records with one id are parts or copies of one ticket. The latest copy of each post counts."""
    latest: dict[str, Ticket] = {}
    posts: defaultdict[str, dict[object, Post]] = defaultdict(dict)
    for ticket in tickets:
        email = ticket.customer_email or latest.get(ticket.id, ticket).customer_email
        latest[ticket.id] = replace(ticket, customer_email=email)
        for place, post in enumerate(ticket.posts):
            posts[ticket.id][post.id or (post.role, post.at or place, post.body)] = post
    for id_, ticket in latest.items():
        own = list(posts[id_].values())
        is_dated = all(post.at for post in own)
        yield replace(ticket, posts=sorted(own, key=lambda post: post.at or UNDATED) if is_dated else own)


def _piece(ticket: Ticket) -> Piece | None:
    """None where the bot said nothing. Its time is that of the bot's last turn, which decides its version."""
    entries: list[Entry] = []
    at, is_handed_over = None, False
    for post in ticket.posts:
        if post.call and not is_handed_over:
            entries += tool_use(post.call.name, post.id or "", "", post.call.result, post.call.is_error)
        if post.role not in KINDS or (post.author or "").startswith(OUR_MARK):
            continue
        mail = read_mail(
            post.body, author="customer" if post.role == "customer" else "agent", html=post.html, turns=False
        )
        text = mail.own_text.strip() or mail.text.strip()
        if not text or (post.role != "customer" and reads_as_acknowledgement(text)):
            continue
        if post.role == "agent" and not is_handed_over:
            entries += HAND_OVER
            is_handed_over = True
        at = post.at if post.role == "bot" else at
        entries.append(Entry(KINDS[post.role], text))
    if not any(entry.kind == "agent" for entry in entries):
        return None
    entries += HAND_OVER if ticket.is_handed_over and not is_handed_over else ()
    return Piece(ticket.id, tuple(entries), at, email=ticket.customer_email)
