"""Every stream: which ones a message goes to, and when one begins and ends."""

import time
from collections.abc import Mapping

from ordwatchd.config import Config, StreamConfig
from ordwatchd.inputs.mqtt.topics import OWN_OUTPUT, has_wildcard, is_topic, overlap
from ordwatchd.runtime.logs import Throttle, log
from ordwatchd.state.disk import News
from ordwatchd.state.folder import file_stem
from ordwatchd.state.references import References
from ordwatchd.streams.inbox import Inbox
from ordwatchd.streams.register import Register
from ordwatchd.streams.routing import Routing
from ordwatchd.streams.shared import Shared
from ordwatchd.streams.strays import Door, is_established, standing_of
from ordwatchd.streams.stream import Stream

Entries = Mapping[StreamConfig, References]
IGNORED = ("retained", "stream_limit", "bad_topic", "unmatched")


class Fleet:
    """Used on the event loop only."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._register = Register(shared.store, shared.outbox)
        self.entries: Entries = {}
        self._streams: dict[str, Stream] = {}
        self._routes: dict[str, list[Inbox]] = {}
        self._stand_ins: dict[str, Stream] = {}
        """A wildcard that matches no expected stream has one, to raise silence in its name."""
        self._routing = Routing()
        self._capacity = 0
        self._door = Door(self._strays)
        self._trouble = Throttle()
        self.ignored = dict.fromkeys(IGNORED, 0)

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if retained:  # an old value, sent again at every subscription
            self.ignored["retained"] += not topic.startswith(OWN_OUTPUT)
            return
        for inbox in self._routes.get(topic) or self._route(topic):
            inbox.put(payload)

    def interrupt(self, filters: list[str]) -> None:
        """Note that the connection which brought these filters' messages has broken."""
        wild, named = [f for f in filters if has_wildcard(f)], set(filters)
        for stream in self._streams.values():
            matches = stream.topic in named or any(overlap(f, stream.topic) for f in wild)
            if matches and not stream.entry.source:
                stream.interrupt()

    def of_source(self, name: str) -> list[Stream]:
        return [self._streams[entry.label(name)] for entry in self._routing.of_source(name)]

    def stop_listening(self) -> None:
        for stream in self._streams.values():
            stream.stop_listening(time.monotonic())

    def start(self, config: Config, entries: Entries, capacity: int, news: News) -> None:
        """Begin with what the first visit to the state folder has found."""
        self._take(config, entries, capacity)
        self.act_on(news)
        self._revive()

    def configure(self, config: Config, entries: Entries, capacity: int) -> None:
        """Take a new configuration, under which `capacity` streams fit."""
        self._take(config, entries, capacity)
        for stream in self._all():
            found = self._routing.of_label(stream.label, stream.entry.part)
            if found and found[0] == stream.topic:
                stream.configure(found[1], entries[found[1]])
            else:
                self._stop(stream.label)
        self._revive()

    def act_on(self, news: News) -> None:
        """Follow what a command, or a restored backup, has changed in the state folder."""
        for record in news.records.values():
            if not (stream := self._running(record.stream)) or not stream.recalled:
                self._stop(record.stream)
                self._register.take(record)
        for record in news.forgotten.values():
            log.info("%s: forgotten", record.stream)
            if not self._stop(record.stream):
                self._register.take(record)
            self._register.forget(record.stream)
        for label in news.reset.values():
            self._register.reset(label, running=True)
        if news.records or news.forgotten:
            self._revive()
        for label in news.reset.values():
            if stream := self._running(label):
                stream.reset()
            else:
                self._register.reset(label, running=False)
        if news.baselines or news.became_readable:
            for stream in self._streams.values():
                if news.became_readable or file_stem(stream.label) in news.baselines:
                    stream.renew_basis()

    def tick(self, now: float) -> None:
        limits, streams = self._shared.config.limits, list(self._streams.values())
        rates = (stream.progress.throughput.at(now) for stream in streams)
        self._shared.pace.rebalance(rate for rate in rates if rate > 0.01)
        for stream in streams:
            stream.tick(now)
            overdue = now - stream.liveness.last_heard > limits.stray_after
            if overdue and stream.liveness.is_stale(now) and not stream.expected:
                log.info("%s: expired, as it never showed itself to be a source", stream.label)
                self._stop(stream.label)
                self._register.forget(stream.label)
        self._shared.budget.divide(len(self._streams))
        self._door.look_again()
        self._watch_filters()
        for stand_in in self._stand_ins.values():
            stand_in.tick(now)

    def shown(self, now: float) -> list[Stream]:
        silent = [s for s in self._stand_ins.values() if s.liveness.is_stale(now)]
        return sorted([*self._streams.values(), *silent], key=lambda stream: stream.label)

    def stream(self, label: str) -> Stream | None:
        stand_in = self._stand_ins.get(label)
        silent = stand_in and stand_in.liveness.is_stale(time.monotonic())
        return stand_in if silent else self._streams.get(label)

    def _take(self, config: Config, entries: Entries, capacity: int) -> None:
        self._shared.config, self._shared.budget.limits = config, config.limits
        self.entries, self._routing = entries, Routing(entries)
        self._shared.positions = {id(entry): place for place, entry in enumerate(entries)}
        self._shared.outbox.is_used = bool(config.broker and not config.broker.read_only)
        self._routes, self._capacity = {}, capacity

    def _all(self) -> list[Stream]:
        return [*self._streams.values(), *self._stand_ins.values()]

    def _running(self, label: str) -> Stream | None:
        return self._streams.get(label) or self._stand_ins.get(label)

    def _start(self, topic: str, entry: StreamConfig) -> Stream:
        if not (stream := self._running(label := entry.label(topic))):
            stream = Stream(topic, entry, self.entries[entry], self._shared)
            (self._stand_ins if stream.is_stand_in else self._streams)[label] = stream
            self._shared.pace.make_room(max(len(self._streams), 1))
            self._shared.budget.divide(len(self._streams))
        return stream

    def _stop(self, label: str) -> bool:
        if stream := self._streams.pop(label, None) or self._stand_ins.pop(label, None):
            self._routes.pop(stream.topic, None)
            self._door.look_again()
            stream.close()
        return stream is not None

    def _revive(self) -> None:
        """Start every stream that is named or remembered, and then the strays that fit."""
        for entry in self._routing.named:
            self._start(entry.topic, entry)
        records = sorted(self._shared.store.records.values(), key=standing_of, reverse=True)
        for record in records:
            if self._running(record.stream):
                continue
            found = self._routing.of_label(record.stream, record.field)
            room = len(self._streams) < self._capacity or is_established(record)
            if found and room and (record.expected or record.alarms or record.habits.pauses):
                self._start(*found)
            else:
                self._register.retire(record.stream)
        self._watch_filters()

    def _route(self, topic: str) -> list[Inbox]:
        broker = self._shared.config.broker
        if topic.startswith(OWN_OUTPUT) or (broker and topic == broker.status_topic):
            return []
        if not is_topic(topic):
            self._ignore("bad_topic", topic[:80], "its topic is too long, too deep or invalid")
            return []
        entries = self._routing.of_topic(topic)
        self.ignored["unmatched"] += not entries
        inboxes = [stream.inbox for entry in entries if (stream := self._admit(topic, entry))]
        if inboxes and len(inboxes) == len(entries):
            self._routes[topic] = inboxes
        return inboxes

    def _admit(self, topic: str, entry: StreamConfig) -> Stream | None:
        label, store = entry.label(topic), self._shared.store
        if (stream := self._streams.get(label)) and stream.entry is not entry:
            self._ignore("bad_topic", topic, f"another entry already gives the label {label}")
            return None
        if not stream and len(self._streams) >= self._capacity:
            if not (stray := self._door.knock(label, store.record(label).messages)):
                self._ignore("stream_limit", topic, "limits.streams is reached")
                return None
            self._displace(stray, label)
        return self._start(topic, entry)

    def _displace(self, stray: Stream, newcomer: str) -> None:
        """A stray's alarms are kept for its return, unless such records have piled up."""
        message = "%s: made way for %s, as limits.streams is reached"
        self._trouble.warn("displaced", message, stray.label, newcomer)
        del self._streams[stray.label]
        self._routes.pop(stray.topic, None)
        stray.close()
        piled_up = len(self._shared.store.records) > 2 * self._capacity
        (self._register.forget if piled_up else self._register.retire)(stray.label)

    def _strays(self) -> list[tuple[int, Stream]]:
        """Return each stream that may lose its place, with the messages a newcomer must beat."""
        store, now = self._shared.store, time.monotonic()
        ranked = []
        for stream in self._streams.values():
            if not (stream.named or is_established(store.record(stream.label))):
                nobody = stream.liveness.is_stale(now) and not stream.expected
                ranked.append((0 if nobody else max(stream.credentials.messages, 1), stream))
        return sorted(ranked, key=lambda r: (r[0], r[1].expected, r[1].liveness.last_heard))

    def _ignore(self, reason: str, topic: str, why: str) -> None:
        self.ignored[reason] += 1
        self._trouble.warn(reason, "%s: ignored a message: %s", topic, why)

    def _watch_filters(self) -> None:
        """Make sure that for every entry, something raises silence if nothing arrives."""
        streams_of: dict[int, list[Stream]] = {}
        for stream in self._streams.values():
            streams_of.setdefault(id(stream.entry), []).append(stream)
        for entry in self._routing.wild:
            streams, label = streams_of.get(id(entry), []), entry.label(entry.topic)
            if not any(stream.expected for stream in streams):
                stand_in = self._start(entry.topic, entry)
                for stray in streams:
                    stand_in.liveness.share_life(stray.liveness)
            elif self._stop(label):
                self._register.forget(label, recovered=True)
