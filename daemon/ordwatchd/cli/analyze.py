"""`ordwatch analyze`: the monitor over a capture."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from ordwatchd.cli import options
from ordwatchd.cli.capture_options import Decimal, Delimiter, Flatten, SkipRows, capture_options
from ordwatchd.errors import TOO_SHORT


def analyze(
    context: Context,
    file: options.File,
    format: options.FormatOption = None,
    column: options.ColumnOption = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = None,
    flatten: Flatten = False,
    as_json: options.AsJson = False,
    plot: options.Plot = None,
    baseline: Annotated[
        Path | None,
        Option(help="A healthy capture or a saved baseline; by default, the start of FILE."),
    ] = None,
    dark: options.Dark = None,
    channels: Annotated[
        int, Option(help="The number of interleaved channels, each of which is judged.")
    ] = 1,
    check: options.CheckOption = None,
    sample_rate: options.SampleRate = None,
    profile: options.ProfileOption = None,
    window: options.Window = None,
    hop: options.Hop = None,
    decimate: options.Decimate = None,
    ties: options.TiesOption = None,
    false_alarm: options.FalseAlarm = None,
    baseline_samples: options.BaselineSamples = None,
    min_entropy: options.MinEntropy = None,
    samples_per_false_alarm: options.SamplesPerFalseAlarm = None,
) -> None:
    """Say whether a capture is noise, and whether it stays the same.

    The format follows from .npy, .csv, .txt, .json and the like; raw binary needs --format.
    Exits with 1 if an alarm was raised, and with 2 for bad usage or input. With --baseline,
    --min-entropy or --profile conditioned, it exits with 3 if the capture is too short to tell.
    """
    from ordwatch import Baseline
    from ordwatchd.capture import open_capture
    from ordwatchd.commands.analyze import lines, report
    from ordwatchd.commands.analyze.channel import Request
    from ordwatchd.commands.analyze.plot import plot_analysis
    from ordwatchd.commands.analyze.run import analyse
    from ordwatchd.commands.figures import require_plotting
    from ordwatchd.commands.output import progress_bar, standard_output
    from ordwatchd.formats import FORMATS
    from ordwatchd.runtime.compiling import helped_if_compiling
    from ordwatchd.state.baseline_files import baseline_for

    settings = options.settings_from(context.params)
    how = capture_options(context.params)
    if plot:
        require_plotting(plot)
    with standard_output(), open_capture(file, how, live=True) as capture:
        settings = replace(settings, sample_rate=settings.sample_rate or capture.sample_rate)
        request = Request(settings, baseline, dark, channels, plot is not None)
        if baseline or dark:
            capture.as_floats()
        if capture.format in FORMATS:
            with options.keys_as_options():
                FORMATS[capture.format].require_possible_entropy(settings.min_entropy)

        def load(path: Path, channel: tuple[int, int], dark: bool) -> Baseline:
            return baseline_for(capture, path, settings, how, channel, dark)

        # Lines of JSON on the same terminal are progress enough, and would tear the bar.
        with (
            progress_bar(capture.file, not (as_json and sys.stdout.isatty())) as advance,
            helped_if_compiling(capture.dtype.name),
        ):
            if as_json:
                analyses = analyse(capture, request, load, [advance, lines.print_events])
            else:
                analyses = analyse(capture, request, load, [advance], [report.print_alarms])
        try:
            for analysis in analyses:
                (lines.print_summary if as_json else report.print_report)(analysis)
        finally:  # also when the report's reader, such as head, has left
            for analysis in analyses if plot else ():
                assert plot
                suffix = "" if analysis.number is None else f"-{analysis.number}"
                plot_analysis(analysis, plot.with_stem(plot.stem + suffix))
    healths = {analysis.health for analysis in analyses}
    if "alarm" in healths:
        raise Exit(1)
    if "unjudged" in healths and request.wants_pass_or_fail:
        raise Exit(TOO_SHORT)
