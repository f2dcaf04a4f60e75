"""Where a page's links lead, and how they are shown in a mail."""

import re
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit

SOURCE_FILES = {".md", ".mdx", ".markdown"}
_TRACKING = re.compile(r"utm_\w+=|(?:fbclid|gclid|_gl|_ga)=")
_DOWNLOAD = re.compile(r"(?i)\.(?:pdf|zip|gz|docx?|xlsx?|csv|dmg|exe|msi|pkg|apk)$")


def address(href: str, page_url: str | None) -> str | None:
    """What a customer can open or write to; None for a place on the same page, or an unknown one."""
    try:
        given = urlsplit(href)
        if given.scheme == "mailto":
            return given.path
        if not given.netloc and (not given.path or PurePosixPath(given.path).suffix in SOURCE_FILES):
            return None
        target = urlsplit(urljoin(page_url or "", href))
    except ValueError:
        return None
    query = "&".join(pair for pair in target.query.split("&") if not _TRACKING.match(pair))
    target = target._replace(query=query, fragment=target.fragment.partition(":~:")[0])
    return target.geturl().replace(" ", "%20") if target.scheme in ("http", "https") else None


def is_on_site(href: str, page_url: str | None) -> bool:
    """Whether it leads to a page of the same help centre."""
    try:
        target, page = urlsplit(href), urlsplit(page_url or "")
    except ValueError:
        return False
    if target.scheme not in ("", "http", "https") or _DOWNLOAD.search(target.path):
        return False
    return target.netloc in ("", page.netloc) or is_article(href, page_url)


def is_article(href: str, page_url: str | None) -> bool:
    """Whether it is filed as this page is, as under /articles/. Old links keep a site's former hosts."""
    own = re.findall(r"/([^/]{4,})(?=/.)", re.sub(r"^\w+://[^/]*", "", page_url or ""))
    return (bool(own) and f"/{own[-1]}/" in href) or PurePosixPath(href).suffix in SOURCE_FILES
