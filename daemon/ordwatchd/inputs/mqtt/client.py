"""One connection to the broker. This is the only module that knows aiomqtt."""

import asyncio
import logging
import math
import re
import secrets
import socket
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeVar

import aiomqtt
from aiomqtt import MqttError
from aiomqtt.exceptions import MqttConnectError
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from ordwatch.settings import SettingError
from ordwatchd.config import Broker
from ordwatchd.inputs.mqtt.receiving import BulkReader, Receiver, take_plain
from ordwatchd.runtime.threads import in_thread

__all__ = [
    "Client",
    "Message",
    "MqttError",
    "Receiver",
    "cancel_quietly",
    "connect",
    "explain",
    "new_client_id",
]

T = TypeVar("T")

# Replies queue behind a flood of messages, so only the keepalive may declare the broker dead.
PATIENT = math.inf
_UNUSED_FILTER = "ordwatch/status/nothing/unused"
_ADVICE = {  # by the reason that a CONNACK gives
    "Bad user name or password": "it refused the login: {}; check the username and password",
    "Not authorized": "it refused the login: {}; check the username, password and certificate",
    "Unsupported protocol version": "it refused the connection: {}; check protocol",
    # MQTT 3.1.1 has no reason for a keepalive that is too long, and Mosquitto gives this one.
    "Client identifier not valid": "it refused the connection: {}; check client_id and keepalive",
}

# aiomqtt's own messages repeat what `explain` says, with no bound on their rate.
_QUIET = logging.getLogger("ordwatch.aiomqtt")
_QUIET.disabled = True


class UnreachableError(MqttError):
    """The broker has not heard us, so this says nothing about what it allows."""


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int = 0
    retain: bool = False
    expiry: int | None = None
    """Seconds after which the broker forgets it. Only MQTT 5 can say so."""


