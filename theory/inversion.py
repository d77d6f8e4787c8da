"""Solve for one variable: how far it can go while a bound stays at or below a target, and where two cross.

Each search starts where the bound is small and stops at the first failure, so a bound that dips below the
target and rises again does not mislead it. The other variables are keywords, and broadcast over arrays.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import cleandoc
from typing import Any, TypeAlias, TypeVar

import numpy as np
import sympy
from numpy.typing import ArrayLike

from theory.arrays import FloatArray
from theory.checks import NotApplicable, look_up
from theory.claim import Claim, ClaimLike, OrderClaim, as_stated
from theory.numerics.evaluation import VARIABLES, read_keywords, run, with_defaults
from theory.orders.limits import limit_along
from theory.parsing import as_formula
from theory.printing import formula_text
from theory.symbols import H, m

Curve: TypeAlias = Callable[[FloatArray], FloatArray]
Question = TypeVar("Question", bound=Callable[..., Any])

LARGEST = 1e300
_ZOOM = 33
_BISECTIONS = 66
"""Enough to go from the whole range of floats to two neighbours."""
_TIE = 1e-9
_ROUND_OFF = 8 * math.ulp(1)
"""A value this close to the target is on it, so that sqrt(7/28) is ½ and sqrt(3/3) is not below 1."""


@dataclass(frozen=True)
class _Axis:
    """A keyword and its range. A bound is usually small at the ``easy`` end and large at the ``hard`` one."""

    keyword: str
    easy: float
    hard: float

    def grid(self) -> FloatArray:
        """Easy end first: 25 points a decade within 1e12 of the end nearer 1, and fewer beyond."""
        near, far = sorted((self.easy, self.hard), key=lambda end: abs(math.log(end)))
        span = abs(math.log10(far) - math.log10(near))
        decades = np.concatenate([np.arange(0, 12, 0.04), np.geomspace(12, 300, 120)])
        points = np.array([*(near * 10 ** (decades[decades < span] * (1 if far > near else -1))), far])
        return points if near == self.easy else points[::-1]


def _axis(keyword: str, fixed: Mapping[str, Any]) -> _Axis:
    """The range of one variable, given the others."""
    if fixed.get(keyword) is not None:
        raise ValueError(f"{keyword} is what the question asks for, so it cannot be given")
    axes = [
        _Axis("m", LARGEST, float(fixed.get("d") or 1)),
        _Axis("d", 1.0, float(fixed.get("m") or LARGEST)),
        _Axis("theta", 1.0, 1e-100),
        _Axis("delta", math.nextafter(1, 0), 1 / LARGEST),
        _Axis("log_class_size", math.log(2), 1e100),
        _Axis("margin_loss", 1e-100, 1.0),
    ]
    found = look_up("variable", keyword, {candidate.keyword: candidate for candidate in axes})
    if not (0 < found.hard < math.inf) or (keyword in ("m", "d") and found.hard < 1):
        raise NotApplicable(f"the formula assumes m ≥ d ≥ 1, which {found.hard:g} breaks")
    return found


def _curve(evaluate: Callable[..., Any], along: _Axis, fixed: Mapping[str, Any]) -> Curve:
    """The values along one axis, with NaN where an assumption fails."""
    if any(np.ndim(value) for value in fixed.values()):
        raise ValueError("this question takes one number for each of the other variables")

    def at(points: FloatArray) -> FloatArray:
        try:
            return np.asarray(evaluate(**{**fixed, along.keyword: points}))
        except NotApplicable:
            return (
                np.full(1, np.nan)
                if points.size == 1
                else np.concatenate([*map(at, np.array_split(points, 2))])
            )

    return at


def _sample(function: Curve, grid: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The function on the grid, and at each peak or dip between grid points that may reach across 0."""
    values = function(grid)
    size = np.abs(values)
    with np.errstate(invalid="ignore"):
        nearest = (
            (size[1:-1] < size[:-2]) & (size[1:-1] <= size[2:]) & ((values[:-2] > 0) == (values[2:] > 0))
        )
        # A smooth or cornered turn gains no more between points than it moves from one to the next.
        reachable = size[1:-1] < 2 * (np.maximum(size[:-2], size[2:]) - size[1:-1])
    points, found = list(grid), list(values)
    for index in np.flatnonzero(nearest & reachable)[::-1] + 1:
        low, high, direction = grid[index - 1], grid[index + 1], 1 if values[index - 1] > 0 else -1
        for _ in range(8):
            zoom = np.geomspace(low, high, _ZOOM)
            heights = function(zoom)
            best = int(np.argmin(np.nan_to_num(direction * heights, nan=np.inf)))
            low, high = zoom[max(best - 1, 0)], zoom[min(best + 1, _ZOOM - 1)]
        points.append(zoom[best])
        found.append(heights[best])
    order = np.argsort(points)[:: 1 if grid[0] <= grid[-1] else -1]
    return np.array(points)[order], np.array(found)[order]


