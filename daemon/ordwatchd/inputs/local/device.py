"""One opening of a device, a serial port or a named pipe."""

import errno
import os
import select
import stat
import termios
import time
import tty
from pathlib import Path

_FEWEST_BYTES, _MOST_BYTES = 64, 1 << 20
_READ_SECONDS = 0.1


class Device:
    """Its methods raise `OSError`."""

    def __init__(self, path: Path, baud: int | None) -> None:
        self._path, self._size = path, _FEWEST_BYTES
        self.is_drained = False
        """Whether the last read took all that there was."""
        # Otherwise opening would wait for a pipe's writer, or a serial port's carrier.
        self._file = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        try:
            self._status = os.fstat(self._file)
            self.is_pipe = stat.S_ISFIFO(self._status.st_mode)
            self.is_serial = os.isatty(self._file)
            if not (self.is_pipe or stat.S_ISCHR(self._status.st_mode)):
                raise OSError(errno.ENODEV, "it is not a device or a named pipe")
            if self.is_serial:
                _make_raw(self._file, baud)
            os.set_blocking(self._file, True)  # some RNG drivers give nothing unless they may wait
        except (OSError, termios.error) as error:
            self.close()
            raise OSError(*error.args) from None
        self._poll = select.poll()
        self._poll.register(self._file, select.POLLIN)

    def read(self, most: int, seconds: float) -> bytes | None:
        """Return what comes within `seconds`: None if nothing does, and no bytes at its end."""
        if not self._poll.poll(1000 * seconds):
            if not os.path.samestat(self._status, self._path.stat()):
                raise OSError(errno.ENODEV, "it has been replaced")
            return None
        # /dev/hwrng answers only when it has all that was asked for, however slow it is.
        began, size = time.monotonic(), min(self._size, most)
        data = os.read(self._file, size)
        if time.monotonic() - began > _READ_SECONDS:
            self._size = max(size // 2, _FEWEST_BYTES)
        elif len(data) == self._size:
            self._size = min(2 * size, _MOST_BYTES)
        self.is_drained = len(data) < size
        return data

    def close(self) -> None:
        os.close(self._file)


def _make_raw(file: int, baud: int | None) -> None:
    """Have a serial port translate, swallow and echo no byte, and drop what waits in it."""
    mode = termios.tcgetattr(file)
    mode[tty.IFLAG] = mode[tty.OFLAG] = mode[tty.LFLAG] = 0
    mode[tty.CFLAG] &= ~(termios.CSIZE | termios.PARENB)
    mode[tty.CFLAG] |= termios.CS8 | termios.CREAD | termios.CLOCAL
    mode[tty.CC][termios.VMIN], mode[tty.CC][termios.VTIME] = 1, 0
    if baud:
        mode[tty.ISPEED] = mode[tty.OSPEED] = getattr(termios, f"B{baud}")
    termios.tcsetattr(file, termios.TCSAFLUSH, mode)
