"""Gather what bounds need to know about a vote and its sample: margins, capacity and optional parts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp

import theory
from simulations.adapters.conversion import Model, as_vote
from simulations.base_classes.base import BaseClass, TrainingSet
from simulations.base_classes.grid import Grid
from simulations.data.distribution import Seed
from simulations.data.schema import Rows, Schema
from simulations.trials.choices import Choices
from simulations.trials.code_lengths import code_lengths, member_weights
from simulations.trials.out_of_bag import out_of_bag_if_any
from simulations.trials.tree_splits import tree_splits
from simulations.votes.stump_voters import StumpVoters
from simulations.votes.vote import Vote
from theory.arrays import FloatArray, IntArray
from theory.capacities.capacity import Capacity, dimension_from_growth
from theory.checks import listed
from theory.evidence import PART_MEANINGS, Evidence, Jumps, MarginSample, RademacherEstimate

if TYPE_CHECKING:
    from theory.claim import Claim, ClaimLike

RADEMACHER_DRAWS = 16
FALSE_ALARM = 1e-6
"""How unlikely the rows shared with a grid must be, as chance repeats, before the grid counts as none."""
_PROBES_AT_ONCE = 256


def evidence(
    model: Model, X: Rows, y: ArrayLike, *, bounds: ClaimLike | Iterable[ClaimLike] = (), seed: Seed = 0
) -> Evidence:
    """What any ``Bound.evaluate`` takes: a fitted model's margins, its capacity and the optional parts.

    A part that would not be valid for the model is None, and a bound that needs it does not apply. A grid
    made from rows of X counts as no grid. Unlike :func:`certify`, this pays for no choice of the sample.

    Parameters
    ----------
    model : fitted classifier or Vote
        Any that :func:`as_vote` reads.
    X, y : array or data frame, and labels
        The sample.
    bounds : str, Bound, Order or a list of them, optional
        The Rademacher estimate takes 16 searches of the class, so it is made only if one of these reads
        it, as "rademacher_empirical" does. So are the out-of-bag losses, which take a refit. Every other
        part is always gathered.
    seed : int or Generator
        For the signs of that estimate.

    Returns
    -------
    theory.Evidence
        The margins, the capacity and the parts.

    See Also
    --------
    certify : The tightest bound, with every choice paid for.

    Examples
    --------
    >>> import simulations as sim
    >>> X, y = sim.TwoNorm(p=2).sample(2000, seed=0)
    >>> found = evidence(sim.AdaBoost(n_rounds=10).fit(X, y), X, y)
    >>> theory.bound("dithering_vc").evaluate(found, delta=0.05).vacuous
    False
    """
    asked = _needs(map(theory.as_claim, listed("bounds", bounds) if bounds else []))
    return _gather(model, X, y, PART_MEANINGS.keys() - {"rademacher", "out_of_bag"} | asked, seed)[0]


def gather_evidence(
    model: Model, X: Rows, y: ArrayLike, *, bounds: Iterable[Claim], seed: Seed = 0
) -> Evidence:
    """As :func:`evidence`, with only the parts that ``bounds`` read."""
    return _gather(model, X, y, _needs(bounds), seed)[0]


def evidence_and_choices(
    vote: Vote, X: Rows, y: ArrayLike, delta: float, *, bounds: Iterable[Claim], seed: Seed
) -> tuple[Evidence, Choices]:
    """As ``gather_evidence``, for a caller that pays for the choices, a few shared rows among them."""
    found, codes, chosen = _gather(vote, X, y, _needs(bounds), seed, paying=True)
    return found, replace(Choices.of(codes, delta), **chosen)


def _needs(bounds: Iterable[Claim]) -> set[str]:
    return {part for bound in bounds for part in bound.needs}


def _gather(
    model: Model, X: Rows, y: ArrayLike, needs: set[str], seed: Seed, paying: bool = False
) -> tuple[Evidence, IntArray, dict[str, Any]]:
    """The evidence, the labels' codes, and the fields of ``Choices`` that the labels do not settle."""
    vote = as_vote(model, X)
    encoded, margins, codes = vote.encode(X), vote.margins(X, y), vote.label_codes(y)
    grid, capacity = getattr(vote.base, "grid", None), vote.capacity
    overlap = Overlap.of(grid, encoded)
    too_many = 2 * overlap.shared > len(encoded) if paying else overlap.shared > 0 and not overlap.repeats
    if leaked := overlap.beyond_chance or too_many:
        grid, capacity = None, _off_the_grid(capacity)
    parts = {
        "out_of_bag": lambda: out_of_bag_if_any(model, vote, X, y),
        "weights": lambda: None if capacity.log_size is None else _posterior(vote),
        "net_weights": lambda: None if capacity.log_size is None else _net_weights(vote),
        "grid_jumps": lambda: None if grid is None else grid_jumps(vote, encoded, grid),
        "stump_jumps": lambda: stump_jumps(vote, encoded),
        "rademacher": lambda: None if leaked else _rademacher(vote, encoded, np.random.default_rng(seed)),
        "n_voters": lambda: (
            max(len(vote.voters), 1) if len(vote.classes) == 2 and vote.voters.give_labels() else None
        ),
        "code_lengths": lambda: code_lengths(vote, encoded, grid, capacity),
        "tree_splits": lambda: tree_splits(vote, X, encoded, codes),
        "round_errors": lambda: _round_errors(model, vote, margins),
    }
    found: dict[str, Any] = {name: gather() for name, gather in parts.items() if name in needs}
    guess_error = float(len(margins) - np.bincount(codes).max()) / len(margins)
    # A class that as_vote enlarged by the negations is closed too, but has lost its base.
    closed = vote.base is not None and capacity.closed_under_negation
    chosen = {
        "missing": paying and bool(np.isnan(encoded.min())),
        "negative_weights": not closed and bool(np.any(vote.weights < 0)),
        "n_shared": 0 if leaked else overlap.shared,
        "grid_dropped": leaked,
    }
    return Evidence(MarginSample.of(margins), capacity, guess_error=guess_error, **found), codes, chosen


