"""Vector instructions that numba does not reach by itself, written as portable LLVM IR.

Rows handed to these are contiguous and padded (see `padded`), so there is never a remainder loop.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic

FLOAT_LANES = 16
SCORE_LANES = 32
_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_FLOATS = ir.VectorType(ir.FloatType(), FLOAT_LANES)
_SCORES = ir.VectorType(_I16, SCORE_LANES)
_FAST = ("fast",)


def aligned_zeros(rows: int, width: int, dtype: Any) -> np.ndarray:
    """A matrix that starts on a cache line, so that no vector load straddles two."""
    size = rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(rows, width)


def padded(matrix: np.ndarray) -> np.ndarray:
    """A float32 copy whose rows are filled out with zeros to a whole number of vectors."""
    rows, width = matrix.shape
    result = aligned_zeros(rows, width + -width % FLOAT_LANES, np.float32)
    result[:, :width] = matrix
    return result


class _Rows:
    """Emits loads and stores of one vector at a time from the arguments of an intrinsic."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, signature.args, arguments

    def array(self, position: int) -> Any:
        return self.context.make_array(self.kinds[position])(self.context, self.builder, self.values[position])

    def scalar(self, position: int, kind: Any = types.int64) -> Any:
        return self.context.cast(self.builder, self.values[position], self.kinds[position], kind)

    def width(self, position: int) -> Any:
        return self.builder.extract_value(self.array(position).shape, self.kinds[position].ndim - 1)

    def start(self, position: int) -> Any:
        """Where a vector argument begins, or a matrix's row, whose number is the next argument."""
        data = self.array(position).data
        if self.kinds[position].ndim == 1:
            return data
        return self.builder.gep(data, [self.builder.mul(self.scalar(position + 1), self.width(position))])

    def vectors(self, position: int, vector: Any, skip: int = 0) -> Any:
        """A loop over the offsets of a row's vectors."""
        return cgutils.for_range_slice(
            self.builder, _I64(skip * vector.count), self.width(position), _I64(vector.count)
        )

    def at(self, start: Any, offset: Any, vector: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(start, [offset]), vector.as_pointer())

    def load(self, start: Any, offset: Any, vector: Any) -> Any:
        return self.builder.load(self.at(start, offset, vector), align=2)

    def spread(self, value: Any, vector: Any) -> Any:
        first = self.builder.insert_element(vector(ir.Undefined), value, _I32(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_I32, vector.count)(None))

    def prefetch(self, address: Any) -> None:
        as_bytes = self.builder.bitcast(address, cgutils.voidptr_t)
        self.call("llvm.prefetch.p0", ir.VoidType(), as_bytes, _I32(1), _I32(3), _I32(1))

    def call(self, name: str, result: Any, *values: Any, **options: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values, **options)


@intrinsic
def dot(typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    """`matrix[row] @ vector`, in float32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _Rows(context, builder, signature, arguments)
        left, right = rows.start(0), rows.start(2)
        total = cgutils.alloca_once_value(builder, _FLOATS(None))
        with rows.vectors(0, _FLOATS) as (offset, _):
            product = builder.fmul(rows.load(left, offset, _FLOATS), rows.load(right, offset, _FLOATS), flags=_FAST)
            builder.store(builder.fadd(builder.load(total), product, flags=_FAST), total)
        single = ir.FloatType()
        return rows.call("llvm.vector.reduce.fadd.v16f32", single, single(0), builder.load(total), fastmath=_FAST)

    return types.float32(matrix, row, vector), emit


@intrinsic
def add_scaled(typing: Any, target: Any, target_row: Any, source: Any, source_row: Any, scale: Any) -> Any:
    """`target[target_row] += scale * source[source_row]`, in float32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _Rows(context, builder, signature, arguments)
        into, origin, factor = rows.start(0), rows.start(2), rows.spread(rows.scalar(4, types.float32), _FLOATS)
        with rows.vectors(0, _FLOATS) as (offset, _):
            scaled = builder.fmul(rows.load(origin, offset, _FLOATS), factor, flags=_FAST)
            total = builder.fadd(rows.load(into, offset, _FLOATS), scaled, flags=_FAST)
            builder.store(total, rows.at(into, offset, _FLOATS), align=2)
        return context.get_dummy_value()

    return types.void(target, target_row, source, source_row, scale), emit


@intrinsic
def best_sum(
    typing: Any, base: Any, first: Any, i: Any, second: Any, j: Any, third: Any, k: Any, next_i: Any, next_j: Any
) -> Any:
    """`argmax(base + first[i:] + second[j:] + third[k:])` over the length of `base`, in int16.

    Also starts loading `first[next_i:]` and `second[next_j:]`.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _Rows(context, builder, signature, arguments)
        starts = [rows.start(0), *(builder.gep(rows.start(n), [rows.scalar(n + 1)]) for n in (1, 3, 5))]
        aheads = builder.gep(rows.start(1), [rows.scalar(7)]), builder.gep(rows.start(3), [rows.scalar(8)])

        def total(offset: Any) -> Any:
            for ahead in aheads:
                rows.prefetch(builder.gep(ahead, [offset]))
            a, b, c, d = (rows.load(start, offset, _SCORES) for start in starts)
            return builder.add(builder.add(a, b), builder.add(c, d))

        best = cgutils.alloca_once_value(builder, total(_I64(0)))
        where = cgutils.alloca_once_value(builder, _SCORES(None))
        with rows.vectors(0, _SCORES, skip=1) as (offset, _):
            scores, so_far = total(offset), builder.load(best)
            better = builder.icmp_signed(">", scores, so_far)
            here = rows.spread(builder.trunc(offset, _I16), _SCORES)
            builder.store(builder.select(better, scores, so_far), best)
            builder.store(builder.select(better, here, builder.load(where)), where)
        top = rows.call("llvm.vector.reduce.smax.v32i16", _I16, builder.load(best))
        winners = builder.icmp_signed("==", builder.load(best), rows.spread(top, _SCORES))
        lane = builder.cttz(builder.bitcast(winners, _I32), ir.IntType(1)(1))
        block = builder.extract_element(builder.load(where), lane)
        return builder.add(builder.zext(block, _I32), lane)

    return types.uint32(base, first, i, second, j, third, k, next_i, next_j), emit


@intrinsic
def prefetch(typing: Any, vector: Any, position: Any) -> Any:
    """Start loading the cache line of `vector[position]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _Rows(context, builder, signature, arguments)
        rows.prefetch(builder.gep(rows.start(0), [rows.scalar(1)]))
        return context.get_dummy_value()

    return types.void(vector, position), emit


@intrinsic
def atomic_add(typing: Any, counters: Any, position: Any, amount: Any) -> Any:
    """Add to `counters[position]` (int64) and return what it held, in order with all other threads' memory."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _Rows(context, builder, signature, arguments)
        return builder.atomic_rmw("add", builder.gep(rows.start(0), [rows.scalar(1)]), rows.scalar(2), "seq_cst")

    return types.int64(counters, position, amount), emit
