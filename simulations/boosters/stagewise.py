"""The one loop of every booster that adds a voter a round and never revisits a weight."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from simulations.base_classes.base import Learner, TrainingSet, voter_values
from simulations.boosters.estimator import Booster, NoVote, starting_weights, training_set
from simulations.boosters.progress import counted_rounds
from simulations.data.schema import Schema
from simulations.kernels import row_pass
from simulations.votes.voters import Voters
from theory.arrays import FloatArray
from theory.checks import whole_number

ROUND_LIMIT = "round limit"
PERFECT_VOTER = "perfect voter"
NO_USEFUL_VOTER = "no useful voter"
NO_WEIGHT_LEFT = "no weight left"

LEAST_EDGE = 1e-10
"""An edge 1 − 2ε below this is round-off, and the voter is no better than a coin."""

OVERWHELMING = 2.0**60
"""Stands for α = ∞, as a multiple of the earlier weights: they vanish from margins, yet stages keep them."""


class Step(NamedTuple):
    """What a `Rule` made of one voter.

    Parameters
    ----------
    alpha : float
        The voter's weight. ``inf`` gives it the whole vote and ends the run. 0 with a ``stop`` leaves it out.
    error : float
        Its weighted error ε, by its sign if it is real-valued.
    normalizer : float
        The factor Z by which the round multiplied the booster's loss.
    stop : str or None
        Why boosting ends here, if it does.

    See Also
    --------
    Rule : Returns one for each voter.
    """

    alpha: float
    error: float
    normalizer: float
    stop: str | None = None


class Rounds(NamedTuple):
    """The steps of a whole run, one entry for each voter that the learner found."""

    alphas: FloatArray
    errors: FloatArray
    normalizers: FloatArray
    stop: str | None


class Rule(ABC):
    """One run of a stagewise booster: its state, and how a round changes it.

    Attributes
    ----------
    weights : ndarray
        The rows' weights in the coming round, adding up to 1.

    See Also
    --------
    StagewiseBooster : The estimator that runs a rule.
    Step : What a rule returns for each voter.
    """

    weights: FloatArray

    def choose(self, learner: Learner) -> FloatArray:
        """Have the learner find exactly one voter, and return its values at the rows."""
        return learner.classify(self.weights)

    @abstractmethod
    def step(self, outputs: FloatArray) -> Step:
        """Weigh the voter with these values, and move ``weights`` on to the next round."""

    def run(self, learner: Learner, n_rounds: int) -> Rounds:
        """Boost until a step says stop, or for ``n_rounds``."""
        steps: list[Step] = []
        for _ in counted_rounds(n_rounds):
            step = self.step(voter_values(self.choose(learner), len(self.weights)))
            # A rule need not report its error, but NaN weights show there, which spares a look each round.
            lost = math.isnan(step.error) and not step.stop and np.isnan(self.weights).any()
            if lost or not step.alpha > -math.inf:
                raise ValueError(
                    f"in round {len(steps) + 1}, {type(self).__name__} gave "
                    f"{'weights of NaN' if lost else f'α = {step.alpha}'}. Where it cannot go on, it must "
                    "return a Step with a stop"
                )
            steps.append(step._replace(stop=step.stop or PERFECT_VOTER) if step.alpha == math.inf else step)
            if steps[-1].stop:
                break
        alphas, errors, normalizers, stops = zip(*steps, strict=True)
        return Rounds(np.array(alphas, dtype=float), np.array(errors), np.array(normalizers), stops[-1])


class ReplayingBooster(Booster):
    """A booster that keeps no round's weights, and replays them on the training sample."""

    _ignores_round_limit = False
    """Whether no round depends on ``n_rounds``. It is not inherited, since a subclass may change that."""

    errors_: FloatArray
    _n_steps: int
    """How many voters the run tried, counting a last one that it left out."""

    def _stages(self, X: ArrayLike, y: ArrayLike, counts: list[int]) -> Iterator[Self]:
        # Another's learner might scale each voter by those that come later.
        known_base = self.base is None or type(self.base).__module__.startswith("simulations.")
        longest = None
        if vars(type(self)).get("_ignores_round_limit") and known_base and len(counts) > 1:
            with suppress(ValueError):  # A late round may fail where a shorter fit succeeds.
                longest = clone(self).set_params(n_rounds=counts[-1]).fit(X, y)
        if longest is None:
            yield from super()._stages(X, y, counts)
            return
        for count in counts:
            stage = copy.copy(longest)
            stage.n_rounds = count
            if count < longest._n_steps:
                stage._truncate(count)
            yield stage

    def _truncate(self, rounds: int) -> None:
        """Become the fit that the round limit would have ended there."""
        self.vote_, self.errors_ = self.vote_.after(rounds), self.errors_[:rounds]
        self.alphas_, self.stop_reason_, self._n_steps = self.vote_.weights, ROUND_LIMIT, rounds

    @abstractmethod
    def staged_weights(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[FloatArray]:
        """The rows' weights after 0, 1, 2, ... rounds."""

    def weights_after(
        self, rounds: int, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> FloatArray:
        """The training rows' weights after that many rounds: those under which the next voter is chosen."""
        rounds = whole_number("rounds", rounds, 0, self._vote.n_rounds)
        return next(islice(self.staged_weights(X, y, sample_weight), rounds, None))


class StagewiseBooster(ReplayingBooster):
    """A booster given by its `Rule`. A subclass supplies ``_rule``.

    Parameters
    ----------
    base : BaseClass, optional
        The family of voters. None means ``Stumps()``.
    n_rounds : int
        The most voters to fit.
    random_state : int, Generator or RandomState, optional
        Seeds the base class.
    n_jobs : int, optional
        The number of threads, as in `Booster`. It does not change the result.

    Attributes
    ----------
    errors_, normalizers_ : ndarray
        Each round's weighted error ε, and the factor Z by which it multiplied the loss.
    stop_reason_ : str
        "round limit", "perfect voter", "no useful voter", or a reason of the booster's own.

    See Also
    --------
    Rule : The state of one run.
    """

    @abstractmethod
    def _rule(self, sample: TrainingSet, prior: FloatArray) -> Rule:
        """Start a run from the weights ``prior``, which it may keep."""

    def _record(self, rule: Any) -> None:
        """Keep anything more from the finished rule as fitted attributes."""

    def _combine(
        self, learner: Learner, sample: TrainingSet, prior: FloatArray, rng: np.random.Generator
    ) -> tuple[Voters, FloatArray]:
        rule = self._rule(sample, prior)
        rounds = rule.run(learner, round(self.n_rounds))
        self._record(rule)
        kept = len(rounds.alphas) - bool(rounds.stop and rounds.alphas[-1] == 0)
        if kept == 0:
            raise NoVote(
                NO_USEFUL_VOTER,
                f"the best of {learner.capacity.description} has weighted error {rounds.errors[0]:.4g}, "
                f"which is too high for {self!r} to start",
            )
        voters, scales = learner.voters()
        self._scales, self._n_steps = scales[:kept], len(rounds.alphas)
        alphas = rounds.alphas[:kept] * self._scales
        if math.isinf(alphas[-1]):
            alphas[-1] = OVERWHELMING * max(1.0, np.abs(alphas[:-1]).sum())
        self.errors_, self.normalizers_ = rounds.errors[:kept], rounds.normalizers[:kept]
        self.stop_reason_ = rounds.stop or ROUND_LIMIT
        return voters[:kept], alphas

    def _truncate(self, rounds: int) -> None:
        super()._truncate(rounds)
        self.normalizers_, self._scales = self.normalizers_[:rounds], self._scales[:rounds]

    def staged_weights(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[FloatArray]:
        """The rows' weights after 0, 1, 2, ... rounds, replayed on the training sample.

        Each array adds up to 1, and the t-th is the one under which voter t + 1 was chosen.
        """
        vote = self._vote
        assert isinstance(vote.encode, Schema)
        sample, classes, prior = training_set(vote.encode, X, y, sample_weight)
        if not np.array_equal(classes, vote.classes):
            raise ValueError(f"y has the classes {classes.tolist()}, but the model {vote.classes.tolist()}")
        weighed = starting_weights(sample_weight, len(np.asarray(y))) > 0
        rule = self._rule(sample, prior)
        for t in range(len(self.alphas_) + 1):
            if t > 0:
                error = rule.step(_outputs(vote.voters[t - 1 : t], self._scales[t - 1 : t], sample)).error
                if abs(error - self.errors_[t - 1]) > 1e-6:
                    raise ValueError("a round's weights need the X, y and sample_weight that fit was given")
            weights = np.zeros(len(weighed))
            weights[weighed] = rule.weights
            yield weights


def _outputs(voter: Voters, scale: FloatArray, sample: TrainingSet) -> FloatArray:
    """One voter's values, as its learner returned them."""
    m = len(sample.codes)
    scores = np.zeros(m if sample.n_classes == 2 else (m, sample.n_classes))
    voter.add_scores(sample.X, scale, scores)
    return scores if scores.ndim == 1 else scores.argmax(axis=1).astype(float)


class MarginRule(Rule):
    """A two-class rule whose weights are a function of the unnormalized ``margins`` y Σα h."""

    def __init__(self, sample: TrainingSet, prior: FloatArray) -> None:
        self.signs, self.prior = sample.signs, prior
        self.margins = np.zeros(len(prior))
        self.weights = prior.copy()

    def error(self, outputs: FloatArray) -> float:
        """The weight of the rows where the voter's sign is not the label."""
        return _wrong_weight(self.weights, self.signs, outputs)

    def advance(self, alpha: float, outputs: FloatArray) -> None:
        """Add a voter to the margins."""
        _advance(self.margins, self.signs, outputs, alpha)


@row_pass
def _wrong_weight(weights: FloatArray, signs: FloatArray, outputs: FloatArray) -> float:
    total = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        total += weight if signs[i] * outputs[i] <= 0 else 0.0
    return total


@row_pass
def _advance(margins: FloatArray, signs: FloatArray, outputs: FloatArray, alpha: float) -> None:
    for i in range(len(margins)):
        margins[i] += alpha * signs[i] * outputs[i]
