"""What a healthy source looks like. It holds statistics, never samples."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ordwatch.arrays import Floats, Ints
from ordwatch.entropy.usual import UsualEntropy
from ordwatch.health.baseline import storage
from ordwatch.health.baseline.moments import Moments
from ordwatch.health.baseline.storage import BaselineError
from ordwatch.health.cutoffs import WINDOW
from ordwatch.health.features import pooling, survey
from ordwatch.health.features.codes import Codes
from ordwatch.health.features.crossings import UsualCrossings
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.features.frames import SKILL
from ordwatch.health.features.scale import BINS, GROUPS, Scale
from ordwatch.health.features.spectra import CELLS, LAGS, Spectrum
from ordwatch.settings import Settings

_WANDERING = 0.15  # block means that scatter by more than this many σ have no level to hold to
# Noise steeper than about 1/f^2.6 has tiny steps, whose size scatters far more than by chance.
_SMOOTH, _UNSTEADY_STEPS = 0.01, 0.04
_SHORT, _LONG = 8, 32  # blocks: too few to tell whether a source wanders; enough to trust it
_CORRELATED = 0.75  # the roughness at which neighbours correlate by 0.72; flicker noise has less
_TAME_GLITCHES, _TAME_TIES = 0.001, 0.6  # with more of either, blocks scatter widely
_OUTDATED = "1, which counts glitches as noise and lacks newer figures; record a new baseline"
_TAME_DOUBT, _SMOOTH_DOUBT = 0.25, 0.5  # of the doubt about a spiky or sparse source


def shaping_settings(settings: Settings) -> dict[str, int | str]:
    """Return the settings that shape a baseline. The rest only set limits, and may change."""
    return {
        "profile": str(settings.profile),
        "window": settings.window_length,
        "hop": settings.hop_length,
        "decimate": int(settings.decimate),
        "ties": settings.ties,
    }


@dataclass(frozen=True, eq=False, repr=False)
class Baseline:
    """Learned by a `Monitor`. Its field names, and its tables' columns, are the stored format."""

    sample_type: str
    settings: dict[str, int | str]
    samples: int
    scale: Scale
    groups: NDArray[np.uint8]
    histogram: Ints
    blocks: Moments
    windows: Moments
    skill: Moments
    spectrum: Spectrum | None
    two_valued: bool
    toggles: Floats
    """For each bit, the lowest rate at which it was seen to change."""
    longest_run: int
    most_repeats: int
    """The highest count of the adaptive proportion test."""
    codes: Codes | None = None
    crossings: UsualCrossings | None = None
    entropy: UsualEntropy | None = None
    provisional: bool = False
    """Whether learning was still under way."""
    format: int = storage.FORMAT
    """The format that it was learned in, which says what it has measured."""

    def __post_init__(self) -> None:
        # The kernels check no bounds, so a stored baseline must not get past here malformed.
        layout: list[tuple[NDArray[Any], int, DTypeLike]] = [
            (self.groups, BINS, np.uint8),
            (self.histogram, BINS, np.int64),
            (self.toggles, 8 * np.dtype(self.sample_type).itemsize, np.float64),
        ]
        tables = (self.blocks, survey.BLOCK_COLUMNS), (self.windows, pooling.WINDOW_COLUMNS)
        for moments, columns in (*tables, (self.skill, SKILL + 1)):
            layout += [(moments.mean, columns, float), (moments.deviation, columns, float)]
        if spectrum := self.spectrum:
            layout += [(spectrum.cells, CELLS, np.float32), (spectrum.envelope, CELLS, np.float32)]
            layout.append((spectrum.correlation, LAGS, np.float32))
        if any(array.shape != (size,) or array.dtype != kind for array, size, kind in layout):
            raise ValueError("an array has the wrong size or type")
        if self.groups.max() >= GROUPS:
            raise ValueError("a bin is in no group")

    def __repr__(self) -> str:
        return f"<baseline of {self.samples} {self.sample_type} samples>"

    @property
    def level(self) -> float:
        """The mean, in the samples' units."""
        return float(self.scale.value(self.blocks.mean[survey.LEVEL]))

    @property
    def deviation(self) -> float:
        """The standard deviation within a block, in the samples' units."""
        return float(self.blocks.mean[survey.AMPLITUDE] * self.scale.width)

    @property
    def wander(self) -> float:
        """How far the mean moves from block to block, beyond what white noise does, in σ."""
        scatter = self.blocks.deviation[survey.LEVEL] / self.blocks.mean[survey.AMPLITUDE]
        return math.sqrt(max(scatter**2 - 1 / BLOCK, 0))

    @property
    def wanders(self) -> bool:
        """Whether the source has no steady level, as flicker noise has none."""
        unproven = self.blocks.count < _SHORT and self._roughness < _CORRELATED
        return bool(unproven or self.wander > _WANDERING)

    @property
    def slope_wanders(self) -> bool:
        """Whether not even the first differences are steady, as in 1/f^3 noise."""
        unproven = not self._steps_are_steady or self.blocks.count < _SHORT
        return unproven and self._roughness < _SMOOTH

    @property
    def shortness(self) -> float:
        """How little of the source it has seen: 0 from 2^17 samples on, and up to a half."""
        return 0.0 if self.format == 1 else max(1 / self.blocks.count - 1 / _LONG, 0.0)

    @property
    def doubt(self) -> float:
        """How far the amplitude may stray beyond what so short a baseline shows, as a logarithm."""
        only_smooth = self._plain and self._steps_are_steady
        return self.shortness * (_TAME_DOUBT if self.tame else _SMOOTH_DOUBT if only_smooth else 1)

    @property
    def tame(self) -> bool:
        """Whether a short stretch stands for the source: it is not spiky, sparse or smooth."""
        return self._plain and self._roughness >= _CORRELATED

    @property
    def _plain(self) -> bool:
        mean = self.blocks.mean
        return bool(mean[survey.GLITCHES] < _TAME_GLITCHES and mean[survey.NEAR_TIES] < _TAME_TIES)

    @property
    def _steps_are_steady(self) -> bool:
        mean, scatter = self.blocks.mean[survey.STEP], self.blocks.deviation[survey.STEP]
        return bool(scatter <= _UNSTEADY_STEPS * mean)

    @property
    def _roughness(self) -> float:
        return float(self.blocks.mean[survey.ROUGHNESS])

    @property
    def values_a_bin(self) -> float:
        """About how many distinct values share a bin, going by how often samples tie."""
        shares = self.histogram / self.histogram.sum()
        ties = max(self.blocks.mean[survey.FAR_TIES], 1 / (self.blocks.count * BLOCK))
        return max(float(shares @ shares / ties), 1.0)

    @property
    def usual_entropy(self) -> float:
        """The source's min-entropy in bits a sample: as measured, or else its commonest value's."""
        if self.entropy and self.entropy.gridded:
            return self.entropy.bits
        return math.log2(self.values_a_bin * self.histogram.sum() / self.histogram.max())

    @cached_property
    def min_entropy(self) -> float:
        """A figure that is safe for the RCT and APT cutoffs. It is no entropy assessment.

        It comes from the longest run and the highest count seen, and so allows for correlation.
        """
        runs = self.blocks.count * BLOCK * (1 - self.blocks.mean[survey.NEAR_TIES])
        # Were long runs any likelier than this says, 20 would have outlasted the longest seen.
        by_runs = math.log2(max(runs / 20, 2)) / self.longest_run
        by_counts = -math.log2(self.most_repeats / WINDOW)
        margin = (0.35 if self.wanders else 0.7) * (1 - self.shortness)  # for drift
        return margin * (min(by_runs, by_counts) or by_runs / 2)

    def require_match(self, settings: Settings, dtype: DTypeLike) -> None:
        """Raise `BaselineError` unless this baseline can judge such a stream."""
        made = {"sample type": self.sample_type, **self.settings}
        wanted = {"sample type": np.dtype(dtype).name, **shaping_settings(settings)}
        for key, value in wanted.items():
            if made.get(key) != value:
                raise BaselineError(
                    f"the baseline was made with {key} {made.get(key)}, but this stream has "
                    f"{value}; change that back, or record a new baseline"
                )

    def describe(self) -> dict[str, str]:
        """Return the main figures, by name, for people."""
        steadiness = "wanders" if self.wanders else "steady"
        figures = {
            "samples": f"{self.samples:,} of {self.sample_type}",
            **{key: str(value) for key, value in self.settings.items()},
            "format": _OUTDATED if self.format == 1 else str(self.format),
            "level": f"{self.level:.5g} ({steadiness})",
            "standard deviation": f"{self.deviation:.4g}",
        }
        if glitches := self.blocks.mean[survey.GLITCHES]:
            figures["glitches, left out of these two"] = f"{100 * glitches:.2g}% of samples"
        if self.windows.count:
            figures["α_e"] = f"{self.windows.mean[pooling.ALPHA_E]:.3f}"
            figures["Ω"] = f"{abs(self.windows.mean[pooling.OMEGA]):.4f}"
            figures["permutation entropy"] = f"{self.windows.mean[pooling.ENTROPY]:.4f}"
        if self.entropy and self.entropy.gridded:
            figures["min-entropy"] = f"{self.entropy.bits:.3g} bits a sample"
        figures["min-entropy for RCT and APT"] = f"{self.min_entropy:.3g} bits a sample"
        return figures

    def to_bytes(self) -> bytes:
        return storage.encode(self)

    @staticmethod
    def recognises(head: bytes) -> bool:
        """Return whether a file that begins so is a saved baseline, rather than a capture."""
        return head.startswith(storage.MAGIC)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Baseline":
        baseline = storage.decode(data, cls)
        if not baseline._is_possible():
            raise BaselineError("the baseline is damaged: it holds figures that no source gives")
        return baseline

    def _is_possible(self) -> bool:
        """Return whether limits can be set from it. Nonsense would blind a check, or crash it."""
        blocks = self.blocks
        positive: list[ArrayLike] = [self.scale.width, blocks.count - 1, self.histogram.sum()]
        positive += [blocks.mean[survey.AMPLITUDE], self.longest_run, self.most_repeats]
        finite: list[ArrayLike] = [self.scale.first, self.scale.close, self.toggles]
        for moments in (blocks, self.windows, self.skill):
            finite += [moments.count, moments.mean, moments.deviation]
        if spectrum := self.spectrum:
            positive += [spectrum.frames, spectrum.cells, spectrum.envelope, spectrum.floor]
            finite += [spectrum.correlation, spectrum.contrast]
        return (
            all(np.isfinite(figures).all() for figures in positive + finite)
            and all(np.greater(figures, 0).all() for figures in positive)
            and self.most_repeats <= WINDOW
            and self.scale.reach > 0
            and self.scale.close >= 0
        )
