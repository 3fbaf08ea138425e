"""A histogram of bytes, which stays fast when most of them are alike."""

import numpy as np
from numpy.typing import NDArray

from ordwatch.jit import kernel

# Tables take the bytes in turn, so that a repeated value need not wait for its own last increment.
_TABLES = 4
_ROW = 256 + 16  # counts that lie a multiple of 4 KiB apart would wait for each other too


@kernel
def add_byte_counts(data: NDArray[np.uint8], counts: NDArray[np.int32]) -> None:
    """Add how often each value occurs in `data` to the 256 `counts`."""
    tables = np.zeros(_TABLES * _ROW, np.int32)
    whole = len(data) - len(data) % 8
    for i in range(whole // 8):
        for k in range(8):
            tables[np.uint64(k % _TABLES * _ROW) + data[np.uint64(8 * i + k)]] += 1
    for i in range(whole, len(data)):
        counts[data[i]] += 1
    for value in range(256):
        total = counts[value]
        for k in range(_TABLES):
            total += tables[k * _ROW + value]
        counts[value] = total
