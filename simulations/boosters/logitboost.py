"""LogitBoost: Newton's method on the logistic loss."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np

import theory
from simulations.base_classes.base import BaseClass, Learner, TrainingSet
from simulations.boosters.estimator import LogOddsBooster, RandomState, Range
from simulations.boosters.stagewise import (
    LEAST_EDGE,
    NO_USEFUL_VOTER,
    MarginRule,
    StagewiseBooster,
    Step,
)
from simulations.kernels import row_pass
from simulations.kernels.intrinsics import size_key, size_of_key
from theory.arrays import FloatArray

if TYPE_CHECKING:
    from theory.losses.definition import Loss

DIVERGED = "diverged"
MAX_RESPONSE = 1e6
"""A fit beyond this comes from a leaf with almost no weight, and would swamp every other voter."""

_DEEPEST, _LEAST_LOG_WEIGHT = 150.0, -400.0
_BLOCK = 2**13


class LogitBoost(StagewiseBooster, LogOddsBooster):
    """LogitBoost for two classes (Friedman, Hastie and Tibshirani 2000).

    With F = Σα h and p = 1/(1 + exp(−2F)), each round fits the response (y* − p)/(p(1 − p)), y* in {0, 1}, by
    least squares under the Newton weights p(1 − p), and adds half the fit. Its voters are real-valued.

    Parameters
    ----------
    base : BaseClass, optional
        A class that can fit a real response, such as ``Stumps()``, the default, or ``Trees()``.
    n_rounds : int
        The most voters to fit.
    clip : float or None
        The largest size of a response, at least 2. Clipping changes the algorithm: a badly misclassified
        row then loses its pull. None gives the plain Newton step, which stops as "diverged" if a fitted
        value passes a million.
    random_state : int, Generator or RandomState, optional
        Seeds the base class.
    n_jobs : int, optional
        The number of threads, as in `Booster`. It does not change the result.

    Attributes
    ----------
    vote_ : Vote
        The fitted vote.
    alphas_, errors_, normalizers_ : ndarray
        Each round's α, its weighted error ε, and the factor Z by which it multiplied the loss.
    stop_reason_ : str
        Why the fit ended.

    See Also
    --------
    LossBoost : Coordinate descent on the same loss, with ±1 voters.

    References
    ----------
    .. [1] J. Friedman, T. Hastie and R. Tibshirani, "Additive logistic regression: a statistical view of
       boosting", 2000.
    """

    fits_under_newton_weights = True
    _ranges: ClassVar = {"clip": Range(2, 1e12, or_none=True)}
    randomized = False
    _ignores_round_limit = True

    def __init__(
        self,
        base: BaseClass | None = None,
        n_rounds: int = 100,
        clip: float | None = 4.0,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(base, n_rounds, random_state, n_jobs)
        self.clip = clip

    def loss_after(self, rounds: int) -> Loss:
        """The logistic loss, at every round."""
        return theory.loss("logistic")

    def _needs_real_voters(self) -> bool:
        return True

    def _rule(self, sample: TrainingSet, prior: FloatArray) -> NewtonRule:
        clip = math.inf if self.clip is None else float(self.clip)
        return NewtonRule(sample, prior, clip)


class NewtonRule(MarginRule):
    def __init__(self, sample: TrainingSet, prior: FloatArray, clip: float) -> None:
        super().__init__(sample, prior)
        self.clip = clip
        # Unclipped, a lower margin has the same gradient as this one, but a response that could overflow.
        self._floor = -_DEEPEST if clip == math.inf else -math.inf
        self.response, self._odds = np.empty_like(prior), np.empty(_BLOCK)
        columns = (self.margins, self.signs, prior, self.weights, self.response)
        self._blocks = [[each[at : at + _BLOCK] for each in columns] for at in range(0, len(prior), _BLOCK)]
        self.log_loss = self._reweigh(0.0)

    def choose(self, learner: Learner) -> FloatArray:
        return learner.regress(self.response, self.weights)

    def step(self, outputs: FloatArray) -> Step:
        # A large sample waits on memory, so the passes are fused here and blocked below.
        error, size, nearest = _add_half(self.margins, self.signs, outputs, self.weights, self._floor)
        if not LEAST_EDGE < size <= MAX_RESPONSE:
            return Step(0.0, error, 1.0, NO_USEFUL_VOTER if size <= LEAST_EDGE else DIVERGED)
        before, self.log_loss = self.log_loss, self._reweigh(nearest)
        return Step(0.5, error, math.exp(min(self.log_loss - before, 700.0)))

    def _reweigh(self, nearest: float) -> float:
        """Set the weights and the response from the margins, and return the log of the mean loss.

        Everything comes from the odds exp(−2|margin|), since 1 − p rounds to 0 long before they do. They are
        taken relative to the least |margin|, ``nearest``, so a long run cannot make them all underflow.
        """
        shift = max(nearest - _DEEPEST, 0.0)
        scale = math.exp(-2 * (nearest - shift))
        total = linear_loss = curved_loss = 0.0
        for margins, signs, prior, weights, response in self._blocks:
            odds = self._odds[: len(margins)]
            _relative_log_odds(margins, self._floor, nearest, odds)
            np.exp(odds, out=odds)
            mass, linear = _newton_terms(margins, signs, prior, scale, self.clip, odds, weights, response)
            total, linear_loss = total + mass, linear_loss + linear
            curved_loss += np.dot(prior, np.log1p(odds, out=odds))
        self.weights *= 1 / total
        return math.log(linear_loss + curved_loss) if linear_loss else math.log(curved_loss) - 2 * shift


@row_pass
def _add_half(
    margins: FloatArray, signs: FloatArray, outputs: FloatArray, weights: FloatArray, floor: float
) -> tuple[float, float, float]:
    """Returns the voter's error, its largest size, and the least |margin| afterwards."""
    error, largest, nearest = 0.0, 0, size_key(1e300)
    for i in range(len(margins)):
        agreement, weight = signs[i] * outputs[i], weights[i]
        margins[i] += agreement / 2
        error += weight if agreement <= 0 else 0.0
        largest, nearest = max(largest, size_key(agreement)), min(nearest, size_key(max(margins[i], floor)))
    return error, size_of_key(largest), size_of_key(nearest)


@row_pass
def _relative_log_odds(margins: FloatArray, floor: float, nearest: float, out: FloatArray) -> None:
    for i in range(len(margins)):
        out[i] = max(2 * (nearest - abs(max(margins[i], floor))), _LEAST_LOG_WEIGHT)


@row_pass
def _newton_terms(
    margins: FloatArray,
    signs: FloatArray,
    prior: FloatArray,
    scale: float,
    clip: float,
    odds: FloatArray,
    weights: FloatArray,
    response: FloatArray,
) -> tuple[float, float]:
    """Scale ``odds`` in place and fill the last two. Returns the weights' sum and the loss's linear part."""
    total, linear_loss = 0.0, 0.0
    for i in range(len(margins)):
        relative = odds[i]
        against = odds[i] = scale * relative
        weight = weights[i] = prior[i] * relative / (1 + against) ** 2
        total += weight
    for i in range(len(margins)):
        against, inverse = odds[i], 1 / odds[i]
        response[i] = signs[i] * min(1 + (against if margins[i] >= 0 else inverse), clip)
        linear_loss += prior[i] * max(-2 * margins[i], 0.0)
    return total, linear_loss
