"""scikit-learn's trees, forests, bagging, AdaBoost and both gradient boosters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn import ensemble
from sklearn.dummy import DummyClassifier
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from simulations.adapters.overrides import override
from simulations.adapters.reading import (
    Ensemble,
    LibraryInput,
    Reading,
    TreeLimits,
    additive,
    for_doubles,
    set_bits,
)
from simulations.votes.tree_voters import NodeTable, TreeVoters, labelled
from simulations.votes.voters import EstimatorVoters
from theory.arrays import FloatArray

_ROUND_OFF = 1e-9
"""In a tree's probabilities, which come from running sums of weights."""


def read(model: Any) -> Reading:
    """Read a fitted classifier."""
    reader = next((reader for kind, reader in READERS.items() if isinstance(model, kind)), None)
    if reader is None:
        known = ", ".join(kind.__name__ for kind in READERS)
        raise ValueError(f"{type(model).__name__} is not a vote that marginlab can read. It reads {known}")
    check_is_fitted(model)
    if getattr(model, "n_outputs_", 1) > 1:
        raise ValueError(f"this {type(model).__name__} predicts several labels a row, but a margin needs one")
    if len(model.classes_) < 2:
        raise ValueError(f"this {type(model).__name__} saw one class, but a margin needs two")
    return reader(model)


def _adaboost(model: Any) -> Reading:
    """SAMME's members cast whole votes. After an early stop its weights are padded with zeros."""
    members, k = model.estimators_, len(model.classes_)
    weights = model.estimator_weights_[: len(members)].copy()
    if all(map(is_plain_tree, members)):
        codes = np.concatenate([member.tree_.value[:, 0].argmax(axis=1) for member in members])
        vote = Ensemble.of(TreeVoters.of(_nodes(members), labelled(codes, k)), weights)
    else:
        vote = Ensemble.of(EstimatorVoters(tuple(members), model.classes_), weights)

    def own_scores(X: Any) -> FloatArray:
        # decision_function is 2 f for two classes, and (K · share - 1)/(K - 1) for more.
        return model.decision_function(X) * weights.sum() * (k - 1) / k

    return Reading(vote, model.classes_, _input(model), own_scores, _limits(members, model))


def _averaged(model: Any) -> Reading:
    """Forests and bagging predict by their members' mean probabilities, not by a majority."""
    members, k = getattr(model, "estimators_", [model]), len(model.classes_)
    template, features = members[0], getattr(model, "estimators_features_", None)
    weights = np.ones(len(members))
    if all(map(is_plain_tree, members)):
        trees = TreeVoters.of(_nodes(members, features), _probabilities(members, k))
        at_nodes = trees.layout.values
        if np.abs(at_nodes).max() > 1 + _ROUND_OFF or (k > 2 and at_nodes.min() < -_ROUND_OFF):
            raise ValueError(
                f"this {type(model).__name__} has probabilities outside [0, 1], as after a fit with negative "
                "sample weights, so its trees are no bounded voters"
            )
        vote = Ensemble.of(trees, weights)
    else:
        soft = hasattr(template, "predict_proba")
        voters = EstimatorVoters(tuple(members), np.arange(k), features, soft)
        vote = Ensemble(voters, weights, 1e-6 * len(members))  # Members may work in float32.

    def own_scores(X: Any) -> FloatArray:
        return model.predict_proba(X) * len(members)

    return Reading(vote, model.classes_, _input(model), own_scores, _limits(members, model))


def _gradient_boosting(model: Any) -> Reading:
    members, n_outputs = model.estimators_.ravel(), model.estimators_.shape[1]
    if isinstance(model.init_, DummyClassifier) and model.init_.strategy == "prior":
        logs = np.log(model.init_.class_prior_.clip(np.finfo(float).eps, 1 - np.finfo(float).eps))
        intercepts = logs if n_outputs > 1 else np.diff(logs) / (2 if model.loss == "exponential" else 1)
    elif model.init_ == "zero":
        intercepts = np.zeros(n_outputs)
    else:
        raise ValueError(f"init={model.init_!r} starts from a model that is no voter: use None or 'zero'")
    values = model.learning_rate * np.concatenate([member.tree_.value.ravel() for member in members])
    vote = additive(_nodes(members), values, intercepts)
    return Reading(vote, model.classes_, _input(model), model.decision_function, _limits(members, model))


