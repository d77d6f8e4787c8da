"""Pick-to-Learn, which turns any learner into a compression scheme."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

import theory
from simulations.adapters.overrides import refuse_override
from simulations.base_classes.grid import Grid
from simulations.boosters.estimator import RandomState, checked_labels
from simulations.data.schema import Rows, Schema
from simulations.trials.evidence import Overlap
from simulations.trials.out_of_bag import parts_of
from theory.arrays import FloatArray, IntArray
from theory.capacities.capacity import Capacity
from theory.checks import NotApplicable, real_number, whole_number
from theory.evidence import Compression, Evidence, MarginSample

FIRST_STEP, GROWTH, PATIENCE = 0.004, 0.15, 4
"""A step picks this share of the rows, or this share of the picks so far if that is more."""


class PickToLearn(ClassifierMixin, BaseEstimator):
    """Fit any classifier so that :func:`certify` can bound its error by compression.

    The estimator is fitted to a random share of the rows. Each step then picks some of the other rows that it
    gets wrong, and refits with them. The certificate is a little above the share of the other rows that were
    picked or are still wrong. The step with the best certificate is kept, and that choice is paid for.

    Parameters
    ----------
    estimator : classifier, optional
        Unfitted. It may be a pipeline or a search, since it sees only the rows that it is fitted to. None
        means scikit-learn's ``ExtraTreesClassifier()``.
    start : float
        The share of the rows to start from, from 0 to 0.95. They cost nothing, and count for nothing.
    max_steps : int
        The most refits. The search also ends once a few in a row have not improved the certificate.
    random_state : int, Generator or RandomState, optional
        Seeds the order of the rows, and each ``random_state`` of the estimator that is None.

    Attributes
    ----------
    estimator_ : classifier
        The one that predicts, fitted to ``start_rows_`` and then ``picked_rows_``.
    start_rows_, picked_rows_, wrong_rows_ : ndarray of int
        Positions in X. The last are the rows outside the first two that it gets wrong.
    n_steps_ : int
        The step that was kept.

    See Also
    --------
    certify : Gives its certificate.

    References
    ----------
    .. [1] D. Paccagnan, M. Campi and S. Garatti, "The Pick-to-Learn algorithm", NeurIPS 2023.

    Examples
    --------
    >>> import simulations as sim
    >>> from sklearn.svm import SVC
    >>> X, y = sim.TwoNorm().sample(1000, seed=0)
    >>> sim.certify(PickToLearn(SVC(), random_state=0).fit(X, y), X, y).value < 0.1
    True
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        start: float = 0.5,
        max_steps: int = 100,
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.start = start
        self.max_steps = max_steps
        self.random_state = random_state

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        """Pick rows and fit.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            Whatever the estimator reads.
        y : array-like of shape (m,)
            Labels of any type.

        Returns
        -------
        PickToLearn
            This model, fitted.
        """
        start, max_steps = (
            real_number("start", self.start, 0, 0.95),
            whole_number("max_steps", self.max_steps, 1),
        )
        X, labels = indexable(X, checked_labels(y))
        if (m := len(labels)) < 2:
            raise ValueError(
                f"PickToLearn needs a row to start from and one to test, but X has {m} sample(s)"
            )
        validate_data(self, X, skip_check_array=True)
        rng = np.random.default_rng(self.random_state)
        learner = self._seeded(X, rng)
        first, rest = np.split(rng.permutation(m), [max(int(start * m), 1)])
        n_rows, picked, best = len(rest), rest[:0], math.inf
        self.classes_, self.start_rows_ = unique_labels(labels), first
        model, categories, wrong = _refit(learner, X, labels, first, rest)
        for step in range(1, max_steps + 1):
            # The size and the order may read the rows that were fitted, and no other: see the proof.
            batch = wrong[: math.ceil(max(FIRST_STEP * n_rows, GROWTH * len(picked)))]
            if len(batch):
                picked, rest = np.append(picked, batch), rest[~np.isin(rest, batch)]
                model, categories, wrong = _refit(learner, X, labels, np.append(first, picked), rest)
            found = Compression(len(picked) + len(wrong), n_rows, step)
            evidence = Evidence(MarginSample.of([1.0]), Capacity(), compression=found)
            if (value := theory.bound("pick_to_learn").evaluate(evidence).value) < best:
                best, self.estimator_, self.n_steps_ = value, model, step
                self.picked_rows_, self.wrong_rows_, self._categories = picked, np.sort(wrong), categories
            if not len(wrong) or step >= self.n_steps_ + max(PATIENCE, self.n_steps_ // 3):
                break
        self._m = m
        return self

    def predict(self, X: Rows) -> NDArray[Any]:
        """The fitted estimator's labels."""
        check_is_fitted(self, "estimator_")
        return np.asarray(self.estimator_.predict(_recoded(X, self._categories)))

    @available_if(lambda self: hasattr(self._learner, "predict_proba"))
    def predict_proba(self, X: Rows) -> FloatArray:
        """Its probabilities, with 0 for a label that it was not fitted to."""
        check_is_fitted(self, "estimator_")
        own = self.estimator_.predict_proba(_recoded(X, self._categories))
        shares = np.zeros((len(own), len(self.classes_)))
        shares[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = own
        return shares

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._learner).input_tags
        return tags

    @property
    def _learner(self) -> BaseEstimator:
        from sklearn.ensemble import ExtraTreesClassifier  # Slow to import, and `certify` loads this module.

        return ExtraTreesClassifier() if self.estimator is None else self.estimator

    def _seeded(self, X: Rows, rng: np.random.Generator) -> BaseEstimator:
        """A copy of the estimator with its seeds set, unless some part of it may know the sample already."""
        learner = clone(self._learner)
        for part in parts_of(learner):
            if type(part).__name__ == "FrozenEstimator":
                raise ValueError("a FrozenEstimator may have been fitted to these rows: pass an unfitted one")
            if (
                isinstance(part, Grid)
                and part.held_out is not None
                and Overlap.of(part, Schema.of(X)(X)).shared
            ):
                raise ValueError(
                    "the estimator's grid may have been made from rows of X. Declare its cuts, or pass "
                    "disjoint=True to Grid.from_holdout if you know that no row is on both sides"
                )
        settings = learner.get_params()
        unseeded = [
            name for name in settings if name.split("__")[-1] == "random_state" and settings[name] is None
        ]
        return learner.set_params(**{name: int(rng.integers(2**31 - 1)) for name in unseeded})


def _refit(
    learner: BaseEstimator, X: Rows, labels: NDArray[Any], rows: IntArray, rest: IntArray
) -> tuple[BaseEstimator, dict[int, pd.Index], IntArray]:
    """The model of ``rows``, its categories, and those of ``rest`` that it gets wrong.

    A column's list of categories tells of the other rows, and in a sorted table its order tells their labels.
    So it is made again from ``rows``, unless the user declared an order.
    """
    categories = {}
    if isinstance(X, pd.DataFrame):
        for j, dtype in enumerate(X.dtypes):
            if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
                codes = X.iloc[rows, j].cat.codes
                categories[j] = dtype.categories[codes[codes >= 0].unique()]
    X = _recoded(X, categories)
    model = _fitted(learner, X, labels, rows)
    return model, categories, _wrong(model, X, labels, rest)


def _recoded(X: Rows, categories: dict[int, pd.Index]) -> Rows:
    """With these categories in these columns, and any other one missing."""
    if not (categories and isinstance(X, pd.DataFrame)):
        return X
    table = X.copy(deep=False)
    for j, known in categories.items():
        table.isetitem(j, table.iloc[:, j].astype("category").cat.set_categories(known))
    return table


def _fitted(learner: BaseEstimator, X: Rows, labels: NDArray[Any], rows: IntArray) -> BaseEstimator:
    """Many learners refuse one label, which a small start may well have."""
    model = clone(learner) if np.any(labels[rows] != labels[rows[0]]) else DummyClassifier()
    return model.fit(_safe_indexing(X, rows), labels[rows])


def _wrong(model: BaseEstimator, X: Rows, labels: NDArray[Any], rows: IntArray) -> IntArray:
    """Those of ``rows`` that the model gets wrong, in their order."""
    return rows[np.ravel(model.predict(_safe_indexing(X, rows))) != labels[rows]] if len(rows) else rows


def compression_evidence(model: PickToLearn, X: Rows, y: ArrayLike) -> Evidence:
    """The rows that were kept, once the model is seen to err on just the rows that its fit left wrong."""
    check_is_fitted(model, "estimator_")
    refuse_override(model)
    X, labels = indexable(X, checked_labels(y))
    wrong = np.ravel(model.predict(X)) != labels
    unfitted = np.setdiff1d(np.flatnonzero(wrong), np.append(model.start_rows_, model.picked_rows_))
    if len(labels) != model._m or not np.array_equal(unfitted, model.wrong_rows_):
        raise NotApplicable(
            f"a PickToLearn is certified on the {model._m:,} rows of its fit, in order, and it errs "
            "otherwise on this X and y. Its estimator must also predict each row by itself, and not at random"
        )
    counts = np.unique(labels, return_counts=True)[1]
    description = f"whatever {type(model._learner).__name__} fits, with no capacity"
    return Evidence(
        MarginSample.of(np.where(wrong, -1.0, 1.0)),
        Capacity(n_classes=max(len(counts), 2), description=description),
        guess_error=float(len(labels) - counts.max()) / len(labels),
        compression=Compression(
            len(model.picked_rows_) + len(unfitted), len(labels) - len(model.start_rows_), model.n_steps_
        ),
    )
