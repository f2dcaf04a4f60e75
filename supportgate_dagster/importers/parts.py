"""Joins a reply that was sent in numbered parts ("1/2", "2:", "(cont)") into one text."""

import re
from collections.abc import Sequence

HANDLES = re.compile(r"(?:(?:@\w+|__[a-z]+__)\s+){0,50}")
TAIL_CHARS = 120

_SIGNATURE = r"(?:[\^*/~]|[-–] ?)[A-Za-z]{1,15}"
# One digit on each side, and nothing that would make it a date or an amount: "24/7" and "1/2/18" are neither.
_FRACTION = r"[(\[]?(?<![\w/$£€])(?P<number>[1-9])(?: ?/ ?| of )[2-9](?![\w/])[)\]]?"
_NUMBER_FIRST = (re.compile(rf"{_FRACTION}[.:]?\s*"), re.compile(r"\(?(?P<number>[1-9])[:.)/]\s+"))
_NUMBER_LAST = re.compile(rf">?{_FRACTION}\.?(?=(?:\s*{_SIGNATURE})?(?:\s+https?://\S+)?\s*$)")
_CONTINUED = re.compile(r"[(\[]cont(?:inued|'?d)?\.{0,3}[)\]]", re.IGNORECASE)
_SIGNED = re.compile(rf"(?<!\S){_SIGNATURE}$")


def split_handles(text: str) -> tuple[str, str]:
    """The handles that a tweet starts with, and the rest."""
    end = match.end() if (match := HANDLES.match(text)) else 0
    return text[:end], text[end:]


def is_part(text: str) -> bool:
    return _number(split_handles(text)[1])[0] is not None or bool(_CONTINUED.search(text))


def join_parts(texts: Sequence[str]) -> str:
    """One reply from messages in the order they were sent. Only the first keeps its leading handles.

    A number in a single message stays, since "1/2 price" or "on 3/4" is just text. Messages without markers
    each keep a line of their own.
    """
    if len(texts) == 1:
        return texts[0]
    bodies = [split_handles(text)[1] for text in texts]
    numbered = [_number(body) for body in bodies]
    numbers = [number for number, _ in numbered if number is not None]
    in_parts = len(set(numbers)) == len(numbers) > 1
    if in_parts:
        # The numbered parts change places among themselves; any other message stays where it was.
        in_order = iter(sorted((number, body) for number, body in numbered if number is not None))
        bodies = [body if number is None else next(in_order)[1] for number, body in numbered]
    elif len(numbers) == 1 and any(_stands_alone(bodies[place], place + 1) for place in (0, 1)):
        in_parts, bodies = True, [body for _, body in numbered]  # one of two parts often goes unnumbered
    if any(_CONTINUED.search(body) for body in bodies):
        in_parts, bodies = True, [_CONTINUED.sub("", body).strip() for body in bodies]
    handles = split_handles(texts[0])[0]
    if not in_parts:
        return handles + "\n".join(dict.fromkeys(bodies))
    leading = [_without_ending(body, last=bodies[-1]) for body in bodies[:-1]]
    return handles + " ".join(body.lstrip(".…> ") for body in [*leading, bodies[-1]])


def _number(body: str) -> tuple[int | None, str]:
    """The part's number, and its text without it."""
    for pattern in _NUMBER_FIRST:
        if marker := pattern.match(body):
            return int(marker["number"]), body[marker.end() :]
    if marker := _last_marker(body):
        rest = f"{body[: marker.start()].rstrip()} {body[marker.end() :].strip()}"
        return int(marker["number"]), rest.strip()
    return None, body


def _stands_alone(body: str, number: int) -> bool:
    """Whether the body has this number where it cannot be part of a sentence, as it is in "due on 2/3"."""
    if marker := _last_marker(body):
        return int(marker["number"]) == number and not body[: marker.start()].rstrip()[-1:].islower()
    return number > 1 and _number(body)[0] == number


def _last_marker(body: str) -> re.Match[str] | None:
    return _NUMBER_LAST.search(body, max(len(body) - TAIL_CHARS, 0))


def _without_ending(body: str, last: str) -> str:
    """Without the dots that lead on to the next part, or a signature that the last part repeats."""
    signature = _SIGNED.search(body, max(len(body) - TAIL_CHARS, 0))
    if signature and signature[0] in last:
        body = body[: signature.start()].rstrip()
    return body.removesuffix("...").removesuffix("…").rstrip()
