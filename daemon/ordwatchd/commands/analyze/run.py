"""Run a monitor over each channel of a capture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ordwatch import Alarm, Baseline, Fingerprints, Monitor, Origin, Reading
from ordwatch.arrays import Samples
from ordwatch.channels import Splitter
from ordwatch.health.features.cutting import BLOCK
from ordwatchd.capture.reader import Capture
from ordwatchd.commands.analyze.arrivals import Arrivals
from ordwatchd.commands.analyze.channel import Analysis, Channel, Listener, Request
from ordwatchd.commands.analyze.course import Course
from ordwatchd.commands.analyze.scales import SCAN_SAMPLES, scan
from ordwatchd.commands.analyze.timeline import Timeline
from ordwatchd.runtime.allocator import keep_scratch_memory

Loader = Callable[[Path, tuple[int, int], bool], Baseline]
"""Loads a baseline, given its path, (channel, number of channels), and whether it is dark."""


def analyse(
    capture: Capture,
    request: Request,
    load: Loader,
    listeners: Sequence[Listener],
    while_waiting: Sequence[Listener] = (),
) -> list[Analysis]:
    """Read a capture to its end, with every check on every block.

    The listeners in `while_waiting` are called only for a pipe that does not end at once.
    """
    keep_scratch_memory()
    count, full = request.channels, request.settings.baseline_samples
    named = (request.baseline, False), (request.dark, True)
    references = [
        [load(path, (number, count), dark) if path else None for path, dark in named]
        for number in range(count)
    ]
    # A pipe or a text file tells its length only by ending, so look far enough ahead to know
    # whether its first half is shorter than `baseline_samples`.
    ahead = max(SCAN_SAMPLES, 2 * full * count * (request.learns and capture.length is None))
    arrivals = Arrivals(capture, ahead)
    length = len(arrivals.head) if arrivals.ended else capture.length
    waiting = capture.file.size is None and not arrivals.ended
    channels = _channels(capture, request, references, length)
    for channel in channels:
        channel.listeners = [*listeners, *(while_waiting if waiting else ())]
    start, position, splitter = [], 0, Splitter(count)
    for batch in arrivals:
        if position < ahead:
            start.append(batch[: ahead - position])
        _feed(channels, splitter.rows(batch))
        position += len(batch)
    head = np.concatenate(start)
    guessed_wrong = request.learns and length is None and position < ahead
    if guessed_wrong and not any(channel.analysis.worst_alarms for channel in channels):
        # A slow pipe proved short. Nothing has been said yet, so judge it as its file would be.
        told = [channel.analysis.timeline.windows for channel in channels]
        channels = _channels(capture, request, references, position)
        for channel, windows in zip(channels, told, strict=True):
            channel.listeners = [_alarms_only(each) if windows else each for each in listeners]
        _feed(channels, Splitter(count).rows(head))
    for number, channel in enumerate(channels):
        channel.feed(splitter.waiting[number : number + 1])
        channel.finish()
        channel.analysis.scales = scan(head[:SCAN_SAMPLES][number::count], request.settings)
    return [channel.analysis for channel in channels]


def _channels(
    capture: Capture,
    request: Request,
    references: list[list[Baseline | None]],
    length: int | None,
) -> list[Channel]:
    settings, channels, shared = request.settings, [], Fingerprints()
    if request.learns and length is not None:
        half = max(length // request.channels // 2, 1)
        settings = replace(settings, baseline_samples=min(half, settings.baseline_samples))
    for number, (baseline, dark) in enumerate(references):
        origin = Origin(f"channel {number}", shared, capture.word_bits)
        monitor = Monitor(
            settings,
            baseline,
            forecasts=False,
            dark=dark,
            origin=origin,
            channel=(number, request.channels),
        )
        step = BLOCK if settings.profile.is_noise else settings.hop_length
        analysis = Analysis(
            capture,
            request,
            settings,
            number if request.channels > 1 else None,
            Timeline(settings.window_length),
            Course(step) if request.plot else None,
            settings.window_length,
        )
        channels.append(Channel(analysis, monitor, []))
    return channels


def _feed(channels: list[Channel], rows: Samples) -> None:
    for number, channel in enumerate(channels):
        channel.feed(np.ascontiguousarray(rows[:, number]), rows if len(channels) > 1 else None)


def _alarms_only(listener: Listener) -> Listener:
    def listen(analysis: Analysis, _: Sequence[Reading], alarms: list[Alarm]) -> None:
        listener(analysis, [], alarms)

    return listen
