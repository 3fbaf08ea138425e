"""Turns a delivery of messages into runs of samples, and accounts for every one that is lost."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from ordwatch.arrays import Samples
from ordwatch.channels import Splitter
from ordwatchd.config import StreamConfig
from ordwatchd.formats import FORMATS, Rejected
from ordwatchd.formats.gaps import Gaps
from ordwatchd.streams.inbox import Delivery, Dropped
from ordwatchd.streams.sequence import HEADER_BYTES, index_of
from ordwatchd.streams.view import Counters

Run = Samples | None
"""Consecutive samples, with a column for each of the topic's channels; or None for a gap."""


def samples_in(runs: list[Run]) -> int:
    return sum(len(run) for run in runs if run is not None)


class Intake:
    def __init__(self, warn: Callable[[Rejected], None]) -> None:
        self._warn = warn
        self._dropped = self._missing = 0  # over all channels
        self.failed = self._fed = 0
        self.longest_message = 0
        """In samples."""
        self._gaps = Gaps()
        self._rejected: Counter[str] = Counter()
        self._next: int | None = None  # the index that the next header should give
        self._uncounted: Dropped | None = None  # text, which only the next good message can measure
        self._splitter = Splitter(1)
        self._split_to: int | None = None  # the index that would go on with the splitter's round

    @property
    def samples(self) -> int:
        """The finite samples analysed."""
        return self._fed - self._gaps.samples

    def configure(self, entry: StreamConfig, json_depth: int) -> None:
        self._format, self._indexed = FORMATS[entry.format], entry.indexed
        self._decoder = self._format.decoder(
            entry.field, json_depth, entry.settings.profile.is_ideal
        )
        self._channel, self._channels = entry.channel or 0, entry.channels
        of_rows = ("partial_sample",) * (entry.channels > 1 and not self._indexed)
        of_header = ("malformed", "duplicate") if self._indexed else ()
        for reason in (*self._decoder.reasons, "too_large", *of_header, *of_rows):
            self._rejected[reason] += 0

    def runs(self, delivery: Delivery) -> list[Run]:
        """Return as few runs as the gaps allow, since each feed has a fixed cost."""
        self._rejected.update(delivery.rejected)
        groups = groupby(self._parts(delivery), key=lambda part: part is None)
        return [None if gap else self._join(list(group)) for gap, group in groups]

    def count(self, run: Run) -> int:
        """Note that `run` has been analysed, and return how many of its samples were not finite."""
        before = self._gaps.samples
        if run is None:
            self._gaps.mark()
        else:
            self._fed += len(run)
            self._gaps.add(run[:, self._channel])
        return self._gaps.samples - before

    def counters(self, windows: int, omega_exceedances: int) -> Counters:
        return Counters(
            samples=self.samples,
            dropped=self._dropped // self._channels + self.failed,
            missing=self._missing // self._channels + self._gaps.samples,
            gaps=self._gaps.runs,
            windows=windows,
            omega_exceedances=omega_exceedances,
            rejected=dict(self._rejected),
        )

    def _join(self, parts: list[Any]) -> Samples:
        if self._channels > 1:  # the parts are rows already
            self.longest_message = max(self.longest_message, *map(len, parts))
            return np.concatenate(parts, dtype=parts[-1].dtype, casting="unsafe")
        run = self._decoder.join(parts).reshape(-1, 1)
        if len(run) > self.longest_message:
            longest = max(map(self._decoder.count, parts))
            self.longest_message = max(self.longest_message, longest)
        return run

    def _parts(self, delivery: Delivery) -> Iterator[Any]:
        if delivery.dropped:
            self._count_dropped(delivery.dropped)
            yield None
        plain, decode = (
            not (self._indexed or self._uncounted or self._channels > 1),
            self._decoder.decode,
        )
        for payload in delivery.items:
            try:
                if payload is None or plain:
                    yield None if payload is None else decode(payload)
                else:
                    yield from self._followed(payload)
            except Rejected as rejection:
                self._rejected[rejection.reason] += 1
                self._warn(rejection)
                if rejection.gap:
                    yield None

    def _followed(self, payload: bytes) -> Iterator[Any]:
        """Decode a message that may tell of samples before it, and yield any gap first."""
        body = payload[HEADER_BYTES:] if self._indexed else payload
        if self._indexed and 0 < len(payload) < HEADER_BYTES:
            raise Rejected("malformed", "it is shorter than its index64 header")
        part = self._decoder.decode(body)
        count, index, jump = self._decoder.count(part), 0, 0
        if count % self._channels and not self._indexed:  # a lost message would swap the channels
            why = f"its {count} samples are not a multiple of {self._channels} channels"
            raise Rejected("partial_sample", f"{why}; send whole rounds, or use header: index64")
        if self._indexed:
            index = index_of(payload)
            jump, self._next = 0 if self._next is None else index - self._next, index + count
        if self._uncounted:
            self._dropped += jump if jump > 0 else _estimate(self._uncounted, count, len(body))
            self._uncounted = None
        elif jump:  # backwards, the publisher has restarted
            self._missing += max(jump, 0)
            yield None
        if self._channels == 1:
            yield part
        elif len(rows := self._rows(self._decoder.join([part]), index)):
            yield rows

    def _rows(self, samples: Samples, index: int) -> Samples:
        """Return the whole rounds. The `index` tells which channel the first sample is of."""
        end = index + len(samples)
        if index != self._split_to:
            skipped = -index % self._channels
            self._missing += len(self._splitter.waiting) + min(skipped, len(samples))
            self._splitter = Splitter(self._channels)
            samples = samples[skipped:]
        self._split_to = end if len(samples) else None
        return self._splitter.rows(samples)

    def _count_dropped(self, dropped: Dropped) -> None:
        if self._next is None:
            self._next = dropped.first_index
        if (count := self._format.samples_in(dropped.size)) is None:
            messages, size, _ = self._uncounted or Dropped(0, 0, None)
            self._uncounted = Dropped(messages + dropped.messages, size + dropped.size, None)
        else:
            self._dropped += count
            self._next = None if self._next is None else self._next + count


def _estimate(dropped: Dropped, count: int, size: int) -> int:
    """Return the samples in dropped text, given those in one message of `size` bytes.

    Decoding it would cost the very time that dropping it saves.

    >>> _estimate(Dropped(10, 75, None), 3, 7), _estimate(Dropped(10, 7000, None), 3, 7)
    (30, 3000)
    """
    like_it = size / 2 <= dropped.size / max(dropped.messages, 1) <= 2 * size
    return count * dropped.messages if like_it else round(count * dropped.size / size)
