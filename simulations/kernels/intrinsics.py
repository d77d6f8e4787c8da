"""Machine instructions that numba has no name for. LLVM lowers them on every processor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from simulations.kernels import inlined, kernel

# Its declared type would count the typing context among a caller's arguments.
intrinsic: Any = extending.intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: ir.Type) -> Any:
    """Of array[index], for the first two arguments, as a pointer to ``kind``."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _shuffled(builder: Any, first: Any, second: Any, places: Sequence[int]) -> Any:
    """The entries of two vectors, numbered in one run, at those places."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(list(places)))


def _repeated(builder: Any, value: Any, n: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, n)(None), value, ir.IntType(32)(0))
    return _shuffled(builder, vector, vector, [0] * n)


@intrinsic
def add_pair(_: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """array[index] += first and array[index + 1] += second, which numba would not join by itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pair_type = ir.VectorType(ir.DoubleType(), 2)
        pair = ir.Constant(pair_type, ir.Undefined)
        for place, value in enumerate(arguments[2:]):
            pair = builder.insert_element(pair, value, ir.IntType(32)(place))
        address = _address(context, builder, signature, arguments, pair_type)
        builder.store(builder.fadd(builder.load(address, align=8, typ=pair_type), pair), address, align=8)

    return types.void(array, types.uint64, types.float64, types.float64), generate


