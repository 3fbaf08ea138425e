"""`ordwatch gate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from ordwatchd.cli import options
from ordwatchd.errors import UserError

# A blank word proves nothing until it has come three times. If one 64-bit word in 20,000 is blank,
# this many bytes hold the third in 99 cases of 100. Most faults need under a tenth of them.
DEFAULT_HOLD = 1 << 20  # bytes
MAX_HOLD = 1 << 28  # they are held in memory


def gate(
    context: Context,
    hold: Annotated[
        int | None,
        Option(
            metavar="SAMPLES",
            min=0,
            max=MAX_HOLD,
            help="How many to hold back. Default: 1 MiB, or more of wide raw samples.",
        ),
    ] = None,
    format: options.FormatOption = "u8",
    field: Annotated[str | None, Option(help="The dotted path of the value in JSON.")] = None,
    profile: Annotated[str, Option(help="conditioned or raw.")] = "conditioned",
    baseline: Annotated[
        Path | None,
        Option(help="For raw: a healthy capture or a saved baseline. Default: the input's start."),
    ] = None,
    dark: options.Dark = None,
    min_entropy: options.MinEntropy = None,
    check: options.CheckOption = None,
    window: options.Window = None,
    hop: options.Hop = None,
    decimate: options.Decimate = None,
    ties: options.TiesOption = None,
    false_alarm: options.FalseAlarm = None,
    baseline_samples: options.BaselineSamples = None,
    samples_per_false_alarm: options.SamplesPerFalseAlarm = None,
    sample_rate: options.SampleRate = None,
) -> None:
    """Copy standard input to standard output, once it has been judged.

    A critical alarm stops it with status 1, and the samples that are held back are not released.
    The status is 3 if the input was too short to judge, and 2 for bad usage or input.
    """
    from ordwatch import Monitor
    from ordwatchd.commands import gate as command
    from ordwatchd.commands.output import standard_output
    from ordwatchd.config import StreamConfig
    from ordwatchd.formats import FORMATS
    from ordwatchd.runtime.compiling import helped_if_compiling
    from ordwatchd.state.references import References
    from ordwatchd.streams.origins import describe_origin

    settings = options.settings_from(context.params)
    if not settings.profile.is_noise:
        raise UserError("--profile: a sensor is never unfit for use; give conditioned or raw")
    with options.keys_as_options():
        entry = StreamConfig(
            source=Path("-"),
            format=str(format).lower(),
            field=field,
            baseline=baseline,
            dark=dark,
            settings=settings,
        )
    references = References.load(entry)
    if references.problem:
        raise UserError(f"--{references.problem}")
    if sys.stdin.isatty() or (sys.stdout.isatty() and FORMATS[entry.format].word_bytes):
        raise UserError("gate sits between two pipes or files, as in: gate < /dev/hwrng | consumer")
    monitor = Monitor(
        settings, references.healthy.baseline, dark=references.dark.baseline, forecasts=False
    )
    describe_origin(monitor.origin, entry)
    if hold is None:  # the checks work on bytes, of which a raw sample gives one at most
        bits = monitor.origin.word_bits or 8
        hold = 8 * DEFAULT_HOLD // (bits if settings.profile.is_ideal else min(bits, 8))
    with standard_output(), helped_if_compiling(FORMATS[entry.format].dtype.name):
        status = command.gate(monitor, FORMATS[entry.format], field, hold)
    raise Exit(status)
