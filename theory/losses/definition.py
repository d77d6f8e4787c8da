"""A loss of the margin, with the weight that it gives each point, and the usual losses by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy
from numpy.typing import ArrayLike
from sympy.codegen.cfunctions import log1p

from theory.arrays import FloatArray
from theory.checks import look_up
from theory.losses.analysis import BRANCHING, LossAnalysis, analyse, u
from theory.parsing import parse
from theory.printing import formula_text, latex, markdown_text

MAX_OPERATIONS = 100
MAX_DEGREE = 16


@dataclass(frozen=True, init=False, repr=False)
class Loss:
    """A loss φ(u) of the margin u = y Σα h, taken before it is divided by Σ|α|.

    Parameters
    ----------
    formula : str or sympy.Expr
        Text in the letter u, which is never run as Python, or an expression in a symbol named u or in only
        one symbol. Other letters are parameters, and in text they are positive.
    name : str, optional
        For display.

    See Also
    --------
    loss : The usual losses by name.

    Examples
    --------
    >>> savage = Loss("1/(1 + exp(2u))^2")
    >>> savage.analyse().turning_points
    (-log(2)/2,)
    """

    expr: sympy.Expr
    name: str

    def __init__(self, formula: str | sympy.Expr, name: str = "") -> None:
        expr = parse(formula, letters=[u]) if isinstance(formula, str) else formula
        if not isinstance(expr, sympy.Expr):
            raise ValueError(f"a loss must be text or a sympy expression, not {type(formula).__name__}")
        letters = expr.free_symbols
        only_letter = len(letters) == 1 and not isinstance(formula, str)
        expr = expr.xreplace({letter: u for letter in letters if only_letter or letter.name == u.name})
        if not expr.has(u):
            raise ValueError(f"a loss must depend on the margin u, but {formula_text(expr):.60} does not")
        if expr.has(sympy.floor, sympy.ceiling, sympy.sign, sympy.Heaviside):
            raise ValueError("a loss must be continuous, so it cannot use floor, ceil, sign or Heaviside")
        if sympy.count_ops(expr) > MAX_OPERATIONS:
            raise ValueError(f"a loss may have at most {MAX_OPERATIONS} operations")
        if _degree(expr) > MAX_DEGREE:
            raise ValueError(f"a loss may have degree {MAX_DEGREE} at most, where exp(x) counts as x³")
        # Exact numbers let the analysis prove that two branches meet.
        expr = expr.xreplace({number: sympy.Rational(str(number)) for number in expr.atoms(sympy.Float)})
        object.__setattr__(self, "expr", expr)
        object.__setattr__(self, "name", name or formula_text(expr))

    @property
    def weight(self) -> sympy.Expr:
        """−φ′(u): how much a booster that descends this loss cares about a point of margin u."""
        return _weight(self.expr)

    @property
    def newton_weight(self) -> sympy.Expr:
        """φ″(u), by which a Newton step weighs its least squares. Even for a convex loss it can rise.

        For the logistic loss it is 4p(1 − p), and so LogitBoost's weight up to a factor.
        """
        return _weight(self.weight)

    def analyse(self) -> LossAnalysis:
        """Whether the loss is convex and where its weight turns, shown by algebra or left undecided."""
        return analyse(self.expr)

    def where(self, **parameters: float) -> Loss:
        """The loss with numbers for its parameters."""
        letters = {letter.name: letter for letter in self.expr.free_symbols - {u}}
        values = {look_up("parameter", name, letters): value for name, value in parameters.items()}
        for letter, value in values.items():
            if not np.isfinite(value) or (letter.is_positive and value <= 0):
                raise ValueError(
                    f"{letter} must be a {'positive' if letter.is_positive else 'finite'} number"
                )
        return Loss(self.expr.subs(values), self.name)

    def at(self, margins: ArrayLike) -> FloatArray:
        """φ at each margin."""
        return _numeric(self.expr)(margins)

    def weight_at(self, margins: ArrayLike) -> FloatArray:
        """−φ′ at each margin, taken from the right at a corner."""
        return _numeric(self.weight)(margins)

    def newton_weight_at(self, margins: ArrayLike) -> FloatArray:
        """φ″ at each margin."""
        return _numeric(self.newton_weight)(margins)

    def latex(self) -> str:
        """The loss and its weight."""
        return rf"\varphi(u) = {latex(self.expr)}, \qquad -\varphi'(u) = {latex(self.weight)}"

    def _repr_markdown_(self) -> str:
        return f"<b>{markdown_text(self.name)}</b>\n\n$${self.latex()}$$"

    def __repr__(self) -> str:
        return f"Loss({formula_text(self.expr)!r})"


def _degree(expr: sympy.Basic) -> float:
    """As for a polynomial, and each exponential triples it. The cost of the algebra explodes with it."""
    if not expr.has(u) or expr == u:
        return float(expr == u)
    degrees = [_degree(part) for part in expr.args]
    if expr.is_Pow and expr.exp.is_number:
        return degrees[0] * max(abs(float(expr.exp)), 1)
    if isinstance(expr, sympy.exp) or (expr.is_Pow and expr.exp.has(u)):
        return 3 * max(degrees)
    return sum(degrees) if expr.is_Mul else max(degrees)


@lru_cache(maxsize=128)
def _weight(expr: sympy.Expr) -> sympy.Expr:
    """Minus the derivative, from the right at a corner.

    Branches that meet at one margin must all take the same side, or the sum is the slope on neither.
    """
    if expr.has(*BRANCHING):
        return -_slope(expr)
    slope = -expr.diff(u)
    return min(slope, sympy.factor_terms(sympy.together(slope)), key=sympy.count_ops)


def _slope(expr: sympy.Expr) -> sympy.Expr:
    """The derivative from the right, by the chain rule around each outermost corner."""
    if not expr.has(u):
        return sympy.S.Zero
    if not isinstance(expr, BRANCHING):
        corners = {part: sympy.Dummy(real=True) for part in sympy.ordered(expr.atoms(*BRANCHING))}
        smooth = expr.xreplace(corners)
        total = smooth.diff(u) + sum(smooth.diff(x) * _slope(part) for part, x in corners.items())
        return total.xreplace({x: part for part, x in corners.items()})
    if isinstance(expr, sympy.Piecewise):
        cases = [
            (value, when.replace(_is_inequality, lambda x: _wins(x.gts - x.lts))) for value, when in expr.args
        ]
    elif isinstance(expr, sympy.Abs):
        cases = [(expr.args[0], _wins(expr.args[0])), (-expr.args[0], True)]
    else:
        first, rest = expr.args[0], expr.func(*expr.args[1:])
        cases = [(first, _wins(first - rest if expr.func is sympy.Max else rest - first)), (rest, True)]
    return sympy.Piecewise(*((_slope(value), when) for value, when in cases))


def _is_inequality(part: sympy.Basic) -> bool:
    return isinstance(part, sympy.Ge | sympy.Gt | sympy.Le | sympy.Lt)


def _wins(gap: sympy.Expr) -> sympy.Basic:
    """Whether ``gap`` is at least 0 just to the right of u."""
    slope = _slope(gap)
    if slope.is_nonnegative or slope.is_negative:
        return gap >= 0 if slope.is_nonnegative else gap > 0
    return (gap > 0) | ((gap >= 0) & (slope >= 0))


@lru_cache(maxsize=128)
def in_floats(expr: sympy.Expr) -> Callable[[FloatArray], FloatArray]:
    """A formula in u as numpy computes it. `Loss.at` and its kin also mend an overflow on the way."""
    if unset := sorted(letter.name for letter in expr.free_symbols - {u}):
        raise ValueError(f"the loss needs numbers for {' and '.join(unset)}: give them with .where()")
    # ln(1 + x) as written rounds to 0 in the tail of the logistic loss.
    stable = expr.replace(sympy.log, lambda x: log1p(x - 1) if x.as_coeff_Add()[0] == 1 else sympy.log(x))
    # scipy's log1p is not vectorized, and would take the place of numpy's.
    formula = sympy.lambdify(u, stable, [{"log1p": np.log1p}, "scipy", "numpy"])

    def evaluate(points: FloatArray) -> FloatArray:
        values = formula(points)
        # A constant comes back as one number, and the formula u as the caller's own array.
        is_new = isinstance(values, np.ndarray) and values is not points and values.shape == points.shape
        return values if is_new and values.dtype == float else np.full(points.shape, values, dtype=float)

    return evaluate


@lru_cache(maxsize=128)
def _numeric(expr: sympy.Expr) -> Callable[[ArrayLike], FloatArray]:
    fast, careful = in_floats(expr), sympy.lambdify(u, expr, "mpmath")

    def exactly(margin: float) -> float:
        try:
            value: Any = careful(mpmath.mpf(margin))
        except ZeroDivisionError:
            value = mpmath.nan
        if mpmath.isnan(value) or mpmath.im(value):
            raise ValueError(f"{formula_text(expr):.80} is not a real number at the margin u = {margin:.6g}")
        return float(mpmath.re(value))

    def evaluate(margins: ArrayLike) -> FloatArray:
        points = np.asarray(margins, dtype=float)
        with np.errstate(all="ignore"):
            values = fast(points)
        finite = np.isfinite(values)
        # An overflow on the way, as in exp(−2u)/(1 + exp(−2u)), need not be one in the result.
        if not finite.all():
            values[~finite] = [exactly(margin) for margin in points[~finite]]
        return values

    return evaluate


c = sympy.Symbol("c", positive=True)
"""BrownBoost's total time."""
s = sympy.Symbol("s", nonnegative=True)
"""BrownBoost's time left."""

