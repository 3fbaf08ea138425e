"""How much memory a configuration may come to need, and whether there is so much."""

import math

from ordwatch.entropy.sp800_90b import REQUIRED_SAMPLES
from ordwatch.measures.windows import full_window_bytes
from ordwatch.settings import SettingError
from ordwatchd.config.model import Config
from ordwatchd.config.stream import StreamConfig
from ordwatchd.formats import FORMATS
from ordwatchd.runtime.machine import available_bytes

PROCESS_BYTES = 304 << 20  # the interpreter, the kernels, the fingerprints and a turn's scratch
STREAM_BYTES = 640 << 10  # a stream's checks, forecaster and history, without its window


def require_room_for_named(config: Config) -> None:
    """Raise `SettingError` if the streams that are named without a wildcard cannot all fit."""
    if _room(config) < 0:
        entry = max(config.streams, key=_window_bytes)
        large_buffer = config.limits.buffered_bytes > _window_bytes(entry) * len(config.streams)
        raise SettingError(
            "limits.buffered_bytes" if large_buffer else f"streams[{entry.place}].window",
            f"the configuration needs {_size(available_bytes() - _room(config))} of memory, and "
            f"there is {_size(available_bytes())}; lower it, or watch fewer streams",
        )


def require_room_for_wildcards(config: Config) -> None:
    """Raise `SettingError` if the windows alone of `limits.streams` streams cannot fit."""
    count = config.limits.streams - len(_named(config))
    for entry in config.streams:
        if entry.is_filter and (need := count * _window_bytes(entry)) > _room(config):
            raise SettingError(
                f"streams[{entry.place}].window",
                f"{count:,} such windows need {_size(need)} of memory, and there is "
                f"{_size(available_bytes())}; lower it, or set limits.streams to "
                f"{capacity(config):,} or fewer",
            )


def capacity(config: Config) -> int:
    """Return `limits.streams`, or fewer if memory would not hold that many of the largest kind."""
    wild = [stream_bytes(e) for e in config.streams if e.is_filter]
    fit = max(_room(config) // max(wild), 1) if wild else math.inf
    return int(min(config.limits.streams, len(_named(config)) + fit))


def stream_bytes(entry: StreamConfig) -> int:
    taped = 2 * entry.keep_samples + REQUIRED_SAMPLES * 2 * bool(entry.assess_every)
    return STREAM_BYTES + _window_bytes(entry) + taped * FORMATS[entry.format].dtype.itemsize


def _named(config: Config) -> list[StreamConfig]:
    return [entry for entry in config.streams if not entry.is_filter]


def _room(config: Config) -> int:
    """Return the bytes that are left for streams under wildcards."""
    named = sum(map(stream_bytes, _named(config)))
    return available_bytes() - PROCESS_BYTES - config.limits.buffered_bytes - named


def _window_bytes(entry: StreamConfig) -> int:
    return full_window_bytes(entry.settings, FORMATS[entry.format].dtype)


def _size(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"
