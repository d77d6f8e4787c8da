"""Read a vote's words in the code of docs/compact.md from its voters and weights, whoever fitted it."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import TypeAlias

import numpy as np

from simulations.base_classes.base import BaseClass
from simulations.base_classes.grid import Grid
from simulations.data.schema import Schema
from simulations.votes.stump_voters import StumpVoters
from simulations.votes.tree_voters import TreeVoters
from simulations.votes.vote import Vote
from theory.arrays import FloatArray, IntArray
from theory.bounds.rule_code import Condition, Path, RuleCode, members_length
from theory.capacities.capacity import Capacity
from theory.evidence import CodeLengths

MOST_NODES, MOST_LISTED = 50_000, 12
GRAINS = (1, 2, 4, 8)
_UNITS = 2.0 ** -np.array([0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20])
"""What weights are rounded to, as parts of the largest."""
_SCALES = np.arange(2, 1024) / 2
_ROUND_OFF = 1e-9
"""A share of Σ|α| that covers the round-off in a score, and the width of a tie."""
_MOST_EXACT = 1e11
"""Below this Σ|α|, whole numbers add up exactly, and a margin of 1 is no tie."""

Word: TypeAlias = tuple[float, float]
"""A length, and the largest margin in the word's set."""


class _NoWord(Exception):
    """The code cannot describe this vote."""


def code_lengths(vote: Vote, X: FloatArray, grid: Grid | None, capacity: Capacity) -> CodeLengths | None:
    """The vote's words, or None if it has none. ``grid`` and ``capacity`` must not depend on the sample X."""
    if not (total := float(np.abs(vote.weights).sum())):
        return None
    words = list(_member_words(vote, capacity.log_size, total))
    try:
        rules = _Rules(vote, X, grid)
    except _NoWord:
        n_borrowed = 0
    else:
        code = RuleCode(rules.paths, rules.n_cuts, len(X))
        n_borrowed = code.n_borrowed
        words += _exact_words(code, rules, total) or _rounded_words(code, rules, total)
    nats, thetas = np.array(words).reshape(-1, 2).T.copy()
    return CodeLengths(nats, thetas, n_borrowed) if words else None


def member_weights(vote: Vote) -> FloatArray | None:
    """The total weight on each distinct voter, or None if voters cannot be told apart."""
    identities = vote.voters.identities()
    # A voter with a negative weight could be another's negation, which its identity does not show.
    if identities is None or np.any(vote.weights < 0):
        return None
    member = np.unique(identities, axis=0, return_inverse=True)[1].ravel()
    return np.bincount(member, vote.weights).astype(float)


def _member_words(vote: Vote, log_size: float | None, total: float) -> Iterator[Word]:
    if log_size is None or (weights := member_weights(vote)) is None:
        return
    for unit in _units(weights):
        whole = np.rint(weights / unit).astype(np.int64)
        slack, theta = _slack(np.abs(weights / unit - whole).sum(), unit / total)
        yield members_length(whole[whole > 0], log_size, slack), theta
    if len(vote.classes) == 2 and len(weights) <= MOST_LISTED:
        yield from _listed_words(weights / total, log_size)


def _listed_words(weights: FloatArray, log_size: float) -> Iterator[Word]:
    """With few voters, try every way for them to be right or wrong, and find a rounding that changes none."""
    signs = 1.0 - 2 * (np.arange(2 ** len(weights))[:, None] >> np.arange(len(weights)) & 1)
    margins, roundings = signs @ weights, np.rint(np.outer(_SCALES, weights / weights.max()))
    close = np.argsort(np.abs(margins))[:32]
    agrees = np.all((roundings @ signs[close].T > 0) == (margins[close] > _ROUND_OFF), axis=1)
    for whole in roundings[agrees][:3].astype(np.int64):
        rounded = signs @ whole
        slack = int(max(rounded[margins <= _ROUND_OFF].max(), 0)) + 1
        theta = float(np.clip(margins[rounded < slack].max() + _ROUND_OFF, 0, 1))
        yield members_length(whole[whole > 0], log_size, slack), theta


