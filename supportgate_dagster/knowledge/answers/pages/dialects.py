"""Renders Markdown as HTML, with the additions of MDX, Docusaurus, Mintlify, MkDocs, GitBook and Hugo.

They write the same few components in different ways: callouts, labelled panels, and steps. Each becomes
plain HTML. A variable or a condition stays as it is written, so that the guard against blanks sees it.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import escape
from typing import Any

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.knowledge.answers.pages.lines import CALLOUTS

markdown_it = deferred("markdown_it")

PANELS = {"tab", "tabitem", "accordion", "accordionitem", "expandable", "expand", "details", "collapse"}
BOXES = {"hint", "callout", "admonition", "alert", "notice", "aside"}
MEDIA = {"figure", "img", "image", "video", "youtube", "vimeo", "icon", "embed", "file", "toc"}
GITBOOK = "hint|tabs?|stepper|step|code|content-ref|embed|file|columns?|updates?|raw|details|callout"

_CODE = re.compile(r"(?ms)^[ \t>]*(`{3,}|~{3,})[^`\n]*\n.*?^[ \t>]*\1[`~]*[ \t]*$|(`+)[^`\n]+\2")
_FOOTNOTE = re.compile(r"(?m)^\[\^([\w-]+)\]: *(.+(?:\n {2,}\S.*)*)")
_HELD = re.compile("\ue000(\\d+)\ue001")
_VALUE = r"""(?:"[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\})"""
_JSX = re.compile(rf"<(?P<end>/?)(?P<name>[A-Z][a-z][\w.]*)(?P<rest>(?:\s+[\w:-]+(?:={_VALUE})?)*\s*/?)>")
_LIQUID = re.compile(rf"\{{%-?\s*(?P<end>end|/)?(?P<name>{GITBOOK})(?![\w-])(?P<rest>.*?)%\}}")
_SHORTCODE = re.compile(r"\{\{[<%]\s*(?P<end>/?)\s*(?P<name>[\w/-]+)(?P<rest>[^{}]*?)[>%]\}\}")
_ATTRIBUTE = re.compile(r"""(?:([\w-]+)=\{?)?(?:"([^"]*)"|'([^']*)'|([^\s"'{}/]+))""")
_FENCE = re.compile(r"([ \t]*):{3,} *(?:\{?([\w-]+)\}?(?:\[(.*)\])?(?:\{.*\})? *(.*))?")
_INDENTED = re.compile(r"""([ \t]*)(!!!|\?\?\?\+?|===[!+]*) +(?=[\w"])([\w -]*?) *(?:"(.*)")? *""")
_MODULE = re.compile(
    r"""(?m)^import\s+(?:[\w*\s,]*(?:\{[^{}]*\})?\s*from\s+)?['"].*"""
    r"""|^export (?:const|default|function) .*(?:\n.+)*"""
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?s)\{/\*.*?\*/\}|\{--.*?--\}|\{>>.*?<<\}", ""),  # MDX's comments, and CriticMarkup's
        (r"\{~~.*?~>(.*?)~~\}|\{\+\+(.*?)\+\+\}", r"\1\2"),
        (r"""\{\{[<%]\s*(?:rel)?ref\s[^{}]*\}\}""", "page.md"),
        (r"""(?<!\{)\{:? *(?:[#.][a-zA-Z][\w-]*|(?:width|target|align|loading)=)[^{}\n]*\}""", ""),
        (r"""\{(?:" "|' ')\}""", " "),
        (r"(?m):(?:material|fontawesome|octicons|simple)-[\w-]+:|^\[TOC\][ \t]*$|^\*\[.+\]: .*", ""),
        (r"(?<![\w+])\+\+([\w-]+(?:\+[\w-]+)*)\+\+", lambda keys: keys[1].title()),
        (r"(?<![\w=])(==|\^\^)(?=\w)([^=^\n]+)(?<=\S)\1(?![\w=])", r"\2"),
        (
            rf"(?im)^([ \t]*> *)\[!({CALLOUTS})\][+-]?\s*(?:> *)?",
            lambda note: f"{note[1]}{note[2].title()}: ",
        ),
        (r"\*\*\\\n[ \t]*(?=[^*\n]+\*\*[ \t]*(?:\n|$))(?<!\S\*\*\\\n)", "**"),  # bold that opens with a break
        (r"(?m)^(\w.*)\n\n?: +(?=\S)", r"<dl><dt>\1</dt></dl>\n\n"),
        (r"(?m)^([ \t]*)(.*</summary>)[ \t]*(?:\n|(?=\S))", r"\1\2\n\n"),
        (r"(?m)^([ \t]*)(</details>)[ \t]*$", r"\1\2\n"),
    )
]
# Marks that exports write where CommonMark does not read them.
_LEFTOVERS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\*)\*\*(?!\*| [^*\n]* \*\*)([^*\n]+)\*\*(?!\*)", r"<strong>\1</strong>"),
        (r"~~[^~\n]+~~|(?<=\w[:.])\*\*(?=\s|</)", ""),
        (r"!\[[^\]\n]*\]\([^)\n]*\)", "<img>"),
        (r"\[([^\]\n]*)\]\(((?:https?://|mailto:|/)[^\s\"<>]*?)\)(?![^\s<]*\))", r'<a href="\2">\1</a>'),
        (r"(?<!\b[A-Z]:)\\(?=\s*(?:</(?:p|li|h\d|strong|em|td)>|<[ou]l))", ""),
        (r"<p><span[^>]*>[\w ]{1,12}</span></p>\n(?=<pre>)", ""),  # the name of a code block's language
    )
]