def _last_true(test: Callable[[FloatArray], Any], good: float, bad: float, *, whole: bool = False) -> float:
    """The last float, or whole number, before the first failure on the way from ``good`` to ``bad``."""
    while True:
        far_apart = max(good / bad, bad / good) > 2
        points = (np.geomspace if far_apart else np.linspace)(good, bad, _ZOOM)[1:-1]
        if whole:
            points = np.round(points)
        points = points[(min(good, bad) < points) & (points < max(good, bad))]
        if not points.size:
            return float(good)
        passes = int(np.argmin([*test(points), False]))
        good, bad = [good, *points, bad][passes : passes + 2]


def _with_jumps(function: Curve, claim: Claim, along: _Axis, fixed: Mapping[str, Any], whole: bool) -> Curve:
    """The curve, raised to its value on both sides of the next jump of each floor or ceiling.

    The tip of a sawtooth can be narrower than any grid, and this shows it from all along the tooth before it.
    """
    steps = claim.order.expr.atoms(sympy.floor, sympy.ceiling)

    def level(step: sympy.Expr, points: FloatArray) -> FloatArray:
        values = read_keywords({**fixed, along.keyword: points}, claim.variables, checked=False)
        return run(with_defaults(step, values, claim.variables), values)

    def raised(points: FloatArray) -> FloatArray:
        worst = function(points)
        for step in steps:
            near, far, here = points, np.full(points.shape, along.easy), level(step, points)
            for _ in range(_BISECTIONS):
                low, high = np.minimum(near, far), np.maximum(near, far)
                middle = np.where(high > 2 * low, np.sqrt(low) * np.sqrt(high), (low + high) / 2)
                middle = np.clip(np.round(middle), low, high) if whole else middle
                same = level(step, middle) == here
                near, far = np.where(same, middle, near), np.where(same, far, middle)
            for side in map(function, (near, far)):
                worst = np.where(side > worst, side, worst)
        return worst

    return raised


def _threshold(
    claim: Claim, keyword: str, target: float, fixed: dict[str, Any], *, total: bool = False
) -> float:
    """How far the penalty stays at most the target, or with ``total`` the whole value below it."""
    if not isinstance(target, numbers.Real) or not 0 < target < math.inf:
        raise ValueError(f"the target must be a positive number, not {target!r}")
    along, whole, evaluate = (
        _axis(keyword, fixed),
        keyword in ("m", "d"),
        claim.value if total else claim.penalty,
    )
    function = _with_jumps(_curve(evaluate, along, fixed), claim, along, fixed, whole)
    # A typed order often meets its target exactly. A bound's computed value must itself pass.
    level = target * (1 + _ROUND_OFF * (-1 if total else whole and isinstance(claim, OrderClaim)))
    points, excess = _sample(lambda at: function(at) - level, along.grid())
    if keyword != "m":  # A theorem may start to apply only some way in, as one that needs |H| > 8 does.
        first = np.argmax(~np.isnan(excess))
        points, excess = points[first:], excess[first:]
    if not excess[0] <= 0:
        start = evaluate(**{**fixed, keyword: points[0]})  # If it does not apply there, this says why.
        raise ValueError(
            f"it does not stay at or below {target:g}: at {keyword} = {points[0]:g} it is {start:.6g}"
        )
    passes = int(np.argmin([*(excess <= 0), False]))
    good, bad = points[passes - 1], points[min(passes, points.size - 1)]
    if not whole:
        return _last_true(lambda at: function(at) <= level, good, bad)
    # A failure between two whole numbers may be no failure at either, but stopping there is the safe side.
    inward, outward = (np.ceil, np.floor) if along.easy > along.hard else (np.floor, np.ceil)
    return int(_last_true(lambda at: function(at) <= level, inward(good), outward(bad), whole=True))


