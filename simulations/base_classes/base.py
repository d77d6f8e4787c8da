"""What a booster asks of a base class."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.capacities.capacity import Capacity


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A checked and encoded sample.

    Parameters
    ----------
    X : ndarray of shape (m, p)
        C-ordered, with NaN for a missing value and codes for categories.
    codes : ndarray of shape (m,)
        Each label's class, from 0. With two classes, 1 stands for +1.
    n_classes : int
        The number of classes.
    categorical : ndarray of shape (p,)
        Which columns hold category codes.
    lightest : float
        The least starting weight of a row, over the mean.
    copies : float
        How many rows a row stands for on average: the mean sample weight, and at least 1.

    See Also
    --------
    BaseClass : Makes a learner from it.
    """

    X: FloatArray
    codes: IntArray
    n_classes: int
    categorical: NDArray[np.bool_]
    lightest: float = 1.0
    copies: float = 1.0

    @property
    def signs(self) -> FloatArray:
        """Two-class labels as ±1."""
        return 2.0 * self.codes - 1.0

    @property
    def smoothing(self) -> float:
        """What ``rate`` adds to each class's weight in a leaf: half a row, so 1/(2m) with equal weights."""
        return self.lightest / (2 * len(self.codes))


class Learner(ABC):
    """A base class bound to one sample, which it sorts or bins once. It keeps each voter that it finds.

    See Also
    --------
    BaseClass : Makes a learner for each fit.
    Voters : What ``voters`` returns.

    Notes
    -----
    A subclass supplies ``capacity``, ``classify`` and ``voters``, and for real-valued voters also ``rate``
    and ``regress``. The `Voters` that it returns supply their length, slicing and ``add_scores``. Their
    optional ``step_sum`` gives an exact true error, and ``identities`` gives the PAC-Bayes bounds.
    """

    capacity: Capacity
    """Of a class whose convex hull holds every voter that this learner can return."""

    @abstractmethod
    def classify(self, weights: FloatArray) -> FloatArray:
        """Find the best voter under weights that add up to 1, some of which may be 0.

        Returns its value at each row: ±1 for two classes, and the class code for more.
        """

    def rate(self, weights: FloatArray) -> FloatArray:
        """Find a real-valued voter for two classes: ½ ln(W₊/W₋) in each leaf, smoothed, at each row."""
        raise ValueError(f"{self.capacity.description}: this base class has no real-valued voters")

    def regress(self, response: FloatArray, weights: FloatArray) -> FloatArray:
        """Find the real-valued voter of least weighted squared error. Returns its values."""
        raise ValueError(f"{self.capacity.description}: this base class cannot fit a real response")

    def merge_rows(self, sample: TrainingSet, weights: FloatArray) -> tuple[TrainingSet, FloatArray]:
        """Switch to a shorter sample, if there is one, by merging rows of one label that no voter parts."""
        return sample, weights

    @abstractmethod
    def voters(self) -> tuple[Voters, FloatArray]:
        """The voters found so far, scaled into [-1, 1], and the factor by which each was divided."""


def voter_values(returned: ArrayLike, m: int) -> FloatArray:
    """What a learner returned for m rows, checked, since kernels read it without looking at its length."""
    values = np.ascontiguousarray(returned, dtype=float)
    if values.shape != (m,):
        raise ValueError(f"a learner must return one value for each row: shape {(m,)}, not {values.shape}")
    if math.isnan(values[values.argmax()]):  # The quickest look: argmax stops at a NaN.
        raise ValueError("a learner must return a number for each row, not NaN")
    return values


class BaseClass(BaseEstimator, ABC):
    """A family of voters. Its parameters are set in ``__init__``, as scikit-learn's are.

    See Also
    --------
    Learner : A base class bound to one sample.

    Notes
    -----
    Set ``exact_search`` only if the learner always finds the least error, since the empirical Rademacher
    bound relies on it. It is not inherited, and nor are ``randomized`` and ``real_voters``: in a subclass
    each has its default again unless the subclass sets it.
    """

    takes_missing = True
    """Whether X may hold NaN."""
    exact_search = False
    """Whether ``classify`` always finds a voter of least weighted error in the whole class."""
    randomized = True
    """Whether the learner may draw from ``rng``."""
    real_voters = True
    """Whether the learner may have ``rate`` and ``regress``. False lets a booster refuse before it fits."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A subclass may bring a learner of its own, so no promise about the parent's is inherited.
        for flag in {"exact_search", "randomized", "real_voters"} - vars(cls).keys():
            setattr(cls, flag, getattr(BaseClass, flag))

    def check_parameters(self) -> None:
        """Raise a ValueError if no sample could be fitted with these parameters."""

    @abstractmethod
    def learner(self, sample: TrainingSet, rng: np.random.Generator) -> Learner:
        """Prepare to fit ``sample``, or raise a ValueError that says why this class cannot."""
