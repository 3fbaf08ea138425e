"""Tell steady tones and oscillators from noise that has only passed through resonances."""

import math
from functools import cache, partial

import numpy as np
import scipy.fft

from ordwatch.arrays import Samples, Singles
from ordwatch.entropy.scout import SCOUT_EVERY
from ordwatch.health.features.shapes import MOSTLY, Shape, tone
from ordwatch.health.streak import Streak
from ordwatch.measures.flatness import correlations
from ordwatch.measures.standardise import standardised

# So many blocks, whose power is the same to within such a share. That of narrow-band noise agrees
# so well only one time in 45, 9 and 3. An oscillator's may swell, but it does not fade.
_STEADY = (8, 0.03), (16, 0.15), (48, 0.5)
_LOBE = 2  # bins on each side of a line's peak
_LEADING = 0.5  # of the power: a line with this much speaks for them all, and may wander
_ALIKE = 0.9  # the cosine between two spectra. It is a half where each line's strength is random
_FLATTEST_NOISE = 3 - 1.5 * MOSTLY**2  # the kurtosis of a sine with that share, in Gaussian noise
_SWING = -0.5  # half a turn later, an oscillator is still this surely on the other side


class SameLines:
    """Noise through many resonances has a steady total power, but each line comes and goes."""

    def __init__(self, *streaks: Streak) -> None:
        self._streaks = streaks
        self._spectrum: Singles | None = None  # as it was when the lines last changed

    def tone(self, samples: Samples) -> Shape | None:
        """Return the tones, unless their strengths have changed while a streak was under way."""
        if not (shape := tone(samples)):
            return None
        taper = np.hanning(len(samples)).astype(np.float32)
        power = np.abs(scipy.fft.rfft(standardised(samples)[0] * taper)) ** 2
        peak = int(power.argmax())
        leads = power[max(peak - _LOBE, 0) : peak + _LOBE + 1].sum() > _LEADING * power.sum()
        power /= np.linalg.norm(power)
        before = self._spectrum if any(streak.length for streak in self._streaks) else None
        if before is not None and power @ before > _ALIKE:
            return shape
        self._spectrum = power
        return shape if before is None or leads else None


class Tones:
    """Looks at the first `length` samples of each block. `calm` blocks refute what it proved."""

    def __init__(self, length: int, calm: int) -> None:
        self._length = length
        self.streaks = [Streak(*rule, calm, SCOUT_EVERY) for rule in _STEADY]
        self._lines = SameLines(*self.streaks)

    def look(self, block: Samples | None, due: bool, trusted: bool) -> Shape | None:
        """Return the tones, if they are proved. There is no `block` where they are ruled out."""
        wanted = due or any(streak.length or streak.proved for streak in self.streaks)
        if not wanted:  # as nearly always, on band-limited noise
            return None
        measure = None if block is None else cache(partial(self._measure, block[: self._length]))
        shapes = [streak.look(measure, due, trusted) for streak in self.streaks]
        return next(filter(None, shapes), None)

    def _measure(self, samples: Samples) -> Shape | None:
        return self._lines.tone(samples) or oscillation(samples)


def oscillation(samples: Samples) -> Shape | None:
    """Look for an oscillator whose phase wanders too fast to leave a line, by its even envelope.

    The envelope's power has a mean square of 2 − s², where s is the oscillator's share.

    >>> phase = np.cumsum(np.random.default_rng(0).normal(np.pi / 4, 0.2, 4096))
    >>> round(oscillation(np.sin(phase)).share, 1)
    1.0
    """
    signal, deviation = standardised(samples)
    squares = signal * signal
    if not deviation or squares @ squares > _FLATTEST_NOISE * len(signal):
        return None
    if not ((samples > samples.min()) & (samples < samples.max())).any():
        return None  # bits have an even envelope, whatever made them
    spectrum = scipy.fft.rfft(signal)
    envelope = np.abs(scipy.fft.ifft(spectrum, len(signal))) ** 2
    share = math.sqrt(max(2 - float(np.mean(envelope**2) / envelope.mean() ** 2), 0))
    if share < MOSTLY or correlations(signal, len(signal) // 8).min() > _SWING:
        return None
    frequency = int(np.abs(spectrum).argmax()) / len(signal)
    return Shape(math.log(share) + 2 * math.log(deviation), share, frequency)
