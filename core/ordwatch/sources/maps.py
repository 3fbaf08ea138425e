"""The chaotic maps of Boaretto et al., "Evaluating Temporal Correlations in Time Series"."""

import math

import numpy as np
from numpy.random import Generator

from ordwatch.arrays import Floats, Ints
from ordwatch.jit import kernel
from ordwatch.settings import require_choice

_TRANSIENT = 1000  # steps for an orbit to reach its attractor
_LOGISTIC, _BETA_X, _SCHUSTER = range(3)


def logistic(n: int, rng: Generator, r: float = 4.0) -> Floats:
    return _orbit(_LOGISTIC, r, n, rng)


def beta_x(n: int, rng: Generator, beta: float = 2.0) -> Floats:
    """Iterate βx mod 1.

    For a whole β the map shifts the base-β digits of x, and a float runs out of digits: for even β
    it reaches 0 within 53 steps. So draw the digits, and run the map backwards, where it contracts.
    """
    if beta < 2 or beta != int(beta):
        return _orbit(_BETA_X, beta, n, rng)
    return _unshift(rng.integers(0, int(beta), n + 64), float(beta))[:n]


def schuster(n: int, rng: Generator, z: float = 0.5) -> Floats:
    return beta_x(n, rng, 2.0) if z == 1 else _orbit(_SCHUSTER, z, n, rng)


def lyapunov_exponent(name: str, parameter: float, n: int = 1 << 16, seed: int = 0) -> float:
    """Return the mean of ln|f'(x)| along an orbit of a map, whose `parameter` is r, β or z.

    >>> round(lyapunov_exponent("logistic", 4), 3)  # ln 2
    0.693
    """
    require_choice("map", name, ("logistic", "beta-x", "schuster"))
    rng = np.random.default_rng(seed)
    if name == "logistic":
        slope = parameter * (1 - 2 * logistic(n, rng, parameter))
    elif name == "schuster":
        slope = 1 + parameter * schuster(n, rng, parameter) ** (parameter - 1)
    else:
        slope = np.array([parameter])
    with np.errstate(divide="ignore"):  # a superstable orbit's exponent is −∞
        return float(np.log(np.abs(slope)).mean())


def _orbit(kind: int, parameter: float, n: int, rng: Generator) -> Floats:
    return _iterate(kind, float(parameter), rng.uniform(0.01, 0.99), n + _TRANSIENT)[_TRANSIENT:]


@kernel
def _iterate(kind: int, parameter: float, x: float, n: int) -> Floats:
    orbit = np.empty(n)
    for i in range(n):
        if kind == _LOGISTIC:
            # Rounding up to 1 would end on the fixed point 0, which the true orbit only passes.
            x = min(parameter * x * (1 - x), 1 - 2.0**-53)
        else:
            x = parameter * x if kind == _BETA_X else x + x**parameter
            x -= math.floor(x)
        orbit[i] = x
    return orbit


@kernel
def _unshift(digits: Ints, beta: float) -> Floats:
    orbit = np.empty(len(digits))
    x = 0.5
    for i in range(len(digits) - 1, -1, -1):
        x = (digits[i] + x) / beta
        orbit[i] = x
    return orbit
