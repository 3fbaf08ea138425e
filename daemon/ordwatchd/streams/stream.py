"""One stream on the event loop: it joins what its pipeline reports to what time has shown."""

import functools
import time
from collections.abc import Callable

from msgspec.structs import replace as changed

from ordwatch import Alarm, Origin, Severity
from ordwatch.health.pictures import Pictures
from ordwatchd.config import StreamConfig
from ordwatchd.formats import FORMATS
from ordwatchd.runtime.logs import log
from ordwatchd.state.references import References
from ordwatchd.streams.alarms import RECOVERED, WITHDRAWN, Alarms
from ordwatchd.streams.assessor import Assessor
from ordwatchd.streams.basis import find_basis
from ordwatchd.streams.bulletin import Bulletin
from ordwatchd.streams.chronicle import Chronicle
from ordwatchd.streams.forecasts import ForecastPublisher
from ordwatchd.streams.inbox import Inbox
from ordwatchd.streams.liveness import Liveness, as_of_now
from ordwatchd.streams.pace import MIN_REST, turn_bytes
from ordwatchd.streams.past import PastKeeper
from ordwatchd.streams.pipeline import Pipeline, Progress, Setup
from ordwatchd.streams.shared import Shared
from ordwatchd.streams.strays import Credentials
from ordwatchd.streams.view import Standpoint, StreamState, StreamView


