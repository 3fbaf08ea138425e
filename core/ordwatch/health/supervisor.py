"""One stream's health: cut it into batches, and show each to the checks and to learning."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ordwatch.arrays import Floats, Samples, as_samples
from ordwatch.health.baseline.ideal import Ideal
from ordwatch.health.baseline.learning import Learning, Phase
from ordwatch.health.baseline.model import Baseline
from ordwatch.health.check import Context
from ordwatch.health.checks import CHECKS
from ordwatch.health.features.batch import Batch, Batcher
from ordwatch.health.features.crossings import Crossings
from ordwatch.health.features.cutting import FRAME
from ordwatch.health.features.octets import OctetCutter
from ordwatch.health.features.pooling import WindowPool
from ordwatch.health.findings import Findings
from ordwatch.health.meter import Meter
from ordwatch.health.origin import Origin
from ordwatch.health.panel import Panel
from ordwatch.health.pictures import Album, Pictures
from ordwatch.health.recent import Recent
from ordwatch.health.results import Alarm, HealthReport
from ordwatch.settings import Settings

if TYPE_CHECKING:
    from ordwatch.measures.readings import Readings

ENOUGH_TO_PASS = 2 * FRAME  # with fewer samples judged, a source has not yet shown itself healthy
ENOUGH_READINGS_TO_PASS = 200  # for a sensor: by then all three of its checks have their limits
ENOUGH_BYTES_TO_PASS = 2500  # the same for conditioned output, as in FIPS 140-2
_FORMAT_1 = (
    "a baseline of format 1 holds no entropy to compare with, so only a near total loss is seen; "
    "record a new baseline, or declare min_entropy"
)
_LONGEST_BATCH = 1 << 19  # bounds the scratch memory, and is long enough to hide a batch's Python


class Health:
    """Judges the samples from index `start` on. `Monitor` makes it and feeds it.

    It goes on from `findings`. An alarm there whose check cannot start yet stands until it can,
    and meanwhile no baseline is learned.
    """

    def __init__(
        self,
        settings: Settings,
        dtype: np.dtype[Any],
        baseline: Baseline | None = None,
        learn: bool = True,
        start: int = 0,
        findings: Findings | None = None,
        dark: Baseline | None = None,
        origin: Origin | None = None,
        channel: tuple[int, int] = (0, 1),
    ) -> None:
        if baseline:
            baseline.require_match(settings, dtype)
        findings, profile = findings or Findings(), settings.profile
        origin, ideal = origin or Origin(), None
        if profile.is_ideal:
            found = findings.ideal if findings.sample_type == dtype.name else None
            ideal = Ideal.stated(dtype, origin.word_bits, settings.min_entropy) or found
        chance = 1 / (settings.samples_per_false_alarm * len(CHECKS))
        used = baseline or findings.provisional_baseline(settings, dtype)
        self._context = Context(settings, dtype, chance, used, ideal, dark, origin, channel)
        self._profile, self._position = profile, start
        self._meter = Meter(dtype, dark)
        self._recent = Recent(profile, dtype)
        self._album = Album(dtype)
        self._batcher = Batcher(dtype, start)
        self._crossings = Crossings(*channel, start)
        self._octets = OctetCutter(dtype, profile.is_ideal, ideal)
        self._pool = WindowPool(settings)
        self._judged = self._judged_before = 0
        self._stride, self._sample_type = 1, dtype.name  # numpy works the name out anew each time
        self._saved: bytes | None = None  # the provisional baseline, once `findings` has needed it
        phase = Phase.LEARNING if profile.has_baseline and learn else Phase.BARRED
        self._learning = Learning(self._context, Phase.SETTLED if baseline else phase, start)
        self._panel = Panel(self._context, findings.alarms)
        self._panel.start()

    @property
    def baseline(self) -> Baseline | None:
        """The final baseline, if there is one."""
        return self._context.baseline if self._learning.phase is Phase.SETTLED else None

    @property
    def findings(self) -> Findings:
        context, saved = self._context, None
        alarms = tuple(self._panel.active.values())
        if context.baseline and not self.baseline and self._panel.against_learning(alarms):
            saved = self._saved = self._saved or context.baseline.to_bytes()
        return Findings(alarms, self._sample_type, context.ideal, saved)

    def feed(
        self,
        samples: Samples,
        readings: "Readings",
        stride: int = 1,
        keep_learning: bool = False,
        beside: Samples | None = None,
        errors: Floats | None = None,
    ) -> list[Alarm]:
        """Take the next samples and the windows that end in them; return the new alarms."""
        if stride < 1:
            raise ValueError(f"a stride of {stride} is out of range; use 1 or more")
        self._stride = stride
        alarms: list[Alarm] = []
        done = 0
        while True:
            self.advance_learning(keep_learning)
            if done == len(samples):
                return alarms
            part = samples[done : done + self._room()]
            if self._profile.is_noise:
                part = part[: self._octets.room(part)]
                rows = None if beside is None else beside[done : done + len(part)]
                alarms += self._take(part, readings, rows)
            else:
                missed = (
                    np.full(len(part), np.nan) if errors is None else errors[done:][: len(part)]
                )
                alarms += self._take_readings(Batch.of_sensor(part, self._position, missed))
            self._position += len(part)
            done += len(part)

    def finish(self) -> list[Alarm]:
        """Judge the last samples, which fill no whole piece; return the new alarms."""
        if not self._profile.is_noise:
            return []
        batch = self._batcher.batch(as_samples(np.empty(0, self._context.dtype)), self._position, 1)
        batch.octets = self._octets.finish(self._position - 1)
        return self._panel.judge(batch, self._learning.stands_from)

    def gap(self) -> None:
        self._meter.gap()
        if self._profile.is_noise:
            self._batcher.gap(self._position)

    def advance_learning(self, keep_learning: bool) -> None:
        """End learning, or start it again after a refusal, if the time has come."""
        learning = self._learning
        if learning.over:
            return
        since, used, panel = learning.since, self._context.baseline, self._panel
        if standing := panel.against_learning(panel.active.values()):
            learning.refuse(standing)
            learning.reconsider(self._position, panel.active)
        learning.advance(self._position, standing is not None, keep_learning)
        if learning.since != since:
            self._pool = WindowPool(self._context.settings)
        if self._context.baseline is not used:
            self._saved = None
            panel.start()
            if self._context.baseline is None:
                self._judged_before = self._judged
                panel.drop_orphaned_alarms()

    def inherit(self, alarms: Iterable[Alarm]) -> None:
        self._panel.inherit(alarms)

    def drop_orphaned_alarms(self) -> None:
        self._panel.drop_orphaned_alarms()

    def report(self) -> HealthReport:
        panel, learning = self._panel, self._learning
        off = dict(panel.off)
        wanting = self._profile.has_baseline and not self.baseline
        if wanting:
            off["baseline"] = learning.why_no_baseline(self._position)
        elif self.baseline and self.baseline.format == 1 and not self._context.settings.min_entropy:
            off.setdefault("entropy", _FORMAT_1)
        passed = self._judged - self._judged_before >= ENOUGH_TO_PASS
        if not self._profile.is_noise:
            passed = self._judged >= ENOUGH_READINGS_TO_PASS
        elif self._profile.is_ideal:
            passed = self._octets.size + self._octets.waiting >= ENOUGH_BYTES_TO_PASS
        level, deviation = self._recent.figures()
        baseline = self._context.baseline
        return HealthReport(
            status="alarm" if panel.active else "ok" if passed else "unjudged",
            learning=wanting and not learning.over,
            learning_from=learning.since if wanting and learning.gathering else None,
            active=dict(panel.active),
            alarms_total=panel.totals,
            off=off,
            smallest={name: check.smallest for name, check in panel.checks.items()},
            samples_judged=self._judged,
            judged=passed,
            spectrum_share=1 / self._stride if "spectrum" in panel.checks else None,
            level=level,
            deviation=deviation,
            baseline_level=baseline.level if baseline else None,
            baseline_deviation=baseline.deviation if baseline else None,
            **self._meter.figures()._asdict(),
        )

    def pictures(self, at_alarm: bool) -> Pictures | None:
        active = self._panel.active
        loop = active["replay"].span if "replay" in active else 0
        return self._album.pictures(self._context, loop, at_alarm)

    def _room(self) -> int:
        if self._learning.over:
            return _LONGEST_BATCH * min(self._stride, 8)  # frames take most of the scratch
        return self._learning.room(self._position)

    def _take_readings(self, batch: Batch) -> list[Alarm]:
        self._meter.take_readings(batch.samples, self._stride)
        self._recent.add(batch.samples)
        self._judged += len(batch.samples)
        return self._panel.judge(batch, self._learning.stands_from)

    def _take(self, part: Samples, readings: "Readings", rows: Samples | None) -> list[Alarm]:
        start, context, learning = self._position, self._context, self._learning
        stride = 1 if learning.needs_every_frame(start) else self._stride
        batch = self._batcher.batch(part, start, stride)
        batch.windows = self._pool.pool(readings, start, start + len(part), learning.since)
        batch.crossings = self._crossings.measure(rows, start, stride)
        batch.octets = self._octets.cut(batch.samples, start, batch.places)
        batch.guesses = self._meter.take(batch, stride)
        if baseline := context.baseline:
            batch.survey(baseline.scale, baseline.groups)
            batch.measure_frames(baseline.scale, baseline.two_valued)
        elif context.ideal and batch.raw_frames:
            batch.measure_frames(context.ideal.scale, context.ideal.bits == 1)
        if baseline and batch.amplitudes:
            self._recent.add_surveyed(batch.amplitudes, baseline.scale)
        else:
            self._recent.add(batch.blocks.reshape(-1))
        if context.baseline or context.ideal:
            self._judged += len(batch.samples)
        learning.add(batch)
        alarms = self._panel.judge(batch, learning.stands_from)
        if alarms and (check := self._panel.against_learning(alarms)):
            learning.refuse(check)
        self._album.add(batch, alarms)
        if context.conditioned and not context.ideal and self._octets.words:
            context.ideal = self._octets.words
            self._panel.start()
        return alarms


def sensitivity(baseline: Baseline, settings: Settings | None = None) -> HealthReport:
    """Return a report whose `smallest` and `off` say what each check can see by this baseline."""
    settings = settings or Settings(**baseline.settings)  # type: ignore[arg-type]
    return Health(settings, np.dtype(baseline.sample_type), baseline).report()
