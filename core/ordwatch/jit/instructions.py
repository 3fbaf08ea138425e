"""Two instructions of the processor that numba has no name for."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from ordwatch.jit import kernel

_LINE = 64  # bytes that the processor fetches at once


@kernel
def prefetch_all(array: NDArray[Any]) -> None:
    """Ask for each part of a short array, such as the block after the one that is being judged."""
    for index in range(0, array.size, _LINE // array.itemsize):
        prefetch(array, np.uint64(index))


def prefetch(array: NDArray[Any], index: np.uint64) -> None:
    """In a kernel, ask for `array.flat[index]` before it is needed. It changes no result."""


def lowest_bit(word: np.uint64) -> int:
    """Return the place of the lowest bit that is set, with no loop whose end must be guessed.

    >>> lowest_bit(np.uint64(0b101000))
    3
    """
    return (int(word) & -int(word)).bit_length() - 1


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for_reading, every_cache, of_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, every_cache, of_data])

    return types.void(array, index), generate


@overload(prefetch, strict=False)  # type: ignore[untyped-decorator]
def _compiled_prefetch(array: Any, index: Any) -> Callable[[Any, Any], None]:
    def call(array: Any, index: Any) -> None:
        _prefetch(array, index)

    return call


@intrinsic  # type: ignore[untyped-decorator]
def _trailing_zeros(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@overload(lowest_bit, strict=False)  # type: ignore[untyped-decorator]
def _compiled_lowest_bit(word: Any) -> Callable[[Any], int]:
    return lambda word: _trailing_zeros(word)
