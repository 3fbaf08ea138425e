"""Copies bytes from one pipe to another, once the samples in them have been judged."""

import os
import select
import sys
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

from ordwatch import Alarm, Monitor, Severity
from ordwatch.arrays import Samples
from ordwatchd.config import Limits
from ordwatchd.errors import TOO_SHORT, UserError
from ordwatchd.formats import Format, Rejected
from ordwatchd.inputs.local.framing import Framing
from ordwatchd.runtime.allocator import keep_scratch_memory
from ordwatchd.runtime.pipes import widen_pipe

PASSED, STOPPED = 0, 1
_READ_BYTES = 1 << 20  # enough to hide the fixed cost of a feed


class Held:
    """Bytes on their way out, each piece with the samples that it holds."""

    def __init__(self, output: BinaryIO, format: Format) -> None:
        self._output, self._format = output, format
        self._pieces: deque[tuple[memoryview, int]] = deque()
        self._samples = 0
        self.passed = 0
        """In bytes."""

    def add(self, data: memoryview, samples: int) -> None:
        self._pieces.append((data, samples))
        self._samples += samples

    def release(self, keep: int) -> None:
        """Write out all but the last `keep` samples. Text goes in the pieces that it came in."""
        word = self._format.word_bytes
        while self._pieces:
            data, samples = self._pieces[0]
            if samples > (spare := self._samples - keep):
                size = spare * self._format.sample_bits // 8 if word and spare > 0 else 0
                part = self._format.samples_in(size) or 0
                self._pieces[0] = (data[size:], samples - part)
                self._write(data[:size], part)
                break
            self._write(*self._pieces.popleft())
        self._output.flush()

    def _write(self, data: memoryview, samples: int) -> None:
        self._output.write(data)
        self._samples -= samples
        self.passed += len(data)


def gate(monitor: Monitor, format: Format, field: str | None, hold: int) -> int:
    """Copy standard input to standard output, and return the exit status."""
    keep_scratch_memory()
    widen_pipe(sys.stdin.fileno(), _READ_BYTES)
    held = Held(sys.stdout.buffer, format)
    for data, samples in _pieces(format, field, monitor.settings.profile.is_ideal):
        held.add(data, len(samples))
        if _stops(monitor.feed(samples).alarms, held):
            return STOPPED
        health = monitor.snapshot().health
        if health.judged and not health.learning:
            held.release(keep=hold)
    if _stops(monitor.finish(), held):
        return STOPPED
    if not monitor.snapshot().health.judged:
        print("gate: the input is too short to judge, so none of it was passed", file=sys.stderr)
        return TOO_SHORT
    held.release(keep=0)
    return PASSED


def _stops(alarms: list[Alarm], held: Held) -> bool:
    for alarm in alarms:
        where = f"{alarm.check} at sample {alarm.sample:,}"
        print(f"gate: {alarm.severity}: {where}: {alarm.message}", file=sys.stderr)
        if alarm.severity is Severity.CRITICAL:
            print(f"gate: stopped, having passed {held.passed:,} bytes", file=sys.stderr)
            return True
    return False


def _pieces(format: Format, field: str | None, exact: bool) -> Iterator[tuple[memoryview, Samples]]:
    """Yield every byte of the input, in pieces that end where a sample does, with their samples."""
    limits, rest = Limits(), b""
    framing, decoder = (
        Framing(format, 1, limits.payload_bytes),
        format.decoder(field, limits.json_depth, exact),
    )

    def decoded(messages: list[bytes]) -> Samples:
        parts = []
        for message in messages:
            try:
                if len(message) > limits.payload_bytes:
                    raise Rejected("too_large", f"it is over {limits.payload_bytes:,} bytes long")
                parts.append(decoder.decode(message))
            except Rejected as why:
                if why.reason != "empty":  # any other line would be passed on unjudged
                    raise UserError(f"standard input: a line is no {format}: {why}") from None
        return decoder.join(parts)

    while data := _read():
        samples, data = decoded(framing.cut(data)), rest + data
        end = len(data) - framing.waiting
        yield memoryview(data)[:end], samples
        rest = data[end:]
    if rest and format.word_bytes:
        raise UserError(f"standard input: ends inside a {format} sample; check --format")
    yield memoryview(rest), decoded(framing.end())


def _read() -> bytes:
    """Wait for some bytes, and take along all that are ready, since a pipe gives few at a time."""
    file, parts, room = sys.stdin.fileno(), [], _READ_BYTES
    while room and (data := os.read(file, room)):
        parts.append(data)
        room -= len(data)
        if not select.select([file], [], [], 0)[0]:
            break
    return b"".join(parts)
