"""A bounded record of fingerprints, in which the oldest are forgotten first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Ints
from ordwatch.jit import kernel
from ordwatch.jit.instructions import prefetch

PLACES = 1 << 32  # places in a stream are counted modulo this

_FEWEST = 256  # entries at first
_WAYS = 4  # slots in a bucket. With a bucket an entry, 2% of the oldest entries have lost theirs
# A slot holds an entry's number below its key's top bits, which spare most visits to the entry.
_NUMBER = (1 << 20) - 1
_AHEAD = 256  # prints: the buckets are too many for the cache, so each is asked for early
_KEY, _OWNER, _PLACE = range(3)


class Prints(NamedTuple):
    """Fingerprints of 96 bits, in two parts, of the stretches that end at `ends`."""

    tags: NDArray[np.uint64]
    keys: NDArray[np.uint32]
    ends: Ints


class Ledger:
    """Keeps one fingerprint in `thinning`, chosen by its content."""

    def __init__(self, thinning: int) -> None:
        self._thinning = thinning
        self._tags = np.zeros(0, np.uint64)
        self._entries = np.zeros((0, 3), np.uint32)
        self._slots = np.zeros(0, np.uint32)
        self._next = 0

    def enter(self, prints: Prints, owner: int, start: int, most: int) -> Ints:
        """Add the prints of a stream whose `ends` count from `start`, in up to `most` entries.

        Return a row for each that was known: its number in `prints`, its last owner, and how many
        bytes lie between the two places.
        """
        kept = _thinned(prints.tags, self._thinning)
        known = np.empty((len(kept), 3), np.int64)
        done = found = 0
        while done < len(known):
            if self._next == len(self._tags):
                self._make_room(most)
            tables = self._tags, self._entries, self._slots
            done, found, self._next = _enter(
                *prints, kept, done, owner, start, *tables, self._next, known, found
            )
        return known[:found]

    def _make_room(self, most: int) -> None:
        size = len(self._tags)
        if size >= most:
            self._next = 0
            return
        more = size or _FEWEST
        self._tags = np.concatenate([self._tags, np.zeros(more, np.uint64)])
        self._entries = np.concatenate([self._entries, np.zeros((more, 3), np.uint32)])
        self._slots = np.zeros(_WAYS * (size + more), np.uint32)
        _index(self._entries[:size], self._slots)


@kernel
def _thinned(tags: NDArray[np.uint64], thinning: int) -> NDArray[np.uint32]:
    """Return the numbers of the prints to keep."""
    kept, count = np.empty(len(tags), np.uint32), np.uint64(0)
    for i in range(len(tags)):
        kept[count] = i
        count += np.uint64(tags[i] & np.uint64(thinning - 1) == 0)
    return kept[: np.int64(count)]


@kernel
def _index(entries: NDArray[np.uint32], slots: NDArray[np.uint32]) -> None:
    for number in range(len(entries)):
        _push(slots, np.int64(entries[number, _KEY]), number)


@kernel
def _bucket(slots: NDArray[np.uint32], key: np.int64) -> np.uint64:
    return np.uint64(_WAYS * key & (len(slots) - 1))


@kernel
def _push(slots: NDArray[np.uint32], key: np.int64, number: int) -> tuple[int, int, int, int]:
    """Put an entry first in its bucket, and return the slots that were there, newest first."""
    a = _bucket(slots, key)
    b, c, d = a + np.uint64(1), a + np.uint64(2), a + np.uint64(3)
    old = slots[a], slots[b], slots[c], slots[d]
    slots[a], slots[b], slots[c], slots[d] = key & ~_NUMBER | number, old[0], old[1], old[2]
    return old


@kernel
def _enter(
    new_tags: NDArray[np.uint64],
    keys: NDArray[np.uint32],
    ends: Ints,
    kept: NDArray[np.uint32],
    done: int,
    owner: int,
    start: int,
    tags: NDArray[np.uint64],
    entries: NDArray[np.uint32],
    slots: NDArray[np.uint32],
    number: int,
    known: Ints,
    found: int,
) -> tuple[int, int, int]:
    """Enter the `kept` prints until the entries are full. Return `done`, `found` and `number`."""
    for at in range(done - _AHEAD, len(kept)):
        if at + _AHEAD < len(kept):
            prefetch(slots, _bucket(slots, np.int64(keys[kept[np.uint64(at + _AHEAD)]])))
        if at < done:
            continue
        if number == len(tags):
            return at, found, number
        i = kept[np.uint64(at)]
        key, place = np.int64(keys[i]), (start + ends[i]) & (PLACES - 1)
        old = _push(slots, key, number)
        if min(old[0] ^ key, old[1] ^ key, old[2] ^ key, old[3] ^ key) <= _NUMBER:
            for slot in old:
                other = slot & _NUMBER
                if tags[other] == new_tags[i] and entries[other, _KEY] == key:
                    known[found, 0], known[found, 1] = i, entries[other, _OWNER]
                    known[found, 2] = (place - np.int64(entries[other, _PLACE])) & (PLACES - 1)
                    found += 1
                    break
        new = np.uint64(number)
        tags[new], entries[new, _KEY], entries[new, _OWNER] = new_tags[i], key, owner
        entries[new, _PLACE] = place
        number += 1
    return len(kept), found, number
