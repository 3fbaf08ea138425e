"""A stream's way from messages to results. One worker at a time owns all of it.

Other threads make their wishes known through the `ask` methods, and the event loop gets a
frozen `Progress` after each turn. Nothing else here is read by another thread.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from msgspec import Struct, field

from ordwatch import Alarm, Findings, Origin
from ordwatch.forecast import KernelMap
from ordwatch.health import HealthReport
from ordwatch.health.pictures import Pictures
from ordwatchd.config import StreamConfig
from ordwatchd.formats import Rejected
from ordwatchd.runtime.logs import describe
from ordwatchd.state.past import Past
from ordwatchd.streams.basis import Basis
from ordwatchd.streams.inbox import Inbox
from ordwatchd.streams.intake import Intake, Run, samples_in
from ordwatchd.streams.origins import describe_origin
from ordwatchd.streams.pace import Pace, Throughput, turn_samples
from ordwatchd.streams.view import Counters
from ordwatchd.streams.watch import Outcome, Watch


@dataclass(frozen=True, eq=False)
class Setup:
    entry: StreamConfig
    basis: Basis
    json_depth: int


class Progress(Struct, frozen=True, kw_only=True):
    """Where a turn has left the stream."""

    outcome: Outcome
    setup: Setup | None = None
    began: float = 0.0
    fired: Sequence[Alarm] = ()
    failure: str | None = None
    counters: Counters = field(default_factory=Counters)
    throughput: Throughput = field(default_factory=Throughput)
    forecast_share: float = 1.0
    samples: int = 0
    """Those that this turn analysed. They came in `messages`, the last of them at `arrival`."""
    messages: int = 0
    arrival: float = 0.0

    @classmethod
    def before_any(cls, findings: Findings, past: Past | None) -> "Progress":
        return cls(outcome=Outcome(findings=findings, past=past))


class Pipeline:
    def __init__(
        self,
        inbox: Inbox,
        pace: Pace,
        before: Outcome,
        origin: Origin,
        warn: Callable[[Rejected], None],
        publish: Callable[[Progress], object],
    ) -> None:
        self._inbox, self._pace, self._outcome = inbox, pace, before
        self._origin, self._warn, self._publish = origin, warn, publish
        self._errands: deque[Callable[[Watch], object]] = deque()
        self._wanted: Setup
        self._setup: Setup | None = None
        self._watch: Watch | None = None
        self._throughput = Throughput()
        self._resets = 0
        self._ending = False

    def ask_for(self, setup: Setup) -> None:
        """Have the next turn begin with `setup`."""
        self._wanted = setup

    def ask_for_pictures(self, at_alarm: bool, then: Callable[[Pictures | None], object]) -> None:
        """Have the next turn call `then`, once its samples are judged."""
        self._errands.append(lambda watch: then(watch.pictures(at_alarm)))

    def ask_to_adopt(self, fitted: KernelMap | None) -> None:
        """Have the next turn give the forecaster the result of the fit that it asked for."""
        self._errands.append(lambda watch: watch.adopt_fit(fitted))

    def ask_to_end(self) -> None:
        """Have the next turn let go of the monitor, which would wait long for the collector."""
        self._ending = True

    def turn(self) -> None:
        if self._ending:
            self._watch = None
            return
        now, setup, delivery = time.monotonic(), self._wanted, self._inbox.take()
        if setup is not self._setup:
            self._set_up(setup)
        before, failure, strides = self._intake.samples, None, (1, 1)
        messages = len(delivery.items) - delivery.items.count(None)
        fired: list[Alarm] = []
        runs: list[Run] = []
        try:
            runs = self._intake.runs(delivery)
            delivery.items.clear()  # their memory is free for the analysis to use
            self._throughput = self._throughput.after(samples_in(runs), now)
            strides = self._pace.strides(self._throughput.rate, setup.entry.uses_forecasts)
            describe_origin(self._origin, setup.entry, self._intake.longest_message)
            outcome = self._analyse(setup, runs, strides, fired, now)
        except Exception as error:
            failure, outcome = describe(error), self._give_up(runs, fired)
        self._outcome = outcome
        self._publish(
            Progress(
                setup=setup,
                began=now,
                outcome=outcome,
                fired=fired,
                failure=failure,
                counters=self._intake.counters(
                    self._windows + outcome.windows,
                    self._exceedances + outcome.figures.omega_exceedances,
                ),
                throughput=self._throughput,
                forecast_share=1 / strides[1],
                samples=self._intake.samples - before,
                messages=messages,
                arrival=delivery.arrival,
            )
        )

    def _set_up(self, setup: Setup) -> None:
        old, self._setup = self._setup, setup
        if old is None or old.entry.analysis != setup.entry.analysis:
            self._intake, self._watch = Intake(self._warn), None
            self._windows = self._exceedances = 0  # of the watches that have ended
        elif self._watch and not self._watch.can_take(setup.basis):
            self._end_watch()
        self._intake.configure(setup.entry, setup.json_depth)

    def _analyse(
        self,
        setup: Setup,
        runs: list[Run],
        strides: tuple[int, int],
        fired: list[Alarm],
        now: float,
    ) -> Outcome:
        """Feed the runs, removing from the list what has been fed."""
        entry, basis = setup.entry, setup.basis
        watch = self._watch = self._watch or Watch(entry, basis, self._outcome, self._origin)
        watch.prepare(entry, basis, basis.resets > self._resets, now)
        self._resets = basis.resets
        most = turn_samples(entry.settings)  # one large message must not need scratch to match
        runs.reverse()
        while runs:
            run = runs[-1]
            part = None if run is None else run[:most]
            if watch.would_round(part):
                findings = Findings(watch.outcome(now).findings.alarms, "uint64")
                self._end_watch()
                watch = self._watch = Watch(entry, basis, Outcome(findings=findings), self._origin)
            fired += watch.feed(part, strides)
            watch.missing += self._intake.count(part)
            runs[-1:] = [run[most:]] if run is not None and len(run) > most else []
        while self._errands:
            self._errands.popleft()(watch)
        return watch.outcome(now)

    def _give_up(self, unfed: list[Run], fired: list[Alarm]) -> Outcome:
        """Drop a monitor that raised an exception. The next one goes on from its alarms."""
        past = self._outcome.past if self._watch else None  # or recalling it is what has failed
        self._end_watch()
        self._intake.failed += samples_in(unfed)
        self._intake.count(None)
        alarms = {alarm.check: alarm for alarm in (*self._outcome.findings.alarms, *fired)}
        findings = replace(self._outcome.findings, alarms=tuple(alarms.values()))
        return Outcome(HealthReport(active=alarms), findings, past=past)

    def _end_watch(self) -> None:
        if self._watch:
            self._windows += self._watch.windows
            self._exceedances += self._watch.omega_exceedances
        self._watch = None
