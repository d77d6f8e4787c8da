"""The adversary for any small finite class and distribution: a mixed-integer program for the largest gap."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import block_array, eye_array

from simulations.adversaries.instance import Answer, HardInstance, as_trial
from simulations.adversaries.numbered import LABELS, Tally
from simulations.data.distribution import Distribution, FiniteSupport
from simulations.trials import Trial
from simulations.votes.vote import Vote
from simulations.votes.voters import ColumnVoters
from theory.arrays import FloatArray, IntArray
from theory.capacities import formulas
from theory.capacities.capacity import Capacity
from theory.capacities.shattering import vc_dimension
from theory.checks import probability, require_whole
from theory.evidence import normalized

MAX_POINTS = 64
MAX_VOTERS = 5000


@dataclass(frozen=True, eq=False)
class WorstVote:
    """The vote that a search found, and how far from the worst it can be."""

    vote: Vote
    gap: float
    """Its true error less its margin loss at θ."""
    ceiling: float
    """No vote whose margins avoid (θ, θ + 1e-5) has a larger gap, to the solver's tolerance."""

    @property
    def optimal(self) -> bool:
        return self.ceiling <= self.gap + 1e-6


@dataclass(frozen=True, eq=False)
class SearchAdversary:
    """Finds the vote with the largest gap err − L(θ), by mixed-integer programming.

    The distribution's ``structure()`` must be a `FiniteSupport` of at most 64 distinct points with labels
    ±1, as that of `Tabulated` or of a small hard instance is. Give it to a sweep as the booster.

    Parameters
    ----------
    signs : array-like, optional
        The class, as a ±1 matrix of at most 5000 voters, one a row. It has a column for each distinct point
        of the support, in order of first appearance. The default is a hard instance's own class.
    theta : float
        The threshold at which the gap is maximized.
    max_nodes : int
        Where branch and bound stops with the best vote so far. Its gap is still exact.

    See Also
    --------
    InstanceAdversary : For a hard instance of any size.

    Notes
    -----
    The program counts a margin as above θ only from θ + 1e-5, and the gap that it reports is recomputed from
    the vote. If it stops at ``max_nodes``, the result's ``optimal`` is false and its ``ceiling`` bounds what
    was missed.
    """

    signs: ArrayLike | None = None
    theta: float = 0.1
    max_nodes: int = 2000

    def __post_init__(self) -> None:
        probability("theta", self.theta)
        require_whole(self, "max_nodes", 1, 10**9)
        if self.signs is not None:
            object.__setattr__(self, "signs", _checked(self.signs))

    def vote(self, distribution: Distribution, X: ArrayLike, y: ArrayLike) -> Vote:
        """The worst vote found on a sample."""
        return self.search(distribution, X, y).vote

    def search(self, distribution: Distribution, X: ArrayLike, y: ArrayLike) -> WorstVote:
        """That vote with its gap, and whether the search proved it the worst."""
        points, masses = _support(distribution)
        encode = partial(_numbers, points)
        tally, signs = Tally.of(encode(X)[:, 0].astype(np.int64), y), self._class(distribution, len(masses))
        answer, used, ceiling = self._solve(signs, masses, tally)
        voters = ColumnVoters(signs.T, used, np.ones_like(used))
        gap = answer.error - float(tally.margins(answer.scores).loss(self.theta))
        return WorstVote(
            Vote(voters, answer.weights, LABELS, _capacity(signs), encode), gap, max(gap, ceiling)
        )

    def trial(self, distribution: Distribution, m: int, test_size: int, rng: np.random.Generator) -> Trial:
        """The margins and exact true error of the worst vote on a sample drawn as counts."""
        _, masses = _support(distribution)
        tally, signs = Tally.drawn(masses, m, rng), self._class(distribution, len(masses))
        return as_trial(self._solve(signs, masses, tally)[0], tally, _capacity(signs), test_size, rng)

    def _class(self, distribution: Distribution, n_points: int) -> FloatArray:
        if self.signs is not None:
            signs = np.asarray(self.signs)
        elif isinstance(distribution, HardInstance):
            signs = _checked(distribution.signs())
        else:
            raise ValueError("give the class as signs=: only a hard instance has one of its own")
        if signs.shape[1] != n_points:
            raise ValueError(f"signs has {signs.shape[1]} columns, but the support has {n_points} points")
        return signs

    def _solve(self, signs: FloatArray, masses: FloatArray, tally: Tally) -> tuple[Answer, IntArray, float]:
        shares = np.zeros_like(masses)
        shares[tally.points] = tally.counts / tally.counts.sum()
        weights, ceiling = worst_weights(signs, masses, shares, self.theta, self.max_nodes)
        used = np.flatnonzero(weights)
        scores = normalized(weights[used] @ signs[used], weights.sum())
        error = float(masses[np.outer(scores, LABELS) <= 0].sum())
        return Answer(scores[tally.points], error, weights[used] / weights.sum()), used, ceiling


def _checked(signs: ArrayLike) -> FloatArray:
    matrix = np.asarray(signs, dtype=float)
    if matrix.ndim != 2 or not matrix.size or not np.all(np.abs(matrix) == 1):
        raise ValueError("signs must hold -1 and +1, with one row a voter and one column a point")
    distinct = np.unique(matrix, axis=0)
    if len(distinct) > MAX_VOTERS:
        raise ValueError(
            f"the class has {len(distinct):,} voters, and the search takes at most {MAX_VOTERS:,}"
        )
    return distinct


