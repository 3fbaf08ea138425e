"""Where a stream's messages wait for a worker, within a byte budget that all streams share."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

from ordwatchd.config import Limits
from ordwatchd.formats import Rejected
from ordwatchd.runtime.logs import Throttle
from ordwatchd.streams.sequence import HEADER_BYTES, Redeliveries, index_of

OVERHEAD = 64  # bytes that a waiting message costs beyond its payload
# A rest is divided into this many beats, and every stream's turn is put off until the next beat.
# Turns that run back to back find the caches warm.
_BEATS = 10


class Dropped(NamedTuple):
    """Messages that made way for newer ones. `size` is their bytes of samples."""

    messages: int
    size: int
    first_index: int | None


class Delivery(NamedTuple):
    """What a worker takes: what was dropped, then the payloads, with None for a gap."""

    dropped: Dropped | None
    items: list[bytes | None]
    rejected: Counter[str]
    arrival: float
    """When the newest message came."""


class Budget:
    """The bytes that may wait in all inboxes together. Its lock guards them all."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.used = 0
        self.lock = threading.Lock()
        self.trouble = Throttle()
        self.divide(1)

    def divide(self, streams: int) -> None:
        """Set what a stream may gather for a batch, so that batching alone never causes a drop."""
        self.batch_bytes = self.limits.buffered_bytes // 4 // max(streams, 1)

    def warn_of(self, label: str, rejection: Rejected) -> None:
        kind = (label, rejection.reason)
        self.trouble.warn(kind, "%s: rejected a message (%s): %s", *kind, rejection)


class Inbox:
    """The event loop puts and a worker takes. `call` asks for a worker, at a monotonic time.

    An inbox may hold as much as is still free in the budget. So one flood takes at most half,
    and any number of floods leave room for a quiet stream. Beyond that the oldest messages go,
    which keeps the analysis current and leaves each turn an unbroken run of samples.
    """

    def __init__(self, label: str, budget: Budget, call: Callable[[float], None]) -> None:
        self._label, self._budget, self._call = label, budget, call
        self._items: deque[bytes | None] = deque()
        self._dropped: Dropped | None = None
        self._rejected: Counter[str] = Counter()
        self._redeliveries: Redeliveries | None = None
        self._size = self._turn_bytes = 0
        self._arrival = self._taken = 0.0
        self.rest = 0.0
        """Seconds between turns, so that each turn's fixed cost is spread over many messages."""

    def configure(self, indexed: bool, turn_bytes: int) -> None:
        self._redeliveries = (self._redeliveries or Redeliveries()) if indexed else None
        self._turn_bytes = turn_bytes

    def put(self, payload: bytes) -> None:
        budget = self._budget
        if self._redeliveries or len(payload) > budget.limits.payload_bytes:
            try:
                self._admit(payload)
            except Rejected as rejection:
                self._reject(rejection)
                return
        with budget.lock:
            before, self._arrival = self._size, time.monotonic()
            self._append(payload)
            shed = self._size + budget.used > budget.limits.buffered_bytes and self._shed()
        if not before or before < self._batch_bytes <= self._size:
            self._call_worker()
        if shed:
            message = "%s: dropping samples, which arrive faster than they can be analysed"
            budget.trouble.warn((self._label, "dropped"), message, self._label)

    def interrupt(self) -> None:
        """Note that the connection broke. With `index64`, the next header tells what was lost."""
        if self._arrival and not self._redeliveries:
            with self._budget.lock:
                self._append_gap()
            self._call_worker()

    def take(self) -> Delivery:
        """Remove the oldest messages, as many as make one turn."""
        with self._budget.lock:
            if self._size <= self._turn_bytes:
                items = self._empty()
            else:
                items, left = [], self._size - self._turn_bytes
                while self._size > left:
                    items.append(self._pop())
            delivery = Delivery(self._dropped, items, self._rejected, self._arrival)
            self._dropped, self._rejected, self._taken = None, Counter(), time.monotonic()
        if self._size:
            self._call_worker()
        return delivery

    @property
    def is_full(self) -> bool:
        """Whether a source that can wait should."""
        return self._size >= min(2 * self._turn_bytes, self._budget.batch_bytes)

    def close(self) -> None:
        with self._budget.lock:
            self._empty()

    @property
    def _batch_bytes(self) -> int:
        return min(self._turn_bytes, self._budget.batch_bytes)

    def _call_worker(self) -> None:
        if self._size >= self._batch_bytes or not self.rest:
            self._call(self._taken)
        else:
            beat = self.rest / _BEATS
            self._call(math.ceil(max(self._taken + self.rest, time.monotonic()) / beat) * beat)

    def _admit(self, payload: bytes) -> None:
        limit = self._budget.limits.payload_bytes
        if len(payload) > limit:
            why = f"{len(payload)} bytes exceed limits.payload_bytes, {limit}"
            raise Rejected("too_large", why)
        if self._redeliveries and self._redeliveries.is_one(payload):
            raise Rejected("duplicate", "it was delivered before", gap=False)

    def _reject(self, rejection: Rejected) -> None:
        with self._budget.lock:
            self._rejected[rejection.reason] += 1
            if rejection.gap:
                self._append_gap()
        self._budget.warn_of(self._label, rejection)
        self._call_worker()

    def _append(self, item: bytes | None) -> None:
        self._items.append(item)
        size = len(item or b"") + OVERHEAD
        self._size += size
        self._budget.used += size

    def _append_gap(self) -> None:
        if not self._items or self._items[-1] is not None:
            self._append(None)

    def _pop(self) -> bytes | None:
        item = self._items.popleft()
        size = len(item or b"") + OVERHEAD
        self._size -= size
        self._budget.used -= size
        return item

    def _empty(self) -> list[bytes | None]:
        items = list(self._items)
        self._items.clear()
        self._budget.used -= self._size
        self._size = 0
        return items

    def _shed(self) -> bool:
        budget, before = self._budget, self._dropped
        header = HEADER_BYTES if self._redeliveries else 0
        # A lone message may use all that is free: it is no flood, however large.
        while self._items and (
            budget.used + (self._size if len(self._items) > 1 else 0) > budget.limits.buffered_bytes
        ):
            messages, size, index = self._dropped or Dropped(0, 0, None)
            if payload := self._pop():
                index = index_of(payload) if header and not messages else index
                messages, size = messages + 1, size + max(len(payload) - header, 0)
            self._dropped = Dropped(messages, size, index)
        return self._dropped is not before
