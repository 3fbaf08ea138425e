"""From samples to ordinal patterns (Bandt and Pompe, 2002), and from patterns to a histogram.

A pattern's code is the position of its ranks among all permutations in lexicographic order, which
is the order of `itertools.permutations(range(order))`: rising is 0, and falling is `order! - 1`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordwatch.arrays import Ints, Samples, as_samples
from ordwatch.jit import kernel
from ordwatch.settings import SettingError, Ties, require_choice

ORDER = 6  # the paper's D
PATTERNS = math.factorial(ORDER)

Codes = NDArray[np.uint16]

_CHUNK = (
    4096  # bytes of samples that are coded in one go: their working arrays stay in the L1 cache
)
_BATCH = 1 << 17  # patterns between coding and counting: their codes stay in the L2 cache
_TIE_SEED = 0x9E3779B9

# Digit k runs from 0 to k and weighs k!. In a packed word it is `(word >> _SHIFTS[k]) & _MASKS[k]`,
# and adding `_ONES[k]` adds one to digit k and to every later digit.
_FACTORIALS = np.array([math.factorial(k) for k in range(8)], np.uint16)
_SHIFTS = np.array([0, 0, 1, 3, 5, 8, 11], np.uint16)
_MASKS = np.array([0, 1, 3, 3, 7, 7, 7], np.uint16)
_ONES = np.cumsum(1 << _SHIFTS[::-1])[::-1].astype(np.uint16)
_ODD = 1 << 14  # the bit above the last digit


def ordinal_histogram(
    x: ArrayLike, order: int = ORDER, lag: int = 1, ties: Ties = "random"
) -> Ints:
    """Count each ordinal pattern of `order` samples, `lag` apart, in the module's bin order.

    Equal values are ordered by a seeded hash of their index, or with `ties="first"` by time.
    A pattern that holds a NaN or an infinity is not counted.

    >>> ordinal_histogram([4, 7, 9, 10, 6, 11, 3], order=3).tolist()  # 012 021 102 120 201 210
    [2, 0, 1, 2, 0, 0]
    """
    if order not in range(3, 8):
        raise SettingError("order", f"{order!r} is out of range; use a whole number from 3 to 7")
    if lag < 1 or lag != int(lag):
        raise SettingError("lag", f"{lag!r} is out of range; use a whole number from 1")
    require_choice("ties", ties, get_args(Ties))
    samples = as_samples(x)
    counts = np.zeros(math.factorial(int(order)) + 1, np.int64)
    for phase in range(min(int(lag), len(samples))):
        series = samples[phase :: int(lag)]
        first = phase * (len(series) + 1)  # so that no two phases draw the same tickets
        for start in range(0, len(series), _BATCH):
            batch = as_samples(series[start : start + _BATCH + int(order) - 1])
            count(encode(batch, first + start, ties, int(order)), counts)
    return counts[:-1]


def encode(x: Samples, first: int, ties: Ties, order: int = ORDER) -> Codes:
    """Return the code of the pattern that starts at each sample; `first` is the index of `x[0]`.

    A pattern that holds a non-finite value gets the code `order!`, one past the last bin.
    """
    codes = np.empty(max(len(x) - order + 1, 0), np.uint16)
    key, lane = _lanes(x.dtype)
    _encoder(order)(x, first, ties == "random", key, lane, codes)
    return codes


def histogram_of(codes: Codes) -> Ints:
    """Return the histogram of `codes` as one row, without those that are void."""
    counts = np.zeros((1, PATTERNS + 1), np.int64)
    count(codes, counts[0])
    return counts[:, :-1]


@kernel
def count(codes: Codes, counts: Ints) -> None:
    """Add `codes` to the histogram `counts`."""
    for i in range(len(codes)):
        counts[codes[i]] += 1


@functools.cache
def _lanes(dtype: np.dtype[Any]) -> tuple[Samples, Samples]:
    """Return empty arrays that tell the kernel its types: one for samples, one for integers.

    A loop vectorises best when all its arrays are equally wide, and digits need 16 bits.
    """
    key = np.dtype(np.int16) if dtype.itemsize == 1 else dtype
    return np.empty(0, key), np.empty(0, f"i{key.itemsize}")


@functools.cache
def _encoder(order: int) -> Callable[[Samples, int, bool, Samples, Samples, Codes], None]:
    """Make the kernel for one order, which as a constant lets LLVM unroll the loops over k.

    Digit k of a Lehmer code counts the smaller values among the k samples after one sample. So
    neighbouring patterns share their comparisons: a first pass makes `order - 1` for each sample
    and packs its digits into one word, and a second takes one digit from each of the next words.
    """
    span = order - 1
    ones = tuple(_ONES[1:order].tolist())

    @kernel
    def encode_chunks(
        x: Samples, first: int, shuffle: bool, key: Samples, lane: Samples, codes: Codes
    ) -> None:
        chunk = _CHUNK // key.itemsize
        room = min(chunk, len(codes)) + 2 * span
        keys = np.zeros(room, key.dtype)
        tickets = np.zeros(room, lane.dtype)  # of two equal values, the lower ticket ranks lower
        words = np.empty(room, lane.dtype)
        digits = np.empty(room, np.uint16)
        hashes = np.empty(room // 2 + 2, np.uint32)
        plain = finite = True  # most float signals have no ties or gaps, and need no tickets
        for start in range(0, len(codes), chunk):
            out = codes[start : start + chunk]
            values = x[start : start + len(out) + span]
            plain = plain and start + len(values) + span <= len(x)  # comparing reads ahead
            if plain:
                _compare(x[start:], None, ones, words[: len(values)])
                _copy(words, digits)
                plain = _all_plain(digits[: len(values)])
            if not plain:
                finite = _copy(values, keys)
                if shuffle:
                    _hash_pairs(np.uint32((first + start) >> 1), hashes)
                    _copy(hashes.view(np.int16)[(first + start) & 1 :][:room], tickets)
                _compare(keys, tickets, ones, words[: len(values)])
                _copy(words, digits)
            for i in range(len(out)):
                code = np.uint16(0)
                for k in range(1, order):
                    digit = (digits[i + span - k] >> _SHIFTS[k]) & _MASKS[k]
                    code = np.uint16(code + digit * _FACTORIALS[k])
                out[i] = code
            if not finite:
                _void(values, order, out)

    return encode_chunks


@kernel
def _compare(keys: Samples, tickets: Samples | None, ones: tuple[int, ...], words: Samples) -> None:
    """Pack each sample's digits into a word. With no tickets, mark a tie or gap as `_ODD`."""
    for i in range(len(words)):
        word, odd = 0, tickets is None and keys[i] - keys[i] != 0
        for k in range(len(ones)):
            smaller, equal = keys[i + k + 1] < keys[i], keys[i + k + 1] == keys[i]
            if tickets is None:
                odd |= equal
            else:
                smaller |= equal & (tickets[i + k + 1] < tickets[i])
            word += smaller * ones[k]
        words[i] = word + odd * _ODD


