"""The minimum of any formula over one free parameter, as a part of a formula.

Nothing is known of its shape, so a scan over all scales finds the lowest basin and a search closes in on its
floor. Every value of the parameter gives a bound, so a missed basin costs only tightness. Where the formula
cancels most of its digits, round-off can leave the result too small by up to a part in a million.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from theory.arrays import FloatArray
from theory.numerics.compiler import Values
from theory.numerics.evaluation import free_symbols, run

_BLOCK = 256
_REACH = math.asinh(690)
_SCAN = np.linspace(0, 1, 161)[:, None]
_PROBES = np.array([-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0])[:, None]
_ROUNDS = 13
_CANCELLED = sympy.Rational(1, 10**10)
_MARGIN = 1e-12
"""An open end is kept this far off, relatively, so that round-off cannot carry a point across a pole."""


class _Expm1(sympy.Function):
    numeric = staticmethod(np.expm1)


class _Log1p(sympy.Function):
    numeric = staticmethod(np.log1p)


def decay_in(expr: sympy.Expr) -> sympy.Expr | None:
    """The x of 1 − exp(−x), if the formula has that form."""
    factors = sympy.Mul.make_args(1 - expr) if expr.is_Add else ()
    if factors and all(isinstance(factor, sympy.exp) for factor in factors):
        return -sympy.Add(*(factor.args[0] for factor in factors))
    return None


@lru_cache(maxsize=256)
def _careful(body: sympy.Expr, letter: sympy.Symbol) -> tuple[sympy.Expr, tuple[sympy.Expr, ...]]:
    """The body in a form that keeps its digits, and formulas that are negative where it still loses them.

    A search would otherwise find the round-off of (exp(λ) − 1 − λ)/λ² at a tiny λ, and call it the minimum.
    """
    body = body.replace(lambda x: x.has(letter) and decay_in(x) is not None, lambda x: -_Expm1(-decay_in(x)))  # type: ignore[operator]
    body = body.replace(
        lambda x: (
            isinstance(x, sympy.log) and x.has(letter) and _may_cancel(x.args[0]) and 1 in x.args[0].args
        ),
        lambda x: _Log1p(x.args[0] - 1),
    )
    sums = [x for x in body.atoms(sympy.Add) if _may_cancel(x) and _is_curved(x, letter)]
    sizes = [[sympy.Abs(part, evaluate=False) for part in (x, *x.args)] for x in sums]
    logs = [sympy.Abs(x, evaluate=False) for x in body.atoms(sympy.log) if _may_round(x, letter)]
    # At a whole value of 1, as in ln((N + 1)/2), a logarithm of 0 is exact.
    near_one = [
        sympy.Max(x - _CANCELLED, 1 - letter if letter.is_integer else -1, evaluate=False) for x in logs
    ]
    return body, (*(whole - _CANCELLED * sympy.Add(*parts) for whole, *parts in sizes), *near_one)


def _may_round(logarithm: sympy.log, letter: sympy.Symbol) -> bool:
    """Whether its argument may be rounded to 1, as in ln(1/(1 − λ)). ln(1 + x) is computed from x."""
    inner = logarithm.args[0]
    return not (inner.is_Add and 1 in inner.args) and any(x.has(letter) for x in inner.atoms(sympy.Add))


def _may_cancel(expr: sympy.Expr) -> bool:
    return expr.is_Add and not all(term.is_nonnegative for term in expr.args)


def _is_curved(expr: sympy.Expr, letter: sympy.Symbol) -> bool:
    """Whether a difference can be far smaller than the distance from a point where it is 0."""
    return any(term.could_extract_minus_sign() or term.has(_Log1p) for term in expr.args) and any(
        term.as_coeff_exponent(letter)[0].has(letter) for term in expr.args
    )


class Minimum(sympy.Expr):
    """The least value of ``body`` as ``letter`` runs from ``low`` to ``high``, which may be ∞.

    An end belongs to the range unless it is open. The letter takes whole values if it is an integer symbol.
    """

    is_commutative = True

    def __new__(cls, body: Any, letter: Any, low: Any, high: Any, low_open: Any, high_open: Any) -> Minimum:
        return super().__new__(cls, *map(sympy.S, (body, letter, low, high, low_open, high_open)))

    @property
    def body(self) -> sympy.Expr:
        return self.args[0]

    @property
    def letter(self) -> sympy.Symbol:
        return self.args[1]

    @property
    def free_symbols(self) -> set[sympy.Basic]:
        return sympy.Tuple(*self.args).free_symbols - {self.letter}

    def search(self, values: Values) -> tuple[FloatArray, FloatArray]:
        """The least value at each point, and the parameter that reaches it. Both are NaN if none is real."""
        used = {symbol: np.asarray(values[symbol], dtype=float) for symbol in free_symbols(self)}
        shape = np.broadcast_shapes(*(array.shape for array in used.values()))
        flat = {symbol: np.broadcast_to(array, shape).ravel() for symbol, array in used.items()}
        found = np.empty((2, math.prod(shape)))
        with np.errstate(all="ignore"):
            for start in range(0, found.shape[1], _BLOCK):
                block = slice(start, start + _BLOCK)
                found[:, block] = self._search({symbol: array[block] for symbol, array in flat.items()})
        return found[0].reshape(shape), found[1].reshape(shape)

    def _search(self, values: Values) -> tuple[FloatArray, FloatArray]:
        low, high = (run(end, values) for end in self.args[2:4])
        low_open, high_open = map(bool, self.args[4:])
        if whole := bool(self.letter.is_integer):
            low = np.floor(low) + 1 if low_open else np.ceil(low)
            high = np.ceil(high) - 1 if high_open else np.floor(high)
        else:
            low = np.maximum(low * (1 + _MARGIN * low_open), 1e-300 * low_open)
            high = high * (1 - _MARGIN * high_open)

        body, guards = _careful(self.body, self.letter)

        def height_at(at: FloatArray) -> FloatArray:
            point, trusted = {**values, self.letter: at}, low <= high
            for guard in guards:
                trusted = trusted & ~(run(guard, point) < 0)
            return np.where(trusted, run(body, point), np.nan)

        def lowest(positions: FloatArray) -> list[FloatArray]:
            # From 0 to 1, a position covers every distance from either end that a float can hold.
            distance = np.exp(np.sinh(_REACH * (positions if whole else 2 * positions - 1)))
            if whole:
                at = np.minimum(low + np.rint(distance - 1), high)
            else:
                at = np.where(np.isinf(high), low + distance, low + (high - low) / (1 + 1 / distance))
            arrays = np.broadcast_arrays(height_at(at), at, positions)
            best = np.where(np.isnan(arrays[0]), np.inf, arrays[0]).argmin(axis=0)[None]
            return [np.take_along_axis(array, best, axis=0)[0] for array in arrays]

        value, at, position = lowest(_SCAN)
        for level in range(1, _ROUNDS + 1):
            value, at, position = lowest(np.clip(position + _PROBES * _SCAN[1] / 4**level, 0, 1))
        for _ in range(2 * whole):  # Rounding makes steps, on which the search can stop next to the best.
            for near in (np.maximum(at - 1, low), np.minimum(at + 1, high)):
                height = height_at(near)
                at, value = np.where(height < value, near, at), np.where(height < value, height, value)
        return value, np.where(np.isnan(value), np.nan, at)

    def _range(self, show: Any, at_most: str, at_least: str, whole: str) -> str:
        letter, low, high = (show(part) for part in self.args[1:4])
        signs = ["<" if is_open else at_most for is_open in self.args[4:]]
        text = f"{low} {signs[0]} {letter} {signs[1]} {high}"
        if self.args[3] == sympy.oo:
            text = f"{letter} {'>' if self.args[4] else at_least} {low}"
        return text + f", {letter} {whole}" * bool(self.letter.is_integer and self.letter.name != "N")

    def _sympystr(self, printer: Any) -> str:
        return f"min_({self._range(printer._print, '<=', '>=', 'in ℕ')})[{printer._print(self.body)}]"

    def _latex(self, printer: Any) -> str:
        below = self._range(printer._print, r"\le", r"\ge", r"\in \mathbb{N}")
        return rf"\min_{{{below}}} \left[{printer._print(self.body)}\right]"
