"""LPBoost, and the optimal margin that it gives."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from simulations.base_classes.base import BaseClass, Learner, TrainingSet
from simulations.boosters.estimator import MAX_ROUNDS, Booster, NoVote, RandomState, Range, starting_weights
from simulations.boosters.margin_program import ColumnGeneration
from simulations.boosters.margin_solvers import ACCURACY
from simulations.boosters.stagewise import LEAST_EDGE, NO_USEFUL_VOTER, ROUND_LIMIT
from simulations.votes.vote import Vote
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.checks import whole_number

OPTIMAL = "optimal"


class LPBoost(Booster):
    """LPBoost for two classes: the vote that maximizes ρ − mean(ξ)/ν, where each margin is at least ρ − ξ.

    Each round adds a voter. All the weights are solved for again after each of the first rounds, then
    after batches, and after the last. So many end at 0, and the first voters of the vote are not an earlier
    model. `vote_after` gives that. On a large program the solves along the way are rough, but the last is
    always exact.

    Parameters
    ----------
    base : BaseClass, optional
        The family of voters. None means ``Stumps()``. The optimum is over the whole class only if its
        learner is exact, as those of stumps, intervals and finite classes are and that of trees is not.
    n_rounds : int
        The most voters to fit.
    nu : float
        The largest share of the sample that may have a margin below ρ. 0 maximizes the least margin. If no
        vote separates the sample, that optimum is at most 0 and may tie on most rows. That raises ``NoVote``,
        and a fit that the round limit stops at such a vote warns.
    tol : float
        How far below the optimum the fit may stop.
    random_state : int, Generator or RandomState, optional
        Seeds the base class.
    n_jobs : int, optional
        The number of threads, as in `Booster`. It does not change the result.

    Attributes
    ----------
    objective_ : float
        The objective of the fitted vote. With ``nu=0`` it is the least margin.
    least_edge_ : float
        The least edge seen. With an exact learner no vote of the class has a larger objective.
    errors_ : ndarray
        Each voter's error under the weights with which it was found.
    stop_reason_ : str
        "optimal" or "round limit".

    See Also
    --------
    optimal_margin : The hard-margin optimum alone.

    References
    ----------
    .. [1] A. Demiriz, K. P. Bennett and J. Shawe-Taylor, "Linear programming boosting via column
       generation", 2002.
    """

    randomized = False
    _ranges: ClassVar = {"nu": Range(0, 1), "tol": Range(1e-8, 1)}

    def __init__(
        self,
        base: BaseClass | None = None,
        n_rounds: int = 2000,
        nu: float = 0.0,
        tol: float = 1e-7,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(base, n_rounds, random_state, n_jobs)
        self.nu = nu
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the vote. A sample with one class or no useful voter raises ``NoVote``, a ValueError."""
        super().fit(X, y, sample_weight)
        self.vote_ = replace(self.vote_, unstaged_reason="LPBoost weighs all its voters anew each round")
        return self

    def vote_after(self, rounds: int) -> Vote:
        """The vote as it stood after that many rounds: the latest solve's, which may have been rough."""
        rounds = whole_number("rounds", rounds, 1, self._vote.n_rounds)
        return replace(self.vote_, voters=self.vote_.voters[:rounds], weights=self._alphas_after(rounds))

    def weights_after(
        self, rounds: int, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> FloatArray:
        """The rows' weights in the dual program after that many rounds. 0 gives the starting ones."""
        rounds = whole_number("rounds", rounds, 0, self._vote.n_rounds)
        margins = self.vote_after(max(rounds, 1)).margins(X, y)
        weights = starting_weights(sample_weight, len(margins))
        kept, solution = np.flatnonzero(weights), self._solutions[max(rounds, 1) - 1]
        if (
            len(kept) != self._n_rows
            or abs(solution.weights @ margins[kept[solution.rows]] - solution.edge) > 1e-6
        ):
            raise ValueError("a round's weights need the X, y and sample_weight that fit was given")
        if rounds:
            weights[:] = 0
            weights[kept[solution.rows]] = solution.weights / solution.weights.sum()
        return weights

    def _combine(
        self, learner: Learner, sample: TrainingSet, prior: FloatArray, rng: np.random.Generator
    ) -> tuple[Voters, FloatArray]:
        nu, tol = float(self.nu), float(self.tol)
        caps = prior / np.maximum(nu, prior)
        base = self._base()

        def new_scout(rows: IntArray) -> Learner:
            return base.learner(replace(sample, X=sample.X[rows], codes=sample.codes[rows]), rng)

        generation = ColumnGeneration(learner, sample.signs, prior, caps, round(self.n_rounds), tol)
        optimal = generation.run(new_scout if base.exact_search else None)
        self._solutions, self.errors_, self._n_rows = (
            generation.solutions,
            np.array(generation.errors),
            len(prior),
        )
        self.objective_, self.least_edge_ = (float(self._solutions[-1].value), generation.least_edge)
        self.stop_reason_ = OPTIMAL if optimal else ROUND_LIMIT
        voters, _ = learner.voters()
        alphas, scores = self._alphas_after(len(self._solutions)), np.zeros(len(prior))
        voters.add_scores(sample.X, alphas, scores)
        tied = np.average(np.abs(scores) <= ACCURACY, weights=prior / prior.max())
        self._check_useful(learner, float(tied))
        return voters, alphas

    def _check_useful(self, learner: Learner, tied: float) -> None:
        if 1 - 2 * self.errors_[0] <= LEAST_EDGE:
            raise NoVote(
                NO_USEFUL_VOTER,
                f"the best of {learner.capacity.description} has weighted error {self.errors_[0]:.4g}",
            )
        if tied > 0.5:
            detail = f"{self!r} ties on most rows. Raise nu, the share of rows that it may give up"
            if self.stop_reason_ == OPTIMAL:
                raise NoVote(NO_USEFUL_VOTER, detail)
            warnings.warn(f"{detail}, or n_rounds", ConvergenceWarning, stacklevel=5)

    def _alphas_after(self, rounds: int) -> FloatArray:
        solution, alphas = self._solutions[rounds - 1], np.zeros(rounds)
        alphas[solution.voters] = solution.alphas
        return alphas


class _AnyOptimum(LPBoost):
    def _check_useful(self, learner: Learner, tied: float) -> None:
        """A sample with no useful voter has an optimal margin too."""


def optimal_margin(X: ArrayLike, y: ArrayLike, base: BaseClass | None = None) -> float:
    """The largest least margin that any vote of the base class has on a sample, to within 1e-7.

    With trees, whose learner is greedy, it is a margin that some vote reaches, and the optimum may be larger.

    Parameters
    ----------
    X : array-like or DataFrame of shape (m, p)
        The sample's features.
    y : array-like of shape (m,)
        Its labels, of two classes.
    base : BaseClass, optional
        The family of voters. None means ``Stumps()``.

    Returns
    -------
    float
        The margin, which is at most 0 if no vote separates the sample.

    See Also
    --------
    LPBoost : The vote that reaches it.

    Examples
    --------
    >>> round(optimal_margin([[1], [2], [3]], [1, -1, 1]), 6)
    0.333333
    """
    return _AnyOptimum(base, n_rounds=MAX_ROUNDS, random_state=0).fit(X, y).objective_
