"""Array types, and the one door through which callers' samples enter."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Samples = NDArray[Any]
"""One-dimensional, contiguous, read-only, in native byte order; any integer type, f32 or f64."""
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]

_KEPT = frozenset(map(np.dtype, "bBhHiIlLfd"))


def as_samples(x: ArrayLike) -> Samples:
    """Return `x` as `Samples`, keeping an array's own type and copying only if it must.

    Python numbers become floats, so that `[1, 2]` and `[2.5]` can feed the same stream. Masked
    values become NaN. The result is always read-only, so each kernel compiles once for a type.
    """
    if type(x) is np.ndarray and x.ndim == 1 and x.dtype in _KEPT and x.flags.c_contiguous:
        return _read_only(x if x.flags.aligned else x.copy())
    if isinstance(x, np.ma.MaskedArray):
        x = np.ma.filled(x.astype(np.float64), np.nan)
    array = np.frombuffer(x, np.uint8) if isinstance(x, bytes) else np.asarray(x)
    if array.dtype.kind not in "buif":
        raise TypeError(f"samples must be real numbers, not {array.dtype}")
    if array.ndim > 1 and array.size not in (0, max(array.shape)):
        raise ValueError(f"samples of shape {array.shape} hold several series; pass one column")
    dtype: np.dtype[Any] = array.dtype.newbyteorder("=")
    if isinstance(x, list | tuple | int | float) or (dtype.kind == "f" and dtype not in _KEPT):
        dtype = np.dtype(np.float64)
    elif dtype.kind == "b":
        dtype = np.dtype(np.uint8)
    return _read_only(np.require(array.reshape(-1), dtype, ["C", "A"]))


def _read_only(array: Samples) -> Samples:
    if not array.flags.writeable:
        return array
    samples = array.view()
    samples.setflags(write=False)
    return samples
