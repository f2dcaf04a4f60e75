"""Keeps a folder of a site's pages up to date. A page leaves it only when the site says that it is gone."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx
import webencodings
from pydantic import BaseModel

from supportgate_dagster.core.network import proxy_options
from supportgate_dagster.core.text import well_formed
from supportgate_dagster.knowledge.answers.markup import lxml_html, parse_html
from supportgate_dagster.knowledge.answers.sites.fetching import (
    AGENT,
    REQUEST_SECONDS,
    BusyError,
    DisallowedError,
    Fetched,
    FetchError,
    Site,
)
from supportgate_dagster.knowledge.answers.sources import html_page
from supportgate_dagster.storage.files import fingerprint, read_json, write_atomically, write_json

RECHECK_SECONDS = 7 * 86_400  # a sitemap's lastmod is not always kept up
RUN_SECONDS = 30 * 60
MAX_BUSY = 8  # requests in a row
GONE = (401, 404, 410)
RECORD = ".pages.json"

_CHARSET = re.compile(rb"(?i)charset=[\"']?([\w-]+)")
_NOT_KEPT = (
    "//script | //style | //link | //input | //meta[contains(@name, 'csrf')] | //comment()[ancestor::*]"
)


class Copy(BaseModel):
    """What is known of a page from when it was last asked for."""

    url: str  # after redirects
    lastmod: str
    conditions: dict[str, str]  # the headers that ask for it only if it has changed
    checked_at: float


class Copies(BaseModel):
    pages: dict[str, Copy] = {}


@dataclass
class Update:
    changed: int = 0
    withdrawn: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Page:
    copy: Copy
    html: bytes
    wording: str  # a digest of its text


def is_sitemap(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def folder_name(sitemap: str) -> str:
    """Within the brand's folder."""
    host = re.sub(r"[^a-z0-9.]+", "-", sitemap.lower().split("/")[2].rpartition("@")[2])
    return f"sites/{host}-{fingerprint(sitemap)[:8]}"


def update(sitemap: str, folder: Path) -> Update:
    """Raises FetchError, having changed nothing, if the sitemap cannot be read."""
    record = read_json(folder / RECORD, Copies) or Copies()
    known = {url: copy for url, copy in record.pages.items() if _file(folder, url).exists()}
    options = {"headers": {"User-Agent": AGENT}, "timeout": REQUEST_SECONDS, **proxy_options(sitemap)}
    with httpx.Client(**options) as client:
        site = Site(client, sitemap)
        listed, problems = site.pages()
        listed = _once_each(listed, known, folder)
        fetched, gone = _visit(site, listed, known, problems)
    done = Update(problems=problems)
    alike = Counter(page.wording for page in fetched.values())
    for url, page in fetched.items():
        path = _file(folder, url)
        is_new = not path.exists() or path.read_bytes() != page.html
        # A notice of maintenance or a check for robots is served at every address.
        if is_new and alike[page.wording] > (1 if url in known else 2):
            problems.append(f"{url}: it has the same text as other pages")
            continue
        if is_new:
            write_atomically(path, page.html)
            done.changed += 1
        known[url] = page.copy
    if len(gone) > len(known) / 2:
        problems.insert(
            0,
            f"{len(gone)} of {len(known)} pages seem to be gone, which looks like a fault of the site, so "
            f"they are kept. If they are gone, delete {folder}",
        )
    else:
        done.withdrawn = len(gone)
        for url in gone:
            _file(folder, url).unlink()
            del known[url]
    write_json(folder / RECORD, Copies(pages=known))
    return done


def _once_each(listed: dict[str, str], known: dict[str, Copy], folder: Path) -> dict[str, str]:
    """Where a page's address is now written in another way, what is known of it moves to the new one."""
    by_file = {_file(folder, url): url for url in listed}
    for url in list(known):
        known[by_file.get(_file(folder, url), url)] = known.pop(url)
    return {url: listed[url] for url in by_file.values()}


