"""Measure a forest's voters on the rows outside their bags, once a refit shows that they never saw those.

The theorems hold for voters that are fitted to their bags alone. Each voter is fitted again in that way, and
the model is refused unless the two are the same. That one check covers the rows, their order, row weights,
and anything that a library computes from the whole sample.
"""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from simulations.base_classes.base import TrainingSet
from simulations.base_classes.grid import Grid
from simulations.base_classes.stumps import Stumps
from simulations.base_classes.trees import Trees
from simulations.boosters.bagging import Bagging
from simulations.data.schema import Rows, Schema
from simulations.votes.stump_voters import StumpVoters
from simulations.votes.tree_voters import TreeVoters
from simulations.votes.vote import Vote
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.checks import NotApplicable
from theory.evidence import OutOfBag

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from simulations.adapters.conversion import Model

Members: TypeAlias = Iterator[tuple[IntArray, FloatArray]]
"""For each voter, how often each row is in its bag, and its loss at each row."""

MOST_VOTERS, _BLOCK = 5000, 4096
_NOT_THE_BAG = (
    "voter {} is not what its bag of these rows gives. X and y must be the very rows of the fit, in order, "
    "and no voter may have seen another row, as it does through class or sample weights, or as a "
    "stump's cut does without a grid"
)


def is_bagged(model: object) -> bool:
    """Whether the model's type fits voters to bags. Inside a pipeline or a search they see more than that."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(model).__mro__}
    theirs = {("sklearn", "ForestClassifier"), ("sklearn", "BaggingClassifier")}
    return isinstance(model, Bagging) or bool(kinds & theirs)


def out_of_bag_if_any(model: Model, vote: Vote, X: Rows, y: ArrayLike) -> OutOfBag | None:
    """As ``out_of_bag``, with None in place of a refusal."""
    with suppress(NotApplicable):
        return out_of_bag(model, vote, X, y) if is_bagged(model) else None
    return None


def out_of_bag(model: Model, vote: Vote, X: Rows, y: ArrayLike) -> OutOfBag:
    """The losses of a bagged model, whose vote is given, or NotApplicable with the reason."""
    encoded, codes, n_voters = vote.encode(X), vote.label_codes(y), len(vote.voters)
    if n_voters > MOST_VOTERS:
        raise NotApplicable(f"it is computed for at most {MOST_VOTERS:,} voters, not {n_voters:,}")
    _check_settings(model)
    if isinstance(model, Bagging):
        members = _ours(model, vote, encoded, codes)
    else:
        members = _scikit_learns(model, X.tocsr() if issparse(X) else encoded, codes)  # type: ignore[union-attr]
    outside, losses = np.empty((n_voters, len(codes)), bool), np.empty((n_voters, len(codes)), np.float32)
    for t, (counts, loss) in zip(range(n_voters), members, strict=True):
        outside[t], losses[t] = counts == 0, np.where(counts == 0, np.clip(loss, 0, 1), 0)
    rows, sums, squares = np.zeros((n_voters, n_voters)), np.zeros(n_voters), np.zeros((n_voters, n_voters))
    for start in range(0, len(codes), _BLOCK):
        out, lost = (each[:, start : start + _BLOCK].astype(float) for each in (outside, losses))
        rows, sums, squares = rows + out @ out.T, sums + lost.sum(axis=1), squares + lost @ lost.T
    return OutOfBag(
        loss=float(np.mean(sums / np.maximum(rows.diagonal(), 1))),
        rows=int(rows.diagonal().min()),
        pair_loss=float(np.mean(squares / np.maximum(rows, 1))),
        pair_rows=int(rows.min()),
    )


def parts_of(value: Any) -> Iterator[Any]:
    """An estimator and all that its settings hold, a search's candidates included."""
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        for each in value.flat if isinstance(value, np.ndarray) else value:
            yield from parts_of(each)


def _check_settings(model: BaseEstimator) -> None:
    """A refit cannot show what the settings, or a subclass's way of drawing bags, know of the sample."""
    if type(model) is not Bagging and not type(model).__module__.startswith("sklearn."):
        raise NotApplicable(f"a {type(model).__name__} is a subclass, whose bags may depend on the sample")
    for part in parts_of(model):
        if type(part).__name__ == "FrozenEstimator":
            raise NotApplicable("a FrozenEstimator may have been fitted to rows outside a bag")
        if isinstance(part, Grid) and part.held_out is not None:
            raise NotApplicable(
                "a grid from held-out rows may have seen rows outside a bag: declare its cuts, or pass "
                "disjoint=True to Grid.from_holdout if you know that no row is on both sides"
            )


def _bag_alone(counts: IntArray) -> IntArray:
    """Rows with a copy of one in the bag for each outside it. A setting that is a share of m then stays."""
    return np.where(counts > 0, np.arange(len(counts)), counts.argmax())


def _check_size(fitted: int, given: int) -> None:
    if fitted != given:
        raise NotApplicable(f"it needs the {fitted:,} rows of the fit, in order, and X has {given:,}")


