"""Coordinate descent on any loss of the margin."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.optimize import brentq

import theory
from simulations.base_classes.base import BaseClass, TrainingSet
from simulations.boosters.estimator import RandomState, Range
from simulations.boosters.stagewise import (
    LEAST_EDGE,
    NO_USEFUL_VOTER,
    NO_WEIGHT_LEFT,
    PERFECT_VOTER,
    MarginRule,
    StagewiseBooster,
    Step,
)
from simulations.kernels import kernel, row_pass
from simulations.kernels.intrinsics import size_key
from theory.arrays import FloatArray

if TYPE_CHECKING:
    from sympy import Expr

    from theory.losses.definition import Loss

NO_DESCENT = "no descent"

_LEAST_TOTAL = 1e-250
_TOLERANCE = 1e-10
_BLOCK = 12_000
_MOST_INTERPOLATIONS = 7
_INFINITE = size_key(math.inf)


class LossBoost(StagewiseBooster):
    """Boost two classes on a loss φ of your own.

    Each round weighs a row by −φ′(u) at its margin u = y Σα h, finds the best ±1 voter, and steps to where
    the mean loss first stops falling. With the exponential loss it is AdaBoost. It stops with "no descent"
    when the best voter cannot lower the loss, which can happen at a corner such as the hinge's, and with
    "no weight left" when the loss is flat at every row. A weight that is even in u, as that of 1 − tanh(u)
    is, stays equal on all rows, so the first voter is repeated: shift such a loss, as in 1 − tanh(u + 1).

    Parameters
    ----------
    base : BaseClass, optional
        The family of voters. None means ``Stumps()``.
    n_rounds : int
        The most voters to fit.
    loss : str, sympy expression or theory.Loss
        A name that ``theory.loss`` knows, or a formula in u such as "1/(1 + exp(2u))^2". It need not be
        convex, but must never rise with the margin.
    max_step : float
        The largest α. A bounded loss may fall for ever along a voter, and then needs a small one.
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
    theory.loss : Name or write a loss, and analyse it.

    References
    ----------
    .. [1] L. Mason, J. Baxter, P. Bartlett and M. Frean, "Boosting algorithms as gradient descent", 1999.
    """

    _ranges: ClassVar = {"max_step": Range(1e-6, 1e6)}
    randomized = False
    _ignores_round_limit = True

    def __init__(
        self,
        base: BaseClass | None = None,
        n_rounds: int = 100,
        loss: str | Expr | Loss = "logistic",
        max_step: float = 10.0,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(base, n_rounds, random_state, n_jobs)
        self.loss = loss
        self.max_step = max_step

    def loss_after(self, rounds: int) -> Loss:
        """The loss, which is the same at every round."""
        return theory.loss(self.loss)

    def check_parameters(self) -> None:
        """Also refuse a loss that gives no weight at the margin 0, where every row starts."""
        super().check_parameters()
        loss = theory.loss(self.loss)
        _check_weights(loss, np.zeros(1))
        if loss.weight_at(0.0) < _LEAST_TOTAL:
            raise ValueError(f"{loss!r} is flat at the margin u = 0, so boosting cannot start")

    def _rule(self, sample: TrainingSet, prior: FloatArray) -> DescentRule:
        return DescentRule(sample, prior, theory.loss(self.loss), float(self.max_step))


class DescentRule(MarginRule):
    def __init__(self, sample: TrainingSet, prior: FloatArray, loss: Loss, max_step: float) -> None:
        super().__init__(sample, prior)
        self._line, self._step_per_edge = _Line(loss, self.margins, prior, max_step), 0.5
        with np.errstate(all="ignore"):
            self._mean_loss = self._line.mean_loss(0.0)
        self._reweigh()

    @np.errstate(all="ignore")
    def step(self, outputs: FloatArray) -> Step:
        line = self._line
        error, correlation, n_missed = line.aim(self.signs, outputs, self.weights)
        edge = 1 - 2 * error
        if edge <= LEAST_EDGE:
            return Step(0.0, error, 1.0, NO_USEFUL_VOTER)
        if n_missed == 0:
            return Step(math.inf, 0.0, 0.0, PERFECT_VOTER)
        first_descent = line.total * correlation
        alpha = line.interpolated_minimum(self._step_per_edge * edge, first_descent)
        if alpha is None:
            alpha = line.bracketed_minimum(edge / 2)
        before, after = self._mean_loss, line.mean_loss(alpha)
        if not after < before - 1e-15 * abs(before):
            return Step(0.0, error, 1.0, NO_DESCENT)
        self.margins[:] = line.margins
        self._mean_loss, self._step_per_edge = after, min(alpha / edge, 2.0)
        normalizer = after / before if before else 1.0
        return Step(alpha, error, normalizer, None if self._reweigh() else NO_WEIGHT_LEFT)

    def _reweigh(self) -> bool:
        """Take the weights from where the line search ended, and return whether any is left."""
        line = self._line
        if line.suspect:
            _check_weights(line.loss, self.margins)
        if line.total < _LEAST_TOTAL:
            return False
        np.multiply(line.weights, 1 / line.total, out=self.weights)
        return True


class _Line:
    """The mean loss along one voter from the margins ``start``, which the rule moves in place.

    ``margins``, ``weights`` and ``total`` are those of the latest step tried, on which a search ends. The
    rows are taken in blocks, so that the formula's temporary arrays stay in the cache.
    """

    def __init__(self, loss: Loss, start: FloatArray, prior: FloatArray, max_step: float) -> None:
        from theory.losses.definition import in_floats

        self.loss, self._max_step = loss, max_step
        self._value, self._slope = in_floats(loss.expr), in_floats(loss.weight)
        self.agreement, self.margins, self.weights = np.zeros((3, len(prior)))
        self.total, self.suspect, self._alpha = 0.0, False, math.nan
        columns = (start, self.agreement, prior, self.margins, self.weights)
        self._blocks = [[each[at : at + _BLOCK] for each in columns] for at in range(0, len(prior), _BLOCK)]

    def aim(self, signs: FloatArray, outputs: FloatArray, weights: FloatArray) -> tuple[float, float, int]:
        """Turn to a voter. Returns its error, its weighted agreement, and how many rows it misses."""
        self._alpha = math.nan
        return _agree(signs, outputs, weights, self.agreement)

    def descent(self, alpha: float) -> float:
        """How fast the mean loss is falling after that step."""
        self._alpha, self.total, self.suspect, descent = alpha, 0.0, False, 0.0
        for start, agreement, prior, margins, weights in self._blocks:
            _shift(start, agreement, alpha, margins)
            pull, total, n_negative, overflowed = _weigh(self._slope(margins), prior, agreement, weights)
            if overflowed:
                pull, total, n_negative, _ = _weigh(self.loss.weight_at(margins), prior, agreement, weights)
            descent, self.total = descent + pull, self.total + total
            self.suspect |= n_negative > 0 or math.isinf(total)
        return descent

    def mean_loss(self, alpha: float) -> float:
        if alpha != self._alpha:
            self.descent(alpha)
        mean = 0.0
        for _, _, prior, margins, _ in self._blocks:
            part, overflowed = _average(self._value(margins), prior)
            mean += _average(self.loss.at(margins), prior)[0] if overflowed else part
        return mean

    def interpolated_minimum(self, guess: float, first_descent: float) -> float | None:
        """Inverse interpolation from a good guess. None unless the loss is smooth and curves up there."""
        descents, estimates, alpha = [first_descent], [0.0], min(guess, self._max_step)
        for _ in range(_MOST_INTERPOLATIONS):
            descent = self.descent(alpha)
            if descent in descents or (descent - descents[-1]) * (alpha - estimates[-1]) >= 0 or not descent:
                return None
            # Neville's scheme: each estimate interpolates its own point and all the later ones.
            descents.append(descent)
            estimates.append(alpha)
            for k in reversed(range(len(descents) - 1)):
                estimates[k] = (descents[k] * estimates[k + 1] - descent * estimates[k]) / (
                    descents[k] - descent
                )
            if abs(estimates[0] - alpha) <= _TOLERANCE * alpha:
                return alpha
            if not 0 < estimates[0] <= min(2 * alpha, self._max_step):
                return None
            alpha = estimates[0]
        return None

    def bracketed_minimum(self, short: float) -> float:
        """Starting short and doubling finds the nearest minimum of a loss that has several, or corners."""
        descent = cache(self.descent)  # brentq asks again for the ends of its bracket.
        near, far = 0.0, min(short, self._max_step)
        while descent(far) > 0:
            if far == self._max_step:
                return far
            near, far = far, min(2 * far, self._max_step)
        return float(brentq(descent, near, far, xtol=1e-14, rtol=_TOLERANCE, maxiter=500))


def _check_weights(loss: Loss, margins: FloatArray) -> None:
    weights = loss.weight_at(margins)
    least, most = weights.min(), weights.max()
    # Round-off can take a weight such as 1 − tanh²(u) just below 0.
    if least < -1e-14 * max(most, 1.0) or math.isinf(most):
        worst = weights.argmin() if least < 0 else weights.argmax()
        raise ValueError(
            f"{loss!r} has the weight {weights[worst]:.3g} at u = {margins[worst]:.3g}, "
            "but boosting needs a finite weight of at least 0: flatten the loss, as in max(0, 1 - u)^2"
        )


@kernel
def _shift(margins: FloatArray, agreement: FloatArray, alpha: float, out: FloatArray) -> None:
    for i in range(len(margins)):
        out[i] = margins[i] + alpha * agreement[i]


@row_pass
def _agree(
    signs: FloatArray, outputs: FloatArray, weights: FloatArray, agreement: FloatArray
) -> tuple[float, float, int]:
    error, correlation, n_missed = 0.0, 0.0, 0
    for i in range(len(signs)):
        weight, value = weights[i], signs[i] * outputs[i]
        agreement[i], correlation = value, correlation + weight * value
        error, n_missed = error + (weight if value <= 0 else 0.0), n_missed + (value <= 0)
    return error, correlation, n_missed


@row_pass
def _weigh(
    slopes: FloatArray, prior: FloatArray, agreement: FloatArray, weights: FloatArray
) -> tuple[float, float, int, bool]:
    """Fill ``weights`` from −φ′. Returns the descent, their sum, how many were below 0, and any overflow."""
    descent, total, n_negative, most = 0.0, 0.0, 0, 0
    for i in range(len(slopes)):
        weight, most = prior[i] * slopes[i], max(most, size_key(slopes[i]))
        descent += weight * agreement[i]
        n_negative += slopes[i] < 0
        weights[i] = weight = weight if weight > 0 else 0.0
        total += weight
    return descent, total, n_negative, most >= _INFINITE


@row_pass
def _average(values: FloatArray, prior: FloatArray) -> tuple[float, bool]:
    """And whether any value overflowed."""
    mean, most = 0.0, 0
    for i in range(len(values)):
        mean, most = mean + prior[i] * values[i], max(most, size_key(values[i]))
    return mean, most >= _INFINITE
