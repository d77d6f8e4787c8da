"""A theorem about margins as something to compute, at given numbers or on a sample, and the catalogue."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from theory import asymptotics, inversion, symbols
from theory.arrays import FloatArray
from theory.bounds.assumptions import TWO_CLASSES
from theory.bounds.certificates import Certificate, as_evidence, best_threshold, on_grid, ramp_loss
from theory.bounds.statements import Catalogue, Statement
from theory.capacities.capacity import Capacity
from theory.checks import NotApplicable, checked_delta, refusals_of
from theory.claim import GRID, THEOREMS, evidence_keywords, named_or_conjectured
from theory.evidence import Evidence, MarginSample
from theory.numerics.compiler import Values
from theory.numerics.evaluation import (
    VARIABLES,
    finished,
    first_point,
    free_symbols,
    in_domain,
    read_keywords,
    require,
    run,
    with_defaults,
)
from theory.numerics.minimization import Solution, solve
from theory.orders.domain import GENERATORS, Condition, conditions
from theory.symbols import H, L, N, T, delta, k, theta

Solver = Callable[[FloatArray, FloatArray, FloatArray], Solution]
"""A bound on one sample, as a function of the loss, θ and δ."""


@dataclass(frozen=True, eq=False, repr=False)
class Bound(Statement):
    """A margin bound: its source, its assumptions, its formula and its order.

    The LaTeX and the numbers both come from ``expr``. Get a bound by name from :func:`theory.bound`.

    Parameters
    ----------
    name : str
        For tables and messages. Borrowing a name from the catalogue does not make it proved.
    title, citation : str
        What it is and where it comes from.
    assumptions : tuple of Assumption
        Checked where they can be, and always shown.
    order : Order, str or sympy.Expr, optional
        Of the bound less the margin loss. By default it is that very formula.
    order_as_published : Order, str or sympy.Expr, optional
        The O-term as the source words it, if that differs.
    expr : str or sympy.Expr, optional
        The right-hand side, valid for every N, or None if no constants are known.
    about : {"error", "margin loss", "error from below"}
        What is bounded.
    all_theta : bool
        Whether it holds for all θ at once. If not, ``evaluate`` and ``curve`` pay for a grid of θ.
    ramp : bool
        Whether L may be the ramp loss, which is at most the margin loss.
    needs : tuple of str
        The optional parts of :class:`Evidence` that it reads.
    variables : tuple of Variable
        The symbols of ``expr`` that are not in ``theory.symbols``.
    parts : dict
        Summands of ``expr`` that a report names. What is left beside L is called the complexity.
    abbreviations : dict
        Letters that print in place of parts of ``expr``. It may be given in them, and is then written out.
        ``short_expr`` keeps them.
    n_scale : sympy.Expr
        Roughly the N at which the sampling term has fallen by a factor e.

    See Also
    --------
    catalogue : Every proved bound.

    Notes
    -----
    A formula must rise with L and fall with θ, since the search for the best θ skips the margins that then
    cannot win. A theorem that is more than a formula in L subclasses Bound, as ``dirichlet`` does. A keyword
    of a bound's own has a default only where one is safe for every class.

    Every N gives a valid bound, so the search for the best one cannot make a value wrong. Formulas are
    evaluated in logarithms where they could overflow, for m up to 1e308, and each value is raised by one part
    in 10¹². The penalty of a bound through kl⁻¹ therefore does not fall below about 1e-12 times the margin
    loss.

    References
    ----------
    .. [1] Schapire, Freund, Bartlett and Lee (1998), Boosting the margin, Annals of Statistics 26.

    Examples
    --------
    >>> import theory
    >>> round(theory.bound("sfbl_vc").penalty(m=10**6, d=7, theta=0.5, delta=0.05), 6)
    0.135711
    """

    @property
    def side_conditions(self) -> tuple[Condition, ...]:
        """Those of its order, and each assumption that is an inequality among an order's variables."""
        parts = (part for each in self._relations for part in sympy.And.make_args(each.condition))
        plain = [x for x in parts if x.is_Relational and x.free_symbols <= GENERATORS.keys()]
        inequalities = [sympy.Le(*x.args) if isinstance(x, sympy.Eq) else x for x in plain]
        # A cap on |H| is a limit of the computation, and would hide how the order grows with |H|.
        kept = [x for x in inequalities if not (x.free_symbols == {H} and x.gts.is_number)]
        return conditions([self.order.where, sorted(kept, key=str)])

    def value(self, **numbers: Any) -> Any:
        """The bound, unclipped and rounded up. It broadcasts over arrays.

        The keywords are ``margin_loss`` (0 by default), ``m``, ``d``, ``class_size`` or ``log_class_size``,
        ``theta``, ``delta``, ``n_classes`` and those of ``variables``. N is the best one unless given. Unless
        ``all_theta`` is true, the value holds only for a θ that was fixed before the sample was seen.
        """
        solution = self._at(numbers)
        return finished(solution.value, solution.values)

    def penalty(self, **numbers: Any) -> Any:
        """:meth:`value` less the margin loss."""
        solution = self._at(numbers)
        return finished(solution.penalty, solution.values)

    def terms(self, **numbers: Any) -> dict[str, Any]:
        """The named terms that add up to :meth:`value`."""
        solution = self._at(numbers)
        return {name: finished(term, solution.values) for name, term in self._terms(solution).items()}

    def settings(self, **numbers: Any) -> dict[str, Any]:
        """What :meth:`value` chose for itself: the best N, if the bound has one."""
        solution = self._at(numbers)
        return {"N": finished(solution.values[N], solution.values)} if N in free_symbols(self.expr) else {}

    def evaluate(
        self,
        margins: ArrayLike | MarginSample | Evidence,
        capacity: Capacity | None = None,
        delta: float = 0.05,
        *,
        d: int | None = None,
        class_size: float | None = None,
        log_class_size: float | None = None,
        merged_weights: ArrayLike | None = None,
    ) -> Certificate:
        """The bound on a vote's true error, at the best θ.

        Parameters
        ----------
        margins : array_like, MarginSample or Evidence
            The vote's normalized margins on the sample, or all the evidence.
        capacity : Capacity, optional
            Of the base class.
        delta : float, default 0.05
            The probability that the certificate is wrong.
        d, class_size, log_class_size : float, optional
            Shorthand for a capacity.
        merged_weights : array_like, optional
            Each distinct voter's total α, for bounds that need it. A booster's own list of α repeats voters,
            and would give too small a bound.

        Returns
        -------
        Certificate
            The value, with its θ and terms.

        See Also
        --------
        curve : The bound at given θ and δ.
        """
        if self.expr is not None and not self.certifies:
            raise NotApplicable(f"it bounds the {self.about}, so it gives no certificate", self.name)
        evidence = as_evidence(
            margins,
            capacity,
            d=d,
            class_size=class_size,
            log_class_size=log_class_size,
            weights=merged_weights,
        )
        with refusals_of(self.name):
            level = checked_delta(delta)
            self._require_constants()
            self.check(evidence)
            return replace(
                self._best(self._what_it_reads(evidence), level), sample_guess_error=evidence.guess_error
            )

    def least(self, evidence: Evidence, delta: float) -> tuple[float, float]:
        """The value and θ of :meth:`evaluate`."""
        certificate = self.evaluate(evidence, delta=delta)
        return certificate.value, np.nan if certificate.theta is None else certificate.theta

    # Each of these takes the bound as its first argument, and the other variables as keywords.
    sample_size = inversion.sample_size
    nonvacuous_from = inversion.nonvacuous_from
    least_theta = inversion.least_theta
    least_delta = inversion.least_delta
    largest_d = inversion.largest_d
    largest_log_class_size = inversion.largest_log_class_size
    crossings = inversion.crossings
    compare = asymptotics.compare
    exponents = asymptotics.exponents
    dominant_term = asymptotics.dominant_term
    leading_terms = asymptotics.leading_terms

    # A theorem that is more than a formula in L overrides _solver, or else _best and _curve.

    def _solver(self, evidence: Evidence) -> Solver:
        known = self._readings(evidence)

        def at(loss: FloatArray, theta: FloatArray, delta: FloatArray) -> Solution:
            return solve(
                self.expr, self.n_scale, {**known, L: loss, symbols.theta: theta, symbols.delta: delta}
            )

        return at

    def _readings(self, evidence: Evidence) -> Values:
        """The value of each symbol that the evidence settles."""
        own = {variable.keyword: variable.read(evidence) for variable in self.variables if variable.read}
        values = read_keywords(evidence_keywords(evidence) | own, self.variables)
        chosen_later = {L, N, theta, delta, *(each.symbol for each in self.variables if each.read is None)}
        require(self._letters_with(self.expr) - chosen_later, values, self.variables)
        return values

    def _best(self, evidence: Evidence, delta: float) -> Certificate:
        solver, sample, level = self._solver(evidence), evidence.margins, np.asarray(delta)
        if self.all_theta and not self.ramp:
            theta = best_threshold(sample, lambda loss, at: self._where_met(solver(loss, at, level)))
        else:
            theta = GRID[np.nanargmin(self._where_met(self._on_sample(solver, sample, GRID, level)))]
        solution = self._on_sample(solver, sample, np.asarray(theta), level)
        return self._certificate(evidence, solution, float(theta), delta)

    def _certificate(
        self, evidence: Evidence, solution: Solution, theta: float | None, delta: float
    ) -> Certificate:
        self._refuse_unless_met(solution.values)
        if np.isinf(solution.value):
            raise NotApplicable(f"it has no finite value at δ = {delta:.3g}, whatever θ is")
        shown = {"N": N, "T": T} | {variable.keyword: variable.symbol for variable in self.variables}
        shown |= {} if self.all_theta else {"share of delta": symbols.delta}
        return Certificate(
            self,
            value=finished(solution.value, solution.values),
            theta=theta,
            delta=delta,
            m=evidence.margins.m,
            margin_loss=float(evidence.margins.loss(theta or 0.0)),
            capacity=evidence.capacity,
            terms={name: float(term) for name, term in self._terms(solution).items()},
            settings={name: float(solution.values[s]) for name, s in shown.items() if s in solution.values},
        )

    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        solution = self._on_sample(self._solver(evidence), evidence.margins, thetas, deltas[:, None])
        result = self._where_met(solution)
        if np.isnan(result).all():
            self._refuse_unless_met(solution.values)
        return result

    def _on_sample(self, solver: Solver, sample: MarginSample, theta: Any, delta: Any) -> Solution:
        if not self.all_theta:
            theta, delta = on_grid(theta, delta)
        return solver(ramp_loss(sample, theta) if self.ramp else sample.loss(theta), theta, delta)

    def _where_met(self, solution: Solution) -> FloatArray:
        return np.where(self._conditions_hold(solution.values), solution.value, np.nan)

    def _at(self, numbers: Mapping[str, Any]) -> Solution:
        self._require_constants()
        with refusals_of(self.name):
            values = read_keywords(numbers, self.variables)
            if TWO_CLASSES in self.assumptions and np.any(many := values.get(k, 2) > 2):
                raise NotApplicable(f"it assumes that {TWO_CLASSES}, but {first_point(values, many, [k])}")
            expr = with_defaults(self.expr, values, self.variables)
            require(self._letters_with(expr) - {N}, values, self.variables)
            self._refuse_unless_met(values)
        return solve(expr, self.n_scale, values)

    def _term(self, values: dict[sympy.Symbol, FloatArray]) -> FloatArray:
        if self.expr is None:
            return np.array(np.nan)
        given = set(values)
        expr = with_defaults(self.expr, values, self.variables)
        needed = (self._letters_with(expr) | {L, k}) - ({N} - given)
        claimed = in_domain(needed, values, self.variables)
        if np.any(claimed):
            claimed = (
                claimed
                & self._conditions_hold(values)
                & (TWO_CLASSES not in self.assumptions or values[k] <= 2)
            )
        if not np.any(claimed):
            return np.array(np.nan)
        keywords = {each.symbol: each.keyword for each in (*VARIABLES, *self.variables)}
        numbers = {keywords[symbol]: values[symbol] for symbol in needed & given}
        if np.all(claimed):
            return self._at(numbers).penalty
        result = np.full(claimed.shape, np.nan)
        inside = {name: np.broadcast_to(array, claimed.shape)[claimed] for name, array in numbers.items()}
        result[claimed] = self._at(inside).penalty
        return result

    def _terms(self, solution: Solution) -> dict[str, Any]:
        if self.about != "error":
            return {"bound": solution.value}
        named = {name: run(part, solution.values) for name, part in self.parts.items()}
        name = "ramp loss" if self.ramp else "margin loss" if self.has_theta else "training error"
        loss = {name: solution.values[L]}
        return loss | named | {"complexity": np.asarray(solution.penalty - sum(named.values()))}