def markdown_html(markdown: str) -> str:
    code: list[str] = []

    def hold(found: re.Match[str]) -> str:
        code.append(found[0])
        return f"\ue000{len(code) - 1}\ue001"

    prose = _with_footnotes_in_place(_CODE.sub(hold, markdown.replace("\ue000", "")))
    for pattern, replacement in _REWRITES:
        prose = pattern.sub(replacement, prose)
    plain = "\n".join(_fenced_and_indented(_MODULE.sub("", prose)))
    for syntax in (_JSX, _LIQUID, _SHORTCODE):
        plain = _with_tags_replaced(plain, syntax)
    # A component's content is indented at will, so there an indent does not mean code.
    renderer = _renderer(indents_are_code=plain == prose and "<details" not in prose)
    html = renderer.render(_HELD.sub(lambda held: code[int(held[1])], plain))
    parts = re.split(r"(?s)((?<=<code).*?</code>)", html)
    for pattern, replacement in _LEFTOVERS:
        parts[::2] = [pattern.sub(replacement, part) for part in parts[::2]]
    return "".join(parts)


def _with_footnotes_in_place(markdown: str) -> str:
    """A reply may quote a sentence without the end of its page."""
    notes = dict(_FOOTNOTE.findall(markdown))
    return re.sub(
        r"\[\^([\w-]+)\]",
        lambda mark: f" ({' '.join(notes[mark[1]].split())})" if mark[1] in notes else mark[0],
        _FOOTNOTE.sub("", markdown),
    )


@cache
def _renderer(indents_are_code: bool) -> Any:
    renderer = markdown_it.MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    return renderer if indents_are_code else renderer.disable("code")


def _panel(label: str) -> str:
    return f"<details><summary>{_renderer(True).renderInline(label)}</summary>"


def _callout(kind: str, title: str) -> str:
    is_said = re.fullmatch(CALLOUTS, kind) and kind not in ("info", "success", "check")
    label = re.sub(r"[*`]", "", title) or (kind.title() if is_said else "Note")
    return f'<aside data-callout="{escape(label)}">'


