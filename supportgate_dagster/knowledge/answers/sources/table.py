"""A table of answers: `text`, and optionally `id`, `title`, `url`, `intent`, `language`, `updated_at` and
`valid_until`."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from supportgate_dagster.importers.mail.markup import html_to_text, looks_like_html
from supportgate_dagster.knowledge.answers import fields
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.markup import from_html, lxml_html, parse_html
from supportgate_dagster.storage.cells import parse_ids, without_null_words
from supportgate_dagster.storage.tables import read_table

ALIASES = fields.ALIASES | {"body": "text", "content": "text", "answer": "text", "question": "title"}


def read(path: Path) -> list[ApprovedAnswer]:
    may_only_list_pages = fields.NOTION_ID.search(path.stem)
    rows = read_table(path, required=() if may_only_list_pages else ("text",), aliases=ALIASES)
    if "text" not in rows:
        return []
    rows = rows.apply(without_null_words)
    if "id" in rows:
        rows["id"] = parse_ids(rows.id, path)
    return [
        read_row({name: cell for name, cell in row.items() if isinstance(cell, str)}, f"{path}, row {number}")
        for number, row in zip(rows.index, rows.to_dict("records"), strict=True)
    ]


def pages_left_out(path: Path) -> dict[str, str]:
    """Of the pages that a Notion database lists, the titles of those that customers may not read, and why.

    A page's own file does not show a property that is empty.
    """
    rows = read_table(path, required=()) if fields.NOTION_ID.search(path.stem) else None
    if rows is None or rows.empty:
        return {}
    asked, reasons = [name for name in rows.columns if fields.is_a_choice_of_readers(name)], {}
    for row in rows.to_dict("records"):
        title, *_ = row.values()
        cells = {name: row[name] if isinstance(row[name], str) else "empty" for name in asked}
        if reason := fields.why_left_out(cells):
            reasons[title] = reason
    return reasons


def read_row(cells: Mapping[str, str], place: str) -> ApprovedAnswer:
    """A row without an id gets one from what it says, so that it keeps it when it is moved."""
    text = from_html(cells.get("text"), cells.get("url"))
    said = _words_for_id(cells["text"], cells.get("url")) if looks_like_html(cells.get("text", "")) else text
    derived = hashlib.sha256(f"{cells.get('title')}\n{said}".encode()).hexdigest()[:10]
    return fields.described({"id": f"a-{derived}", **cells}, text, place)


def _words_for_id(html: str, url: str | None) -> str:
    """Labels and reviews name a row by its id, so this must stay as it is when pages are laid out better."""
    root = parse_html(html)
    for heading in root.iter("h1", "h2", "h3", "h4", "h5", "h6"):
        if heading.text_content().strip():
            heading.text = f"{'#' * int(heading.tag[1])} {heading.text or ''}"
    for quote in root.iter("blockquote"):
        quote.tag = "div"
    for cell in root.xpath(".//td[preceding-sibling::*] | .//th[preceding-sibling::*]"):
        cell.text = f"| {cell.text or ''}"
    for link in root.xpath(".//a[@href]") if url else ():
        with suppress(ValueError):
            link.set("href", "" if link.get("href").startswith("#") else urljoin(url or "", link.get("href")))
    return html_to_text(lxml_html.tostring(root, encoding="unicode"))
