"""Formulas as a paper prints them, in LaTeX and in text that ``parse`` reads back."""

from __future__ import annotations

import re
import textwrap

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from theory.report import MATH_SIGNS
from theory.symbols import H

_MATH = (
    MATH_SIGNS
    | {character: "\\" + character for character in "&%#_{}"}
    | {"^": r"\hat{}", "²": "{}^2", "⁹": "{}^9", "⁻¹": "{}^{-1}", "₀": "{}_0"}
    | {"ε": r"\epsilon", "P_S": r"\Pr_S", "P_D": r"\Pr_{\mathcal{D}}"}  # As the formulas print them.
)
_MATH_SIGN = re.compile(f"({'|'.join(map(re.escape, _MATH))})")


def _one_root(product: sympy.Expr) -> sympy.Expr:
    """√d/√m, as sympy stores it, written √(d/m)."""
    factors = list(sympy.Mul.make_args(product))
    roots = [factor for factor in factors if factor.is_Pow and abs(factor.exp) == sympy.S.Half]
    if len(roots) < 2:
        return product
    radicand = sympy.Mul(*(root**2 for root in roots if not root.base.is_Integer))
    whole = sympy.Mul(*(root**2 for root in roots if root.base.is_Integer))
    if factors[0].is_Rational and factors[0].q % whole == 0:  # And √2 √x / 2 written √(x/2).
        factors[0], whole = factors[0] * whole, 1 / whole
    if whole != 1:
        radicand = sympy.Mul(whole, *sympy.Mul.make_args(radicand), evaluate=False)
    others = [factor for factor in factors if factor not in roots and factor != 1]
    return sympy.Mul(*others, sympy.Pow(radicand, sympy.S.Half, evaluate=False), evaluate=False)


class _Latex(LatexPrinter):
    def _print_Mul(self, expr: sympy.Expr) -> str:
        joined = _one_root(expr)
        return super()._print_Mul(joined) if joined.is_Mul or joined is expr else self._print(joined)

    def _print_log(self, expr: sympy.Expr, exp: str | None = None) -> str:
        name, argument = r"\ln" if exp is None else rf"\ln^{{{exp}}}", expr.args[0]
        inner = self._print(argument)
        bare = argument.is_Symbol or argument.is_Integer
        return f"{name} {inner}" + r"\," * argument.is_Symbol if bare else rf"{name}\left({inner}\right)"

    def _print_ExpBase(self, expr: sympy.Expr, exp: str | None = None) -> str:
        inner = self._print(expr.args[0])
        text = f"e^{{{inner}}}" if expr.args[0].is_Integer else rf"\exp\left({inner}\right)"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


class _Text(StrPrinter):
    def _print_Mul(self, expr: sympy.Expr) -> str:
        joined = _one_root(expr)
        return super()._print_Mul(joined) if joined.is_Mul or joined is expr else self._print(joined)

    def _print_Exp1(self, expr: sympy.Expr) -> str:
        return "e"

    def _print_log(self, expr: sympy.Expr) -> str:
        return f"ln({self._print(expr.args[0])})"


def latex(expr: sympy.Basic) -> str:
    """LaTeX with ln for the logarithm, |H| for the class size, and one radical over a product of roots."""
    return _Latex({"symbol_names": {H: "|H|"}}).doprint(expr)


def formula_text(expr: sympy.Basic) -> str:
    """Plain text that ``parse`` reads back as the same formula.

    Parameters
    ----------
    expr : sympy.Basic
        A formula.

    Returns
    -------
    str
        Its text, with ln for the logarithm and e for Euler's number.

    See Also
    --------
    parse : The reverse.
    """
    return _Text().doprint(expr).replace("**", "^")


def math_lines(text: str) -> list[str]:
    """Plain text as short lines for use inside a formula, in a form that both LaTeX and MathJax print."""
    return [
        "".join(
            f"{{{_MATH[part]}}}" if part in _MATH else rf"\text{{{part}}}"
            for part in filter(None, _MATH_SIGN.split(line))
        )
        for line in textwrap.wrap(text, 76)
    ]


def markdown_text(text: str) -> str:
    """Plain text as one line that Jupyter reads neither as Markdown, nor as HTML, nor as mathematics."""
    escaped = re.sub(r"[\\`*_\[\]<>&#|~!$]", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))
    # MathJax reads the page after the entities are decoded, but pairs no signs across elements.
    return re.sub("&#36;|&#92;", r"<span>\g<0></span>", escaped)