def _histogram_boosting(model: Any) -> Reading:
    """scikit-learn has no public view of these trees. They compare doubles."""
    trees = [tree for stage in model._predictors for tree in stage]
    # Joining structured arrays as bytes spares numpy a comparison of their fields for each tree.
    nodes = np.frombuffer(b"".join(tree.nodes.tobytes() for tree in trees), trees[0].nodes.dtype)
    sizes, splits = np.array([len(tree.nodes) for tree in trees]), nodes["is_leaf"] == 0
    owner = np.repeat(np.arange(len(trees)), sizes)
    categories = {
        node: set_bits(trees[owner[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]])
        for node in np.flatnonzero(splits & (nodes["is_categorical"] != 0)).tolist()
    }
    left = np.where(splits, nodes["left"].astype(np.int64), -1)
    missing_right = nodes["missing_go_to_left"] == 0
    table = NodeTable(
        sizes, left, nodes["right"], nodes["feature_idx"], nodes["num_threshold"], missing_right, categories
    )
    vote = additive(table, nodes["value"], model._baseline_prediction[0])
    recode = None if model.is_categorical_ is None else partial(model._preprocess_X, reset=False)
    limits = TreeLimits(model.max_leaf_nodes, model.max_depth)
    return Reading(vote, model.classes_, _input(model, recode), model.decision_function, limits)


READERS: dict[type, Callable[[Any], Reading]] = {
    ensemble.AdaBoostClassifier: _adaboost,
    ensemble.RandomForestClassifier: _averaged,
    ensemble.ExtraTreesClassifier: _averaged,
    ensemble.BaggingClassifier: _averaged,
    DecisionTreeClassifier: _averaged,
    ensemble.GradientBoostingClassifier: _gradient_boosting,
    ensemble.HistGradientBoostingClassifier: _histogram_boosting,
}


def is_plain_tree(member: Any) -> bool:
    """A tree that predicts in a way of its own is asked, like any other estimator, and not read."""
    return isinstance(member, BaseDecisionTree) and override(member) is None


def _nodes(members: Sequence[Any], features: Sequence[NDArray[Any]] | None = None) -> NodeTable:
    """These trees round x to float32 before they compare it."""
    if any(getattr(member, "is_categorical_", None) is not None for member in members):
        raise ValueError(
            "these trees use categorical_features, whose splits scikit-learn does not expose: encode the "
            "categories as numbers first, or use HistGradientBoostingClassifier"
        )
    trees = [member.tree_ for member in members]
    left, right, threshold, missing_left = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "threshold", "missing_go_to_left")
    )
    columns = [np.maximum(tree.feature, 0) for tree in trees]
    if features is not None:
        columns = [subset[own] for subset, own in zip(features, columns, strict=True)]
    sizes, splits = np.array([tree.node_count for tree in trees]), np.flatnonzero(left >= 0)
    threshold[splits] = for_doubles(threshold[splits])
    return NodeTable(sizes, left, right, np.concatenate(columns), threshold, missing_left == 0)


def _probabilities(members: Sequence[Any], k: int) -> FloatArray | csr_array:
    """Each node's p₊ - p₋, or each leaf's probabilities. A member may have seen only some classes."""
    codes = [np.arange(k) if len(m.classes_) == k else m.classes_.astype(np.int64) for m in members]
    if k == 2:
        return np.concatenate(
            [member.tree_.value[:, 0] @ (2.0 * seen - 1) for member, seen in zip(members, codes, strict=True)]
        )
    shares, nodes, classes, start = [], [], [], 0
    for member, seen in zip(members, codes, strict=True):
        leaves = np.flatnonzero(member.tree_.children_left < 0)
        at_leaves = member.tree_.value.take(leaves, axis=0).ravel()
        cells = np.flatnonzero(at_leaves != 0)
        shares.append(at_leaves[cells])
        nodes.append(start + leaves[cells // len(seen)])
        classes.append(seen[cells % len(seen)])
        start += member.tree_.node_count
    return csr_array((np.concatenate(shares), (np.concatenate(nodes), np.concatenate(classes))), (start, k))


def _input(model: Any, recode: Callable[[Any], Any] | None = None) -> LibraryInput:
    names = list(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    return LibraryInput(model.n_features_in_, names, recode=recode)


def _limits(members: Sequence[Any], model: Any) -> TreeLimits | str:
    member = members[0]
    if not all(map(is_plain_tree, members)):
        return f"{type(member).__name__} models, whose capacity is not known"
    return TreeLimits(member.max_leaf_nodes, member.max_depth, get_tags(model).input_tags.allow_nan)
