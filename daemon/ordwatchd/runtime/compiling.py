"""A first run compiles its kernels: say why it is slow, and have the other cores help."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from numba.core import event

from ordwatchd.runtime.machine import available_bytes, cores

if TYPE_CHECKING:
    from rich.console import Console

_FIRST_RUN = "First run: compiling kernels, which can take a minute. Later runs skip this."
_MOST_HELPERS = 3  # one part takes so long that more would only wait for it
_BYTES_A_COMPILER = 768 << 20  # twice what one takes, as the machine has other work
# A helper takes the number of the next part from a pipe that all of them read. It takes no more
# once its parent has gone, as after a SIGTERM, which runs no clean-up.
_HELP = """
import os, sys
from ordwatch.warming import warm_up_part
while os.getppid() == int(sys.argv[2]) and (number := os.read(0, 1)):
    warm_up_part(number[0], sys.argv[1])
"""


class _AtFirst(event.Listener):  # type: ignore[misc]
    """numba tells its listeners only of real compilations, not of what it finds in its cache."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._actions = [action]

    def on_start(self, _: object) -> None:
        while self._actions:
            self._actions.pop()()

    def on_end(self, _: object) -> None:
        pass


def _when_compiling(action: Callable[[], object]) -> AbstractContextManager[None]:
    listening: AbstractContextManager[None]
    listening = event.install_listener("numba:compile", _AtFirst(action))
    return listening


def announce_compiling(console: "Console") -> AbstractContextManager[None]:
    return _when_compiling(lambda: console.print(_FIRST_RUN))


@contextmanager
def helped_if_compiling(dtype: str) -> Iterator[None]:
    """Start `helpers` for a monitor of this sample type once a kernel is not in the cache."""
    with ExitStack() as stack, _when_compiling(lambda: stack.enter_context(helpers(dtype))):
        yield


@contextmanager
def helpers(dtype: str) -> Iterator[None]:
    """Meanwhile, have processes on the spare cores put a monitor's kernels into the cache."""
    from ordwatch.jit import is_cached
    from ordwatch.ordinal.entropy import entropies
    from ordwatch.warming import PARTS

    count = min(cores() - 1, available_bytes() // _BYTES_A_COMPILER - 1, _MOST_HELPERS)
    parts, numbers = os.pipe()
    os.write(numbers, bytes(range(len(PARTS))))
    os.close(numbers)
    command = [sys.executable, "-P", "-c", _HELP, dtype, str(os.getpid())]
    quiet = subprocess.DEVNULL
    with ExitStack() as stack:
        stack.callback(os.close, parts)
        with suppress(OSError):  # it only takes longer without them
            for _ in range(count if is_cached(entropies) else 0):
                helper = subprocess.Popen(command, stdin=parts, stdout=quiet, stderr=quiet)
                stack.enter_context(helper)
                stack.callback(helper.kill)
                atexit.register(helper.kill)
                # A gate may run for months, and the helper would be a zombie for as long.
                threading.Thread(target=helper.wait, daemon=True).start()
        yield
