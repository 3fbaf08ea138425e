"""A baseline from a file: one that was saved, or a capture of the healthy source."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ordwatch import Alarm, Baseline, Monitor, Settings, Severity
from ordwatch.channels import Splitter
from ordwatch.entropy.dark import Darkness
from ordwatch.health import CHECK_NAMES, BaselineError
from ordwatchd.capture import CaptureOptions
from ordwatchd.capture.file import CaptureFile
from ordwatchd.capture.reader import (
    BATCH_SAMPLES,
    Capture,
    checked_format,
    recognise,
)
from ordwatchd.formats import FORMATS

MAX_SAVED_BYTES = 1 << 24  # a saved baseline is some tens of kilobytes


def load_baseline(
    path: str | Path,
    settings: Settings,
    format: str | None,
    options: CaptureOptions | None = None,
    dtype: np.dtype[Any] | None = None,
    channel: tuple[int, int] = (0, 1),
    *,
    dark: bool = False,
    shared: bool = False,
) -> Baseline:
    """Return the baseline that `path` holds or, all through, teaches. Raises `UserError`.

    `format` is the stream's. `dtype` is its sample type, if `format` does not say.
    `channel` is its place among a capture's interleaved channels, and their number.
    A `dark` capture need not be healthy. A `shared` file must serve other channels or fields too.
    """
    if dark:
        settings = replace(settings, min_entropy=None, checks=dict.fromkeys(CHECK_NAMES, "off"))
    format = checked_format(format)
    if dtype is None and format in FORMATS:
        dtype = FORMATS[str(format)].dtype
    with CaptureFile(path) as file:
        try:
            if not Baseline.recognises(file.peek(64)):
                options = replace(options or CaptureOptions(), format=format, channels=channel[1])
                capture = recognise(file, options)
                return _learn(capture, settings, dtype or capture.dtype, channel, dark)
            if shared:
                raise file.error(
                    "is a saved baseline, which describes only one channel or field; "
                    "give a capture of them all"
                )
            baseline = Baseline.from_bytes(file.read(MAX_SAVED_BYTES))
            if dtype is not None:
                baseline.require_match(settings, dtype)
            return baseline
        except BaselineError as error:
            raise file.error(str(error)) from None


def baseline_for(
    capture: Capture,
    path: Path,
    settings: Settings,
    options: CaptureOptions,
    channel: tuple[int, int],
    dark: bool,
) -> Baseline:
    """Load the baseline to judge `capture` by. Unless its name says, it is in the same format."""
    options, shared = capture.options_for(path, options), channel[1] > 1
    return load_baseline(
        path, settings, options.format, options, capture.dtype, channel, dark=dark, shared=shared
    )


def _learn(
    capture: Capture, settings: Settings, dtype: np.dtype[Any], channel: tuple[int, int], dark: bool
) -> Baseline:
    """Learn as the daemon does, from all of the capture. A critical alarm refuses it outright."""
    if not settings.profile.has_baseline:
        raise capture.file.error(f"the profile {settings.profile} uses no baseline; leave it out")
    monitor = Monitor(replace(settings, baseline_samples=1), forecasts=False, channel=channel)
    monitor.keep_learning = True
    splitter, darkness = Splitter(channel[1]), Darkness()
    for batch in capture.batches(BATCH_SAMPLES):
        samples = capture.converted(batch, dtype)  # numpy saves codes as int64 unless told
        rows = splitter.rows(samples)
        alarms = monitor.feed(rows[:, channel[0]], beside=rows).alarms
        _refuse(capture, (alarm for alarm in alarms if alarm.severity is Severity.CRITICAL))
        if dark:
            darkness.add(rows[:, channel[0]])
    if (lit := darkness.lit_at()) is not None:
        raise capture.file.error(
            f"is not dark throughout: its noise is much louder near sample {lit:,} than elsewhere; "
            "keep only the part with the source off"
        )
    monitor.keep_learning = False
    if monitor.baseline is None:
        health = monitor.snapshot().health
        if health.learning_from is None:
            _refuse(capture, health.active.values())
        raise capture.file.error(f"gives no baseline: {health.off.get('baseline', 'it is empty')}")
    return monitor.baseline


def _refuse(capture: Capture, alarms: Iterable[Alarm]) -> None:
    if alarm := next(iter(alarms), None):
        raise capture.file.error(
            f"is not healthy, so it cannot be a baseline: {alarm.message} "
            f"(at sample {alarm.sample:,})"
        )
