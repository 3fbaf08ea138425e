"""Keeps the last blocks of a stream, so that pictures cost nothing until they are asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ordwatch.arrays import Ints, Samples
from ordwatch.health.check import Context
from ordwatch.health.features.batch import Batch
from ordwatch.health.features.cutting import BLOCK, FRAME
from ordwatch.health.pictures.drawing import draw
from ordwatch.health.pictures.results import Pictures
from ordwatch.health.results import Alarm

_SUDDEN = ("stuck", "stuck_bit")  # these fire within a block or two, so earlier ones are healthy


class Album:
    def __init__(self, dtype: np.dtype[Any]) -> None:
        # Two frames show before and after an alarm. Wide samples get one, to spare memory.
        self._ring = np.empty(((2 if dtype.itemsize <= 2 else 1) * FRAME // BLOCK, BLOCK), dtype)
        self._blocks = self._end = 0
        self._due: int | None = None  # the count of blocks at which the last alarm is in the middle
        self._at_alarm: tuple[Samples, int] | None = None
        self._onset = 0  # the count of blocks before the last sudden fault
        self._before: Samples | None = None
        self._leader: str | None = None  # the first check to fire. If it does again, it had cleared

    def add(self, batch: Batch, alarms: Sequence[Alarm]) -> None:
        """Take a batch, and the alarms that it raised, in order."""
        blocks, ends = batch.blocks, batch.block_ends
        for alarm in alarms:
            before = self._blocks + int(np.searchsorted(ends, alarm.sample))
            if self._due is None or before >= self._due:
                self._due = before + len(self._ring) // 2
            if alarm.check in _SUDDEN:
                self._onset = before
            if self._leader in (None, alarm.check):
                self._leader = alarm.check
                self._before = self._well_before(blocks[: before - self._blocks])
        if self._due is not None and 0 < (missing := self._due - self._blocks) <= len(blocks):
            self._keep(blocks[:missing], ends[:missing])
            self._at_alarm, self._due = self._latest(self._onset), None
            blocks, ends = blocks[missing:], ends[missing:]
        self._keep(blocks, ends)

    def pictures(self, context: Context, loop: int, at_alarm: bool) -> Pictures | None:
        """`loop` is the length of the loop that the stream is known to be in, or 0."""
        if not self._blocks:
            return None
        if not at_alarm:
            return draw(*self._latest(), context, loop)
        kept = self._at_alarm if self._due is None else None
        return draw(*(kept or self._latest(self._onset)), context, loop, self._before)

    def _keep(self, blocks: Samples, ends: Ints) -> None:
        if len(blocks):
            self._blocks, self._end = self._blocks + len(blocks), int(ends[-1]) + 1
            last = blocks[-len(self._ring) :]
            self._ring[np.arange(self._blocks - len(last), self._blocks) % len(self._ring)] = last

    def _well_before(self, blocks: Samples) -> Samples | None:
        """Return the older half of what is kept once `blocks` are: a fault precedes its alarm."""
        room = len(self._ring)
        kept = np.concatenate([self._latest()[0].reshape(-1, BLOCK), blocks[-room:]])[-room:]
        return kept[: len(kept) // 2].flatten() if len(kept) > 1 else None

    def _latest(self, since: int = 0) -> tuple[Samples, int]:
        first = max(self._blocks - len(self._ring), min(since, self._blocks - 1), 0)
        rows = np.arange(first, self._blocks) % len(self._ring)
        return self._ring[rows].reshape(-1), self._end
