"""Fingerprints of a stream's bytes, at places that a later copy is likely to choose too.

Each cell of bytes has one: of the cell's length of bytes up to its anchor, which is where the hash
of four bytes is lowest. Two copies of a stretch then share about two anchors in three, however
each is aligned.
"""

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Ints
from ordwatch.health.features.ledger import Prints
from ordwatch.health.features.nearby import MOST_COPIES, novel_bytes
from ordwatch.health.features.octets import HISTORY, PIECE, Bytes, piece_of, words_at
from ordwatch.health.features.richness import richness
from ordwatch.jit import kernel
from ordwatch.jit.instructions import prefetch_all

SHORTEST_CELL = 32  # bytes: a fingerprint of 12 then leaves 2^160 stretches that it could be of
_LONGEST_CELL = 256
_FEWEST_BITS = 80  # in a cell, for no two to match by chance, in any ledger, in 10^18 bytes
_FARTHEST = 4  # cells between two anchors of one stretch
_PLACE = (1 << 12) - 1  # the low bits of a rank hold its place in the piece
_ODD = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F  # any odd factors with well-mixed bits would do


@kernel
def cell_size(credit: float) -> int:
    """Return the bytes in a cell, at `credit` bits a byte, or 0 if no cell would hold enough."""
    size = SHORTEST_CELL
    while size * credit < _FEWEST_BITS and size <= _LONGEST_CELL:
        size *= 2
    return size if size <= _LONGEST_CELL else 0


def fingerprints(data: Bytes, credits: NDArray[np.float64]) -> Prints:
    """Return the prints of the pieces in `data`, which hold `credits` bits a byte."""
    most = len(data) // SHORTEST_CELL
    tags, keys, ends = np.empty(most, np.uint64), np.empty(most, np.uint32), np.empty(most, int)
    count = _print(data, words_at(data), credits, tags, keys, ends)
    return Prints(tags[:count], keys[:count], ends[:count])


@kernel
def stretches(
    data: Bytes, credits: NDArray[np.float64], ideal: bool, ends: Ints, known: Ints
) -> Ints:
    """Join the known prints that follow each other, and return those that are beyond chance.

    A row holds a stretch's start, end, distance, owner and piece.
    """
    rows = np.empty((len(known), 5), np.int64)
    count = taken = i = 0
    piece, credit = -1, 0.0
    while i < len(known):
        first, end = known[i], ends[known[i, 0]]
        number = (end - 1 - HISTORY) // PIECE
        if number != piece:
            piece, taken, credit = number, 0, credits[number]
            if not ideal:  # the source may have lost its entropy since it was measured
                credit = min(credit, richness(piece_of(data, piece)))
        size = cell_size(credits[piece])
        start = covered = end - size
        novel = 0
        while i < len(known) and known[i, 1] == first[1] and known[i, 2] == first[2]:
            end = ends[known[i, 0]]
            if (
                not covered < end <= covered + _FARTHEST * size
                or (end - 1 - HISTORY) // PIECE != piece
            ):
                break
            novel += novel_bytes(data, max(end - size, covered), end) - 1
            covered, i = end, i + 1
        if novel * credit >= _FEWEST_BITS and taken < MOST_COPIES:
            row = rows[count]
            row[0], row[1], row[2], row[3], row[4] = start, covered, first[2], first[1], piece
            count, taken = count + 1, taken + 1
    return rows[:count]


@kernel
def _print(
    data: Bytes,
    words: NDArray[np.uint64],
    credits: NDArray[np.float64],
    tags: NDArray[np.uint64],
    keys: NDArray[np.uint32],
    ends: Ints,
) -> int:
    fours, lowest = np.empty(PIECE // 4, np.uint32), np.empty(PIECE // SHORTEST_CELL, np.uint32)
    count = 0
    for number in range(len(credits)):
        size, start = cell_size(credits[number]), HISTORY + number * PIECE
        cells = min(len(data) - start, PIECE) // SHORTEST_CELL if size else 0
        prefetch_all(data[start + PIECE : start + 2 * PIECE])
        _rank(data[start - 3 : start + cells * SHORTEST_CELL], fours, lowest)
        if size > SHORTEST_CELL:
            cells = _join(lowest[:cells], size // SHORTEST_CELL)
        for cell in range(cells):
            end, at = start + int(lowest[cell] & _PLACE) + 1, np.uint64(count + cell)
            tag, key = _mix(words, end - size, np.uint64(size), np.uint64(size))
            for part in range(1, size // SHORTEST_CELL):
                tag, key = _mix(words, end - size + part * SHORTEST_CELL, tag, key)
            tags[at], keys[at], ends[at] = tag ^ (tag >> np.uint64(32)), key >> np.uint64(32), end
        count += cells
    return count


@kernel
def _mix(
    words: NDArray[np.uint64], start: int, tag: np.uint64, key: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """Add the 32 bytes from `start` on to a fingerprint."""
    for offset in range(0, SHORTEST_CELL, 8):
        word = words[np.uint64(start + offset)]
        tag = (tag ^ (tag >> np.uint64(32)) ^ word) * np.uint64(_ODD[0])
        key = (key + tag) * np.uint64(_ODD[1])
    return tag, key


@kernel
def _join(lowest: NDArray[np.uint32], each: int) -> int:
    """Put the lowest of `each` ranks in a row at the start of `lowest`, and return how many."""
    for i in range(len(lowest)):
        lowest[i // each] = min(lowest[i // each], lowest[i]) if i % each else lowest[i]
    return -(-len(lowest) // each)


@kernel
def _rank(data: Bytes, fours: NDArray[np.uint32], lowest: NDArray[np.uint32]) -> None:
    """Set `lowest` to the lowest rank in each 32 bytes. `data` starts three bytes early."""
    size = len(data) - 3
    a, b = data[:size].view(np.uint32), data[1 : size + 1].view(np.uint32)
    c, d = data[2 : size + 2].view(np.uint32), data[3:].view(np.uint32)
    for i in range(len(a)):
        first = min(_hash(a[i]), np.uint32(_hash(b[i]) | 1))
        second = min(np.uint32(_hash(c[i]) | 2), np.uint32(_hash(d[i]) | 3))
        fours[i] = min(first, second) | np.uint32(4 * i)
    for i in range(size // SHORTEST_CELL):
        least = fours[8 * i]
        for j in range(1, 8):
            least = min(least, fours[8 * i + j])
        lowest[i] = least


@kernel
def _hash(word: np.uint32) -> np.uint32:
    mixed = np.uint32(np.uint32(word + np.uint32(1)) * np.uint32(_ODD[0] >> 32))
    return np.uint32(mixed & ~np.uint32(_PLACE))
