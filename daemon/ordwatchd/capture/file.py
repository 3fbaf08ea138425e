"""A file or pipe that is read once from its start, with a look ahead."""

import codecs
import importlib
import io
import json
import os
import re
import select
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from ordwatchd.errors import UserError
from ordwatchd.formats import Rejected
from ordwatchd.runtime.pipes import widen_pipe

BLOCK_BYTES = 1 << 20
PIPE_BYTES = 1 << 18  # four times the usual, so a fast writer costs fewer reads
MAX_LINE = 1 << 20  # characters: thousands of columns
# Noise hardly compresses, so only a small file, such as a dead source's, may unpack to much more.
FREELY_UNPACKED_BYTES = 1 << 28
MAX_EXPANSION = 100
HEAD_BYTES = 1 << 18  # what a layout is recognised from: far more than any instrument's header
TEXT_BYTES = 1 << 17  # text is parsed in pieces that stay in the processor's cache
_LIVE_SECONDS = 1.0
_EXPLAINED = (OSError, ValueError, NotImplementedError)  # have messages for users
_ROW_END = re.compile(rb"[\d}\]][ \t,;]?\r?\n")


@dataclass
class Skipped:
    """A table's lines that gave no sample. Those among the data are counted as it is read."""

    header_lines: int = 0
    rows: int = 0
    rejected: int = 0
    """Those of `rows` that are messages which the daemon would reject."""
    first_rejection: str = ""

    def reject(self, line: int, rejection: Rejected) -> None:
        self.rows += 1
        if rejection.reason != "empty":
            self.rejected += 1
            self.first_rejection = self.first_rejection or f"line {line}: {rejection}"

    def describe(self) -> str:
        """Say what was skipped, if anything: a spoilt first value may pass for a heading."""
        parts = []
        if self.header_lines:
            parts.append(f"{counted(self.header_lines, 'line')} of header")
        if self.rejected:
            parts.append(f"{counted(self.rejected, 'rejected message')} ({self.first_rejection})")
        if others := self.rows - self.rejected:
            parts.append(
                f"{counted(others, 'row')} among the data: empty, a comment, or without the value. "
                "If a sample is missing there, write NaN"
            )
        return ", and ".join(parts)


