"""The Prometheus exposition. A measure that does not exist yet, or is stale, is absent."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from prometheus_client import PROCESS_COLLECTOR, CollectorRegistry, generate_latest

from ordwatch import Severity
from ordwatch.measures.verdict import VERDICTS
from ordwatchd.runtime.logs import Throttle, describe
from ordwatchd.streams.view import ServiceView, StreamView

Value = float | Mapping[str, float] | None
_NUMBERS = (int, float)
_trouble = Throttle()


@functools.cache
def _version() -> str:
    return version("ordwatch")


@dataclass(frozen=True)
class Series:
    """`read` takes the table's subject and gives a number, or with `label`, one for each value.

    Those values are printed as they are, so a user's text must be escaped.
    """

    name: str
    help: str
    read: Callable[[Any], Value]
    label: str | None = None

    @property
    def type(self) -> str:
        return "counter" if self.name.endswith("_total") else "gauge"


def _raised(stream: StreamView, *ranks: Severity) -> dict[str, int]:
    alarms = (standing.alarm for standing in stream.standpoint.alarms)
    return dict.fromkeys(stream.alarms_total, 0) | {
        a.check: 1 for a in alarms if a.severity in ranks
    }


# fmt: off
_WINDOW = (
    Series("alpha_e", "Estimated flicker exponent of the last window.", lambda r: r.alpha_e),
    Series("omega", "Its entropy's relative distance from flicker noise's.", lambda r: r.omega),
    Series("omega_threshold", "The omega that flicker noise exceeds at the rate false_alarm.",
           lambda r: r.omega_threshold),
    Series("permutation_entropy", "Normalised permutation entropy of the last window.",
           lambda r: r.entropy),
    Series("reference_entropy", "That of flicker noise with the same alpha_e and length.",
           lambda r: r.reference_entropy),
    Series("complexity", "Statistical complexity of the last window.", lambda r: r.complexity),
    Series("tied_ratio", "Share of its samples that equal the one before.", lambda r: r.tied_ratio),
    Series("verdict", "1 for the last window's verdict, 0 for the others.",
           lambda r: {name: name == r.verdict for name in VERDICTS}, "verdict"),
)
_LAST_MINUTE = (
    Series("alpha_e_min", "Lowest alpha_e of any window in the last minute.",
           lambda e: e.alpha_e_min),
    Series("alpha_e_max", "Highest alpha_e of any window in the last minute.",
           lambda e: e.alpha_e_max),
    Series("omega_max", "Highest omega of any window in the last minute.", lambda e: e.omega_max),
)
_MEASURES = (
    Series("level", "Recent mean, in the samples' units.", lambda s: s.health.level),
    Series("deviation", "Recent standard deviation, in the samples' units.",
           lambda s: s.health.deviation),
    Series("baseline_level", "The baseline's mean.", lambda s: s.health.baseline_level),
    Series("baseline_deviation", "The baseline's standard deviation.",
           lambda s: s.health.baseline_deviation),
    Series("min_entropy_bits", "The lowest live estimate of the min-entropy, in bits a sample.",
           lambda s: s.health.min_entropy),
    Series("clearance_ratio", "Noise power over that of the dark capture.",
           lambda s: s.health.clearance),
    Series("markov_min_entropy", "SP 800-90B Markov estimate, for bits: an upper bound.",
           lambda s: s.health.min_entropy_markov),
    Series("spectrum_share_ratio", "Share of recent samples that the spectral checks saw.",
           lambda s: s.health.spectrum_share),
    Series("forecast_nrmse", "Out-of-sample forecast error over the standard deviation.",
           lambda s: s.forecast.nrmse, "model"),
)
_SENSOR = (
    Series("value", "A sensor's last sample.", lambda f: f.value),
    Series("forecast", "Its next sample, as forecast.", lambda f: f.next and f.next.forecast),
    Series("forecast_lower", "Lower end of the 90% interval.", lambda f: f.next and f.next.lower),
    Series("forecast_upper", "Upper end of the 90% interval.", lambda f: f.next and f.next.upper),
)
_STREAM = (
    Series("stream_info", "1 for each stream.", lambda s: {s.profile: 1}, "profile"),
    Series("stream_part", "For a field or a channel, a number that no other of its topic has.",
           lambda s: s.part and {_escaped(s.part[0]): s.part[1]}, "topic"),
    Series("stale", "1 while silence has withdrawn the measures.", lambda s: s.stale),
    Series("last_sample_timestamp_seconds", "When the last sample arrived.",
           lambda s: s.last_sample_time),
    Series("usable", "1 while the stream is judged, fresh and free of critical alarms.",
           lambda s: s.standpoint.usable),
    Series("learning", "1 while the baseline is being learned.",
           lambda s: None if s.window_fill is None else s.learning),
    Series("window_fill_ratio", "How full the window is.",
           lambda s: None if s.stale else s.window_fill),
    Series("min_entropy_required", "The declared min_entropy, in bits a sample.",
           lambda s: s.settings.min_entropy),
    Series("sp800_90b_min_entropy", "Result of the last SP 800-90B assessment, in bits a sample.",
           lambda s: None if s.stale or not s.assessment else s.assessment.result.min_entropy),
    Series("forecast_share_ratio", "Share of samples that the forecaster learns from.",
           lambda s: None if s.stale or s.window_fill is None else s.forecast_share),
    Series("alarm", "1 while the check is in alarm.", lambda s: _raised(s, *Severity), "check"),
    Series("alarm_critical", "1 while that alarm is critical.",
           lambda s: _raised(s, Severity.CRITICAL), "check"),
    Series("alarms_total", "Times that the check has fired.", lambda s: s.alarms_total, "check"),
    Series("alarms_critical_total", "Times that it has fired as critical.",
           lambda s: dict.fromkeys(s.alarms_total, 0) | s.critical_total, "check"),
)
_COUNTERS = (
    Series("samples_total", "Samples analysed.", lambda c: c.samples),
    Series("samples_dropped_total", "Samples received but not analysed.", lambda c: c.dropped),
    Series("samples_missing_total", "Samples that index64 shows were lost, or that were NaN.",
           lambda c: c.missing),
    Series("gaps_total", "Breaks in the stream.", lambda c: c.gaps),
    Series("messages_rejected_total", "Messages that gave no samples.",
           lambda c: c.rejected, "reason"),
    Series("windows_total", "Windows measured.", lambda c: c.windows),
    Series("omega_exceedances_total", "Windows whose omega exceeded its threshold.",
           lambda c: c.omega_exceedances),
)
PROCESS = (
    Series("mqtt_up", "1 while connected to the broker.", lambda v: v.mqtt_up),
    Series("config_last_reload_successful", "0 if the last reload was refused.",
           lambda v: v.reload_successful),
    Series("state_writable", "0 while state_dir cannot be written.", lambda v: v.state_writable),
    Series("buffered_bytes", "Bytes waiting to be analysed.", lambda v: v.buffered_bytes),
    Series("messages_ignored_total", "Messages that reached no stream.",
           lambda v: v.ignored, "reason"),
    Series("build_info", "1, with the version.", lambda v: {_version(): 1}, "version"),
)
# fmt: on


# Each table of series, with a function that picks their subject from a stream's view. If that
# gives None, the stream has none of those series.
PER_STREAM: tuple[tuple[tuple[Series, ...], Callable[[StreamView], object]], ...] = (
    (_STREAM, lambda stream: stream),
    (_COUNTERS, lambda stream: stream.counters),
    (_MEASURES, lambda stream: stream.running),
    (_LAST_MINUTE, lambda stream: None if stream.stale else stream.last_minute),
    (_SENSOR, lambda stream: stream.sensor),
    (_WINDOW, lambda stream: stream.reading),
)


def render(view: ServiceView, go_on: Callable[[], None] = lambda: None) -> bytes:
    """Return the text format, version 0.0.4.

    It is written here because prometheus_client makes several objects for each line, which is slow
    for a fleet. `go_on` is called now and then, and may raise to give the rendering up.
    """
    lines = [line for series in PROCESS for line in _family(series, [("", view)])]
    labels = [f'stream="{_escaped(stream.label)}"' for stream in view.streams]
    for table, find in PER_STREAM:
        subjects = []
        for label, stream in zip(labels, view.streams, strict=True):
            go_on()
            try:
                if (subject := find(stream)) is not None:
                    subjects.append((label, subject))
            except Exception as error:  # a verdict is computed here; one must not spoil all
                _trouble.warn(stream.label, "%s: not shown: %s", stream.label, describe(error))
        for series in table:
            go_on()
            lines.append("".join(_family(series, subjects)))
    registry = CollectorRegistry()
    registry.register(PROCESS_COLLECTOR)
    return "".join(lines).encode() + generate_latest(registry)


def _family(series: Series, subjects: list[tuple[str, Any]]) -> Iterator[str]:
    """`subjects` come with their labels, ready to print."""
    name = f"ordwatch_{series.name}"
    yield f"# HELP {name} {series.help}\n# TYPE {name} {series.type}\n"
    for labels, subject in subjects:
        value = series.read(subject)
        if isinstance(value, _NUMBERS):
            if math.isfinite(value):
                yield f"{name}{labels and f'{{{labels}}}'} {float(value)!r}\n"
        elif series.label and value:
            pieces = _around_labels(name, series.label, tuple(value), tuple(value.values()))
            yield (labels and f",{labels}").join(pieces)


@functools.lru_cache(maxsize=64)
def _around_labels(
    name: str, label: str, keys: tuple[str, ...], numbers: tuple[float, ...]
) -> tuple[str, ...]:
    """Return a line for each key, cut where a stream's labels go. Most streams have the same."""
    starts = [f'{name}{{{label}="{key}"' for key in keys]
    ends = [f"}} {float(number)!r}\n" for number in numbers]
    return tuple(end + start for end, start in zip(["", *ends], [*starts, ""], strict=True))


def _escaped(text: str) -> str:
    return text.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
