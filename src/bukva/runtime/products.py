"""Matrix products that BLAS lacks: of matrices that lie scattered in memory, and of short numbers.

A matrix is a flat array, the offset of each row in it, and that of each column. So the overlapping windows of a
picture are a matrix without being copied. The dtype of the factors says what they hold:

- float32 or float64;
- uint16: bfloat16, the upper half of a float32. The processor multiplies two at once;
- uint8 on the left, and int8 of at most `LARGEST_BYTE` on the right. It multiplies four at once.

Those that are multiplied at once are a *group*: they lie side by side, and share one offset. Columns of the right
factor and of the result go in *panels* of `PANEL`, which also lie side by side and share one offset.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, overload
from numpy.typing import DTypeLike

from bukva.arrays import Floats, Ints
from bukva.runtime.compiled import kernel, lean_kernel

PANEL = 32
_FEATURES = set((get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(","))
_HAS_DOTS = bool({"+avx512vnni", "+avxvnni"} & _FEATURES)  # one instruction sums four products of bytes
# A tile has two vectors of sums in each row. More rows, or their addresses, would not fit the registers.
_LANES, _ROWS = (16, 7) if "+avx512vnni" in _FEATURES else (8, 6 if _HAS_DOTS else 5)
_BLOCK = 12 * _ROWS  # rows that stay in the cache while the panels pass

# The shortest numbers that this processor is quicker with, for learning and for reading.
HALF: type = np.uint16 if {"+avx512bf16", "+avx512vnni"} <= _FEATURES else np.float32
HAS_BYTES = "+avx2" in _FEATURES
LARGEST_BYTE = 127 if _HAS_DOTS else 64  # of a right factor: AVX2 sums pairs of products in 16 bits

Matrix = tuple[np.ndarray, Ints, Ints]
Finish = tuple[
    Floats, Floats, Floats
]  # a factor for each row, one for each column, and a bias for each column

_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic
_overload: Callable[..., Callable[[Any], Any]] = overload
_WORD, _INDEX = ir.IntType(32), ir.IntType(64)


def aligned(size: int, dtype: DTypeLike) -> np.ndarray:
    """An empty array that starts with a line of the cache: a vector that lies across two is loaded half as fast."""
    length = size * np.dtype(dtype).itemsize
    room = np.empty(length + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:length].view(dtype)


def byte_scales(matrix: Floats) -> Floats:
    """What a step of a byte stands for in each column of a right factor."""
    return np.asarray(np.maximum(matrix.max(axis=0), -matrix.min(axis=0)) / LARGEST_BYTE + 1e-20)


def group_of(values: np.ndarray) -> int:
    return max(4 // values.itemsize, 1)


@_overload(group_of, inline="always")
def _constant_group(values):  # type: ignore[no-untyped-def]
    group = max(32 // values.dtype.bitwidth, 1)
    return lambda values: group


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, _LANES), ir.Undefined)
    first = builder.insert_element(empty, value, _WORD(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_WORD, _LANES), None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.x86.{name}"), arguments)


def _add_products(builder: Any, bits: int, sums: Any, left: Any, right: Any) -> Any:
    if bits >= 32:
        return builder.fadd(sums, builder.fmul(left, right, flags=["contract"]), flags=["contract"])
    if bits == 16 or _HAS_DOTS:
        name = "avx512bf16.dpbf16ps" if bits == 16 else "avx512.vpdpbusd"
        return _call(builder, f"{name}.{32 * _LANES}", sums.type, sums, left, right)
    as_bytes, pairs = ir.VectorType(ir.IntType(8), 32), ir.VectorType(ir.IntType(16), 16)
    halves = _call(
        builder, "avx2.pmadd.ub.sw", pairs, *(builder.bitcast(one, as_bytes) for one in (left, right))
    )
    return builder.add(sums, _call(builder, "avx2.pmadd.wd", sums.type, halves, ir.Constant(pairs, [1] * 16)))


@_intrinsic
def _tile(_: Any, a: Any, b: Any, c: Any, finish: Any, row: Any, column: Any) -> Any:
    """Add `_ROWS` rows and two vectors of columns of the product onto `c`. The sums never leave the registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def arrays(k: int) -> list[Any]:
            parts = zip(signature.args[k], cgutils.unpack_tuple(builder, arguments[k]), strict=True)
            return [context.make_array(kind)(context, builder, part) for kind, part in parts]

        def item(array: Any, index: Any) -> Any:
            return builder.load(builder.gep(array.data, [index]))

        def address(start: Any, offset: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())

        def vector(start: Any, part: int, lane: Any) -> Any:
            first = builder.gep(builder.bitcast(start, lane.as_pointer()), [_INDEX(part * _LANES)])
            return builder.bitcast(first, ir.VectorType(lane, _LANES).as_pointer())

        (left, rows, terms), (right, right_terms, right_panels), (out, out_rows, out_panels) = map(
            arrays, range(3)
        )
        first, column, bits = arguments[4], arguments[5], a[0].dtype.bitwidth
        real = context.get_data_type(c[0].dtype)
        word, total = real if bits >= 32 else _WORD, _WORD if bits == 8 else real
        panel, within = builder.udiv(column, _INDEX(PANEL)), builder.urem(column, _INDEX(PANEL))
        numbers = [builder.add(first, _INDEX(i)) for i in range(_ROWS)]
        exists = [builder.icmp_signed("<", number, rows.nitems) for number in numbers]
        starts = [
            builder.gep(left.data, [item(rows, builder.select(there, number, first))])
            for there, number in zip(exists, numbers, strict=True)
        ]
        columns = builder.gep(
            right.data,
            [builder.add(item(right_panels, panel), builder.mul(within, _INDEX(max(32 // bits, 1))))],
        )
        zero = ir.Constant(ir.VectorType(total, _LANES), None)
        sums = [[cgutils.alloca_once_value(builder, zero) for _ in range(2)] for _ in numbers]
        with cgutils.for_range(builder, terms.nitems) as loop:
            term, along = item(terms, loop.index), builder.gep(columns, [item(right_terms, loop.index)])
            factors = [builder.load(vector(along, part, word), align=1) for part in range(2)]
            for start, own in zip(starts, sums, strict=True):
                value = _spread(builder, builder.load(address(start, term, word), align=1))
                for slot, factor in zip(own, factors, strict=True):
                    builder.store(_add_products(builder, bits, builder.load(slot), value, factor), slot)
        if finished := finish != types.none:
            gains, *others = arrays(3)
            scales, biases = (
                [
                    builder.load(vector(builder.gep(one.data, [column]), part, real), align=1)
                    for part in range(2)
                ]
                for one in others
            )
        results = builder.gep(out.data, [builder.add(item(out_panels, panel), within)])
        for there, number, own in zip(exists, numbers, sums, strict=True):
            with builder.if_then(there, likely=True):
                start = builder.gep(results, [item(out_rows, number)])
                for part, slot in enumerate(own):
                    value, target = builder.load(slot), vector(start, part, real)
                    if bits == 8:
                        scale = builder.fmul(scales[part], _spread(builder, item(gains, number)))
                        value = builder.fmul(builder.sitofp(value, scale.type), scale)
                    value = builder.fadd(value, biases[part]) if finished else value
                    builder.store(builder.fadd(value, builder.load(target, align=1)), target, align=1)
        return context.get_dummy_value()

    return types.void(a, b, c, finish, types.int64, types.int64), generate


@kernel
def multiply(a: Matrix, b: Matrix, c: Matrix, finish: Finish | None) -> None:
    """Add `a` times `b` onto `c`. Bytes need a `finish`, and only their sums are scaled by it."""
    for block in range(0, len(a[1]), _BLOCK):
        for column in range(0, len(b[2]) * PANEL, 2 * _LANES):
            for row in range(block, min(block + _BLOCK, len(a[1])), _ROWS):
                _tile(a, b, c, finish, row, column)


@_intrinsic
def _shortened(_: Any, value: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, short = arguments[0], context.get_data_type(like.dtype)
        if like.dtype.bitwidth == 16:
            return builder.trunc(
                builder.lshr(builder.add(builder.bitcast(number, _WORD), _WORD(0x8000)), _WORD(16)), short
            )
        if like.dtype.bitwidth == 8:  # adding 1.5 * 2**23 leaves the nearest whole number in the lowest bits
            return builder.trunc(builder.bitcast(builder.fadd(number, number.type(12582912.0)), _WORD), short)
        return number

    return like.dtype(value, like), generate


@lean_kernel
def shorten(values: Floats, gain: float, short: np.ndarray) -> None:
    """Round `values` times `gain` into the numbers that `short` holds."""
    factor = values.dtype.type(gain)
    for i in range(len(values)):
        short[i] = _shortened(values[i] * factor, short)


@lean_kernel
def into_panels(matrix: Floats, gains: Floats, panels: np.ndarray) -> None:
    """Round `matrix`, with each column times its gain, into a right factor: (panels, groups, `PANEL`, group)."""
    group = group_of(panels)
    for panel in range(len(panels)):
        for k in range(panels.shape[1]):
            for j in range(PANEL):
                column = np.uintp(panel * PANEL + j)
                for i in range(group):
                    panels[panel, k, j, i] = _shortened(
                        matrix[np.uintp(k * group + i), column] * gains[column], panels
                    )