class CaptureFile:
    """`size` is None for a pipe or device. `position` counts the bytes handed out.

    If such a source is `live`, its first samples are not held back to learn more of its layout.
    """

    lines_above = 0  # those that --skip-rows has dropped
    _on_disk = False

    def __init__(self, path: str | Path, live: bool = False) -> None:
        piped = str(path) == "-"
        self.name = "standard input" if piped else printable(str(path))
        try:
            stream = io.FileIO(sys.stdin.fileno() if piped else path, closefd=not piped)
            status = os.fstat(stream.fileno())
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}") from None
        widen_pipe(stream.fileno(), PIPE_BYTES)
        regular = stat.S_ISREG(status.st_mode) and status.st_size > 0
        self._open = ExitStack()
        self._start(str(path), stream, status.st_size - stream.tell() if regular else None)
        self.live, self._on_disk = live and not regular, regular

    def _start(self, path: str, stream: Any, size: int | None) -> None:
        self.path, self.size, self.live = path, size, False
        self.suffix = suffix_of(path)
        self.position = 0
        self._stream, self._ahead = stream, b""
        self._origin = 0 if size is None else stream.tell()
        self.closing(stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def error(self, problem: str, line: int | None = None) -> UserError:
        place = f"line {line + self.lines_above}: " if line else ""
        return UserError(f"{self.name}: {place}{problem}")

    def close(self) -> None:
        self._open.close()

    def closing(self, resource: Any) -> None:
        """Close `resource` with this file."""
        self._open.callback(resource.close)

    def require_bounded(self, unpacked: int) -> None:
        if unpacked > max(FREELY_UNPACKED_BYTES, MAX_EXPANSION * (self.size or self.position)):
            raise self.error(
                f"unpacks to over {FREELY_UNPACKED_BYTES >> 20} MiB and {MAX_EXPANSION} times "
                "its size; if that is right, unpack it first"
            )

    @contextmanager
    def reading_as(self, kind: str) -> Iterator[None]:
        """Surround a library's call. On a damaged file, it may raise anything."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            cause = printable(str(error)[:100]) if isinstance(error, _EXPLAINED) else ""
            problem = f"cannot be read as {kind}: it is damaged, truncated or something else"
            raise self.error(f"{problem} ({cause})" if cause else problem) from None

    def library(self, name: str) -> Any:
        try:
            return importlib.import_module(name)
        except ImportError:
            raise self.error(f"needs {name}; run: pip install 'ordwatch[formats]'") from None

    def seekable(self) -> IO[bytes]:
        """Return a stream that can be read in any order. The rest of any other is copied.

        A file in an archive can seek too, but each step back would unpack it from its start.
        """
        if not self._on_disk:
            start = self.position
            with self.reading_as("a temporary copy"):
                copy = tempfile.TemporaryFile()  # noqa: SIM115
                self.closing(copy)
                while data := self.read_some(BLOCK_BYTES):
                    copy.write(data)
            self._stream, self._origin, self.size = copy, -start, self.position
            self.position, self._on_disk = start, True
        self._stream.seek(self._origin + self.position)
        self._ahead = b""
        stream: IO[bytes] = self._stream
        return stream

    def arrived(self, limit: int) -> bytes:
        """Like `peek`, but a live source is waited on for one byte only."""
        if self.live:
            self._ahead = self._ahead or self._pull(limit)
            return self._ahead[:limit]
        return self.peek(limit)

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
        """Go to `position`, which in a pipe must be among the bytes that `peek` has kept."""
        if 0 <= position - self.position <= len(self._ahead):
            self._ahead = self._ahead[position - self.position :]
        else:
            self._stream.seek(self._origin + position)
            self._ahead = b""
        self.position = position

    @cached_property
    def head(self) -> tuple[str, bool]:
        """The start of the file as text, and whether that is all of it."""
        size = self._await_rows() if self.live else HEAD_BYTES
        head = self.peek(size)
        whole = len(head) < size
        return self._decoder().decode(head, whole), whole

    def text(self) -> Iterator[str]:
        """Yield the file as text in pieces, with every kind of line end as a newline."""
        decoder = self._decoder()
        while data := self.read_some(TEXT_BYTES):
            yield decoder.decode(data)
        yield decoder.decode(b"", True)

    def _await_rows(self) -> int:
        """Return the bytes to look at: up to a line that ends in a number, and a moment more."""
        deadline = time.monotonic() + _LIVE_SECONDS
        while len(self._ahead) < HEAD_BYTES:
            wait = deadline - time.monotonic()
            if _ROW_END.search(self._ahead) and not (
                wait > 0 and select.select([self._stream], [], [], wait)[0]
            ):
                return len(self._ahead)
            if not (data := self._pull(HEAD_BYTES - len(self._ahead))):
                break
            self._ahead += data
        return HEAD_BYTES

    def _decoder(self) -> io.IncrementalNewlineDecoder:
        # UTF-8, or what a byte-order mark says. Numbers are ASCII, so a stray byte can only spoil
        # a name.
        start = self._ahead[:4] if self.live else self.peek(4)
        decoder = codecs.getincrementaldecoder(json.detect_encoding(start))("replace")
        return io.IncrementalNewlineDecoder(decoder, translate=True)

    def _pull(self, limit: int) -> bytes:
        try:
            return bytes(self._stream.read(limit))
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}") from None


def suffix_of(path: str | Path) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def cut_after(pieces: Iterator[str], separators: str, limit: int) -> Iterator[str]:
    """Recut text so that each piece but the last ends with one of `separators`.

    A stretch longer than `limit` with no separator comes out as it is, for the caller to refuse.

    >>> list(cut_after(iter(["a,b", "c,d"]), ",", 9))
    ['a,', 'bc,', 'd']
    """
    rest = ""
    for piece in pieces:
        end = max(map(piece.rfind, separators)) + 1
        if end or len(rest) > limit:
            yield rest + piece[:end]
            rest = ""
        rest += piece[end:]
    if rest:
        yield rest


def printable(text: str) -> str:
    """Keep a user's text from steering the terminal or breaking a one-line message."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
