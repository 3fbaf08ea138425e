"""Hands other threads' results to the event loop without waking it for each."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

# A loop that wakes beside a busy worker takes the GIL from it at every kernel.
PAUSE_SECONDS = 0.02


class Mailbox:
    """Calls functions on the loop, in order: the first at once, and those behind it in batches."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: list[Callable[[], object]] = []
        self._awake = False
        self._loop: asyncio.AbstractEventLoop

    def open(self) -> None:
        self._loop = asyncio.get_running_loop()

    def post(self, function: Callable[[], object]) -> None:
        """Any thread may call this."""
        with self._lock:
            self._waiting.append(function)
            awake, self._awake = self._awake, True
        if not awake:
            with suppress(RuntimeError):  # the loop has closed under a turn that outlasted the stop
                self._loop.call_soon_threadsafe(self._look)

    async def flush(self) -> None:
        """Call all that has been posted."""
        self._take()
        await asyncio.sleep(0)

    def _look(self) -> None:
        if self._take():
            self._loop.call_later(PAUSE_SECONDS, self._look)

    def _take(self) -> bool:
        with self._lock:
            functions, self._waiting = self._waiting, []
            self._awake = bool(functions)
        for function in functions:
            self._loop.call_soon(function)  # one that raises must not take the others with it
        return bool(functions)
