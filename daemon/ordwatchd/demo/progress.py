"""Say why the start is slow, when it is."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event
from rich.console import Console
from rich.status import Status

_FIRST_RUN = "First run: compiling kernels for this processor, which takes about a minute."


class _Compilations(event.Listener):  # type: ignore[misc]
    """numba tells its listeners only of real compilations, not of what it finds in its cache."""

    def __init__(self, status: Status) -> None:
        self._status, self._count = status, 0

    def on_start(self, _: object) -> None:
        if not self._count:
            self._status.console.print(_FIRST_RUN)
        self._count += 1

    def on_end(self, _: object) -> None:
        self._status.update(f"{self._count} compiled. They are kept, so later runs skip this.")


@contextmanager
def starting(console: Console) -> Iterator[None]:
    with (
        console.status("Starting the broker, the daemon and the sources") as status,
        event.install_listener("numba:compile", _Compilations(status)),
    ):
        yield
