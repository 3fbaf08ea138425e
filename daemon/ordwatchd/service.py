"""The daemon: wires the parts together, and starts, reloads and stops them."""

import asyncio
import gc
import time
from collections.abc import Callable
from contextlib import suppress

from ordwatch.health.pictures import Pictures
from ordwatchd.config import Config
from ordwatchd.config.memory import capacity
from ordwatchd.errors import UserError
from ordwatchd.formats import FORMATS
from ordwatchd.inputs.local.readers import Outlet, Readers
from ordwatchd.inputs.mqtt.links import Links
from ordwatchd.inputs.mqtt.outbox import Outbox
from ordwatchd.runtime import systemd
from ordwatchd.runtime.allocator import keep_scratch_memory, return_free_memory
from ordwatchd.runtime.kernels import ASSESSMENT, MONITOR, load_kernels
from ordwatchd.runtime.logs import Throttle, describe, log
from ordwatchd.runtime.mailbox import Mailbox
from ordwatchd.runtime.threads import in_thread
from ordwatchd.state.folder import StateFolder
from ordwatchd.state.references import References
from ordwatchd.state.store import Store
from ordwatchd.streams.fleet import Entries, Fleet
from ordwatchd.streams.inbox import Budget
from ordwatchd.streams.pace import Pace
from ordwatchd.streams.shared import Shared
from ordwatchd.streams.view import ServiceView, StreamView
from ordwatchd.streams.workers import Workers
from ordwatchd.web.server import serve
from ordwatchd.web.sources import Sources

TICK_SECONDS = 0.5
TIDY_SECONDS = 10.0  # so seldom that faulting the scratch memory in again costs nothing
STALL_SECONDS = 60.0  # a turn takes milliseconds. Under systemd, WatchdogSec applies instead
DRAIN_SECONDS, SAVE_SECONDS = 3.0, 2.0  # the most that a stop waits for workers and for the disk
DRAWING_SECONDS = 3.0  # that a page waits for a busy worker
ROOM_SECONDS = 0.005  # between two looks at a full inbox: less than a turn takes
NEED_A_RESTART = ("listen", "state_dir", "workers")


