"""Decide whether one formula is at most a constant times another, over the whole domain.

Linear programs prove a constant, or suggest a path along which the ratio diverges, which an exact limit
confirms.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import TypeAlias

import sympy
from sympy import S

from theory.checks import Undecided
from theory.orders.domain import (
    Condition,
    Conditions,
    at_zero_loss,
    conditions,
    letters_of,
    point_of,
    sides_of,
)
from theory.orders.limits import limit_on, t
from theory.orders.relaxation import Relaxation
from theory.orders.series import NotReal
from theory.orders.simplex import CEILING_POWER, MAX_CASES, Point, Problem, upper_bound
from theory.parsing import as_formula
from theory.printing import formula_text, latex
from theory.report import formula, joined
from theory.symbols import H, L, T, d, delta, m, theta

Generators: TypeAlias = tuple[sympy.Expr, ...]
"""The value of each letter's generator, as a function of t."""

_LEVELS = 8
_CASES_FOR_BOUNDS = 300
_PATHS_FOR_BOUNDS = 150
"""The work allowed for one direction between two bounds, counted so that every machine answers alike."""

SHATTERING = Condition(d * sympy.log(2), sympy.log(H))
"""A class that shatters d points has at least 2^d members."""
_AT_REST = dict.fromkeys((m, d, theta, T), S.One) | {H: S(2), delta: S.Half, L: S.Half}


class Diverges(Exception):
    """Ends the search with a confirmed path."""

    def __init__(self, path: dict[sympy.Symbol, sympy.Expr]) -> None:
        self.path = path


