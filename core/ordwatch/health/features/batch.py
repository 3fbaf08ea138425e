"""A stretch of the stream, in each of the forms that the checks look at."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats, Ints, Samples, as_samples
from ordwatch.entropy.scores import Guesses
from ordwatch.health.features.crossings import Crossing
from ordwatch.health.features.cutting import BLOCK, FRAME, BlockCutter, FrameCutter, RawFrames
from ordwatch.health.features.frames import Frames, measure_frames
from ordwatch.health.features.octets import Octets
from ordwatch.health.features.scale import Scale
from ordwatch.health.features.survey import survey
from ordwatch.health.features.table import Table

_NONE: Ints = np.empty(0, np.int64)


@dataclass(slots=True)
class Batch:
    start: int
    """The index of the first input sample."""
    samples: Samples
    """The finite samples."""
    places: Ints | None
    """Where each of them stood in the input, if any was not finite."""
    blocks: Samples
    block_ends: Ints
    seams: Ints
    gaps: list[int]
    raw_frames: RawFrames | None
    amplitudes: Table | None = None
    counts: NDArray[np.int32] | None = None
    """Each surveyed block's count in each bin."""
    frames: Frames | None = None
    windows: Table | None = None
    octets: Octets | None = None
    crossings: Sequence[Crossing] = ()
    guesses: Guesses | None = None
    errors: Floats | None = None
    """For a sensor, the size of the forecast's error at each sample; NaN where it made none."""

    @classmethod
    def of_sensor(cls, raw: Samples, start: int, errors: Floats) -> "Batch":
        """A sensor's checks need no blocks or frames."""
        samples, places = finite_only(raw)
        errors = errors if places is None else errors[places]
        return cls(start, samples, places, samples[:0], _NONE, _NONE, [], None, errors=errors)

    def index(self, offset: int) -> int:
        """Return the index in the stream of `samples[offset]`."""
        return self.start + (offset if self.places is None else int(self.places[offset]))

    def survey(self, scale: Scale, groups: Samples) -> None:
        if len(self.blocks):
            rows, self.counts = survey(self.blocks, self.seams, scale, groups)
            self.amplitudes = Table(rows, self.block_ends)

    def measure_frames(self, scale: Scale, two_valued: bool) -> None:
        if (raw := self.raw_frames) and raw.chosen:
            self.frames = measure_frames(raw.chosen, raw.ends, self.gaps, scale, two_valued)


class Batcher:
    """Carries partial blocks and frames, and the gaps in them, from one feed to the next."""

    def __init__(self, dtype: np.dtype[Any], origin: int) -> None:
        self._blocks = BlockCutter(dtype)
        self._frames = FrameCutter(dtype, origin)
        self._seams = _NONE  # positions, from the start of the partial block, that follow a gap
        self._gaps: list[int] = []  # indices of recent samples that follow lost ones

    def gap(self, index: int) -> None:
        """Note that samples were lost just before the sample `index`."""
        if index not in self._gaps[-1:]:
            self._gaps.append(index)
        if self._blocks.pending not in self._seams[-1:]:
            self._seams = np.append(self._seams, self._blocks.pending)

    def batch(self, raw: Samples, start: int, stride: int) -> Batch:
        pending = self._blocks.pending
        samples, places = finite_only(raw)
        if places is not None:
            follows_gap = np.diff(places, prepend=-1, append=len(raw)) > 1
            self._seams = np.union1d(self._seams, pending + np.flatnonzero(follows_gap))
        blocks, seams, ends = self._blocks.cut(samples), self._seams, _NONE
        if len(blocks):
            if places is None:
                ends = np.arange(start + BLOCK - 1 - pending, start + len(samples), BLOCK)
            else:
                ends = start + places[BLOCK - 1 - pending :: BLOCK]
            if len(seams):
                self._seams = seams[seams >= blocks.size] - blocks.size
        del self._gaps[: bisect_left(self._gaps, start - FRAME)]
        frames = self._frames.cut(raw, start, stride)
        return Batch(start, samples, places, blocks, ends, seams, self._gaps, frames)


def finite_only(samples: Samples) -> tuple[Samples, Ints | None]:
    """Return the finite samples, and their places if that is not all of them."""
    if samples.dtype.kind != "f" or (finite := np.isfinite(samples)).all():
        return samples, None
    return as_samples(samples[finite]), np.flatnonzero(finite)
