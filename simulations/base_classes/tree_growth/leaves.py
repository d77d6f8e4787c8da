"""Which rows each leaf of a growing tree holds.

Each leaf has a slot, which numbers its histogram and its bitset of rows. So a split is one pass over a column
of bytes, and the test of a row stays in the fastest cache.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.columns import midpoints
from simulations.base_classes.tree_growth.binning import Bins, RowList, Target
from simulations.base_classes.tree_growth.nodes import RankedColumns
from simulations.kernels import inlined
from simulations.kernels.intrinsics import bytes_within, count_ones, list_bits, picked_bits
from simulations.kernels.threads import Team, block_count, portion, rows_of, shared
from theory.arrays import FloatArray, IntArray

Bitset = NDArray[np.uint64]


class Leaves(NamedTuple):
    members: Bitset
    """Shape (slots, words)."""
    slot_of_row: NDArray[np.uint16]
    """A row of no weight has the slot after the last."""
    node_of_slot: IntArray
    sums: FloatArray
    """For each block of rows: Σw, Σwz², and then the moments."""
    team: Team

    @classmethod
    def of(cls, m: int, n_slots: int, n_moments: int, team: Team) -> Leaves:
        members, sums = np.empty((n_slots, -(-m // 64)), np.uint64), np.empty((block_count(m), 2 + n_moments))
        return cls(members, np.empty(m, np.uint16), np.full(n_slots + 1, -1), sums, team)


@inlined
def holds(members: Bitset, row: np.uint32) -> bool:
    return bool(members[row >> np.uint32(6)] >> np.uint64(row & np.uint32(63)) & np.uint64(1))


@shared
def plant(piece: int, pieces: int, leaves: Leaves, weights: FloatArray, picked: NDArray[np.bool_]) -> None:
    """Give slot 0 the rows that have any weight."""
    (start, stop), slot_of_row = rows_of(len(weights), piece, pieces), leaves.slot_of_row
    for i in range(np.uint64(start), np.uint64(stop)):
        picked[i], slot_of_row[i] = weights[i] > 0, len(leaves.members)
    for at in range(start, stop, 64):
        leaves.members[0, at >> 6] = picked_bits(picked, at, stop)


@inlined
def claim(
    leaves: Leaves, slot: int, weights: FloatArray, target: Target, listed: RowList, moments: FloatArray
) -> tuple[int, float, float]:
    """List a slot's rows, mark them as its own and fill their ``moments``. Returns the count, Σw and Σwz²."""
    _claim_blocks(leaves.team, (leaves, slot, weights, target, listed))
    sums, n_rows = leaves.sums, 0
    for piece in range(len(listed.spans)):
        n_rows += listed.spans[piece, 1] - listed.spans[piece, 0]
    for block in range(1, len(sums)):
        for c in range(sums.shape[1]):
            sums[0, c] += sums[block, c]
    for c in range(len(moments)):
        moments[c] = sums[0, 2 + c]
    return n_rows, sums[0, 0], sums[0, 1]


@shared
def _claim_blocks(
    piece: int, pieces: int, leaves: Leaves, slot: int, weights: FloatArray, target: Target, listed: RowList
) -> None:
    members, slot_of_row, rows, m = leaves.members[slot], leaves.slot_of_row, listed.rows, len(weights)
    low, high = portion(len(leaves.sums), piece, pieces)
    listed.spans[piece, 0] = end = rows_of(m, low, len(leaves.sums))[0]
    for block in range(low, high):
        (start, stop), sums, first = rows_of(m, block, len(leaves.sums)), leaves.sums[block], end
        for at in range(start, stop, 64):
            end = list_bits(members[np.uint64(at >> 6)], at, rows, end)
        mass = moment = squares = 0.0
        for c in range(len(sums)):
            sums[c] = 0.0
        for row in rows[first:end]:
            weight, response, slot_of_row[row] = weights[row], target.response[row], slot
            mass, moment = mass + weight, moment + weight * response
            squares += weight * response * response
            if len(sums) > 3:
                sums[np.uint64(2) + target.planes[row]] += weight
        sums[0], sums[1], sums[2] = mass, squares, sums[2] if len(sums) > 3 else moment
    listed.spans[piece, 1] = end


@inlined
def split_off(
    leaves: Leaves,
    slot: int,
    new: int,
    n_rows: int,
    columns: RankedColumns,
    bins: Bins,
    j: int,
    last_row: int,
) -> tuple[int, float]:
    """Cut a leaf after ``last_row`` in column j. The smaller side, or else the left, takes the ``new`` slot.

    Returns how many rows go left, and the threshold.
    """
    mine, parted = leaves.members[slot], leaves.members[new]
    values, entries, bin_of_row = columns.values[:, j], columns.entries[j], bins.of_row[j]
    categorical, run, cut = columns.categorical[j], bin_of_row[last_row], values[last_row]
    lowest = np.uint8(run if categorical else 0)
    leading = np.uint8(0 if values[np.uint32(entries[0])] == -np.inf else run)
    n_left, first_right = 0, last_row
    for word in range(np.uint64(len(mine))):
        at = word * np.uint64(64)
        left = bytes_within(bin_of_row, at, lowest, run)
        if categorical:
            left |= bytes_within(bin_of_row, at, leading, leading)
        parted[word] = left = left & mine[word]
        n_left += count_ones(left)
    if not categorical:
        stop = bins.starts[j, run + 1]
        for entry in entries[stop:]:
            if holds(mine, np.uint32(entry)):
                first_right = int(np.uint32(entry))
                break
        for i in range(stop - 1, -1, -1):
            row = np.uint32(entries[np.uint64(i)])
            if row == last_row:
                break
            member = holds(mine, row)
            parted[row >> np.uint32(6)] &= ~(np.uint64(1) << np.uint64(row & np.uint32(63)))
            first_right, n_left = int(row) if member else first_right, n_left - member
    for word in range(len(mine)):
        right = mine[word] ^ parted[word]
        mine[word], parted[word] = (right, parted[word]) if 2 * n_left <= n_rows else (parted[word], right)
    return n_left, cut if categorical else midpoints(cut, values[first_right])


@shared
def place(piece: int, pieces: int, leaves: Leaves, leaf_of_row: NDArray[np.int32]) -> None:
    """Give each row its node, or -1 if it has no weight."""
    start, stop = rows_of(len(leaf_of_row), piece, pieces)
    for row in range(np.uint64(start), np.uint64(stop)):
        leaf_of_row[row] = leaves.node_of_slot[leaves.slot_of_row[row]]