class Service:
    """`read_config` gives the new configuration at each `reload`."""

    def __init__(self, config: Config, read_config: Callable[[], Config] | None = None) -> None:
        self._read_config = read_config or (lambda: config)
        self._store = store = Store(StateFolder(config.state_dir))
        self._mailbox = Mailbox()
        self._shared = shared = Shared(
            config,
            store,
            Budget(config.limits),
            Workers(config.workers),
            Pace(),
            Outbox(store),
            self._mailbox.post,
        )
        self._fleet = Fleet(shared)
        self._links = Links(shared.outbox, self._fleet.receive, self._fleet.interrupt)
        self._readers = Readers(Outlet(self._deliver, self._interrupt))
        self._started = False
        self._reload_wanted = asyncio.Event()
        self._reload_successful = True
        self._watchdog = systemd.watchdog_seconds()
        self._trouble = Throttle()
        self.url: str | None = None
        """Where it answers HTTP, once it does."""

    async def run(self, stop: asyncio.Event) -> None:
        """Serve until `stop` is set. Raises `UserError` if it cannot listen."""
        self._mailbox.open()
        sources = Sources(
            self.view,
            self.stream,
            self._store.saved,
            self._stalled,
            self._unready,
            self._store.incidents.of,
            self._store.incidents.pictures,
            self._pictures,
        )
        async with serve(self._shared.config, sources) as url:
            self.url = url
            log.info("serving %s/metrics and the status page", url)
            working, stopping = asyncio.create_task(self._work()), asyncio.create_task(stop.wait())
            try:
                await asyncio.wait((working, stopping), return_when=asyncio.FIRST_COMPLETED)
            finally:
                systemd.notify("STOPPING=1")
                stopping.cancel()
                working.cancel()
                with suppress(asyncio.CancelledError):
                    await working
        log.info("stopped")

    def reload(self) -> None:
        self._reload_wanted.set()

    def view(self) -> ServiceView:
        now = time.monotonic()
        return ServiceView(
            time=time.time(),
            streams=tuple(stream.view(now) for stream in self._fleet.shown(now)),
            mqtt_up=self._started and self._links.up if self._shared.config.broker else None,
            ready=self._unready() is None,
            reload_successful=self._reload_successful,
            state_writable=self._store.writable,
            buffered_bytes=self._shared.budget.used,
            ignored=dict(self._fleet.ignored),
        )

    def stream(self, label: str) -> StreamView | None:
        stream = self._fleet.stream(label)
        return stream.view(time.monotonic()) if stream else None

    async def _pictures(self, label: str) -> Pictures | None:
        drawn: asyncio.Future[Pictures | None] = asyncio.Future()
        if stream := self._fleet.stream(label):
            stream.draw(lambda pictures: None if drawn.done() else drawn.set_result(pictures))
            with suppress(TimeoutError):
                return await asyncio.wait_for(drawn, DRAWING_SECONDS)
        return None

    async def _deliver(self, source: str, messages: list[bytes]) -> None:
        for message in messages:
            while any(stream.inbox.is_full for stream in self._fleet.of_source(source)):
                await asyncio.sleep(ROOM_SECONDS)
            for stream in self._fleet.of_source(source):
                stream.inbox.put(message)

    def _interrupt(self, source: str) -> None:
        for stream in self._fleet.of_source(source):
            stream.interrupt()

    def _listen(self, config: Config) -> None:
        self._links.configure(config)
        self._readers.configure(config)
        self._started = True

    async def _work(self) -> None:
        config = self._shared.config
        log.info("loading the analysis; a first start compiles it, which takes a while")
        entries, room = await in_thread(lambda: _prepare(config))
        gc.freeze()  # or the collector would go through numba's objects, and hold all else up
        self._fleet.start(config, entries, room, await self._store.visit())
        self._shared.workers.start()
        self._shared.background.start()
        self._listen(config)
        saving = asyncio.create_task(self._store.run(self._fleet.act_on))
        try:
            async with asyncio.TaskGroup() as chores:
                for chore in (self._keep_time(), self._answer_reloads(), _tidy()):
                    chores.create_task(chore)
                await asyncio.shield(saving)
        finally:
            await self._finish(saving)

    async def _finish(self, saving: asyncio.Task[None]) -> None:
        self._links.stop_receiving()
        self._readers.stop()
        await in_thread(lambda: self._shared.workers.finish(DRAIN_SECONDS))
        await self._mailbox.flush()
        self._fleet.stop_listening()
        await self._links.close()
        self._store.close()
        if not (await asyncio.wait([saving], timeout=SAVE_SECONDS))[0]:
            log.warning("state_dir does not answer; the latest changes may not be remembered")
            saving.cancel()

    async def _keep_time(self) -> None:
        while True:
            self._fleet.tick(time.monotonic())
            if stalled := self._stalled():
                self._trouble.warn("stalled", "%s", stalled)
            elif self._watchdog:
                systemd.notify("WATCHDOG=1")
            await asyncio.sleep(min(TICK_SECONDS, (self._watchdog or STALL_SECONDS) / 4))

    async def _answer_reloads(self) -> None:
        # An absent broker must not fail the unit's start, so one attempt is all that is awaited.
        await self._links.first_attempt()
        while True:
            systemd.notify("READY=1")
            await self._reload_wanted.wait()
            self._reload_wanted.clear()
            systemd.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                config, entries, room = await in_thread(self._read_and_prepare)
            except Exception as error:
                why = error if isinstance(error, UserError) else describe(error)
                log.error("reload refused, and the old configuration stays: %s", why)
                self._reload_successful = False
            else:
                self._fleet.configure(config, entries, room)
                self._listen(config)
                log.info("reloaded the configuration")
                self._reload_successful = True

    def _read_and_prepare(self) -> tuple[Config, Entries, int]:
        config = self._read_config()
        for key in NEED_A_RESTART:
            if getattr(config, key) != getattr(self._shared.config, key):
                raise UserError(f"{key}: cannot change while running; restart instead")
        entries, room = _prepare(config)
        # A file that has raised an alarm already must not stand in the way of other changes.
        known = {references.problem for references in self._fleet.entries.values()}
        for entry, references in entries.items():
            if references.problem and references.problem not in known:
                raise UserError(f"streams[{entry.place}].{references.problem}")
        return config, entries, room

    def _stalled(self) -> str | None:
        seconds = self._shared.workers.longest_turn()
        stalled = seconds > (self._watchdog or STALL_SECONDS)
        return f"a worker has been stalled for {seconds:.0f} s" if stalled else None

    def _unready(self) -> str | None:
        if not self._started:
            return "starting"
        if not self._links.up:
            return "not connected to the broker"
        if not self._links.subscribed:
            return "not subscribed to every topic"
        return self._stalled() if self._readers.all_open else "a source cannot be opened"


async def _tidy() -> None:
    while True:
        await in_thread(return_free_memory)
        await asyncio.sleep(TIDY_SECONDS)


def _prepare(config: Config) -> tuple[Entries, int]:
    """Do all that is slow before any message arrives, so that none has to be dropped."""
    keep_scratch_memory()
    for entry in config.streams:
        load_kernels(MONITOR, FORMATS[entry.format].dtype.name)
        if entry.assess_every:
            load_kernels(ASSESSMENT)
    if (room := capacity(config)) < config.limits.streams:
        log.warning("memory has room for about %d streams, fewer than limits.streams", room)
    return {entry: References.load(entry) for entry in config.streams}, room
