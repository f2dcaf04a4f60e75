"""Lays HTML out as the lines that its reader sees."""

import re
from dataclasses import dataclass, replace
from typing import Any

from supportgate_dagster.knowledge.answers.pages import links, tables
from supportgate_dagster.knowledge.answers.pages.lines import Line

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = {"p", "div", "section", "article", "main", "header", "footer", "address", "aside", "blockquote"}
BLOCKS |= {"figure", "hr", "table", "caption", "tr", "td", "th", "dl", "dd", "center", "details", "nav"}
UNSEEN = {"head", "title", "style", "script", "template", "figcaption", "select", "noscript"}
STRUCK = {"del", "s", "strike"}
PICTURES = {"img", "svg", "video", "audio", "iframe", "object"}
LONG_ADDRESS = 60

_UNSEEN_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|line-through")
_UNSEEN_CLASS = re.compile(
    r"(?i)(?:^|[\s_-])(?:strike(?:through)?|line-through|headerlink|hash-link)(?:\s|$)"
    r"|(?:image|img|wp|media|figure)[_-]+caption"
)
_BOLD_STYLE = re.compile(r"(?i)font-weight\s*:\s*(?:bold|[6-9]00)")
_CALLOUT_CLASS = re.compile(r"(?i)admonition|callout|\b(?:alert|note|hint|tip|warning)\b")
_FILE_NAME = re.compile(r"(?i)\.\w{3,4}$|^(?:image|img|picture|screen ?shot|untitled)|_|\d{4}")
_TICK = re.compile(r"(?i)(?<![a-z])(?:(check(?:mark)?|tick|yes)|cross|times|xmark|close|no)(?![a-z])")
_ICON = re.compile(r"\s*[\U0001f4c0-\U0001f517]\ufe0f?\s*")  # a page, a book or a chain before a link
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u00ad\u2060"))


@dataclass(frozen=True, slots=True)
class _Style:
    """What an element passes down to those inside it."""

    depth: int = 0
    floor: int = 0  # the level of the accordion's or tab's label that it is under
    heading: int = 0
    bold: bool = False
    italic: bool = False
    link: str | None = None
    in_callout: bool = False
    in_cell: bool = False
    in_step: bool = False


def lay_out(element: Any, url: str | None, keeps_breaks: bool = False) -> list[Line]:
    """With `keeps_breaks`, a line break in the source is one on the page."""
    page = _Page(url, keeps_breaks)
    page.children(element, _Style())
    page.end_line()
    return page.lines


