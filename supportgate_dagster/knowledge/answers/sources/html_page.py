"""A saved web page: its article, without the site's menus. `<meta name=... content=...>` gives its fields."""

from pathlib import Path
from typing import Any

from supportgate_dagster.knowledge.answers import fields
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.markup import article_of, parse_html
from supportgate_dagster.knowledge.answers.pages.widgets import unfold
from supportgate_dagster.storage.records import read_text

FURNITURE = (
    ".//nav | .//footer | .//form[not(.//h1)] | .//header[not(ancestor::article or ancestor::main)]"
    " | .//aside[not(ancestor::article or ancestor::main) or count(.//a) > 2]"
    " | .//button[not(ancestor::p or ancestor::li or ancestor::td or parent::h2 or parent::h3 or parent::h4)]"
    " | .//*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    " | .//*[contains(@class, 'breadcrumb')][not(.//h1)]"
    " | .//header[.//h1]/*[not(descendant-or-self::h1)][not(self::p) or .//time]"  # the author and the date
)


def read(path: Path, default_id: str) -> ApprovedAnswer:
    return answer_of(parse_html(read_text(path)), default_id, str(path))


def answer_of(page: Any, default_id: str, place: str) -> ApprovedAnswer:
    def first(query: str) -> str:
        return " ".join(str(page.xpath(f"string({query})")).split())

    content = next(found[0] for tag in ("article", "main", "body", ".") if (found := page.xpath(f"//{tag}")))
    if len(page.xpath("//article")) > 1:  # a page of questions, each in an element of its own
        content = page.xpath("//main | //body")[-1]
    headings = (content.xpath(".//h1") or page.xpath("//main//h1"))[:1]
    given = {
        **{meta.get("name").lower(): meta.get("content") for meta in page.xpath("//meta[@name][@content]")},
        "title": " ".join(headings[0].text_content().split()) if headings else first("//title"),
        "url": first("//meta[@name='url']/@content")
        or first("//link[@rel='canonical']/@href")
        or first("//meta[@property='og:url']/@content"),
        "updated_at": first("//meta[@property='article:modified_time']/@content")
        or first("(//article | //main)//time/@datetime"),
        "language": first("/html/@lang"),
    }
    properties = page.xpath("//table[@class='properties']")  # Notion's, under the title
    for row in (row for table in properties for row in table.xpath(".//tr[th and td]")):
        name = fields.property_field(row.xpath("normalize-space(th)").lower())
        box = row.xpath("substring-after(td//@class[contains(., 'checkbox-')], 'checkbox-')")
        values = filter(None, map(str.strip, row.xpath("td//text()")))
        given[name] = {"on": "yes", "off": "no"}.get(box) or ", ".join(values)
    for tabs in content.xpath(".//nav[.//*[@role='tab']]"):
        tabs.tag = "div"
    unfold(content)
    for element in dict.fromkeys((*properties, *content.xpath(FURNITURE))):
        element.drop_tree()
    known = {"id": default_id, "title": Path(place).stem} | {
        name: value for name, value in given.items() if value
    }
    return fields.described_page(known, article_of(content, fields.url_in(known), known["title"]), place)
