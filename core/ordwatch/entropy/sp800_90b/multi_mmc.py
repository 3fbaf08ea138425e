"""The MultiMMC prediction estimate (section 6.3.9): guess what most often followed a context.

An entry is a context with one follower. As in NIST's code, a model that does not know the context
neither extends a run of hits nor ends it.
"""

import numpy as np
from numpy.typing import NDArray

from ordwatch.entropy.sp800_90b.packing import WORD_BITS, Packed, Symbols, widened, words_for
from ordwatch.entropy.sp800_90b.scoreboard import Scoreboard
from ordwatch.entropy.sp800_90b.trie import SLOTS, Trie, empty_trie, slot_of
from ordwatch.jit import kernel

_ORDERS = 16
_MAX_ENTRIES = 100_000  # in the model of each order
_BARRED = -(1 << 30)  # the count of an entry that there is no room for; it never climbs to 0
_BATCH_WORDS = 32  # the counts that this many words of bits met still fit in the first cache
_ABREAST = 4  # models that count in one pass, since in a run each must wait for its last count


def multi_mmc(symbols: Symbols, alphabet: int) -> float | None:
    guesses = len(symbols) - 2
    if guesses < 2:
        return None
    hits, misses = np.zeros((2, words_for(len(symbols)), _ORDERS), np.int64)
    if alphabet == 2:
        _guess_bits(symbols, _bit_counts(symbols), hits, misses)
    else:
        _guess_symbols(symbols, empty_trie(), hits, misses)
    scoreboard = Scoreboard(_ORDERS)
    scoreboard.play(hits, misses, len(symbols))
    return scoreboard.estimate(guesses, alphabet)


@kernel
def _bit_counts(bits: Symbols) -> NDArray[np.int32]:
    """Return the counts to start from. An entry's address is its bits, below a leading 1.

    Only the highest order has more possible entries than it has room for.
    """
    size = 2 << _ORDERS
    counts = np.zeros(2 * size, np.int32)
    counts[size:] = _BARRED
    entry = entries = 0
    for i in range(len(bits)):
        entry = (2 * entry + widened(bits[i])) & (size - 1)
        if i >= _ORDERS and counts[size + entry]:
            counts[size + entry] = 0
            entries += 1
            if entries == _MAX_ENTRIES:
                break
    return counts


@kernel
def _guess_bits(bits: Symbols, counts: NDArray[np.int32], hits: Packed, misses: Packed) -> None:
    """Mark where each model is right or wrong. Counting comes first, so that judging vectorises."""
    size = _BATCH_WORDS * WORD_BITS
    recent = np.zeros(size, np.uint32)
    same, other = np.zeros((_ABREAST, size), np.int32), np.zeros((_ABREAST, size), np.int32)
    history = 0
    for first_word in range(0, len(hits), _BATCH_WORDS):
        start, words = first_word * WORD_BITS, slice(first_word, first_word + _BATCH_WORDS)
        batch = bits[start : start + size]
        for i in range(len(batch)):
            history = (2 * history + widened(batch[i])) & ((2 << _ORDERS) - 1)
            recent[i] = history
        for lowest in range(1, _ORDERS + 1, _ABREAST):
            for i in range(len(batch)):
                for lane in range(_ABREAST):
                    lead = 2 << lowest + lane
                    entry = np.uint64(lead | recent[i] & lead - 1)
                    count = counts[entry]
                    same[lane, i], other[lane, i] = count, counts[entry ^ np.uint64(1)]
                    counts[entry] = count + (start + i >= lowest + lane)
            for lane in range(_ABREAST):
                _judge(recent, same[lane], other[lane], hits[words], misses[words], lowest + lane)


@kernel
def _judge(
    recent: NDArray[np.uint32],
    same: NDArray[np.int32],
    other: NDArray[np.int32],
    hits: Packed,
    misses: Packed,
    order: int,
) -> None:
    """Mark one model's guesses, given how often each bit and its opposite had followed."""
    for word in range(len(hits)):
        right = guessed = widened(0)
        for bit in range(WORD_BITS):
            at = np.uint64(word * WORD_BITS + bit)
            votes, against = max(same[at], 0), max(other[at], 0)
            right |= widened(votes + (recent[at] & 1) > against) << bit  # 1 wins a tie
            guessed |= widened(votes + against > 0) << bit
        hits[word, order - 1] = guessed & right
        misses[word, order - 1] = guessed & ~right


@kernel
def _guess_symbols(symbols: Symbols, counts: Trie, hits: Packed, misses: Packed) -> None:
    """Mark where each model is right or wrong.

    The entry that a symbol falls under in one model is the next symbol's context in the next.
    So each model names its contexts by the slots of the last, and visits only the places that the
    last had room for.
    """
    places = np.arange(1, len(symbols), dtype=np.int32)
    contexts = symbols[:-1].astype(np.int32)
    best = np.empty(SLOTS, np.uint32)  # by context: the highest count, above its follower's byte
    visits = len(places)
    for model in range(_ORDERS):
        counts[:] = best[:] = 0
        entries = kept = 0
        for visit in range(visits):
            place, context = widened(places[visit]), widened(contexts[visit])
            if place == len(symbols):
                break
            symbol, guess = widened(symbols[place]), widened(best[context])
            if not guess and entries == _MAX_ENTRIES:
                continue
            word, bit = place // WORD_BITS, place % WORD_BITS
            # A model is asked only if the one below it knew its own context.
            asked = (hits[word, model - 1] | misses[word, model - 1]) >> bit & 1 if model else 1
            guessed, right = asked & (guess > 0), widened(guess & 0xFF == symbol)
            hits[word, model] |= (guessed & right) << bit
            misses[word, model] |= (guessed & ~right) << bit
            slot = slot_of(counts, context, symbol)
            count = widened(counts[slot, 1])
            if count or entries < _MAX_ENTRIES:
                entries += count == 0
                counts[slot, 1] = count + 1
                best[context] = max(guess, (count + 1) << 8 | symbol)
                places[kept], contexts[kept] = place + 1, slot
                kept += 1
        if kept == entries:  # no entry recurred, so no longer context will
            break
        visits = kept
