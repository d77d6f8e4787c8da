"""Decision stumps, found exactly."""

from __future__ import annotations

from array import array
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.base import BaseClass, Learner, TrainingSet
from simulations.base_classes.columns import Columns, middle_cuts, midpoints
from simulations.base_classes.grid import Grid, check_grid
from simulations.base_classes.stump_search.binning import BinnedColumns, bin_columns
from simulations.base_classes.stump_search.splitting import (
    ERROR,
    NORMALIZER,
    PLURALITY,
    SQUARES,
    StumpWorkspace,
    fit_stump,
    new_workspace,
)
from simulations.votes.stump_voters import STUMP, StumpVoters
from theory.arrays import FloatArray
from theory.capacities import formulas
from theory.capacities.capacity import Capacity

MAX_CLASSES = 10_000


class Stumps(BaseClass):
    """One split of one feature, with a label on each side. The constant voters are included.

    The search is exact: it returns a stump of least weighted error, not of least impurity. A categorical
    column splits one value from the rest, and missing values go to whichever side is better.

    Parameters
    ----------
    grid : Grid, optional
        The only thresholds allowed, which makes the class finite. Without one, every threshold is.

    See Also
    --------
    Grid : Thresholds fixed before the sample is seen.
    Trees : More than one split.

    Notes
    -----
    A value up to the cut goes left. The cut is midway between two neighbouring sample values, and on a grid
    it is the middle one of the cuts between them. NaN goes right on a feature that had none in training, and
    a split may also part missing from present. A text column that is mostly numbers, with over 12 values, is
    refused until you convert it or make it categorical.

    The first stump within a relative 1e-12 of the least error wins, or with many classes of the most weight
    that is right. The constant comes first, then the features in order, missing values right before left, and
    cuts from low to high.

    For real AdaBoost the split minimizes 2 Σ √(W₊W₋), and a leaf says ½ ln((W₊ + s)/(W₋ + s)), where s is
    half the lightest row's starting weight. For LogitBoost it has the least weighted squared error.

    ``vote_.voters.stumps`` is a table of the fitted stumps, with the columns ``feature``, ``cut``,
    ``categorical``, ``missing_left``, ``left`` and ``right``. Leaves are scaled into [−1, 1], or with many
    classes are positions in ``classes_``.

    A round takes O(mp) time, and the sorted sample takes 7 bytes a value, or 14 in a feature with missing
    values. The limits are 2³¹ − 1 rows, 10,000 classes and 65,533 categories in a column. Infinite features
    are refused.

    Examples
    --------
    >>> Stumps(grid=Grid.from_ranges((-3, 3), n_cuts=31)).grid.cuts(1)[0].size
    31
    """

    exact_search = True
    randomized = False

    def __init__(self, grid: Grid | None = None) -> None:
        self.grid = grid

    def check_parameters(self) -> None:
        """Raise a ValueError if no sample could be fitted with these parameters."""
        if self.grid is not None:
            check_grid(self.grid)

    def learner(self, sample: TrainingSet, rng: np.random.Generator) -> StumpLearner:
        self.check_parameters()
        if sample.n_classes > MAX_CLASSES:
            raise ValueError(f"stumps take at most {MAX_CLASSES:,} classes")
        return StumpLearner(sample, self.grid)


