"""Stays connected and subscribed, whatever the broker does, and sends the outbox."""

import asyncio
import random
import time
from collections.abc import Callable

from ordwatchd.config import Broker
from ordwatchd.inputs.mqtt.announcer import Announcer
from ordwatchd.inputs.mqtt.client import (
    PATIENT,
    Client,
    MqttError,
    Receiver,
    UnreachableError,
    cancel_quietly,
    connect,
    explain,
    new_client_id,
)
from ordwatchd.inputs.mqtt.outbox import Outbox
from ordwatchd.runtime.logs import Throttle, describe, log
from ordwatchd.runtime.threads import wait_at_most

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 5.0  # seconds between attempts to connect
RESUBSCRIBE_SECONDS = 10.0  # after a refusal: the broker's ACL may have been mended
FAREWELL_SECONDS = 2.0
FILTERS_A_PACKET = 8  # AWS IoT takes no more
_REFUSED = 0x80  # MQTT's reason codes from here up are failures


class Link:
    """One connection. Only one with an `outbox` publishes."""

    def __init__(self, outbox: Outbox | None, interrupted: Callable[[list[str]], None]) -> None:
        self._announcer = Announcer(outbox) if outbox else None
        self._interrupted = interrupted
        self._receive: Receiver | None = None
        self._client_id = new_client_id()
        self._broker: Broker | None = None
        self._wanted: dict[str, int] = {}
        self._granted: dict[str, int] = {}
        self._client: Client | None = None
        self._filters_changed, self._leave = asyncio.Event(), asyncio.Event()
        self._closing = False
        self._trouble = Throttle()
        self.tried = asyncio.Event()
        """Set once the first attempt to subscribe has ended, well or badly."""

    @property
    def up(self) -> bool:
        return self._client is not None

    @property
    def subscribed(self) -> bool:
        return self.up and self._granted == self._wanted

    def configure(self, broker: Broker, filters: dict[str, int], receive: Receiver) -> None:
        """New filters are subscribed on the same connection; a new broker means a new one."""
        self._wanted, self._receive = filters, receive
        if self._client:
            self._client.receive = receive
        self._filters_changed.set()
        if self._broker not in (None, broker):
            self._leave.set()
        self._broker = broker

    def stop_receiving(self) -> None:
        self._receive = None
        if self._client:
            self._client.receive = None

    def close(self) -> None:
        """Make `run` send what is left, say `offline`, and return."""
        self._closing = True
        self._leave.set()

    async def run(self) -> None:
        pause = FIRST_PAUSE
        while (broker := self._broker) and not self._closing:
            self._leave.clear()
            began = time.monotonic()
            try:
                await self._session_or_survey(broker)
            except Exception as error:  # whatever a broker provokes, the analysis must go on
                why = explain(error, broker) if isinstance(error, MqttError) else describe(error)
                self._trouble.warn(why, "no connection to %s: %s; retrying", broker.url, why)
            self.tried.set()
            if time.monotonic() - began > 2 * LONGEST_PAUSE:
                pause = FIRST_PAUSE
            await wait_at_most(self._leave, pause * random.uniform(0.8, 1))  # replicas spread out
            pause = min(2 * pause, LONGEST_PAUSE)

    async def _session_or_survey(self, broker: Broker) -> None:
        """If the broker ends the session, find out whether what we publish is the cause."""
        announcer = None if broker.read_only else self._announcer
        while True:
            try:
                return await self._session(broker, announcer)
            except UnreachableError:
                raise
            except MqttError:
                if not announcer or self._leave.is_set():
                    raise
                if not await announcer.step_back(broker, self._client_id):
                    raise

    async def _session(self, broker: Broker, announcer: Announcer | None) -> None:
        will = announcer.begin(broker) if announcer else None
        async with connect(broker, self._client_id, will) as client:
            log.info("connected to %s", broker.url)
            self._trouble.reset()
            self._client, self._granted, client.receive = client, {}, self._receive
            try:
                await client.unless_lost(self._serve(client, broker, announcer))
            finally:
                self._client = client.receive = None
                self._interrupted(list(self._wanted))

    async def _serve(self, client: Client, broker: Broker, announcer: Announcer | None) -> None:
        """Return when it is time to leave."""
        subscribed = asyncio.Event()
        duties = [self._keep_subscribed(client, subscribed), self._leave.wait()]
        if announcer:
            duties += [announcer.run(client, subscribed), announcer.until_allowed_more(broker)]
        tasks = [asyncio.create_task(duty) for duty in duties]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
            if announcer:
                async with asyncio.timeout(FAREWELL_SECONDS):
                    await announcer.say_farewell(client)
        except TimeoutError:  # drop the connection, so that the broker publishes the will instead
            raise UnreachableError("timed out") from None
        finally:
            cancel_quietly(tasks)

    async def _keep_subscribed(self, client: Client, subscribed: asyncio.Event) -> None:
        while True:
            self._filters_changed.clear()
            await self._subscribe(client)
            self.tried.set()
            subscribed.set()
            pause = None if self.subscribed else RESUBSCRIBE_SECONDS
            await wait_at_most(self._filters_changed, pause)

    async def _subscribe(self, client: Client) -> None:
        wanted = self._wanted
        for old in _in_packets([filter for filter in self._granted if filter not in wanted]):
            await client.unsubscribe(old, timeout=PATIENT)
        self._granted = {f: qos for f, qos in self._granted.items() if f in wanted}
        for new in _in_packets([f for f, qos in wanted.items() if self._granted.get(f) != qos]):
            answers = await client.subscribe([(f, wanted[f]) for f in new], timeout=PATIENT)
            for filter, answer in zip(new, answers, strict=False):
                if getattr(answer, "value", answer) < _REFUSED:  # type: ignore[operator]
                    self._granted[filter] = wanted[filter]
                else:
                    message = "the broker refused the subscription to %s (%s); check its ACL"
                    self._trouble.warn(filter, message, filter, answer)


def _in_packets(filters: list[str]) -> list[list[str]]:
    return [filters[i : i + FILTERS_A_PACKET] for i in range(0, len(filters), FILTERS_A_PACKET)]