class _Reading:
    """Reads a point of the linear program as functions of t.

    The ceiling stands for ln t, and each further factor of ``step`` for a function that grows faster.
    """

    def __init__(self, problem: Problem, point: Point) -> None:
        self.step = problem.step
        self.logarithms = [(pair, pair.value.at(point), pair.log.at(point)) for pair in problem.logarithms]
        self.scales = [sympy.log(t)]
        for level in range(1, _LEVELS):
            here = [log for _, value, log in self.logarithms if max(self.digits(value), default=0) == level]
            known = [log for log in here if log > 0 and max(self.digits(log), default=level) < level]
            self.scales.append(
                sympy.exp(self.function(max(known))) if known else self.scales[-1] * sympy.log(t)
            )

    def digits(self, value: Fraction) -> dict[int, Fraction]:
        """The value in base ``step`` from the ceiling up, with fractions for digits."""
        found = {}
        for level in reversed(range(_LEVELS)):
            unit = self.step ** (CEILING_POWER + level)
            if digit := (value / unit).limit_denominator(1 << self.step.bit_length() * 2 // 5):
                found[level] = digit
                value -= digit * unit
        return found

    def function(self, value: Fraction) -> sympy.Expr:
        return sympy.Add(
            *(sympy.Rational(digit) * self.scales[level] for level, digit in self.digits(value).items())
        )

    def generator(self, index: int, value: Fraction) -> sympy.Expr:
        if self.digits(value):
            return sympy.exp(self.function(value))
        # A logarithm that tends to 0 takes its generators to the edge of the domain.
        small = [log for pair, _, log in self.logarithms if index in pair.value.unknowns and log < 0]
        if small and abs(value) < 1 and self.digits(min(small)):
            return 1 + sympy.exp(self.function(min(small)))
        return sympy.exp(round(value)) if abs(value) < 50 else S.One


class PathFinder:
    """Tries the paths that each escaping point suggests, and raises ``Diverges`` at the first that works."""

    def __init__(
        self, ratio: sympy.Expr, letters: Sequence[sympy.Symbol], where: Sequence[Condition], as_bounds: bool
    ) -> None:
        self.ratio, self.letters, self.where = ratio, letters, where
        self.max_paths = _PATHS_FOR_BOUNDS if as_bounds else math.inf
        self.plain_moves = (S(2), t, sympy.exp(t) / 2) if as_bounds else ()
        halves = (delta, L) if as_bounds else (delta,)  # No bound says anything at L = 1.
        self.resting: Generators = tuple(S(2) if letter in halves else S.One for letter in letters)
        self.tried: dict[Generators, bool] = {}

    def try_plain_paths(self) -> None:
        """One generator at a time, to ∞ or to its edge."""
        for moving in (t, 1 + 1 / t):
            for others in (self.resting, (S(2),) * len(self.letters)):
                for index in range(len(self.letters)):
                    self._try((*others[:index], moving, *others[index + 1 :]))

    def try_large_samples(self) -> None:
        """Each generator to ∞ beside a far larger m, which keeps one bound below 1 if the other explodes."""
        self.max_paths += len(self.letters)
        for index in range(1, len(self.letters)) if self.letters[:1] == [m] else ():
            self._try((t**4, *self.resting[1:index], t, *self.resting[index + 1 :]))

    def try_point(self, problem: Problem, point: Point) -> None:
        if not self.tried:
            self.try_plain_paths()
        reading = _Reading(problem, point)
        suggested = [
            reading.generator(index, point.get(index, Fraction(0))) for index in range(len(self.letters))
        ]
        for generators in self._variants(suggested):
            self._try(generators)

    def _variants(self, suggested: list[sympy.Expr]) -> Iterator[Generators]:
        """The point leaves constant and logarithmic factors open, and a side condition may need them."""
        plain = tuple(
            rest if value == 1 else value for value, rest in zip(suggested, self.resting, strict=True)
        )
        yield plain
        yield tuple(S(2) if value == 1 else value for value in suggested)
        if SHATTERING in self.where:
            path, at = self._path(plain), self.letters.index(H)
            for size in (2 ** path[d], path[H] ** 2, path[H] ** 1024):
                yield (*plain[:at], size / 2, *plain[at + 1 :])
        for side in self.where:
            # Solve for the m that just meets the condition, where it holds m as a plain power.
            rest, exponent = (side.large / side.small).as_coeff_exponent(m)
            if exponent and not rest.has(m):  # m is the first letter.
                path = self._path(plain)
                for slack in (S.One, 1 + 1 / t):
                    size = (slack / rest.xreplace(path)) ** (1 / exponent)
                    yield (plain[0] * size / path[m], *plain[1:])
        for index in range(len(plain)) if self.where else ():
            yield (*plain[:index], plain[index] * 1024, *plain[index + 1 :])

    def _path(self, generators: Generators) -> dict[sympy.Symbol, sympy.Expr]:
        return point_of(dict(zip(self.letters, generators, strict=True)))

    def _diverges(self, generators: Generators) -> bool:
        if generators not in self.tried:
            try:
                value = limit_on(self.ratio, self._path(generators), self.where).value
            except NotReal:
                value = None
            self.tried[generators] = value in (sympy.oo, -sympy.oo)
        return self.tried[generators]

    def _try(self, generators: Generators) -> None:
        if len(self.tried) > self.max_paths:
            return
        if not self._diverges(generators):
            return
        for index, rest in enumerate(self.resting):  # Keep only the movement that is needed.
            shorter = [move for move in self.plain_moves if _length((move,)) < _length((generators[index],))]
            for move in (rest, *shorter):
                if self._diverges(plainer := (*generators[:index], move, *generators[index + 1 :])):
                    generators = plainer
                    break
        raise Diverges(self._path(self._slowed(generators)))

    def _slowed(self, generators: Generators) -> Generators:
        """The same curve, with t renamed so that it reads more easily: exp(100 t²) becomes t."""
        exponents = {power.exp for value in generators for power in value.atoms(sympy.Pow) if power.base == t}
        roots = [t ** (1 / abs(exponent)) for exponent in sorted(exponents, key=abs) if exponent.is_Rational]
        for clock in [*roots, sympy.log(t)]:
            renamed = tuple(value.xreplace({t: clock}) for value in generators)
            if _length(renamed) < _length(generators) and self._diverges(renamed):
                return self._slowed(renamed)
        return generators


def _length(generators: Generators) -> int:
    return sum(len(str(value)) for value in generators)


_SMALL_LOG_CONSTANT = 1.5
_DIGITS = 4
_LOG_FLOAT_RANGE = 700
_NO_LOSS = Condition(L, sympy.S.Zero)


@dataclass(frozen=True, repr=False)
class Comparison:
    """The answer to "is a = O(b)?". It may be undecided, so it raises on ``bool``: read ``holds``.

    Parameters
    ----------
    a, b : sympy.Expr
        The two formulas.
    holds : bool or None
        None when undecided.
    exact_constant : sympy.Expr, optional
        When it holds, a proved C with |a| ≤ C|b| throughout. It need not be the least.
    path : dict, optional
        When it fails, each variable as a function of t such that |a/b| → ∞ as t → ∞.
    reason : str
        When undecided, why.
    where : tuple of Condition
        The side conditions that narrow the domain, those of the two orders included.
    as_bounds : bool
        Whether a and b were read as bounds, which say nothing from 1 up. Then min(1 − L, |a|) takes the place
        of |a| in ``exact_constant`` and ``path``.

    See Also
    --------
    is_big_o : Returns one.
    """

    a: sympy.Expr
    b: sympy.Expr
    holds: bool | None
    exact_constant: sympy.Expr | None = None
    path: Mapping[sympy.Symbol, sympy.Expr] | None = None
    reason: str = ""
    where: tuple[Condition, ...] = ()
    as_bounds: bool = False

    @property
    def constant(self) -> float | None:
        """The proved constant, rounded up to four digits. It is inf if a float cannot hold it."""
        if not self.exact_constant:
            return None if self.exact_constant is None else 0.0
        size = self.exact_constant.evalf()
        if size > math.exp(_LOG_FLOAT_RANGE):
            return math.inf
        unit = sympy.Integer(10) ** (math.floor(math.log10(max(size, 1e-300))) + 1 - _DIGITS)
        return float(sympy.ceiling(self.exact_constant / unit) * unit)

    def __bool__(self) -> bool:
        raise TypeError("is_big_o may be undecided, so its answer is neither true nor false: read .holds")

    def __repr__(self) -> str:
        if self.holds:
            scope = f"where {' and '.join(map(str, self.where))}" if self.where else "on the whole domain"
            return f"True: {'min(1 − L, |a|)' if self.as_bounds else '|a|'} ≤ {self.constant:g} |b| {scope}"
        if self.path is None:
            return f"Undecided: {self.reason}"
        return f"False: |a/b| → ∞ as t → ∞ along {path_text(self.path)}"

    def _repr_latex_(self) -> str | None:
        a, b = latex(self.a), latex(self.b)
        if self.holds:
            sides = "".join(rf",\quad {side.latex()}" for side in self.where)
            constant = latex(sympy.Float(self.constant, _DIGITS))
            left = rf"\min\left(1 - L, \left|{a}\right|\right)" if self.as_bounds else rf"\left|{a}\right|"
            return rf"$\displaystyle {left} \le {constant} \left|{b}\right|{sides}$"
        if self.path is None:
            return None
        steps = r",\ ".join(f"{latex(letter)} = {latex(value)}" for letter, value in self.path.items())
        return (
            rf"$\displaystyle {a} \ne O\!\left({b}\right) \quad \text{{along}} \quad {steps},\ t \to \infty$"
        )


def path_text(path: Mapping[sympy.Symbol, sympy.Expr]) -> str:
    """A path as ``limit_along`` would take it again."""
    return ", ".join(f"{letter} = {formula_text(value)}" for letter, value in path.items())


def typeset_path(path: Mapping[sympy.Symbol, sympy.Expr]) -> str:
    """A path for a report, where a line may break between its letters."""
    return joined(", ", (formula(path_text({x: y}), f"{latex(x)} = {latex(y)}") for x, y in path.items()))


def _step(*exprs: sympy.Expr) -> int:
    """A ratio far beyond anything that the formulas' own exponents and constants can produce."""
    numbers = {number for expr in exprs for number in expr.atoms(sympy.Rational)}
    exponents = {part.exp for expr in exprs for part in expr.atoms(sympy.Pow) if part.exp.is_Rational}
    denominator = math.lcm(*(exponent.q for exponent in exponents))
    longest = max((max(abs(number.p), number.q).bit_length() for number in numbers), default=0)
    return 1 << min(64 + 6 * denominator.bit_length() + longest, 800)


def _room(*exprs: sympy.Expr) -> sympy.Expr:
    """At least 1 − L. That itself slows the search, and matters only if a formula may vanish at L = 1."""
    parts = sympy.Tuple(*exprs).atoms(sympy.Add, sympy.log)
    return 1 - L if any(part.free_symbols == {L} and part.subs(L, 1) == 0 for part in parts) else S.One


def _ratio(a: sympy.Expr, b: sympy.Expr, letters: Sequence[sympy.Symbol], as_bounds: bool) -> sympy.Expr:
    room = 1 - L if L in letters else S.One
    top = sympy.Min(room, sympy.Abs(a, evaluate=False), evaluate=False) if as_bounds else a
    return sympy.Mul(top, sympy.Pow(b, -1, evaluate=False), evaluate=False)


def _domain(a: sympy.Expr, b: sympy.Expr, where: Conditions, as_bounds: bool) -> tuple[Condition, ...]:
    sides = conditions(where)
    shatters = as_bounds and {d, H} <= {*letters_of(a, b, *sides_of(sides))}
    return conditions([sides, SHATTERING]) if shatters else sides


@lru_cache(maxsize=2048)
def _decide(a: sympy.Expr, b: sympy.Expr, where: tuple[Condition, ...], as_bounds: bool) -> Comparison:
    if _NO_LOSS in where:
        others = tuple(side for side in where if side != _NO_LOSS)
        answer = _decide(at_zero_loss(a), at_zero_loss(b), others, as_bounds)
        return replace(answer, path=answer.path and {**answer.path, L: sympy.S.Zero})
    if a == 0 or (b != 0 and (a / b).is_number):
        return Comparison(a, b, True, abs(a / b) if a != 0 else a)
    formulas = [a, b, *sides_of(where)]
    letters = letters_of(*formulas)
    finder = PathFinder(_ratio(a, b, letters, as_bounds), letters, where, as_bounds)
    try:
        try:
            cases = _CASES_FOR_BOUNDS if as_bounds else MAX_CASES
            relaxation = Relaxation(letters, where, _step(*formulas), cases)
            size = relaxation.least(a, _room(a, b)) if as_bounds else relaxation.size(a).log
            objective = size - relaxation.size(b).log
            on_escape = partial(finder.try_point, relaxation.problem)
            target = _LOG_FLOAT_RANGE if as_bounds else _SMALL_LOG_CONSTANT
            bound = upper_bound(relaxation.problem, objective, target=target, on_escape=on_escape)
            if as_bounds and bound is sympy.oo:
                finder.try_large_samples()
        except Undecided as obstacle:
            finder.try_plain_paths()
            return Comparison(a, b, None, reason=f"the search stopped because {obstacle}")
    except Diverges as found:
        return Comparison(a, b, False, path=found.path)
    if bound is -sympy.oo:
        raise ValueError("no point of the domain meets the side conditions")
    if bound is sympy.oo:
        return Comparison(a, b, None, reason="the search found neither a constant nor a diverging path")
    return Comparison(a, b, True, _exponential(bound))


def _exponential(bound: sympy.Expr) -> sympy.Expr:
    """exp(bound), or more where the exact value is tiny or would hold a root of a huge index."""
    bound = bound if bound.evalf() > -_LOG_FLOAT_RANGE else sympy.Integer(-_LOG_FLOAT_RANGE)
    if all(max(abs(number.p), number.q) < 100 for number in bound.as_coefficients_dict().values()):
        return sympy.exp(bound)
    return sympy.exp(sympy.Rational(bound.evalf(30) + (1 + abs(bound.evalf(30))) / 10**20))


def is_big_o(a: sympy.Expr, b: sympy.Expr, where: Conditions = (), *, as_bounds: bool = False) -> Comparison:
    """Whether |a| ≤ C|b| for one C, or ``as_bounds`` whether min(1 − L, |a|) is, given d ≤ log₂|H|."""
    a, b = as_formula(a), as_formula(b)
    sides = _domain(a, b, where, as_bounds)
    return replace(_decide(a, b, sides, as_bounds), where=sides, as_bounds=as_bounds)


def diverging_along(
    paths: Iterable[Mapping[sympy.Symbol, sympy.Expr]], a: sympy.Expr, b: sympy.Expr, where: Conditions
) -> Comparison | None:
    """That a is not O(b) as a bound, if one of the paths shows it. A letter that a path lacks is at rest."""
    sides = _domain(a, b, where, as_bounds=True)
    letters = letters_of(a, b, *sides_of(sides))
    ratio = _ratio(a, b, letters, as_bounds=True)
    for known in paths if set(letters) <= _AT_REST.keys() else ():
        path = {letter: known.get(letter, _AT_REST[letter]) for letter in letters}
        with suppress(ValueError, Undecided):
            if limit_on(ratio, path, sides).value is sympy.oo:
                return Comparison(a, b, False, path=path, where=sides, as_bounds=True)
    return None


def _shorter(expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """The formula with one term or one constant factor left out, the outermost first."""
    if isinstance(expr, sympy.Add | sympy.Max | sympy.Min):
        for index in range(len(expr.args)):
            yield expr.func(*expr.args[:index], *expr.args[index + 1 :])
    if expr.is_Mul and (factors := [factor for factor in expr.args if not factor.is_number]) != list(
        expr.args
    ):
        yield sympy.Mul(*factors)
    for index, part in enumerate(expr.args[:1] if expr.is_Pow else expr.args):
        for shorter in _shorter(part):
            yield expr.func(*expr.args[:index], shorter, *expr.args[index + 1 :])


def without_dominated(expr: sympy.Expr, where: tuple[Condition, ...]) -> sympy.Expr:
    """A shorter formula, proved to be of the same order in both directions."""
    if expr.is_number:
        return sympy.S.Zero if expr == 0 else sympy.S.One
    for shorter in _shorter(expr):
        if shorter.has(sympy.zoo, sympy.nan, sympy.I):
            continue
        if is_big_o(expr, shorter, where).holds and is_big_o(shorter, expr, where).holds:
            return without_dominated(shorter, where)
    return expr