class StumpLearner(Learner):
    """Sorts and bins the sample on first use. Each stump is kept as its place in that order."""

    def __init__(self, sample: TrainingSet, grid: Grid | None) -> None:
        self._sample, X = sample, sample.X
        self._columns = Columns.of(X, sample.categorical)
        self._cuts = [] if grid is None else grid.cuts(X.shape[1])
        self.capacity = _capacity(
            X.shape[1],
            sample.n_classes,
            len(self._columns.feature) > X.shape[1],
            int(sample.categorical.sum()),
            tuple(map(len, self._cuts)),
        )
        self.criterion = ERROR if sample.n_classes == 2 else PLURALITY
        self._found = array("d")
        self._real_valued = False

    @cached_property
    def search(self) -> StumpWorkspace:
        """The search by class."""
        return new_workspace(self._binned, self._sample.n_classes, self._sample.codes.astype(np.uint16)[None])

    @cached_property
    def _regression(self) -> StumpWorkspace:
        return new_workspace(self._binned, 3, np.full((2, len(self._sample.codes)), 2, dtype=np.uint16))

    def classify(self, weights: FloatArray) -> FloatArray:
        return self._fit(self.search, self.criterion, weights, weights)

    def rate(self, weights: FloatArray) -> FloatArray:
        self._real_valued = True
        return self._fit(self.search, NORMALIZER, weights, weights)

    def regress(self, response: FloatArray, weights: FloatArray) -> FloatArray:
        self._real_valued = True
        return self._fit(self._regression, SQUARES, weights, np.ascontiguousarray(response, dtype=float))

    def keep(self, found: NDArray[np.void]) -> None:
        """Add stumps that a compiled loop found, as ``FOUND`` records."""
        if self.criterion == ERROR:
            found["on_left"], found["on_right"] = 2 * found["on_left"] - 1, 2 * found["on_right"] - 1
        self._found.frombytes(found.tobytes())

    def voters(self) -> tuple[StumpVoters, FloatArray]:
        binned, X = self._binned, self._sample.X
        column, places, left, right = np.array(self._found).reshape(-1, 4).T
        column, places = column.astype(int), places.astype(int)
        features, categorical = self._columns.feature[column], binned.categorical[column]
        below = X[binned.order[column, places - 1], features]
        above = X[binned.order[column, places % len(X)], features]
        constant = left == right
        # A split of missing from present is always stored with the missing values on the right.
        alone = np.isnan(below) | (np.isnan(above) & ~categorical)
        left, right = np.where(np.isnan(below), (right, left), (left, right))
        plain = ~(constant | alone)

        stumps = np.zeros(len(column), dtype=STUMP)
        stumps["feature"] = np.where(constant, 0, features)
        stumps["categorical"], stumps["missing_left"] = (
            categorical & plain,
            binned.missing_left[column] & plain,
        )
        stumps["cut"] = np.where(plain, np.where(categorical, below, midpoints(below, above)), np.inf)
        if self._cuts:
            for j in np.unique(features):
                on = plain & ~categorical & (features == j)
                stumps["cut"][on] = middle_cuts(below[on], above[on], self._cuts[j])
        scales = np.maximum(np.abs(left), np.abs(right)) if self._real_valued else np.ones(len(column))
        stumps["left"], stumps["right"] = (left, right) / np.where(scales > 0, scales, 1.0)
        return StumpVoters(stumps, self.capacity.log_size is not None and not self._real_valued), scales

    def _fit(
        self, search: StumpWorkspace, criterion: int, weights: FloatArray, response: FloatArray
    ) -> FloatArray:
        outputs, weights = np.empty(len(self._sample.codes)), np.ascontiguousarray(weights, dtype=float)
        if not weights.shape == response.shape == outputs.shape:
            raise ValueError(f"a stump needs one weight and one response for each of {len(outputs)} rows")
        self._found.extend(fit_stump(search, criterion, weights, response, self._sample.smoothing, outputs))
        return outputs

    @cached_property
    def _binned(self) -> BinnedColumns:
        return bin_columns(self._columns, self._cuts, self._sample.n_classes)


@lru_cache(maxsize=256)
def _capacity(p: int, k: int, missing: bool, n_categorical: int, n_cuts: tuple[int, ...]) -> Capacity:
    if n_cuts and not n_categorical:
        return formulas.grid_stumps(n_cuts, n_classes=k, missing=missing)
    free = formulas.stumps(p, n_classes=k, missing=missing, n_categorical=n_categorical)
    return (
        replace(free, description=f"{free.description}, whose categories are on no grid") if n_cuts else free
    )
