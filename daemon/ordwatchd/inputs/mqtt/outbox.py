"""What waits to be published. Alarms wait in their streams' records, and so outlast a restart."""

import asyncio
import time
from collections.abc import Container

import msgspec
from msgspec.structs import replace as changed

from ordwatch.forecast import Forecast
from ordwatchd.inputs.mqtt.topics import output_topic
from ordwatchd.state.records import Announcement
from ordwatchd.state.store import Store

MAX_UNSENT = 64  # for each stream. Beyond that the oldest go, but each check's newest stays
VALID_SECONDS = 30  # a retained message expires, because a dead daemon cannot withdraw it


class Outbox:
    """Used on the event loop only."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[str, None] = {}
        self.latest: dict[str, tuple[bytes, bool]] = {}
        """By topic, a payload and whether to retain it, where only the latest is worth sending."""
        self.alarms_added, self.latest_added = asyncio.Event(), asyncio.Event()
        self.is_used = True
        """False if nothing will ever be published."""
        self.connected = False
        self.connections = 0
        """How many there have been. A new one may be to a broker that has retained nothing."""

    def alarm(self, announcement: Announcement) -> None:
        if not self.is_used:
            return
        record = self._store.record(announcement.stream)
        unsent = [*record.unsent, announcement]
        if len(unsent) > MAX_UNSENT:
            checks = [earlier.check for earlier in unsent]
            del unsent[next(i for i, check in enumerate(checks) if check in checks[i + 1 :])]
        self._store.keep(changed(record, unsent=tuple(unsent)))
        self.notice(record.stream)

    def notice(self, label: str) -> None:
        """Note that this stream's record may hold something to send."""
        self._waiting[label] = None
        self.alarms_added.set()

    async def next_alarms(self, but: Container[str] = ()) -> list[Announcement]:
        """Return the waiting alarms once they are saved, or a crash could leave one uncleared."""
        while True:
            self.alarms_added.clear()
            self._waiting = {k: None for k in self._waiting if self._store.record(k).unsent}
            labels = [label for label in self._waiting if label not in but]
            if found := [a for label in labels for a in self._store.record(label).unsent]:
                await self._store.saved()
                return found
            await self.alarms_added.wait()

    def has_alarms(self, but: Container[str] = ()) -> bool:
        return any(self._store.record(k).unsent for k in self._waiting if k not in but)

    def sent(self, announcement: Announcement) -> None:
        record = self._store.record(announcement.stream)
        unsent = tuple(other for other in record.unsent if other is not announcement)
        self._store.keep(changed(record, unsent=unsent))

    def forecast(self, label: str, forecast: Forecast) -> None:
        message = vars(forecast) | {"time": round(time.time(), 3)}
        self.publish(output_topic("forecast", label), msgspec.json.encode(message))

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> None:
        if self.connected:
            self.latest[topic] = (payload, retain)
            self.latest_added.set()
