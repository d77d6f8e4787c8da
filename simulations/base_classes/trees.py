"""Weighted decision trees with exact thresholds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.base import BaseClass, Learner, TrainingSet
from simulations.base_classes.columns import Columns
from simulations.base_classes.grid import Grid, check_grid
from simulations.base_classes.tree_growth.best_first import TreeWorkspace, grow_by_histograms
from simulations.base_classes.tree_growth.binning import (
    MOST_BINS,
    MOST_CELLS,
    Bins,
    Cells,
    Target,
    bin_count,
    binned,
)
from simulations.base_classes.tree_growth.nodes import (
    BETTER,
    RankedColumns,
    Tree,
    add_by_leaf,
    at_rows,
    place_the_rest,
    prune,
)
from simulations.base_classes.tree_growth.sorted_scan import ScanTarget, grow_by_scanning
from simulations.kernels.threads import current_team
from simulations.votes.tree_voters import NodeTable, TreeVoters, labelled
from theory.arrays import FloatArray, IntArray
from theory.capacities import formulas
from theory.checks import look_up, whole_number

MAX_LIMIT = 10**9
USES_ENTROPY = {"gini": False, "entropy": True}
MOST_HISTOGRAM_NUMBERS = 2**24
"""Leaves × planes × columns × bins, at 8 bytes each."""


class Trees(BaseClass):
    """Binary decision trees, grown by splitting the leaf that gains most. With no limit they grow in full.

    Every threshold between two values is tried. A categorical column splits one value from the rest, and
    missing values go to the better side. A fitted vote's ``voters`` has ``depths`` and ``leaf_counts``.

    Parameters
    ----------
    max_leaves, max_depth : int, optional
        The capacity follows from these alone. With neither, no margin bound applies.
    min_samples_leaf : int
        The fewest rows of positive weight in a leaf.
    criterion : {"gini", "entropy"}
        The impurity that a split of classes lowers. A real response is always fitted by least squares.
    prune : bool
        Grow past ``max_leaves``, then keep the subtree of least weighted error that has at most that many.

    See Also
    --------
    Stumps : One split, of least error.

    Notes
    -----
    These are CART's trees, not C4.5's. A split that gains nothing is taken if there is no better one, so a
    tree can learn XOR. The threshold is midway between two values, and a value up to it goes left. Missing
    values are tried on both sides and on a side of their own, and go right if the node had none.

    Among gains within a factor of 1 + 1e-9, the first feature and then the lowest threshold wins. A node is
    pure when its impurity is under 1e-12 of its weight, or its weight under 1e-100 of the sample's. A leaf
    says the heaviest class, or the first of several. For real AdaBoost it says ½ ln(W₊/W₋), smoothed, and for
    LogitBoost the weighted mean response. ``min_samples_leaf`` counts rows, and is the one place where a
    weight does not act as copies.

    Histograms speed up Gini and regression trees of up to 256 leaves, 256 classes and 255 categories a
    column. A sorted scan finds the same splits otherwise. A fit takes about 16 bytes a cell of X, and three
    times that for a feature with missing values. Rows are limited to 2³¹ − 1.

    References
    ----------
    .. [1] L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", 1984.

    Examples
    --------
    >>> from simulations import AdaBoost
    >>> model = AdaBoost(Trees(max_leaves=4)).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> model.stop_reason_, model.vote_.voters.depths
    ('perfect voter', array([2]))
    """

    randomized = False

    def __init__(
        self,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        prune: bool = False,
    ) -> None:
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.prune = prune

    def check_parameters(self) -> None:
        """Raise a ValueError if no sample could be fitted with these parameters."""
        if self.max_leaves is not None:
            whole_number("max_leaves", self.max_leaves, 2, MAX_LIMIT)
        elif self.prune:
            raise ValueError("prune=True needs max_leaves, the size to prune to")
        if self.max_depth is not None:
            whole_number("max_depth", self.max_depth, 1, MAX_LIMIT)
        whole_number("min_samples_leaf", self.min_samples_leaf, 1, MAX_LIMIT)
        look_up("criterion", self.criterion, USES_ENTROPY)

    def learner(self, sample: TrainingSet, rng: np.random.Generator) -> Learner:
        self.check_parameters()
        return _TreeLearner(self, sample)


class GridTrees(Trees):
    """Trees whose thresholds lie on a grid, which makes the class finite if their size is limited.

    Parameters
    ----------
    grid : Grid
        The only thresholds allowed.
    max_leaves, max_depth, min_samples_leaf, criterion, prune : as in Trees
        How the trees are grown.

    See Also
    --------
    Trees : Every threshold.
    CompactBoost : Writes such trees down in few nats.

    Examples
    --------
    >>> from simulations import AdaBoost
    >>> base = GridTrees(Grid.declared([0.25]), max_depth=2)
    >>> AdaBoost(base).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).predict([[0.2, 0.3]])
    array([1])
    """

    randomized = False

    def __init__(
        self,
        grid: Grid,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        prune: bool = False,
    ) -> None:
        super().__init__(max_leaves, max_depth, min_samples_leaf, criterion, prune)
        self.grid = grid

    def check_parameters(self) -> None:
        """Raise a ValueError if no sample could be fitted with these parameters."""
        super().check_parameters()
        check_grid(self.grid)

    def learner(self, sample: TrainingSet, rng: np.random.Generator) -> Learner:
        self.check_parameters()
        # The trees are grown on each value's number of cuts below it.
        cuts, ranks = self.grid.cuts(sample.X.shape[1]), sample.X.copy()
        for j in np.flatnonzero(~sample.categorical):
            ranks[:, j] = np.where(np.isnan(ranks[:, j]), np.nan, np.searchsorted(cuts[j], ranks[:, j]))
        return _TreeLearner(self, replace(sample, X=ranks), cuts)


class _TreeLearner(Learner):
    def __init__(self, base: Trees, sample: TrainingSet, cuts: Sequence[FloatArray] = ()) -> None:
        m, p = sample.X.shape
        self._cuts, finite = cuts, cuts and not sample.categorical.any()
        leaves, depth = (
            None if limit is None else round(limit) for limit in (base.max_leaves, base.max_depth)
        )
        min_rows, self._entropy = round(base.min_samples_leaf), USES_ENTROPY[base.criterion]
        self._pruned_to = leaves if base.prune else None
        # Missing values are always counted: whether the sample showed any is not known beforehand.
        self.capacity = formulas.trees(
            p, leaves, depth=depth, n_classes=sample.n_classes, missing=True,
            n_categorical=int(sample.categorical.sum()),
            cuts_per_feature=[len(each) for each in cuts] if finite else None,
        )  # fmt: skip
        room = min(m, 2 ** min(depth or m, 40), m if base.prune else leaves or m)
        # Pruning to k leaves would remove every split below the depth k - 1.
        deepest = min(depth or m, self._pruned_to - 1 if self._pruned_to else m)
        self._columns = Columns.of(sample.X, sample.categorical)
        self._grower = Grower(self._columns, room, deepest, min_rows)
        self._sample, self._signs = sample, sample.signs
        self._trees: list[Tree] = []
        self._outputs: list[FloatArray] = []

    def classify(self, weights: FloatArray) -> FloatArray:
        tree = self._grow_for_classes(weights)
        if (moments := self._grower.moments) is not None and moments.shape[1] == 1:
            return self._keep(
                tree, np.where(moments[:, 0] > (BETTER - 1) / 2 * self._grower.masses, 1.0, -1.0)
            )
        masses = self._class_weights(tree, weights) if moments is None else moments
        heaviest = (masses * BETTER >= masses.max(axis=1)[:, None]).argmax(axis=1).astype(float)
        return self._keep(tree, 2 * heaviest - 1 if self._sample.n_classes == 2 else heaviest)

    def rate(self, weights: FloatArray) -> FloatArray:
        tree = self._grow_for_classes(weights)
        masses = self._class_weights(tree, weights) + self._sample.smoothing
        return self._keep(tree, 0.5 * np.log(masses[:, 1] / masses[:, 0]))

    def regress(self, response: FloatArray, weights: FloatArray) -> FloatArray:
        grower, one_code, moments = self._grower, np.zeros(len(weights), np.int64), weights * response

        def sums(tree: Tree) -> FloatArray:
            return np.hstack([grower.leaf_sums(tree, one_code, 1, each) for each in (weights, moments)])

        tree = grower.for_numbers(weights, response, signs_only=False)
        if self._pruned_to:
            tree = grower.pruned(tree, sums(tree), True, self._pruned_to)
        mass, moment = sums(tree).T
        return self._keep(tree, np.divide(moment, mass, out=np.zeros(len(mass)), where=tree.left < 0))

    def voters(self) -> tuple[TreeVoters, FloatArray]:
        columns, n_classes = self._columns, self._sample.n_classes
        left, column, threshold = (np.concatenate(arrays) for arrays in zip(*self._trees, strict=True))
        on_category = columns.categorical[column] & (left >= 0)
        missing_left = columns.missing_left[column] | (on_category & (threshold == np.inf))
        categories = {
            int(node): [int(threshold[node])] if np.isfinite(threshold[node]) else []
            for node in np.flatnonzero(on_category)
        }
        for j, cuts in enumerate(self._cuts):
            on = (columns.feature[column] == j) & (left >= 0) & ~on_category & (threshold >= 0)
            threshold[on] = np.append(cuts, np.inf)[np.minimum(threshold[on], len(cuts)).astype(np.int64)]
        sizes = np.array([len(tree.left) for tree in self._trees])
        table = NodeTable(
            sizes, left, left + 1, columns.feature[column], threshold, ~missing_left, categories
        )
        outputs = np.where(left < 0, np.concatenate(self._outputs), 0.0)
        if n_classes == 2:
            return TreeVoters.of(table, outputs).scaled()
        return TreeVoters.of(table, labelled(outputs.astype(np.int64), n_classes)), np.ones(len(sizes))

    def _grow_for_classes(self, weights: FloatArray) -> Tree:
        grower, codes, k = self._grower, self._sample.codes, self._sample.n_classes
        if k == 2 and not self._entropy:
            tree = grower.for_numbers(weights, self._signs, signs_only=True)
        else:
            tree = grower.for_classes(weights, codes, k, self._entropy)
        if self._pruned_to:
            tree = grower.pruned(tree, self._class_weights(tree, weights), False, self._pruned_to)
        return tree

    def _class_weights(self, tree: Tree, weights: FloatArray) -> FloatArray:
        return self._grower.leaf_sums(tree, self._sample.codes, self._sample.n_classes, weights)

    def _keep(self, tree: Tree, values: FloatArray) -> FloatArray:
        self._trees.append(tree)
        self._outputs.append(values)
        outputs = np.empty(len(self._signs))
        at_rows(values, self._grower.leaf_of_row, outputs, current_team())
        return outputs


class Grower:
    """Grows trees on one sample, each by the faster kernel that can.

    After each call ``leaf_of_row`` has every row's leaf in the tree that was returned.
    """

    masses: FloatArray
    moments: FloatArray | None
    """The weights and `TreeWorkspace.moments` of that tree's nodes, if its growth left them. They are found
    by subtraction, so they can tell a leaf's heaviest class, but not how light another is."""

    def __init__(self, columns: Columns, max_leaves: int, max_depth: int, min_rows: int) -> None:
        self.max_leaves, self.max_depth, self.min_rows = max_leaves, max_depth, min_rows
        self.columns, self.leaf_of_row = RankedColumns.of(columns), np.empty(len(columns.X), np.int32)
        self._n_bins, self._unsplit = bin_count(self.columns), np.full(2 * max_leaves - 1, -1, np.int32)
        self._labelled: tuple[NDArray[Any], Target, TreeWorkspace] | None = None

    def for_numbers(self, weights: FloatArray, response: FloatArray, signs_only: bool) -> Tree:
        """A tree of low squared error. With ``signs_only`` the response is ±1, so that is Gini impurity."""
        tree = self._from_histograms(weights, response, 2, signs_only)
        return tree or self._scan(weights, response, np.zeros(len(weights), np.uint32), 1, entropy=False)

    def for_classes(self, weights: FloatArray, codes: IntArray, n_classes: int, entropy: bool) -> Tree:
        """A tree of low entropy, or of low Gini impurity among more than two classes."""
        tree = None if entropy else self._from_histograms(weights, codes, n_classes, True)
        return tree or self._scan(weights, np.ones(len(weights)), codes.astype(np.uint32), n_classes, entropy)

    def leaf_sums(self, tree: Tree, codes: IntArray, n_codes: int, amounts: FloatArray) -> FloatArray:
        """The rows' amounts added up by leaf of the last tree and by code."""
        sums = np.zeros((len(tree.left), n_codes))
        add_by_leaf(self.leaf_of_row, codes, amounts, sums)
        return sums

    def pruned(self, tree: Tree, sums: FloatArray, regression: bool, max_leaves: int) -> Tree:
        """The best subtree of the last tree grown, given its leaves' ``sums`` as ``prune`` takes them."""
        splits = prune(tree.left, sums, regression, max_leaves)
        kept = np.zeros(len(splits), bool)
        kept[0] = kept[tree.left[splits]] = kept[tree.left[splits] + 1] = True
        left = np.where(splits, np.cumsum(kept)[tree.left] - 1, -1).astype(np.int32)
        self.leaf_of_row[:] = -1
        return self._finished(Tree(left[kept], tree.column[kept], tree.threshold[kept]), int(kept.sum()))

    def _from_histograms(
        self, weights: FloatArray, truth: NDArray[Any], n_classes: int, are_labels: bool
    ) -> Tree | None:
        if not self._histograms_pay(n_classes):
            return None
        if not are_labels:
            response = truth / (max(truth.max(), -truth.min()) or 1.0)
            target = Target(response, (truth < 0).view(np.uint8), True, self.min_rows)
            workspace = self._regression_workspace
        elif self._labelled is not None and self._labelled[0] is truth:
            _, target, workspace = self._labelled
        else:
            response, planes = (truth, truth < 0) if n_classes == 2 else (np.ones(len(truth)), truth)
            target = Target(response.astype(np.int8), planes.astype(np.uint8), False, self.min_rows)
            workspace = self._workspace(n_classes, self.min_rows == 1)
            self._labelled = truth, target, workspace
        tree = self._new_tree()
        n_nodes = grow_by_histograms(
            self.columns, weights, target, self.max_depth, workspace, tree, self.leaf_of_row
        )
        self.masses, self.moments = workspace.nodes["mass"][:n_nodes], workspace.moments[:n_nodes]
        return _trimmed(tree, n_nodes) if n_nodes else None

    def _histograms_pay(self, n_classes: int) -> bool:
        """A histogram costs as much for a small node as for a large one."""
        (n_columns, m), leaves, n_bins = self.columns.entries.shape, self.max_leaves, self._n_bins
        n_cells = n_columns * (n_bins + 1)
        numbered = max(n_bins, n_classes, leaves) <= MOST_BINS and n_cells <= MOST_CELLS
        cheap = leaves <= m // 4 if n_classes == 2 else leaves * n_bins * n_classes <= 16 * m
        return numbered and cheap and leaves * (n_classes + 2) * n_cells <= MOST_HISTOGRAM_NUMBERS

    def _scan(
        self,
        weights: FloatArray,
        response: FloatArray,
        slots: NDArray[np.uint32],
        n_slots: int,
        entropy: bool,
    ) -> Tree:
        target = ScanTarget(weights, response, slots, n_slots, entropy, self.min_rows)
        tree = self._new_tree()
        n_nodes = grow_by_scanning(
            self.columns, target, self.max_depth, self._entries, tree, self.leaf_of_row
        )
        return self._finished(tree, n_nodes)

    def _workspace(self, n_classes: int, same_target: bool) -> TreeWorkspace:
        return TreeWorkspace.of(*self._binned, len(self.leaf_of_row), self.max_leaves, n_classes, same_target)

    def _new_tree(self) -> Tree:
        """Room for a kernel to grow a tree in."""
        size = len(self._unsplit)
        return Tree(self._unsplit.copy(), np.zeros(size, np.int32), np.zeros(size))

    def _finished(self, tree: Tree, n_nodes: int) -> Tree:
        tree, self.moments = _trimmed(tree, n_nodes), None
        if self.leaf_of_row[self.leaf_of_row.argmin()] < 0:  # min costs more to call.
            place_the_rest(self.columns, tree, self.leaf_of_row)
        return tree

    @cached_property
    def _entries(self) -> NDArray[np.uint64]:
        return np.empty_like(self.columns.entries)

    @cached_property
    def _binned(self) -> tuple[Bins, Cells]:
        return binned(self.columns, self._n_bins)

    @cached_property
    def _regression_workspace(self) -> TreeWorkspace:
        return self._workspace(2, False)


def _trimmed(tree: Tree, n_nodes: int) -> Tree:
    return Tree._make(array[:n_nodes].copy() for array in tree) if n_nodes < len(tree.left) else tree
