"""What a conjecture says, where it says it, and its term at a margin loss that is 0 or lies in a range."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from numpy.typing import ArrayLike

from theory.arrays import FloatArray
from theory.bounds.assumptions import GENERAL, Assumption
from theory.bounds.base import Bound
from theory.bounds.conjectured import Conjectured, from_formula
from theory.capacities.capacity import Capacity
from theory.checks import Undecided
from theory.claim import (
    Claim,
    as_claim,
    as_stated,
    capacity_keywords,
    counts_loss,
    gap_term,
    loss_coefficient,
)
from theory.numerics.kl import KLInverse
from theory.numerics.parameters import Minimum
from theory.orders.domain import (
    GENERATORS,
    Condition,
    Conditions,
    Formula,
    conditions,
    require_variables,
)
from theory.orders.limits import limit_on, t
from theory.orders.order import Order
from theory.orders.series import NotReal
from theory.parsing import power
from theory.printing import formula_text, latex
from theory.reading import Reading, read
from theory.report import formula, joined
from theory.symbols import L

MAX_NODES = 400
"""The most operations and operands in a typed formula."""


class Relation(Condition):
    """A side condition, with the formula whose sign decides it."""

    @classmethod
    def all_in(cls, relation: Conditions) -> list[Relation]:
        if isinstance(relation, sympy.Eq):
            return [cls(relation.lhs, relation.rhs), cls(relation.rhs, relation.lhs)]
        return [cls(each.small, each.large, each.strict) for each in conditions(relation)]

    @cached_property
    def excess(self) -> Claim:
        return as_claim(Order(self.large - self.small))


@dataclass(frozen=True, eq=False)
class Conjecture:
    """err ≤ L + term with probability 1 − δ, wherever the term is finite and real and its conditions hold."""

    order: Order
    """The term, with its own side conditions."""
    where: tuple[Relation, ...] = ()
    """The user's further conditions."""
    bound: Bound | None = None
    """The theorem that it comes from, whose assumptions narrow the domain."""

    @classmethod
    def of(
        cls, conjecture: Formula | Order | Bound, where: Conditions = (), *, explicit: bool = True
    ) -> Conjecture:
        relations = tuple(Relation.all_in(where))
        _check_size(*(relation.excess.order.expr for relation in relations))
        if isinstance(conjecture, str) and conjecture.isidentifier():
            named = as_stated(conjecture)  # It tells a misspelt name from a bad formula.
            conjecture = named if isinstance(named, Bound) else conjecture
        elif isinstance(conjecture, str) and _is_no_order(read(conjecture)):
            conjecture = from_formula(conjecture)
        if not isinstance(conjecture, Bound):
            order = conjecture if isinstance(conjecture, Order) else gap_term(conjecture, explicit=explicit)
            _check_size(require_variables(order.expr))
            return cls(order, relations)
        if conjecture.about != "error":
            raise ValueError(f"{conjecture.name} bounds the {conjecture.about}, not the gap from above")
        if conjecture.meanings:
            raise ValueError(f"{conjecture.name} is for one learner, and says nothing of every vote")
        if explicit and not conjecture.certifies:
            raise ValueError(f"{conjecture.name} has no explicit constants: check it with kind='order'")
        return cls(conjecture.order, relations, conjecture)

    @property
    def text(self) -> str:
        """The term or the bound's name, with the side conditions."""
        return self._with_conditions(self._name)

    def inequality(self, explicit: bool) -> str:
        """The whole statement in words that can be typed again, with its LaTeX."""
        if self.bound and self.bound.status != "conjectured":
            claim = f"err ≤ the value of {self._name}" if explicit else f"err ≤ L + O({self._name})"
            return self._with_conditions(claim)
        term = self.bound.expr - L if self.bound and explicit else self.order.scaled_expr
        if not explicit:
            text, math = f"L + O({formula_text(term)})", rf"L + O\!\left({latex(term)}\right)"
        elif loss_coefficient(term):
            text, math = formula_text(L + term), latex(L + term)
        else:
            text, math = f"L + {formula_text(term)}", f"L + {latex(term)}"
        return self._with_conditions(formula(f"err ≤ {text}", rf"\mathrm{{err}} \le {math}"))

    @property
    def _name(self) -> str:
        return self.bound.name if self.bound else formula_text(self.order.scaled_expr)

    def _with_conditions(self, text: str) -> str:
        own = () if self.bound and self.bound.status != "conjectured" else self.order.where
        sides = {str(side): formula(str(side), side.latex()) for side in (*own, *self.where)}
        return text + " where " + joined(" and ", sides.values()) if sides else text

    @cached_property
    def relations(self) -> list[Relation]:
        """Everything that a path must obey for the order to be claimed on it."""
        relations = [*Relation.all_in(self.order.where), *self.where]
        for assumption in self.bound.assumptions if self.bound else ():
            if assumption.condition is not None:
                for part in sympy.And.make_args(assumption.condition):
                    if part.free_symbols <= GENERATORS.keys():  # The rest constrain the proof's own choices.
                        relations += Relation.all_in(part)
        return relations

    @cached_property
    def letters(self) -> set[sympy.Symbol]:
        """The variables in the order and its relations."""
        return sympy.Tuple(
            self.order.expr, *(relation.excess.order.expr for relation in self.relations)
        ).free_symbols

    def changes_near_one(self, letter: sympy.Symbol) -> bool:
        """Whether some part of the term can vanish as θ, δ or L tends to 1, or a condition confines it."""
        if any(relation.excess.order.expr.free_symbols == {letter} for relation in self.relations):
            return True
        parts = (part for part in self.order.expr.atoms(sympy.Add, sympy.Function) if part.has(letter))
        return any(
            part.xreplace({letter: sympy.S.One}) == 0 or any(x.could_extract_minus_sign() for x in part.args)
            for part in parts
        )

    def admits(self, capacity: Capacity) -> bool:
        tests = [each.admits for each in self.bound.assumptions if each.admits] if self.bound else []
        return all(test(capacity) for test in tests)

    @cached_property
    def _claim(self) -> Claim:
        return as_claim(self.bound or self.order)

    def values(self, capacity: Capacity, **point: ArrayLike) -> FloatArray:
        """The term with its explicit constants, and NaN outside the domain."""
        point |= capacity_keywords(capacity)
        term = np.where(self.admits(capacity), self._claim.term(**point), np.nan)
        for relation in self.where:
            term = np.where(relation.is_met(0, relation.excess.term(**point)), term, np.nan)
        return term


