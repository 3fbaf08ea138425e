"""Short repeats happen by chance, so `repeat` counts them, and weighs the counts.

A kind of match is a family (dropouts, blank words, one short distance, or any other within reach)
and a class of length. Each kind has Page's sums on its Poisson count.
"""

import math

import numpy as np

from ordwatch.arrays import Floats, Ints
from ordwatch.health.cusum import accumulate
from ordwatch.health.features.dropouts import DROPOUT_BITS
from ordwatch.health.features.nearby import BLANK, DISTANCE, DROPOUT, END, NEIGHBOURS, NOVEL, START
from ordwatch.health.features.octets import PIECE, REACH
from ordwatch.health.features.richness import BUFFER, ROUND
from ordwatch.jit import kernel

_LENGTHS = (2, 3, 4, 8, 16, BUFFER)  # bytes: the shortest match in each class
FAMILIES, _CLASSES = NEIGHBOURS + 2, len(_LENGTHS)
KINDS = FAMILIES * _CLASSES
_ANY = FAMILIES - 1
# The longest blank runs count only if their length is `ROUND`. The others vouch for them, and are
# kept in the shortest class of dropouts, which is otherwise empty.
_LONGEST_BLANK, _UNEVEN_BLANK = (BLANK + 1) * _CLASSES - 1, DROPOUT * _CLASSES
RATES = (0.01, 0.05, 0.3, 2.0, 15.0)  # more matches a piece: the faults that the sums look for
_MOST_OF_AN_ALARM = 0.45  # for one match, so that it takes three
_MOSTLY_NOVEL = 0.75
_MORE_TRUST = 1.5  # times a raw source's credit: three quarters of its measured entropy
_LONG_TO_SHORT = 3  # enough for a quiet spell in which three bytes in four match
_CLIPPED_LONG_TO_SHORT = 8  # a smooth signal that clips has 22 runs of 4 to 7 for 3 runs of 3
_TRACE = 1e-30  # keeps an average from decaying into subnormal numbers, which are slow
_PLACES_A_BYTE = 1024  # the most that a word is compared with, for each place where it may start
_MEMORY = 4096  # pieces over which a raw source's usual counts are averaged


@kernel
def _surprise(family: int, length: int, credit: float) -> float:
    """Return −log2 of the most that the chance can be of such a match starting at one byte."""
    places = min(_PLACES_A_BYTE * max(length - 3, 1), REACH) if family == _ANY else 1
    return credit * length - math.log2(2 * places if family <= BLANK else places)


@kernel
def sort_matches(
    matches: Ints,
    credit: float,
    ideal: bool,
    sure_bits: float,
    counts: Ints,
    examples: Ints,
    copies: Ints,
) -> int:
    """Put the matches that are beyond chance into `copies`, and count the others by kind."""
    counts[:] = taken = 0
    for number in range(len(matches)):
        distance, length = matches[number, DISTANCE], matches[number, NOVEL]
        family, whole = min(distance, _ANY), matches[number, END] - matches[number, START]
        # A record that repeats the one just before it has one place to match, as a short word has.
        # Some of its bytes equal their neighbours by chance, which must not make it seem shorter.
        adjacent = not ideal and NEIGHBOURS < distance <= whole and length >= _MOSTLY_NOVEL * whole
        possible = credit * length >= sure_bits and (ideal or distance > BLANK)  # ADCs clip
        if not (possible and _surprise(family, length, credit) >= sure_bits):
            if adjacent:
                family, length = NEIGHBOURS, whole
            size = 0
            while size < _CLASSES - 1 and _LENGTHS[size + 1] <= length:
                size += 1
            kind = family * _CLASSES + size
            if kind == _LONGEST_BLANK and length % ROUND and not ideal:
                kind = _UNEVEN_BLANK
            counts[kind] += 1
            examples[kind] = number
        elif taken < len(copies):
            for column in range(4):
                copies[taken, column] = matches[number, column]
            taken += 1
    return taken


@kernel
def expect(credit: float, most_credit: float, expected: Floats) -> None:
    """Fill in the most matches of each kind that chance gives a piece."""
    for kind in range(KINDS):
        family, length, bits = kind // _CLASSES, _LENGTHS[kind % _CLASSES], credit
        if family == DROPOUT:
            bits = min(DROPOUT_BITS, most_credit)
        elif family != _ANY and length > 3:  # shorter matches vouch for these, in `allow`
            bits = most_credit if family == BLANK else min(_MORE_TRUST * credit, most_credit)
        expected[kind] = PIECE * 2.0 ** -max(_surprise(family, length, bits), 0.0)


@kernel
def surprising(counts: Ints, expected: Floats) -> bool:
    surprising = False
    for kind in range(KINDS):
        surprising |= counts[kind] > expected[kind]
    return surprising


@kernel
def allow(counts: Ints, pieces: int, usual: Floats, allowed: Floats) -> None:
    """Allow a raw source as many long matches as its shorter ones suggest.

    Whatever makes a healthy source's long matches, such as clipping or a quiet spell, makes more
    short ones. A repeated word does not.
    """
    share = 1 / min(pieces + 1, _MEMORY)
    unseen = share / 2  # none so far is not none at all
    for family in range(BLANK, FAMILIES):
        ratio = _CLIPPED_LONG_TO_SHORT if family == BLANK else _LONG_TO_SHORT
        shorter = last = 0.0
        for size in range(_CLASSES - 1):
            kind = family * _CLASSES + size
            usual[kind] += share * (counts[kind] + _TRACE - usual[kind])
            seen = max(counts[kind], usual[kind])
            if size:  # a match needs those of the two classes below it, and a run of any
                shorter, last = seen + (shorter if family == BLANK else last), seen
            allowed[kind + 1] = ratio * (shorter + unseen) if size else seen
            if family == BLANK:
                allowed[DROPOUT * _CLASSES + size + 1] = ratio * shorter
    usual[_UNEVEN_BLANK] += share * (counts[_UNEVEN_BLANK] + _TRACE - usual[_UNEVEN_BLANK])
    allowed[_LONGEST_BLANK] += ROUND * max(counts[_UNEVEN_BLANK], usual[_UNEVEN_BLANK])
    allowed[_UNEVEN_BLANK] = np.inf


@kernel
def weigh(
    counts: Ints, expected: Floats, allowed: Floats, limit: float, sums: Floats, out: Ints
) -> int:
    """Add a piece's evidence. Return a kind that has reached `limit`, or −1."""
    proved = -1
    for kind in range(KINDS):
        count, usual = counts[kind], expected[kind] + allowed[kind]
        # No more than usual is no evidence, and the sum for the lowest rate is the last to drain.
        if (count > usual) | (sums[kind, 0, 0] > 0):
            for i in range(len(RATES)):
                each = math.log1p(RATES[i] / usual) if count else 0.0
                evidence = count * min(each, _MOST_OF_AN_ALARM * limit) - RATES[i]
                sums[kind, i, 0] = total = accumulate(sums[kind, i, 0], evidence, limit)
                sums[kind, i, 1] = sums[kind, i, 1] + count if total else 0.0
                sums[kind, i, 2] = sums[kind, i, 2] + 1 if total else 0.0
                if total == limit:
                    proved, out[3], out[4] = kind, sums[kind, i, 1], sums[kind, i, 2]
            if proved == kind:
                sums[kind] = 0
    return proved
