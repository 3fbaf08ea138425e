"""Cuts a stream of bytes into what a publisher would have sent as messages."""

import math
import re

from ordwatchd.formats import Format

_LONG_LINE = 4096  # bytes. A source of numbers or hex digits need never end its line
_LINE_END = re.compile(rb"[\r\n]+")


class Framing:
    """Binary samples are cut between whole rounds of the channels, and text at line ends.

    >>> from ordwatchd.formats import FORMATS
    >>> framing = Framing(FORMATS["text"], 1, 1 << 20)
    >>> framing.cut(b"21.5\\r\\n22"), framing.cut(b".5\\n")
    ([b'21.5'], [b'22.5'])
    """

    def __init__(self, format: Format, channels: int, limit: int) -> None:
        self._format, self._limit = format, limit
        self._unit = format.word_bytes and math.lcm(format.sample_bits * channels, 8) // 8
        self._rest = b""
        self.skip_line = False
        """Set it if the bytes may begin in the middle of a line."""

    @property
    def waiting(self) -> int:
        """The last bytes that are in no message yet."""
        return len(self._rest)

    def cut(self, data: bytes) -> list[bytes]:
        data = self._rest + data
        if self._unit:
            end = len(data) - len(data) % self._unit
            self._rest = data[end:]
            return [data[:end]] if end else []
        *lines, self._rest = _LINE_END.split(data)
        if len(self._rest) > _LONG_LINE and not self._format.has_fields:
            lines += self._start_of_line()
        if self.skip_line and lines:
            lines, self.skip_line = lines[1:], False
        if len(self._rest) > self._limit:  # pass it on, for the inbox to refuse and count
            lines.append(self._rest)
            self._rest, self.skip_line = b"", True
        return list(filter(None, lines))

    def end(self) -> list[bytes]:
        """Return the last line of a writer that has finished. Part of a word is dropped."""
        rest, self._rest = self._rest, b""
        return [rest] if rest and not self._unit else []

    def _start_of_line(self) -> list[bytes]:
        """Take the whole samples from a long line that has not ended yet."""
        rest = self._rest
        end = max(map(rest.rfind, b" \t,;:")) + 1
        if not end and self._format.dtype.kind != "f":  # hex digits, in pairs
            end = len(rest) - len(rest) % 2
        self._rest = rest[end:]
        return [rest[:end]]
