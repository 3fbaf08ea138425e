"""A stream's live entropy: which blocks the guessers play, and the figures that come of it."""

import statistics
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ordwatch.arrays import Samples, as_samples
from ordwatch.entropy.dark import Dark
from ordwatch.entropy.grid import find_grid
from ordwatch.entropy.guessers import Guessers
from ordwatch.entropy.guessing import guessed
from ordwatch.entropy.linear import LONGEST
from ordwatch.entropy.scores import (
    CLEARANCE,
    NO_GRID,
    RECURS,
    SCORE_COLUMNS,
    SEAMS,
    Guessed,
    Guesses,
    lowest_estimate,
)
from ordwatch.entropy.scout import SCOUT_EVERY
from ordwatch.entropy.sp800_90b.mcv import most_common_value_estimate
from ordwatch.entropy.tally import EPOCH, Tally
from ordwatch.health.features.batch import Batch
from ordwatch.health.features.cutting import BLOCK, chosen_in
from ordwatch.health.features.shapes import is_flow, tone

if TYPE_CHECKING:
    from ordwatch.health.baseline.model import Baseline

CLOSE_LOOK = 2 * EPOCH // BLOCK
"""A stream's first blocks, which are all looked at whatever the stride."""
_RECENT = EPOCH // BLOCK  # the blocks that the figures cover
# A steady source is played once in so many blocks, and more seldom if its guessers are costly.
_STEADY_PACE, _SLOWEST_PACE = 4, 8
_LATEST = 8  # blocks: if they alone leave clearly less, the figure falls at once
_CLEARLY = 0.3  # bits
_WIDEST_COUNT = 32  # the counts skip no more, or they would be too few to mean much
_GRID_EVERY = 64  # a sensor's readings: to seek their grid costs as much as all else for one
_STEADYING = 9  # blocks, whose median power no burst can move


class MeterFigures(NamedTuple):
    """The fields of `HealthReport` that a meter fills."""

    mean: float | None
    min_entropy: float | None
    min_entropy_note: str | None
    clearance: float | None
    min_entropy_mcv: float | None
    min_entropy_markov: float | None


def dark_of(baseline: "Baseline | None") -> Dark | None:
    if baseline is None:
        return None
    usual, reach = baseline.entropy, baseline.scale.reach * baseline.scale.width
    return Dark(baseline.deviation, usual.lowest if usual and usual.gridded else None, reach)


