"""One stream's health: learn what is normal, run the checks, and keep their alarms."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ordwatch.arrays import Samples
from ordwatch.health.baseline import Baseline
from ordwatch.health.batch import Batch, Batcher, finite_only
from ordwatch.health.check import Check, Context, NotForProfile, NotYet, Off
from ordwatch.health.checks import CHECKS
from ordwatch.health.cutting import BLOCK, FRAME
from ordwatch.health.ideal import Ideal
from ordwatch.health.learning import SHORTEST, Learner
from ordwatch.health.pooling import WindowPool
from ordwatch.health.results import Alarm, HealthReport
from ordwatch.health.tally import Tally
from ordwatch.settings import Settings

if TYPE_CHECKING:
    from ordwatch.readings import Readings

ENOUGH_TO_PASS = 2 * FRAME  # with fewer samples judged, a source has not yet shown itself healthy
_LONGEST_BATCH = 1 << 18  # bounds the scratch memory, and keeps it in the cache
_UNSTRIDED_LEARNING = 1 << 20  # so that a fast stream's baseline has enough frames too
_RETRY_STEP = 4 * FRAME  # learning starts again at a multiple of this, whatever the feeds


class Health:
    """Judges the samples from index `start` on. `Monitor` makes it and feeds it."""

    def __init__(
        self,
        settings: Settings,
        dtype: np.dtype[Any],
        baseline: Baseline | None = None,
        learn: bool = True,
        start: int = 0,
    ) -> None:
        if baseline:
            baseline.require_match(settings, dtype)
        self.keep_learning = False
        """While true, learning goes on past `baseline_samples`."""
        chance = 1 / (settings.samples_per_false_alarm * len(CHECKS))
        self._context = Context(settings, dtype, chance, baseline)
        self._origin = self._position = start
        self._tally = Tally(dtype)
        self._batcher = Batcher(dtype, start)
        self._checks: dict[str, Check] = {}
        self._off: dict[str, str] = {}
        self._active: dict[str, Alarm] = {}
        self._totals: dict[str, int] = {}
        self._judged = self._finite = 0
        self._stride = 1
        self._sensor = settings.profile == "sensor"
        # A conditioned stream has only its word size to learn, from its first block.
        self._unsettled = self._context.conditioned or (learn and not baseline and not self._sensor)
        self._learner: Learner | None = None
        self._refusal: str | None = None
        self._start_learning()
        if not self._sensor:
            self._start_checks()

    @property
    def baseline(self) -> Baseline | None:
        return self._context.baseline

    def feed(self, samples: Samples, readings: "Readings", stride: int = 1) -> list[Alarm]:
        """Take the next samples and the windows that end in them; return the new alarms."""
        if stride < 1:
            raise ValueError(f"a stride of {stride} is out of range; use 1 or more")
        self._stride = stride
        alarms: list[Alarm] = []
        done = 0
        while True:
            if self._unsettled:
                self._settle()
            if done == len(samples):
                return alarms
            part = samples[done : done + self._room()]
            if self._sensor:
                self._count(finite_only(part)[0])
            else:
                alarms += self._take(part, readings)
            self._position += len(part)
            done += len(part)

    def gap(self) -> None:
        self._tally.gap()
        if not self._sensor:
            self._batcher.gap(self._position)

    def report(self) -> HealthReport:
        mcv, markov = self._tally.estimates()
        off = dict(self._off)
        if reason := self._why_no_baseline():
            off["baseline"] = reason
        passed = self._judged >= ENOUGH_TO_PASS
        return HealthReport(
            status="alarm" if self._active else "ok" if passed else "unjudged",
            learning=self._unsettled and not self._context.conditioned,
            active=dict(self._active),
            alarms_total=dict(self._totals),
            off=off,
            samples_judged=self._judged,
            spectrum_share=1 / self._stride if "spectrum" in self._checks else None,
            mean=self._tally.mean,
            min_entropy_mcv=mcv,
            min_entropy_markov=markov,
        )

    def _room(self) -> int:
        """Return how many samples may be taken before the state of learning can change."""
        if not self._unsettled:
            return _LONGEST_BATCH * min(self._stride, 16)  # frames take most of the scratch
        room = _RETRY_STEP - (self._position - self._origin) % _RETRY_STEP
        return min(room, self._due - self._position) if self._due > self._position else room

    def _take(self, part: Samples, readings: "Readings") -> list[Alarm]:
        start, context = self._position, self._context
        unstrided = self._learner and start < self._learning_from + _UNSTRIDED_LEARNING
        batch = self._batcher.batch(part, start, 1 if unstrided else self._stride)
        batch.windows = self._pool.pool(readings, start, start + len(part), self._learning_from)
        self._count(batch.samples)
        if baseline := context.baseline:
            batch.survey(baseline.scale, baseline.groups)
            batch.measure_frames(baseline.scale, baseline.two_valued)
        elif context.ideal and batch.raw_frames:
            batch.measure_frames(context.ideal.scale, context.ideal.bits == 1)
        if context.baseline or context.ideal:
            self._judged += len(batch.samples)
        alarms = self._judge(batch)
        if self._unsettled and not self._refusal:
            self._learn(batch, alarms)
        return alarms

    def _count(self, samples: Samples) -> None:
        self._tally.add(samples, self._finite, self._stride)
        self._finite += len(samples)

    def _judge(self, batch: Batch) -> list[Alarm]:
        alarms = []
        for name, check in self._checks.items():
            for sample, message in check.judge(batch):
                if message is None:
                    del self._active[name]
                else:
                    self._active[name] = Alarm(name, sample, message)
                    self._totals[name] += 1
                    alarms.append(self._active[name])
        return sorted(alarms, key=lambda alarm: alarm.sample) if alarms else alarms

    def _learn(self, batch: Batch, alarms: list[Alarm]) -> None:
        if alarms:
            self._refusal, self._learner = alarms[0].check, None
        elif self._learner:
            self._learner.add(batch)
        elif len(batch.blocks):
            self._context.ideal = Ideal.recognise(batch.blocks[0])

    def _start_learning(self) -> None:
        settings = self._context.settings
        self._refusal = None
        self._learning_from = self._position
        self._pool = WindowPool(settings)
        if self._context.conditioned:
            self._due = self._position + BLOCK
        else:
            self._due = self._position + max(settings.baseline_samples, SHORTEST)
            self._learner = Learner(settings, self._context.dtype) if self._unsettled else None

    def _settle(self) -> None:
        """End learning, or start it again after a refusal, if the time has come."""
        context = self._context
        if self._refusal:
            if not self._active and (self._position - self._origin) % _RETRY_STEP == 0:
                self._start_learning()
        elif self._position >= self._due and not (self._learner and self.keep_learning):
            if self._learner:
                context.baseline = self._learner.finish()
            if context.baseline or context.ideal:
                self._unsettled, self._learner = False, None
                self._start_checks()
            else:
                self._due = self._position + BLOCK

    def _start_checks(self) -> None:
        for make in CHECKS:
            if make.name not in self._checks:
                try:
                    self._checks[make.name] = make(self._context)
                except Off as reason:
                    self._off[make.name] = str(reason)
                except (NotYet, NotForProfile):
                    pass
                else:
                    self._totals[make.name] = 0

    def _why_no_baseline(self) -> str | None:
        if self.baseline or self._context.settings.profile != "raw":
            return None
        if self._refusal:
            return f"the source was refused as a baseline, as it raised the {self._refusal} alarm"
        if not self._unsettled:
            return "there is no usable baseline"
        seen, needed = self._position - self._learning_from, self._due - self._learning_from
        if seen >= needed:
            return f"still learning, after {seen:,} samples"
        return f"a baseline needs {needed:,} samples, and has {seen:,} so far"
