"""HTML and Markdown as an answer's text: plain, but for the marks of headings and list items."""

import re
from dataclasses import dataclass
from typing import Any

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.text import unescape
from supportgate_dagster.importers.mail.markup import looks_like_html
from supportgate_dagster.knowledge.answers.pages.dialects import markdown_html
from supportgate_dagster.knowledge.answers.pages.layout import lay_out
from supportgate_dagster.knowledge.answers.pages.lines import written
from supportgate_dagster.knowledge.answers.pages.tidying import is_index, tidied, titled
from supportgate_dagster.knowledge.answers.pages.widgets import unfold

lxml_html = deferred("lxml.html")

_BRACKETED_WORDS = re.compile(r"<([^\W\d][\w ]{0,40})>")
_LAID_OUT = re.compile(r"(?i)<(?:p|div|br|li|tr|h[1-6])[\s/>]")
# lxml parses these, also from an entity such as `&#11;`, and then refuses to move a text that has one.
_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BRACKETED_ADDRESS = re.compile(r"<(?=(?:https?://|mailto:|[\w.+-]{1,64}@)[^\s<>]{1,2000}>)")


@dataclass(frozen=True)
class Article:
    title: str | None
    text: str
    is_index: bool  # it only links to other pages


def parse_html(html: str) -> Any:
    """A blank such as `<first name>` stays as text: dropped as a tag, it would leave a hole unseen."""

    def keep(bracketed: re.Match[str]) -> str:
        tag = bracketed[1].split()[0].lower()
        is_tag = tag in lxml_html.defs.empty_tags or tag in ("p", "li", "html", "body") or f"</{tag}" in lower
        return bracketed[0] if is_tag else f"&lt;{bracketed[1]}&gt;"

    lower = html.lower()
    data = _BRACKETED_WORDS.sub(keep, _BRACKETED_ADDRESS.sub("&lt;", html)).encode()
    root = lxml_html.document_fromstring(data + b"<p></p>", lxml_html.HTMLParser(encoding="utf-8"))
    for element in root.iter():
        if _CONTROL.search(element.text or ""):
            element.text = _CONTROL.sub(" ", element.text)
        if _CONTROL.search(element.tail or ""):
            element.tail = _CONTROL.sub(" ", element.tail)
    return root


def article_of(element: Any, url: str | None, title: str | None = None) -> Article:
    """Links are made absolute with the page's own `url`; without one, a relative link keeps its label."""
    unfold(element)
    title, lines = titled(lay_out(element, url), title)
    lines = tidied(lines, url)
    return Article(title, written(lines), is_index(lines, url))


def from_html(html: str | None, url: str | None = None) -> str:
    """Desks let a field hold HTML, plain text, or plain text with a link or a bold word in it."""
    html = html or ""
    if not looks_like_html(html):
        return unescape(html).strip()
    body = parse_html(html)
    unfold(body)
    return written(tidied(lay_out(body, url, keeps_breaks=not _LAID_OUT.search(html)), url))


def from_markdown(markdown: str | None, url: str | None = None) -> str:
    return from_html(f"<div>{markdown_html(markdown or '')}</div>", url)
