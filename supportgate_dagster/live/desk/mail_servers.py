"""IMAP and SMTP connections. A password or token goes over TLS only, unless the server is on this machine."""

import imaplib
import re
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from email.message import EmailMessage
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.network import is_loopback
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.live.desk.oauth import AccessToken
from supportgate_dagster.live.desk.seam import DeniedError, DeskError, RefusedError

imapclient = deferred("imapclient")

TIMEOUT_SECONDS = 60
_BUSY = re.compile(r"\[(?:UNAVAILABLE|INUSE|LIMIT|OVERQUOTA|THROTTLED)\]")  # RFC 5530, and Gmail
# By the flags of RFC 6154, and otherwise by these names.
SPECIAL_FOLDERS = {
    "sent": ((b"\\Sent",), ("Sent", "Sent Items", "Sent Messages")),
    "drafts": ((b"\\Drafts",), ("Drafts",)),
    "archive": ((b"\\Archive", b"\\All"), ("Archive",)),
    "notes": ((), ("Supportgate",)),
}


class Download(NamedTuple):
    uid: int
    at: datetime
    flags: Sequence[bytes]
    raw: bytes


@contextmanager
def imap_errors(settings: DeskSettings) -> Iterator[None]:
    try:
        yield
    except (OSError, imaplib.IMAP4.abort) as error:
        raise DeskError(f"{settings.url} cannot be reached: {error}") from error
    except imaplib.IMAP4.error as error:
        is_login = isinstance(error, imapclient.exceptions.LoginError) and not _BUSY.search(str(error))
        raise (DeniedError if is_login else RefusedError)(f"{settings.url} refused: {error}") from error


def open_imap(settings: DeskSettings, token: AccessToken | None) -> Any:
    url, tls = urlsplit(settings.url), ssl.create_default_context
    secure = url.scheme == "imaps"
    client = imapclient.IMAPClient(
        url.hostname, url.port, ssl=secure, ssl_context=tls() if secure else None, timeout=TIMEOUT_SECONDS
    )
    client.normalise_times = False
    if not secure and not is_loopback(settings.url):
        client.starttls(tls())
    if token:
        with token.in_use() as access:
            client.oauth2_login(settings.login, access)
    else:
        client.login(settings.login, settings.secret)
    return client


def find_folders(client: Any, settings: DeskSettings) -> dict[str, str]:
    """The name of each folder that exists, by its use."""
    listed = {name: flags for flags, _, name in client.list_folders()}
    folders = {"inbox": "INBOX"}
    for use, (flags, names) in SPECIAL_FOLDERS.items():
        flagged = [name for flag in flags for name in listed if flag in listed[name]]
        named = [name for name in listed if name.removeprefix("INBOX.") in names]
        if flagged or named:
            folders[use] = [*flagged, *named][0]
    for use, name in settings.folders.items():
        if name not in listed:
            raise RefusedError(f"The mailbox has no folder {name!r}. It has {', '.join(sorted(listed))}.")
        folders[use] = name
    if missing := [use for use in ("sent", "drafts") if use not in folders]:
        raise RefusedError(f"The mailbox has no {missing[0]} folder. Name it as desk.folders.{missing[0]}.")
    return folders


def next_uid(client: Any, status: dict[bytes, Any]) -> int:
    """Of the selected folder. Some servers do not say it."""
    if b"UIDNEXT" in status:
        return int(status[b"UIDNEXT"])
    return int(max(client.search(["UID", "*"]) if status[b"EXISTS"] else (), default=0)) + 1


def fetch(client: Any, uids: Sequence[int], part: str) -> Iterator[Download]:
    """The mails that still exist. One whose `part` the server will not give comes without its content."""
    about = ["FLAGS", "INTERNALDATE"]
    try:
        found = client.fetch(uids, [*about, part])
    except Exception as error:
        if isinstance(error, OSError | imaplib.IMAP4.abort) or _BUSY.search(str(error)):
            raise
        if len(uids) > 1:
            yield from (mail for uid in uids for mail in fetch(client, [uid], part))
            return
        found = client.fetch(uids, about)  # if this fails too, the fault is not the mail's
    for uid in uids:
        if b"INTERNALDATE" in found.get(uid, ()):
            raw = next((value for name, value in found[uid].items() if name.startswith(b"BODY[")), None)
            if (at := found[uid][b"INTERNALDATE"]) is None:  # it is no date
                at, raw = datetime.now(UTC), None
            yield Download(uid, at.astimezone(UTC), found[uid].get(b"FLAGS", ()), raw or b"")


def open_smtp(settings: DeskSettings, token: AccessToken | None) -> smtplib.SMTP:
    url, tls = urlsplit(settings.smtp_url or ""), ssl.create_default_context
    host, name = url.hostname or "", settings.own_address.partition("@")[2]
    try:
        if url.scheme == "smtps":
            server: smtplib.SMTP = smtplib.SMTP_SSL(
                host, url.port or 465, name, timeout=TIMEOUT_SECONDS, context=tls()
            )
        else:
            server = smtplib.SMTP(host, url.port or 587, name, timeout=TIMEOUT_SECONDS)
            if not is_loopback(url.geturl()):
                server.starttls(context=tls())
        server.ehlo()
        if token:
            with token.in_use() as access:
                login = f"user={settings.login}\1auth=Bearer {access}\1\1"
                # A challenge is the server's account of a failure, and wants an empty answer.
                server.auth("XOAUTH2", lambda challenge=None: login if challenge is None else "")
        elif server.has_extn("auth"):
            server.login(settings.login, settings.secret)
    except OSError as error:
        raise RefusedError(f"{settings.smtp_url} cannot be used: {error}") from error
    return server


def submit(settings: DeskSettings, token: AccessToken | None, mail: EmailMessage, recipient: str) -> None:
    with closing(open_smtp(settings, token)) as server:
        try:
            server.send_message(mail, settings.own_address, [recipient])
        except (
            smtplib.SMTPResponseException,
            smtplib.SMTPRecipientsRefused,
            smtplib.SMTPNotSupportedError,
        ) as error:
            # The server's own words may name the customer.
            raise RefusedError(f"{settings.smtp_url} refused the mail ({type(error).__name__}).") from error
        except OSError as error:
            raise DeskError(f"{settings.smtp_url} broke off: {error}") from error
