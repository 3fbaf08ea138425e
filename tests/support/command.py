"""The `ordwatch` command, run as a user would."""

import subprocess
import sys

ORDWATCH = [sys.executable, "-m", "ordwatchd"]


def ordwatch(*arguments, stdin=b"", timeout=240):
    """Run the command to its end; the result's `stdout` is bytes and its `stderr` is text."""
    result = subprocess.run(
        [*ORDWATCH, *map(str, arguments)], input=stdin, capture_output=True, timeout=timeout
    )
    result.stderr = result.stderr.decode()
    return result
