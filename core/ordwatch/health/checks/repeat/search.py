"""Search each piece for nearby matches: report the long ones, and count the short ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats, Ints
from ordwatch.health.checks.repeat.kinds import (
    FAMILIES,
    KINDS,
    RATES,
    allow,
    expect,
    sort_matches,
    surprising,
    weigh,
)
from ordwatch.health.features.dropouts import mark_dropouts
from ordwatch.health.features.nearby import (
    DISTANCE,
    MOST_COPIES,
    NOVEL,
    WORD_SLOTS,
    neighbours,
    recent_words,
)
from ordwatch.health.features.octets import HISTORY, PIECE, Bytes, Octets, piece_of
from ordwatch.health.features.richness import richness
from ordwatch.jit import kernel
from ordwatch.jit.instructions import prefetch_all

_RICH = 2.0  # bits a byte. With fewer, short words match so often that to count them is slow
_DENSE = 16  # in one piece in this many, words are looked up at every byte, and not every fourth
_ALERT = 256  # pieces after a copy, in which they are too
_MEASURE_EVERY = 32  # pieces
_MOST_MATCHES = PIECE // 2  # a piece


class Sightings(NamedTuple):
    credits: Floats
    """The bits in a byte of each piece, by the latest regular measures."""
    copies: Ints
    """The matches that are beyond chance by themselves, each followed by its piece's number."""
    excesses: Ints
    """Where a kind proved too common: the piece, a match's distance and length, and how many
    matches in how many pieces it took."""


class Search:
    """Follows one stream. A byte's credit is the bits of chance that it is taken to hold."""

    def __init__(self, chance: float, ideal: bool) -> None:
        sums = KINDS * len(RATES)
        # `chance` is for a sample, and a sample gives up to 8 bytes.
        self._sure_bits = math.log2(8 * FAMILIES / chance)
        self._limit = max(math.log(8 * sums / (chance * PIECE)), 5.0)
        self._ideal = ideal
        self._table = np.zeros(WORD_SLOTS, np.uint32)
        self._measures = np.zeros(2)
        self._usual = np.zeros(KINDS)
        self._sums = np.zeros((KINDS, len(RATES), 3))  # nats, matches, pieces
        self._pieces = self._size = 0
        self._alert = np.zeros(1, np.int64)  # the piece up to which every byte is looked up

    def search(self, octets: Octets, most_credit: float) -> Sightings:
        """Ideal output has `most_credit`. Raw bytes have what they show, up to that."""
        data, count = octets.data, len(octets.ends)
        credits = np.full(count, most_credit)
        if not self._ideal:
            _measure(data, self._pieces, self._measures, credits)
        copies, excesses = np.empty((count * MOST_COPIES, 5), int), np.empty((count, 5), int)
        limits = most_credit, self._sure_bits, self._limit
        state = self._pieces, self._size, self._alert, self._table, self._usual, self._sums
        kind = self._ideal, octets.hashed
        sure, excessive = _search(data, credits, kind, limits, state, copies, excesses)
        self._pieces += count
        self._size += len(data) - HISTORY
        return Sightings(credits, copies[:sure], excesses[:excessive])


@kernel
def _measure(data: Bytes, first: int, measures: Floats, credits: Floats) -> None:
    """Lower `credits` to the higher of the last two measures: a repeat may have spoilt one."""
    for number in range(len(credits)):
        count = first + number
        if count % _MEASURE_EVERY == 0 or count & (count - 1) == 0:
            measures[1], measures[0] = measures[0], richness(piece_of(data, number))
        credits[number] = min(credits[number], max(measures[0], measures[1]))


@kernel
def _search(
    data: Bytes,
    credits: Floats,
    kind_of_bytes: tuple[bool, bool],
    limits: tuple[float, float, float],
    state: tuple[int, int, Ints, NDArray[np.uint32], Floats, Floats],
    copies: Ints,
    excesses: Ints,
) -> tuple[int, int]:
    (ideal, hashed), (most_credit, sure_bits, limit) = kind_of_bytes, limits
    first, origin, alert, table, usual, sums = state
    flags, matches = np.empty((2, PIECE + 32), np.uint8), np.empty((_MOST_MATCHES, 4), np.int64)
    counts, examples = np.empty((2, KINDS), np.int64)
    allowed, hashes = np.zeros(KINDS), np.empty((2, PIECE), np.uint32)
    expected, expected_at = np.zeros(KINDS), -1.0
    sure = excessive = 0
    for number in range(len(credits)):
        credit, start = credits[number], HISTORY + number * PIECE
        end, found = min(start + PIECE, len(data)), 0
        prefetch_all(data[end : end + PIECE])
        if credit >= _RICH:
            found = neighbours(data, start, end, flags, matches, found)
            if not (ideal or hashed):
                mark_dropouts(data, matches[:found])
        if credit > 0:
            dense = (first + number) % _DENSE == 0 or first + number < alert[0]
            bounds = start, end, 1 if dense else 4
            size = 4 if credit >= _RICH else 8
            found = recent_words(data, bounds, size, origin, table, hashes, matches, found)
        room = copies[sure : sure + MOST_COPIES]
        taken = sort_matches(matches[:found], credit, ideal, sure_bits, counts, examples, room)
        if credit != expected_at:
            expect(expected_at := credit, most_credit, expected)
        if not ideal and (taken > 0 or surprising(counts, expected)):
            # The source may have lost its entropy since it was measured. Other checks name that.
            credit = expected_at = min(richness(piece_of(data, number)), most_credit)
            expect(credit, most_credit, expected)
            taken = sort_matches(matches[:found], credit, ideal, sure_bits, counts, examples, room)
        for copy in range(taken):
            room[copy, 4] = number
        sure += taken
        if taken:
            alert[0] = first + number + _ALERT
        excess = excesses[excessive]
        if not ideal:
            allow(counts, first + number, usual, allowed)
        kind = weigh(counts, expected, allowed, limit, sums, excess)
        if kind >= 0:
            match = matches[examples[kind]]
            excess[0], excess[1], excess[2] = number, match[DISTANCE], match[NOVEL]
            excessive += 1
    return sure, excessive
