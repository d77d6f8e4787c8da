"""Distributions on numbered points, and their samples as counts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simulations.data.distribution import MAX_VALUES, FiniteSupport, Seed
from theory.arrays import FloatArray, IntArray
from theory.checks import whole_number
from theory.evidence import MarginSample

MAX_DRAWS = 10**12
"""Beyond this, round-off in numpy's binomial sampler starts to show."""
LABELS = np.array([-1, 1])


def point_numbers(X: ArrayLike, n_points: int) -> IntArray:
    """Check a one-column matrix whose entries number the points of a finite domain."""
    column = np.asarray(X, dtype=float)
    if column.shape[1:] != (1,) or not np.all((column >= 0) & (column < n_points) & (column == column // 1)):
        raise ValueError(f"X must be one column of whole numbers from 0 to {n_points - 1}")
    return column[:, 0].astype(np.int64)


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct points of a sample, and how often each came with each label."""

    points: IntArray
    """Increasing."""
    counts: IntArray
    """One row a point: the count of label −1, then of +1."""

    @classmethod
    def of(cls, points: IntArray, y: ArrayLike) -> Tally:
        labels = np.asarray(y)
        if labels.shape != points.shape or not labels.size or not np.isin(labels, LABELS).all():
            raise ValueError(f"y must be one label, -1 or +1, for each of the {len(points)} rows of X")
        distinct, position = np.unique(points, return_inverse=True)
        counts = np.bincount(2 * position + (labels > 0), minlength=2 * len(distinct))
        return cls(distinct, counts.reshape(-1, 2))

    @classmethod
    def drawn(cls, masses: FloatArray, m: int, rng: np.random.Generator) -> Tally:
        """Draw m points at once, from a probability for each point and label."""
        flat = rng.multinomial(whole_number("m", m, 1, MAX_DRAWS), masses.ravel() / masses.sum())
        points = np.flatnonzero(flat[::2] + flat[1::2] > 0)  # numpy is slow along an axis of length 2.
        return cls(points, flat.reshape(-1, 2).take(points, axis=0))

    def margins(self, scores: FloatArray) -> MarginSample:
        """The sample's margins under a vote with these scores at its distinct points."""
        # Votes have few distinct scores. Adding up the counts at each leaves only those to check and sort.
        distinct = np.unique(scores)
        position, counts = distinct.searchsorted(scores), np.zeros((2, len(distinct)), dtype=np.int64)
        for label in range(2):
            np.add.at(counts[label], position, self.counts[:, label])
        return MarginSample.of(np.concatenate([-distinct, distinct]), counts.ravel())


MAX_LISTED = 2**23
"""The most points, or signs of a class, that are ever held in an array."""


class NumberedDistribution(ABC):
    """X has one column, the point's number."""

    n_features = 1
    n_points: int

    @abstractmethod
    def _masses(self) -> FloatArray: ...

    def masses(self) -> FloatArray:
        """One row a point: its probability of being drawn with label −1, then with +1."""
        self._check_listable(self.n_points, "points")
        return self._masses()

    @property
    def bayes_error(self) -> float:
        return float(self.masses().min(axis=1).sum())

    def structure(self) -> FiniteSupport:
        masses = self.masses()
        points, labels = np.nonzero(masses)
        return FiniteSupport(points.astype(float)[:, None], LABELS[labels], masses[points, labels])

    def sample(self, m: int, seed: Seed | None = None) -> tuple[FloatArray, IntArray]:
        """m points, one a row, and their labels. With no seed, each call draws new points."""
        rng = np.random.default_rng(seed)
        tally = self.tally(whole_number("m", m, 1, MAX_VALUES), rng)
        draws = rng.permutation(np.repeat(np.arange(tally.counts.size), tally.counts.ravel()))
        return tally.points[draws // 2].astype(float)[:, None], LABELS[draws % 2]

    def tally(self, m: int, rng: np.random.Generator) -> Tally:
        """A sample as counts, in a time that does not grow with m."""
        return Tally.drawn(self.masses(), m, rng)

    def encode(self, X: ArrayLike) -> FloatArray:
        return point_numbers(X, self.n_points).astype(float)[:, None]

    def _check_listable(self, size: float, what: str) -> None:
        if size > MAX_LISTED:
            raise ValueError(f"{self} is too large to list its {what}: the limit is {MAX_LISTED:,}")


@dataclass(frozen=True)
class Tabulated(NumberedDistribution):
    """Any distribution on numbered points, given as a table.

    Parameters
    ----------
    chances : array-like of shape (n_points, 2)
        Each point's probability of being drawn with label −1, then with +1. They add up to 1.

    See Also
    --------
    SearchAdversary : Finds the worst vote on it.
    """

    chances: ArrayLike

    def __post_init__(self) -> None:
        table = np.asarray(self.chances, dtype=float)
        if table.ndim != 2 or table.shape[1] != 2:
            raise ValueError(
                f"chances must have one row a point and two columns, not the shape {table.shape}"
            )
        # Tuples keep the table frozen, and let a sweep name and seed it.
        object.__setattr__(self, "chances", tuple(map(tuple, table.tolist())))
        object.__setattr__(self, "n_points", len(table))
        self.structure()  # Checks the masses.

    def _masses(self) -> FloatArray:
        return np.array(self.chances)
