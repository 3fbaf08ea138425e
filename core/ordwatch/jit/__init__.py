"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ordwatch.jit.cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with numba: cached on disk, without the GIL, with IEEE arithmetic."""
    return _compiled(function, fastmath=False)


def summing_kernel(function: F) -> F:
    """Like `kernel`, but free to reorder sums, which lets them vectorise. NaN is still NaN."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})


def is_cached(kernel: Callable[..., Any]) -> bool:
    """Return whether there is a folder that keeps a kernel for other processes."""
    return cast(Any, kernel).stats.cache_path is not None


def _compiled(function: F, fastmath: bool | set[str]) -> F:
    if numba.config.DISABLE_JIT:  # for a debugger; integers wrap silently, as they do compiled
        return np.errstate(all="ignore")(function)
    # Only Python and other kernels call these, so compiling a C entry point would be wasted.
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True
    )
    # With no folder to write to, numba raises; compiling at each start is the lesser evil.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(F, compiled)