# A vote of stumps is one step function a feature. A missing value is one more cell, above the largest value,
# and a category is a cell of its own, which the function enters by one jump and leaves by another.


def grid_jumps(vote: Vote, X: FloatArray, grid: Grid) -> Jumps | None:
    """The jump at every cut of the grid, or None unless the vote is a sum of steps at those cuts."""
    steps = vote.step_sum(X.shape[1])
    if steps is None:
        return None
    by_feature = []
    for allowed, cuts, levels in zip(grid.cuts(X.shape[1]), steps.cuts, steps.levels, strict=True):
        places = np.searchsorted(allowed, cuts)
        if not np.array_equal(np.append(allowed, np.nan)[places], cuts):
            return None
        by_feature.append(np.bincount(places, np.diff(levels), len(allowed)).astype(float))
    return _with_missing_cells(by_feature, vote, X)


def stump_jumps(vote: Vote, X: FloatArray) -> Jumps | None:
    """The jumps at the vote's own cuts, or None unless it is a sum of functions of one feature each."""
    ordered, by_category = _split_off_categories(vote, X.shape[1])
    steps = ordered.step_sum(X.shape[1])
    if steps is None:
        return None
    by_feature = [
        np.append(np.diff(levels), more) for levels, more in zip(steps.levels, by_category, strict=True)
    ]
    return _with_missing_cells(by_feature, vote, X)


def _split_off_categories(vote: Vote, n_features: int) -> tuple[Vote, list[list[float]]]:
    """The vote with its categorical stumps made constant, and the jumps that this takes from each feature."""
    jumps: list[list[float]] = [[] for _ in range(n_features)]
    if not isinstance(vote.voters, StumpVoters) or not vote.voters.stumps["categorical"].any():
        return vote, jumps
    stumps, heights = vote.voters.stumps.copy(), dict[tuple[int, float], float]()
    on = stumps["categorical"]
    for stump, weight in zip(stumps[on], vote.weights[on] / np.abs(vote.weights).sum(), strict=True):
        key = int(stump["feature"]), float(stump["cut"])
        heights[key] = heights.get(key, 0.0) + weight * (stump["left"] - stump["right"])
    for (feature, _), height in heights.items():
        jumps[feature] += [height, -height]
    stumps["left"][on] = stumps["right"][on]
    return replace(vote, voters=replace(vote.voters, stumps=stumps)), jumps


def _with_missing_cells(by_feature: list[FloatArray], vote: Vote, X: FloatArray) -> Jumps:
    if np.isnan(X.min()):
        last = _jumps_to_missing(vote, X.shape[1])
        by_feature = [np.append(jumps, jump) for jumps, jump in zip(by_feature, last, strict=True)]
    return Jumps(np.array([len(jumps) for jumps in by_feature]), np.concatenate(by_feature))


def _jumps_to_missing(vote: Vote, n_features: int) -> FloatArray:
    """By how much f changes when one feature goes from above every cut, and in no category, to missing."""
    scores = np.zeros(n_features + 1)
    for start in range(0, n_features + 1, _PROBES_AT_ONCE):
        block = scores[start : start + _PROBES_AT_ONCE]
        is_missing = np.eye(len(block), n_features, k=start, dtype=bool)
        vote.voters.add_scores(np.where(is_missing, np.nan, np.finfo(float).max), vote.weights, block)
    return (scores[:-1] - scores[-1]) / (np.abs(vote.weights).sum() or 1.0)


