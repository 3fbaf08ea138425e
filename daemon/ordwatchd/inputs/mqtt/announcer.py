"""Publishes the status and the outbox, in whatever way the broker allows."""

import asyncio
import socket
import time
from contextlib import suppress
from dataclasses import replace

import msgspec

from ordwatchd.config import Broker
from ordwatchd.inputs.mqtt.client import Client, Message, MqttError, cancel_quietly, new_client_id
from ordwatchd.inputs.mqtt.outbox import VALID_SECONDS, Outbox
from ordwatchd.inputs.mqtt.rights import FULL, Rights, survey
from ordwatchd.inputs.mqtt.topics import kind_of, output_topic
from ordwatchd.runtime.logs import Throttle, log
from ordwatchd.state.records import Announcement

ALARM_ATTEMPTS = 3  # connections: a broker may hang up on a message that it will never take
REFUSED_SECONDS = 10.0  # before a refused alarm is offered again: the ACL may have been mended
REVIEW_SECONDS = 600.0  # between two tries of what the broker has hung up over
_REMEDY = "allow it on the broker, or set broker.read_only to publish nothing"


class Announcer:
    """It outlives the connections, and remembers what the broker has refused."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._broker: Broker | None = None
        self._rights = FULL
        self._unsettled_at = time.monotonic()  # the start, or the last broken connection
        self._recent: dict[str, Message] = {}  # the last on each topic, for a survey to try
        self._attempts: dict[str, int] = {}  # how often each stream's oldest alarm has been tried
        self._refused: set[str] = set()  # streams whose alarms wait for the broker to relent
        self._asking = asyncio.Lock()
        self._trouble = Throttle()

    def begin(self, broker: Broker) -> Message | None:
        """Prepare for a new connection, and return its will."""
        if broker != self._broker:
            self._broker, self._rights, self._unsettled_at = broker, FULL, time.monotonic()
        self._forget_allowed()
        return self._rights.fit(self._status("offline")) if self._rights.will else None

    async def step_back(self, broker: Broker, client_id: str) -> bool:
        """After a broken connection, return whether publishing less will mend it."""
        before, self._unsettled_at = self._unsettled_at, time.monotonic()
        if self._unsettled_at - before > REVIEW_SECONDS:
            return False  # one loss after a long calm is the network's doing
        found = await survey(broker, client_id, self._status("offline"), [*self._recent.values()])
        less = self._rights.exceed(found) and not found.exceed(self._rights)
        self._adopt(found)
        return less

    async def until_allowed_more(self, broker: Broker) -> None:
        """Return once the broker allows more. Trials use a second connection, as it may hang up."""
        beside = replace(broker, client_id=broker.client_id and f"{broker.client_id}-trial")
        while True:
            await asyncio.sleep(REVIEW_SECONDS)
            self._forget_allowed()
            if self._rights != FULL:
                with suppress(MqttError):
                    status, withheld = self._status("online"), [*self._recent.values()]
                    found = await survey(beside, new_client_id(), status, withheld)
                    if found.exceed(self._rights):
                        return self._adopt(found)

    async def run(self, client: Client, subscribed: asyncio.Event) -> None:
        """Publish until cancelled, or until the connection breaks."""
        outbox, rights = self._outbox, self._rights
        qos, retain = min(rights.qos, client.most_qos), rights.retain and client.retains
        self._adopt(replace(rights, qos=qos, retain=retain))
        if not rights.publish:
            await asyncio.Future()
        outbox.connected, outbox.connections = True, outbox.connections + 1
        sending = [asyncio.create_task(s(client)) for s in (self._send_alarms, self._send_latest)]
        try:
            await subscribed.wait()
            await self._deliver(client, self._status("online"))
            await asyncio.gather(*sending)
        finally:
            outbox.connected = False
            outbox.latest.clear()
            cancel_quietly(sending)

    async def say_farewell(self, client: Client) -> None:
        """Wait until `run` has sent what it can, and say `offline`."""
        outbox = self._outbox
        if outbox.connected:
            while outbox.latest or outbox.has_alarms(but=self._refused):
                await asyncio.sleep(0.01)
            await self._deliver(client, self._status("offline"))

    def _status(self, word: str) -> Message:
        assert self._broker
        topic = self._broker.status_topic or output_topic("status", socket.gethostname())
        return Message(topic, word.encode(), qos=1, retain=True)

    def _is_denied(self, topic: str) -> bool:
        return kind_of(topic) in self._rights.denied

    def _forget_allowed(self) -> None:
        """Keep only the recent messages that the broker denies, for a survey to try again."""
        self._recent = {t: m for t, m in self._recent.items() if self._is_denied(t)}

    def _adopt(self, rights: Rights) -> None:
        if rights == self._rights:
            return
        self._rights, self._attempts = rights, {}  # those attempts were not the alarms' fault
        if rights == FULL:
            log.info("the broker now takes all that ordwatch publishes")
        else:
            message = "the broker refuses %s, so ordwatch goes on without; %s"
            log.warning(message, rights.describe(), _REMEDY)

    async def _deliver(self, client: Client, message: Message) -> bool:
        """Return whether the broker has taken it."""
        message = self._rights.fit(message)
        async with self._asking:
            refusal = await client.send(message)
            await client.round_trip()  # Mosquitto may acknowledge what it then hangs up over
        if refusal:
            text = "the broker refused a message on %s (%s); %s"
            self._trouble.warn(refusal, text, message.topic, refusal, _REMEDY)
        return not refusal

    async def _send_alarms(self, client: Client) -> None:
        loop, outbox = asyncio.get_running_loop(), self._outbox
        while True:
            for alarm in await outbox.next_alarms(but=self._refused):
                if alarm.stream in self._refused:  # its later alarms must not overtake that one
                    continue
                if await self._announce(client, alarm):
                    outbox.sent(alarm)  # only now, so that it outlasts a reconnection
                else:
                    self._refused.add(alarm.stream)
                    loop.call_later(REFUSED_SECONDS, self._offer_again, alarm.stream)

    def _offer_again(self, label: str) -> None:
        self._refused.discard(label)
        self._outbox.notice(label)

    async def _announce(self, client: Client, alarm: Announcement) -> bool:
        """Return whether the alarm can leave the outbox: it was taken, or it is given up."""
        topic = output_topic("alarm", alarm.stream)
        self._attempts[alarm.stream] = attempt = self._attempts.get(alarm.stream, 0) + 1
        if done := attempt > ALARM_ATTEMPTS:
            message = "gave up publishing an alarm on %s: each attempt ended the connection; %s"
            log.warning(message, topic, _REMEDY)
        else:
            done = await self._deliver(client, Message(topic, msgspec.json.encode(alarm), qos=1))
        self._attempts.pop(alarm.stream, None)
        return done

    async def _send_latest(self, client: Client) -> None:
        outbox = self._outbox
        while True:
            outbox.latest_added.clear()
            while outbox.latest:
                for topic in list(outbox.latest):
                    payload, retain = outbox.latest.pop(topic)
                    expiry = VALID_SECONDS if retain else None
                    self._recent[topic] = message = Message(topic, payload, 0, retain, expiry)
                    if not self._is_denied(topic):
                        await client.send(self._rights.fit(message))
            await outbox.latest_added.wait()