class _Page:
    def __init__(self, url: str | None, keeps_breaks: bool = False) -> None:
        self.url, self.keeps_breaks = url, keeps_breaks
        self.lines: list[Line] = []
        self.line = Line()
        self.runs: list[tuple[str, _Style]] = []  # the line's text so far
        self.label = ""  # of a callout, which goes before its first words
        self.level = 1  # of the last heading
        self.shown: set[str] = set()  # the addresses given since then

    def children(self, element: Any, style: _Style) -> None:
        self.write(element.text, style)
        for child in element:
            if isinstance(child.tag, str) and not _is_unseen(child):
                self.element(child, _inside(child, style))
            self.write(child.tail, style)

    def element(self, element: Any, style: _Style) -> None:
        tag = element.tag
        if tag == "br":
            self.end_line(is_break=True)
        elif tag in PICTURES or (tag in ("i", "span") and style.in_cell and _is_icon(element)):
            self.picture(element, style)
        elif tag == "a" and element.get("href"):
            self.link(element, style)
        elif tag in HEADINGS or tag in ("summary", "dt"):
            self.heading(element, style)
        elif tag in ("ul", "ol"):
            self.items(element, style)
        elif tag == "pre":
            self.code(element, style)
        elif tag == "table" and not tables.is_layout(element):
            self.table(element, style)
        elif tag in BLOCKS or tag == "li":
            self.block(element, style)
        else:
            self.children(element, style)

    def block(self, element: Any, style: _Style) -> None:
        self.end_line()
        level, self.label = self.level, element.get("data-callout", self.label)
        if element.tag in ("details", "dl"):
            self.children(element, replace(style, floor=level + 1))
            self.level = level
        else:
            self.children(element, style)
        self.end_line()
        if element.get("data-callout"):
            self.label = ""

    def heading(self, element: Any, style: _Style) -> None:
        if style.heading or element.xpath("details"):
            self.children(element, style)
            return
        self.end_line()
        if element.tag in HEADINGS:
            level = max(int(element.tag[1]), style.floor + 1)
        else:
            level = style.floor or self.level + 1
        if element.text_content().strip() and not (style.depth or style.in_cell or style.in_callout):
            self.level, self.shown = level, set()
            style = replace(style, heading=level)
        self.children(element, style)
        self.end_line()

    def items(self, element: Any, style: _Style) -> None:
        self.end_line()
        start = element.get("start", "")
        number, is_first = int(start[:6]) if start.isdecimal() else 1, True
        inside = replace(style, depth=style.depth + 1, in_step=style.in_step or element.tag == "ol")
        for item in element:
            if not isinstance(item.tag, str) or _is_unseen(item):
                continue
            if item.tag != "li":  # editors put a nested list or a note beside its item
                self.element(item, _inside(item, inside))
            elif item.xpath("details") and element.tag == "ul":
                self.block(item, style)
            else:
                number = int(item.get("value")[:6]) if item.get("value", "").isdecimal() else number
                self.line = Line(opens_list=is_first, bullet=element.tag == "ul")
                self.line.number = None if self.line.bullet else number
                count = len(self.lines)
                self.block(item, _inside(item, inside))
                if any(line.text for line in self.lines[count:]):
                    number, is_first = number + 1, False
            self.end_line()
            self.line = Line()

    def code(self, element: Any, style: _Style) -> None:
        self.end_line()
        for line_break in element.iter("br"):
            line_break.tail = "\n" + (line_break.tail or "")
        if (text := element.text_content().strip("\n").rstrip()).strip():
            self.lines.append(replace(self.line, text=text, code=True, depth=style.depth))
            self.line = Line()

    def table(self, element: Any, style: _Style) -> None:
        self.end_line()
        for caption in element.xpath("caption"):
            self.block(caption, style)
        for place, row in enumerate(tables.sentences(element, self.cell)):
            self.lines.append(Line(row, depth=style.depth + 1, bullet=True, opens_list=not place))

    def cell(self, element: Any) -> tables.Cell:
        page = _Page(self.url)
        if not _is_unseen(element):
            page.children(element, _Style(in_cell=True))
        page.end_line()
        text, lines = "", [line for line in page.lines if line.text]
        for line in lines:
            gap = " " if not text or text[-1] in ".:;,!?" or line.number else ", "
            text += gap + (f"{line.number}. " if line.number else "") + " ".join(line.text.split())
        is_marked = element.tag == "th" or element.xpath("ancestor::thead | h1 | h2 | h3 | h4 | h5 | h6")
        return tables.Cell(text.strip(), bool(is_marked) or all(line.bold for line in lines))

    def picture(self, element: Any, style: _Style) -> None:
        """A picture that stands for a word, in a cell or within a sentence, is read as that word."""
        said = element.xpath("normalize-space((@alt | @aria-label | @title | title)[normalize-space()])")
        word = "" if _FILE_NAME.search(said) or len(said.split()) > 3 else said
        before = self.runs[-1][0].rstrip() if self.runs else ""
        is_in_sentence = before[-1:].isalpha() and (element.tail or "").strip()
        if style.in_cell and not element.xpath("normalize-space(ancestor::*[self::td or self::th][1])"):
            name = f"{element.get('src', '').rpartition('/')[2]} {element.get('class', '')}"
            tick = _TICK.search(name)
            self.write(word or (("Yes" if tick[1] else "No") if tick else "(picture)"), style)
        elif word and (is_in_sentence or (style.in_cell and element.tag == "svg")):
            self.write(word, style)
        else:
            self.line.picture = said

    def link(self, element: Any, style: _Style) -> None:
        href = element.get("href").strip()
        label = " ".join(element.text_content().split())
        if element.text and (icon := _ICON.match(element.text)):
            element.text = " " + element.text[icon.end() :]
        self.runs[-2:] = [(" " if _ICON.fullmatch(text) else text, of) for text, of in self.runs[-2:]]
        style = replace(style, link=href)
        if href.startswith("#") and not re.search(r"\w", label):  # a heading's link to itself
            return
        self.children(element, style)
        address = links.address(href, self.url)
        if not address or address in self.shown or style.heading or not label:
            return
        # A long link to further reading would bury a step, and its label names the article.
        is_aside = style.in_step and len(label.split()) > 2 and links.is_article(href, self.url)
        if address.split("//")[-1].rstrip("/") in label or (is_aside and len(address) > LONG_ADDRESS):
            return
        if not label.startswith(("http://", "https://")):
            self.shown.add(address)
            self.write(f" ({address})", style)

    def write(self, text: str | None, style: _Style) -> None:
        for place, piece in enumerate((text or "").split("\n") if self.keeps_breaks else [text or ""]):
            if place:
                self.end_line(is_break=True)
            if piece.strip() and self.line.picture is not None and not self.runs:
                self.end_line(is_break=True)
            if piece.strip() or (piece and self.runs):
                self.runs.append((piece, style))

    def end_line(self, is_break: bool = False) -> None:
        text = " ".join("".join(piece for piece, _ in self.runs).translate(_INVISIBLE).split())
        runs, self.runs = self.runs, []
        if not text:
            if self.line.picture is not None:
                self.lines.append(Line(picture=self.line.picture))
            self.line.picture, self.line.follows_break = None, False
            return
        styles = [style for piece, style in runs if re.search(r"\w", piece)] or [runs[0][1]]
        line, first = self.line, styles[0]
        line.level, line.depth, line.in_callout = first.heading, first.depth, first.in_callout
        line.bold, line.italic = all(each.bold for each in styles), all(each.italic for each in styles)
        if all(each.link for each in styles):
            line.links = tuple(dict.fromkeys(each.link or "" for each in styles))
        if self.label and line.is_item:
            self.lines.append(Line(f"{self.label}:", depth=line.depth - 1, in_callout=True))
        elif self.label and not text.casefold().startswith(self.label.casefold()):
            text = f"{self.label}{'' if self.label[-1] in '.:!?' else ':'} {text}"
        line.text, self.label = text, ""
        self.lines.append(line)
        self.line = Line(follows_break=is_break and not line.level)


def _is_unseen(element: Any) -> bool:
    if element.tag in UNSEEN or element.tag in STRUCK:
        return True
    return bool(element.attrib) and bool(
        element.get("hidden") not in (None, "until-found")
        or _UNSEEN_STYLE.search(element.get("style", ""))
        or _UNSEEN_CLASS.search(element.get("class", ""))
    )


def _is_icon(element: Any) -> bool:
    is_named = element.get("aria-label") or element.get("title") or _TICK.search(element.get("class", ""))
    return bool(is_named) and not len(element) and not (element.text or "").strip()


def _inside(element: Any, style: _Style) -> _Style:
    css = element.get("style", "")
    if (element.tag in ("b", "strong") and "normal" not in css) or _BOLD_STYLE.search(css):
        return replace(style, bold=True)
    if element.tag in ("i", "em"):
        return replace(style, italic=True)
    is_box = element.tag in ("div", "p") and _CALLOUT_CLASS.search(element.get("class", ""))
    if is_box or element.tag in ("blockquote", "aside"):
        return replace(style, in_callout=True)
    return style
