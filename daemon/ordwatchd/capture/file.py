"""A file or pipe that is read once from its start, with a look ahead."""

import codecs
import io
import json
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.errors import UserError

HEAD_BYTES = 1 << 18  # what a layout is recognised from: far more than any instrument's header
TEXT_BYTES = 1 << 16  # text is parsed in pieces that stay in the processor's cache


@dataclass
class Skipped:
    """Empty rows and comments between the samples of a table, counted as it is read."""

    rows: int = 0


@dataclass
class Decoded:
    """What a reader makes of a file. `channel` says which of several signals it took."""

    dtype: np.dtype[Any]
    blocks: Iterator[Samples]
    length: int | None = None
    channel: str | None = None
    skipped: Skipped = field(default_factory=Skipped)


class CaptureFile:
    """`size` is None for a pipe or device. `position` counts the bytes handed out."""

    def __init__(self, path: str | Path) -> None:
        piped = str(path) == "-"
        self.name = "standard input" if piped else printable(str(path))
        try:
            target = sys.stdin.fileno() if piped else path
            self._stream = io.FileIO(target, closefd=not piped)
            status = os.fstat(self._stream.fileno())
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}") from None
        regular = stat.S_ISREG(status.st_mode) and status.st_size > 0
        self._origin = self._stream.tell() if regular else 0
        self.size = status.st_size - self._origin if regular else None
        self.position = 0
        self._ahead = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def error(self, problem: str, line: int | None = None) -> UserError:
        return UserError(f"{self.name}: {f'line {line}: ' if line else ''}{problem}")

    def close(self) -> None:
        self._stream.close()

    def peek(self, size: int) -> bytes:
        """Return the next `size` bytes, or all that are left, and keep them for `read`."""
        while len(self._ahead) < size and (data := self._pull(size - len(self._ahead))):
            self._ahead += data
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        """Return `size` bytes, or all that are left."""
        self.peek(size)
        return self.read_some(size)

    def read_some(self, limit: int) -> bytes:
        """Return what has arrived, so a slow device is not kept waiting; nothing at the end."""
        data, self._ahead = self._ahead[:limit] or self._pull(limit), self._ahead[limit:]
        self.position += len(data)
        return data

    def seek(self, position: int) -> None:
        self._stream.seek(self._origin + position)
        self.position, self._ahead = position, b""

    def head_text(self) -> tuple[str, bool]:
        """Return the start of the file as text, and whether that is all of it."""
        head = self.peek(HEAD_BYTES)
        whole = len(head) < HEAD_BYTES
        return self._decoder().decode(head, whole), whole

    def text(self) -> Iterator[str]:
        """Yield the file as text in pieces, with every kind of line end as a newline."""
        decoder = self._decoder()
        while data := self.read_some(TEXT_BYTES):
            yield decoder.decode(data)
        yield decoder.decode(b"", True)

    def _decoder(self) -> io.IncrementalNewlineDecoder:
        # Numbers are ASCII, so a stray byte can only spoil a name.
        decoder = codecs.getincrementaldecoder(json.detect_encoding(self.peek(4)))("replace")
        return io.IncrementalNewlineDecoder(decoder, translate=True)

    def _pull(self, limit: int) -> bytes:
        try:
            return self._stream.read(limit)
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}") from None


def cut_after(pieces: Iterator[str], separator: str, limit: int) -> Iterator[str]:
    """Recut text so that each piece but the last ends with `separator`.

    A stretch longer than `limit` with no separator comes out as it is, for the caller to refuse.

    >>> list(cut_after(iter(["a,b", "c,d"]), ",", 9))
    ['a,', 'bc,', 'd']
    """
    rest = ""
    for piece in pieces:
        end = piece.rfind(separator) + 1
        if end or len(rest) > limit:
            yield rest + piece[:end]
            rest = ""
        rest += piece[end:]
    if rest:
        yield rest


def printable(text: str) -> str:
    """Keep a user's text from steering the terminal or breaking a one-line message."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