def _broadcast(claim: Claim, solve: Callable[..., Any], target: Any, fixed: dict[str, Any]) -> Any:
    read_keywords(fixed, claim.variables)
    if not any(np.ndim(value) for value in (target, *fixed.values())):
        return solve(target, fixed)
    cells = np.broadcast(target, *fixed.values(), 0)
    answers = [solve(cell[0], dict(zip(fixed, cell[1:-1], strict=True))) for cell in cells]
    return np.array(answers).reshape(cells.shape)


def _require_small_limit(claim: Claim, target: sympy.Expr, fixed: dict[str, Any]) -> None:
    """Beyond the largest float, only an exact limit can say that a typed order does not rise again."""
    if not isinstance(claim, OrderClaim):
        return
    order = claim.order
    with_defaults(order.expr, values := read_keywords(fixed))
    given = {letter: float(value) for letter, value in values.items()}
    if order.expr.has(H) and given[H] < math.log(2):
        raise NotApplicable("it is an order, and so is claimed only for |H| ≥ 2", claim.name)
    path = {x: sympy.exp(value) if x == H else value for x, value in given.items() if order.expr.has(x)}
    if not order.expr.has(m):
        return
    # The excess, and not the limit, shows a formula that tends to the target from above.
    excess = limit_along(order.scaled_expr - target, path, order.where)
    if excess.leading_term is not None and excess.leading_term.as_independent(m, as_Add=False)[0] > 0:
        limit = f"{formula_text(target + excess.value)}{' from above' * (excess.value == 0)}"
        raise ValueError(f"it does not stay at or below {float(target):g}: as m → ∞ it tends to {limit}")


_PARAMETERS = """Parameters
    ----------
    subject : str, Bound, Order or sympy.Expr
        A bound or its name, an order, or a formula.
    target : float or array_like
        The most that the penalty, or the order, may be.
    **fixed : float or array_like
        The other variables, such as ``d``, ``theta`` and ``delta``."""


def _with_parameters(question: Question) -> Question:
    question.__doc__ = cleandoc(question.__doc__ or "").replace("{parameters}", cleandoc(_PARAMETERS))
    return question


@_with_parameters
def sample_size(subject: ClaimLike, target: ArrayLike, **fixed: Any) -> Any:
    """The least whole m from which a bound's penalty, or an order, stays at or below ``target``.

    {parameters}

    Returns
    -------
    int or ndarray
        The sample size.

    See Also
    --------
    nonvacuous_from : The same for the whole bound and a target of 1.

    Notes
    -----
    This search and its kin walk a grid of 25 points a decade for twelve decades, and fewer beyond. They
    refine each peak that may reach the target, and look on both sides of the jumps of ``ceil`` and ``floor``.
    A point where the theorem does not apply is a failure, except, in a variable other than m, before the
    first point where it does.

    The searches end at m = 1e300, θ = 1e-100, δ = 1e-300 and a log size of 1e100, and an answer there means
    that nothing failed before it. A sample size above 2⁵³ is right to the precision of a float. Where the
    answer is whole, an order within a relative 2e-15 of the target is on it.

    Examples
    --------
    >>> sample_size("sqrt((ln m ln|H|/θ² + ln(1/δ))/m)", 0.1, class_size=100, theta=0.1, delta=0.05)
    614071
    """
    claim = as_stated(subject, whole_bounds=True)

    def solve(level: float, others: dict[str, Any]) -> float:
        size = _threshold(claim, "m", level, others)
        _require_small_limit(claim, as_formula(level), others)
        return size

    return _broadcast(claim, solve, target, fixed)


def nonvacuous_from(subject: ClaimLike, **fixed: Any) -> Any:
    """The least whole m from which the margin loss (0 by default) plus the penalty stays below 1.

    Parameters
    ----------
    subject : str, Bound, Order or sympy.Expr
        A bound or its name, an order, or a formula.
    **fixed : float or array_like
        The other variables, such as ``d``, ``theta`` and ``delta``.

    Returns
    -------
    int or ndarray
        The sample size.

    See Also
    --------
    sample_size : The same for any target.
    """
    claim = as_stated(subject, whole_bounds=True)

    def solve(level: float, others: dict[str, Any]) -> float:
        size = _threshold(claim, "m", level, others, total=True)
        _require_small_limit(claim, 1 - as_formula(others.get("margin_loss") or 0), others)
        return size

    return _broadcast(claim, solve, 1.0, fixed)


