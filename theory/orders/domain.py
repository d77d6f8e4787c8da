"""Where the variables live: m ≥ d ≥ 1, 0 < θ ≤ 1, 0 < δ < 1, |H| ≥ 2, 0 ≤ L ≤ 1, k ≥ 2 and T ≥ 1."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import sympy

from theory.checks import look_up
from theory.latex import as_plain_text
from theory.parsing import as_formula, checked, parse, substituted
from theory.printing import formula_text, latex
from theory.symbols import H, L, T, d, delta, k, m, theta

Formula: TypeAlias = str | float | sympy.Expr
Conditions: TypeAlias = "str | sympy.Basic | Condition | Iterable[str | sympy.Basic | Condition]"

GENERATORS: dict[sympy.Symbol, sympy.Expr] = {
    m: m / d,
    d: d,
    theta: 1 / theta,
    delta: 1 / delta,
    H: H / 2,
    L: 1 / L,
    k: k / 2,
    T: T,
}
"""One for each variable. Over the domain they range over [1, ∞) independently of each other."""

RANGES = {
    m: "m ≥ d",
    d: "d ≥ 1",
    theta: "0 < θ ≤ 1",
    delta: "0 < δ < 1",
    H: "|H| ≥ 2",
    L: "0 ≤ L ≤ 1",
    k: "k ≥ 2",
    T: "T ≥ 1",
}


def point_of(generators: Mapping[sympy.Symbol, sympy.Expr]) -> dict[sympy.Symbol, sympy.Expr]:
    """The variables at which the generators take these values. Any other letter is its own generator."""
    point = {}
    for letter, value in generators.items():
        if letter == m:
            point[m] = value * generators.get(d, 1)
        else:
            factor, exponent = GENERATORS.get(letter, letter).as_coeff_exponent(letter)
            point[letter] = (value / factor) ** exponent
    return point


_INTERIOR = point_of({letter: sympy.exp(sympy.Dummy(positive=True)) for letter in GENERATORS})


@lru_cache(maxsize=4096)
def in_interior(expr: sympy.Expr) -> sympy.Expr:
    """The expression in coordinates that let sympy see its sign strictly inside the domain."""
    return sympy.expand(expr.xreplace(_INTERIOR))


def at_zero_loss(expr: sympy.Expr) -> sympy.Expr:
    """The formula at L = 0, where a power of L times logarithms, such as L ln(e/L), is 0."""

    def vanishes(part: sympy.Expr) -> bool:
        if not (part.is_Mul and part.has(L)):
            return False
        if any(log.has(L) and log.args[0].xreplace({L: 0}) == 1 for log in part.atoms(sympy.log)):
            return False  # ln(1 + L) is as small as L itself.
        rest, exponent = part.replace(sympy.log, lambda _: sympy.Dummy(positive=True)).as_coeff_exponent(L)
        return bool(exponent.is_positive) and not rest.has(L, sympy.exp)

    zeros = dict.fromkeys([L, *filter(vanishes, sympy.preorder_traversal(expr))], sympy.S.Zero)
    return checked(expr.xreplace(zeros))


def letters_of(*exprs: sympy.Basic) -> list[sympy.Symbol]:
    """The letters that occur, with the variables first and in their usual order."""
    present = set().union(*(expr.free_symbols for expr in exprs))
    return [letter for letter in GENERATORS if letter in present] + sorted(present - set(GENERATORS), key=str)


def variable(name: str | sympy.Symbol, others: Iterable[sympy.Symbol] = ()) -> sympy.Symbol:
    """The variable that a user means by a name or by any symbol of that name."""
    known = {letter.name: letter for letter in [*GENERATORS, *others]}
    spellings = {
        "θ": "theta",
        "δ": "delta",
        "|H|": "H",
        "class_size": "H",
        "margin_loss": "L",
        "n_rounds": "T",
    }
    return look_up("variable", spellings.get(str(name), str(name)), known)


def assignments(
    values: Mapping[str | sympy.Symbol, Formula], others: Iterable[sympy.Symbol] = ()
) -> dict[sympy.Symbol, sympy.Expr]:
    """Variables and their values, each given as text, as numbers or in sympy."""
    return {
        H if name == "log_class_size" else variable(name, others): (
            sympy.exp(as_formula(value)) if name == "log_class_size" else as_formula(value)
        )
        for name, value in values.items()
    }


def require_variables(expr: sympy.Expr) -> sympy.Expr:
    """A typed formula, unless it holds a letter that is not a variable, which is most likely a slip."""
    for letter in letters_of(expr):
        if letter not in GENERATORS:
            hint = " Write e for Euler's number." if letter.name == "E" else ""
            raise ValueError(
                f"{letter} is not a variable of an order: use m, d, theta, delta, |H|, L, k or T.{hint}"
            )
    return expr


@dataclass(frozen=True)
class Condition:
    """A side condition ``small ≤ large``, or ``small < large``, between two positive formulas."""

    small: sympy.Expr
    large: sympy.Expr
    strict: bool = False
    """It matters because a counterexample can lie on the border."""

    def is_met(self, small: Any, large: Any) -> Any:
        """Where numeric values of the two sides obey it."""
        return small < large if self.strict else small <= large

    def relation(self) -> sympy.Basic:
        """As a sympy inequality, or as true or false if sympy can tell."""
        return (sympy.Lt if self.strict else sympy.Le)(self.small, self.large)

    def __str__(self) -> str:
        return f"{formula_text(self.small)} {'<' if self.strict else '<='} {formula_text(self.large)}"

    def latex(self) -> str:
        return " ".join([latex(self.small), "<" if self.strict else r"\le", latex(self.large)])


def sides_of(where: Iterable[Condition]) -> list[sympy.Expr]:
    """The two formulas of each condition."""
    return [side for condition in where for side in (condition.small, condition.large)]


def conditions_after(
    values: Mapping[sympy.Symbol, sympy.Expr], letters: Collection[sympy.Basic], where: Iterable[Condition]
) -> list[Condition]:
    """What the ranges of ``letters`` and the side conditions still ask, once ``values`` are put in."""
    sides = {side: str(side) for side in where}
    for letter in letters_of(*letters):
        if letter in GENERATORS and (letter in values or (letter == m and d in values)):
            large, small = (m if letter == m and d not in letters else GENERATORS[letter]).as_numer_denom()
            value = values.get(letter, letter)
            if value.is_negative or (value == 0 and letter != L) or (letter, value) == (delta, 1):
                raise ValueError(f"the substitution breaks {RANGES[letter]}")
            sides[Condition(small, large)] = RANGES[letter]
    remaining = []
    for side, name in sides.items():
        small, large = substituted(side.small, values), substituted(side.large, values)
        gaps = [large - small]
        if small.is_positive and large.is_positive:
            gaps.append(in_interior(sympy.log(large / small)))
        if gaps[0].is_negative or (side.strict and gaps[0].is_zero):
            raise ValueError(f"the substitution breaks {name}")
        # The interior of the domain says nothing of its border, where a strict condition may fail.
        if not (gaps[0].is_positive if side.strict else any(gap.is_nonnegative for gap in gaps)):
            remaining.append(Condition(small, large, side.strict))
    return remaining


def conditions(where: Conditions) -> tuple[Condition, ...]:
    """Side conditions from text such as "m >= 2d" or from sympy inequalities."""
    if isinstance(where, Condition):
        return (where,)
    if isinstance(where, sympy.Le | sympy.Lt | sympy.Ge | sympy.Gt):
        return (Condition(as_formula(where.lts), as_formula(where.gts), where.rel_op in ("<", ">")),)
    if isinstance(where, str) and len(parts := re.split("(<=?|>=?|≤|≥)", as_plain_text(where))) == 3:
        sides = [require_variables(parse(side)) for side in parts[::2]]
        small, large = sides if parts[1][0] in "<≤" else sides[::-1]
        return (Condition(small, large, parts[1] in ("<", ">")),)
    if isinstance(where, str) or not isinstance(where, Iterable):
        raise ValueError("a side condition must be one inequality, such as 'm >= 2d'; give several as a list")
    return tuple(dict.fromkeys(found for part in where for found in conditions(part)))
