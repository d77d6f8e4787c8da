"""Take pipelines, searches and wrappers apart, and tell whether they leave a class of trees as it was."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.svm import SVC, NuSVC
from sklearn.utils.validation import check_is_fitted

from simulations.adapters.overrides import override, refuse_override
from simulations.adapters.reading import TreeLimits
from theory.arrays import FloatArray
from theory.capacities import formulas
from theory.capacities.capacity import Capacity

RISING_FUNCTIONS = (None, np.cbrt, np.arcsinh, np.arctan, np.tanh, np.exp, np.expm1)
RISING_FROM_A_POINT = (np.log, np.log1p, np.log2, np.log10, np.sqrt)
"""Below their domain these give NaN, so they are harmless only while that point is fixed beforehand."""

MONOTONE: dict[type, Callable[[Any], bool]] = {
    preprocessing.StandardScaler: lambda step: True,
    preprocessing.MinMaxScaler: lambda step: True,
    preprocessing.MaxAbsScaler: lambda step: True,
    preprocessing.RobustScaler: lambda step: True,
    preprocessing.QuantileTransformer: lambda step: True,
    preprocessing.PowerTransformer: lambda step: True,
    preprocessing.Binarizer: lambda step: True,
    preprocessing.KBinsDiscretizer: lambda step: step.encode == "ordinal",
    # Filling in NaN sends missing values to one side of each cut, which the capacity counts.
    SimpleImputer: lambda step: pd.isna(step.missing_values),
}
"""Steps, by exact type, whose every output is a monotone function of one input."""


@dataclass(frozen=True, eq=False)
class Wrapping:
    """A classifier, and what stands between it and the user's X."""

    classifier: Any
    steps: Sequence[Any] = ()
    searches: Sequence[Any] = ()
    """Those that chose hyperparameters on data."""
    sparse_input: bool = False
    """Whether X may be sparse, as it may if none was given."""
    cut: Cut | None = None
    """How a wrapper turns the classifier's response into a label, in place of its own ``predict``."""

    @classmethod
    def of(cls, model: Any, X: Any) -> Wrapping:
        steps, searches, cut = [], [], None
        while isinstance(model, (Pipeline, *WRAPPERS)) or hasattr(model, "best_estimator_"):
            refuse_override(model)
            if isinstance(model, WRAPPERS):
                inner, own_cut = unwrapped(model)
                if cut and own_cut:  # The outer one reads a response that the inner one has changed.
                    raise cut.refusal(model)
                model, cut = inner, cut or own_cut
            elif isinstance(model, Pipeline):
                # A resampler acts in fit alone.
                steps += [s for _, s in model.steps[:-1] if _is_step(s) and not hasattr(s, "fit_resample")]
                model = model[-1]
            else:
                searches.append(model)
                model = model.best_estimator_
        return cls(model, steps, searches, X is None or issparse(X), cut)

    @property
    def searched(self) -> bool:
        return bool(self.searches)

    def candidates(self) -> Iterator[Any]:
        """The classifier inside each model that a search tried, unfitted."""
        for search in self.searches:
            for settings in getattr(search, "cv_results_", {}).get("params", ()):
                model = clone(search.estimator).set_params(**clone(settings, safe=False))
                while isinstance(model, (Pipeline, BaseSearchCV, *WRAPPERS)):
                    model = model[-1] if isinstance(model, Pipeline) else model.estimator
                yield model

    def transform(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return X

    def encoder(self, last: Callable[[Any], FloatArray]) -> Callable[[Any], FloatArray]:
        """The steps and then ``last``, in a form that can be pickled."""
        return _Chained(replace(self, classifier=None, searches=()), last) if self.steps else last

    def capacity(self, limits: TreeLimits | str, n_features: int, n_classes: int) -> Capacity:
        """Of trees within ``limits`` behind this wrapping. Real leaves are mixtures of labelled ones."""
        # A column that a fitted step dropped was on offer, so it counts.
        p = getattr(self.steps[0], "n_features_in_", None) if self.steps else n_features
        step = next((placed.step for placed in _unpacked(self.steps) if not placed.monotone), None)
        if self.searched:
            reason = "voters whose hyperparameters a search chose on data, which changes the class"
        elif step is not None:
            reason = f"voters after {type(step).__name__}, which is not known to be monotone in each feature"
            if isinstance(step, preprocessing.OneHotEncoder | preprocessing.OrdinalEncoder):
                reason += " (in its place, give a gradient booster columns of the type 'category')"
        elif isinstance(limits, str):
            reason = limits
        elif p is None:
            reason = "voters after a step that does not say how many features it was given"
        else:
            missing, views = limits.missing or bool(self.steps), self._views_of_a_column()
            trees = formulas.trees(
                p * views, limits.leaves, depth=limits.depth, n_classes=n_classes, missing=missing
            )
            note = f", which counts each column {views} times" * (views > 1)
            return replace(trees, description=trees.description + note)
        return Capacity(n_classes=n_classes, description=reason)

    def _views_of_a_column(self) -> int:
        """How many ordered features with missing values it takes to cover the splits of one column."""
        # Each logarithm calls other values missing than the branches beside it do.
        views = 1 + sum(placed.branch and placed.makes_missing for placed in _unpacked(self.steps))
        # Steps can pass over the entries that a sparse matrix leaves out, which then take a side as NaN does.
        return 2 * views if self.steps and self.sparse_input else views


class _Placed(NamedTuple):
    """A step, and where it stands in its pipeline."""

    step: Any
    fixed: bool
    """Whether nothing fitted comes before it."""
    branch: bool
    """Whether other steps may read the same columns."""

    @property
    def makes_missing(self) -> bool:
        return type(self.step) is preprocessing.FunctionTransformer and self.step.func in RISING_FROM_A_POINT

    @property
    def monotone(self) -> bool:
        step, kind = self.step, type(self.step)
        if kind is preprocessing.FunctionTransformer:
            return self.fixed if self.makes_missing else step.func in RISING_FUNCTIONS
        if isinstance(step, SelectorMixin):
            return override(step) is None
        return kind in MONOTONE and MONOTONE[kind](step)


@dataclass(frozen=True, eq=False)
class _Chained:
    wrapping: Wrapping
    last: Callable[[Any], FloatArray]

    def __call__(self, X: Any) -> FloatArray:
        if issparse(X) and not self.wrapping.sparse_input:
            raise ValueError("this pipeline's capacity was counted for a dense X: give as_vote the sparse X")
        return self.last(self.wrapping.transform(X))


def _is_step(step: Any) -> bool:
    return step is not None and not isinstance(step, str)


def _unpacked(steps: Sequence[Any], fixed: bool = True, branch: bool = False) -> Iterator[_Placed]:
    """Every step that is no container of others."""
    for step in filter(_is_step, steps):
        kind = type(step)
        if kind is Pipeline:
            yield from _unpacked([inner for _, inner in step.steps], fixed, branch)
        elif kind in (ColumnTransformer, FeatureUnion):
            for entry in step.transformers_ if kind is ColumnTransformer else step.transformer_list:
                yield from _unpacked([entry[1]], fixed, branch=True)
        else:
            yield _Placed(step, fixed, branch)
        fixed = False


WRAPPERS = (FrozenEstimator, CalibratedClassifierCV, FixedThresholdClassifier, TunedThresholdClassifierCV)


class Cut(NamedTuple):
    """A wrapper predicts the second label where sign · (response − threshold) is positive."""

    wrapper: str
    on_probability: bool
    """Whether the response is the second label's probability, and not the decision function."""
    threshold: float
    sign: float = 1.0

    def is_neutral(self, classifier: Any) -> bool:
        """Whether the classifier's own ``predict`` makes the same cut. A tie is an error either way."""
        # Platt's probabilities, and the mean of bagged decision functions, can disagree with predict.
        disagrees = isinstance(classifier, (SVC, NuSVC) if self.on_probability else BaggingClassifier)
        return self.sign > 0 and self.threshold == _middle(self.on_probability) and not disagrees

    def refusal(self, classifier: Any) -> ValueError:
        response = "predict_proba" if self.on_probability else "decision_function"
        return ValueError(
            f"this {self.wrapper} cuts the {response} of its {type(classifier).__name__} at "
            f"{self.threshold:.4g}, so its labels need not be those of that model's vote, and no margin "
            "would describe it. Pass the model inside, or use true_error, which can sample any model"
        )


def unwrapped(wrapper: Any) -> tuple[Any, Cut | None]:
    """The model inside one of ``WRAPPERS``, and how its response becomes a label, unless it is frozen."""
    if isinstance(wrapper, FrozenEstimator):
        return wrapper.estimator, None
    if isinstance(wrapper, CalibratedClassifierCV):
        return _calibrated(wrapper)
    if isinstance(wrapper, TunedThresholdClassifierCV):
        check_is_fitted(wrapper, "estimator_")
        inner, threshold = wrapper.estimator_, wrapper.best_threshold_
        positive = wrapper._curve_scorer._get_pos_label()
    else:
        inner = getattr(wrapper, "estimator_", wrapper.estimator)
        threshold, positive = wrapper.threshold, wrapper.pos_label
    method = wrapper.response_method
    on_probability = hasattr(inner, "predict_proba") if method == "auto" else method == "predict_proba"
    check_is_fitted(inner)
    if len(inner.classes_) != 2:
        raise ValueError(f"this {type(wrapper).__name__} needs two labels, but has {len(inner.classes_)}")
    if threshold == "auto":
        threshold = _middle(on_probability)
    elif positive is not None and positive == inner.classes_[0]:
        threshold = 2 * _middle(on_probability) - threshold
    return inner, Cut(type(wrapper).__name__, on_probability, float(threshold))


def _calibrated(wrapper: CalibratedClassifierCV) -> tuple[Any, Cut]:
    check_is_fitted(wrapper)
    name, (fitted, *others) = type(wrapper).__name__, wrapper.calibrated_classifiers_
    inner, calibrator = fitted.estimator, fitted.calibrators[0]
    on_probability = not hasattr(inner, "decision_function")
    if others:
        reason = f"averages {len(others) + 1} calibrated models. Fit it with ensemble=False"
    elif list(inner.classes_) != list(wrapper.classes_):
        reason = "has other labels than the model inside it"
    elif fitted.method == "temperature" and calibrator.beta_ > 0:
        # One positive factor on every score leaves the highest where it was.
        return inner, Cut(name, on_probability, _middle(on_probability))
    elif fitted.method == "sigmoid" and len(wrapper.classes_) == 2 and calibrator.a_:
        # The second label's probability is 1/(1 + exp(a · response + b)).
        slope, shift = float(calibrator.a_), float(calibrator.b_)
        return inner, Cut(name, on_probability, -shift / slope, 1.0 if slope < 0 else -1.0)
    else:
        reason = f"can reorder or tie the labels by its {fitted.method} calibration. Use method='temperature'"
    raise ValueError(f"no margin describes this {name}, which {reason}")


def _middle(on_probability: bool) -> float:
    return 0.5 if on_probability else 0.0
