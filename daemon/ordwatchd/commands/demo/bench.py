"""The simulated hardware: what each source sends, and how the daemon is told to read it."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from ordwatch import Profile, Settings
from ordwatch.arrays import Samples
from ordwatch.sources import generate
from ordwatch.sources.driver_faults import DRIVER_FAULTS
from ordwatch.sources.faults import FAULTS, inject
from ordwatchd.config import StreamConfig

MESSAGES_PER_SECOND = 4
_FAST, _SLOW = 1 << 16, 1 << 7  # samples a second
_HEALTHY_SECONDS, _FAULTY_SECONDS = 11, 6
_SENSOR_SECONDS = 600  # a sensor's signal is smooth, so it is made in long pieces
_FADED_SECONDS = 90  # long enough to stand beside several faults of the failing source
# Faults that page come first, and then every other in turn.
_FIRST_FAULTS = ("tent-map", "stuck-bit", "replay", "stuck")
_SIGNAL_FAULTS = [name for name in FAULTS if name not in DRIVER_FAULTS]
_FAULT_ORDER = tuple(dict.fromkeys((*_FIRST_FAULTS, *_SIGNAL_FAULTS)))

_NOISE = Settings(baseline_samples=4 * _FAST)
_CLAIMED = replace(_NOISE, min_entropy=4)  # bits: the band-limited source has the least to spare
_SENSOR = Settings(profile=Profile.SENSOR)
# Filters, as in real use, which also let a visitor publish a stream of their own.
STREAMS = tuple(
    StreamConfig(
        topic=topic,
        format=format,
        field=field,
        settings=settings,
        learn_for=0,
    )
    for topic, format, field, settings in (
        ("rng/+/raw", "u8", None, _CLAIMED),
        ("rng/+/out", "u8", None, Settings(profile=Profile.CONDITIONED)),
        ("lab/+", "f64le", None, _NOISE),
        ("sensor/lorenz", "text", None, _SENSOR),
        ("sensor/room", "json", "temp", _SENSOR),
    )
)


class Stretch(NamedTuple):
    """Samples to send, and what to tell the visitor as they begin."""

    samples: Samples
    news: str = ""


@dataclass(frozen=True)
class SimulatedSource:
    topic: str
    description: str
    stretches: Callable[[], Iterator[Stretch]]
    rate: int = _FAST
    encode: Callable[[Samples], bytes] = np.ndarray.tobytes


def _steady(name: str, first_seed: int, **parameters: float) -> Iterator[Stretch]:
    for seed in itertools.count(first_seed):
        yield Stretch(generate(name, 4 * _FAST, seed, **parameters))


def _episode(name: str, seed: int, fault: str, healthy: int, faulty: int) -> Iterator[Stretch]:
    """The source `name`, for some seconds without the fault and then for some with it."""
    onset = healthy * _FAST
    samples = inject(generate(name, onset + faulty * _FAST, seed), fault, onset, seed)
    yield Stretch(samples[:onset])
    yield Stretch(samples[onset:], f"fault injected: {FAULTS[fault]}")
    yield Stretch(samples[:0], "fault removed")


def _failing() -> Iterator[Stretch]:
    yield Stretch(np.empty(0), f"watch this one: it will fail in {_HEALTHY_SECONDS} seconds")
    for seed, fault in enumerate(itertools.cycle(_FAULT_ORDER), start=1 << 32):
        yield from _episode("adc", seed, fault, _HEALTHY_SECONDS, _FAULTY_SECONDS)


def _fading() -> Iterator[Stretch]:
    for seed in itertools.count(4 << 32):
        yield from _episode("adc", seed, "power-drop", _HEALTHY_SECONDS - 2, _FADED_SECONDS)


def _stuck_once() -> Iterator[Stretch]:
    yield from _episode("bytes", 5 << 32, "stuck", healthy=2, faulty=1)
    yield from _steady("bytes", 6 << 32)


def _lorenz() -> Iterator[Stretch]:
    yield from itertools.repeat(Stretch(generate("lorenz-flow", _SENSOR_SECONDS * _SLOW, dt=0.2)))


def _room() -> Iterator[Stretch]:
    for seed in itertools.count():
        drift = generate("flicker", _SENSOR_SECONDS * _SLOW, seed, alpha=1.4)
        yield Stretch((21 + drift / drift.std()).round(3))


def _as_text(samples: Samples) -> bytes:
    return " ".join(f"{value:.6f}" for value in samples).encode()


def _as_json(samples: Samples) -> bytes:
    return msgspec.json.encode({"temp": samples.tolist()})


SIMULATED = (
    SimulatedSource("rng/laser/raw", "healthy noise", lambda: _steady("adc", 0)),
    SimulatedSource(
        "rng/diode/raw", "band-limited noise", lambda: _steady("adc-filtered", 2 << 32)
    ),
    SimulatedSource("rng/whitened/out", "conditioned bytes", lambda: _steady("bytes", 3 << 32)),
    SimulatedSource("rng/dongle/out", "sticks once, briefly", _stuck_once),
    SimulatedSource("rng/fading/raw", "loses a little power", _fading),
    SimulatedSource("rng/failing/raw", "fails now and then", _failing),
    SimulatedSource("lab/pink", "1/f noise", lambda: _steady("flicker", 0, alpha=1)),
    SimulatedSource("sensor/lorenz", "the Lorenz flow", _lorenz, _SLOW, _as_text),
    SimulatedSource("sensor/room", "a thermometer", _room, _SLOW, _as_json),
)
