"""Fits the reference entropy and the Ω thresholds to simulated windows."""

import numpy as np
from numpy.polynomial import chebyshev
from scipy.ndimage import gaussian_filter

from ordwatch.arrays import Floats
from ordwatch.flicker.build.simulation import CUT, LENGTHS, Trial
from ordwatch.flicker.build.training import flicker_histograms
from ordwatch.flicker.network import Network
from ordwatch.flicker.reference import MAX_FLICKER_ALPHA, Reference
from ordwatch.ordinal.entropy import entropies
from ordwatch.ordinal.patterns import PATTERNS
from ordwatch.ordinal.symmetry import symmetrised

# Dense around 0 and above 2, where a long window's threshold changes fastest.
ALPHAS = np.unique(
    np.r_[-2, -1.5:2.8:0.25, -0.5:0.5:0.125, -0.0625, 0.0625, 2:MAX_FLICKER_ALPHA:0.125]
)
# The curve stops here. Steeper noise has so little entropy that Ω, relative to it, would pass 1.
OUTER_ALPHAS = (-3.0, -2.5, 3.0, 3.125, 3.25)
RATES = np.array([0.1, 0.03, 0.01, 0.001])
CURVE_DEGREE = 9
ROUNDS = 12


def calibrate(trials: list[Trial], network: Network, random: np.random.Generator) -> Reference:
    """Make the tables from one trial for each of `ALPHAS`."""
    curve = _curve(trials, network, random)
    # A trial's own average strays from the curve by chance, and the longest windows would show it.
    centre = _on_plane(np.array([trial.shares for trial in trials]), network)
    strays = np.interp(centre[0], *curve) - centre[1]
    flicker = ALPHAS <= MAX_FLICKER_ALPHA
    shortfalls, thresholds = [], []
    for row, length in enumerate(LENGTHS):
        alpha_e = np.array([trial.alpha_e[row] for trial in trials])
        entropy = np.array([trial.entropy[row] for trial in trials]) + strays[:, None]
        endless = np.interp(alpha_e, *curve)
        shortfalls.append(_fit_mean(alpha_e, (1 - entropy / endless) * length))
        expected = endless * (1 - np.interp(alpha_e, ALPHAS, shortfalls[-1]) / length)
        omega = np.abs(1 - entropy / expected)
        thresholds.append([_fit_limit(alpha_e[flicker], omega[flicker], rate) for rate in RATES])
    white = next(trial.alpha_e for trial in trials if trial.alpha == 0)
    return Reference(
        curve=curve,
        lengths=LENGTHS.astype(np.float64),
        alphas=ALPHAS,
        shortfall=np.array(shortfalls),
        rates=RATES,
        log_threshold=_steadied(np.stack(thresholds, axis=1)),
        white=np.c_[white.mean(axis=1), white.std(axis=1)],
    )


def _steadied(log_threshold: Floats) -> Floats:
    """Smooth the step from the second rarest rate to the rarest, which few windows decide.

    Only where the tail's shape changes slowly: in the doubled windows, up to α = 2.
    """
    common, rare = log_threshold[-2:, len(CUT) :, : np.searchsorted(ALPHAS, 2, "right")]
    rare[:] = common + gaussian_filter(rare - common, 1.5)
    return log_threshold


def _curve(trials: list[Trial], network: Network, random: np.random.Generator) -> Floats:
    """Return α_e and the entropy of an endless window, to about 1e-7 near white noise.

    Each pattern's log share is a smooth function of α that is known exactly at 0. Fitting that
    pools all the trials, and the network's own small ripples can then be followed exactly.
    """

    def basis(alphas: Floats) -> Floats:
        return alphas[:, None] * chebyshev.chebvander(alphas / ALPHAS.max(), CURVE_DEGREE)

    logs = np.log(symmetrised(np.array([trial.shares for trial in trials])) * PATTERNS)
    fine = np.arange(ALPHAS.min(), ALPHAS.max(), 1 / 1024)
    smooth = np.exp(basis(fine) @ np.linalg.lstsq(basis(ALPHAS), logs)[0])
    outer = [flicker_histograms(np.full(200, a), 1 << 14, random).sum(axis=0) for a in OUTER_ALPHAS]
    points = _on_plane(np.vstack([smooth, symmetrised(np.array(outer))]), network)
    alpha_e, entropy = points[:, np.argsort(points[0])]
    grid = np.arange(alpha_e[0], alpha_e[-1], 1 / 1024)
    return np.array([grid, np.interp(grid, alpha_e, entropy)])


def _on_plane(shares: Floats, network: Network) -> Floats:
    """Return α_e and the entropy of endless windows with these pattern shares."""
    counts = np.rint(shares / shares.sum(axis=1, keepdims=True) * 2**30).astype(np.int64)
    return np.array([network.evaluate(counts)[1], entropies(counts)])


def _share_out(alpha_e: Floats, amounts: Floats) -> Floats:
    """Add up `amounts` at the two knots around each α_e, the nearer taking more."""
    place = np.interp(alpha_e, ALPHAS, np.arange(len(ALPHAS))).ravel()
    below = np.minimum(place.astype(np.int64), len(ALPHAS) - 2)
    upper = amounts.ravel() * (place - below)
    lower = amounts.ravel() - upper
    sums = np.bincount(below, lower, len(ALPHAS)) + np.bincount(below + 1, upper, len(ALPHAS))
    return sums.astype(np.float64)


def _fit_mean(alpha_e: Floats, values: Floats) -> Floats:
    """Return the values at `ALPHAS` that follow the mean of `values` given α_e."""
    knots = np.full(len(ALPHAS), np.median(values))
    # A knot that only a few windows reach stays near where it began.
    weights = _share_out(alpha_e, np.ones_like(values)) + 100
    for _ in range(ROUNDS):
        knots += _share_out(alpha_e, values - np.interp(alpha_e, ALPHAS, knots)) / weights
    return knots


def _fit_limit(alpha_e: Floats, omega: Floats, rate: float) -> Floats:
    """Return the log Ω at `ALPHAS` that a share `rate` of the windows of each true α exceeds.

    A short window's α_e is far from its α, so each α's quantile corrects all the knots it reaches.
    """
    alpha_e = np.minimum(alpha_e, MAX_FLICKER_ALPHA)
    reach = np.array([_share_out(row, np.ones_like(row)) for row in alpha_e])[:, : len(omega)]
    reach += np.eye(len(omega))
    reach /= reach.sum(axis=0)
    knots = np.zeros(len(ALPHAS))
    for _ in range(ROUNDS):
        needed = np.quantile(omega / np.exp(np.interp(alpha_e, ALPHAS, knots)), 1 - rate, axis=1)
        knots[: len(omega)] += np.log(needed) @ reach
        knots[len(omega) :] = knots[len(omega) - 1]
    return knots
