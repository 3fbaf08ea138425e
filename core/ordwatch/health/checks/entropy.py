"""The samples can be guessed more often than their entropy allows. This needs no baseline.

If every sample has H bits given its past, a guess that names W values is right at most W·2^-H of
the time, whatever the guesser. A likelihood ratio on the hits therefore keeps its false-alarm rate
under any drift or correlation.
"""

import math
from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.entropy.dark import LEAST_CLEARANCE
from ordwatch.entropy.scores import CLEARANCE, GRIDDED, GUESSERS, NONLINEAR, TRAINED, UNIT, USUAL
from ordwatch.entropy.sp800_90b.confidence import entropy_of
from ordwatch.health.check import Context, bearable_loss
from ordwatch.health.cusum import accumulate
from ordwatch.health.features.batch import Batch
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.features.octets import PIECE
from ordwatch.health.meter import dark_of
from ordwatch.health.results import Alarm, Event
from ordwatch.jit import kernel

_ALMOST_ALWAYS = entropy_of(0.98)  # slow ring oscillators are guessed nine times in ten
_ODDS = np.array([1.1, 2.0, 16.0])  # a sum is kept for each such rise in the odds of a hit
# A declared entropy must hold in every block. One that is only usual may lapse for a moment,
# and maps and tables may guess a message that came twice before the `repeat` check has seen it.
_FEWEST_BLOCKS = 8
_SURELY_SEEN = 2.0**-8  # a guess that is right less often may have been missed in the baseline
_RELAPSE = 0.25  # of the limit: this much new evidence keeps an alarm up
_CALM_BLOCKS, _MOST_CALM_BLOCKS = 16, 256  # to clear it; more if it took longer to prove
_COPY_REACH = 2 * 8 * PIECE  # samples: a copy may go on into the next piece, even as bits
_SUM, _CHANCES, _BLOCKS = range(3)  # kept for each sum, since it last was 0
_COUNT = len(GUESSERS)


