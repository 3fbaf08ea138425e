"""What flicker noise shows in a window of a given length: its entropy, and how far Ω strays."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ordwatch.arrays import Floats, Ints
from ordwatch.flicker import tables
from ordwatch.jit import kernel
from ordwatch.settings import Settings

MAX_FLICKER_ALPHA = 2.5  # beyond it a window of noise is mostly trend, and so is a slow sine


@dataclass(frozen=True, eq=False)
class Reference:
    """Tables over `lengths` (rows) and `alphas` (columns), interpolated in log length and α_e."""

    curve: Floats  # α_e, evenly spaced, and the entropy of an endless window with that α_e
    lengths: Floats
    alphas: Floats
    shortfall: Floats  # a window's mean relative entropy below the curve, times its length
    rates: Floats  # falling
    log_threshold: Floats  # for each rate, the Ω that this share of windows exceeds
    white: Floats  # for each length, the mean and standard deviation of α_e on white noise

    def entropy(self, alpha_e: Floats, length: Ints) -> Floats:
        return _entropy(self.curve, self.shortfall, self.lengths, self.alphas, alpha_e, length)

    def threshold(self, alpha_e: Floats, length: Ints, false_alarm: float) -> Floats:
        table = _log_thresholds(self, false_alarm)
        return _threshold(table, self.lengths, self.alphas, alpha_e, length)

    def white_alpha_e(self, length: int) -> tuple[float, float]:
        """Return the mean and standard deviation of α_e on white noise."""
        row, share = _locate(self.lengths, float(length))
        (mean, spread), (next_mean, next_spread) = self.white[row : row + 2].tolist()
        return mean + share * (next_mean - mean), spread * (next_spread / spread) ** share


@functools.cache
def shipped_reference() -> Reference:
    return Reference(**tables.load("reference"))


def reference_entropy(alpha_e: ArrayLike, length: int) -> Floats:
    """Return the mean entropy of the flicker-noise windows of this length that give this α_e."""
    alphas, lengths = _columns(alpha_e, Settings(window=length))
    return shipped_reference().entropy(alphas, lengths).reshape(np.shape(alpha_e))[()]


def omega_threshold(alpha_e: ArrayLike, length: int, false_alarm: float = 0.001) -> Floats:
    """Return the Ω that a share `false_alarm` of such windows exceeds."""
    alphas, lengths = _columns(alpha_e, Settings(window=length, false_alarm=false_alarm))
    thresholds = shipped_reference().threshold(alphas, lengths, false_alarm)
    return thresholds.reshape(np.shape(alpha_e))[()]


def _columns(alpha_e: ArrayLike, settings: Settings) -> tuple[Floats, Ints]:
    alphas = np.array(alpha_e, np.float64).reshape(-1)
    return alphas, np.full(len(alphas), settings.window_length)


@functools.lru_cache(maxsize=64)
def _log_thresholds(reference: Reference, false_alarm: float) -> Floats:
    """Interpolate in log rate. Past the rarest, go on as an exponential tail."""
    steps, wanted = -np.log(reference.rates), -math.log(false_alarm)
    row = int(np.clip(np.searchsorted(steps, wanted) - 1, 0, len(steps) - 2))
    share = (wanted - steps[row]) / (steps[row + 1] - steps[row])
    low, high = np.exp(reference.log_threshold[row : row + 2])
    table: Floats = np.log(low + share * (high - low))
    return table


@kernel
def _locate(lengths: Floats, length: float) -> tuple[int, float]:
    row = 0
    while row + 2 < len(lengths) and lengths[row + 1] < length:
        row += 1
    return row, math.log(length / lengths[row]) / math.log(lengths[row + 1] / lengths[row])


@kernel
def _look_up(
    table: Floats, lengths: Floats, alphas: Floats, alpha_e: Floats, length: Ints
) -> Floats:
    result = np.empty(len(alpha_e))
    row, down = 0, 0.0
    for i in range(len(alpha_e)):
        if i == 0 or length[i] != length[i - 1]:
            row, down = _locate(lengths, float(length[i]))
        column = 0
        while column + 2 < len(alphas) and alphas[column + 1] < alpha_e[i]:
            column += 1
        across = (alpha_e[i] - alphas[column]) / (alphas[column + 1] - alphas[column])
        across = min(max(across, 0.0), 1.0)
        left = table[row, column] * (1 - down) + table[row + 1, column] * down
        right = table[row, column + 1] * (1 - down) + table[row + 1, column + 1] * down
        result[i] = left * (1 - across) + right * across
    return result


@kernel
def _threshold(
    table: Floats, lengths: Floats, alphas: Floats, alpha_e: Floats, length: Ints
) -> Floats:
    result = _look_up(table, lengths, alphas, alpha_e, length)
    for i in range(len(result)):  # the fit overshoots 1 in the shortest, steepest windows
        result[i] = 1.0 if result[i] > 0 else math.exp(result[i])
    return result


@kernel
def _entropy(
    curve: Floats, table: Floats, lengths: Floats, alphas: Floats, alpha_e: Floats, length: Ints
) -> Floats:
    result = _look_up(table, lengths, alphas, alpha_e, length)
    grid, endless = curve[0], curve[1]
    for i in range(len(result)):
        place = min(max((alpha_e[i] - grid[0]) / (grid[1] - grid[0]), 0.0), len(grid) - 1.0)
        at = min(int(place), len(grid) - 2) if place == place else 0
        entropy = endless[at] + (place - at) * (endless[at + 1] - endless[at])
        result[i] = entropy * (1 - result[i] / length[i])
    return result