def _furthest(subject: ClaimLike, keyword: str, target: Any, fixed: dict[str, Any]) -> Any:
    letter = next(variable.symbol for variable in VARIABLES if variable.keyword == keyword)
    claim = as_stated(subject, whole_bounds=True)
    if not claim.order.expr.has(letter):
        raise ValueError(f"it does not depend on {keyword}")
    return _broadcast(claim, partial(_threshold, claim, keyword), target, fixed)


@_with_parameters
def least_theta(subject: ClaimLike, target: ArrayLike, **fixed: Any) -> Any:
    """The least θ, down to 1e-100, from which up to 1 the penalty stays at or below ``target``.

    {parameters}

    Returns
    -------
    float or ndarray
        The margin threshold.

    See Also
    --------
    least_delta : The same for δ.
    """
    return _furthest(subject, "theta", target, fixed)


@_with_parameters
def least_delta(subject: ClaimLike, target: ArrayLike, **fixed: Any) -> Any:
    """The least δ, down to 1e-300, from which up to 1 the penalty stays at or below ``target``.

    {parameters}

    Returns
    -------
    float or ndarray
        The probability of failure.

    See Also
    --------
    least_theta : The same for θ.
    """
    return _furthest(subject, "delta", target, fixed)


@_with_parameters
def largest_d(subject: ClaimLike, target: ArrayLike, **fixed: Any) -> Any:
    """The largest whole d, at most m, up to which the penalty stays at or below ``target``.

    {parameters}

    Returns
    -------
    int or ndarray
        The VC dimension.

    See Also
    --------
    largest_log_class_size : The same for a finite class.
    """
    return _furthest(subject, "d", target, fixed)


@_with_parameters
def largest_log_class_size(subject: ClaimLike, target: ArrayLike, **fixed: Any) -> Any:
    """The largest ln|H| up to which, from |H| = 2, the penalty stays at or below ``target``.

    {parameters}

    Returns
    -------
    float or ndarray
        The natural logarithm of the number of voters.

    See Also
    --------
    largest_d : The same for a VC class.
    """
    return _furthest(subject, "log_class_size", target, fixed)


@dataclass(frozen=True)
class Crossing:
    """Both are ``value`` at ``at``. The names are those of the smaller one just below and just above it."""

    at: float
    value: float
    smaller_below: str
    smaller_above: str


def crossings(a: ClaimLike, b: ClaimLike, over: str = "m", **fixed: Any) -> list[Crossing]:
    """The points at which two bounds or orders change places while both apply.

    Parameters
    ----------
    a, b : str, Bound, Order or sympy.Expr
        Bounds or their names, orders, or formulas.
    over : {"m", "d", "theta", "delta", "log_class_size", "margin_loss"}
        The variable that moves.
    **fixed : float
        The other variables.

    Returns
    -------
    list of Crossing
        In increasing order.

    See Also
    --------
    is_big_o : Which is the larger up to a constant.

    Examples
    --------
    >>> [round(found.at) for found in crossings("sqrt(d/m)", "10 d/m", d=7)]
    [700]
    """
    along = _axis(over, fixed)
    # Comparing penalties keeps the digits that adding a margin loss would round away.
    claims = [as_stated(a, whole_bounds=True), as_stated(b, whole_bounds=True)]
    evaluators = [claim.penalty for claim in claims]
    first, second = (_curve(evaluate, along, fixed) for evaluate in evaluators)
    names = [claim.name for claim in claims]

    def difference(points: FloatArray) -> FloatArray:
        x, y = first(points), second(points)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(x == y, 0.0, (x - y) / (np.abs(x) + np.abs(y)))

    points, differences = _sample(difference, np.sort(along.grid()))
    if np.isnan(differences).all():
        for evaluate in evaluators:  # If one of them applies nowhere, this says why.
            evaluate(**{**fixed, over: along.easy})
        raise NotApplicable(f"there is no {over} at which both are finite")
    clear = ~(np.abs(differences) <= _TIE)
    points, signs = points[clear], np.sign(differences[clear])
    found = []
    for index in np.flatnonzero(signs[:-1] * signs[1:] < 0):
        sign = signs[index]
        at = _last_true(lambda x, sign=sign: difference(x) * sign > 0, points[index], points[index + 1])  # type: ignore[misc]
        value = claims[0].value(**{**fixed, over: at})
        found.append(Crossing(at, value, *(names if sign < 0 else names[::-1])))
    return found
