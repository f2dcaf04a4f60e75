"""Reads an XML export, one child of its root at a time, into the lists and objects that JSON would give."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, iterparse

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.headers import tidy
from supportgate_dagster.files.json_stream import MAX_DEPTH, too_deep


def xml_documents(path: Path) -> Iterator[Any]:
    """Expat loads no outside entity, and stops entities that multiply."""
    opened: list[Element] = []
    try:
        with path.open("rb") as file:
            for event, element in iterparse(file, events=("start", "end")):
                if event == "start":
                    opened.append(element)
                    if len(opened) > MAX_DEPTH:
                        raise too_deep(path)
                    continue
                opened.pop()
                if len(opened) == 1:
                    yield _value(element)
                    opened[0].clear()
    except ParseError as error:
        raise InputError(f"{path} is not valid XML ({error}). Export it again.") from error


def _value(element: Element) -> Any:
    is_repeated = len(element) > 1 and len({child.tag for child in element}) == 1
    if element.get("type") == "array" or is_repeated:
        return [_value(child) for child in element]
    return {tidy(child.tag): _value(child) for child in element} if len(element) else element.text
