"""What both ways of growing a tree share: ranked columns, the gain of a cut, the tree's arrays, pruning."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.columns import Columns
from simulations.kernels import allocating_kernel, kernel
from simulations.kernels.threads import Team, current_team, rows_of, shared
from theory.arrays import FloatArray, IntArray

EntryArray = NDArray[np.uint64]
"""A row's number in the low 32 bits, and above them its value's rank. Equal values share a rank."""
Response = FloatArray | NDArray[np.int8]
"""Labels of ±1 may come as bytes, which stay in the cache."""
RANK_SHIFT, ROW_BITS = np.uint64(32), np.uint64(2**32 - 1)
NEGLIGIBLE = 1e-12
"""A share of a node's weight that round-off can hide. A node with less impurity than this is pure."""
LEAST_MASS = 1e-100
"""A lighter node stays a leaf, as the squares in its gain would underflow."""
BETTER = 1 + 1e-9
"""A later cut must beat the best so far by this factor, so that round-off does not settle ties."""


class RankedColumns(NamedTuple):
    """A sample's `Columns` as the kernels read them, sorted once for every tree that is grown on it."""

    values: FloatArray
    """Shape (rows, columns), with ±∞ for a missing value."""
    entries: EntryArray
    """Each column's rows in increasing order of value. Only -∞ has rank 0."""
    categorical: NDArray[np.bool_]

    @classmethod
    def of(cls, columns: Columns) -> RankedColumns:
        # numba would compile every kernel a second time for a read-only array.
        as_given = not columns.missing_left.any() and columns.X.flags.carray
        order, cuttable = columns.sort()
        entries = np.empty(order.shape, np.uint64)
        _rank(order, cuttable, columns.missing_left, entries, current_team())
        return cls(columns.X if as_given else columns.values(), entries, columns.categorical)


@kernel
def _rank(
    order: NDArray[np.uint32],
    cuttable: NDArray[np.bool_],
    missing_left: NDArray[np.bool_],
    entries: EntryArray,
    team: Team,
) -> None:
    _rank_columns(team, (order, cuttable, missing_left, entries))


@shared
def _rank_columns(
    piece: int,
    pieces: int,
    order: NDArray[np.uint32],
    cuttable: NDArray[np.bool_],
    missing_left: NDArray[np.bool_],
    entries: EntryArray,
) -> None:
    for j in range(piece, len(order), pieces):
        rank = int(not missing_left[j])
        for i in range(order.shape[1]):
            entries[j, i] = (rank << 32) | order[j, i]
            rank += cuttable[j, i]


class Tree(NamedTuple):
    """Nodes in order of creation. A node's right child follows its left."""

    left: NDArray[np.int32]
    """-1 at a leaf."""
    column: NDArray[np.int32]
    threshold: FloatArray
    """Values up to this go left. In a categorical column, this value does, and -∞."""


@kernel
def spread(mass: float, total: float) -> float:
    """W_left · W_right, kept off 0. A cut lowers the squared error by total · excess² / spread.

    Here excess = Σ w (z - the node's mean) over the left side. For z = ±1 the fall is twice Gini's.
    """
    return mass * max(total - mass, 0.0) + NEGLIGIBLE * total * total


class Scan(NamedTuple):
    """A run of a node's sorted rows, in which a cut may follow those from ``first`` to ``stop``."""

    entries: EntryArray
    first: int
    stop: int
    mass: float
    """The weight to the left of the run."""
    total: float
    """The node's weight."""
    bar: float
    """What a cut must pass."""


@kernel
def best_cut(
    scan: Scan, weights: FloatArray, response: Response, excess: float, mean: float
) -> tuple[float, int]:
    """Move the rows one by one to the left side, which starts with ``excess``, and try each cut.

    Returns the bar that later cuts must pass, and the last row on the left of the best cut, or -1.
    """
    entries, first, stop, mass, total, bar = scan
    found = -1
    for i in range(min(stop, len(entries))):
        row = np.uint32(entries[i])
        mass += weights[row]
        excess += weights[row] * (response[row] - mean)
        room = spread(mass, total)
        if excess * excess > bar * room:  # noqa: SIM102 (the rare case stays off the hot path)
            if i >= first and (i + 1 == len(entries) or (entries[i] ^ entries[i + 1]) >> RANK_SHIFT):
                bar, found = excess * excess / room * BETTER, int(row)
    return bar, found


