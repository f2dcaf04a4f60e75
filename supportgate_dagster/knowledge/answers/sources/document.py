"""A PDF or a Word document, which is one answer."""

import re
from pathlib import Path

from supportgate_dagster.knowledge.answers import fields
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.markup import article_of, parse_html
from supportgate_dagster.knowledge.answers.sources import pdf, word

UNREADABLE = "cannot be read as answers"


def read(path: Path, default_id: str) -> ApprovedAnswer:
    """One that cannot be read is left out, with the cause. Its id keeps the suffix, since a page and its
    printed copy often share a name."""
    given = {"id": default_id + path.suffix.lower(), "title": re.sub(r"[-_]+", " ", path.stem)}
    try:
        html = pdf.html_of(path) if path.suffix.lower() == ".pdf" else word.html_of(path)
    except Exception as error:  # both libraries raise errors of every kind for a damaged file
        cause = str(error)[:100] or "it is damaged, or has a password"
        return ApprovedAnswer(given["id"], given["title"], "", left_out=f"{UNREADABLE} ({cause})")
    return fields.described_page(given, article_of(parse_html(html), None), str(path))
