"""Grow a small tree of low squared error or Gini impurity from histograms, leaf by leaf."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.tree_growth.binning import (
    Bins,
    Cells,
    Root,
    RowList,
    Target,
    combine,
    fill,
    top_up,
)
from simulations.base_classes.tree_growth.leaves import Leaves, claim, place, plant, split_off
from simulations.base_classes.tree_growth.nodes import (
    LEAST_MASS,
    NEGLIGIBLE,
    RankedColumns,
    Tree,
    place_the_rest,
)
from simulations.base_classes.tree_growth.splitting import BEST, Leaf, SplitWorkspace, best_split
from simulations.kernels import kernel
from simulations.kernels.threads import current_team
from theory.arrays import FloatArray, IntArray

MOST_CANCELLATION = 1e3
"""Sums found by subtraction are taken afresh once they are this much lighter than their source."""

_NODE = np.dtype(
    [(name, np.int64) for name in ("n_rows", "slot", "depth", "last_row")]
    + [(name, np.float64) for name in ("mass", "squares", "cancellation", "priority")]
)
"""A leaf's priority is its impurity, which bounds its gain, until it is searched and has a last row."""


class TreeWorkspace(NamedTuple):
    """The binned sample and working space. The kernel counts on a plane that it does not fill being 0."""

    bins: Bins
    cells: Cells
    histograms: FloatArray
    """One for each leaf, and then the last tree's root."""
    tallies: IntArray
    """One histogram of integers for each thread."""
    root: Root
    leaves: Leaves
    lists: tuple[RowList, RowList]
    """One for each child of a split."""
    nodes: NDArray[np.void]
    moments: FloatArray
    """Each node's Σwz, or the weight of each of its classes."""
    splitting: SplitWorkspace

    @classmethod
    def of(
        cls, bins: Bins, cells: Cells, m: int, max_leaves: int, n_classes: int, same_target: bool
    ) -> TreeWorkspace:
        q, n_cells, n_moments = len(bins.starts), bins.starts.size, n_classes if n_classes > 2 else 1
        room, pieces = -(-max(m, n_cells) // 64) * 64, len(team := current_team())
        small, large = (
            RowList(np.empty(room, np.uint32), np.empty((pieces, 2), np.int64), team) for _ in "ab"
        )
        splitting = SplitWorkspace(
            at_end=np.empty(n_cells - q), inside=np.empty(n_cells - q), masses=np.empty(n_cells),
            means=np.zeros(n_moments), on_left=np.zeros((pieces, n_moments)), picked=np.empty(room, np.bool_),
            places=large.rows, members=np.empty((pieces, np.diff(bins.starts).max()), np.uint64),
            best=np.zeros(1, BEST), team=team,
        )  # fmt: skip
        return cls(
            bins, cells, histograms=np.zeros((max_leaves + 1, n_classes + 2, n_cells)),
            tallies=np.empty((pieces, n_classes + 2, n_cells), np.int64),
            root=Root(np.zeros(m * same_target), np.empty(m * same_target), np.empty(pieces)),
            leaves=Leaves.of(m, max_leaves, n_moments, team), lists=(small, large),
            nodes=np.zeros(2 * max_leaves, _NODE), moments=np.zeros((2 * max_leaves, n_moments)),
            splitting=splitting,
        )  # fmt: skip


@kernel
def grow_by_histograms(
    columns: RankedColumns,
    weights: FloatArray,
    target: Target,
    max_depth: int,
    workspace: TreeWorkspace,
    tree: Tree,
    leaf_of_row: NDArray[np.int32],
) -> int:
    """As ``grow_by_scanning``. Returns 0 if a split gains too little to tell from round-off, as on XOR.

    The larger child of a split keeps its slot and takes its sums by subtraction, so that most of the work is
    on the smaller. Rows of no weight are placed too.
    """
    bins, cells, histograms, tallies, root, leaves, lists, nodes, moments, search = workspace
    (left, column, threshold), picked, means = tree, search.picked, search.means
    q, size = len(columns.entries), len(left)
    n_rows, slot, depth, last_row = nodes["n_rows"], nodes["slot"], nodes["depth"], nodes["last_row"]
    mass, squares = nodes["mass"], nodes["squares"]
    cancellation, priority = nodes["cancellation"], nodes["priority"]
    plant(leaves.team, (leaves, weights, picked))
    n_nodes, parent, small, large = 1, 0, 0, 0
    while True:
        children, afresh, any_waits = (small, large), True, False
        for k in range(1 + (small != large)):
            node, afresh, cancellation[children[k]] = children[k], True, 1.0
            if k:
                mass[node], squares[node] = mass[parent] - mass[small], squares[parent] - squares[small]
                for c in range(len(means)):
                    moments[node, c] = moments[parent, c] - moments[small, c]
                kept = min(mass[node] / mass[parent], squares[node] / squares[parent])
                afresh = cancellation[parent] > kept * MOST_CANCELLATION
                cancellation[node] = 1.0 if afresh else cancellation[parent] / kept
            if afresh:
                n_rows[node], mass[node], squares[node] = claim(
                    leaves, slot[node], weights, target, lists[k], moments[node]
                )
            leaves.node_of_slot[slot[node]], last_row[node], impurity = node, -1, squares[node]
            for moment in moments[node]:
                impurity -= moment * (moment / mass[node])
            has_room = depth[node] < max_depth and n_rows[node] >= 2 * target.min_rows and n_nodes < size
            waits = has_room and mass[node] >= LEAST_MASS and impurity > NEGLIGIBLE * squares[node]
            priority[node], any_waits = impurity if waits else -np.inf, any_waits or waits
        for k in range(any_waits * (1 + (small != large))):
            node, resumes = children[k], n_nodes == 1 and len(root.held) > 0
            histogram, amounts, factor = histograms[slot[node]], weights, 0.0
            if resumes:
                factor, amounts = top_up(root, weights, picked, lists[k]), root.lacking
            if k and not afresh:
                combine(histogram, 1.0, histograms[slot[small]], -1.0, target)
            else:
                fill(histogram, tallies, cells, q, lists[k], amounts, mass[node], squares[node], target)
            if resumes:
                combine(histogram, 1.0, histograms[-1], factor, target)
                combine(histograms[-1], 0.0, histogram, 1.0, target)
        while True:
            parent, most = 0, -np.inf
            for node in range(n_nodes if n_nodes < size else 0):
                if priority[node] > most:
                    parent, most = node, priority[node]
            if most == -np.inf or last_row[parent] >= 0:
                break
            for c in range(len(means)):
                means[c] = moments[parent, c] / mass[parent]
            leaf = Leaf(leaves.members[slot[parent]], n_rows[parent], mass[parent])
            gain, column[parent], last_row[parent] = best_split(
                leaf, histograms[slot[parent]], columns.entries, bins, weights, target, search
            )
            if last_row[parent] < 0 and gain > NEGLIGIBLE * squares[parent] / 100:
                return 0  # The histogram promised a gain that round-off kept the bin's own rows from giving.
            priority[parent] = gain if last_row[parent] >= 0 else -np.inf
        if most == -np.inf:
            break
        j, n, new = column[parent], n_rows[parent], n_nodes // 2 + 1
        n_left, threshold[parent] = split_off(
            leaves, slot[parent], new, n, columns, bins, j, last_row[parent]
        )
        if most <= 100 * NEGLIGIBLE * squares[parent] or not 0 < n_left < n:
            return 0
        left[parent], priority[parent] = n_nodes, -np.inf
        n_rows[n_nodes], n_rows[n_nodes + 1] = n_left, n - n_left
        small, large = (n_nodes, n_nodes + 1) if 2 * n_left <= n else (n_nodes + 1, n_nodes)
        depth[small] = depth[large] = depth[parent] + 1
        n_nodes += 2
        slot[small], slot[large] = new, slot[parent]
    place(leaves.team, (leaves, leaf_of_row))
    if n_rows[0] < len(weights):
        place_the_rest(columns, tree, leaf_of_row)
    return n_nodes
