"""IMAP and SMTP connections. A password goes over TLS only, unless the server is on this machine."""

import imaplib
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from email.message import EmailMessage
from email.utils import parseaddr
from typing import Any
from urllib.parse import urlsplit

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.network import is_loopback
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.desk.seam import DeskError, RefusedError

imapclient = deferred("imapclient")

TIMEOUT_SECONDS = 60
# By the flags of RFC 6154, and otherwise by these names.
SPECIAL_FOLDERS = {
    "sent": ((b"\\Sent",), ("Sent", "Sent Items", "Sent Messages")),
    "drafts": ((b"\\Drafts",), ("Drafts",)),
    "archive": ((b"\\Archive", b"\\All"), ("Archive",)),
    "notes": ((), ("Supportgate",)),
}


def own_address(settings: DeskSettings) -> str:
    return parseaddr(settings.address or "")[1].lower()


@contextmanager
def imap_errors(settings: DeskSettings) -> Iterator[None]:
    try:
        yield
    except (OSError, imaplib.IMAP4.abort) as error:
        raise DeskError(f"{settings.url} cannot be reached: {error}") from error
    except imaplib.IMAP4.error as error:
        raise RefusedError(f"{settings.url} refused: {error}") from error


def open_imap(settings: DeskSettings) -> Any:
    url, password, tls = urlsplit(settings.url), settings.secret, ssl.create_default_context
    secure = url.scheme == "imaps"
    client = imapclient.IMAPClient(
        url.hostname, url.port, ssl=secure, ssl_context=tls() if secure else None, timeout=TIMEOUT_SECONDS
    )
    client.normalise_times = False
    if not secure and not is_loopback(settings.url):
        client.starttls(tls())
    client.login(settings.user or own_address(settings), password)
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


def open_smtp(settings: DeskSettings) -> smtplib.SMTP:
    url, tls = urlsplit(settings.smtp_url or ""), ssl.create_default_context
    host, name = url.hostname or "", own_address(settings).partition("@")[2]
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
        if server.has_extn("auth"):
            server.login(settings.user or own_address(settings), settings.secret)
    except OSError as error:
        raise RefusedError(f"{settings.smtp_url} cannot be used: {error}") from error
    return server


def submit(settings: DeskSettings, mail: EmailMessage, recipient: str) -> None:
    with closing(open_smtp(settings)) as server:
        try:
            server.send_message(mail, own_address(settings), [recipient])
        except (
            smtplib.SMTPResponseException,
            smtplib.SMTPRecipientsRefused,
            smtplib.SMTPNotSupportedError,
        ) as error:
            # The server's own words may name the customer.
            raise RefusedError(f"{settings.smtp_url} refused the mail ({type(error).__name__}).") from error
        except OSError as error:
            raise DeskError(f"{settings.smtp_url} broke off: {error}") from error