def _support(distribution: Distribution) -> tuple[pd.MultiIndex, FloatArray]:
    """The distinct points, and each one's probability with label −1 and with +1."""
    support = distribution.structure() if hasattr(distribution, "structure") else None
    if not isinstance(support, FiniteSupport) or not np.isin(support.y, LABELS).all():
        raise ValueError(
            f"the search needs a finite support with labels ±1, which {distribution!r:.80} lacks"
        )
    position, points = _rows(support.X).factorize()
    if len(points) > MAX_POINTS:
        raise ValueError(f"the support has {len(points):,} points, and the search takes at most {MAX_POINTS}")
    slots = 2 * position + (np.asarray(support.y) > 0)
    clean = np.bincount(slots, np.asarray(support.mass, dtype=float), 2 * len(points)).reshape(-1, 2)
    return points, clean * (1 - support.noise) + clean[:, ::-1] * support.noise


def _rows(X: ArrayLike) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(pd.DataFrame(X))


def _numbers(points: pd.MultiIndex, X: ArrayLike) -> FloatArray:
    rows = _rows(X)
    if rows.nlevels != points.nlevels or np.any((numbers := points.get_indexer(rows)) < 0):
        raise ValueError("X has a row that is not a point of the distribution's support")
    return numbers.astype(float)[:, None]


def _capacity(signs: FloatArray) -> Capacity:
    return _counted(signs.astype(np.int8).tobytes(), signs.shape[1])


@lru_cache(maxsize=16)
def _counted(content: bytes, n_points: int) -> Capacity:
    """The shattering search is the same for every replicate, so it runs once."""
    signs = np.frombuffer(content, dtype=np.int8).reshape(-1, n_points)
    # The rows are sorted, so negation reverses them.
    finite = formulas.finite(len(signs), closed_under_negation=np.array_equal(signs, -signs[::-1]))
    return replace(finite, vc_dimension=vc_dimension(signs), exact=True)


CLEARANCE = 1e-5
"""How far above θ a margin must be for the program to count it: ten times the solver's tolerance."""
_SCALE = 1e6
"""Lifts gaps, which are near 1/√m, clear of the solver's absolute tolerance."""


def worst_weights(
    signs: FloatArray, masses: FloatArray, shares: FloatArray, theta: float, max_nodes: int
) -> tuple[FloatArray, float]:
    """Weights that maximize P_D(y f ≤ 0) − P_S(y f ≤ θ), and an upper bound on that maximum.

    ``masses`` and ``shares`` give each point's mass under D and S, with label −1 and with +1. Each labelled
    point has a switch that earns its mass if y f ≤ 0, and one that earns its share if y f > θ.
    """
    n_voters, n_points = signs.shape
    labelled = np.kron(np.eye(n_points), [[-1.0], [1.0]])  # From the scores f to the margins y f.
    n, above = 2 * n_points, min(theta + CLEARANCE, (1 + theta) / 2)
    other_label = np.kron(np.eye(n_points), [[0.0, 1.0], [1.0, 0.0]])
    identity = eye_array(n)
    # The variables are the weights, the scores, the switches for errors and those for large margins.
    rows = block_array(
        [
            [np.ones((1, n_voters)), None, None, None],
            [signs.T, -eye_array(n_points), None, None],
            [None, labelled, identity, above * other_label],
            [None, -labelled, None, (1 + above) * identity],
            [None, None, identity, identity],
            [None, None, -other_label, identity],
        ]
    )
    equal = np.append(1.0, np.zeros(n_points))
    lower = np.concatenate([equal, np.full(4 * n, -np.inf)])
    upper = np.concatenate([equal, np.ones(3 * n), np.zeros(n)])
    gains = np.concatenate([np.zeros(n_voters + n_points), masses.ravel(), shares.ravel()])
    is_switch = np.arange(len(gains)) >= n_voters + n_points
    least = np.zeros(len(gains))
    least[n_voters : n_voters + n_points] = -1
    found = milp(
        -_SCALE * gains,
        constraints=LinearConstraint(rows, lower, upper),
        integrality=is_switch,
        bounds=Bounds(least, 1),
        options={"mip_rel_gap": 0, "node_limit": max_nodes},
    )
    if found.x is None:
        raise ValueError(f"the search found no vote within {max_nodes:,} nodes: {found.message}")
    wrong, confident = found.x[is_switch].reshape(2, n) > 0.5
    weights = _polished(labelled @ signs.T, wrong & (masses.ravel() > 0), confident & (shares.ravel() > 0))
    return found.x[:n_voters].clip(0) if weights is None else weights, -found.mip_dual_bound / _SCALE - 1


def _polished(margins: FloatArray, wrong: np.ndarray, confident: np.ndarray) -> FloatArray | None:
    """With the switches fixed, a vertex of the linear program, whose ties are exact."""
    n_voters = margins.shape[1]
    rows = np.block(
        [[margins[wrong], np.zeros((wrong.sum(), 1))], [-margins[confident], np.ones((confident.sum(), 1))]]
    )
    found = linprog(
        np.append(np.zeros(n_voters), -1),
        A_ub=rows,
        b_ub=np.zeros(len(rows)),
        A_eq=[np.append(np.ones(n_voters), 0)],
        b_eq=[1],
        bounds=(0, 1),
        method="highs-ds",
    )
    return found.x[:-1].clip(0) if found.success else None