def unchecked_assumptions(bound: Bound) -> list[Assumption]:
    """Those that narrow a bound to some learners or votes, and that no number or capacity can test."""
    unchecked = (each for each in bound.assumptions if each.condition is None and each.admits is None)
    return [each for each in unchecked if each not in GENERAL]


def has_constants(conjecture: Formula | Order | Bound) -> bool:
    """Whether it is plainly meant as it stands. A bare term is not, since it may hide a constant."""
    if isinstance(conjecture, Bound):
        return isinstance(conjecture, Conjectured) and conjecture.certifies
    if not isinstance(conjecture, str) or conjecture.isidentifier():
        return False
    reading = read(conjecture)
    return not reading.hides_constant and (
        reading.about is not None or _is_no_order(reading) or counts_loss(reading)
    )


def _is_no_order(reading: Reading) -> bool:
    """Whether only a Bound can stand for it."""
    return reading.expr.has(KLInverse, Minimum) or reading.loss != "margin loss"


def _check_size(*formulas: sympy.Expr) -> None:
    if (size := sum(1 for part in formulas for _ in sympy.preorder_traversal(part))) > MAX_NODES:
        raise ValueError(f"the formula has {size} operations and operands, and the limit is {MAX_NODES}")


LEAST_LOSS, MOST_LOSS = sympy.symbols("L_low L_high", positive=True)
_INCREASING = (sympy.log, sympy.exp, sympy.Max, sympy.Min, sympy.floor, sympy.ceiling, sympy.erf, sympy.tanh)
Range = tuple[sympy.Expr, sympy.Expr]


def at_no_loss(expr: sympy.Expr) -> sympy.Expr:
    """The formula at L = 0, with the limit from the right for a product such as L ln(e/L)."""
    if expr == L or not expr.has(L):
        return sympy.S.Zero if expr == L else expr
    try:
        parts = [at_no_loss(part) for part in expr.args]
        value = power(*parts) if expr.is_Pow else expr.func(*parts)
    except ValueError:
        if not expr.is_Mul:
            raise NotReal("it is undefined at L = 0") from None
        factor, rest = expr.as_independent(L, as_Add=False)
        limit = limit_on(rest, {L: 1 / t}).value
        if limit is None or limit.has(sympy.Piecewise):
            raise Undecided("its limit at L = 0 is not known") from None
        value = factor * limit
    if value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        raise NotReal("it is undefined at L = 0")
    return value


def enclose(expr: sympy.Expr, sign: Callable[[sympy.Expr], int]) -> Range:
    """Interval arithmetic: formulas below and above ``expr`` for every L from LEAST_LOSS to MOST_LOSS.

    ``sign`` gives a formula's sign far along the path. It raises where the formula is not real.
    """
    if expr == L or not expr.has(L):
        return (LEAST_LOSS, MOST_LOSS) if expr == L else (expr, expr)
    if expr.is_Pow and not expr.exp.is_number:
        return enclose(sympy.exp(expr.exp * sympy.log(expr.base), evaluate=False), sign)
    lows, highs = zip(*(enclose(part, sign) for part in expr.args), strict=True)
    if expr.is_Mul:
        low, high, direction = sympy.S.One, sympy.S.One, 1
        for ends in zip(lows, highs, strict=True):
            own, (least, most) = _sizes(ends, sign)
            low, high, direction = low * least, high * most, direction * own
        return _signed(direction, (low, high))
    if expr.is_Pow:
        own, sizes = _sizes((lows[0], highs[0]), sign)
        if (own < 0 and not expr.exp.is_integer) or (expr.exp < 0 and sign(sizes[0]) == 0):
            raise NotReal("it takes a root of a negative number, or divides by zero")
        least, most = (sympy.Pow(size, expr.exp) for size in (sizes if expr.exp > 0 else sizes[::-1]))
        return _signed(own if expr.exp.is_odd else 1, (least, most))
    if expr.func is sympy.Abs:
        return _sizes((lows[0], highs[0]), sign)[1]
    if expr.func is sympy.log and sign(lows[0]) <= 0:
        raise NotReal("it takes the logarithm of zero or of a negative number")
    if expr.is_Add or expr.func in _INCREASING:
        return expr.func(*lows, evaluate=expr.is_Add), expr.func(*highs, evaluate=expr.is_Add)
    raise Undecided(f"{expr.func.__name__} has no rule for intervals")


def _sizes(ends: Range, sign: Callable[[sympy.Expr], int]) -> tuple[int, Range]:
    """The sign that a whole range has, and its least and greatest size."""
    if sign(ends[0]) >= 0:
        return 1, ends
    if sign(ends[1]) <= 0:
        return -1, _signed(-1, ends)
    raise Undecided("a factor changes sign within the range of L")


def _signed(direction: int, ends: Range) -> Range:
    return ends if direction > 0 else (-ends[1], -ends[0])
