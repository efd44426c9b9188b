"""SIMD intrinsics for Numba kernels: vectors of 16 floats, prefetching and an atomic counter.

LLVM lowers a 16-float vector to the processor's instructions. Kernels written with them have no
remainder loops or alias checks, and a fixed summation order. Matrices must come from
`allocate_padded` or `pad_rows`.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from synwalk.runtime.compilation import compile_subroutine
from synwalk.utils.arrays import Array

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


def allocate_padded(row_count: int, width: int) -> Array:
    """Return zeros of shape (row_count, width rounded up to 16), aligned to cache lines."""
    width = -(-width // LANES) * LANES
    buffer = np.zeros(row_count * width + LANES, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + row_count * width].reshape(row_count, width)


def pad_rows(matrix: Array) -> Array:
    """Return a copy of `matrix` in the layout of `allocate_padded`."""
    copy = allocate_padded(*matrix.shape)
    copy[:, : matrix.shape[1]] = matrix
    return copy


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _make_intrinsic(
    result: Any, emit_code: Callable[..., Any], *argument_types: Any
) -> tuple[Any, Any]:
    """Return an intrinsic's signature and code generator. `emit_code` gets LLVM values."""

    def generate_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(numba_type)(context, builder, value)
            if isinstance(numba_type, types.Array)
            else value
            for numba_type, value in zip(argument_types, values, strict=True)
        ]
        value = emit_code(builder, *arguments)
        return context.get_dummy_value() if result is types.none else value

    return result(*argument_types), generate_code


def _emit_address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    index = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [index]), _VECTOR.as_pointer())


def _emit_shuffle(builder: Any, left: Any, right: Any, order: Iterable[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT, LANES), list(order)))


@intrinsic
def load_lanes(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + 16], of a C-ordered float32 matrix."""

    def emit_code(builder: Any, *location: Any) -> Any:
        return builder.load(_emit_address(builder, *location), align=4, typ=_VECTOR)

    return _make_intrinsic(_lanes, emit_code, matrix, types.intp, types.intp)


@intrinsic
def store_lanes(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """matrix[row, column : column + 16] = value."""

    def emit_code(builder: Any, matrix: Any, row: Any, column: Any, value: Any) -> None:
        builder.store(value, _emit_address(builder, matrix, row, column), align=4)

    return _make_intrinsic(types.none, emit_code, matrix, types.intp, types.intp, _lanes)


@intrinsic
def broadcast_lanes(_: Any, number: Any) -> Any:
    """Return a vector with `number` in every lane."""

    def emit_code(builder: Any, number: Any) -> Any:
        vector = builder.insert_element(ir.Constant(_VECTOR, None), number, _INT(0))
        return _emit_shuffle(builder, vector, vector, [0] * LANES)

    return _make_intrinsic(_lanes, emit_code, types.float32)


@intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""

    def emit_code(builder: Any, vector: Any) -> Any:
        for span in (8, 4, 2, 1):
            other = _emit_shuffle(builder, vector, vector, [lane ^ span for lane in range(LANES)])
            vector = builder.fadd(vector, other)
        return builder.extract_element(vector, _INT(0))

    return _make_intrinsic(types.float32, emit_code, _lanes)


@intrinsic
def sum_adjacent_lanes(_: Any, left: Any, right: Any) -> Any:
    """Return the sums of adjacent lanes: eight from `left`, then eight from `right`."""

    def emit_code(builder: Any, left: Any, right: Any) -> Any:
        even, odd = (_emit_shuffle(builder, left, right, range(first, 32, 2)) for first in (0, 1))
        return builder.fadd(even, odd)

    return _make_intrinsic(_lanes, emit_code, _lanes, _lanes)


@intrinsic
def max_lanes(_: Any, left: Any, right: Any) -> Any:
    def emit_code(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), left, right)

    return _make_intrinsic(_lanes, emit_code, _lanes, _lanes)


@intrinsic
def prefetch_element(_: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line of array.flat[index]. Any index is safe."""

    def emit_code(builder: Any, array: Any, index: Any) -> None:
        numba_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, numba_type, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return _make_intrinsic(types.none, emit_code, array, types.intp)


@intrinsic
def atomic_increment(_: Any, counter: Any) -> Any:
    """Atomically add 1 to the int64 counter[0], and return its previous value."""

    def emit_code(builder: Any, counter: Any) -> Any:
        return builder.atomic_rmw("add", counter.data, ir.IntType(64)(1), "monotonic")

    return _make_intrinsic(types.int64, emit_code, counter)


@compile_subroutine
def prefetch_row(matrix: Array, row: int) -> None:
    for column in range(0, matrix.shape[1], LANES):
        prefetch_element(matrix, row * matrix.shape[1] + column)


def _define_operator(instruction: str, *operators: Any) -> None:
    def emit_code(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=["contract"])

    @intrinsic
    def apply_instruction(_: Any, left: Any, right: Any) -> Any:
        return _make_intrinsic(_lanes, emit_code, _lanes, _lanes)

    def select_overload(left, right):  # type: ignore[no-untyped-def]
        return (
            (lambda left, right: apply_instruction(left, right))
            if left == right == _lanes
            else None
        )

    for python_operator in operators:
        overload(python_operator)(select_overload)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
