"""The plot of `analyze`: each measure beside its baseline, with those that failed marked."""

from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np

from ordwatch import Severity
from ordwatch.health.features.pooling import ALPHA_E
from ordwatchd.commands.analyze.channel import Analysis
from ordwatchd.commands.analyze.course import Course
from ordwatchd.commands.analyze.plane import draw_plane
from ordwatchd.commands.figures import LINE, gather_legend, in_unit, literal, saved_figure
from ordwatchd.commands.pictures import draw_pictures

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

_USUAL: dict[str, Any] = {"c": "k", "lw": 1, "ls": "--", "label": "baseline, claim or threshold"}
_MARKS = {Severity.CRITICAL: ("#c1121f", "-"), Severity.WARNING: ("#d98c00", ":")}
# Ω gets a log axis if it is this many times its threshold. That axis ends as many times below it.
_OMEGA_SPAN = 10
_LEAST_SPAN = 0.25  # of the baseline's deviation, each way, so that scatter does not look grave
_FEW_POINTS = 30  # a line of fewer gets a marker at each
_TITLE_WIDTH = 160
_SHOWN_IN = {
    "min-entropy": ("entropy", "signal", "forecast", "rct", "apt", "stuck"),
    "level": ("level", "spike"),
    "deviation": ("power", "stuck", "frozen", "noise"),
    "α_e": ("alpha_e", "bandwidth"),
    "Ω": ("omega",),
    "histogram": ("histogram", "clipping", "stuck_bit", "uniformity", "stuck", "apt"),
    "single codes": ("histogram", "stuck_bit"),
    "spectrum": ("spectrum", "bandwidth"),
    "autocorrelation": ("autocorrelation", "bandwidth", "replay"),
}


def plot_analysis(analysis: Analysis, path: Path) -> None:
    course = analysis.course
    assert course
    with saved_figure(path, (14, 9)) as figure:
        name = literal(Path(analysis.capture.file.name).name)
        name += "" if analysis.number is None else f", channel {analysis.number}"
        figure.suptitle(f"{name}: {_headline(analysis)}", size=12)
        left, right = np.asarray(figure.subfigures(1, 2, width_ratios=[1, 1.1]))
        _over_time(left, analysis, course)
        _close_ups(right, analysis, course)


def _headline(analysis: Analysis) -> str:
    alarms = [a for a in analysis.worst_alarms.values() if a.severity is analysis.severity]
    if not alarms:
        return f"{analysis.verdict or 'no verdict'}, health {analysis.health}"
    first = min(alarms, key=lambda alarm: alarm.sample)
    return f"{first.severity}\n{literal(shorten(f'{first.check}: {first.message}', _TITLE_WIDTH))}"


def _title(axes: "Axes", analysis: Analysis, measure: str) -> None:
    """Name the measure, and the checks that failed on it."""
    alarms = [a for a in analysis.worst_alarms.values() if a.check in _SHOWN_IN[measure]]
    worst = min((alarm.severity for alarm in alarms), key=list(_MARKS).index, default=None)
    failed = ", ".join(alarm.check for alarm in alarms if alarm.severity is worst)
    text, colour = (f"{measure} ({worst}: {failed})", _MARKS[worst][0]) if worst else (measure, "k")
    axes.set_title(text, loc="left", size="medium", color=colour, weight="bold" if worst else None)


def _over_time(figure: "SubFigure", analysis: Analysis, course: Course) -> None:
    report, settings = analysis.report, analysis.settings
    rate = settings.sample_rate or 1
    time, *columns = np.array(course.points, float).T
    figures = dict(zip(("min-entropy", "level", "deviation"), columns, strict=True))
    names = [name for name, values in figures.items() if np.isfinite(values).any()]
    names += [] if analysis.no_verdict else ["α_e", "Ω"]
    if not names:
        return
    charts = dict(
        zip(names, figure.subplots(len(names), sharex=True, squeeze=False).flat, strict=True)
    )
    learned = course.baseline.entropy if course.baseline else None
    claim = settings.min_entropy or (learned.bits if learned and learned.gridded else None)
    usual = (claim, report.baseline_level, report.baseline_deviation)
    for (name, values), reference in zip(figures.items(), usual, strict=True):
        if axes := charts.get(name):
            marker = "o" if len(time) < _FEW_POINTS else ""
            axes.plot(time / rate, values, color=LINE, lw=0.9, marker=marker)
            axes.ticklabel_format(axis="y", useOffset=True)
            if reference is not None:
                axes.axhline(reference, **_USUAL)
            if name == "min-entropy":
                axes.set(ylabel="bits a sample", ylim=(0, 1.1 * axes.get_ylim()[1]))
            elif settings.profile.is_noise:
                middle = np.nanmedian(values) if reference is None else reference
                least = _LEAST_SPAN * (report.baseline_deviation or report.deviation or 0)
                low, high = axes.get_ylim()
                axes.set_ylim(min(low, middle - least), max(high, middle + least))
    if "Ω" in charts:
        _windows(charts["α_e"], charts["Ω"], analysis, rate)
        if course.baseline and course.baseline.windows.count:
            charts["α_e"].axhline(course.baseline.windows.mean[ALPHA_E], **_USUAL)
    for name, axes in charts.items():
        _title(axes, analysis, name)
        if analysis.request.learns and course.learned_at:
            axes.axvspan(0, course.learned_at / rate, color="0.93", zorder=0, label="learned from")
        for alarm in course.alarms:
            colour, dashes = _MARKS[alarm.severity]
            axes.axvline(alarm.sample / rate, color=colour, ls=dashes, lw=1.3, label=alarm.severity)
    last = charts[names[-1]]
    last.set(xlabel="time" if settings.sample_rate else "sample")
    last.set_xlim(0, 1.02 * max(analysis.samples, 1) / rate)
    last.locator_params(axis="x", nbins=6)
    last.xaxis.set_major_formatter(in_unit("s") if settings.sample_rate else "{x:,.0f}")
    gather_legend(figure, list(charts.values()))


def _windows(upper: "Axes", lower: "Axes", analysis: Analysis, rate: float) -> None:
    timeline = analysis.timeline
    end, threshold = timeline.column("end") / rate, timeline.column("omega_threshold")
    wide = timeline.envelope("omega")[1].max() > _OMEGA_SPAN * threshold.min()
    floor = threshold.min() / _OMEGA_SPAN if wide else 0
    few = len(end) < _FEW_POINTS
    for axes, measure, least in ((upper, "alpha_e", -np.inf), (lower, "omega", floor)):
        axes.plot(end, timeline.column(measure).clip(least), color=LINE, lw=0.9, marker="o" * few)
        if timeline.stride > 1:
            low, high = (edge.clip(least) for edge in timeline.envelope(measure))
            axes.fill_between(end, low, high, color=LINE, alpha=0.25, lw=0)
    lower.plot(end, threshold, marker="_" * few, ms=14, **_USUAL)
    lower.set_yscale("log" if wide else "linear")


def _close_ups(figure: "SubFigure", analysis: Analysis, course: Course) -> None:
    pictures = course.pictures
    upper = lower = figure
    if pictures and not analysis.no_verdict:
        upper, lower = np.asarray(figure.subfigures(2, 1, height_ratios=[3, 1.1]))
    if pictures:
        for name, axes in draw_pictures(upper, pictures, analysis.settings.sample_rate).items():
            _title(axes, analysis, name)
    if not analysis.no_verdict:
        whole, close = lower.subplots(*((1, 2) if pictures else (2, 1)))
        draw_plane(whole, analysis, close=False)
        draw_plane(close, analysis, close=True)
