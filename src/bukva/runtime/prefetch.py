"""Lets a kernel ask early for memory that it will read in an order the processor cannot foresee."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_instruction: Callable[[Callable[..., Any]], Any] = intrinsic
_TO_READ, _NEAREST_CACHE, _DATA = 0, 3, 1  # the arguments of LLVM's instruction


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` of a flat array into the cache. An index outside it does no harm."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        place, number = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, *map(number, (_TO_READ, _NEAREST_CACHE, _DATA))])

    return types.void(array, types.intp), build
