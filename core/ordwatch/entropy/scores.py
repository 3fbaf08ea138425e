"""How the guessers did on each block, and the min-entropy that this leaves a source."""

import math
from typing import NamedTuple

import numpy as np

from ordwatch.arrays import Floats, Ints, Singles
from ordwatch.entropy.aim import LUCK
from ordwatch.entropy.sp800_90b.confidence import Z_99, entropy_of
from ordwatch.jit import kernel

GUESSERS = (
    "guessing the commonest value",
    "repeating an earlier sample",
    "guessing the usual level",
    "a linear predictor",
    "a nonlinear map",
    "a table of what followed the last few samples",
)
COMMONEST, EARLIER, USUAL, LINEAR, NONLINEAR, CONTEXTS = range(len(GUESSERS))
_COUNT = len(GUESSERS)

# The columns of a block's row. A guesser that did not run has no hits.
HITS = slice(0, _COUNT)
WIDTHS = slice(_COUNT, 2 * _COUNT)  # how many values each guess named
(
    GRIDDED,  # 1 if the samples lie on a grid
    UNIT,  # without a grid, log2 of the tiny step that stands in for one; with a grid, 0
    TRAINED,  # 1 once misses show that the source is hard to guess, not that the guessers are new
    SMOOTH,  # 1 if the linear predictor explains most of the signal
    CHAOTIC,  # 1 if the nonlinear map explains most of what the other guessers leave
    CLEARANCE,  # the power over that of the dark capture, if there is one
    SEAMS,  # the places at which the block closes up over a gap
    SCORE_COLUMNS,
) = range(WIDTHS.stop, WIDTHS.stop + 8)

NO_GRID = "the samples are floats on no grid, so their entropy cannot be counted"
RECURS = 4
"""A value's count below this reflects the number of samples, not the source."""
_NO_ACCIDENT = 7.0  # nats: one time in a thousand
_ENOUGH_HITS = 100  # with fewer, a single value's chance is not known to within a third


class Guesses(NamedTuple):
    """A row for each block that was guessed, and the index of its last sample."""

    rows: Floats
    ends: Ints
    block: int
    """The samples in each."""
    stride: int


class Guessed(NamedTuple):
    """A min-entropy in bits a sample, if there is one, and in plain words what set or limits it."""

    bits: float | None
    note: str


class Chance(NamedTuple):
    """How often `guesser` is right for each value that it names, and the standard error of that."""

    guesser: int
    share: float
    error: float

    @classmethod
    def best_of(cls, rows: Floats | Singles, block: int) -> "Chance":
        """Return that of the guesser which is surely best on these blocks of `block` samples."""
        return cls(*_best_of(np.asarray(rows, np.float64), block))

    @property
    def bits(self) -> float:
        """The min-entropy that the chance allows at its upper 99% limit."""
        return entropy_of(min(self.share + Z_99 * self.error, 1.0)) if self.share else math.inf


@kernel
def _best_of(rows: Floats, block: int) -> tuple[int, float, float]:
    best, highest, samples = (0, 0.0, 0.0), -math.inf, len(rows) * block
    for guesser in range(_COUNT):
        total = variance = 0.0
        for row in range(len(rows)):
            hits, width = rows[row, guesser], rows[row, _COUNT + guesser]
            total += hits / width
            variance += hits * (1 - hits / block) / width**2
        share, error = total / samples, math.sqrt(variance) / samples
        # A lucky hit or two must not lead, nor a guesser that had none.
        if share > 0 and share - LUCK * error > highest:
            best, highest = (guesser, share, error), share - LUCK * error
    return best


def lowest_estimate(rows: Floats | Singles, block: int, commonest: int, counted: int) -> Guessed:
    """Return what the best guesser leaves, given also the count of the commonest value.

    That count decides where it is plainly higher than the guesses imply, or there are none yet.
    """
    if len(rows) and not rows[-1, GRIDDED]:
        return Guessed(None, NO_GRID)
    chance = Chance(COMMONEST, 0.0, 0.0)
    if len(rows):
        chance = Chance.best_of(rows := rows[rows[:, GRIDDED] > 0], block)
    samples = len(rows) * block
    if commonest >= RECURS and _stands_out(commonest, counted, chance.share):
        share, samples = commonest / counted, counted
        chance = Chance(COMMONEST, share, math.sqrt(share * (1 - share) / (counted - 1)))
    if not chance.share:
        return Guessed(None, "there are too few samples yet")
    note = f"set by {GUESSERS[chance.guesser]}"
    if not len(rows):
        note += "; there are too few samples yet for the other guessers"
    elif chance.share * samples < _ENOUGH_HITS:
        note += (
            f"; limited by the sample count: {samples:,} samples are too few to check single "
            f"values, so this assumes that neighbouring values are equally likely"
        )
    return Guessed(chance.bits, note)


def _stands_out(count: int, counted: int, chance: float) -> bool:
    """Return whether none of 1 / `chance` equally likely values would come so often."""
    expected = chance * counted
    if not 0 < expected < count:
        return expected == 0
    surprise = count * math.log(count / expected) - count + expected  # Chernoff's bound
    return surprise > _NO_ACCIDENT - math.log(chance)
