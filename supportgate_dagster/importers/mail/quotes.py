"""Separates what a mail's author typed from the earlier messages that it quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from supportgate_dagster.importers.mail.quote_headers import QuoteHeader, header_at, next_filled

_MARK = re.compile(r"\s{0,3}> ?")
# ">:(" is a face, and ">5 days" a number.
_NOT_A_MARK = re.compile(r"\s{0,3}>(?:[:;=._<]|[$€£]?\d)")
# An export that removed the line breaks leaves these in the middle of a line.
_BURIED_HEADER = re.compile(
    r"(?<=[^\s>-]) +(?=-{4,} ?(?:Original Message|Forwarded message)"
    r"|From: [^\n:]{3,100} (?:Sent|Date): "
    r"|On (?:\w{3,9},? ){0,2}\d[^\n]{3,30}\d:\d\d[^\n]{1,120} wrote:)"
)
_BURIED_BODY = re.compile(
    r"(?m)(^-{4,} ?(?:Original Message|Forwarded message) ?-{4,}|^On [^\n]{9,180} wrote:) +"
)
_BURIED_LABEL = re.compile(r" (?=(?:Sent|Date|To|Subject): )")


@dataclass
class Split:
    own: list[str] = field(default_factory=list)  # above, between and below the quoted lines
    quoted: list[str] = field(default_factory=list)  # with one level of `>` taken off
    header: QuoteHeader | None = None
    unmarked: bool = False  # the quote has no `>`, so nothing shows where it ends or what was typed into it


def lines_of(text: str) -> list[str]:
    if text.count("\n") < 2 and ("wrote:" in text or "---" in text or "From: " in text):
        text = _BURIED_BODY.sub("\\1\n", _BURIED_HEADER.sub("\n", text))
        text = _BURIED_LABEL.sub("\n", text) if "\nFrom: " in text else text
    return text.split("\n")


def split_quotes(lines: Sequence[str], keep_pasted: bool) -> Split:
    """With `keep_pasted`, `>` lines that the author introduces ("The app says:") are the author's."""
    split, stripped = Split(), [line.strip() for line in lines]
    at = run_start = 0
    while at < len(lines):
        if _is_marked(lines[at]):
            end = next((end for end in range(at, len(lines)) if not _is_marked(lines[end])), len(lines))
            block = [_MARK.sub("", line, count=1) for line in lines[at:end]]
            inner = _opening_header(block)
            if keep_pasted and not split.header and not inner and _introduced(stripped, at):
                split.own += block
            else:
                if inner and not split.header and not split.quoted:
                    split.header, block = inner, block[inner.end :]
                split.quoted += block
                split.own.append("")
            at = run_start = end
        elif header := header_at(stripped, at, narrates=keep_pasted):
            del split.own[len(split.own) - (at - max(header.start, run_start)) :]
            below = next_filled(stripped, header.end)
            if split.header and split.quoted:
                split.quoted += lines[max(header.start, run_start) : header.end]
            else:
                split.header = header
            if below >= len(lines) or not _is_marked(lines[below]):
                split.quoted += lines[header.end :]
                split.unmarked = True
                break
            at = run_start = header.end
        else:
            split.own.append(lines[at])
            at += 1
    return split


def _is_marked(line: str) -> bool:
    return bool(_MARK.match(line)) and not _NOT_A_MARK.match(line)


def _opening_header(block: Sequence[str]) -> QuoteHeader | None:
    """Apple Mail and Hotmail put the header inside the quote."""
    top = [line.strip() for line in block[:50]]
    return header_at(top, next_filled(top, 0))


def _introduced(stripped: Sequence[str], at: int) -> bool:
    return next((line for line in reversed(stripped[max(at - 3, 0) : at]) if line), "").endswith(":")
