"""The scikit-learn interface that every booster shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d

from simulations.base_classes.base import BaseClass, Learner, TrainingSet
from simulations.base_classes.stumps import Stumps
from simulations.data.schema import Schema
from simulations.kernels.threads import thread_count, working_on
from simulations.votes.vote import Vote
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.checks import real_number, whole_number
from theory.evidence import normalized

MOST_COPIES = 2.0**53


class NoVote(ValueError):
    """The sample allows no vote.

    Parameters
    ----------
    cause : {"one class", "no useful voter"}
        Which kind of sample it is.
    detail : str
        What was found, for the message.

    See Also
    --------
    Booster.fit : Raises it.
    """

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")
        self.cause, self.detail = cause, detail

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.detail)


def training_set(
    schema: Schema, X: ArrayLike, y: ArrayLike | None, sample_weight: ArrayLike | None
) -> tuple[TrainingSet, NDArray[Any], FloatArray]:
    """The encoded sample, its classes, and its starting weights, which are positive and add up to 1.

    Rows of weight 0 are left out, so that a weight acts as that many copies of its row.
    """
    encoded, labels = schema(X), checked_labels(y)
    if len(encoded) != len(labels):
        raise ValueError(f"X has {len(encoded)} rows but y has {len(labels)} labels")
    prior = starting_weights(sample_weight, len(labels))
    if not prior.all():
        kept = prior > 0
        encoded, labels, prior = encoded[kept], labels[kept], prior[kept]
    classes, codes = _classes_and_codes(labels)
    if len(classes) == 1:
        raise NoVote("one class", f"every label is {classes.tolist()[0]!r}, and a vote needs two classes")
    # A row of weight 2 is two rows, so the lightest row weighs no more than one copy does.
    given = np.ones(1) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    lightest = float(prior.min()) * len(prior) / max(float(given[given > 0].min()), 1.0)
    copies = max(float(np.minimum(given[given > 0], MOST_COPIES).mean()), 1.0)
    return TrainingSet(encoded, codes, len(classes), schema.categorical, lightest, copies), classes, prior


def starting_weights(sample_weight: ArrayLike | None, m: int) -> FloatArray:
    """``sample_weight`` checked and scaled to add up to 1."""
    if sample_weight is None:
        return np.full(m, 1.0 / m)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (m,):
        raise ValueError(f"sample_weight must have shape ({m},), one weight a row, not {weights.shape}")
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("every sample weight is zero")
    weights = weights / weights.max()
    return weights / weights.sum()


def checked_labels(y: ArrayLike | None) -> NDArray[Any]:
    """y as one label a row, with none missing."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.ndim != 1 or labels.dtype.kind == "c":
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind in "iubUS":
        return labels
    if pd.isna(labels).any():
        raise ValueError("y contains NaN or another missing label")
    if labels.dtype.kind == "f" and not np.all(np.isfinite(labels) & (labels == np.round(labels))):
        raise ValueError("Unknown label type: y is continuous or infinite, but labels must name classes")
    return labels


