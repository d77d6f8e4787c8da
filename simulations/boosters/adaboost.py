"""AdaBoost, as the textbooks give it, with a compiled round and a compiled loop for stumps."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

import theory
from simulations.base_classes.base import BaseClass, Learner, TrainingSet
from simulations.base_classes.stump_search.binning import add_rows, clear
from simulations.base_classes.stump_search.splitting import FOUND, TOLERANCE, StumpWorkspace, best_stump
from simulations.base_classes.stumps import StumpLearner
from simulations.boosters.estimator import LogOddsBooster, RandomState
from simulations.boosters.progress import report_rounds
from simulations.boosters.stagewise import (
    NO_USEFUL_VOTER,
    PERFECT_VOTER,
    Rounds,
    Rule,
    StagewiseBooster,
    Step,
)
from simulations.kernels import inlined, kernel, summing_kernel
from simulations.kernels.threads import Team, block_count, current_team, portion, rows_of, shared
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.checks import look_up

if TYPE_CHECKING:
    from theory.losses.definition import Loss

_TAKES_MANY_CLASSES = {"discrete": True, "SAMME": True, "M1": True, "real": False}
_STEP = np.dtype([("alpha", float), ("error", float), ("normalizer", float)])
_WORK_A_CALL = 2 * 10**9
"""About a second's worth, since compiled code does not hear Ctrl-C."""

# Weights are rescaled with no exp. Once their ratios may have moved by e^200 they are recomputed from their
# logs, and any below e^-450 is held at 0: it can neither matter nor turn subnormal before the next time.
_SPAN, _NEGLIGIBLE, _TRUSTED_ERROR = 200.0, -450.0, 1e-80


