"""An O-term in several variables."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from theory.arrays import FloatArray
from theory.checks import NotApplicable, Undecided, refusals_of
from theory.latex import as_plain_text
from theory.numerics.compiler import Values
from theory.numerics.evaluation import finished, free_symbols, read_keywords, require, run, with_defaults
from theory.orders.comparison import without_dominated
from theory.orders.domain import (
    Condition,
    Conditions,
    Formula,
    assignments,
    at_zero_loss,
    conditions,
    conditions_after,
    in_interior,
    letters_of,
    require_variables,
    sides_of,
)
from theory.orders.limits import Limit, limit_along
from theory.orders.relaxation import Relaxation
from theory.parsing import as_formula, parse, power, substituted
from theory.printing import formula_text, latex
from theory.symbols import L

_MAX_TERMS = 200


@dataclass(frozen=True, init=False, repr=False)
class Order:
    """O(expr), with one hidden constant for all m ≥ d ≥ 1, 0 < θ ≤ 1, 0 < δ < 1, |H| ≥ 2 and 0 ≤ L ≤ 1.

    Orders add, multiply, divide and take powers. An order is never a certificate.

    Parameters
    ----------
    expr : str or sympy.Expr
        The formula, with or without the O( ) around it.
    constant : float, default 1
        What ``at`` and sweeps put in place of the hidden constant. ``3 * order`` sets it too.
    label : str, optional
        A short name for tables, in place of the formula.
    where : str or list of str, optional
        Side conditions under which the order is claimed, such as ``"ln|H| <= m theta^2"``.

    See Also
    --------
    is_big_o : Compare two orders.

    Examples
    --------
    >>> Order("sqrt(d/m)") / "theta"
    O(sqrt(d/m)/theta)
    >>> Order("sqrt(d/m) + d/m + 1/m").simplified()
    O(sqrt(d/m))
    """

    expr: sympy.Expr
    constant: float
    label: str | None
    where: tuple[Condition, ...]

    __array_ufunc__ = None  # So that a numpy number times an order is an order.
    _op_priority = 100.0  # The same for a sympy expression.

    def __init__(self, expr: Formula, constant: float = 1, label: str | None = None, where: Conditions = ()):
        if not isinstance(constant, numbers.Real) or not 0 < float(constant) < math.inf:
            raise ValueError(f"an order's constant must be a positive number, not {constant!r}")
        if isinstance(expr, str):
            expr = require_variables(parse(re.sub(r"^\s*O\s*\(", "(", as_plain_text(expr))))
        fields = {
            "expr": as_formula(expr),
            "constant": float(constant),
            "label": label,
            "where": conditions(where),
        }
        self.__dict__.update(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return Order, (self.expr, self.constant, self.label, self.where)

    @property
    def name(self) -> str:
        """What tables and legends call it."""
        factor = "" if self.constant == 1 else f"{self.constant:.12g} × "
        return f"{factor}O({self.label or formula_text(self.expr)})"

    @property
    def scaled_expr(self) -> sympy.Expr:
        """The formula times the chosen constant."""
        return as_formula(self.constant) * self.expr

    @cached_property
    def letters(self) -> frozenset[sympy.Symbol]:
        """The symbols in the formula and its side conditions."""
        return free_symbols(self.expr).union(*map(free_symbols, sides_of(self.where)))

    def with_constant(self, constant: float) -> Order:
        """The same order with another chosen constant."""
        return replace(self, constant=constant)

    def at(self, **values: ArrayLike) -> Any:
        """The value with the chosen constant. It broadcasts over arrays.

        The keywords are ``m``, ``d``, ``theta``, ``delta``, ``class_size`` or ``log_class_size``,
        ``margin_loss``, ``n_classes`` and ``n_rounds``. Values outside the domain or the side conditions are
        refused.
        """
        with refusals_of(self.name):
            numbers = read_keywords(values)
            with_defaults(self.expr, numbers)
            require(self.letters, numbers)
            for side in self.where:
                if not np.all(_is_met(side, numbers)):
                    raise NotApplicable(f"it assumes {side}")
            return finished(self.where_claimed(numbers), numbers)

    def where_claimed(self, values: Values) -> FloatArray:
        """The value at unchecked values of the symbols, with NaN where a side condition fails."""
        result = np.asarray(self.constant * run(self.expr, values))
        for side in self.where:
            result = np.where(_is_met(side, values), result, np.nan)
        return result

    def terms(self, **values: ArrayLike) -> dict[str, Any]:
        """The value of each summand, with products multiplied out and √(a + b) read as √a and √b."""
        self.at(**values)  # The whole has assumptions, such as m ≥ d, that one term may lack.
        return {formula_text(term): Order(term, self.constant).at(**values) for term in summands(self.expr)}

    def subs(self, *pairs: Any, **values: Formula) -> Order:
        """Put formulas in place of variables, all at once: ``subs(d="sqrt(m)")``, ``subs(m, 100)`` or a dict.

        Variables are matched by name, and one that the order does not hold is an error. A variable's range
        stays on as a side condition: after ``subs(d=7)`` the order is claimed for m ≥ 7.
        """
        given: Mapping[Any, Formula] = dict([pairs]) if len(pairs) == 2 else dict(*pairs)
        mapping = assignments({**given, **values}, self.expr.free_symbols)
        if absent := mapping.keys() - self.expr.free_symbols:
            raise ValueError(f"{self} does not depend on {', '.join(sorted(map(str, absent)))}")
        where = conditions_after(mapping, self.expr.free_symbols, self.where)
        expr = at_zero_loss(self.expr) if mapping.get(L) == 0 else self.expr
        return Order(substituted(expr, mapping), self.constant, where=where)

    def simplified(self) -> Order:
        """The same order without constant factors, and without the terms that others provably dominate."""
        return Order(without_dominated(self.expr, self.where), where=self.where)

    def limit(self, **path: Formula) -> Limit:
        """The limit along a path, as in ``limit(theta="m^-a")``. See ``theory.limit_along``."""
        return limit_along(self.scaled_expr, path, self.where)

    def __add__(self, other: Order | Formula) -> Order:
        term = as_order(other)
        where = self.where + term.where
        return Order(_magnitude(self.scaled_expr, where) + _magnitude(term.scaled_expr, where), where=where)

    __radd__ = __add__

    def __mul__(self, other: Order | Formula) -> Order:
        if isinstance(other, numbers.Real):
            return self.with_constant(self.constant * float(other))
        factor = as_order(other)
        return Order(
            self.expr * factor.expr, self.constant * factor.constant, where=self.where + factor.where
        )

    __rmul__ = __mul__

    def __truediv__(self, other: Order | Formula) -> Order:
        if isinstance(other, numbers.Real) and other:
            return self.with_constant(self.constant / float(other))
        return self * as_order(other) ** -1

    def __pow__(self, exponent: Formula) -> Order:
        number = as_formula(exponent)
        if not number.is_number:
            raise ValueError(
                "an order's exponent must be a number: its hidden constant would not stay constant"
            )
        return Order(power(self.expr, number), self.constant ** float(number), where=self.where)

    def latex(self) -> str:
        """The O-term in LaTeX, without dollar signs."""
        factor = "" if self.constant == 1 else rf"{latex(sympy.Float(self.constant, 12))} \cdot "
        return rf"{factor}O\!\left({latex(self.expr)}\right)"

    def _repr_latex_(self) -> str:
        sides = "".join(rf",\quad {side.latex()}" for side in self.where)
        return rf"$\displaystyle {self.latex()}{sides}$"

    def __repr__(self) -> str:
        sides = f" where {' and '.join(map(str, self.where))}" if self.where else ""
        return replace(self, label=None).name + sides


def _is_met(side: Condition, values: Values) -> Any:
    """Round-off does not push a point off a border that belongs to the condition."""
    large = run(side.large, values)
    slack = 1 if side.strict else 1 + np.copysign(1e-12, large)
    return side.is_met(run(side.small, values), large * slack)


def _absolute(expr: sympy.Expr) -> sympy.Expr:
    return expr if in_interior(expr).is_positive else sympy.Abs(expr)


def summands(expr: sympy.Expr) -> list[sympy.Expr]:
    """The summands, with products multiplied out and √(a + b) read as √a and √b."""
    if expr.is_Add:
        return [term for part in expr.args for term in summands(part)]
    if expr.is_Mul:
        factors = [summands(part) for part in expr.args]
        if math.prod(map(len, factors)) > _MAX_TERMS:
            raise ValueError(f"multiplied out, the formula has more than {_MAX_TERMS} terms")
        return [sympy.Mul(*choice) for choice in product(*factors)]
    if expr.is_Pow and expr.exp.is_number and expr.exp.is_positive:
        parts = summands(expr.base)
        if not any(part.could_extract_minus_sign() for part in parts):
            return [(part**expr.exp).replace(sympy.Abs, _absolute) for part in parts]
    return [expr]


def _magnitude(expr: sympy.Expr, where: tuple[Condition, ...]) -> sympy.Expr:
    """|expr|, without the bars where it is never negative. O(f) + O(g) is O(|f| + |g|): nothing cancels."""
    where = tuple(side for side in where if side.large != 0)  # L ≤ 0 has no logarithm.
    letters = letters_of(expr, *sides_of(where))
    try:
        sign = Relaxation(letters, where, 2**64).size(expr).sign
    except Undecided:
        sign = None
    return sign * expr if sign else sympy.Abs(expr)


def as_order(formula: Order | Formula) -> Order:
    """An order as it is, and anything else as the formula of one."""
    return formula if isinstance(formula, Order) else Order(formula)