@intrinsic
def add_at(_: Any, array: Any, places: Any, start: Any, stop: Any, amount: Any) -> Any:
    """array[places[start:stop]] += amount for integers, unrolled in full, since the runs are short."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data, listed = (
            context.make_array(signature.args[k])(context, builder, arguments[k]).data for k in (0, 1)
        )
        at, stop, word = arguments[2], arguments[3], ir.IntType(64)

        def add(first: Any, n: int) -> None:
            for k in range(n):
                place = builder.load(builder.gep(listed, [builder.add(first, word(k))]))
                cell = builder.gep(data, [builder.zext(place, word)])
                builder.store(builder.add(builder.load(cell), arguments[4]), cell)

        size = builder.sub(stop, at)
        for n in (1, 2, 4):
            with builder.if_then(cgutils.is_not_null(builder, builder.and_(size, word(n)))):
                add(at, n)
            at = builder.add(at, builder.and_(size, word(n)))
        with cgutils.for_range_slice(builder, at, stop, word(8)) as (first, _):
            add(first, 8)

    return types.void(array, places, types.uint64, types.uint64, types.int64), generate


@intrinsic
def walk_extremes(_: Any, ups: Any, downs: Any, start: Any, stop: Any, overshoot: Any) -> Any:
    """The height and depth that a walk from 0 reaches, and its sums up and down, eight steps at a time.

    Step k goes up by ups[k] and down by downs[k]. With an ``overshoot`` of 1 either may come first, and with
    0 they are one move. numba would not vectorize a running sum.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, stop, overshoot = arguments[2:]
        kind, word = ir.VectorType(ir.DoubleType(), 8), ir.IntType(64)
        zero, overshoot = kind(None), _repeated(builder, overshoot, 8)
        height, depth, all_up, all_down, level = (cgutils.alloca_once_value(builder, zero) for _ in range(5))
        earlier = {n: cgutils.alloca_once_value(builder, zero) for n in (1, 2, 4)}

        def larger(first: Any, second: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", first, second), first, second)

        def steps(k: int, at: Any) -> Any:
            address = _address(context, builder, signature, (arguments[k], at), kind)
            left = _repeated(builder, builder.sub(stop, at), 8)
            present = builder.icmp_signed("<", ir.VectorType(word, 8)(list(range(8))), left)
            given = [address, ir.IntType(32)(8), present, zero]
            load = ir.FunctionType(kind, [each.type for each in given])
            return builder.call(
                cgutils.get_or_insert_function(builder.module, load, "llvm.masked.load.v8f64.p0"), given
            )

        def fold(cell: Any, operation: Any, value: Any) -> None:
            builder.store(operation(builder.load(cell), value), cell)

        with cgutils.for_range_slice(builder, start, stop, word(8)) as (at, _):
            up, down = steps(0, at), steps(1, at)
            moved = builder.fsub(up, down)
            for n in (1, 2, 4):  # Each pass doubles the run of latest steps that a place has summed.
                shifted = _shuffled(builder, builder.load(earlier[n]), moved, range(8 - n, 16 - n))
                builder.store(moved, earlier[n])
                moved = builder.fadd(moved, shifted)
            fold(level, builder.fadd, moved)
            reached = builder.load(level)
            fold(height, larger, builder.fadd(builder.fmul(overshoot, down), reached))
            fold(depth, larger, builder.fsub(builder.fmul(overshoot, up), reached))
            fold(all_up, builder.fadd, up)
            fold(all_down, builder.fadd, down)
        results = []
        for cell, operation in zip(
            (height, depth, all_up, all_down), [larger] * 2 + [builder.fadd] * 2, strict=True
        ):
            value = builder.load(cell)
            for n in (4, 2, 1):
                value = operation(value, _shuffled(builder, value, value, range(n, 8 + n)))
            results.append(builder.extract_element(value, ir.IntType(32)(0)))
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(types.float64, 4)(ups, downs, types.int64, types.int64, types.float64), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array[index] into the second-level cache. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, flag = _address(context, builder, signature, arguments, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(2), flag(1)])

    return types.void(array, types.uint64), generate


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """The place of a word's lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), generate


@intrinsic
def bytes_within(_: Any, array: Any, start: Any, least: Any, most: Any) -> Any:
    """Whether each of the 64 bytes from ``start`` is from ``least`` to ``most``, as the bits of a word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), 64)
        run = builder.load(_address(context, builder, signature, arguments, kind), align=1, typ=kind)
        low, high = (_repeated(builder, value, 64) for value in arguments[2:])
        within = builder.icmp_unsigned("<=", builder.sub(run, low), builder.sub(high, low))
        return builder.bitcast(within, ir.IntType(64))

    return types.uint64(array, types.uint64, types.uint8, types.uint8), generate


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """How many of a word's bits are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@inlined
def size_key(value: float) -> int:
    """An integer in the order of |value|, with NaN last. Only the extremes of integers are vectorized."""
    return int(np.float64(value).view(np.int64)) & (2**63 - 1)


@inlined
def size_of_key(key: int) -> float:
    return float(np.int64(key).view(np.float64))


@inlined
def picked_bits(picked: NDArray[np.bool_], start: int, size: int) -> np.uint64:
    """The flags from ``start`` that are below ``size``, as the bits of a word."""
    bits: np.uint64 = bytes_within(picked, np.uint64(start), np.uint8(1), np.uint8(255))
    return bits & (~np.uint64(0) >> np.uint64(max(start + 64 - size, 0)))


@inlined
def list_bits(bits: np.uint64, start: int, places: NDArray[np.integer], n: int) -> int:
    """Put ``start`` plus each set bit's place after the first n ``places``, and return their new number."""
    at, n = np.uint64(n), n + count_ones(bits)
    while bits:  # Eight at a time, needed or not, since a wrong guess at the loop's end costs more.
        for _ in range(8):
            places[at] = np.uint64(start) + trailing_zeros(bits)
            bits, at = bits & (bits - np.uint64(1)), at + np.uint64(1)
    return n


@kernel
def list_picked(picked: NDArray[np.bool_], start: int, stop: int, places: NDArray[np.uint32]) -> int:
    """List the raised flags' places from ``places[start]`` on, and return where the list ends.

    Both arrays must have room for whole runs of 64.
    """
    n = start
    for at in range(start, stop, 64):
        n = list_bits(picked_bits(picked, at, stop), at, places, n)
    return n
