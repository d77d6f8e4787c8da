"""The class of rank-one sign patterns, and the instances on it: coin flips and the rarest points.

A point has a block, a column and a place in a group. A voter switches the sign of any blocks and any columns
of one Walsh function of the place. docs/adversaries.md derives the margins.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy.stats import binom

from simulations.adversaries.hadamard import BlockInstance, coin_masses, require_coins
from simulations.adversaries.instance import Answer
from simulations.adversaries.numbered import Tally
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.capacities.capacity import Capacity


def _walsh(index: int, place: IntArray) -> IntArray:
    return np.where(np.bitwise_count(index & place) & 1, -1, 1)


@dataclass(frozen=True, eq=False)
class SwitchVoters(Voters):
    settings: IntArray
    """One row a voter: a sign for each block, a sign for each column, and its Walsh function's number."""
    shape: tuple[int, int, int]
    """Of the points: blocks, columns and places."""

    def __len__(self) -> int:
        return len(self.settings)

    def __getitem__(self, rounds: slice) -> Self:
        return type(self)(self.settings[rounds], self.shape)

    def add_scores(self, X: FloatArray, weights: FloatArray, scores: FloatArray) -> None:
        points, position = np.unique(X[:, 0].astype(np.int64), return_inverse=True)
        block, column, place = np.unravel_index(points, self.shape)
        total = np.zeros(len(points))
        for voter, weight in zip(self.settings, weights, strict=True):
            total += weight * voter[block] * voter[self.shape[0] + column] * _walsh(voter[-1], place)
        scores += total[position]

    def identities(self) -> IntArray:
        return self.settings


@dataclass(frozen=True)
class SwitchInstance(BlockInstance):
    """b blocks of k groups of u points. The class is a linear space of dimension b + k − 1 + log₂u."""

    @property
    def _shape(self) -> tuple[int, int, int]:
        return self.blocks, self.block_size, 1

    @property
    def n_points(self) -> int:  # type: ignore[override]
        return math.prod(self._shape)

    @cached_property
    def capacity(self) -> Capacity:
        b, k, u = self._shape
        return self._linear_space(b + k - 2 + u.bit_length(), f"sign switches on {b} × {k} × {u} points")

    @cached_property
    def _advantage(self) -> float:
        """The correlation of one of k random signs with their majority. It is at least 1/√(2k)."""
        half = self.block_size // 2
        return float(binom.pmf(half, 2 * half, 0.5))

    def _majorities(self, labelling: IntArray, function: int = 0) -> IntArray:
        """For each setting of the columns, the voter whose blocks agree best with the labelling."""
        b, k, u = self._shape
        self._check_listable(2 ** min(k, 64) * u * (b + k), "voters")
        columns = np.array(list(product((1, -1), repeat=k)))
        blocks = np.where(columns @ labelling.T >= 0, 1, -1)
        # Switching every block and every column changes nothing, so the first column is kept at +1.
        return np.column_stack([np.hstack([blocks, columns]) * columns[:, :1], np.full(2**k, function)])

    def _merged(self, settings: IntArray, weights: FloatArray) -> tuple[SwitchVoters, FloatArray]:
        # numpy is slow along an axis of many columns. Entries are from -1 up, so these bytes sort as rows do.
        rows = (settings + 1).astype(">u4", order="C").view(f"V{4 * settings.shape[1]}").ravel()
        _, first, position = np.unique(rows, return_index=True, return_inverse=True)
        return SwitchVoters(settings[first], self._shape), np.bincount(position, weights).astype(float)

    def _law(self, m: int) -> None:
        return None

    def _members(self) -> SwitchVoters:  # type: ignore[override]
        b, k, u = self._shape
        choices = product(*[(1, -1)] * b, (1,), *[(1, -1)] * (k - 1), range(u))
        return SwitchVoters(np.array(list(choices)), self._shape)


