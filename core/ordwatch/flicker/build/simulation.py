"""Measures windows of true flicker noise, at every length, through the whole estimator."""

from dataclasses import dataclass

import numpy as np
from colorednoise import powerlaw_psd_gaussian

from ordwatch.arrays import Floats, Ints, as_samples
from ordwatch.flicker.network import Network
from ordwatch.ordinal.entropy import entropies
from ordwatch.ordinal.patterns import ORDER, PATTERNS, Codes, count, encode
from ordwatch.ordinal.symmetry import REVERSED

SERIES_LENGTH = 1 << 22  # a stream's windows are cut from a long series, and so must these be
SERIES = 32  # for each α
SPACING = 2048  # between the starts of the windows cut from one series
CUT = (95, 128, 181, 256, 362, 512, 724, 1024, 1448, 2048, 2896, 4096)  # patterns in a window
DOUBLINGS = 10  # of the longest cut window, up to 2^22
LENGTHS = np.array([*CUT, *(CUT[-1] << k for k in range(1, DOUBLINGS + 1))]) + ORDER - 1


@dataclass(frozen=True)
class Trial:
    """Windows of one α. `alpha_e` and `entropy` have a row for each of `LENGTHS`."""

    alpha: float
    shares: Floats  # each pattern's, over all of the trial's noise
    alpha_e: Floats
    entropy: Floats


def simulate(
    alpha: float, network: Network, random: np.random.Generator, series: int = SERIES
) -> Trial:
    starts = np.arange(0, SERIES_LENGTH - 2 * CUT[-1], SPACING)
    cut, blocks, rises = [], [], []
    for _ in range(series):
        x = as_samples(powerlaw_psd_gaussian(alpha, SERIES_LENGTH, random_state=random))
        codes = encode(x, 0, "random")
        by_length = [_tally(codes, starts, patterns) for patterns in CUT]
        cut.append([_measure(histograms, network) for histograms in by_length])
        blocks.append(by_length[-1][::2].copy())
        rises.append(x[starts[::2] + CUT[-1]] - x[starts[::2]])
    measures = list(np.concatenate(cut, axis=-1))

    # Flicker noise played backwards is flicker noise, which doubles the stock.
    pool, rise = np.vstack(blocks), np.concatenate(rises)
    pool, rise = np.vstack([pool, pool[:, REVERSED]]), np.r_[rise, -rise]
    shares = pool.sum(axis=0) / pool.sum()
    for doubling in range(DOUBLINGS):
        partner = _pair_up(rise, alpha, doubling, random)
        pool += pool[partner]
        rise += rise[partner]
        measures.append(_measure(pool, network))
    alpha_e, entropy = np.stack(measures, axis=1)
    return Trial(alpha, shares, alpha_e, entropy)


def _tally(codes: Codes, starts: Ints, patterns: int) -> Ints:
    histograms = np.zeros((len(starts), PATTERNS), np.int64)
    for start, counts in zip(starts, histograms, strict=True):
        count(codes[start : start + patterns], counts)
    return histograms


def _measure(histograms: Ints, network: Network) -> Floats:
    return np.array([network.evaluate(histograms)[1], entropies(histograms)])


def _pair_up(rise: Floats, alpha: float, doubling: int, random: np.random.Generator) -> Ints:
    """Pick for each window the one that follows it, to make windows twice as long.

    Simulating 65,000 windows of 2^22 samples would take hours for each α. But all that a long
    window's second half remembers of its first is the trend, and that only above α = 2.
    """
    if alpha <= 2:
        # Sums of distinct powers of 3 never agree, so no window holds the same block twice.
        return np.roll(np.arange(len(rise)), 3**doubling)
    length = CUT[-1] << doubling
    correlation = _rise_variance(2 * length, alpha) / _rise_variance(length, alpha) / 2 - 1
    noise = random.standard_normal(len(rise))
    wanted = correlation * rise / rise.std() + np.sqrt(1 - correlation**2) * noise
    partner = np.empty(len(rise), np.int64)
    partner[np.argsort(wanted)] = np.argsort(rise)
    return partner


def _rise_variance(length: int, alpha: float) -> float:
    """That of fractional Brownian motion, less the slowest trends, which a finite series lacks.

    Long windows are taken as cut from a series 128 times as long. The factor is that for α = 2.5.
    """
    share = min(length / SERIES_LENGTH, 1 / 128)
    return float(length ** (alpha - 1) * (1 - 1.1 * share ** (3 - alpha)))