class OnTrainingError(Bound):
    """A formula in the training error, with no θ."""

    has_theta = uses_theta = False

    def _on_sample(self, solver: Solver, sample: MarginSample, theta: Any, delta: Any) -> Solution:
        return solver(sample.loss(0.0), theta, delta)

    def _best(self, evidence: Evidence, delta: float) -> Certificate:
        solution = self._on_sample(self._solver(evidence), evidence.margins, np.ones(()), np.asarray(delta))
        return self._certificate(evidence, solution, None, delta)


def bound(name: str | sympy.Expr | Bound) -> Bound:
    """A theorem of the catalogue, or the conjecture that a formula states.

    Parameters
    ----------
    name : str, sympy.Expr or Bound
        A name such as "sfbl_vc", or a formula as :func:`conjecture` takes it. A Bound is returned as it is.

    Returns
    -------
    Bound
        The theorem, or a bound whose status is "conjectured".

    See Also
    --------
    catalogue : All of them.
    """
    return name if isinstance(name, Bound) else named_or_conjectured(name)


def catalogue() -> Catalogue[Bound]:
    """Every bound that the toolkit knows.

    Returns
    -------
    list of Bound
        The published theorems, then our own.

    See Also
    --------
    bound : One of them by name.
    """
    return Catalogue(bound(name) for name in THEOREMS)