@kernel
def _all_plain(digits: Codes) -> bool:
    largest = np.uint16(0)
    for i in range(len(digits)):
        largest = max(largest, digits[i])
    return bool(largest < _ODD)


@kernel
def _copy(source: Samples, target: Samples) -> bool:
    """Copy to the start of `target`, in its type, and tell whether every value is finite."""
    infinite = 0
    for i in range(len(source)):
        target[i] = source[i]
        infinite += source[i] - source[i] != 0
    return infinite == 0


@kernel
def _hash_pairs(first: np.uint32, hashes: NDArray[np.uint32]) -> None:
    """Hash consecutive numbers by multiply and xor-shift. Each hash makes two samples' tickets."""
    number = np.uint32(first + _TIE_SEED)
    for i in range(len(hashes)):
        h, number = number, np.uint32(number + 1)
        h = np.uint32((h ^ (h >> 16)) * 0x21F0AAAD)
        h = np.uint32((h ^ (h >> 15)) * 0x735A2D97)
        hashes[i] = h ^ (h >> 15)


@kernel
def _void(values: Samples, order: int, codes: Codes) -> None:
    for i in range(len(values)):
        if not np.isfinite(values[i]):
            codes[max(i - order + 1, 0) : i + 1] = _FACTORIALS[order]
