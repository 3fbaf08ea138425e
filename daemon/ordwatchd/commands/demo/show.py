"""Run the broker, the daemon and the sources together, until told to stop."""

import asyncio
import itertools
import signal
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from ordwatch.settings import SettingError
from ordwatchd.commands.demo.bench import (
    MESSAGES_PER_SECOND,
    SIMULATED,
    STREAMS,
    SimulatedSource,
    Stretch,
)
from ordwatchd.commands.demo.broker import HOST, embedded_broker
from ordwatchd.commands.demo.display import Display
from ordwatchd.config import Broker, Config
from ordwatchd.errors import UserError
from ordwatchd.inputs.mqtt.client import Client, connect
from ordwatchd.runtime.compiling import announce_compiling
from ordwatchd.service import Service

_ALARM_HOLD = 3  # seconds: long enough to read; the default is long enough for a scrape
_REDRAW_SECONDS = 0.5


async def run_demo(listen: str, duration: float | None) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with tempfile.TemporaryDirectory(prefix="ordwatch-demo-") as state_dir:
        async with embedded_broker() as port:
            broker = Broker(url=f"mqtt://{HOST}:{port}")
            try:
                config = Config(
                    broker=broker,
                    streams=STREAMS,
                    listen=listen,
                    state_dir=Path(state_dir),
                    alarm_hold=_ALARM_HOLD,
                )
            except SettingError as error:
                raise UserError(f"--{error}") from None
            await _serve(Service(config), broker, duration, stop)


async def _serve(
    service: Service, broker: Broker, duration: float | None, stop: asyncio.Event
) -> None:
    show = asyncio.create_task(_show(service, broker, duration))
    show.add_done_callback(lambda _: stop.set())
    try:
        await service.run(stop)
    except UserError as error:  # it could not listen
        raise UserError(f"--{error}, such as --listen {HOST}:0 for any free port") from None
    finally:
        show.cancel()
        with suppress(asyncio.CancelledError):
            await show


async def _show(service: Service, broker: Broker, duration: float | None) -> None:
    console = Console(highlight=False)
    with (
        console.status("Starting the broker, the daemon and the sources"),
        announce_compiling(console),
    ):
        while not service.view().ready:
            await asyncio.sleep(0.05)
        supplies = await asyncio.to_thread(lambda: [*map(_primed, SIMULATED)])
    display = Display(console)
    async with connect(broker) as client:
        client.receive = lambda *_: display.count_forecast()
        await client.subscribe("ordwatch/forecast/#")
        with display.running(str(service.url), broker.url), suppress(TimeoutError):
            async with asyncio.timeout(duration), asyncio.TaskGroup() as senders:
                for source, stretches in zip(SIMULATED, supplies, strict=True):
                    senders.create_task(_send(client, source, stretches, display))
                while True:
                    display.show(service.view())
                    await asyncio.sleep(_REDRAW_SECONDS)


def _primed(source: SimulatedSource) -> Iterator[Stretch]:
    """Make the first stretch now: it may need a kernel of its own."""
    stretches = source.stretches()
    return itertools.chain([next(stretches)], stretches)


async def _send(
    client: Client, source: SimulatedSource, stretches: Iterator[Stretch], display: Display
) -> None:
    size, loop = source.rate // MESSAGES_PER_SECOND, asyncio.get_running_loop()
    due, upcoming = loop.time(), loop.run_in_executor(None, stretches.__next__)
    while True:
        samples, news = await upcoming
        upcoming = loop.run_in_executor(None, stretches.__next__)  # made while this one is sent
        if news:
            display.tell(f"{source.topic}: {news}", "cyan")
        for start in range(0, len(samples), size):
            await client.publish(source.topic, source.encode(samples[start : start + size]))
            # After a pause, such as Ctrl-Z, it goes on from there and sends no backlog.
            due = max(due + 1 / MESSAGES_PER_SECOND, loop.time())
            await asyncio.sleep(due - loop.time())
