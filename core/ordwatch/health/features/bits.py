"""Which bits of a stream's words keep changing."""

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats, Samples
from ordwatch.health.features.cutting import BLOCK, as_words
from ordwatch.jit import kernel

_PARTS = 16  # of a block
_SPOILED_PARTS = 4  # a bit that changes in no more of them is stuck, but for glitches
_PART = BLOCK // _PARTS
_PROBES = 16  # samples that tell whether a block of floats holds codes


def _as_codes(blocks: Samples) -> Samples:
    """Return `as_words(blocks)`, but take a block of mostly whole floats as the integers in it.

    ADC codes arrive so from text, and a float's own bits do not line up with the ADC's.

    >>> _as_codes(np.array([[3.0, 200.0]])).tolist()
    [[3, 200]]
    """
    words = as_words(blocks)
    if blocks.dtype.kind != "f":
        return words
    probes, exact = blocks[:, :_PROBES], 2 ** np.finfo(blocks.dtype).nmant
    if not np.count_nonzero(integral := probes == np.rint(probes)):
        return words
    whole = (integral & (np.abs(probes) < exact)).mean(axis=1) > 0.75
    if not whole.any():
        return words
    words = words.copy()
    words.view(f"i{blocks.itemsize}")[whole] = blocks[whole].clip(-exact, exact)
    words.flags.writeable = False
    return words


def toggle_rates(blocks: Samples) -> Floats:
    """Return the lowest rate at which each bit changes in the start of any block."""
    words = _as_codes(blocks[:, : _PART + 1])
    changed = (words[:, 1:] ^ words[:, :-1])[..., None]
    bits = np.arange(8 * words.itemsize, dtype=words.dtype)
    return np.asarray((changed >> bits & 1).mean(axis=1).min(axis=0))


def stuck_bits(blocks: Samples, watched: int) -> dict[int, int]:
    """Return, by block, the `watched` bits that change no more often than glitches explain.

    A block in which no bit changes is left out.
    """
    stuck = np.zeros(len(blocks), np.uint64)
    _find_stuck(_as_codes(blocks), np.uint64(watched), stuck)
    return {number: int(stuck[number]) for number in stuck.nonzero()[0].tolist()}


@kernel
def _find_stuck(blocks: Samples, watched: np.uint64, stuck: NDArray[np.uint64]) -> None:
    often = np.empty(_SPOILED_PARTS + 1, np.uint64)  # at n: bits that changed in over n parts
    for number in range(len(blocks)):
        often[:] = 0
        for start in range(0, BLOCK, _PART):
            part = blocks[number, start:]
            bits = part.dtype.type(0)
            for i in range(_PART):
                bits = part.dtype.type(bits | (part[i] ^ part[0]))
            for n in range(_SPOILED_PARTS, 0, -1):
                often[n] |= often[n - 1] & np.uint64(bits)
            often[0] |= np.uint64(bits)
            if not watched & ~often[_SPOILED_PARTS]:
                break
        if often[_SPOILED_PARTS]:
            stuck[number] = watched & ~often[_SPOILED_PARTS]
