"""The audit of a conjecture: counterexamples, published lower bounds, and its place in the catalogue."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from simulations.conjectures import standing
from simulations.conjectures.lower_bounds import Contradiction, search_lower_bounds
from simulations.conjectures.paths import PathWitness, search_paths
from simulations.conjectures.standing import Standing
from simulations.conjectures.statement import Conjecture, has_constants, unchecked_assumptions
from simulations.conjectures.tails import TailWitness, search_tails
from theory.bounds.base import Bound
from theory.checks import look_up, probability, whole_number
from theory.orders.comparison import typeset_path
from theory.orders.domain import Formula
from theory.orders.order import Order
from theory.report import BaseReport, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KINDS = ("order", "explicit")
MAX_SECONDS = 9.0
"""Of processor time for the whole audit, after which no new comparison of orders is begun."""


@dataclass(frozen=True, eq=False, repr=False)
class ConjectureReport(BaseReport):
    """The audit of a conjecture. Surviving it proves nothing, so ``bool`` raises: read ``verdict``.

    The lower bounds and the catalogue are consulted when their part of the report is first read.

    Parameters
    ----------
    claim : Conjecture
        What was tested. ``conjecture`` and ``statement`` give it as text.
    kind : {"order", "explicit"}
        Whether the term hides a constant.
    witness : PathWitness, TailWitness or None
        A counterexample of our own.
    tried : tuple of str
        One line for each family and method.
    notes : tuple of str
        What was left out, and why.
    seed : int
        The same call with this seed gives the same report.
    level : float
        The largest probability of refuting a true explicit bound. Orders carry no such risk.
    shows_catalogue : bool
        Whether the display and ``to_dict`` hold the comparison with the upper bounds.
    seconds : float
        The processor time that the search for a counterexample took.

    See Also
    --------
    check_conjecture : Makes the report.
    """

    claim: Conjecture
    kind: str
    witness: PathWitness | TailWitness | None
    tried: tuple[str, ...]
    notes: tuple[str, ...]
    seed: int
    level: float
    shows_catalogue: bool = True
    seconds: float = 0.0

    @property
    def conjecture(self) -> str:
        """The gap term as it was read, with its side conditions."""
        return str(self.claim.text)

    @property
    def statement(self) -> str:
        """The whole inequality that was tested."""
        return self.claim.inequality(self.kind == "explicit")

    @property
    def refuted(self) -> bool:
        """Whether there is a counterexample of our own."""
        return self.witness is not None

    @property
    def contradictions(self) -> tuple[Contradiction, ...]:
        """One for each published lower bound that rules it out, with its ``bound`` and ``path``."""
        return tuple(each for each in self._lower_bounds[0].values() if isinstance(each, Contradiction))

    @property
    def contradicted(self) -> bool:
        """Whether a published lower bound rules it out."""
        return bool(self.contradictions)

    @property
    def verdict(self) -> Literal["refuted", "contradicted", "not refuted", "not tested"]:
        """A counterexample of our own comes before a contradiction."""
        if self.refuted or self.contradicted:
            return "refuted" if self.refuted else "contradicted"
        return "not refuted" if self.tried else "not tested"

    @property
    def comparisons(self) -> pd.DataFrame:
        """One row for each upper bound of the catalogue: the orders, the witness paths, and the values."""
        rows = pd.DataFrame([each.to_dict() for each in self._standings])
        return rows.astype({"wins": "Int64", "contests": "Int64"}).set_index("bound")

    @property
    def grid(self) -> pd.DataFrame:
        """An explicit bound's value beside its best rival's, on a grid of d, θ, L and m."""
        if self.kind != "explicit":
            raise ValueError("an order has no values: check it with kind='explicit'")
        return standing.on_the_grid(self.claim)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the witness, as `simulations.plot.counterexample` does."""
        if self.witness is None:
            raise ValueError("the conjecture was not refuted, so there is no counterexample to draw")
        from simulations.conjectures.drawing import draw_witness  # matplotlib is slow to import.

        return draw_witness(self.witness, ax)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data."""
        compared = self.shows_catalogue
        best = self.grid.query("is_best").drop(columns="is_best") if self._shows_values else None
        return {
            "conjecture": self.conjecture,
            "statement": str(self.statement),
            "kind": self.kind,
            "verdict": self.verdict,
            "refuted": self.refuted,
            "witness": self.witness.to_dict() if self.witness else None,
            "contradicted": self.contradicted,
            "contradictions": [each.to_dict() for each in self.contradictions],
            "comparisons": [each.to_dict() for each in self._standings] if compared else None,
            "best_at": None if best is None else best.to_dict("records"),
            "tried": list(self.tried),
            "notes": list(self.notes),
            "seed": self.seed,
            "level": self.level,
        }

    def __bool__(self) -> bool:
        raise TypeError("a conjecture that was not refuted may still be false: read .refuted or .verdict")

    @cached_property
    def _lower_bounds(self) -> tuple[dict[str, Contradiction | str], float]:
        """The answers, and the processor time that they took."""
        start = time.process_time()
        return search_lower_bounds(self.claim), time.process_time() - start

    @cached_property
    def _standings(self) -> tuple[Standing, ...]:
        seconds = MAX_SECONDS - self.seconds - self._lower_bounds[1]
        return standing.standings(self.claim, self.kind == "explicit", seconds)

    @property
    def _shows_values(self) -> bool:
        return self.shows_catalogue and self.kind == "explicit"

    def _headline(self) -> str:
        verdict = "Contradicts a lower bound" if self.verdict == "contradicted" else self.verdict.capitalize()
        # A path refutes the order, which a Bound made by hand may state apart from its formula.
        by_order = self.claim.bound is not None and isinstance(self.witness, PathWitness)
        return f"{verdict}: " + (self.claim.inequality(False) if by_order else self.statement)

    def _rows(self) -> list[tuple[str, list[str]]]:
        tried = list(self.tried) or ["nothing: no limit was decided in time"]
        answers = self._lower_bounds[0].items()
        rows = {
            "conjecture": [self.claim.bound.name] if self.claim.bound and self._is_named else [],
            "witness": self.witness.lines() if self.witness else [],
            "tried": [] if self.witness else tried,
            "contradicts": [line for each in self.contradictions for line in each.lines()],
            "lower bounds": [f"{name}: {words}" for name, words in answers if isinstance(words, str)],
            "notes": self._remarks(),
            "seed": [f"{self.seed} replays this search"],
        }
        return [(label, lines) for label, lines in rows.items() if lines]

    @property
    def _is_named(self) -> bool:
        return self.claim.bound is not None and self.claim.bound.name not in self.statement

    def _remarks(self) -> list[str]:
        remarks = list(self.notes)
        if isinstance(self.witness, TailWitness) and self.witness.replicates:
            remarks.append(f"A true bound is refuted in this way with probability at most {self.level:g}.")
        if isinstance(self.witness, PathWitness) and self.kind == "explicit":
            remarks.append("Its constants passed at the sizes tried, but its order is wrong.")
        if self.contradicted:
            remarks.append("A contradiction rests on that theorem as the catalogue states it.")
        if self.claim.bound and (self.refuted or self.contradicted):
            remarks += [
                f"It was not checked that {each}." for each in unchecked_assumptions(self.claim.bound)
            ]
        return remarks

    def _tables(self) -> Mapping[str, Table]:
        if not self.shows_catalogue:
            return {}
        columns = 4 if self._shows_values else 3
        rows = [["bound", "in order it is", "witness, as t → ∞", "smaller in value at"]]
        for each in self._standings:
            score = f"{each.wins} of {each.contests}" if each.contests else ""
            first, *others = _witnesses(each) or [""]
            rows += [[each.name, each.verdict, first, score], *(["", "", other, ""] for other in others)]
        # The paths are long, so they come last.
        arranged = [[*row[:2], *row[3:columns], row[2]] for row in rows]
        tables: dict[str, Table] = {"The conjecture against each upper bound": arranged}
        if self._shows_values and (grid := self.grid)["is_best"].any():
            tables["The m at which it is numerically the best"] = standing.best_sizes(grid)
        return tables

    def _notes(self) -> list[str]:
        notes = []
        if self._shows_values:
            grid = self.grid
            notes.append(
                f"It is the best at {grid['is_best'].sum()} of {len(grid)} points with δ = {standing.DELTA} "
                "and log₂|H| = d, against 1 and the catalogue's formulas that cover the same classes. "
                "A bound that reads the vote may do better on a sample than its formula."
            )
        if self.shows_catalogue and any(each.ranking is None for each in self._standings):
            notes.append(
                f"The audit's {MAX_SECONDS:g} seconds ran out. theory.compare gives the rows not reached."
            )
        return notes


def _witnesses(each: Standing) -> list[str]:
    if each.ranking is None:
        return []
    paths = {"smaller": each.ranking.smaller_along, "larger": each.ranking.larger_along}
    lines = [f"{word} along " + typeset_path(path) for word, path in paths.items() if path]
    return lines + [each.ranking.reason] * (each.verdict == "undecided")


def check_conjecture(
    conjecture: Formula | Order | Bound,
    kind: str | None = None,
    seed: int = 0,
    *,
    where: str | Sequence[str] = (),
    level: float = 1e-3,
    catalogue: bool = True,
) -> ConjectureReport:
    """Audit the statement: with probability 1 − δ, every vote has err ≤ L(θ) + term.

    It looks for a counterexample, then for a published lower bound that rules the statement out, and places
    it among the bounds of the catalogue.

    The statement is taken to cover m ≥ d ≥ 1, 0 < θ ≤ 1 and 0 < δ < 1, wherever the term is a finite real
    number (and for an order, not negative) and the side conditions hold.

    Parameters
    ----------
    conjecture : str, sympy.Expr, Order or Bound
        The term, in m, d or |H|, theta, delta and the margin loss L, or the whole bound ``L + term``, as
        :func:`theory.conjecture` reads it. A Bound, or its name,
        stands for its order or its value, under its assumptions.
    kind : {"order", "explicit"}, optional
        "order" if a constant factor is hidden, and "explicit" if the term is meant as it stands, which tests
        its constants and its order. The default is "explicit" for a whole bound with no O( ), typed or
        from :func:`theory.conjecture`, and "order" for a bare term.
    seed : int
        For the samples that an explicit bound is tried on.
    where : str or list of str
        Side conditions, such as ``"m >= 2d"``.
    level : float
        The largest probability allowed of refuting a true explicit bound by bad luck.
    catalogue : bool
        Whether the report shows the comparison with each upper bound, which takes a few seconds.

    Returns
    -------
    ConjectureReport
        The statement as it was read, with a counterexample or what was tried.

    See Also
    --------
    measure_constant : The least constant that an order needs on given instances.
    theory.compare : Compares two bounds in order.

    Examples
    --------
    >>> check_conjecture("sqrt((d + log(1/delta))/m)").witness.family.name
    'Hadamard blocks'
    """
    start = time.process_time()
    if kind is None:
        kind = "explicit" if has_constants(conjecture) else "order"
    look_up("kind", kind, dict.fromkeys(KINDS))
    level = probability("level", level)
    seed, explicit = whole_number("seed", seed, 0, 2**64), kind == "explicit"
    statement = Conjecture.of(conjecture, where, explicit=explicit)
    witness: PathWitness | TailWitness | None
    witness, tried = search_tails(statement, level, seed) if explicit else (None, [])
    notes: list[str] = []
    gave_up = False
    # Constants that could be tried nowhere mean a class, such as stumps, that no hard instance has.
    if witness is None and (tried or not explicit):
        path, limits, notes, gave_up = search_paths(statement)
        assert path is None or isinstance(path, PathWitness)
        witness, tried = path, tried + limits
    if not (tried or gave_up or witness):
        raise ValueError(
            f"{statement.text} was tried nowhere, so nothing was tested: on every hard instance it is "
            "undefined, complex, negative or ruled out by its conditions, or it needs a number that the "
            "instance lacks, such as T"
        )
    seconds = time.process_time() - start
    return ConjectureReport(
        statement, kind, witness, tuple(tried), tuple(notes), seed, level, bool(catalogue), seconds
    )