def _visit(
    site: Site, listed: dict[str, str], known: dict[str, Copy], problems: list[str]
) -> tuple[dict[str, _Page], list[str]]:
    """The pages that were fetched, and the known ones that are gone. A page that the sitemap no longer lists
    is asked for, since the sitemap may be incomplete."""
    fetched, gone, busy, deadline = {}, [], 0, time.monotonic() + RUN_SECONDS
    due = [url for url in listed | known if _is_due(known.get(url), listed.get(url))]
    for count, url in enumerate(sorted(due, key=lambda url: known[url].checked_at if url in known else 0)):
        if busy == MAX_BUSY or time.monotonic() > deadline:
            problems.insert(0, f"the site is busy or slow, so {len(due) - count} pages wait for the next run")
            break
        try:
            answer = site.page(url, known[url].conditions if url in known else {})
            busy = 0
            if answer.status == 304 and url in known:
                known[url].lastmod, known[url].checked_at = listed.get(url, ""), time.time()
            elif page := _page(url, answer, listed, known.get(url)):
                fetched[url] = page
            elif url in known:
                gone.append(url)
            elif answer.status != 200:
                problems.append(f"{url}: it answered {answer.status}")
        except DisallowedError as error:
            gone += [url] if url in known else []
            problems.append(f"{url}: {error}")
        except FetchError as error:
            busy += isinstance(error, BusyError)
            problems.append(f"{url}: {error}")
    return fetched, gone


def _is_due(copy: Copy | None, lastmod: str | None) -> bool:
    return (
        not (copy and lastmod == copy.lastmod and lastmod) or time.time() - copy.checked_at > RECHECK_SECONDS
    )


def _page(url: str, answer: Fetched, listed: dict[str, str], before: Copy | None) -> _Page | None:
    """None for one that is gone, is now another of the pages, or is behind a sign-in."""
    has_moved = answer.url != (before.url if before else url) and answer.url != url
    if before and has_moved and answer.is_detour and b'type="password"' not in answer.body:
        raise FetchError(f"it leads to {answer.url} for now")
    if answer.status in GONE or (answer.url != url and answer.url in listed):
        return None
    kind = answer.headers.get("content-type", "text/html")
    if answer.status != 200 or "html" not in kind:
        raise FetchError(f"it answered {answer.status}" if answer.status != 200 else f"it is {kind}")
    charset = _CHARSET.search(kind.encode() + b" " + answer.body[:1024])
    encoding = webencodings.lookup(charset[1].decode() if charset else "") or webencodings.UTF8
    root = parse_html(well_formed(webencodings.decode(answer.body, encoding)[0]))
    if has_moved and root.xpath("//input[@type='password']"):
        return None
    for element in root.xpath(_NOT_KEPT):
        element.drop_tree()
    address = urlsplit(url)
    name = unquote(address.path).strip("/") + (f"?{address.query}" if address.query else "")
    stated = {"id": well_formed(name) or "index", "url": answer.url, "date": listed.get(url, "")}
    root.extend(root.makeelement("meta", {"name": key, "content": value}) for key, value in stated.items())
    html = lxml_html.tostring(root, encoding="utf-8")
    read = html_page.answer_of(root, url, url)
    if not read.text:
        raise FetchError("it has no text, unless a script writes it")
    asked = {"If-None-Match": "etag", "If-Modified-Since": "last-modified"}
    conditions = {ask: value for ask, said in asked.items() if (value := answer.headers.get(said))}
    copy = Copy(url=answer.url, lastmod=listed.get(url, ""), conditions=conditions, checked_at=time.time())
    return _Page(copy, html, fingerprint([read.title, read.text]))


def _file(folder: Path, url: str) -> Path:
    """Addresses that differ only in their scheme, in www or in a last slash are one page."""
    address = urlsplit(url)
    return folder / f"{fingerprint([unquote(address.path).strip('/'), address.query])[:16]}.html"
