"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile with numba: cached on disk, without the GIL, with IEEE arithmetic."""
    return cast(F, numba.njit(**_OPTIONS)(function))


def summing_kernel(function: F) -> F:
    """Like `kernel`, but free to reorder sums, which lets them vectorise. NaN is still NaN."""
    return cast(F, numba.njit(fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)(function))