class AdaBoost(StagewiseBooster, LogOddsBooster):
    """AdaBoost: α = ½ ln((1 − ε)/ε), and each row's weight is multiplied by exp(−α y h(x)) / Z.

    Parameters
    ----------
    base : BaseClass, optional
        The family of voters. None means ``Stumps()``.
    n_rounds : int
        The most rounds. A perfect voter, or none that beats guessing, ends the run sooner.
    algorithm : {"discrete", "SAMME", "M1", "real"}
        The first three are the same on two classes. With K classes "M1" needs ε < ½ in every round, while
        "SAMME" adds ½ ln(K − 1) to α and needs only ε < 1 − 1/K; "discrete" then means SAMME. "real" is for
        two classes: each leaf says ½ ln(W₊/W₋), smoothed, and α is the voter's largest absolute leaf.
    random_state : int, Generator or RandomState, optional
        Seeds a base class that draws. AdaBoost itself draws nothing.
    n_jobs : int, optional
        The number of threads, as in `Booster`. It does not change the result.

    Attributes
    ----------
    vote_ : Vote
        The fitted vote.
    alphas_, errors_, normalizers_ : ndarray
        Each round's α, ε and Z. A perfect voter's infinite α is stored as 2⁶⁰ times all the others.
    stop_reason_ : {"round limit", "perfect voter", "no useful voter"}
        Why the fit ended.

    See Also
    --------
    LogitBoost : Newton's method on the logistic loss.
    ArcGV : A shorter step, which drives the least margin up.

    Notes
    -----
    On two classes the mean exponential loss is the product of ``normalizers_``. The logarithms of tiny
    weights are kept too, so a run of 100,000 rounds is stable, and a voter that errs only on a row whose
    weight has underflowed is not taken for a perfect one.

    References
    ----------
    .. [1] Y. Freund and R. E. Schapire, "A decision-theoretic generalization of on-line learning and an
       application to boosting", 1997.
    .. [2] R. E. Schapire and Y. Singer, "Improved boosting algorithms using confidence-rated predictions",
       1999.
    .. [3] J. Zhu, H. Zou, S. Rosset and T. Hastie, "Multi-class AdaBoost", 2009.

    Examples
    --------
    >>> model = AdaBoost(n_rounds=1).fit([[1], [2], [3], [4], [5]], [1, 1, -1, -1, 1])
    >>> model.errors_, model.normalizers_
    (array([0.2]), array([0.8]))
    """

    randomized = False
    _ignores_round_limit = True

    def __init__(
        self,
        base: BaseClass | None = None,
        n_rounds: int = 100,
        algorithm: str = "discrete",
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(base, n_rounds, random_state, n_jobs)
        self.algorithm = algorithm

    def loss_after(self, rounds: int) -> Loss:
        """The exponential loss, at every round."""
        return theory.loss("exponential")

    def _takes_many_classes(self) -> bool:
        return look_up("algorithm", str(self.algorithm), _TAKES_MANY_CLASSES)

    def _needs_real_voters(self) -> bool:
        return not self._takes_many_classes()  # Which refuses an unknown algorithm.

    def _combine(
        self, learner: Learner, sample: TrainingSet, prior: FloatArray, rng: np.random.Generator
    ) -> tuple[Voters, FloatArray]:
        return super()._combine(learner, *learner.merge_rows(sample, prior), rng)

    def _rule(self, sample: TrainingSet, prior: FloatArray) -> Rule:
        if self._needs_real_voters():
            return _RealRule(sample, prior)
        return _DiscreteRule(sample, prior, 1 if self.algorithm == "M1" else sample.n_classes - 1)


class _DiscreteRule(Rule):
    def __init__(self, sample: TrainingSet, prior: FloatArray, rivals: int) -> None:
        self.weights, self._sample = prior, sample
        wrong = np.empty(len(prior), dtype=bool)
        sums, tiny = np.empty((block_count(len(prior)), 2)), prior.min() <= math.exp(_NEGLIGIBLE)
        logs, logged = np.log(prior) if tiny else np.empty(len(prior)), np.array([tiny])
        self._state = Weighting(prior, logs, logged, wrong, np.zeros(1), float(rivals), sums, current_team())

    @cached_property
    def _labels(self) -> FloatArray:
        return self._sample.signs if self._sample.n_classes == 2 else self._sample.codes.astype(float)

    def step(self, outputs: FloatArray) -> Step:
        alpha, error, normalizer = _weigh_voter(self._state, outputs, self._labels)
        return Step(alpha, error, normalizer, _stop(alpha))

    def run(self, learner: Learner, n_rounds: int) -> Rounds:
        if not isinstance(learner, StumpLearner):
            return super().run(learner, n_rounds)
        # A round on stumps takes less time than a call from Python does.
        search = learner.search._replace(layers=learner.search.layers._replace(masses=self.weights[None]))
        found, steps = np.empty(n_rounds, FOUND), np.empty(n_rounds, _STEP)
        sizes, drift = np.bincount(self._sample.codes), np.empty(self._sample.n_classes)
        hits = np.empty((len(search.binned.team), 2), np.int64)
        n, stride = 0, 1 + _WORK_A_CALL // (search.binned.order.size + search.histogram.mass.size)
        while n == 0 or (n < n_rounds and not ends_boosting(steps["alpha"][n - 1])):
            rounds = slice(n, n + stride)
            n += boost_stumps(
                search, learner.criterion, self._state, sizes, drift, hits, found[rounds], steps[rounds]
            )
            report_rounds(n, n_rounds)
        learner.keep(found[:n])
        alphas, errors, normalizers = (steps[name][:n].copy() for name in ("alpha", "error", "normalizer"))
        return Rounds(alphas, errors, normalizers, _stop(alphas[-1]))


def _stop(alpha: float) -> str | None:
    if not ends_boosting(alpha):
        return None
    return PERFECT_VOTER if alpha else NO_USEFUL_VOTER


class _RealRule(Rule):
    """Schapire and Singer's confidence-rated rule, in which a voter's own size is its weight."""

    def __init__(self, sample: TrainingSet, prior: FloatArray) -> None:
        self.weights, self._signs, self._logs = prior, sample.signs, np.log(prior)

    def choose(self, learner: Learner) -> FloatArray:
        return learner.rate(self.weights)

    def step(self, outputs: FloatArray) -> Step:
        agreement = self._signs * outputs
        error = float(self.weights @ (agreement <= 0))
        if np.abs(agreement).max() < 1e-9:
            return Step(0.0, min(error, 0.5), 1.0, NO_USEFUL_VOTER)
        if agreement.min() > 0:
            return Step(math.inf, 0.0, 0.0, PERFECT_VOTER)
        self._logs -= agreement
        self.weights = np.exp(self._logs)
        normalizer = float(self.weights.sum())
        self.weights /= normalizer
        self._logs -= math.log(normalizer)
        return Step(1.0, error, normalizer)


class Weighting(NamedTuple):
    """AdaBoost's state."""

    weights: FloatArray
    logs: FloatArray
    """The weights' logarithms up to a constant, which cannot underflow."""
    logged: NDArray[np.bool_]
    """One flag: whether ``logs`` is up to date, as it must be while any weight is too small to trust."""
    wrong: NDArray[np.bool_]
    """Where the latest voter errs."""
    spent: FloatArray
    """One number: Σ 2α since the weights were recomputed."""
    rivals: float
    """K − 1 for SAMME, and otherwise 1. A useful voter has an error below rivals / (rivals + 1)."""
    sums: FloatArray
    """The wrong and the right weight in each block of rows."""
    team: Team


@kernel
def _weigh_voter(state: Weighting, outputs: FloatArray, labels: FloatArray) -> tuple[float, float, float]:
    _compare(state.team, (outputs, labels, state.wrong))
    return reweight(state)


@shared
def _compare(
    piece: int, pieces: int, outputs: FloatArray, labels: FloatArray, wrong: NDArray[np.bool_]
) -> None:
    start, stop = rows_of(len(wrong), piece, pieces)
    for i in range(np.uint64(start), np.uint64(stop)):
        wrong[i] = outputs[i] != labels[i]


@kernel
def reweight(state: Weighting) -> tuple[float, float, float]:
    """Return α, ε and Z, and move the weights on. α is ∞ for a perfect voter and 0 for a useless one."""
    weights, logs, logged, wrong, spent, rivals, sums, team = state
    # Summing afresh each round keeps round-off in the normalizer from building up.
    _sum_blocks(team, (weights, wrong, sums))
    wrong_mass = right_mass = 0.0
    for block in range(len(sums)):
        wrong_mass, right_mass = wrong_mass + sums[block, 0], right_mass + sums[block, 1]
    error = wrong_mass / (wrong_mass + right_mass)
    if error >= rivals / (rivals + 1) - TOLERANCE:
        return 0.0, error, 1.0
    step = math.log(rivals * right_mass / wrong_mass)
    renews = error <= _TRUSTED_ERROR or spent[0] + step > _SPAN
    if renews and not logged[0]:
        logged[0] = True
        for i in range(len(weights)):
            logs[i] = math.log(weights[i])
    if error <= _TRUSTED_ERROR:
        step = math.log(rivals) + _log_mass(logs, wrong, False) - _log_mass(logs, wrong, True)
        if step == math.inf:
            return math.inf, 0.0, 0.0
        error = rivals * math.exp(-step)
    up, down = rivals / (rivals + 1) / wrong_mass, 1 / (rivals + 1) / right_mass
    _rescale(team, (weights, logs[: len(logs) * logged[0]], wrong, up, down, step))
    spent[0] += step
    if renews:
        total, logged[0] = _log_mass(logs, wrong, False) + math.log(rivals + 1), False
        for i in range(len(weights)):
            logs[i] -= total
            weights[i] = math.exp(logs[i]) if logs[i] > _NEGLIGIBLE else 0.0
            logged[0] |= logs[i] <= _NEGLIGIBLE
        spent[0] = 0.0
    return step / 2, error, (rivals + 1) * (1 - error) * math.exp(-step / 2)


@shared
def _rescale(
    piece: int,
    pieces: int,
    weights: FloatArray,
    logs: FloatArray,
    wrong: NDArray[np.bool_],
    up: float,
    down: float,
    step: float,
) -> None:
    start, stop = rows_of(len(weights), piece, pieces)
    for i in range(np.uint64(start), np.uint64(stop)):
        weights[i] *= up if wrong[i] else down
    for i in range(np.uint64(start), np.uint64(min(stop, len(logs)))):
        logs[i] += step if wrong[i] else 0.0


@inlined
def ends_boosting(alpha: float) -> bool:
    return alpha == 0 or alpha == math.inf


@kernel
def boost_stumps(
    search: StumpWorkspace,
    criterion: int,
    state: Weighting,
    sizes: IntArray,
    drift: FloatArray,
    hits: IntArray,
    found: NDArray[np.void],
    steps: NDArray[np.void],
) -> int:
    """Fill a record of ``found`` and ``steps`` for each round, and return how many rounds there were.

    ``state.weights`` must be the search's own masses, and ``sizes`` counts each class's rows.

    A round multiplies a class's wrong rows by one factor and its right rows by another, so its histogram is
    scaled as the more numerous are, and only the fewer are added again.
    """
    binned, histogram, labels, wrong = search.binned, search.histogram, search.layers.channels[0], state.wrong
    mass, stale = histogram.mass, True
    for t in range(len(found)):
        if stale:
            clear(histogram)
        add_rows(binned, histogram, labels, wrong, state.weights)
        j, place, on_left, on_right = best_stump(search, criterion, 0.0)
        stump, step = found[t], steps[t]
        stump["column"], stump["place"], stump["on_left"], stump["on_right"] = j, place, on_left, on_right
        leaves = np.uint16(on_left), np.uint16(on_right)
        _mark_wrong(binned.team, (labels, search.goes_left, leaves, wrong, hits))
        for piece in range(1, len(hits)):
            hits[0, 0], hits[0, 1] = hits[0, 0] + hits[piece, 0], hits[0, 1] + hits[piece, 1]
        alpha, error, normalizer = reweight(state)
        step["alpha"], step["error"], step["normalizer"] = alpha, error, normalizer
        if ends_boosting(alpha):
            return t + 1
        up, down = state.rivals / (state.rivals + 1) / error, 1 / (state.rivals + 1) / (1 - error)
        fresh, stale = stale, state.spent[0] == 0
        for c in range(len(mass)):
            n_right = hits[0, 0] if c == on_left else hits[0, 1] if c == on_right else 0
            few_are_wrong = 2 * n_right > sizes[c]
            many, few = (down, up) if few_are_wrong else (up, down)
            histogram.factors[c] = 1 - many / few if n_right else 0.0
            histogram.spared[c] = not few_are_wrong
            # Scaling magnifies earlier round-off, which must stay well inside the tolerance for ties.
            drift[c] = many * (2.0**-53 + (0.0 if fresh else drift[c]))
            stale |= drift[c] > 0.2 * TOLERANCE * error
            for b in range(mass.shape[1]):
                mass[c, b] *= many
    return len(found)


@shared
def _mark_wrong(
    piece: int,
    pieces: int,
    labels: NDArray[np.uint16],
    goes_left: NDArray[np.bool_],
    leaves: tuple[np.uint16, np.uint16],
    wrong: NDArray[np.bool_],
    hits: IntArray,
) -> None:
    """Also counts how many rows of each leaf's class are right."""
    (on_left, on_right), (start, stop) = leaves, rows_of(len(labels), piece, pieces)
    left_hits = right_hits = np.uint32(0)
    for i in range(np.uint64(start), np.uint64(stop)):
        label = labels[i]
        hit = label == (on_left if goes_left[i] else on_right)
        wrong[i] = not hit
        left_hits = np.uint32(left_hits + np.uint32(hit & (label == on_left)))
        right_hits = np.uint32(right_hits + np.uint32(hit & (label == on_right)))
    hits[piece, 0], hits[piece, 1] = left_hits, right_hits


@shared
def _sum_blocks(
    piece: int, pieces: int, weights: FloatArray, wrong: NDArray[np.bool_], sums: FloatArray
) -> None:
    for block in range(*portion(len(sums), piece, pieces)):
        start, stop = rows_of(len(weights), block, len(sums))
        sums[block, 0], sums[block, 1] = _masses(weights[start:stop], wrong[start:stop])


@summing_kernel
def _masses(weights: FloatArray, wrong: NDArray[np.bool_]) -> tuple[float, float]:
    wrong_mass, right_mass = 0.0, 0.0
    for i in range(len(weights)):
        weight = weights[i]
        wrong_mass += weight if wrong[i] else 0.0
        right_mass += 0.0 if wrong[i] else weight
    return wrong_mass, right_mass


@inlined
def _log_mass(logs: FloatArray, wrong: NDArray[np.bool_], side: bool) -> float:
    top, total = -math.inf, 0.0
    for i in range(len(logs)):
        top = max(top, logs[i] if wrong[i] == side else -math.inf)
    for i in range(len(logs)):
        if wrong[i] == side:
            total += math.exp(logs[i] - top)
    return top + math.log(total)
