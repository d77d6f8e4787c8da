"""The threads of one fit, and how a kernel shares a loop among them.

numba's own ``prange`` compiles slowly, and its threads outlive the fit, which would make a later fork unsafe.
Here the fitting thread posts a piece of the loop for each helper, does its own, and takes back any piece that
no helper has started. So a busy machine delays little, and helpers may leave at any moment. Pieces write to
different places and no sum of floats depends on them, so the number of threads changes no bit of a result.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from simulations.kernels import inlined, kernel
from simulations.kernels.intrinsics import intrinsic
from theory.arrays import IntArray

Item = TypeVar("Item")
Team: TypeAlias = IntArray
"""A row for each thread: the state of its piece, the addresses of its code and arguments, and padding."""

ROWS_A_THREAD = 50_000
"""By default a fit has a thread for each so many rows."""
MOST_BY_DEFAULT = 8

_WORD = ir.IntType(64)
_IDLE, _POSTED, _TAKEN = range(3)
_ROW = 16
"""Two cache lines, so that threads do not watch each other's."""
_PIECE = (types.int64,) * 3
_PATIENCE = 4_000_000
"""How many times a helper that has had work looks for more before it sleeps: about a millisecond."""
_NAP, _TRIAL, _LONGEST_REST = 0.001, 0.02, 1.0
"""In seconds: that sleep, the work over which a helper judges whether it has a core, and its rest if not."""

_ALONE = np.zeros((1, _ROW), np.int64)
_team = ContextVar("team", default=_ALONE)
current_team = _team.get