class Entropy:
    name = "entropy"

    def __init__(self, context: Context) -> None:
        self._context, self._dark = context, dark_of(context.dark)
        self._sums = np.zeros((_COUNT, len(_ODDS), 3))
        self._limit = context.limit(BLOCK) + math.log(_COUNT * len(_ODDS))
        self._calm_needed = self._wait = 0
        self._copies: list[int] = []

    @property
    def smallest(self) -> str:
        bits, density, _ = self._marks()
        if density > -math.inf:
            return "a loss of half a bit a sample, beyond the baseline's own swings"
        if bits > _ALMOST_ALWAYS or self._claim() is not None:
            return f"a fall below {bits:.3g} bits a sample"
        baseline, guessed = (
            self._context.baseline,
            f"samples that are guessed {2**-bits:.0%} of the time",
        )
        if baseline and not baseline.provisional:
            return f"{guessed}; to see less, declare min_entropy or record a longer baseline"
        return guessed

    def resume(self, alarm: Alarm) -> None:
        self._wait = self._calm_needed = max(alarm.span // BLOCK, _CALM_BLOCKS)

    def judge(self, batch: Batch) -> Iterator[Event]:
        copied = self._copied(batch)
        if batch.guesses is None or not len(batch.guesses.rows):
            return
        rows, ends = batch.guesses.rows, batch.guesses.ends
        if copied:
            rows = rows.copy()
            for sample in copied:
                rows[(ends >= sample) & (ends < sample + _COPY_REACH), :_COUNT] = 0
        bits, density, _ = self._marks()
        needed = np.full(len(rows), bits, float)
        if dark := self._dark:
            for number, row in enumerate(rows.tolist()):
                known = dark if row[GRIDDED] else dark._replace(bits=None)
                needed[number] = known.needed(bits, row[CLEARANCE])
        by_claim = self._claim() is not None and density == -math.inf
        most = self._limit / (1 if by_claim and not dark else _FEWEST_BLOCKS)
        rarest = 0.0 if by_claim else _SURELY_SEEN
        start = 0
        while start < len(rows):
            stop = start + 1 if self._wait else len(rows)
            bar = self._limit * (_RELAPSE if self._wait else 1)
            proof = _weigh(
                rows, start, stop, needed, density, rarest, most, self._limit, bar, self._sums
            )
            if proof < stop:
                if not self._wait:
                    yield self._fire(int(ends[proof]), rows[proof])
                self._sums[:], self._wait = 0, self._calm_needed
            elif self._wait and rows[start, TRAINED]:
                self._wait -= 1
                if not self._wait:
                    yield Event(int(ends[start]), None)
            start = min(proof + 1, stop)

    def _copied(self, batch: Batch) -> list[int]:
        """Return where the `repeat` check has lately seen one message come twice.

        The guessers learn the first and hit the second, which says nothing about the source.
        """
        self._copies = [sample for sample in self._copies if sample + _COPY_REACH > batch.start]
        if batch.octets and np.count_nonzero(batch.octets.copies):
            self._copies += batch.octets.ends[batch.octets.copies].tolist()
        return self._copies

    def _claim(self) -> float | None:
        declared, ideal = self._context.settings.min_entropy, self._context.ideal
        return ideal.bits if declared is None and ideal else declared

    def _marks(self) -> tuple[float, float, str]:
        """Return the least bits on a grid, the least off one, and where the first comes from."""
        baseline = self._context.baseline
        usual = baseline.entropy if baseline else None
        # A source that swings this far while it is learned may swing as far again.
        bits, swing = (usual.bits, 2 * (usual.bits - usual.lowest)) if usual else (0.0, 0.0)
        density = (
            bits - swing - bearable_loss(math.inf) if usual and not usual.gridded else -math.inf
        )
        if (claim := self._claim()) is not None:
            declared = self._context.settings.min_entropy is not None
            return claim, density, f"{'min_entropy is' if declared else 'it should be'} {claim:g}"
        if not (baseline and usual and usual.gridded):
            hint = "almost all are guessed; if that is normal for this source, declare min_entropy"
            return _ALMOST_ALWAYS, density, hint
        if dark := self._dark:
            bits = dark.credited(bits, min(baseline.deviation / dark.deviation, 1e15) ** 2)
        least = max(bits - swing - bearable_loss(bits), _ALMOST_ALWAYS)
        return least, -math.inf, f"the baseline has {bits:.3g}"

    def _fire(self, sample: int, row: Floats) -> Event:
        guesser, odds = np.unravel_index(self._sums[..., _SUM].argmax(), self._sums.shape[:2])
        _, chances, blocks = self._sums[guesser, odds].tolist()
        self._calm_needed = min(max(int(blocks), _CALM_BLOCKS), _MOST_CALM_BLOCKS)
        bits, clearance = entropy_of(chances / blocks), float(row[CLEARANCE])
        _, density, mark = self._marks()
        baseline, how = self._context.baseline, GUESSERS[guesser]
        if clearance < LEAST_CLEARANCE:
            message = (
                f"the source seems to be off: its noise has {clearance:.3g} times the power of the "
                f"dark capture, so none of it counts as entropy"
            )
        elif baseline and baseline.entropy and bits + row[UNIT] < density and not row[GRIDDED]:
            lost = baseline.entropy.bits - bits - row[UNIT]
            message = f"the source has lost entropy: {how} leaves {lost:.2g} bits a sample fewer"
        else:
            left = f"{bits:.3g} bits a sample"
            if self._dark and row[GRIDDED]:
                left = (
                    f"{self._dark.credited(bits, clearance):.3g} bits a sample above the dark noise"
                )
            message = f"the samples are too easy to guess: {how} leaves {left}, where {mark}"
        return Event(sample, message, span=self._calm_needed * BLOCK)


@kernel
def _weigh(
    rows: Floats,
    start: int,
    stop: int,
    needed: Floats,
    density: float,
    rarest: float,
    most: float,
    limit: float,
    bar: float,
    sums: Floats,
) -> int:
    """Add the rows' evidence to the sums. Return the row at which one reaches `bar`, or `stop`."""
    for number in range(start, stop):
        row, proved = rows[number], False
        for guesser in range(_COUNT):
            hits, width, bits = row[guesser], row[_COUNT + guesser], needed[number]
            # Off a grid, only a value that recurs is guessed exactly. Other guesses are ranges
            # of countless values, which only a baseline or a dark capture can set a limit for.
            if not row[GRIDDED] and (width > 1 or guesser > USUAL):
                bits = bits if bits == math.inf else max(density - row[UNIT], 0.0)
            weightiest = min(most, limit / _FEWEST_BLOCKS) if guesser >= NONLINEAR else most
            chance = min(max(width * 2.0**-bits, rarest), 1.0)
            for k in range(len(_ODDS)):
                evidence = hits * math.log(_ODDS[k]) - BLOCK * math.log1p(chance * (_ODDS[k] - 1))
                kept = sums[guesser, k]
                kept[_SUM] = accumulate(kept[_SUM], min(evidence, weightiest), bar)
                building = kept[_SUM] > 0
                kept[_CHANCES] = building * (kept[_CHANCES] + hits / width / BLOCK)
                kept[_BLOCKS] = building * (kept[_BLOCKS] + 1)
                proved |= kept[_SUM] >= bar * (1 - 1e-9)
        if proved:
            return number
    return stop
