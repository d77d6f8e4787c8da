"""Where a conjecture stands in the catalogue: by order against each bound, and by value on a grid."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import sympy

from simulations.conjectures.statement import Conjecture, unchecked_assumptions
from theory.arrays import FloatArray
from theory.asymptotics import Ranking, compare
from theory.bounds.base import Bound, catalogue
from theory.capacities.capacity import Capacity
from theory.claim import as_claim, capacity_keywords
from theory.orders.comparison import diverging_along, path_text
from theory.orders.domain import conditions
from theory.report import Table
from theory.symbols import H

DIMENSIONS, THETAS, LOSSES = (3, 30, 300), (0.02, 0.1, 0.5), (0.0, 0.01, 0.1, 0.3)
POWERS_OF_TEN = tuple(range(3, 10))
DELTA = 0.05
_POINTS = {
    "theta": np.array(THETAS)[:, None, None],
    "margin_loss": np.array(LOSSES)[:, None],
    "m": 10.0 ** np.array(POWERS_OF_TEN),
    "delta": DELTA,
}
_SHAPE = (len(THETAS), len(LOSSES), len(POWERS_OF_TEN))
Path = Mapping[sympy.Symbol, sympy.Expr]
_CAPACITIES = [Capacity(d, log_size=d * np.log(2), closed_under_negation=True) for d in DIMENSIONS]


@dataclass(frozen=True)
class Standing:
    """The conjecture against one bound."""

    name: str
    ranking: Ranking | None
    """None if time ran out."""
    wins: int | None = None
    """The points of the grid at which the conjecture is the smaller, if both have constants."""
    contests: int | None = None
    """The points at which both are claimed and one is below 1."""

    @property
    def verdict(self) -> str:
        return self.ranking.verdict if self.ranking is not None else "not reached"

    def to_dict(self) -> dict[str, Any]:
        paths = {name: getattr(self.ranking, name, None) for name in ("smaller_along", "larger_along")}
        return (
            {"bound": self.name, "order": self.verdict}
            | {name: path_text(path) if path else None for name, path in paths.items()}
            | {"wins": self.wins, "contests": self.contests}
        )


def upper_bounds(statement: Conjecture) -> list[Bound]:
    return [bound for bound in catalogue() if bound.about == "error" and bound is not statement.bound]


def standings(statement: Conjecture, explicit: bool, seconds: float) -> tuple[Standing, ...]:
    """No comparison of orders is begun after that much processor time."""
    deadline, found = time.process_time() + seconds, []
    own = _own_values(statement) if explicit else None
    paths: tuple[list[Path], list[Path]] = [], []
    # Margin bounds come first, in case time runs out.
    for bound in sorted(upper_bounds(statement), key=lambda bound: not bound.has_theta):
        in_time = time.process_time() < deadline
        ranking = _ranked(statement, bound, paths) if in_time else None
        standing = Standing(bound.name, ranking)
        if own is not None:
            rival = _values(bound)
            if (contested := np.minimum(own, rival) < 1).any():
                wins = (contested & _is_below(own, rival)).sum()
                standing = replace(standing, wins=int(wins), contests=int(contested.sum()))
        found.append(standing)
    return tuple(found)


def _ranked(statement: Conjecture, bound: Bound, paths: tuple[list[Path], list[Path]]) -> Ranking:
    """Most bounds are incomparable along the same few paths, and a limit costs far less than a search.

    ``paths`` holds those on which the conjecture was larger so far, and those on which it was smaller.
    """
    own = statement.bound or as_claim(statement.order)
    a, b = own.order.scaled_expr, bound.order.scaled_expr
    sides = conditions([own.side_conditions, bound.side_conditions, statement.where])
    larger = diverging_along(paths[0], a, b, sides) if own.meanings == bound.meanings else None
    if larger is not None and (smaller := diverging_along(paths[1], b, a, sides)) is not None:
        return Ranking(own.name, bound.name, larger, smaller)
    ranking = compare(own, bound, statement.where)
    for known, path in zip(paths, (ranking.larger_along, ranking.smaller_along), strict=True):
        if path and path not in known:
            known.append(path)
    return ranking


def on_the_grid(statement: Conjecture) -> pd.DataFrame:
    """At each point the conjecture's value, and the least of 1 and the bounds that cover its classes."""
    finite = H in statement.letters
    rivals = {"trivial": np.ones((len(DIMENSIONS), *_SHAPE))} | {
        bound.name: _values(bound)
        for bound in upper_bounds(statement)
        if bound.certifies and (finite or not bound.expr.has(H))
    }
    values, own = np.array(list(rivals.values())), _own_values(statement)
    least = np.nanmin(values, axis=0)
    sizes = [10**power for power in POWERS_OF_TEN]
    points = pd.MultiIndex.from_product(
        [DIMENSIONS, THETAS, LOSSES, sizes], names=["d", "theta", "margin_loss", "m"]
    )
    columns = {
        "value": own,
        "rival": np.array(list(rivals))[np.nanargmin(values, axis=0)],
        "rival_value": least,
        "is_best": _is_below(own, least),
    }
    return pd.DataFrame({name: column.ravel() for name, column in columns.items()}, points).reset_index()


def best_sizes(grid: pd.DataFrame) -> Table:
    """The sample sizes at which the conjecture is the best, by d, θ and L."""
    marks = grid["is_best"].to_numpy().reshape(len(DIMENSIONS), *_SHAPE)
    rows = [
        [str(d), str(theta), *map(_runs, marks[i, j])]
        for i, d in enumerate(DIMENSIONS)
        for j, theta in enumerate(THETAS)
    ]
    return [["d", "θ", *(f"L = {loss:g}" for loss in LOSSES)], *rows]


def _runs(marks: np.ndarray) -> str:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    ends = ((POWERS_OF_TEN[start], POWERS_OF_TEN[stop - 1]) for start, stop in edges)
    return ", ".join(f"1e{low}" + f" to 1e{high}" * (high > low) for low, high in ends) or "none"


def _is_below(own: FloatArray, rival: FloatArray) -> np.ndarray:
    return own < np.minimum(rival, 1) * (1 - 1e-9)


def _own_values(statement: Conjecture) -> FloatArray:
    return _with_loss([statement.values(capacity, **_POINTS) for capacity in _CAPACITIES])


@cache
def _values(bound: Bound) -> FloatArray:
    """NaN where it is not claimed, and everywhere if it needs more than these numbers."""
    # A bound for one learner or one form of vote is no rival to a bound for every vote.
    general = bound.certifies and bound.has_theta and not unchecked_assumptions(bound)
    if not (general and Conjecture.of(bound).admits(_CAPACITIES[0])):
        return _with_loss([np.array(np.nan)] * len(DIMENSIONS))
    return _with_loss([bound.term(**_POINTS, **capacity_keywords(capacity)) for capacity in _CAPACITIES])


def _with_loss(terms: list[FloatArray]) -> FloatArray:
    return np.array([np.broadcast_to(term + _POINTS["margin_loss"], _SHAPE) for term in terms])