class Meter:
    """Give it a noise source's batches to `take`, or a sensor's samples to `take_readings`."""

    def __init__(self, dtype: np.dtype[Any], dark: "Baseline | None" = None) -> None:
        self._tally, self._guessers, self._dark = Tally(dtype), Guessers(), dark_of(dark)
        self._past: Samples = np.zeros(0, dtype)
        self._rows = np.zeros((0, SCORE_COLUMNS), np.float32)  # of the recent blocks
        self._numbers: list[int] = []  # of those blocks
        self._powers: deque[float] = deque(maxlen=_STEADYING)
        self._counted = self._blocks = 0
        self._played = self._scouted = -1
        self._taken = False
        self._on_grid: Callable[[], bool] | None = None
        self._figures: MeterFigures | None = None

    def take_readings(self, samples: Samples, stride: int) -> None:
        if (settled := len(samples) - (self._counted + len(samples)) % _GRID_EVERY) > 0:
            self._count(samples[:settled], stride)
            self._on_grid = cache(partial(_on_a_grid, self._tally.values()))
            samples = samples[settled:]
        self._count(samples, stride)

    def _count(self, samples: Samples, stride: int) -> None:
        """Count the next finite samples: with a `stride`, a block's worth now and then."""
        counted = self._tally.counted
        while len(samples):
            period = BLOCK * (
                1 if self._counted < CLOSE_LOOK * BLOCK else min(stride, _WIDEST_COUNT)
            )
            phase = self._counted % period
            if phase >= BLOCK:
                part = samples[: period - phase]
                self._tally.skip(len(part))
            else:
                part = samples if stride == 1 else samples[: BLOCK - phase]
                self._tally.add(part)
                self._figures = None
            self._counted, samples = self._counted + len(part), samples[len(part) :]
        if self._tally.counted != counted:  # an epoch may end among the skipped samples
            self._figures = None

    def take(self, batch: Batch, stride: int) -> Guesses | None:
        """Count a batch, and guess one block in `stride`, or all of them after a change."""
        first, origin, self._taken = self._blocks, self._counted, True
        self._blocks += len(batch.blocks)
        rows, numbers, number = [], [], first
        while (number := self._next_to_play(number, stride)) < self._blocks:
            interval = self._scouting_interval(number, stride)
            scouting = number // interval > self._scouted // interval
            if row := self._play(batch.blocks, number - first, number, stride, scouting):
                rows.append(row)
                numbers.append(number)
            if scouting:  # the count must not run ahead, or the guessers would know the future
                self._count(
                    batch.samples[self._counted - origin : (number + 1) * BLOCK - origin], stride
                )
                self._guessers.favourite, self._scouted = self._tally.commonest()[0], number
            number += 1
        self._count(batch.samples[self._counted - origin :], stride)
        if not len(batch.blocks):
            return None
        self._past = batch.blocks[-1, -LONGEST:].copy()
        table = np.array(rows, float).reshape(-1, SCORE_COLUMNS)
        if rows:
            if len(batch.seams):
                seams = np.bincount(batch.seams // BLOCK, minlength=len(batch.blocks))
                table[:, SEAMS] = seams[np.subtract(numbers, first)]
            self._numbers = [n for n in self._numbers + numbers if n > numbers[-1] - _RECENT]
            recent = np.concatenate((self._rows, table), dtype=np.float32)
            self._rows, self._figures = recent[-len(self._numbers) :].copy(), None
        return Guesses(table, batch.block_ends[[n - first for n in numbers]], BLOCK, stride)

    def gap(self) -> None:
        self._tally.gap()

    def figures(self) -> MeterFigures:
        if self._figures is None:
            tally, rows, commonest = self._tally, self._rows, self._tally.commonest()[1]
            bits, note = self._guessed(commonest)
            clearance = float(np.median(rows[:, CLEARANCE])) if self._dark and len(rows) else None
            if self._dark and bits is not None:
                # Until the clearance is known, none of the noise is known to be the source's.
                bits = None if clearance is None else self._dark.credited(bits, clearance)
                note += "; only the noise above the dark capture counts"
            recurs = commonest >= RECURS
            mcv = most_common_value_estimate(commonest, tally.counted) if recurs else None
            self._figures = MeterFigures(tally.mean, bits, note, clearance, mcv, tally.markov())
        return self._figures

    def _guessed(self, commonest: int) -> Guessed:
        rows = self._rows
        overall = lowest_estimate(rows, BLOCK, commonest, self._tally.counted)
        bits = overall.bits
        if bits and len(rows) > _LATEST:
            latest = lowest_estimate(rows[-_LATEST:], BLOCK, 0, 0)
            if latest.bits is not None and latest.bits < max(bits - _CLEARLY, bits / 2):
                return latest
        if len(rows):
            return overall
        if self._past.dtype.kind == "f" and not self._is_gridded():
            return Guessed(None, NO_GRID)
        sensor = "set by the commonest value; a sensor's readings are guessed no further"
        return overall if self._taken or bits is None else Guessed(bits, sensor)

    def _is_gridded(self) -> bool:
        """Go by a sensor's values as of its last `_GRID_EVERY` readings, or else by the present."""
        return self._on_grid() if self._on_grid else _on_a_grid(self._tally.values())

    def _looks_closely(self, number: int) -> bool:
        return number < CLOSE_LOOK or self._guessers.timetable.alert

    def _next_to_play(self, number: int, stride: int) -> int:
        pace = max(stride, _STEADY_PACE, min(int(self._guessers.effort), _SLOWEST_PACE))
        if self._looks_closely(number):
            return number
        chosen = chosen_in(number // pace, pace)
        return chosen if chosen >= number else chosen_in(number // pace + 1, pace)

    def _scouting_interval(self, number: int, stride: int) -> int:
        return SCOUT_EVERY if self._looks_closely(number) else min(SCOUT_EVERY * stride, _RECENT)

    def _play(
        self, blocks: Samples, place: int, number: int, stride: int, scouting: bool
    ) -> list[float] | None:
        if place:
            stretch = blocks.reshape(-1)[place * BLOCK - LONGEST : (place + 1) * BLOCK]
        else:
            stretch = as_samples(np.concatenate((self._past, blocks[0])))
        self._guessers.timetable.earn((number - self._played) / stride)
        self._played = number
        row = self._guessers.play(stretch, BLOCK if number else BLOCK - LONGEST, scouting)
        if row and self._dark:
            self._powers.append(self._dark.clearance(blocks[place]))
            row[CLEARANCE] = statistics.median(self._powers)
        return row


def _on_a_grid(values: Samples) -> bool:
    return not len(values) or find_grid(values) is not None


def warm_up() -> None:
    """Load or compile the kernels that white noise does not reach."""
    noise = np.random.default_rng(0).random(2 * BLOCK)
    wave = as_samples(np.sin(np.arange(len(noise)) / 10) + noise / 10)
    for samples in (wave, np.rint(noise) / 2, np.rint(100 * noise[1:] * noise[:-1])):
        guessed(samples)
    tone(wave)
    is_flow(wave)
