"""How a bound or an order grows: comparisons, limits, exponents, and the terms that matter most."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import sympy

from theory.claim import THEOREMS, Claim, ClaimLike, OrderClaim, as_claim, as_stated
from theory.orders import comparison, limits
from theory.orders.comparison import Comparison, typeset_path
from theory.orders.domain import Conditions, Formula, assignments, conditions, conditions_after, letters_of
from theory.orders.limits import Limit, limit_on, t
from theory.orders.order import Order, summands
from theory.parsing import as_formula, substituted
from theory.printing import formula_text
from theory.report import BaseReport, formula, joined
from theory.symbols import H, L, d, delta, k, m, theta

_FAR = 10**6
"""m is this power of the variable under study, so that the exponents are those of a large sample."""
_SHRINKING = (theta, delta, L)


def is_big_o(a: ClaimLike, b: ClaimLike, where: Conditions = ()) -> Comparison:
    """Whether |a| ≤ C|b| for one C, over the whole domain of the variables.

    That is m ≥ d ≥ 1, 0 < θ ≤ 1, 0 < δ < 1, |H| ≥ 2, 0 ≤ L ≤ 1, k ≥ 2 and T ≥ 1.
    True comes with a constant that an exact linear program proves, and False with a path that an exact limit
    confirms. No answer rests on numeric samples.

    Parameters
    ----------
    a, b : str, Bound, Order or sympy.Expr
        An order brings its chosen constant and side conditions. A bound or its name stands for its order, and
        then the two are compared only where they say something, as in :func:`compare`.
    where : str or list of str, optional
        Further side conditions, such as ``"m >= 2d"``.

    Returns
    -------
    Comparison
        Its ``holds`` is True, False, or None when undecided.

    See Also
    --------
    compare : Both directions, for two bounds.
    limit_along : The limit along one path.

    Notes
    -----
    It covers sums, differences, products, rational powers, variable exponents, logarithms, ``exp``, ``min``,
    ``max``, ``abs``, ``ceil`` and ``floor``. It may be undecided when a root or logarithm can meet a negative
    number, when sums cancel beyond their leading terms, or after 800 cases. The constant is rounded up, and
    need not be the least. For bounds it is a C with ``min(1 − L, |a|) ≤ C|b|``. Any other letter of a sympy
    expression ranges over (0, ∞).

    Examples
    --------
    >>> is_big_o("sqrt(d/m)", "sqrt(d/m)/theta")
    True: |a| ≤ 1 |b| on the whole domain
    >>> is_big_o("d ln(em)", "d ln(em/d)")
    False: |a/b| → ∞ as t → ∞ along m = t, d = t
    """
    claims = as_stated(a), as_stated(b)
    if not all(isinstance(claim, OrderClaim) for claim in claims):
        return _as_bounds(*claims, where)
    first, second = (claim.order for claim in claims)
    return comparison.is_big_o(first.scaled_expr, second.scaled_expr, [*first.where, *second.where, where])


def _as_bounds(first: Claim, second: Claim, where: Conditions) -> Comparison:
    a, b, asked = first.order.scaled_expr, second.order.scaled_expr, conditions(where)
    if (first.kind == "margin loss") != (second.kind == "margin loss"):
        return Comparison(a, b, None, reason="one bounds the error and the other the margin loss")
    if first.meanings != second.meanings:
        return Comparison(a, b, None, reason="L and m do not mean the same in the two")
    sides = [*first.side_conditions, *second.side_conditions]
    if not (a.has(k) and b.has(k)) and not any((side.large - side.small).has(k) for side in asked):
        two = {k: sympy.Integer(2)}  # An order with no k is stated for two labels.
        a, b = substituted(a, two), substituted(b, two)
        plain = [side for side in sides if not (side.large - side.small).has(k)]
        sides = plain + conditions_after(two, (), [side for side in sides if side not in plain])
    return comparison.is_big_o(a, b, [sorted(sides, key=str), asked], as_bounds=True)


Verdict = Literal["smaller", "larger", "same", "incomparable", "undecided"]
_VERDICTS: dict[tuple[bool | None, bool | None], tuple[Verdict, str]] = {
    (True, False): ("smaller", "{} is smaller in order than {}"),
    (False, True): ("larger", "{} is larger in order than {}"),
    (True, True): ("same", "{} is of the same order as {}"),
    (False, False): ("incomparable", "{} and {} are incomparable in order"),
}
_UNDECIDED: tuple[Verdict, str] = ("undecided", "It is undecided how {} and {} compare in order")


@dataclass(frozen=True, repr=False)
class Ranking(BaseReport):
    """How one bound's order stands to another's, where they say something.

    Parameters
    ----------
    name, other : str
        The two bounds.
    at_most, at_least : Comparison
        Whether the first is O of the second, and whether the second is O of the first.

    See Also
    --------
    compare : Returns one.
    """

    name: str
    other: str
    at_most: Comparison
    at_least: Comparison

    @property
    def verdict(self) -> Verdict:
        """Of the first bound: "smaller", "larger", "same", "incomparable" or "undecided"."""
        return _VERDICTS.get((self.at_most.holds, self.at_least.holds), _UNDECIDED)[0]

    @property
    def smaller_along(self) -> Mapping[sympy.Symbol, sympy.Expr] | None:
        """A path in t on which the first bound is below 1 and the ratio of the gaps tends to 0, if found."""
        return self.at_least.path

    @property
    def larger_along(self) -> Mapping[sympy.Symbol, sympy.Expr] | None:
        """The same with the two bounds exchanged."""
        return self.at_most.path

    @property
    def reason(self) -> str:
        """When undecided, why."""
        return self.at_most.reason or self.at_least.reason

    def __bool__(self) -> bool:
        raise TypeError("a comparison of two bounds is neither true nor false: read .verdict")

    def _headline(self) -> str:
        sentence = _VERDICTS.get((self.at_most.holds, self.at_least.holds), _UNDECIDED)[1]
        return sentence.format(self.name, self.other) + f": {self.reason}" * bool(self.reason)

    def _rows(self) -> list[tuple[str, list[str]]]:
        rows: list[tuple[str, list[str]]] = []
        for word, answer in (("smaller", self.at_least), ("larger", self.at_most)):
            if answer.path:
                rows.append((word, ["by a factor that grows with t along " + typeset_path(answer.path)]))
            elif answer.holds and self.verdict == "undecided":
                rows.append((word, ["never by more than a constant factor"]))
        sides = joined(" and ", (formula(str(side), side.latex()) for side in self.at_most.where))
        return rows + [("where", [sides])] * bool(sides)


def compare(bound: ClaimLike, other: ClaimLike, where: Conditions = ()) -> Ranking:
    """Whether one bound is smaller than another in order, larger, the same or incomparable.

    They are compared where they say something: each gap term is cut off where its bound reaches 1, the
    conditions of both hold, d ≤ log₂|H|, and there are two labels unless both orders hold k. The work is
    limited by counting, so the answer is the same on every machine.

    Parameters
    ----------
    bound, other : str, Bound, Order or sympy.Expr
        Each a bound, its name, its formula or the order of its gap.
    where : str or list of str, optional
        Further side conditions, such as ``"L <= 0"``.

    Returns
    -------
    Ranking
        Its ``verdict`` is about the first. ``smaller_along`` and ``larger_along`` are the witness paths.

    See Also
    --------
    is_big_o : One direction.
    crossings : Where two bounds change places numerically.

    Notes
    -----
    Each direction stops after 300 cases and 150 paths. A cap on the size of the class that only limits a
    computation, as in ``dirichlet``, is ignored. A bound on the margin loss, or one whose L and m are counted
    from a fit, is undecided beside a margin bound.

    Examples
    --------
    >>> compare("hogsgaard_larsen", "sfbl_vc").verdict
    'smaller'
    >>> compare("L + sqrt(d/m)/θ", "L + sqrt(ln|H|/m)/θ").verdict
    'smaller'
    """
    first, second = (
        as_stated(x) if isinstance(x, Claim) or x in THEOREMS else as_claim(x) for x in (bound, other)
    )
    sides = conditions(where)

    def direction(a: Claim, b: Claim) -> Comparison:
        try:
            return _as_bounds(a, b, sides)
        except ValueError as error:  # As when their conditions exclude each other.
            return Comparison(a.order.expr, b.order.expr, None, reason=str(error))

    return Ranking(first.name, second.name, direction(first, second), direction(second, first))


def limit_along(formula: ClaimLike, path: Mapping[Any, Formula] | None = None, /, **more: Formula) -> Limit:
    """The exact limit of a formula as the variables follow a path.

    Parameters
    ----------
    formula : str, Bound, Order or sympy.Expr
        A bound or its name stands for its order.
    path : dict, optional
        Variables as functions of t, or of m if there is no t, which then tends to ∞. Any other letter in them
        is a positive parameter. A variable left out stays fixed inside its range.
    **more : str, float or sympy.Expr
        The same, as keywords.

    Returns
    -------
    Limit
        The value in each case of the parameters.

    Raises
    ------
    ValueError
        If the path leaves the domain, or the formula has no real value on it.

    See Also
    --------
    is_big_o : A comparison over the whole domain.

    Notes
    -----
    The formula is expanded exactly in powers of t, its iterated logarithms and exponentials. If six terms
    cancel, the value is None.

    Examples
    --------
    >>> limit_along("sqrt(d ln²(em/d) / (m θ²))", theta="m^-a").vanishes_if
    a < 1/2
    >>> limit_along("d ln(m) / m", m="t ln t", d="t")
    1
    """
    if isinstance(formula, str) and formula not in THEOREMS:
        formula = as_formula(formula)  # Unlike an order's text, it may hold parameters.
    order = as_stated(formula).order
    return limits.limit_along(order.scaled_expr, {**(path or {}), **more}, order.where)


def _slope(expr: sympy.Expr, path: dict[sympy.Symbol, sympy.Expr], scale: sympy.Expr) -> sympy.Expr:
    """The limit of ln|expr| / ln(scale)."""
    if expr.is_number and expr != 0:
        return sympy.S.Zero
    slope = limit_on(
        sympy.log(sympy.Abs(expr, evaluate=False), evaluate=False) / sympy.log(scale), path
    ).value
    if slope is None:
        raise ValueError("an exponent of this formula could not be decided")
    return slope


def exponents(subject: ClaimLike, **fixed: Formula) -> dict[str, sympy.Expr]:
    """The exact power at which each variable enters an order, or a bound's order, when m is large.

    The key is the variable's logarithm, such as "ln(1/delta)", if it enters only through that. "ln(m)" is the
    power of the logarithm beside the power of m.

    Parameters
    ----------
    subject : str, Bound, Order or sympy.Expr
        A bound or its name, an order, or a formula.
    **fixed : str, float or sympy.Expr
        Variables to fix first, as ``margin_loss=0`` does.

    Returns
    -------
    dict
        An exact exponent for each variable.

    See Also
    --------
    leading_terms : The terms that decide them.

    Examples
    --------
    >>> exponents("sqrt((d ln²(em/d)/θ² + ln(1/δ))/m)")
    {'m': -1/2, 'ln(m)': 1, 'd': 1/2, 'theta': -1, 'ln(1/delta)': 1/2}
    """
    expr = as_stated(subject).order.expr
    held = assignments(fixed, expr.free_symbols)
    found: dict[str, sympy.Expr] = {}
    if expr.has(m) and m not in held:
        found["m"] = rate = _slope(expr, {**held, m: t}, t)
        if not rate.is_finite:
            return found
        expr /= m**rate
        if logarithmic := _slope(expr, {**held, m: t}, sympy.log(t)):
            found["ln(m)"] = logarithmic
    for letter in letters_of(expr):
        if letter == m or letter in held:
            continue
        direction = -1 if letter in _SHRINKING else 1
        name = "|H|" if letter == H else letter.name
        large = {m: t**_FAR, **held}
        if (power := _slope(expr, {**large, letter: t**direction}, t) * direction) or letter == d:
            found[name] = power
        else:
            key = "ln|H|" if letter == H else f"ln({'1/' * (direction < 0)}{name})"
            path = {**large, letter: sympy.exp(direction * t)}
            found[key] = _slope(expr, path, t)
            if "m" in found and _overtakes_m(expr, path, found[key]):
                plain = expr / sympy.log(m) ** found.get("ln(m)", 0)
                found[key] = _slope(plain, {**path, m: sympy.exp(t**_FAR)}, t)
    return found


def _overtakes_m(expr: sympy.Expr, path: dict[sympy.Symbol, sympy.Expr], slope: sympy.Expr) -> bool:
    """Whether a variable that moves exponentially has left the large samples, as θ does in 1/(mθ²)."""
    joint = [log.args[0] for log in expr.atoms(sympy.log) if log.has(m) and len(log.free_symbols) > 1]
    return not slope.is_finite or any(
        limit_on(part, path).value != limit_on(part, {**path, m: sympy.exp(t**_FAR)}).value for part in joint
    )


@dataclass(frozen=True)
class DominantTerm:
    """The name of the largest term, and the value of every term."""

    name: str
    terms: dict[str, float]


def dominant_term(subject: ClaimLike, **numbers: float) -> DominantTerm:
    """The largest of a bound's named terms, or of an order's summands, at one point.

    Parameters
    ----------
    subject : str, Bound, Order or sympy.Expr
        A bound or its name, an order, or a formula.
    **numbers : float
        The point.

    Returns
    -------
    DominantTerm
        Its ``name``, and the value of all ``terms``.

    See Also
    --------
    leading_terms : The same in the limit.

    Examples
    --------
    >>> dominant_term("sqrt((d/θ² + ln(1/δ))/m)", m=10**4, d=7, theta=0.5, delta=0.05).name
    'sqrt(d/m)/theta'
    """
    if any(np.ndim(value) for value in numbers.values()):
        raise ValueError("this question takes one number for each variable")
    claim = as_stated(subject)
    terms = (claim.order if claim.kind == "order" else claim).terms(**numbers)
    return DominantTerm(max(terms, key=lambda name: abs(terms[name])), terms)


def leading_terms(subject: ClaimLike, **path: Formula) -> Order:
    """The summands of an order, or of a bound's order, that no other outgrows along a path.

    Parameters
    ----------
    subject : str, Bound, Order or sympy.Expr
        A bound or its name, an order, or a formula.
    **path : str, float or sympy.Expr
        As in ``limit_along``. With none, m tends to ∞ and the rest stays fixed.

    Returns
    -------
    Order
        Their sum.

    See Also
    --------
    dominant_term : The same at one point.

    Examples
    --------
    >>> leading_terms("sqrt(d/m)/θ + sqrt(ln(1/δ)/m)", theta="1/ln(m)")
    O(sqrt(d/m)/theta)
    """
    order = as_stated(subject).order
    terms = [term for term in summands(order.expr) if limit_along(term, path).leading_term != 0] or [
        order.expr
    ]

    def limit_of_ratio(top: sympy.Expr, bottom: sympy.Expr) -> Limit:
        ratio = sympy.Mul(top, sympy.Pow(bottom, -1, evaluate=False), evaluate=False)
        return limit_along(Order(ratio, where=order.where), path)

    def is_outgrown(term: sympy.Expr, other: sympy.Expr) -> bool:
        vanishes = limit_of_ratio(term, other).vanishes_if
        if vanishes not in (sympy.true, sympy.false):
            outcome = (
                "could not be compared with"
                if vanishes is None
                else f"is negligible only if {vanishes} beside"
            )
            raise ValueError(f"{formula_text(term)} {outcome} {formula_text(other)}")
        return bool(vanishes)

    kept = [term for term in terms if not any(is_outgrown(term, other) for other in terms if other != term)]
    if len(kept) > 1 and limit_of_ratio(order.expr, kept[0]).vanishes_if is sympy.true:
        raise ValueError("the largest terms cancel, so none leads: read the leading_term of limit_along")
    return Order(sympy.Add(*kept), order.constant, where=order.where)