def thread_count(n_jobs: int | None, n_rows: int) -> int:
    """How many threads a fit takes. By default it keeps to the limit on the process's other thread pools."""
    if n_jobs == 1 or (n_jobs is None and n_rows < 2 * ROWS_A_THREAD):
        return 1
    from joblib import cpu_count
    from threadpoolctl import threadpool_info

    cores: int = cpu_count()
    if n_jobs is not None:
        return min(n_jobs, cores) if n_jobs > 0 else max(cores + 1 + n_jobs, 1)
    allowed = max((pool["num_threads"] for pool in threadpool_info()), default=cores)
    return min(cores, allowed, n_rows // ROWS_A_THREAD, MOST_BY_DEFAULT)


@contextmanager
def working_on(n_threads: int) -> Iterator[None]:
    """Make that many threads the ``current_team``. The helpers have ended when the block has."""
    team = _ALONE if n_threads == 1 else np.zeros((n_threads, _ROW), np.int64)
    token = _team.set(team)
    try:
        if n_threads == 1:
            yield
            return
        over = Event()
        with ThreadPoolExecutor(n_threads - 1, "marginlab") as helpers:
            try:
                for piece in range(1, n_threads):
                    helpers.submit(_help, team, piece, over)
                yield
            finally:
                over.set()
    finally:
        _team.reset(token)


def for_each(job: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Call a Python function on as many threads as the current team has."""
    if (n_threads := len(current_team())) == 1:
        for item in items:
            job(item)
        return
    with ThreadPoolExecutor(n_threads, "marginlab") as threads:
        list(threads.map(job, items))


@inlined
def portion(n: int, piece: int, pieces: int) -> tuple[int, int]:
    """Where a piece of n things starts and stops."""
    return n * piece // pieces, n * (piece + 1) // pieces


def block_count(m: int) -> int:
    """A sum over m rows is taken in so many blocks, whatever the threads, so that they can share it."""
    return 24 if m >= 2**14 else 1


@inlined
def rows_of(m: int, piece: int, pieces: int) -> tuple[int, int]:
    """As ``portion``, in runs of 64 rows, so that no two pieces share a word of a bitset."""
    start, stop = portion((m + 63) >> 6, piece, pieces)
    return min(64 * start, m), min(64 * stop, m)


def shared(function: Callable[..., None]) -> Callable[[Team, tuple[Any, ...]], None]:
    """Let a kernel call ``f(team, arguments)`` to have ``f(piece, pieces, *arguments)`` run for each piece.

    The function must neither raise nor share a loop of its own.
    """
    part = inlined(function)

    def share(typing: Any, team: Any, arguments: Any) -> Any:
        kind = typing.resolve_value_type(part)
        call = kind.get_call_type(typing, (types.int64, types.int64, *arguments), {})

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            packed = cgutils.alloca_once_value(builder, values[1])
            name = builder.module.get_unique_name(f"piece_of_{function.__name__}")
            code = ir.Function(builder.module, context.call_conv.get_function_type(types.none, _PIECE), name)
            code.linkage = "internal"
            code.attributes.add("noinline")
            inner = ir.IRBuilder(code.append_basic_block())
            address, piece, pieces = context.call_conv.get_arguments(code)
            loaded = inner.load(inner.inttoptr(address, packed.type), typ=values[1].type)
            context.get_function(kind, call)(inner, [piece, pieces, *cgutils.unpack_tuple(inner, loaded)])
            context.call_conv.return_native_none(inner)
            _lead(context, builder, context.make_array(team)(context, builder, values[0]), code, packed)

        return types.void(team, arguments), generate

    return intrinsic(share)


def _lead(context: Any, builder: Any, team: Any, code: Any, packed: Any) -> None:
    """Post the helpers' pieces, and then see each piece done."""
    pieces, address = builder.extract_value(team.shape, 0), builder.ptrtoint(packed, _WORD)
    with cgutils.for_range(builder, pieces, start=_WORD(1)) as loop:
        state, its_code, its_arguments = _row(builder, team, loop.index)
        builder.store(builder.ptrtoint(code, _WORD), its_code)
        builder.store(address, its_arguments)
        builder.atomic_rmw("xchg", state, _WORD(_POSTED), "release")
    with cgutils.for_range(builder, pieces) as loop:
        state = _row(builder, team, loop.index)[0]
        claim, run, wait, done = (builder.append_basic_block() for _ in range(4))
        builder.cbranch(builder.icmp_signed("==", loop.index, _WORD(0)), run, claim)
        builder.position_at_end(claim)
        builder.cbranch(_claim(builder, state, _IDLE), run, wait)
        builder.position_at_end(run)
        context.call_conv.call_function(builder, code, types.none, _PIECE, [address, loop.index, pieces])
        builder.branch(done)
        builder.position_at_end(wait)
        builder.cbranch(_is(builder, state, _IDLE), done, wait)
        builder.position_at_end(done)


def _row(builder: Any, team: Any, piece: Any) -> list[Any]:
    start = builder.mul(piece, _WORD(_ROW))
    return [builder.gep(team.data, [builder.add(start, _WORD(k))]) for k in range(3)]


def _is(builder: Any, state: Any, value: int) -> Any:
    return builder.icmp_signed("==", builder.load_atomic(state, "acquire", 8, typ=_WORD), _WORD(value))


def _claim(builder: Any, state: Any, value: int) -> Any:
    """Whether this thread was the one to move a posted piece on to that state."""
    return builder.extract_value(
        builder.cmpxchg(state, _WORD(_POSTED), _WORD(value), "acq_rel", "acquire"), 1
    )


@intrinsic
def _take(_: Any, team: Any, piece: Any) -> Any:
    """Do a piece if it is posted, and say whether it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = context.make_array(team)(context, builder, values[0])
        state, its_code, its_arguments = _row(builder, rows, values[1])
        posted = _is(builder, state, _POSTED)
        with builder.if_then(posted), builder.if_then(_claim(builder, state, _TAKEN)):
            kind = context.call_conv.get_function_type(types.none, _PIECE)
            code = builder.inttoptr(builder.load(its_code), kind.as_pointer())
            arguments = [builder.load(its_arguments), values[1], builder.extract_value(rows.shape, 0)]
            # The calling convention starts with places for a result and an exception.
            outcome = [cgutils.alloca_once(builder, each.pointee) for each in kind.args[:2]]
            builder.call(code, outcome + arguments)
            builder.atomic_rmw("xchg", state, _WORD(_IDLE), "release")
        return posted

    return types.boolean(team, types.int64), generate


@kernel
def _serve(team: Team, piece: int, looks: int) -> bool:
    """Do a few pieces. Returns whether they are still coming."""
    done = 0
    while looks and done < 16:
        looks, done = (_PATIENCE, done + 1) if _take(team, piece) else (looks - 1, done)
    return looks > 0


def _help(team: Team, piece: int, over: Event) -> None:
    """A helper that must share its core keeps the fit waiting, so it stands aside for longer each time."""
    pause, rest, elapsed, running = 0.0, _TRIAL, 0.0, 0.0
    while not over.wait(pause):
        began, used = time.perf_counter(), time.thread_time()
        pause = 0.0 if _serve(team, piece, 1 if pause else _PATIENCE) else _NAP
        elapsed, running = elapsed + time.perf_counter() - began, running + time.thread_time() - used
        if elapsed > _TRIAL:
            crowded = running < 0.7 * elapsed
            rest = min(4 * rest, _LONGEST_REST) if crowded else max(rest / 2, _TRIAL / 2)
            pause, elapsed, running = rest if crowded else pause, 0.0, 0.0
