"""What every hard instance provides, the adversary that follows its strategy, and the law of the outcome."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binom

from simulations.adversaries.numbered import LABELS, NumberedDistribution, Tally, point_numbers
from simulations.data.distribution import Distribution
from simulations.trials import Trial
from simulations.truth.interval import ErrorInterval
from simulations.votes.vote import Vote
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.capacities.capacity import Capacity
from theory.checks import whole_number
from theory.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Values of the true error and the margin loss: all that can occur, or those of some replicates."""

    error: FloatArray
    margin_loss: FloatArray
    probability: FloatArray | None = None
    """Each outcome's probability, or None for replicates. Those too small for a float are left out."""
    is_floor: bool = False
    """The one outcome is only a floor that the error reaches on every sample."""

    @property
    def masses(self) -> FloatArray:
        """Each outcome's probability, or each replicate's equal share."""
        return np.full(len(self.error), 1 / len(self.error)) if self.probability is None else self.probability

    @property
    def gap(self) -> FloatArray:
        return self.error - self.margin_loss


@dataclass(frozen=True, eq=False)
class Answer:
    """What an adversary's vote does, worked out from counts with no voter built."""

    scores: FloatArray
    """f at each distinct point of the sample."""
    error: float
    weights: FloatArray
    """On distinct voters, adding up to 1."""


class HardInstance(NumberedDistribution):
    """A distribution on numbered points, a class of exactly known VC dimension, and a way to overfit.

    Subclass it as a frozen dataclass. ``InstanceAdversary`` then overfits it.

    See Also
    --------
    HadamardBlocks, FairCoin, UnseenPoints, Memorizing, CouponCollector : The built-in instances.

    Notes
    -----
    The exact law is known for the two coins up to m = 1e9, for `UnseenPoints` up to 30,000 expected draws on
    light points, for `CouponCollector` up to m = 30,000, and for `Memorizing` up to the smaller of d and
    30,000. Past those sizes the last three still give a floor, since m draws hit at most m points.

    Samples, simulations and ``structure()`` hold at most 2²³ points. A vote on sign switches lists up to 2ᵏu
    voters, and 2ᵏu(b + k) may be at most 2²³. A new instance is listed in
    ``simulations/sweeps/spec.py``.
    """

    @property
    @abstractmethod
    def capacity(self) -> Capacity: ...

    @property
    @abstractmethod
    def least_margin(self) -> float:
        """The least |f| of the adversary's vote, whatever the sample."""

    @property
    def theta(self) -> float:
        """The threshold at which the instance is hardest: just under ``least_margin``, as ties count."""
        return self.least_margin * (1 - 1e-4)

    @abstractmethod
    def _members(self) -> Voters:
        """The whole class."""

    @abstractmethod
    def answer(self, tally: Tally) -> Answer:
        """The shortcut: the scores and exact true error of the vote that ``voters`` builds."""

    @abstractmethod
    def voters(self, tally: Tally) -> tuple[Voters, FloatArray]:
        """The adversary's voters and their weights."""

    @abstractmethod
    def _law(self, m: int) -> Outcomes | None: ...

    def law(self, m: int) -> Outcomes | None:
        """The exact law of the outcome at ``theta``, or a floor, or None where only simulation will do."""
        return self._law(whole_number("m", m, 1, 2**53))

    def signs(self) -> NDArray[np.int8]:
        """The class as a ±1 matrix, one voter a row and one point a column."""
        self._check_listable(np.exp(min(self.capacity.log_size or 0, 99)) * self.n_points, "signs")
        members, X = self._members(), np.arange(self.n_points, dtype=float)[:, None]
        signs = np.zeros((len(members), self.n_points))
        for t, row in enumerate(signs):
            members[t : t + 1].add_scores(X, np.ones(1), row)
        return signs.astype(np.int8)

    def simulate(self, m: int, replicates: int, rng: np.random.Generator) -> Outcomes:
        """The outcomes at ``theta`` of independent samples."""
        error, loss = np.empty(replicates), np.empty(replicates)
        for r in range(replicates):
            tally = self.tally(m, rng)
            answer = self.answer(tally)
            error[r], loss[r] = answer.error, tally.margins(answer.scores).loss(self.theta)
        return Outcomes(error, loss)


