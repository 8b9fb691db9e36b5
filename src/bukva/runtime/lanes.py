"""Sixteen numbers at a time, for Numba.

Numba vectorises a loop only if it is long and plain. The rows of a glyph or of a small network are 10 to 40
numbers, so the hottest loops name their vectors themselves. Numba does not notice a change to this file:
delete the caches in __pycache__ after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16  # one register with AVX-512; elsewhere the compiler uses two or four
_instruction: Callable[[Callable[..., Any]], Any] = intrinsic


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    vector = context.get_value_type(_Lanes(signature.args[0].dtype))
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())


@_instruction
def load(_: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]` of a flat array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return _Lanes(array.dtype)(array, types.intp), build


@_instruction
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array[start : start + LANES] = lanes`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, lanes), build


@_instruction
def spread(_: Any, number: Any) -> Any:
    """`number` in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(empty, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))

    return _Lanes(number)(number), build


def _over_lanes(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of one vector that combines all its lanes by `emit`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        for distance in (8, 4, 2, 1):
            partners = ir.VectorType(ir.IntType(32), LANES)([lane ^ distance for lane in range(LANES)])
            total = emit(builder, total, builder.shuffle_vector(total, total, partners))
        return builder.extract_element(total, ir.IntType(32)(0))

    return _instruction(lambda _, lanes: (lanes.dtype(lanes), build))


def _lesser(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", one, other), one, other)


def _operator(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Make `function` of two vectors work lane by lane."""

    def typer(one: Any, other: Any) -> Any:
        return one if isinstance(one, _Lanes) and one == other else None

    type_callable(function)(lambda _: typer)
    lower_builtin(function, _Lanes, _Lanes)(lambda context, builder, signature, pair: emit(builder, *pair))


def _function(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typer(_: Any, one: Any, other: Any) -> Any:
        return one(one, one), lambda context, builder, signature, pair: emit(builder, *pair)

    return _instruction(typer)


_operator(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_operator(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_operator(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
larger = _function(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _function(_lesser)
lane_least = _over_lanes(_lesser)
lane_sum = _over_lanes(lambda builder, a, b: builder.fadd(a, b))