LOSSES = {
    "exponential": Loss(sympy.exp(-u), "exponential loss"),
    "logistic": Loss(sympy.log(1 + sympy.exp(-2 * u)), "logistic loss"),
    "brownboost": Loss(sympy.erfc((u + s) / sympy.sqrt(c)), "BrownBoost's potential"),
}


def loss(name: str | sympy.Expr | Loss) -> Loss:
    """The loss called "exponential", "logistic" or "brownboost", or one given by its formula in u.

    Parameters
    ----------
    name : str, sympy.Expr or Loss
        A name or a formula. A Loss is returned as it is.

    Returns
    -------
    Loss
        The loss, with its weight.

    See Also
    --------
    convexity_lemma : What convexity means for the weight.

    Notes
    -----
    Corners from ``max``, ``min``, ``abs`` and ``Piecewise`` are allowed, but a loss that is found to have a
    jump or a pole raises a ValueError. A formula may have 100 operations and degree 16, where exp(x) counts
    as x³.

    Examples
    --------
    >>> loss("brownboost").analyse()
    Not convex: the weight turns at u = -s.
    """
    if isinstance(name, Loss):
        return name
    if isinstance(name, str) and name.isalpha() and len(name) > 1:
        return look_up("loss", name, LOSSES)
    return Loss(name)