@dataclass(frozen=True)
class SwitchedCoins(SwitchInstance):
    """b × k equally likely points with coin-flip labels, and the voters that are rank-one sign matrices.

    Votes give every labelling a margin near √(2/(πk)), and d = log₂|H| = b + k − 1. With b ≥ k the gap is
    of the order √(d/m)/θ, where Hadamard blocks fall short of that by √ln(1/θ).

    Parameters
    ----------
    blocks : int
        The number b.
    block_size : int
        The number k, a power of 2.
    noisy : float
        The probability of a coin-flip label. Below 1, the last point takes the remaining mass.
    heavy_label : {1, -1}
        That point's label. The adversary always votes +1 there, so −1 puts the margin loss near 1.

    See Also
    --------
    HadamardBlocks : Needs no large b, and has votes of few voters.

    Examples
    --------
    >>> SwitchedCoins(blocks=16, block_size=4).capacity.vc_dimension
    19
    """

    block_size: int = 4
    noisy: float = 1.0
    heavy_label: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_coins(self.n_points, self.noisy)
        if self.heavy_label not in (1, -1):
            raise ValueError(f"heavy_label must be 1 or -1, not {self.heavy_label!r}")

    @property
    def _has_heavy_point(self) -> bool:
        return self.noisy < 1

    @property
    def least_margin(self) -> float:
        return self._advantage

    def answer(self, tally: Tally) -> Answer:
        positive = self._positive(tally)
        scores = np.where(positive[tally.points], self._advantage, -self._advantage)
        return Answer(scores, float(self._error(positive)), self.voters(tally)[1])

    def voters(self, tally: Tally) -> tuple[SwitchVoters, FloatArray]:  # type: ignore[override]
        settings = self._majorities(np.where(self._positive(tally), 1, -1).reshape(self.blocks, -1))
        return self._merged(settings, np.full(len(settings), 1 / len(settings)))

    def _masses(self) -> FloatArray:
        return coin_masses(self.n_points, self.noisy)[:, :: int(self.heavy_label)]


@dataclass(frozen=True)
class RarestPoints(SwitchInstance):
    """bk groups of u equally likely points, all labelled +1, and a vote that is wrong on one point a group.

    The adversary picks the point that the sample saw least. Here d = log₂|H| = b + k − 1 + log₂u, so with a
    large b the choice among u points is free, and the gap has the logarithms of the fast rates: it is of the
    order d ln(u)/(mθ²) at L = 0, and √(L d ln(1/L)/m)/θ at L near 1/u.

    Parameters
    ----------
    blocks : int
        The number b.
    block_size : int
        The number k, a power of 2.
    group_size : int
        The number u, a power of 2 from 2 up.
    unseen_only : bool
        Whether to spare a group whose points were all seen, so that the margin loss is 0.

    See Also
    --------
    CouponCollector : Has the first logarithm with one voter, but only in terms of d.

    Examples
    --------
    >>> RarestPoints(blocks=16, block_size=4, group_size=32).capacity.vc_dimension
    24
    """

    block_size: int = 1
    group_size: int = 16
    unseen_only: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_power_of_two("group_size", 2)
        if self.unseen_only not in (True, False):
            raise ValueError(f"unseen_only must be True or False, not {self.unseen_only!r}")
        object.__setattr__(self, "unseen_only", bool(self.unseen_only))

    @property
    def _shape(self) -> tuple[int, int, int]:
        return self.blocks, self.block_size, self.group_size

    @property
    def least_margin(self) -> float:
        return self._advantage / (2 + self._advantage)

    @property
    def bayes_error(self) -> float:
        return 0.0

    def answer(self, tally: Tally) -> Answer:
        place, wrong = self._rarest(tally)
        scores = np.ones((len(place), self.group_size))
        scores[np.arange(len(place)), place] = np.where(wrong, -1, 3)
        error = wrong.sum() / self.n_points
        return Answer(self.least_margin * scores.ravel()[tally.points], float(error), self.voters(tally)[1])

    def voters(self, tally: Tally) -> tuple[SwitchVoters, FloatArray]:  # type: ignore[override]
        # The Walsh functions add up to a spike on each rarest point, and the constant voter lifts the rest.
        place, wrong = (each.reshape(self.blocks, -1) for each in self._rarest(tally))
        spikes = np.vstack(
            [self._majorities(np.where(wrong, -1, 1) * _walsh(j, place), j) for j in range(self.group_size)]
        )
        constant = [1] * (self.blocks + self.block_size) + [0]
        weights = np.append(np.full(len(spikes), (1 - self.least_margin) / len(spikes)), self.least_margin)
        return self._merged(np.vstack([spikes, constant]), weights)

    def _errors(self, counts: IntArray) -> tuple[FloatArray, IntArray]:
        least = counts[..., 1].reshape(len(counts), -1, self.group_size).min(axis=2)
        wrong = self._is_given_up(least)
        return wrong.sum(axis=1) / self.n_points, (least * wrong).sum(axis=1)

    def _is_given_up(self, least_count: IntArray) -> np.ndarray:
        return (least_count == 0) | (not self.unseen_only)

    def _rarest(self, tally: Tally) -> tuple[IntArray, np.ndarray]:
        """Each group's rarest point, and whether the vote is wrong on it."""
        counts = np.zeros(len(self.masses()), dtype=np.int64)
        counts[tally.points] = tally.counts[:, 1]
        groups = counts.reshape(-1, self.group_size)
        return groups.argmin(axis=1), self._is_given_up(groups.min(axis=1))

    def _masses(self) -> FloatArray:
        return np.tile([0, 1 / self.n_points], (self.n_points, 1))
