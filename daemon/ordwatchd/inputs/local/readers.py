"""Keeps every local source open and read, each on a thread of its own."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ordwatchd.config import Config, StreamConfig
from ordwatchd.formats import FORMATS, Rejected
from ordwatchd.inputs.local.device import Device
from ordwatchd.inputs.local.framing import Framing
from ordwatchd.runtime.logs import Throttle, log

REOPEN_SECONDS = 0.5
_WAIT_SECONDS = 0.2  # for bytes, between two looks at whether to stop
_MID_LINE_SECONDS = 0.05  # longer than a character takes at 300 baud
_PACED_READS = 20  # a second, under `rate`
_GATHER_SECONDS = 0.005  # after a read that emptied the device, so that single bytes add up


class Outlet(NamedTuple):
    """Where a source's messages go. Both are called on the event loop, with its name."""

    deliver: Callable[[str, list[bytes]], Coroutine[Any, Any, None]]
    """Returns once there is room for more, so that a source which can wait loses nothing."""
    interrupted: Callable[[str], None]


class ReadPlan(NamedTuple):
    """All that a reader's work depends on."""

    path: Path
    format: str
    field: str | None
    channels: int
    rate: float | None
    baud: int | None
    payload_bytes: int
    json_depth: int


class Readers:
    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet
        self._running: dict[Path, _Reader] = {}

    @property
    def all_open(self) -> bool:
        return all(reader.is_open for reader in self._running.values())

    def configure(self, config: Config) -> None:
        wanted = {e.source: _plan(e.source, e, config) for e in config.streams if e.source}
        before = self._running
        self._running = {path: r for path, r in before.items() if r.plan == wanted.get(path)}
        for path in before.keys() - self._running.keys():
            before[path].stop()
        for path in wanted.keys() - self._running.keys():
            self._running[path] = _Reader(wanted[path], self._outlet, before.get(path))
            self._running[path].start()

    def stop(self) -> None:
        for reader in self._running.values():
            reader.stop()


def _plan(path: Path, entry: StreamConfig, config: Config) -> ReadPlan:
    how = (entry.format, entry.field, entry.channels, entry.rate, entry.baud)
    return ReadPlan(path, *how, config.limits.payload_bytes, config.limits.json_depth)


class _Reader(threading.Thread):
    """It begins once the reader that it replaces has ended, so that they share no bytes."""

    def __init__(self, plan: ReadPlan, outlet: Outlet, replaced: "_Reader | None") -> None:
        super().__init__(name=f"read {plan.path}", daemon=True)
        self.plan, self._outlet, self._replaced = plan, outlet, replaced
        self._format = FORMATS[plan.format]
        self._decoder = self._format.decoder(plan.field, plan.json_depth)
        self._loop = asyncio.get_running_loop()
        self._stopping, self._trouble = threading.Event(), Throttle()
        self._due = 0.0
        self.is_open = False

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        if self._replaced:
            self._replaced.join()
            self._replaced = None
        with suppress(RuntimeError, CancelledError):  # the event loop has ended
            while not self._stopping.is_set():
                try:
                    self._read_until_lost()
                except OSError as error:
                    message = "%s: cannot be read: %s; retrying"
                    self._trouble.warn(error.errno, message, self.plan.path, error.strerror)
                if self.is_open:
                    self.is_open = False
                    self._loop.call_soon_threadsafe(self._outlet.interrupted, str(self.plan.path))
                self._stopping.wait(REOPEN_SECONDS)

    def _read_until_lost(self) -> None:
        plan = self.plan
        framing = Framing(self._format, plan.channels, plan.payload_bytes)
        device = Device(plan.path, plan.baud)
        try:
            self.is_open, opened, heard = True, time.monotonic(), False
            while not self._stopping.wait(max(self._due - time.monotonic(), 0)):
                data = device.read(self._most_bytes(), _WAIT_SECONDS)
                if data:
                    if not heard:
                        heard = True
                        log.info("%s: reading", plan.path)
                        self._trouble.reset()
                        # A port that sends at once may have been opened in the middle of a line.
                        at_once = time.monotonic() < opened + _MID_LINE_SECONDS
                        framing.skip_line = device.is_serial and at_once
                    self._pass_on(framing.cut(data), _GATHER_SECONDS * device.is_drained)
                elif data is not None and device.is_pipe:
                    self._pass_on(framing.end(), 0)
                    # The next writer may be there already, so the pipe is never without a reader.
                    ended, device = device, Device(plan.path, plan.baud)
                    ended.close()
                elif data is not None:
                    raise OSError(0, "it has ended")
        finally:
            device.close()

    def _most_bytes(self) -> int:
        most = self.plan.payload_bytes // 2  # leaves room for what the last read left over
        if self.plan.rate is None:
            return most
        samples = self.plan.rate * self.plan.channels / _PACED_READS
        return min(math.ceil(samples * self._format.sample_bits / 8), most)

    def _pass_on(self, messages: list[bytes], pause: float) -> None:
        if self.plan.rate:
            samples = sum(map(self._samples_in, messages)) / self.plan.channels
            # A late read is made up for, but a pause of the source earns it no burst.
            self._due = max(self._due, time.monotonic() - 1 / _PACED_READS)
            self._due += samples / self.plan.rate
        else:
            self._due = time.monotonic() + pause
        if messages:
            delivery = self._outlet.deliver(str(self.plan.path), messages)
            asyncio.run_coroutine_threadsafe(delivery, self._loop).result()

    def _samples_in(self, message: bytes) -> int:
        try:
            return self._decoder.count(self._decoder.decode(message))
        except Rejected:
            return 1  # so that nonsense is not read without a limit
