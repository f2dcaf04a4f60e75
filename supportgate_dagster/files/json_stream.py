"""Reads JSON of any size as a stream of small documents, so that memory does not grow with the file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.archives import unpacked_limit
from supportgate_dagster.files.records import MAX_RECORD_CHARS, open_text

MAX_DEPTH = 64
MAX_WRAPPERS = 4
CHUNK_CHARS = 2**20

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _not_a_number: None)
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")


def json_documents(path: Path) -> Iterator[Any]:
    """Each line of JSON Lines, each element of a list, or the one object that the file is.

    An object too large to hold comes in pieces of its own shape: `{"tickets": [a, b]}` as
    `{"tickets": [a]}` and `{"tickets": [b]}`.
    """
    with open_text(path) as file:
        text = _Text(file, path)
        while start := text.peek():
            yield from text.elements() if start == "[" else text.pieces(MAX_WRAPPERS)


def too_deep(path: Path) -> InputError:
    return InputError(
        f"{path} is nested more than {MAX_DEPTH} levels deep, as no export is. Export it again."
    )


class _TooLargeError(InputError):
    pass


class _Text:
    """A window on the file, and a position in it."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._window, self._position, self._lines_before = "", 0, 0
        self._allowance = unpacked_limit(path.stat().st_size)

    def peek(self) -> str:
        """The next character that is not white space; empty at the end of the file."""
        while not (found := _NOT_SPACE.search(self._window, self._position)):
            self._position = len(self._window)
            if not self._read(CHUNK_CHARS):
                return ""
        self._position = found.start()
        return found[0]

    def elements(self) -> Iterator[Any]:
        for _ in self._members("[", "]"):
            yield self._value()

    def pieces(self, wrappers: int) -> Iterator[Any]:
        try:
            whole = self._value()
        except _TooLargeError:
            if not wrappers or self.peek() != "{":
                raise
        else:
            yield whole
            return
        for _ in self._members("{", "}"):
            key = str(self._value())
            self._expect(":")
            inner = ([each] for each in self.elements()) if self.peek() == "[" else self.pieces(wrappers - 1)
            yield from ({key: piece} for piece in inner)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of a list or an object."""
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._position += 1
                yield
        self._expect(closing)

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except RecursionError as error:
                raise too_deep(self._path) from error
            except ValueError as error:
                at = getattr(error, "pos", self._position)
                # Away from the window's end, an error is the file's and not the window's.
                if len(self._window) - at > 20 and "Unterminated" not in str(error):
                    raise self._invalid(at) from error
                if not self._widen():
                    raise self._invalid(len(self._window)) from error
            else:
                # A number at the window's end may go on.
                if not isinstance(value, int | float) or len(self._window) - end > 20 or not self._widen():
                    self._position = end
                    return value

    def _widen(self) -> bool:
        held = len(self._window) - self._position
        if held >= MAX_RECORD_CHARS:
            raise _TooLargeError(
                f"{self._path}, line {self._line(self._position)}: one record is longer than "
                f"{MAX_RECORD_CHARS:,} characters. Remove it, or export without attachments."
            )
        return self._read(min(max(CHUNK_CHARS, 3 * held), MAX_RECORD_CHARS - held))

    def _read(self, size: int) -> bool:
        if not (more := self._file.read(size)):
            return False
        self._allowance -= len(more)
        if self._allowance < 0:
            raise InputError(f"{self._path} unpacks to far more than an export of its size would. Unpack it.")
        self._lines_before += self._window.count("\n", 0, self._position)
        self._window, self._position = self._window[self._position :] + more, 0
        return True

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(self._position)
        self._position += 1

    def _line(self, position: int) -> int:
        return self._lines_before + self._window.count("\n", 0, position) + 1

    def _invalid(self, position: int) -> InputError:
        problem = "the JSON is cut short" if position >= len(self._window) else "not valid JSON"
        return InputError(f"{self._path}, line {self._line(position)}: {problem}. Export it again.")