def hard_instance(distribution: object) -> HardInstance:
    if not isinstance(distribution, HardInstance):
        raise ValueError(
            f"this needs a hard instance, such as HadamardBlocks(), not {distribution!r:.80}. "
            "SearchAdversary takes any small finite distribution"
        )
    return distribution


def as_trial(
    answer: Answer, tally: Tally, capacity: Capacity, test_size: int, rng: np.random.Generator
) -> Trial:
    """The mistakes on fresh points are binomial, so they too are drawn as a count."""
    error = min(answer.error, 1.0)
    return Trial(
        Evidence(tally.margins(answer.scores), capacity, weights=answer.weights),
        ErrorInterval(error, error, "exact"),
        rng.binomial(test_size, error) / test_size if test_size else None,
        len(answer.weights),
    )


@dataclass(frozen=True)
class InstanceAdversary:
    """Overfits a hard instance as badly as its class allows. Give it to a sweep as the booster.

    See Also
    --------
    SearchAdversary : For any small class and distribution.

    Examples
    --------
    >>> from simulations import HadamardBlocks
    >>> hard = HadamardBlocks(blocks=4, block_size=16)
    >>> X, y = hard.sample(4000, seed=0)
    >>> vote = InstanceAdversary().vote(hard, X, y)
    >>> bool(abs(vote.margins(X, y)).min() > hard.theta)
    True
    """

    def vote(self, distribution: HardInstance, X: ArrayLike, y: ArrayLike) -> Vote:
        """The adversary's vote on a sample, with every voter written out."""
        instance = hard_instance(distribution)
        voters, weights = instance.voters(Tally.of(point_numbers(X, instance.n_points), y))
        return Vote(voters, weights, LABELS, instance.capacity, instance.encode)

    def trial(self, distribution: Distribution, m: int, test_size: int, rng: np.random.Generator) -> Trial:
        """The margins and exact true error of that vote on a sample drawn as counts."""
        instance = hard_instance(distribution)
        tally = instance.tally(m, rng)
        return as_trial(instance.answer(tally), tally, instance.capacity, test_size, rng)


MAX_HITS = 30_000
"""The longest recursion, in draws that land on the n points."""
_NEGLIGIBLE = 1e-307


def unseen_law(n: int, m: int, error: Callable[[IntArray], FloatArray], mass: float = 1.0) -> Outcomes | None:
    """The outcomes of a vote with no margin loss, whose ``error`` rises with the number of unseen points.

    Past the size of the exact law there is still a floor, since m draws see at most m points.
    """
    if exact := n and seen_law(n, m, mass):
        seen, probability = exact
        return Outcomes(error(n - seen), np.zeros(len(seen)), probability)
    return Outcomes(error(np.array([n - m])), np.zeros(1), np.ones(1), is_floor=True) if m < n else None


@lru_cache(maxsize=256)
def seen_law(n: int, m: int, mass: float = 1.0) -> tuple[IntArray, FloatArray] | None:
    """The possible numbers of points seen in m draws, and their probabilities, if the points share ``mass``.

    Every term is positive, so far tails keep their digits. Returns None past ``MAX_HITS``.
    """
    if m * mass > MAX_HITS:
        return None
    most_hits = min(m, int(m * mass + 40 * np.sqrt(m * mass) + 500))  # Bernstein: more is below 1e-307.
    hit_law = binom.pmf(np.arange(most_hits + 1), m, mass)
    size = min(n, most_hits) + 1
    repeat = np.arange(size) / n
    fresh = (n - np.arange(size)) / n
    given_hits, total = np.zeros(size + 1), np.zeros(size + 1)
    given_hits[0], low, high = 1.0, 0, 1
    for hits, probability in enumerate(hit_law):
        if hits:
            moved = given_hits[low:high] * fresh[low:high]
            given_hits[low:high] *= repeat[low:high]
            given_hits[low + 1 : high + 1] += moved
            high += high < size and given_hits[high] > _NEGLIGIBLE
            low += given_hits[low] < _NEGLIGIBLE
        if probability:
            total[low:high] += probability * given_hits[low:high]
    seen = np.flatnonzero(total)
    return seen, total[seen]
