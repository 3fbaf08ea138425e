"""Find the words and records in a piece that came shortly before, and the blank ones."""

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Ints
from ordwatch.health.features.octets import HISTORY, REACH, Bytes
from ordwatch.jit import kernel
from ordwatch.jit.instructions import lowest_bit

START, END, DISTANCE, NOVEL = range(4)
"""The columns of a match. `NOVEL` is its length, less the bytes that equal the one before."""
BLANK = 1  # stands as the distance of a run of 0x00 or of 0xFF
DROPOUT = 0  # and this, of such a run that a raw signal cannot have made
NEIGHBOURS = 8  # bytes: each distance up to this is tried at every place
MOST_COPIES = 4  # that are reported from a piece. More would tell nothing new
_SLOT_BITS = 12
WORD_SLOTS = 1 << _SLOT_BITS  # in the table of recent words: twice as many as are within reach
_FOLLOWED = (HISTORY - REACH) // 2  # a match is followed back this far; `stuck` names a longer run


@kernel
def neighbours(data: Bytes, start: int, end: int, flags: Bytes, matches: Ints, found: int) -> int:
    """Add the matches of two bytes or more, at short distances, that end in the piece."""
    size = end - start
    same, ended = flags[0], flags[1]
    _compare(data[start - 2 - NEIGHBOURS : end], same)
    before, last = same[: size + 2], same[1:]
    for i in range(size):
        # A blank word's first byte is not flagged, so one flag is enough for it.
        ended[i] = (before[i] | 1) & last[i] & ~same[i + 2]
    ended[size:] = 0
    eights = ended.view(np.uint64)
    for leap in range(0, len(eights), 64):
        flagged = _flagged(eights[leap : leap + 64])
        while flagged:
            group = leap + lowest_bit(flagged)
            flagged &= flagged - np.uint64(1)
            word = eights[group]
            while word and found < len(matches):
                bit = lowest_bit(word)
                word &= word - np.uint64(1)
                stop, distance = start + 8 * group + bit // 8, bit % 8 + 1
                first = _start_of_match(data, stop, distance, stop - _FOLLOWED)
                found = _add(data, first, stop, distance, matches, found)
    return found


@kernel
def _flagged(eights: NDArray[np.uint64]) -> np.uint64:
    """Return a bit for each of up to 64 words that is not 0. Few words have one."""
    bits = np.uint64(0)
    for i in range(len(eights)):
        bits |= np.uint64(eights[i] != 0) << np.uint64(i)
    return bits


@kernel
def _compare(data: Bytes, same: Bytes) -> None:
    """Set bit d − 1 where a byte equals the one d before it; for d = 1, only if it is blank."""
    for i in range(len(data) - NEIGHBOURS):
        byte = data[i + NEIGHBOURS]
        flag = np.uint8((byte == data[i + NEIGHBOURS - 1]) & ((byte == 0) | (byte == 255)))
        for distance in range(2, NEIGHBOURS + 1):
            bit = np.uint8(1 << distance - 1) if byte == data[i + NEIGHBOURS - distance] else 0
            flag = np.uint8(flag | bit)
        same[i] = flag


@kernel
def recent_words(
    data: Bytes,
    bounds: tuple[int, int, int],
    size: int,
    origin: int,
    table: NDArray[np.uint32],
    hashes: NDArray[np.uint32],
    matches: Ints,
    found: int,
) -> int:
    """Add the matches of words of `size` bytes, 4 or 8, that end at every `step` bytes of a piece.

    `table` holds part of each hash and where it was last seen, counted from `origin` bytes before
    `data`. A stale slot does no harm, as the bytes themselves are compared. `hashes` is scratch.
    """
    start, end, step = bounds
    fours, phases = (end - start) // 4, 4 // step
    words, spare = hashes[0, : phases * fours], hashes[1]
    for phase in range(phases):
        first = start + step * (phase + 1) - 8
        aligned = data[first : first + 4 * fours + 4].view(np.uint32)
        _hash_words(aligned, size, words if phases == 1 else spare)
        for i in range(fours if phases > 1 else 0):
            words[4 * i + phase] = spare[i]
    covered = start - _FOLLOWED
    for number in range(_exchange(words, origin + start + step, step, table, spare)):
        if found == len(matches):
            break
        stop, distance = start + step * (int(words[number]) + 1), int(spare[number])
        if stop - size < covered:
            continue
        first = _start_of_match(data, stop, distance, covered)
        if first <= stop - size:
            covered = stop
            while covered < end and data[covered] == data[covered - distance]:
                covered += 1
            if distance > (NEIGHBOURS if size == 4 else BLANK):  # else `neighbours` has it
                found = _add(data, first, covered, distance, matches, found)
    return found


@kernel
def _hash_words(fours: NDArray[np.uint32], size: int, hashes: NDArray[np.uint32]) -> None:
    earlier = np.uint32(0x85EBCA6B if size == 8 else 0)  # the odd factors are arbitrary
    for i in range(len(fours) - 1):
        mixed = np.uint32(fours[i] * earlier)
        hashes[i] = np.uint32(fours[i + 1] + (mixed ^ (mixed >> 15))) * np.uint32(0x9E3779B1)


@kernel
def _exchange(
    words: NDArray[np.uint32],
    place: int,
    step: int,
    table: NDArray[np.uint32],
    distances: NDArray[np.uint32],
) -> int:
    """Enter the hashes in `words`, and return how many seem known.

    Their numbers then stand at the start of `words`, and how far back they were in `distances`.
    """
    known, where = 0, np.uint32(place)
    for i in range(len(words)):
        slot = np.uint64(words[i] >> 32 - _SLOT_BITS)
        entry = np.uint32(np.uint32(words[i] * np.uint32(REACH)) | where & np.uint32(REACH - 1))
        old, table[slot], where = table[slot], entry, np.uint32(where + step)
        if np.uint32(old ^ entry) < REACH:
            words[known], distances[known] = i, (np.int64(entry) - np.int64(old) - 1) % REACH + 1
            known += 1
    return known


@kernel
def novel_bytes(data: Bytes, start: int, end: int) -> int:
    """Return the bytes that differ from the one before. A run of one value is no coincidence."""
    stretch, count = data[start:end], 1
    for i in range(len(stretch) - 1):
        count += int(stretch[i] != stretch[i + 1])
    return count


@kernel
def _start_of_match(data: Bytes, end: int, distance: int, earliest: int) -> int:
    while end > earliest and data[end - 1] == data[end - 1 - distance]:
        end -= 1
    return end


@kernel
def _add(data: Bytes, start: int, end: int, distance: int, matches: Ints, found: int) -> int:
    if distance != BLANK:
        novel = novel_bytes(data, start, end)
    else:
        start -= 1
        novel = end - start if end - start < _FOLLOWED else 0
    match = matches[found]
    match[START], match[END], match[DISTANCE], match[NOVEL] = start, end, distance, novel
    return found + (novel > 1)
