"""One line an event, in a form that suits the journal or a terminal."""

import logging
import os
import queue
import re
import sys
import threading
import time
import traceback
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path

log = logging.getLogger("ordwatch")

_SYSLOG_PRIORITY = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}
_MOST_WAITING = 1 << 16  # lines: several for every stream of a large fleet. More are lost
_DRAIN_SECONDS = 2.0  # that the exit waits for them
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class _Formatter(logging.Formatter):
    def __init__(self, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def format(self, record: logging.LogRecord) -> str:
        text = record.getMessage()
        if record.exc_info and record.exc_info[1]:
            text += f": {describe(record.exc_info[1])}"
        text = one_line(text)
        if self._journal:  # it adds the time itself, and reads <N> as the priority
            return f"<{_SYSLOG_PRIORITY.get(record.levelno, 3)}>{text}"
        return f"{self.formatTime(record, '%Y-%m-%dT%H:%M:%S%z')} {record.levelname} {text}"


class _Enqueuer(QueueHandler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            self.enqueue(record)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """All lines are written before it ends, so what a command prints afterwards comes last."""
    stderr = os.fstat(sys.stderr.fileno())
    journal = os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(journal))
    # Standard error may be a file on a disk that hangs, so a thread of its own writes to it.
    waiting: queue.Queue[logging.LogRecord] = queue.Queue(_MOST_WAITING)
    QueueListener(waiting, handler).start()
    logging.basicConfig(handlers=[_Enqueuer(waiting)], level=logging.WARNING)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        logging.disable()  # other threads may still be running
        deadline = time.monotonic() + _DRAIN_SECONDS
        while waiting.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.01)


def one_line(text: str) -> str:
    """Escape control characters, so that a topic can forge no line and drive no terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def describe(error: BaseException) -> str:
    """Return an exception's type and path. Its text is left out: it may quote samples."""
    frames = traceback.extract_tb(error.__traceback__)[::-1]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[:8])
    return f"{type(error).__name__} at {places}"


class Throttle:
    """Logs each kind of trouble once a minute, and only so many kinds."""

    PERIOD = 60
    KINDS = 50

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: set[Hashable] = set()
        self._until = 0.0

    def warn(self, kind: Hashable, message: str, *arguments: object) -> None:
        with self._lock:
            if (now := time.monotonic()) > self._until:
                self._seen, self._until = set(), now + self.PERIOD
            if kind in self._seen or len(self._seen) >= self.KINDS:
                return
            self._seen.add(kind)
        log.warning(message, *arguments)

    def reset(self) -> None:
        """Note that the trouble is over, so that its return is logged at once."""
        self._until = 0.0