def _exact_words(code: RuleCode, rules: _Rules, total: float) -> list[Word]:
    """The word of a vote with whole-number weights whose offsets give each tie to the first label."""
    if not (rules.whole and total < _MOST_EXACT):
        return []
    weights, offsets = rules.weights.astype(np.int64), (rules.offsets - rules.offsets[-1]).astype(np.int64)
    unit = int(np.gcd.reduce(weights.ravel())) or len(offsets)
    for grain in GRAINS:
        steps, rest = np.divmod(grain * offsets, unit)
        if np.all(np.diff(rest) < 0):
            return [(code.length(rules.coded(weights // unit), steps[:-1], grain), 0.0)]
    return []


def _rounded_words(code: RuleCode, rules: _Rules, total: float) -> Iterator[Word]:
    offsets = rules.offsets - rules.offsets[-1]
    units = _units(rules.weights if rules.weights.any() else np.append(offsets, total))
    # Weights that cancel but for round-off would give a unit in which the offsets overflow.
    for unit in np.maximum(units, _ROUND_OFF * total):
        whole = np.rint(rules.weights / unit)
        errors = rules.weights / unit - whole
        # The offsets take up the mean of the other errors.
        middle = offsets / unit + (errors.sum(axis=0) - errors[:, -1].sum()) / 2
        steps, spread = np.rint(middle), np.abs(errors).sum(axis=0) / 2
        moves = (middle - steps + spread)[:, None] - (middle - steps - spread)
        slack, theta = _slack(moves[~np.eye(len(moves), dtype=bool)].max(), unit / total)
        yield code.length(rules.coded(whole.astype(np.int64)), steps[:-1].astype(np.int64), 1, slack), theta


def _units(weights: FloatArray) -> FloatArray:
    """The least weight is tried too, since the others may be its multiples."""
    sizes = np.abs(weights[weights != 0])
    return np.append(sizes.max() * _UNITS, max(sizes.min(), sizes.max() * _UNITS[-1]))


def _slack(moved: float, unit: float) -> tuple[int, float]:
    """The slack and θ, if rounding moves a margin by at most ``moved`` units, each that share of Σ|α|."""
    moved += _ROUND_OFF / unit
    return math.floor(moved) + 1, min((math.floor(moved) + moved) * unit, 1.0)


class _Rules:
    """A vote as one offset a label, and one weight a label for each rule. Of two labels, the first has 0."""

    def __init__(self, vote: Vote, X: FloatArray, grid: Grid | None) -> None:
        if not (isinstance(vote.base, BaseClass) and isinstance(vote.encode, Schema) and vote.raw_features):
            raise _NoWord
        self._X, self._categorical, self._k = X, vote.encode.categorical, len(vote.classes)
        cuts = [np.empty(0)] * X.shape[1] if grid is None else grid.cuts(X.shape[1])
        self._cuts = [each[:0] if on else each for each, on in zip(cuts, self._categorical, strict=True)]
        self.n_cuts = np.array([len(each) for each in self._cuts])
        self._places: dict[tuple[int, float], int] = {}
        self._sums: dict[Path, FloatArray] = defaultdict(lambda: np.zeros(self._k))
        self.whole = True
        if isinstance(vote.voters, StumpVoters):
            self._add_stumps(vote.voters, vote.weights)
        elif isinstance(vote.voters, TreeVoters) and np.ptp(vote.voters.roots) <= MOST_NODES:
            for root, weight in zip(vote.voters.roots[:-1], vote.weights, strict=True):
                self._add_tree(list(self._leaves(vote.voters, int(root))), weight)
        else:
            raise _NoWord
        self.offsets = self._sums.pop((), np.zeros(self._k))
        weights = np.array(list(self._sums.values())).reshape(-1, self._k)
        used = np.count_nonzero(weights, axis=1) > 0
        self.paths, self.weights = list(compress(self._sums, used)), weights[used]

    def coded(self, weights: IntArray) -> IntArray:
        return weights[:, 1:] if self._k == 2 else weights

    def _add_stumps(self, voters: StumpVoters, weights: FloatArray) -> None:
        stumps, labels = voters.stumps, np.arange(self._k)
        left, right = (
            weights[:, None] * (leaf[:, None] * labels if self._k == 2 else leaf[:, None] == labels)
            for leaf in (stumps["left"], stumps["right"])
        )
        self.whole = all(np.array_equal(side, np.rint(side)) for side in (left, right))
        self._sums[()] += left.sum(axis=0)
        splits = stumps["left"] != stumps["right"]
        tests = stumps[splits][["feature", "cut", "categorical", "missing_left"]].tolist()
        for (feature, cut, categorical, missing_left), jump in zip(
            tests, (right - left)[splits], strict=True
        ):
            self._sums[Condition(feature, self._place(feature, cut, categorical), True),] += jump
            if missing_left:
                self._sums[self._missing(feature),] -= jump

    def _add_tree(self, leaves: list[tuple[Path, tuple[float, ...]]], weight: float) -> None:
        """The commonest leaf is the constant, and each leaf that differs is a rule."""
        usual = np.array(Counter(values for _, values in leaves).most_common(1)[0][0])
        self._add((), weight * usual)
        for path, values in leaves:
            self._add(path, weight * (values - usual))

    def _add(self, path: Path, amounts: FloatArray) -> None:
        self.whole = self.whole and bool(np.all(amounts == np.rint(amounts)))
        if len(path) == 1 and not path[0].right:
            self._sums[()] += amounts
            path, amounts = (path[0]._replace(right=True),), -amounts
        self._sums[path] += amounts

    def _leaves(self, trees: TreeVoters, root: int) -> Iterator[tuple[Path, tuple[float, ...]]]:
        layout, waiting = trees.layout, list[tuple[int, Path]]([(root, ())])
        while waiting:
            node, path = waiting.pop(0)
            if child := int(layout.left[node]):
                feature, cut = int(layout.feature[node]), float(layout.threshold[node])
                gap = self._missing(feature)
                if cut == -math.inf and not layout.missing_right[node]:  # Only missing values go left.
                    waiting += [(child, (*path, gap)), (child + 1, (*path, gap._replace(right=False)))]
                    continue
                if on_set := math.isnan(cut):
                    members = layout.members[layout.member_starts[node] : layout.member_starts[node + 1]]
                    if len(members) != 1:
                        raise _NoWord
                    cut = float(members[0])
                place = self._place(feature, cut, on_set)
                left, right = ((*path, Condition(feature, place, side)) for side in (False, True))
                if not layout.missing_right[node]:
                    waiting.append((child, (*right, gap)))
                    right = (*right, gap._replace(right=False))
                waiting += [(child, left), (child + 1, right)]
                if len(waiting) > MOST_NODES:
                    raise _NoWord
            elif self._k == 2:
                yield path, (0.0, float(layout.values[node]))
            else:
                entries = slice(layout.value_starts[node], layout.value_starts[node + 1])
                yield path, tuple(np.bincount(layout.value_classes[entries], layout.values[entries], self._k))

    def _missing(self, feature: int) -> Condition:
        return Condition(feature, len(self._cuts[feature]), True)

    def _place(self, feature: int, cut: float, categorical: bool) -> int:
        """A cut is on the grid, or sets missing values apart, or is the value of a row of the sample."""
        cuts = self._cuts[feature]
        if cut == math.inf and not categorical:
            return len(cuts)
        if categorical != self._categorical[feature] or (categorical and cut < 0):
            raise _NoWord
        if (feature, cut) not in self._places:
            place = int(np.searchsorted(cuts, cut))
            if place == len(cuts) or cuts[place] != cut:
                if not np.any(self._X[:, feature] == cut):
                    raise _NoWord
                place = len(cuts) + 1 + int(cut if categorical else np.sum(self._X[:, feature] < cut))
            self._places[feature, cut] = place
        return self._places[feature, cut]
