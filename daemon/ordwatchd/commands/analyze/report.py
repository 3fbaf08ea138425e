"""What `analyze` says: a short report in plain words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill

from ordwatch import Alarm, Reading, Severity
from ordwatch.health.baseline.statistics import FEWEST_BLOCKS
from ordwatch.health.check import with_unit
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.supervisor import ENOUGH_BYTES_TO_PASS, ENOUGH_READINGS_TO_PASS, ENOUGH_TO_PASS
from ordwatchd.capture.file import counted
from ordwatchd.commands.analyze.channel import Analysis

TRUSTED_ALPHAS = (-1.0, 3.0)  # the range in which α_e has been tested
_MEANINGS = {
    "white": "no correlation between samples shows",
    "flicker": "noise with a 1/f^α spectrum: correlated, but with no sign of determinism",
    "coloured": "not 1/f^α noise, yet nothing beyond linear correlation shows",
    "deterministic": "the signal differs from its time reversal, as chaos or skewed pulses do",
    "periodic": "spectral lines hold most of the power",
    "stuck": "one value fills the window",
}
_ADVICE = {
    "flicker": "Samples are correlated, so assess their entropy before using them as random bits.",
    "coloured": "Filtered or band-limited noise looks like this; it is no fault in itself.",
    "deterministic": "To see how predictable it is, run: ordwatch forecast FILE --train N",
    "periodic": "If this should be noise, look for mains hum, a clock or an oscillating amplifier.",
    "stuck": "Check that the source is powered and in range, and that this is the right channel.",
}
_SEVERITIES = {
    Severity.CRITICAL: "the source must not be used",
    Severity.WARNING: "the source has changed, with no sign that it is unfit",
}
_ONE_PATTERN = 1e-9  # as an entropy
_WIDTH, _INDENT = 100, 13


def print_alarms(analysis: Analysis, _: Sequence[Reading], alarms: list[Alarm]) -> None:
    """Print each alarm at once, for a pipe whose report may be far off."""
    channel = "" if analysis.number is None else f"channel {analysis.number}: "
    for alarm in alarms:
        print(f"{'ALARM':<{_INDENT}}{channel}{_alarm(analysis, alarm)}", flush=True)


def print_report(analysis: Analysis) -> None:
    print("\n" * bool(analysis.number) + _heading(analysis))
    for section in (_findings, _figures, _sensitivity, _scales, _next_steps):
        if lines := list(section(analysis)):
            print("", *lines, sep="\n")


def _entry(label: str, text: str, hang: int = 0) -> str:
    return fill(
        text,
        _WIDTH,
        initial_indent=label.ljust(_INDENT),
        subsequent_indent=" " * (_INDENT + hang),
        break_on_hyphens=False,
    )


def _heading(analysis: Analysis) -> str:
    capture, decimate = analysis.capture, analysis.settings.decimate
    origin = f"from {capture.channel}" if capture.channel else f"read as {capture.format}"
    name = capture.file.name + ("" if analysis.number is None else f", channel {analysis.number}")
    heading = f"{name}: {counted(analysis.samples, 'sample')}{_time(analysis, analysis.samples)}"
    windows = f"; {counted(analysis.timeline.windows, 'window')} of {analysis.window:,}"
    step = f", taking one sample in {decimate:,}" if decimate > 1 else ""
    return f"{heading} {origin}{'' if analysis.no_verdict else windows + step}"


def _time(analysis: Analysis, samples: int) -> str:
    rate = analysis.settings.sample_rate
    return f" ({with_unit(samples / rate, 's')})" if rate else ""


def _alarm(analysis: Analysis, alarm: Alarm) -> str:
    when = f"sample {alarm.sample:,}{_time(analysis, alarm.sample)}"
    return f"{alarm.severity}: {alarm.check} at {when}: {alarm.message}"


def _findings(analysis: Analysis) -> Iterator[str]:
    timeline, gaps = analysis.timeline, analysis.gaps
    if analysis.verdict is None:
        yield _entry("Verdict", f"none: the capture {analysis.no_verdict}")
    else:
        yield _entry("Verdict", f"{analysis.verdict}: {_MEANINGS[analysis.verdict]}")
    if len(verdicts := timeline.verdicts()) > 1 or timeline.stride > 1:
        shares = ", ".join(f"{count:,} {name}" for name, count in verdicts)
        spread = " spread evenly" if timeline.stride > 1 else ""
        yield _entry("", f"of {len(timeline.shown):,} windows{spread}: {shares}")
    yield _entry("Health", _health(analysis))
    alarms = analysis.worst_alarms.values()
    for alarm in sorted(alarms, key=lambda a: (a.severity is Severity.WARNING, a.sample)):
        times = analysis.report.alarms_total.get(alarm.check, 1)
        again = f" (raised {times:,} times)" if times > 1 else ""
        yield _entry("", _alarm(analysis, alarm) + again, hang=2)
    if gaps.runs:
        missing = counted(gaps.samples, "missing sample")
        yield _entry("Gaps", f"{gaps.runs:,}, with {missing}; no pattern spans a gap")
    if skipped := analysis.capture.skipped.describe():
        yield _entry("Skipped", skipped)


def _sensitivity(analysis: Analysis) -> Iterator[str]:
    report = analysis.report
    if analysis.health == "unjudged" or not report.samples_judged:
        return
    for label, sayings in (("Can see", report.smallest), ("Not checked", report.off)):
        for number, (saying, checks) in enumerate(_by_saying(sayings).items()):
            yield _entry("" if number else label, f"{', '.join(checks)}: {saying}", hang=2)


def _by_saying(sayings: Mapping[str, str]) -> dict[str, list[str]]:
    checks: dict[str, list[str]] = {}
    for check, saying in sayings.items():
        checks.setdefault(saying, []).append(check)
    return checks


def _health(analysis: Analysis) -> str:
    report, profile = analysis.report, analysis.settings.profile
    if severity := analysis.severity:
        return f"ALARM, {severity}: {_SEVERITIES[severity]}"
    if analysis.health == "unjudged":
        return f"unjudged: no alarm, but too short to tell; it takes {_enough(analysis)}"
    if not profile.is_noise:
        return "ok: the readings neither froze, leapt nor changed their scatter"
    against = "from uniform white noise" if profile.is_ideal else "from the baseline"
    if analysis.request.learns:
        against = "from its own start"
    return f"ok: in {report.samples_judged:,} samples, no change {against}"


def _enough(analysis: Analysis) -> str:
    profile, again = analysis.settings.profile, analysis.report.learning_from
    if not profile.is_noise:
        return f"{ENOUGH_READINGS_TO_PASS:,} readings"
    if profile.is_ideal:
        return f"{ENOUGH_BYTES_TO_PASS:,} bytes"
    first = f" after the first {FEWEST_BLOCKS * BLOCK:,}" if analysis.request.learns else ""
    restart = f", and learning began again at sample {again:,}" if again else ""
    return f"{ENOUGH_TO_PASS:,} samples{first}{restart}"


def _figure(label: str, value: str, remark: str) -> str:
    return _entry(label, f"{value:<10} {remark}", hang=11)


def _entropy(analysis: Analysis) -> Iterator[str]:
    report, claim = analysis.report, analysis.settings.min_entropy
    bits, note = report.min_entropy, report.min_entropy_note
    remarks = (
        [] if bits is None else ["bits a sample" + (f", of {claim:g} claimed" if claim else "")]
    )
    if remarks or note:
        value = "none" if bits is None else f"{bits:z.3f}"
        yield _figure("Min-entropy", value, "; ".join([*remarks, note] if note else remarks))
    if report.clearance:
        decibels = f"{10 * math.log10(report.clearance):z.1f} dB"
        yield _figure("Clearance", decibels, "the noise's power, over that of the dark capture")


def _figures(analysis: Analysis) -> Iterator[str]:
    timeline, median = analysis.timeline, analysis.timeline.median
    yield from _entropy(analysis)
    if analysis.no_verdict:
        return
    alpha_e, scale = median("alpha_e"), "0 is white noise, 1 pink, about 1.8 a random walk"
    if not TRUSTED_ALPHAS[0] <= alpha_e <= TRUSTED_ALPHAS[1]:
        scale = "beyond the range of flicker noise, so this figure and Ω are only a rough guide"
    yield _figure("α_e", f"{alpha_e:z.2f}", scale)
    over = f"over it in {timeline.exceedances:,} of {counted(timeline.windows, 'window')}"
    chance = f"by chance: {100 * analysis.settings.false_alarm:g}%"
    threshold = f"threshold {median('omega_threshold'):.2g}"
    yield _figure("Ω", f"{median('omega'):.2g}", f"{threshold}; {over} ({chance})")
    reference = (
        f"of ordinal patterns; flicker noise with that α_e has {median('reference_entropy'):.4f}"
    )
    yield _figure("Entropy", f"{median('entropy'):.4f}", reference)


def _scales(analysis: Analysis) -> Iterator[str]:
    plain = all(scale.reading.verdict in ("white", "flicker") for scale in analysis.scales)
    if len(analysis.scales) > 1 and not (plain and analysis.verdict == "white"):
        yield f"{'--decimate':<12}{'α_e':>6}{'Ω':>10}{'threshold':>11}  verdict, at the start"
        for scale in analysis.scales:
            reading = scale.reading
            yield (
                f"{scale.decimate:<12}{reading.alpha_e:>z6.2f}{reading.omega:>10.4f}"
                f"{reading.omega_threshold:>11.4f}  {reading.verdict}"
            )


def _next_steps(analysis: Analysis) -> Iterator[str]:
    for number, step in enumerate(_advice(analysis)):
        yield _entry("" if number else "Next", step)


def _advice(analysis: Analysis) -> Iterator[str]:
    verdict, raw = analysis.verdict, analysis.settings.profile.has_baseline
    if verdict not in ("stuck", None) and analysis.timeline.median("entropy") < _ONE_PATTERN:
        yield "The samples only rise or only fall, as a time or a counter does. Is this the signal?"
    elif decimate := analysis.advised_decimation:
        yield (
            "The trace is oversampled, so this verdict is mostly about its bandwidth. "
            f"Run again with --decimate {decimate}"
        )
    elif (
        verdict and verdict in _ADVICE and raw and not (verdict == "coloured" and analysis.severity)
    ):
        yield _ADVICE[verdict]
    if analysis.health == "alarm":
        yield "--plot FILE.png shows what changed and when, and --json lists every alarm."
    elif analysis.health == "unjudged":
        yield "To judge its health, record a longer capture."
    elif verdict == "white" and raw:
        yield "If this is whitened output, --profile conditioned also checks that it is uniform."