class Client(aiomqtt.Client):
    """Hands messages straight to `receive`: aiomqtt's queue is unbounded, or drops unseen.

    It also keeps what aiomqtt drops of the broker's answers.
    """

    receive: Receiver | None = None
    most_qos, retains = 1, True
    """What the broker offers. Under MQTT 3.1.1 it cannot say, and hangs up instead."""
    reached = False
    """Whether the socket was ever open."""
    _refusal: str | None = None
    _cause: str | None = None

    async def send(self, message: Message) -> str | None:
        """Publish, and return the broker's reason if it refuses. It may refuse QoS 0 unseen.

        Only one task at a time may send at QoS 1.
        """
        properties = None
        if message.expiry and self._client.protocol == aiomqtt.ProtocolVersion.V5.value:
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            properties.MessageExpiryInterval = message.expiry
        topic, payload, qos, retain, _ = message
        await self.publish(topic, payload, qos, retain, properties, timeout=PATIENT)
        if not qos:
            return None
        refusal, self._refusal = self._refusal, None
        return refusal

    async def round_trip(self) -> None:
        """Return once the broker has dealt with all that was sent, and has not hung up over it."""
        await self.unsubscribe(_UNUSED_FILTER, timeout=PATIENT)

    async def unless_lost(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work`, but raise `MqttError` as soon as the connection breaks."""
        working = asyncio.create_task(work)
        try:
            await asyncio.wait((working, self._disconnected), return_when=asyncio.FIRST_COMPLETED)
            if not working.done() or working.exception():
                self.require_connection()
            return working.result()
        finally:
            working.cancel()

    def require_connection(self) -> None:
        if self._disconnected.done():
            raise MqttError(self._cause or self._disconnected.exception() or "it hung up")

    def abandon(self) -> None:
        """Close the socket, which aiomqtt leaves open after a timeout or an error."""
        self.receive = None
        self._client._sock_close()
        for outcome in (self._connected, self._disconnected):
            if outcome.done() and not outcome.cancelled():
                outcome.exception()  # or asyncio would log that no one looked

    def _on_socket_open(self, client: Any, userdata: Any, sock: Any) -> None:
        self.reached = True
        BulkReader(client, sock, self._lost)
        if client.protocol != aiomqtt.ProtocolVersion.V5:
            take_plain(client, self)
        super()._on_socket_open(client, userdata, sock)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """As aiomqtt's, which fails if the socket closes before the event loop gets to it."""

        def write() -> None:
            try:
                client.loop_write()
            except Exception as error:
                if not self._disconnected.done():
                    self._disconnected.set_exception(error)

        def register() -> None:
            if client.socket() is sock:
                self._loop.add_writer(sock.fileno(), write)

        self._loop.call_soon_threadsafe(register)

    def _on_connect(
        self, client: Any, userdata: Any, flags: Any, reason_code: Any, properties: Any = None
    ) -> None:
        self.most_qos = getattr(properties, "MaximumQoS", 1)
        self.retains = bool(getattr(properties, "RetainAvailable", True))
        # paho does this itself from version 2.2.
        client._keepalive = getattr(properties, "ServerKeepAlive", client.keepalive)
        super()._on_connect(client, userdata, flags, reason_code, properties)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: Any, properties: Any
    ) -> None:
        if reason_code.is_failure:
            self._refusal = str(reason_code)
        super()._on_publish(client, userdata, mid, reason_code, properties)

    def _on_message(self, client: Any, userdata: Any, message: Any) -> None:
        if self.receive:
            self.receive(message.topic, message.payload, message.retain)

    def _lost(self, error: OSError) -> None:
        """Fail at once and with the cause, where aiomqtt would wait for its timeout."""
        self._cause = str(error)
        self._client._sock_close()
        if not self._connected.done():
            self._connected.set_exception(MqttError(self._cause))


def cancel_quietly(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel a connection's tasks. If they have failed with it, asyncio need not log each one."""
    for task in tasks:
        task.cancel()
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())


def new_client_id() -> str:
    """Random, since containers share host names and process ids; 23 bytes suit every broker."""
    return f"ordwatch{secrets.token_hex(7)}"


@asynccontextmanager
async def connect(
    broker: Broker, client_id: str | None = None, will: Message | None = None
) -> AsyncIterator[Client]:
    """Connect and log in, or raise `MqttError`."""
    try:
        password, tls_context = await in_thread(lambda: (broker.password(), broker.tls_context()))
    except SettingError as error:
        raise UnreachableError(f"broker.{error}") from None
    client = Client(
        broker.host,
        broker.port,
        username=broker.username,
        password=password,
        tls_context=tls_context,
        identifier=broker.client_id or client_id or new_client_id(),
        protocol=aiomqtt.ProtocolVersion.V5 if broker.protocol == "5" else None,
        transport="websockets" if broker.websocket_path else "tcp",
        websocket_path=broker.websocket_path,
        keepalive=broker.keepalive,
        timeout=min(2 * broker.keepalive, 10),
        will=aiomqtt.Will(will.topic, will.payload, will.qos, will.retain) if will else None,
        logger=_QUIET,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )
    try:
        try:
            await client.__aenter__()
        except MqttError as error:
            if client.reached and "timed out" not in str(error):
                raise
            raise UnreachableError(error) from None
        yield client
        with suppress(MqttError):
            await client.__aexit__(None, None, None)
    finally:
        client.abandon()


def explain(error: BaseException, broker: Broker) -> str:
    """Say why a connection failed, and where to look."""
    cause = str(error.__cause__ or error)
    if isinstance(error, MqttConnectError):
        return _ADVICE.get(str(error.rc), "it refused the connection: {}").format(error.rc)
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return f"its certificate was refused: {cause}; check ca_file and the host name"
    if broker.encrypted and re.search("CERTIFICATE|ALERT|EOF", cause):
        return f"the TLS handshake failed: {cause}; check the client certificate, cert_file"
    return "it did not answer in time" if "timed out" in cause else cause
