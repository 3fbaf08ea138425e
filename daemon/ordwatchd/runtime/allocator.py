"""Has glibc's allocator keep memory between feeds, and give it back in the long run."""

import ctypes
from contextlib import suppress

import numpy as np


def keep_scratch_memory() -> None:
    """Make glibc reuse a feed's scratch arrays, where it would map and fault them in each time.

    Freeing one block raises its mmap and trim thresholds to suit that size: see mallopt(3).
    """
    np.empty(24 << 20, np.uint8)


def return_free_memory() -> None:
    """Give the system the free pages among those in use, such as learning a baseline leaves."""
    with suppress(AttributeError):  # only glibc needs this, and has it
        ctypes.CDLL(None).malloc_trim(0)