def _scikit_learns(model: Any, X: Any, codes: IntArray) -> Members:
    from simulations.adapters.scikit_learn import is_plain_tree  # scikit-learn's ensembles load slowly.

    # Weights steer the draws, so even voters that kept to their bags would not do.
    if getattr(model, "class_weight", None) is not None or getattr(model, "_sample_weight", None) is not None:
        raise NotApplicable("class or sample weights let the rows outside a bag shape its voter")
    _check_size(model._n_samples, len(codes))
    bags, members = model.estimators_samples_, model.estimators_
    if len(bags) != len(members):
        raise NotApplicable("after a warm start the model no longer knows the bags of its first voters")
    if any(len(np.unique(bag)) == len(codes) for bag in bags):
        raise NotApplicable("a bag holds every row, which leaves none to test on: fit with bootstrap=True")
    features = getattr(model, "estimators_features_", None)

    def checked(t: int, member: Any, bag: IntArray) -> tuple[IntArray, FloatArray]:
        columns, counts = X if features is None else X[:, features[t]], np.bincount(bag, minlength=len(codes))
        is_tree = is_plain_tree(member)
        if not is_tree and has_fit_parameter(member, "sample_weight"):
            raise NotApplicable(
                f"scikit-learn shows each {type(member).__name__} every row, with weight 0 outside its bag. "
                "Wrap it in make_pipeline, which is given the bag alone"
            )
        # The bag's own numbering of its labels, since the sample's tells of labels outside it.
        seen, again = np.unique(codes[bag]), clone(member)
        try:
            if is_tree:
                rows = _bag_alone(counts)
                again.fit(columns[rows], np.searchsorted(seen, codes[rows]), sample_weight=counts)
            else:
                again.fit(columns[bag], np.searchsorted(seen, codes[bag]))
        except ValueError as error:
            raise NotApplicable(f"voter {t} could not be fitted to its bag alone: {error}") from error
        k = len(model.classes_)
        given, alone = _shares(member, columns, np.arange(k), k), _shares(again, columns, seen, k)
        if np.abs(given - alone).max() > 1e-12 or (is_tree and not _same_splits(member.tree_, again.tree_)):
            raise NotApplicable(_NOT_THE_BAG.format(t))
        if given.min() < -1e-9 or np.abs(given.sum(axis=1) - 1).max() > 1e-6:
            raise NotApplicable(f"voter {t} gives probabilities that are negative or do not add up to 1")
        return counts, 1 - given[np.arange(len(codes)), codes]

    # A forest fits its own trees in threads. Another kind of voter may not be safe in them.
    n_threads = effective_n_jobs(model.n_jobs) if features is None else 1
    with ThreadPoolExecutor(n_threads) as threads:
        yield from (threads.map if n_threads > 1 else map)(checked, range(len(bags)), members, bags)


def _shares(member: BaseEstimator, X: Any, labels: IntArray, k: int) -> FloatArray:
    """What a member that calls ``labels`` 0, 1, ... adds to the k labels' scores."""
    shares = np.zeros((X.shape[0], k))
    if hasattr(member, "predict_proba"):
        shares[:, labels[member.classes_.astype(int)]] = member.predict_proba(X)
    else:
        shares[np.arange(len(shares)), labels[member.predict(X).astype(int)]] = 1
    return shares


def _same_splits(first: Any, second: Any) -> bool:
    """Every leaf holds a row, so equal splits and equal outputs on the rows make equal functions."""
    parts = ("children_left", "children_right", "feature", "threshold")
    if not all(np.array_equal(getattr(first, part), getattr(second, part)) for part in parts):
        return False
    return bool(np.all((first.missing_go_to_left == second.missing_go_to_left) | (first.children_left < 0)))


def _ours(model: Bagging, vote: Vote, X: FloatArray, codes: IntArray) -> Members:
    if type(vote.base) not in (Stumps, Trees):
        raise NotApplicable("Bagging's voters can be checked against their bags only for Stumps and Trees")
    if model._copies is not None or np.ptp(vote.weights):
        raise NotApplicable("sample weights let the rows outside a bag shape its voter")
    _check_size(len(model._prior), len(codes))
    assert isinstance(vote.base, Stumps | Trees) and isinstance(vote.encode, Schema)
    for t, shares in zip(range(len(vote.voters)), model._bootstraps(), strict=False):
        counts = np.rint(shares * len(codes)).astype(np.int64)
        rows = _bag_alone(counts)
        # The bag's own numbering of its labels, since the sample's tells of labels outside it.
        seen, own = np.unique(codes[rows], return_inverse=True)
        bag = TrainingSet(X[rows], own, max(len(seen), 2), vote.encode.categorical)
        learner, voter = vote.base.learner(bag, np.random.default_rng(0)), vote.voters[t : t + 1]
        learner.classify(shares)
        again = learner.voters()[0]
        given, alone = _labels(voter, X, len(vote.classes)), _labels(again, X, bag.n_classes)
        same = all(map(np.array_equal, _splits(voter), _splits(again)))
        if not (same and np.array_equal(given, np.append(seen, -1)[alone])):
            raise NotApplicable(_NOT_THE_BAG.format(t))
        yield counts, (given != codes).astype(float)


def _labels(voter: Voters, X: FloatArray, k: int) -> IntArray:
    scores = np.zeros(len(X) if k == 2 else (len(X), k))
    voter.add_scores(X, np.ones(1), scores)
    return (scores > 0).astype(np.int64) if k == 2 else scores.argmax(axis=1)


def _splits(voter: Voters) -> list[NDArray[Any]]:
    """All that decides which leaf of one voter a point reaches."""
    if isinstance(voter, StumpVoters):
        splitting = voter.stumps[voter.stumps["left"] != voter.stumps["right"]]
        return [splitting[name] for name in ("feature", "cut", "categorical", "missing_left")]
    assert isinstance(voter, TreeVoters)
    layout, root = voter.layout, voter.roots[0]
    nodes = root + np.flatnonzero(layout.left[root : voter.roots[1]])
    starts = layout.member_starts
    members = [layout.members[starts[node] : starts[node + 1]] for node in nodes] if len(starts) else []
    return [
        nodes - root,
        *(each[nodes] for each in (layout.feature, layout.missing_right)),
        np.nan_to_num(layout.threshold[nodes]),
        np.concatenate([[], *members]),
    ]
