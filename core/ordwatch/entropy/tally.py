"""Running counts of the latest samples: their mean, their commonest value, and pairs of bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Ints, Samples
from ordwatch.entropy.byte_counts import add_byte_counts
from ordwatch.entropy.sp800_90b.markov import markov_estimate
from ordwatch.jit import kernel, summing_kernel

EPOCH = 1 << 19
"""The figures cover this many samples and up to as many again, so they follow a change in 2^20."""
_SLOT_BITS = 11  # 2,048 values are counted. Missing the commonest only raises an upper bound
_USURPS = 16  # a value that comes to another's slot this many times in a row takes it
_NO_BIT = -1


class Tally:
    """Each count is kept twice: first for the present epoch, then for the one before."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._dtype, self._words = dtype, np.dtype(f"u{dtype.itemsize}")
        slots = 256 if dtype.itemsize == 1 else 1 << _SLOT_BITS
        self._values = np.arange(slots).astype(self._words)
        self._counts = np.zeros((2, slots), np.int32)
        self._rivals = np.zeros((slots, 2), np.uint8)  # the last caller's mark, and its streak
        self._pairs = np.zeros((2, 2, 2), np.int64)
        self._lengths, self._totals, self._only_bits = [0, 0], [0.0, 0.0], [True, True]
        self._last_bit = _NO_BIT
        self._position = 0

    @property
    def counted(self) -> int:
        return sum(self._lengths)

    @property
    def mean(self) -> float | None:
        return sum(self._totals) / self.counted if self.counted else None

    def commonest(self) -> tuple[Samples, int]:
        """Return the commonest value, as an array of one, and its count."""
        slot, count = _fullest_slot(self._counts)
        return self._values[slot : slot + 1].view(self._dtype).copy(), count

    def values(self) -> Samples:
        """Return the values that are being counted."""
        words: Samples = self._values[self._counts[0] + self._counts[1] > 0]
        return words.view(self._dtype)

    def markov(self) -> float | None:
        """Return SP 800-90B's Markov estimate, if the samples are bits."""
        if self.counted < 2 or not all(self._only_bits):
            return None
        return markov_estimate(sum(self._totals) / self.counted, self._pairs.sum(axis=0))

    def add(self, samples: Samples) -> None:
        """Count the next samples, which are finite."""
        while len(samples):
            room = self._make_room()
            part, samples = samples[:room], samples[room:]
            words = part.view(self._words)
            if part.itemsize == 1:
                add_byte_counts(words, self._counts[0])
            else:
                _count(words, self._values, self._counts, self._rivals)
            self._totals[0] += _total(part)
            if self._only_bits[0]:
                self._only_bits[0] = _count_pairs(part, self._last_bit, self._pairs[0])
            self._last_bit = int(part[-1] == 1)
            self._lengths[0] += len(part)
            self._position += len(part)

    def skip(self, count: int) -> None:
        """Pass over so many samples without counting them."""
        while count:
            passed = min(count, self._make_room())
            self._position, count = self._position + passed, count - passed
            self.gap()

    def gap(self) -> None:
        self._last_bit = _NO_BIT

    def _make_room(self) -> int:
        """Begin a new epoch if this one is over, and return how many samples it still takes."""
        if self._position == EPOCH:
            self._position = 0
            for counts in (self._counts, self._pairs):
                counts[1], counts[0] = counts[0], 0
            self._lengths, self._totals = [0, self._lengths[0]], [0.0, self._totals[0]]
            self._only_bits = [True, self._only_bits[0]]
        return EPOCH - self._position


@kernel
def _count(
    words: Samples, values: Samples, counts: NDArray[np.int32], rivals: NDArray[np.uint8]
) -> None:
    """Count each value that holds its slot."""
    present, earlier = counts[0], counts[1]
    for i in range(len(words)):
        # Neighbouring codes get different slots, whether aligned left or right or as floats.
        word = np.uint64(words[i])
        folded = word ^ (word >> np.uint64(3 * _SLOT_BITS))
        folded ^= (folded >> np.uint64(_SLOT_BITS)) ^ (folded >> np.uint64(2 * _SLOT_BITS))
        slot = folded % np.uint64(1 << _SLOT_BITS)
        mark = np.uint8(word % np.uint64(251))
        streak = min(rivals[slot, 1] + 1, _USURPS) if rivals[slot, 0] == mark else 1
        rivals[slot, 0], rivals[slot, 1] = mark, streak
        # A value that came only once has no claim, or wide words would hide a rare favourite.
        usurps = (streak == _USURPS) | (present[slot] + earlier[slot] <= 1)
        if usurps & (values[slot] != words[i]):
            values[slot], present[slot], earlier[slot] = words[i], 0, 0
        present[slot] += values[slot] == words[i]


@kernel
def _fullest_slot(counts: NDArray[np.int32]) -> tuple[int, int]:
    best = 0  # a count above its slot, which is counted down so that the first of equals wins
    for slot in range(counts.shape[1]):
        best = max(best, (counts[0, slot] + counts[1, slot] + 1 << _SLOT_BITS) - 1 - slot)
    return ~best & (1 << _SLOT_BITS) - 1, best >> _SLOT_BITS


@summing_kernel
def _total(samples: Samples) -> float:
    total = 0.0
    for i in range(len(samples)):
        total += samples[i]
    return total


@summing_kernel
def _count_pairs(samples: Samples, last_bit: int, pairs: Ints) -> bool:
    """Count the transitions between bits. Return whether the samples are all bits."""
    ones = zeros = both = np.int32(0)
    later = samples[1:]
    for i in range(len(samples)):
        ones = np.int32(ones + (samples[i] == 1))
        zeros = np.int32(zeros + (samples[i] == 0))
    for i in range(len(later)):
        both = np.int32(both + ((samples[i] == 1) & (later[i] == 1)))
    first, final = int(samples[0] == 1), int(samples[-1] == 1)
    pairs[1, 1] += both
    pairs[1, 0] += ones - final - both
    pairs[0, 1] += ones - first - both
    pairs[0, 0] += len(later) - (2 * ones - first - final - both)
    if last_bit != _NO_BIT:
        pairs[last_bit, first] += 1
    return bool(ones + zeros == len(samples))
