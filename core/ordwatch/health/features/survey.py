"""The amplitude statistics of each block, in one visit while it is in the cache."""

import math

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats, Ints, Samples
from ordwatch.entropy.byte_counts import add_byte_counts
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.features.scale import BINS, GROUPS, Conversion, Scale
from ordwatch.health.features.table import WEIGHT
from ordwatch.jit import summing_kernel
from ordwatch.jit.instructions import prefetch_all

# Columns. Lengths are in bins.
LEVEL = 1  # the mean
AMPLITUDE = 2  # the standard deviation
STEP = 3  # the root mean square of the first differences
ROUGHNESS = 4  # STEP / AMPLITUDE: √2 for white noise
NEAR_TIES = 5  # the share of samples that equal the one before
FAR_TIES = 6  # the same, half a block apart
PILES = 7  # two columns: how many samples equal the block's lowest value, and its highest
END_BINS = 9  # two columns: the bins of those values
CLOSE = 11  # the share of steps that are no longer than the scale's `close`
GLITCHES = 12  # the share of samples that the first four columns leave out
GROUP_ROOTS = 13  # GROUPS columns: the square root of each count, whose spread is then about 1/2
BLOCK_COLUMNS = GROUP_ROOTS + GROUPS

_FEWEST_PAIRS = 2 * BLOCK // 3  # of true neighbours, for STEP to have about its usual spread
_FINE = 256  # steps a bin. In fixed point, the loops vectorise and are the same for every type
_FARTHEST = 2.0**30 - 64  # so that differences fit in 32 bits
_PROBES, _PROBE_STEP = (
    64,
    63,
)  # samples that find a block's middle; the step is odd, against aliasing
_OWN_REACH = 3  # interquartile ranges of the block itself, so that louder noise is no glitch


def survey(
    blocks: Samples, seams: Ints, scale: Scale, groups: NDArray[np.uint8]
) -> tuple[Floats, NDArray[np.int32]]:
    """Return a row for each block, and its count in each bin. A constant block has neither.

    `seams` are the positions, through all the blocks and in order, of samples that follow a gap.
    """
    rows = np.zeros((len(blocks), BLOCK_COLUMNS))
    counts = np.zeros((len(blocks), BINS), np.int32)
    conversion = scale.conversion(blocks.dtype, _FINE, _FARTHEST)
    close = min(math.ceil(scale.close * _FINE), int(_FARTHEST))
    _survey(blocks, seams, conversion, scale.reach * _FINE, close, groups, rows, counts)
    return rows, counts


@summing_kernel
def _survey(
    blocks: Samples,
    seams: Ints,
    conversion: Conversion,
    reach: float,
    close: int,
    groups: NDArray[np.uint8],
    rows: Floats,
    counts: NDArray[np.int32],
) -> None:
    fixed = np.empty(BLOCK, np.int32)
    bins = np.empty(BLOCK, np.uint8)
    gain, offset, farthest = conversion
    seam = 0
    for number in range(len(blocks)):
        block, row = blocks[number], rows[number]
        for i in range(BLOCK):
            fixed[i] = np.int32(min(max(block[i] * gain - offset, -farthest), farthest))
        prefetch_all(blocks[number + 1 : number + 2])
        first_seam = seam
        while seam < len(seams) and seams[seam] < (number + 1) * BLOCK:
            seam += 1
        breaks = seams[first_seam:seam]
        farthest_out = _measure(fixed, breaks, close, row)
        if row[NEAR_TIES] == 1 and _is_constant(block):
            continue  # the stuck check names it, and its mean would give the value away
        row[WEIGHT] = 1
        _count(fixed, bins, groups, counts[number], row[GROUP_ROOTS:])
        if farthest_out > reach:
            row[GLITCHES] = _mend(fixed, reach) / BLOCK
            _measure(fixed, breaks, close, row)


@summing_kernel
def _is_constant(block: Samples) -> bool:
    others = 0
    for value in block:
        others += value != block[0]
    return others == 0