class Stream:
    def __init__(
        self, topic: str, entry: StreamConfig, references: References, shared: Shared
    ) -> None:
        self.topic, self.label, self._shared = topic, entry.label(topic), shared
        record = shared.store.record(self.label)
        self.recalled = self.label in shared.store.records
        """Whether it began from a record. If not, one may yet turn up in the state folder."""
        self._alarms = Alarms(record, shared.config.alarm_hold, shared.outbox.alarm)
        self.liveness = Liveness(record, time.monotonic())
        self.credentials = Credentials.of(record)
        self.inbox = Inbox(self.label, shared.budget, self._call_worker)
        self.progress = Progress.before_any(record.findings, shared.store.past(self.label))
        self._pipeline = Pipeline(
            self.inbox,
            shared.pace,
            self.progress.outcome,
            Origin(self.label, shared.fingerprints),
            warn=functools.partial(shared.budget.warn_of, self.label),
            publish=lambda progress: shared.on_loop(lambda: self.take(progress)),
        )
        self._keeper = PastKeeper(self.label, shared.store, time.monotonic())
        self._bulletin = Bulletin(self.label, shared.outbox)
        draw = functools.partial(self.draw, at_alarm=True)
        self._chronicle = Chronicle(self.label, shared.store.incidents, draw)
        self._assessor = Assessor(self.label, shared)
        self._forecasts = ForecastPublisher(self.label, shared.outbox)
        self._resets = 0
        self._closed = False
        self.configure(entry, references)

    @property
    def named(self) -> bool:
        """Whether the configuration gives its very topic."""
        return self.topic == self.entry.topic

    @property
    def expected(self) -> bool:
        """Whether its silence is an alarm."""
        return self.named or self.credentials.expected

    @property
    def is_stand_in(self) -> bool:
        """Whether it only stands for a filter, to raise silence if no topic matches that."""
        return self.named and self.entry.is_filter

    def interrupt(self) -> None:
        """Note that its connection has broken, or its device has gone."""
        self.inbox.interrupt()
        self.liveness.lose_track(time.monotonic())

    def configure(self, entry: StreamConfig, references: References) -> None:
        self.entry, self._references = entry, references
        self._position = self._shared.positions[id(entry)]
        self._alarms.hold = self._shared.config.alarm_hold
        self._forecasts.wanted = entry.publishes_forecasts
        self.liveness.configure(entry)
        self.inbox.configure(entry.indexed, turn_bytes(entry.settings, FORMATS[entry.format]))
        self.renew_basis()

    def reset(self) -> None:
        """Learn anew what is usual, on the operator's order."""
        self._resets += 1
        self.liveness.start_afresh()
        self._alarms.end("rate", WITHDRAWN)
        self.renew_basis()

    def renew_basis(self) -> None:
        """Tell the pipeline what to judge against, now that something may have changed."""
        store, entry = self._shared.store, self.entry
        saved, had_one = store.baseline(self.label), store.record(self.label).has_baseline
        basis = find_basis(entry, self._references, saved, had_one, self._resets)
        self._setup = Setup(entry, basis, self._shared.config.limits.json_depth)
        self._pipeline.ask_for(self._setup)
        self._call_worker()
        if basis.problem and not self.is_stand_in:
            self._alarms.begin(self._own_alarm("baseline", basis.problem), time.time())
        else:
            self._alarms.end("baseline", RECOVERED if basis.baseline else WITHDRAWN)
        self._save()

    def take(self, progress: Progress) -> None:
        """Act on the end of a turn."""
        if self._closed:
            return
        was_learning, outcome = self.progress.outcome.health.learning, progress.outcome
        self.progress, fired = progress, progress.fired
        if progress.failure:
            message = f"the analysis failed and was restarted: {progress.failure}"
            fired = [*fired, self._own_alarm("error", message)]
        self._alarms.report(fired, outcome.health)
        self._tell_chronicle()  # before the review, which may end an alarm that has just fired
        self._forecasts.take(progress)
        if progress.samples:
            self.liveness.heard(progress.samples, progress.arrival)
            self.credentials.add(progress.messages, bool(outcome.windows or progress.fired))
        if outcome.health.learning and not was_learning:
            log.info("%s: learning a baseline", self.label)
        if outcome.baseline and progress.setup is self._setup and self._setup.basis.is_blank:
            log.info("%s: learned its baseline", self.label)
            self._shared.store.keep_baseline(self.label, outcome.baseline)
            self.renew_basis()
        if outcome.to_assess is not None:
            self._assessor.submit(outcome.to_assess)
        if fit := outcome.fit:
            adopt = self._pipeline.ask_to_adopt
            self._shared.background.submit((self.label, "fit"), lambda: adopt(fit.run()))
        self._review(time.monotonic())
        self._save()
        self._chronicle.illustrate(progress.counters.samples, outcome.excerpt)

    def draw(self, then: Callable[[Pictures | None], object], at_alarm: bool = False) -> None:
        """Have the worker draw the latest samples, or those around the last alarm."""
        self._pipeline.ask_for_pictures(
            at_alarm, lambda drawn: self._shared.on_loop(lambda: then(drawn))
        )
        self._call_worker()

    def tick(self, now: float) -> None:
        """Do what the passing of time calls for."""
        if now >= self.progress.outcome.due:
            self._call_worker()
        self._review(now)
        waited = self.liveness.unheard != self._shared.store.record(self.label).unheard
        if self._alarms.changed or waited:
            self._save()
        self._keeper.offer(self.progress.outcome.past, now)

    def stop_listening(self, now: float) -> None:
        """Say that it can no longer vouch for its source, as the daemon is stopping."""
        self.liveness.lose_track(now)
        self.tick(now)
        self._keeper.offer(self.progress.outcome.past, now, stopping=True)

    def close(self) -> None:
        """Stop. What a turn that is under way finds is dropped, and the record stays as it is."""
        self._closed = True
        self.inbox.close()
        self._pipeline.ask_to_end()
        self._call_worker()
        self._bulletin.withdraw()

    @property
    def standpoint(self) -> Standpoint:
        fresh, profile = self.liveness.is_fresh(time.monotonic()), self.entry.settings.profile
        progress = StreamState.without_alarms(fresh, profile, self.progress.outcome.health)
        return Standpoint(alarms=self._alarms.standing, progress=progress)

    def view(self, now: float) -> StreamView:
        progress, outcome, alarms = self.progress, self.progress.outcome, self._alarms
        standpoint, settings = self.standpoint, self.entry.settings
        if standpoint.state is StreamState.SILENT:
            standpoint = changed(standpoint, alarms=tuple(map(as_of_now, standpoint.alarms)))
        return StreamView(
            label=self.label,
            part=None if self.label == self.topic else (self.topic, self._position),
            settings=settings,
            standpoint=standpoint,
            stale=self.liveness.is_stale(now),
            last_sample_time=self.liveness.last_sample_time,
            window_fill=outcome.window_fill,
            learning=outcome.health.learning,
            forecast_share=progress.forecast_share,
            alarms_total=alarms.totals_with(outcome.health, settings),
            critical_total=dict(alarms.critical_totals),
            checks_off=outcome.health.off,
            smallest=outcome.health.smallest,
            assessment=self._assessor.latest if self.entry.assess_every else None,
            incidents=self._shared.store.incidents.of(self.label),
            counters=progress.counters,
            figures=outcome.figures,
            last_minute=outcome.figures.last_minute(now),
        )

    def _call_worker(self, due: float = 0.0) -> None:
        self._shared.workers.call(self._pipeline, due)

    def _review(self, now: float) -> None:
        self.liveness.review(self._alarms, self.expected, self.progress.counters.samples, now)
        self._alarms.expire(now)
        if self.expected and not self.is_stand_in:  # strays would litter the broker
            self._bulletin.update(self.standpoint, now)
        if self._forecasts.follows_every_message:
            self.inbox.rest = MIN_REST
        else:
            self.inbox.rest = min(self._shared.pace.rest, self.liveness.stale_after / 4)

    def _own_alarm(self, check: str, message: str) -> Alarm:
        return Alarm(check, self.progress.counters.samples, message, Severity.CRITICAL)

    def _tell_chronicle(self) -> None:
        if (alarms := self._alarms).changed:
            alarms.changed, samples = False, self.progress.counters.samples
            self._chronicle.update(alarms.standing, alarms.ended, self.entry, samples)

    def _save(self) -> None:
        self._tell_chronicle()
        store = self._shared.store
        old = store.record(self.label)
        store.keep(
            changed(
                old,
                field=self.entry.part,
                expected=self.credentials.expected,
                messages=self.credentials.messages_to_save,
                habits=self.liveness.habits(),
                unheard=self.liveness.unheard,
                has_baseline=old.has_baseline or store.has_baseline(self.label),
                findings=self.progress.outcome.findings,
                alarms=self._alarms.standing,
                watched=True,
            )
        )