class Overlap(NamedTuple):
    """How a grid's held-out rows meet the sample. Equal rows may be one row, or two draws that agree."""

    shared: int = 0
    """The most rows of the sample that can be held-out rows."""
    repeats: bool = False
    """Whether the sample has equal rows of its own, if it shares any."""
    beyond_chance: bool = False
    """Whether repeated rows cannot explain the shared ones."""

    @classmethod
    def of(cls, grid: Grid | None, X: FloatArray) -> Self:
        """A fresh row has a twin in X about as often as a row of X does, which Fisher's exact test checks."""
        if grid is None or grid.held_out is None:
            return cls()
        # Codes of categories differ from table to table, and a categorical column has no cuts.
        columns = np.flatnonzero([len(cuts) for cuts in grid.cuts(X.shape[1])])
        held_out, sample = _row_hashes(grid.held_out, X, columns)
        found = int(held_out.isin(sample).sum())
        if not found:
            return cls()
        from scipy.stats import hypergeom  # Slow to import, and few samples share a row with their grid.

        ours, theirs = held_out.value_counts().align(sample.value_counts(), join="inner")
        twins = int(sample.duplicated(keep=False).sum())
        chance = hypergeom.sf(found - 1, len(held_out) + len(X), found + twins, len(held_out))
        beyond_chance = (not twins and found == len(held_out)) or chance < FALSE_ALARM
        return cls(int(np.minimum(ours, theirs).sum()), twins > 0, bool(beyond_chance))


def _row_hashes(first: FloatArray, second: FloatArray, columns: np.ndarray) -> tuple[pd.Series, pd.Series]:
    """A column is compared as float32 if either side may have been cast. Always doing so would add twins."""
    table = {}
    for j in columns:
        with np.errstate(over="ignore"):
            single = (double := np.append(first[:, j], second[:, j])).astype(np.float32)
        changed = np.split((single != double) & np.isfinite(single), [len(first)])
        # Adding 0 makes -0.0 and 0.0 one value.
        table[j] = (double if all(side.any() for side in changed) else single) + 0.0
    hashes = pd.util.hash_pandas_object(pd.DataFrame(table, copy=False), index=False)
    return hashes.iloc[: len(first)], hashes.iloc[len(first) :]


def _off_the_grid(capacity: Capacity) -> Capacity:
    """The same voters with any thresholds, whose growth function the finite class inherited."""
    return replace(
        capacity,
        vc_dimension=capacity.growth and dimension_from_growth(*capacity.growth),
        exact=False,
        log_size=None,
        description=f"{capacity.description}, whose held-out rows are found in this very sample",
    )


def _posterior(vote: Vote) -> FloatArray | None:
    """Repeats of a voter are merged, or they would pass for a more even vote."""
    if (weights := member_weights(vote)) is None or not weights.any():
        return None
    return weights[weights > 0] / weights.sum()


def _net_weights(vote: Vote) -> FloatArray | None:
    signed = vote.voters.up_to_sign() if len(vote.classes) == 2 else None
    if signed is None or np.any(vote.weights < 0) or not vote.weights.any():
        return None
    pair = np.unique(signed[0], axis=0, return_inverse=True)[1].ravel()
    net = np.abs(np.bincount(pair, vote.weights * signed[1]))
    return net[net > 0] / vote.weights.sum()


def _rademacher(vote: Vote, encoded: FloatArray, rng: np.random.Generator) -> RademacherEstimate | None:
    """A greedy search would understate the supremum, so only an exact one will do."""
    if not isinstance(vote.base, BaseClass) or not vote.base.exact_search or len(vote.classes) != 2:
        return None
    assert isinstance(vote.encode, Schema)
    # Categories that the fit did not see share one code, and the search could not tell them apart.
    if np.any(encoded[:, vote.encode.categorical] == -1):
        return None
    # Each row stands twice, once with each label, so that weights choose the signs and one sort serves all.
    m = len(encoded)
    both = TrainingSet(np.vstack([encoded, encoded]), np.repeat([0, 1], m), 2, vote.encode.categorical)
    learner, total = vote.base.learner(both, rng), 0.0
    for _ in range(RADEMACHER_DRAWS):
        positive = rng.integers(2, size=m, dtype=bool)
        outputs = learner.classify(np.concatenate([~positive, positive]) / m)
        total += float(np.mean(outputs[:m] * (2.0 * positive - 1.0)))
    return RademacherEstimate(total / RADEMACHER_DRAWS, RADEMACHER_DRAWS)


def _round_errors(model: Model, vote: Vote, margins: FloatArray) -> FloatArray | None:
    """The rounds' errors, if the weights and the mean exponential loss are AdaBoost's on this sample."""
    errors = getattr(model, "errors_", None)
    if errors is None or len(vote.classes) != 2 or len(errors) != len(vote.weights):
        return None
    if not np.all((errors > 0) & (errors <= 0.5)):
        return None
    log_loss = logsumexp(-margins * vote.weights.sum()) - math.log(len(margins))
    log_normalizers = np.log(4 * errors * (1 - errors)).sum() / 2
    textbook = np.allclose(vote.weights, np.log((1 - errors) / errors) / 2, rtol=1e-9, atol=1e-12)
    return (
        errors if textbook and math.isclose(log_loss, log_normalizers, rel_tol=1e-8, abs_tol=1e-9) else None
    )