@summing_kernel
def _measure(fixed: NDArray[np.int32], seams: Ints, close: int, row: Floats) -> float:
    """Fill in the row, or redo it once mended. Return the greatest distance from the mean."""
    # numba widens integer arithmetic to 64 bits; narrowing it again doubles the vector lanes.
    lowest = highest = origin = fixed[0]
    total = squares = steps = np.float32(0)
    near = far = within = at_lowest = at_highest = np.int32(0)
    later, most = fixed[1:], np.int32(close)
    for i in range(BLOCK - 1):
        lowest, highest = min(lowest, later[i]), max(highest, later[i])
        distance = np.float32(np.int32(later[i] - origin))
        size = np.int32(abs(np.int32(later[i] - fixed[i])))
        total += distance
        squares += distance * distance
        steps += np.float32(size) * np.float32(size)
        near = np.int32(near + (size == 0))
        within = np.int32(within + (size <= most))
    for i in range(BLOCK // 2):
        early, late = fixed[i], fixed[i + BLOCK // 2]
        far = np.int32(far + (early == late))
        at_lowest = np.int32(at_lowest + (early == lowest) + (late == lowest))
        at_highest = np.int32(at_highest + (early == highest) + (late == highest))

    step_squares, pairs = float(steps), BLOCK - 1
    for seam in seams:
        if seam % BLOCK:
            jump = abs(float(fixed[seam % BLOCK]) - float(fixed[seam % BLOCK - 1]))
            step_squares -= jump * jump
            within = np.int32(within - (jump <= close))
            pairs -= 1
    if not row[GLITCHES]:  # mending makes ties of its own
        row[CLOSE] = within / pairs if pairs > _FEWEST_PAIRS else np.nan
        row[NEAR_TIES], row[FAR_TIES] = near / (BLOCK - 1), far / (BLOCK // 2)
    mean, measured = float(total) / BLOCK, pairs * (1 - row[GLITCHES])
    row[LEVEL] = (origin + mean) / _FINE
    row[AMPLITUDE] = math.sqrt(max(float(squares) / BLOCK - mean * mean, 0.0)) / _FINE
    step = np.sqrt(max(step_squares, 0.0) / measured) / _FINE
    row[STEP] = step if pairs > _FEWEST_PAIRS else np.nan
    row[ROUGHNESS] = row[STEP] / row[AMPLITUDE] if row[AMPLITUDE] else np.sqrt(2.0)
    # A glitch must not hide a rail, nor may mending hide a rail that lies far out.
    for end, (pile, value) in enumerate(((at_lowest, lowest), (at_highest, highest))):
        if pile > row[PILES + end]:
            row[PILES + end], row[END_BINS + end] = pile, min(max(value // _FINE, 0), BINS - 1)
    return float(max(highest - origin - mean, origin + mean - lowest))


@summing_kernel
def _mend(fixed: NDArray[np.int32], reach: float) -> int:
    """Replace each glitch with the last good sample, and return how many there were."""
    probes, ordered = np.empty(_PROBES, np.int32), np.empty(_PROBES, np.int32)
    for i in range(_PROBES):
        probes[i] = fixed[i * _PROBE_STEP]
    for i in range(_PROBES):  # counting each one's rank vectorises, and sorting does not
        rank = np.int32(0)
        for j in range(_PROBES):
            rank = np.int32(rank + ((probes[j] < probes[i]) | ((probes[j] == probes[i]) & (j < i))))
        ordered[rank] = probes[i]
    middle = float(ordered[_PROBES // 2])
    reach = max(reach, _OWN_REACH * float(ordered[3 * _PROBES // 4] - ordered[_PROBES // 4]))
    low, high = int(max(middle - reach, -_FARTHEST)), int(min(middle + reach, _FARTHEST))
    first = 0
    while not low <= fixed[first] <= high:
        first += 1
    glitches, last = 0, fixed[first]
    for i in range(BLOCK):
        if low <= fixed[i] <= high:
            last = fixed[i]
        else:
            fixed[i] = last
            glitches += 1
    return glitches


@summing_kernel
def _count(
    fixed: NDArray[np.int32],
    bins: NDArray[np.uint8],
    groups: NDArray[np.uint8],
    counts: NDArray[np.int32],
    roots: Floats,
) -> None:
    for i in range(BLOCK):
        bins[i] = min(max(np.int32(fixed[i] >> 8), np.int32(0)), np.int32(BINS - 1))
    add_byte_counts(bins, counts)
    total, below = 0, 0.0
    for i in range(BINS):
        total += counts[i]
        roots[groups[i]] = total
    for i in range(GROUPS):
        running = max(roots[i], below)  # a group may have no bins
        roots[i], below = running - below, running
    for i in range(GROUPS):
        roots[i] = np.sqrt(roots[i])