@kernel
def goes_left(value: float, threshold: float, categorical: bool) -> bool:
    return (value == threshold) | (value == -np.inf) if categorical else value <= threshold


@kernel
def place_the_rest(columns: RankedColumns, tree: Tree, leaf_of_row: NDArray[np.int32]) -> None:
    """Find the leaf of each row that has -1 for it."""
    (values, _, categorical), (left, column, threshold) = columns, tree
    for row in range(len(leaf_of_row)):
        node = max(leaf_of_row[row], 0)
        while left[node] >= 0:
            j = column[node]
            node = left[node] + (not goes_left(values[row, j], threshold[node], categorical[j]))
        leaf_of_row[row] = node


@kernel
def add_by_leaf(
    leaf_of_row: NDArray[np.int32], codes: IntArray, amounts: FloatArray, sums: FloatArray
) -> None:
    for row in range(len(amounts)):
        sums[np.uint32(leaf_of_row[row]), np.uint64(codes[row])] += amounts[row]


@kernel
def at_rows(values: FloatArray, leaf_of_row: NDArray[np.int32], outputs: FloatArray, team: Team) -> None:
    """Give each row its leaf's value."""
    _look_up_leaves(team, (values, leaf_of_row, outputs))


@shared
def _look_up_leaves(
    piece: int, pieces: int, values: FloatArray, leaf_of_row: NDArray[np.int32], outputs: FloatArray
) -> None:
    start, stop = rows_of(len(outputs), piece, pieces)
    for row in range(np.uint64(start), np.uint64(stop)):
        outputs[row] = values[np.uint32(leaf_of_row[row])]


@allocating_kernel
def prune(left: NDArray[np.int32], sums: FloatArray, regression: bool, max_leaves: int) -> NDArray[np.bool_]:
    """Which splits to keep for the least weighted error with at most ``max_leaves``, and then the fewest.

    ``sums`` has, at each leaf, the weight of each class, or Σw and Σwz for a regression. It is overwritten.
    """
    n_nodes = len(left)
    # best[offset[v] + k] is the most that the subtree of v gets right with k + 1 leaves.
    width, offset = np.ones(n_nodes, np.int64), np.zeros(n_nodes + 1, np.int64)
    for node in range(n_nodes - 1, -1, -1):
        if left[node] >= 0:
            width[node] = min(max_leaves, width[left[node]] + width[left[node] + 1])
    for node in range(n_nodes):
        offset[node + 1] = offset[node] + width[node]
    best, on_left = np.full(offset[-1], -1.0), np.zeros(offset[-1], np.int64)
    for node in range(n_nodes - 1, -1, -1):
        child, here = left[node], offset[node]
        for k in range(sums.shape[1]):
            if child >= 0:
                sums[node, k] = sums[child, k] + sums[child + 1, k]
            best[here] = max(best[here], sums[node, k])
        if regression:
            best[here] = sums[node, 1] * (sums[node, 1] / sums[node, 0])
        if child >= 0:
            for a in range(width[child]):
                for b in range(min(width[child + 1], width[node] - a - 1)):
                    right = best[offset[child] + a] + best[offset[child + 1] + b]
                    if right > best[here + a + b + 1]:
                        best[here + a + b + 1], on_left[here + a + b + 1] = right, a
    n_splits: IntArray = np.zeros(n_nodes, np.int64)
    for k in range(width[0]):
        if best[k] > best[n_splits[0]] * (1 + NEGLIGIBLE):
            n_splits[0] = k
    for node in range(n_nodes):
        if n_splits[node]:
            n_splits[left[node]] = on_left[offset[node] + n_splits[node]]
            n_splits[left[node] + 1] = n_splits[node] - 1 - n_splits[left[node]]
    return n_splits > 0