def _fenced_and_indented(markdown: str) -> Iterator[str]:
    """Docusaurus closes `:::note` with `:::`. MkDocs' `!!!`, `???` and `===` end with their indent."""
    fenced: list[str] = []
    indented: list[tuple[int, str, str]] = []  # where each was opened, its indent now, and its end tag
    for row in markdown.split("\n"):
        width = len(row.expandtabs(4)) - len(row.expandtabs(4).lstrip())
        while indented and row.strip() and width <= indented[-1][0]:
            yield "\n{}{}\n".format(*indented.pop()[1:])
        if indented:
            row = " " * max(width - 4 * len(indented), 0) + row.lstrip()
        if block := _INDENTED.fullmatch(row):
            indent, mark, kind, title = block.groups("")
            is_callout = mark == "!!!" or not title
            indented.append((width, indent.expandtabs(4), "</aside>" if is_callout else "</details>"))
            yield f"\n{indent}{_callout(kind.lower(), title) if is_callout else _panel(title)}\n"
        elif (fence := _FENCE.fullmatch(row)) and fence[2]:
            kind, title = fence[2].lower(), fence[3] or fence[4]
            fenced.append("</details>" if kind in PANELS else "</aside>")
            yield f"\n{fence[1]}{_panel(title) if kind in PANELS else _callout(kind, title)}\n"
        elif fence:
            yield f"\n{fence[1]}{fenced.pop() if fenced else ''}\n"
        else:
            yield row


def _with_tags_replaced(markdown: str, syntax: re.Pattern[str]) -> str:
    closed = {tag["name"].lower() for tag in syntax.finditer(markdown) if tag["end"]}

    def replaced(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        before = markdown[markdown.rfind("\n", 0, tag.start()) + 1 : tag.start()]
        is_empty = name not in closed or tag["rest"].endswith("/")
        said = {key or "": "".join(value) for key, *value in reversed(_ATTRIBUTE.findall(tag["rest"]))}
        if is_empty and name == "icon" and before.strip():  # in a sentence, it names what to press
            return escape(re.sub(r"[-_]", " ", said.get("icon") or said.get("name") or said.get("", "")))
        if is_empty and name in MEDIA:
            return "<img>"
        if is_empty and syntax is _JSX and not tag["rest"].endswith("/"):
            return tag[0]  # a blank, such as <Name>
        opening, closing = _component(name, said, has_steps="step" in closed)
        if is_empty and not opening:  # a value or a snippet that is kept elsewhere
            return "{{" + tag["name"] + "}}" if before.strip() or name in ("snippet", "include") else ""
        html = closing if tag["end"] else opening + closing * is_empty
        indent = re.sub(r"\S", " ", re.findall(r"^\s*(?:(?:[-*]|\d+\.) +)?", before)[0])
        return f"\n\n{indent}{html}\n\n{indent}" if html else ""

    return syntax.sub(replaced, markdown)


def _component(name: str, said: dict[str, str], has_steps: bool) -> tuple[str, str]:
    """The HTML that opens it and closes it. `said` has its attributes, and an unnamed one under ""."""
    title = next(filter(None, map(said.get, ("title", "label", "summary", "header", "tabName"))), "")
    if name in PANELS:
        return _panel(title or said.get("name") or said.get("value") or said.get("", "")), "</details>"
    if name in BOXES or re.fullmatch(CALLOUTS, name):
        kind = next(filter(None, map(said.get, ("style", "type", "color", ""))), name)
        return _callout("note" if kind == "hint" else kind.lower(), title), "</aside>"
    if name in ("steps", "stepper") and has_steps:
        return "<ol>", "</ol>"
    if name == "step":
        return f"<li><p>{escape(title)}</p>", "</li>"
    if name == "card":
        return f'<div><p><a href="{escape(said.get("href", ""))}">{escape(title)}</a></p>', "</div>"
    if name in ("paramfield", "responsefield"):
        return f"<div><p>{escape(next(iter(reversed(said.values())), ''))}:</p>", "</div>"
    if name in ("tabs", "tabpane", "accordiongroup", "cardgroup", "codegroup", "frame", "steps", "columns"):
        return "<div>", "</div>"
    return "", ""