def _classes_and_codes(labels: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    if labels.dtype.kind in "iufb":
        classes = np.array([labels.min(), labels.max()])
        higher = labels == classes[1]
        if classes[0] < classes[1] and np.all(higher | (labels == classes[0])):
            return classes, higher.astype(np.int64)
    # Hashing beats sorting all the rows, and pandas can order labels of mixed types.
    codes, classes = pd.factorize(labels, sort=True)
    return classes, codes.astype(np.int64, copy=False)


MAX_ROUNDS = 10**7
MOST_JOBS = 10**4

RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None


class Range(NamedTuple):
    """The numbers that a booster's parameter may take, ends included."""

    least: float
    most: float
    or_none: bool = False


class Booster(ClassifierMixin, BaseEstimator, ABC):
    """An estimator that fits a vote over a base class. A subclass supplies ``_combine``.

    Parameters
    ----------
    base : BaseClass, optional
        The family of voters. None means ``Stumps()``.
    n_rounds : int
        The most voters to fit.
    random_state : int, Generator or RandomState, optional
        Seeds whatever the booster or its base class draws.
    n_jobs : int, optional
        The most threads for stumps and trees, with -1 for every core. By default a fit of 100,000 rows or
        more takes several, and a smaller one takes one. The result is the same to the last bit.

    Attributes
    ----------
    vote_ : Vote
        The fitted vote.
    classes_ : ndarray
        The labels in increasing order. With two, the second is +1.
    alphas_ : ndarray
        Each voter's weight, for voters scaled into [-1, 1].

    See Also
    --------
    StagewiseBooster : A booster that adds one voter a round and never revisits a weight.

    Notes
    -----
    ``n_rounds`` may be up to 10⁷. Where several voters or votes are equally good, as on intervals and in
    LPBoost, sample weights and copied rows may pick different ones.

    In a subclass, ``_ranges`` declares the range of each numeric parameter. ``randomized = False`` declares
    that the booster itself draws nothing, and is not inherited. A method ``loss_after(rounds)`` gives its
    plot of weights a curve.
    """

    _ranges: ClassVar[dict[str, Range]] = {}
    """The constraints on the booster's own numeric parameters."""
    randomized: ClassVar[bool] = True
    """Whether the booster itself may draw random numbers. Its base class has a flag of its own."""
    n_jobs: int | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.randomized = vars(cls).get("randomized", True)  # A subclass may draw where its parent does not.

    def __init__(
        self,
        base: BaseClass | None = None,
        n_rounds: int = 100,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.base = base
        self.n_rounds = n_rounds
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _combine(
        self, learner: Learner, sample: TrainingSet, prior: FloatArray, rng: np.random.Generator
    ) -> tuple[Voters, FloatArray]:
        """Find the voters and their weights, from the rows' starting weights ``prior``."""

    def _takes_many_classes(self) -> bool:
        return False

    def _needs_real_voters(self) -> bool:
        return False

    def _base(self) -> BaseClass:
        return Stumps() if self.base is None else self.base

    def check_parameters(self) -> None:
        """Check the booster, its base class, and that the two go together, without fitting.

        Raises
        ------
        ValueError
            If every fit would be refused, whatever the data.
        """
        whole_number("n_rounds", self.n_rounds, 1, MAX_ROUNDS)
        if self.n_jobs is not None and whole_number("n_jobs", self.n_jobs, -MOST_JOBS, MOST_JOBS) == 0:
            raise ValueError("n_jobs must be a number of threads, or -1 for every core, not 0")
        for name, (least, most, or_none) in self._ranges.items():
            if getattr(self, name) is not None or not or_none:
                real_number(name, getattr(self, name), least, most)
        if not isinstance(self.base, BaseClass | None):
            raise ValueError(f"base must be a base class such as Stumps(), not {self.base!r}")
        base = self._base()
        base.check_parameters()
        if self._needs_real_voters() and not base.real_voters:
            raise ValueError(
                f"{type(base).__name__} has no real-valued voters, so it cannot fit a real response "
                f"for this {type(self).__name__}"
            )

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the vote.

        Parameters
        ----------
        X : array-like or DataFrame of shape (m, p)
            A data frame's text and categorical columns are categories.
        y : array-like of shape (m,)
            Labels of any type.
        sample_weight : array-like of shape (m,), optional
            A weight acts as that many copies of its row.

        Returns
        -------
        Booster
            This booster, fitted.

        Raises
        ------
        NoVote
            A ValueError, if the sample has one class or no useful voter.
        """
        self.check_parameters()
        base = self._base() if self.base is None else clone(self.base)
        schema = Schema.of(X)
        sample, classes, prior = training_set(schema, X, y, sample_weight)
        if sample.n_classes > 2 and not self._takes_many_classes():
            raise ValueError(
                f"Only binary classification is supported by {self!r}, but y has {sample.n_classes} classes"
            )
        rng = np.random.default_rng(self.random_state)
        with working_on(thread_count(self.n_jobs and round(self.n_jobs), len(prior))):
            learner = base.learner(sample, rng)
            voters, self.alphas_ = self._combine(learner, sample, prior, rng)
        self.vote_ = Vote(voters, self.alphas_, classes, learner.capacity, schema, base)
        self.classes_, self.n_features_in_ = classes, schema.n_features
        if schema.names is not None and all(isinstance(name, str) for name in schema.names):
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def stages(self, X: ArrayLike, y: ArrayLike, n_rounds: Iterable[int]) -> Iterator[Self]:
        """Fit a copy of this booster for each number of rounds, with a single run where that is the same.

        Parameters
        ----------
        X, y : array-like
            The sample, as for `fit`.
        n_rounds : iterable of int
            Increasing numbers of rounds.

        Returns
        -------
        iterator of Booster
            For each count, what ``clone(self).set_params(n_rounds=count).fit(X, y)`` gives.
        """
        counts = [whole_number("n_rounds", count, 1, MAX_ROUNDS) for count in n_rounds]
        if not counts or any(later <= earlier for earlier, later in pairwise(counts)):
            raise ValueError(f"n_rounds must be one or more increasing numbers, not {counts}")
        return self._stages(X, y, counts)

    def _stages(self, X: ArrayLike, y: ArrayLike, counts: list[int]) -> Iterator[Self]:
        for count in counts:
            yield clone(self).set_params(n_rounds=count).fit(X, y)

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """f(x) = Σα h / Σ|α| in [-1, 1] for two classes, and each class's share of the vote for more."""
        return self._vote.scores(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The winning label. A tie goes to the first class, though margins count it as an error."""
        return self._vote.predict(X)

    def staged_decision_function(self, X: ArrayLike) -> Iterator[FloatArray]:
        """``decision_function`` after each round, one array at a time."""
        for sums, total in self._staged_sums(X):
            yield normalized(sums, total)

    def staged_predict(self, X: ArrayLike) -> Iterator[NDArray[Any]]:
        """``predict`` after each round, one array at a time."""
        for scores in self.staged_decision_function(X):
            yield self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def staged_score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[float]:
        """The accuracy of ``predict`` after each round."""
        labels = self._vote.classes[self._vote.label_codes(y)]
        weights = starting_weights(sample_weight, len(labels))
        for predicted in self.staged_predict(X):
            yield float(weights @ (predicted == labels))

    def staged_margins(
        self, X: ArrayLike, y: ArrayLike, rounds: Sequence[int] | None = None
    ) -> Iterator[FloatArray]:
        """The margins after each of the increasing ``rounds`` (all by default), one array at a time."""
        return self._vote.staged_margins(X, y, rounds)

    def staged_errors(self, X: ArrayLike, y: ArrayLike) -> FloatArray:
        """The error after every round, with ties as errors."""
        return self._vote.staged_errors(X, y)

    @property
    def _vote(self) -> Vote:
        if not hasattr(self, "vote_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self.vote_

    def _staged_sums(self, X: ArrayLike) -> Iterator[tuple[FloatArray, float]]:
        """Σα h and Σ|α| after each round. The array is reused."""
        vote = self._vote
        vote.after(1)  # Refuses a vote that has no stages.
        encoded, n_classes = vote.encode(X), len(vote.classes)
        sums = np.zeros(len(encoded) if n_classes == 2 else (len(encoded), n_classes))
        for t, total in enumerate(np.cumsum(np.abs(vote.weights))):
            vote.voters[t : t + 1].add_scores(encoded, vote.weights[t : t + 1], sums)
            yield sums, total

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "vote_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._takes_many_classes()
        tags.input_tags.allow_nan = getattr(self.base, "takes_missing", True)
        return tags


class LogOddsBooster(Booster):
    """A booster whose Σα h estimates half the log odds, as under the exponential and logistic losses."""

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Each class's probability, in proportion to exp(2 Σα [h = class]). Long runs push it to 0 or 1."""
        return _probabilities(self.decision_function(X) * np.abs(self.alphas_).sum())

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[FloatArray]:
        """``predict_proba`` after each round, one array at a time."""
        for sums, _ in self._staged_sums(X):
            yield _probabilities(sums)


def _probabilities(sums: FloatArray) -> FloatArray:
    logits = np.column_stack([-sums, sums]) if sums.ndim == 1 else 2 * sums
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
