"""The MultiMCW prediction estimate (section 6.3.7): guess the commonest recent symbol."""

import numpy as np

from ordwatch.entropy.sp800_90b.packing import Symbols, packed_bits, widened
from ordwatch.entropy.sp800_90b.scoreboard import Scoreboard
from ordwatch.jit import kernel

_WINDOWS = (63, 255, 1023, 4095)
_SYMBOL_BITS = 8
_ONCE = 1 << 40  # a standing holds a count, above the place last seen, above the symbol


def multi_mcw(symbols: Symbols, alphabet: int) -> float | None:
    if len(symbols) <= _WINDOWS[-1]:
        return None
    hits = np.column_stack(
        [
            packed_bits(
                _majority_hits(symbols, window)
                if alphabet == 2
                else _commonest_hits(symbols, window, alphabet)
            )
            for window in _WINDOWS
        ]
    )
    scoreboard = Scoreboard(len(_WINDOWS))
    scoreboard.play(hits, ~hits, len(symbols))
    return scoreboard.estimate(len(symbols) - _WINDOWS[0], alphabet)


@kernel
def _majority_hits(bits: Symbols, window: int) -> Symbols:
    """Flag each bit that most of the window before it equals. An odd window has no ties."""
    hits = np.zeros(len(bits), np.uint8)
    ones = 0
    for i in range(window):
        ones += widened(bits[i])
    entering, flags = bits[window:], hits[window:]
    for i in range(len(entering)):
        flags[i] = (2 * ones > window) == entering[i]
        ones += widened(entering[i]) - widened(bits[i])
    return hits


@kernel
def _commonest_hits(symbols: Symbols, window: int, alphabet: int) -> Symbols:
    """Flag each symbol that is the commonest in the window before it. The latest wins a tie."""
    hits = np.zeros(len(symbols), np.uint8)
    standings = np.zeros(alphabet, np.int64)
    best = rival = 0  # no standing but the best is above `rival`
    for i in range(len(symbols)):
        symbol, guess = widened(symbols[i]), best % (1 << _SYMBOL_BITS)
        standings[symbol] = (standings[symbol] // _ONCE + 1) * _ONCE + (i << _SYMBOL_BITS) + symbol
        rival = max(rival, min(best, standings[symbol]) * (symbol != guess))
        best = max(best, standings[symbol])
        if i >= window:
            hits[i] = guess == symbol
            leaving = symbols[i - window]
            best -= _ONCE * (standings[leaving] == best)
            standings[leaving] -= _ONCE
            if best <= rival:  # so a symbol with a clear lead costs no search
                best = rival = 0
                for each in range(alphabet):
                    best = max(best, standings[each])
                for each in range(alphabet):
                    rival = max(rival, standings[each] * (standings[each] != best))
    return hits
