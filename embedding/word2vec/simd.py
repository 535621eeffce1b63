"""SIMD for Numba: sixteen floats as one value, which LLVM maps to AVX-512, AVX2, SSE or NEON registers.

Numba's own vectoriser cannot know that rows do not overlap, and its checks cost more than a row's arithmetic.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_BYTES = 4 * WIDTH
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)


def padded(matrix: np.ndarray) -> np.ndarray:
    """A copy whose rows start on cache lines and are filled with zeros to a multiple of WIDTH."""
    rows, columns = len(matrix), -(-matrix.shape[1] // WIDTH) * WIDTH
    memory = np.zeros(rows * columns + WIDTH, np.float32)
    start = -memory.ctypes.data % _BYTES // 4
    copy = memory[start : start + rows * columns].reshape(rows, columns)
    copy[:, : matrix.shape[1]] = matrix
    return copy


class _Simd(types.Type):
    pass


_SIMD = _Simd("Simd")
register_model(_Simd)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the values at (matrix, row, column), the first three arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, matrix, place), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + WIDTH]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _SIMD(matrix, row, column), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """`matrix[row, column : column + WIDTH] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, row, column, vector), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start bringing those values into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        for_writing, keep_close, is_data = _INT(1), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, for_writing, keep_close, is_data])

    return types.void(matrix, row, column), emit


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """A number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))

    return _SIMD(types.float32), emit


@intrinsic
def reduce_sum(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        return _call(builder, name, _FLOAT, [_FLOAT(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float32(vector), emit


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=("contract",))  # a * b + c becomes one instruction

        return _SIMD(a, b), emit

    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _SIMD else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
