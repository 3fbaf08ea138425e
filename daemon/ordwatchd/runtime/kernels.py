"""Gets the kernels ready before the first message, without keeping the compiler's memory."""

import atexit
import functools
import subprocess
import sys
import threading
from contextlib import nullcontext
from importlib import import_module

from numba.core import event

from ordwatchd.runtime.compiling import helpers

# Modules whose `warm_up` runs every kernel that a job needs.
MONITOR = "ordwatch.monitor"
ASSESSMENT = "ordwatch.entropy.sp800_90b"

_COMPILE = "import sys, importlib; importlib.import_module(sys.argv[1]).warm_up(*sys.argv[2:])"


class _NotCached(Exception):
    pass


class _Refusal(event.Listener):  # type: ignore[misc]
    """Stops this thread at the first kernel that numba's disk cache does not hold."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, _: object) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCached

    def on_end(self, _: object) -> None:
        pass


@functools.cache
def load_kernels(module: str, *arguments: str) -> None:
    """Leave any compiling to a child, as it takes 170 MB that a process never gives back."""
    warm_up = functools.partial(import_module(module).warm_up, *arguments)
    try:
        with event.install_listener("numba:compile", _Refusal()):
            warm_up()
    except _NotCached:
        command = [sys.executable, "-P", "-c", _COMPILE, module, *arguments]
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(child.kill)
        with helpers(*arguments) if module == MONITOR else nullcontext():
            child.wait()
        warm_up()  # from the cache; or if the child could not fill it, compiled here after all
