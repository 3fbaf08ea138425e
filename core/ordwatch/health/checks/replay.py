"""Output that has been seen before, as when a buffer loops. This check needs no baseline.

Each block leaves one fingerprint, of the samples that follow an anchor. The anchor is chosen by
content, so a later copy of the data is likely to pick the same one, however it is aligned.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Ints, Samples
from ordwatch.health.check import Context
from ordwatch.health.features.batch import Batch
from ordwatch.health.features.cutting import BLOCK, as_words
from ordwatch.health.results import Alarm, Event
from ordwatch.jit import kernel
from ordwatch.jit.instructions import prefetch_all

_SPAN = 1024  # samples in a fingerprint
_ANCHORS = BLOCK - _SPAN  # the places in a block where one may start
_MEMORY = 2048  # fingerprints: 2^23 samples
_PATIENCE = 32  # blocks with no match, after which the evidence lapses
_NEEDED_BITS = 128
_MOST_BITS = 64  # for one match: the size of a fingerprint
_FEWEST_CHANGES = 16  # a span with fewer could recur by chance
_CHANGES_A_BIT = 4  # a very low estimate of the entropy, for when none is declared

_KEYS = np.random.default_rng(0).integers(0, 1 << 32, 2 * _SPAN, dtype=np.uint32)


class Replay:
    name = "replay"
    smallest = f"a loop of up to {_MEMORY * BLOCK:,} samples"

    def __init__(self, context: Context) -> None:
        declared, self._origin = context.settings.min_entropy, context.origin
        self._most_bits = min(_MOST_BITS, _SPAN * declared) if declared else _MOST_BITS
        self._fingerprints = np.zeros(_MEMORY, np.uint64)
        self._anchors = np.zeros(_MEMORY, np.uint16)
        self._blocks = self._last_match = self._loop = 0
        self._since = 0  # where the first of the present matches begins
        self._bits, self._active = 0.0, False

    def resume(self, alarm: Alarm) -> None:
        # The loop shows again only once it has come round, so the patience starts then.
        self._active, self._last_match = True, self._blocks + -(-alarm.span // BLOCK)

    def judge(self, batch: Batch) -> Iterator[Event]:
        if not len(batch.blocks):
            return
        first = self._blocks
        self._blocks += len(batch.blocks)
        matches = np.zeros((len(batch.blocks), 3), np.int64)
        words = as_words(batch.blocks)
        found = _match(words, _KEYS, first, self._fingerprints, self._anchors, matches)
        if not (found or self._bits or self._active):
            return
        for number, (distance, changes, anchor) in enumerate(matches.tolist()):
            if distance and self._proves_a_loop(first + number, anchor, distance, changes):
                self._active = True
                message = self._message(words[number])
                yield Event(int(batch.block_ends[number]), message, span=self._loop)
            elif first + number - self._last_match >= _PATIENCE:
                if self._active:
                    yield Event(int(batch.block_ends[number]), None)
                self._bits, self._loop, self._active = 0.0, 0, False

    def _proves_a_loop(self, block: int, anchor: int, distance: int, changes: int) -> bool:
        """Take a match. One copy of a message is no loop, and is left to `repeat`."""
        place = block * BLOCK + anchor
        if not self._bits:
            self._since = place
        self._last_match = max(self._last_match, block)
        self._bits += min(changes / _CHANGES_A_BIT, self._most_bits)
        self._loop = min(self._loop or distance, distance)
        one_copy = min(self._loop, self._origin.longest_redelivery)
        return not self._active and self._bits >= _NEEDED_BITS and place - self._since > one_copy

    def _message(self, block: Samples) -> str:
        # A short loop matches at some multiple of its length, but shows within one block.
        data, span = block.tobytes(), _SPAN * block.itemsize
        loop, copy = self._loop, data.rfind(data[-span:], 0, -1)
        if copy >= 0:
            loop = math.lcm(len(data) - span - copy, block.itemsize) // block.itemsize
        return f"the output is replayed: it repeats what came {loop:,} samples earlier"


@kernel
def _match(
    blocks: Samples,
    keys: NDArray[np.uint32],
    first: int,
    fingerprints: NDArray[np.uint64],
    anchors: NDArray[np.uint16],
    matches: Ints,
) -> int:
    """Remember each block's fingerprint, and return how many were known.

    For those, `matches` gets the distance back to the last copy, the span's changes and the anchor.
    """
    scratch = np.zeros((2, _ANCHORS + 256), np.uint16)
    found = 0
    for number in range(len(blocks)):
        prefetch_all(blocks[number + 1 : number + 2])
        anchor = _find_anchor(blocks[number], scratch[0], scratch[1])
        span = blocks[number, anchor : anchor + _SPAN]
        fingerprint = _fingerprint(span.view(np.uint32), keys)
        slot = (first + number) % _MEMORY
        known = False
        for i in range(_MEMORY):
            known |= fingerprints[i] == fingerprint
        if known:
            changes = 0
            for i in range(_SPAN - 1):
                changes += span[i] != span[i + 1]
            if changes >= _FEWEST_CHANGES:
                age = 1
                while fingerprints[(slot - age) % _MEMORY] != fingerprint:
                    age += 1
                earlier = np.int64(anchors[(slot - age) % _MEMORY])
                matches[number, 0] = age * BLOCK + anchor - earlier
                matches[number, 1], matches[number, 2] = changes, anchor
                found += 1
        fingerprints[slot], anchors[slot] = fingerprint, anchor
    return found


@kernel
def _find_anchor(block: Samples, a: NDArray[np.uint16], b: NDArray[np.uint16]) -> int:
    """Return where the hash of 64 samples is highest. Bits need that many to tell places apart."""
    for i in range(_ANCHORS + 256):
        word = block[i]
        folded = np.uint16(word ^ (word >> 16) ^ (word >> 32) ^ (word >> 48))
        a[i] = folded ^ (folded >> 7)
    # Three rounds of four taps cost far less than one of 64. The odd factors are arbitrary, and
    # each round covers a whole number of vectors.
    for i in range(_ANCHORS + 192):
        b[i] = a[i] + 0x9E37 * a[i + 1] + 0x79B9 * a[i + 2] + 0x7F4B * a[i + 3]
    for i in range(_ANCHORS + 128):
        a[i] = b[i] + 0x85EB * b[i + 4] + 0xCA6B * b[i + 8] + 0xC2B3 * b[i + 12]
    for i in range(_ANCHORS):
        b[i] = 0xAE35 * a[i] + 0x27D5 * a[i + 16] + 0xEB2F * a[i + 32] + 0x1657 * a[i + 48]
    best = anchor = place = np.uint16(0)  # narrow numbers take four times fewer vectors
    for i in range(_ANCHORS):
        best = max(best, b[i])
    for i in range(_ANCHORS):
        anchor = max(anchor, place if b[i] == best else np.uint16(0))
        place = np.uint16(place + 1)
    return int(anchor)


@kernel
def _fingerprint(words: NDArray[np.uint32], keys: NDArray[np.uint32]) -> np.uint64:
    """Return the NH hash, as in UMAC."""
    total, half = np.uint64(0), len(words) // 2
    later, later_keys = words[half:], keys[half:]
    for i in range(half):
        low, high = np.uint32(words[i] + keys[i]), np.uint32(later[i] + later_keys[i])
        total += np.uint64(low) * np.uint64(high)
    return total
