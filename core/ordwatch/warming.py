"""The kernels in independent parts, so that other processes can compile them ahead of a monitor."""

from collections.abc import Callable

import numpy as np

from ordwatch import forecast
from ordwatch.arrays import Samples
from ordwatch.health import meter
from ordwatch.health.check import Context
from ordwatch.health.checks.repeat import Repeat
from ordwatch.health.checks.replay import Replay
from ordwatch.health.features.batch import Batch, Batcher
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.features.octets import OctetCutter
from ordwatch.health.features.scale import Scale
from ordwatch.health.features.spectra import Spectrum
from ordwatch.measures.windows import assess
from ordwatch.settings import Settings


def _batch(noise: Samples) -> tuple[Batch, Context]:
    context = Context(Settings(), noise.dtype, chance=1e-12)
    return Batcher(noise.dtype, 0).batch(noise, 0, 1), context


def _repeats(noise: Samples) -> None:
    (batch, context), cutter = _batch(noise), OctetCutter(noise.dtype, False, None)
    cutter.cut(noise[: cutter.room(noise)], 0, None)
    batch.octets = cutter.cut(noise, 0, None)
    list(Repeat(context).judge(batch))


def _frames(noise: Samples) -> None:
    batch = _batch(noise)[0]
    batch.measure_frames(Scale.fit(noise[:BLOCK]), two_valued=False)
    assert batch.frames
    Spectrum.learned(batch.frames.power[0], frames=1, holes=0)


def _blocks(noise: Samples) -> None:
    (batch, context), scale = _batch(noise), Scale.fit(noise[:BLOCK])
    list(Replay(context).judge(batch))
    batch.survey(scale, scale.group(noise[:BLOCK]))


PARTS: tuple[Callable[[Samples], object], ...] = (
    _repeats,
    _frames,
    _blocks,
    lambda noise: assess(noise[:BLOCK]),
    lambda _: forecast.warm_up(),
    lambda _: meter.warm_up(),
)
"""Each takes noise of the sample type. The first are those that a monitor needs late, but long."""


def warm_up_part(number: int, dtype: str) -> None:
    noise = np.random.default_rng(0).integers(0, 100, 1 << 15).astype(dtype)
    noise.flags.writeable = False
    PARTS[number](noise)
