"""Requests to one site: within its robots.txt, within limits of size and time, and never to another site.

Reference: sitemaps.org/protocol.html, and RFC 9309 for robots.txt.
"""

import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit

import httpx

from supportgate_dagster.core.deferred import deferred

etree, protego = deferred("lxml.etree"), deferred("protego")

AGENT = "supportgate"
MAX_PAGE_BYTES, MAX_SITEMAP_BYTES = 5 * 2**20, 50 * 2**20
MAX_PAGES, MAX_SITEMAPS, MAX_REDIRECTS = 10_000, 200, 5
REQUEST_SECONDS = 30


class FetchError(Exception):
    """It could not be fetched this time."""


class BusyError(FetchError):
    """The site did not answer, or asked to be left alone."""


class DisallowedError(FetchError):
    """The site's robots.txt excludes it."""


@dataclass(frozen=True)
class Fetched:
    url: str  # after redirects
    status: int
    headers: httpx.Headers
    body: bytes
    is_detour: bool  # a redirect on the way was a temporary one


class Site:
    def __init__(self, client: httpx.Client, sitemap: str) -> None:
        self.client, self.sitemap = client, sitemap
        self.robots = protego.Protego.parse("")
        robots = self.get(urljoin(sitemap, "/robots.txt"))
        if robots.status >= 500:
            raise FetchError(f"its robots.txt answered {robots.status}")
        if robots.status == 200:
            self.robots = protego.Protego.parse(robots.body.decode("utf-8-sig", errors="replace"))

    def has(self, url: str) -> bool:
        return _host(url) is not None and _host(url) == _host(self.sitemap)

    def pages(self) -> tuple[dict[str, str], list[str]]:
        """Each page's `lastmod`, which may be empty, and what went wrong with the sitemaps of an index."""
        pages, problems, sitemaps = dict[str, str](), [], [self.sitemap]
        for url in sitemaps:  # which grows as indexes are read
            try:
                root = self._sitemap(url)
            except FetchError as error:
                if url == self.sitemap:
                    raise
                problems.append(f"{url}: {error}")
                continue
            for entry in root.iterchildren("{*}url", "{*}sitemap"):
                place = urldefrag(entry.findtext("{*}loc", "").strip().replace("[", "%5B")).url
                if not self.has(place):
                    problems.append(f"{place}: it is on another site")
                elif etree.QName(entry).localname == "url":
                    pages[place] = entry.findtext("{*}lastmod", "").strip()
                elif place not in sitemaps:
                    sitemaps.append(place)
            if len(pages) > MAX_PAGES or len(sitemaps) > MAX_SITEMAPS:
                raise FetchError(
                    f"it lists over {MAX_PAGES:,} pages or {MAX_SITEMAPS} sitemaps; give a smaller one"
                )
        return pages, problems

    def page(self, url: str, headers: Mapping[str, str]) -> Fetched:
        time.sleep(min(self.robots.crawl_delay(AGENT) or 0, REQUEST_SECONDS))
        return self.get(url, headers, obeys_robots=True)

    def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        limit: int = MAX_PAGE_BYTES,
        obeys_robots: bool = False,
    ) -> Fetched:
        is_detour = False
        for _ in range(MAX_REDIRECTS + 1):
            if not self.has(url):
                raise FetchError(f"it leads to another site, {url}")
            if obeys_robots and not self.robots.can_fetch(url, AGENT):
                raise DisallowedError("robots.txt excludes it")
            try:
                with self.client.stream("GET", url, headers=headers) as response:
                    if response.status_code in (429, 502, 503, 504):
                        raise BusyError(f"it answered {response.status_code}")
                    if not response.has_redirect_location:
                        body = _body(response, limit)
                        return Fetched(url, response.status_code, response.headers, body, is_detour)
                    is_detour |= response.status_code not in (301, 308)
                    url = urljoin(url, response.headers["location"])
            except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
                raise BusyError(str(error) or type(error).__name__) from error
        raise FetchError("it redirects too often")

    def _sitemap(self, url: str) -> Any:
        fetched = self.get(url, limit=MAX_SITEMAP_BYTES)
        if fetched.status != 200:
            raise FetchError(f"it answered {fetched.status}")
        try:
            xml = fetched.body
            if xml.startswith(b"\x1f\x8b"):  # what is cut off at the limit is not well-formed
                xml = zlib.decompressobj(wbits=31).decompress(xml, MAX_SITEMAP_BYTES)
            root = etree.fromstring(xml.strip(), etree.XMLParser(resolve_entities=False))
        except (zlib.error, etree.XMLSyntaxError):
            root = None
        if root is None or etree.QName(root).localname not in ("urlset", "sitemapindex"):
            usual = next(iter(self.robots.sitemaps), urljoin(url, "/sitemap.xml"))
            raise FetchError("it is not a whole XML sitemap" + (f"; try {usual}" if usual != url else ""))
        return root


def _body(response: httpx.Response, limit: int) -> bytes:
    body, deadline = bytearray(), time.monotonic() + REQUEST_SECONDS
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit or time.monotonic() > deadline:
            raise FetchError(f"it is over {limit // 2**20} MB, or takes over {REQUEST_SECONDS} s")
    return bytes(body)


def _host(url: str) -> tuple[str, int | None] | None:
    """A site is the same with or without www, and over HTTP or HTTPS."""
    try:
        parts = urlsplit(url)
        port = None if parts.port in (80, 443) else parts.port
    except ValueError:
        return None
    is_web = parts.scheme in ("http", "https") and parts.hostname
    return ((parts.hostname or "").removeprefix("www."), port) if is_web else None
