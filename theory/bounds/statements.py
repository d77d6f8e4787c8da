"""A bound as a paper states it: its data, what it assumes, and its text, LaTeX and Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, ClassVar, Literal, SupportsIndex, TypeVar

import numpy as np
import sympy

from theory import symbols
from theory.bounds.assumptions import GENERAL, Assumption
from theory.capacities.capacity import Capacity
from theory.checks import NotApplicable
from theory.claim import THEOREMS, Claim, Kind, parts_for, require_capacity, theorem
from theory.evidence import Evidence
from theory.numerics.compiler import Values, compiled
from theory.numerics.evaluation import Variable, beyond_loss, first_point, free_symbols
from theory.numerics.kl import KLInverse
from theory.orders.order import Order, as_order
from theory.parsing import parse
from theory.printing import formula_text, latex, markdown_text, math_lines
from theory.report import BaseReport, Table, escape_latex, formula, joined, latex_export, latex_math, rendered
from theory.symbols import L, N

CHECKED_FORMULAS = frozenset(
    {
        "adaboost_training",
        "dithering",
        "dithering_vc",
        "occam",
        "pac_bayes",
        "rademacher_vc",
        "sampled_vc",
        "sampled_voters",
        "sfbl_finite",
        "sfbl_multiclass",
        "sfbl_order",
        "sfbl_vc",
    }
)
"""The bounds whose ``expr`` is proved in Coq. A test compares these with formal/Statements.v."""
CHECKED_SHARP_FORMS = frozenset({"sampled_vc", "sampled_voters"})
"""Those whose ``sharp_expr`` is too, from the vote onward."""

_ERROR = r"\Pr_{\mathcal{D}}\left[y f(x) \le 0\right]"
_LOSS = r"\Pr_{S}\left[y f(x) \le \theta\right]"
_TRAINING_ERROR = r"\Pr_{S}\left[y f(x) \le 0\right]"
_RAMP = r"\operatorname{E}_{S}\left[\min\left(1, \max\left(0, 1 - y f(x)/\theta\right)\right)\right]"
_MEANINGS = {
    symbols.m: "the sample size",
    symbols.d: "at least the class's VC dimension, or for real values its pseudo-dimension",
    symbols.H: "at least the number of voters in the class",
    symbols.k: "the number of labels",
    symbols.T: "the number of rounds",
    symbols.theta: "the margin threshold, in (0, 1]",
    symbols.delta: "the probability that the bound fails",
    N: "any whole number from 1 up",
}
_SPELLINGS = {symbols.H: "|H|", symbols.theta: "θ", symbols.delta: "δ"}


@dataclass(frozen=True, eq=False, repr=False)
class Statement(Claim):
    """What a :class:`Bound` says, apart from how it is computed. Its fields are described there."""

    name: str
    _: KW_ONLY
    title: str = "a bound of your own"
    citation: str = ""
    assumptions: tuple[Assumption, ...] = ()
    order: Order = None  # type: ignore[assignment]
    order_as_published: Any = None
    expr: Any = None
    about: Literal["error", "margin loss", "error from below"] = "error"
    all_theta: bool = True
    ramp: bool = False
    needs: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()
    parts: Mapping[str, sympy.Expr] = field(default_factory=dict)
    abbreviations: Mapping[sympy.Symbol, sympy.Expr] = field(default_factory=dict)
    n_scale: sympy.Expr = 8 / symbols.theta**2
    _as_given: Any = field(init=False)
    has_theta: ClassVar[bool] = True
    """If not, L is the training error."""

    def __post_init__(self) -> None:
        given, order = self.expr, self.order
        if isinstance(given, str):
            given = parse(given, [*(each.symbol for each in self.variables), *self.abbreviations])
        if not isinstance(given, sympy.Expr) and (given is not None or order is None):
            raise ValueError(
                f"a Bound needs an expr, as text or in sympy, or else an order, not {given!r:.60}"
            )
        if not all(isinstance(each, Assumption) for each in self.assumptions):
            raise ValueError("a Bound's assumptions are a tuple of theory.Assumption")
        expr = None if given is None else written_out(given, self.abbreviations)
        order = as_order(expr - L if order is None else order)
        if self.name in THEOREMS and order.label is None:
            order = replace(order, label=self.name)
        read = set() if self.about != "error" else order.letters if expr is None else expr.free_symbols
        self.__dict__.update(
            expr=expr,
            _as_given=given,
            order=order,
            needs=tuple(dict.fromkeys([*self.needs, *parts_for(read)])),
            order_as_published=as_order(self.order_as_published or order),
            parts={name: written_out(part, self.abbreviations) for name, part in self.parts.items()},
        )

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        return (theorem, (self.name,)) if self.status != "conjectured" else super().__reduce_ex__(protocol)

    @cached_property
    def short_expr(self) -> Any:
        """``expr`` with the letters of ``abbreviations``."""
        return None if self.expr is None else shortened(self._as_given, self.abbreviations)

    @property
    def status(self) -> Literal["machine-checked", "proved", "conjectured"]:
        """Whether Coq checks its formula, it has a written proof, or it is not the catalogue's own."""
        if not (self.name in THEOREMS and theorem(self.name) is self):
            return "conjectured"
        return "machine-checked" if self.name in CHECKED_FORMULAS else "proved"

    @property
    def checked(self) -> str:
        """What Coq checks of it and what it does not, in words. It is empty unless "machine-checked"."""
        return self._coverage(self._unchecked_on_a_sample())

    def _coverage(self, missing: Sequence[str]) -> str:
        """One sentence, with no full stop, on what Coq checks and what it does not."""
        if self.status != "machine-checked":
            return ""
        sharp = "the closed and sharp forms" if self.name in CHECKED_SHARP_FORMS else "the closed form"
        forms = sharp if self._sharper_forms() else "the formula"
        left_out = ", ".join([*missing, "the inputs"])
        return f"Coq checks {forms}, for finite distributions, but not {left_out} or the floating-point code"

    def _unchecked_on_a_sample(self) -> list[str]:
        """What ``evaluate`` and ``curve`` rest on, beyond the formulas that Coq checks."""
        steps = {
            "the sharp form": self._sharper_forms() and self.name not in CHECKED_SHARP_FORMS,
            "the grid of θ": not self.all_theta,
            "the product over actual rounds": "round_errors" in self.needs,
        }
        return [step for step, needed in steps.items() if needed]

    @property
    def published(self) -> bool:
        """Whether it is a theorem of the literature: one in the catalogue that does not cite marginlab."""
        return self.status != "conjectured" and "marginlab" not in self.citation

    @property
    def certifies(self) -> bool:
        """Whether it states an upper bound on the true error, with constants. See also ``status``."""
        return self.expr is not None and self.about == "error"

    @property
    def is_special(self) -> bool:
        """Whether its value holds only for some classes or votes, which no number can tell apart."""
        unchecked = {each for each in self.assumptions if each.condition is None}
        return self.expr is not None and not unchecked <= GENERAL

    @property
    def kind(self) -> Kind:
        if self.expr is None:
            return "order"
        if not self.certifies:
            return "margin loss"
        return "certificate" if self.status != "conjectured" else "conjecture"

    @property
    def stands_for_its_order(self) -> bool:
        return self.expr is None and self.about == "error"

    @property
    def conditions(self) -> list[str]:
        return [each.text for each in self._relations]

    @cached_property
    def definition(self) -> str:
        return f"{self.expr}, {self.about}, {self.all_theta}, {self.ramp}"

    @property
    def scope(self) -> str:
        """What kind of statement it is, in a few words."""
        if self.status == "conjectured":
            return "conjectured, with no proof"
        if self.expr is None:
            return "lower bound, order only" if self.about == "error from below" else "order only"
        if self.about == "margin loss":
            return "training margins"
        if not self.has_theta:
            return "certificate, no θ"
        return "certificate, all θ" if self.all_theta else "certificate, fixed θ"

    @property
    def guarantee(self) -> str:
        """With what probability, and for which votes and θ, the inequality is stated."""
        if self.about == "error from below":
            return "For some distribution and class, with a probability above some constant, some vote has"
        if self.about == "margin loss":
            return "On every sample, with probability 1"
        thetas = "every θ at once" if self.all_theta else "one θ that was fixed before the sample was seen"
        has_rounds = self.expr is not None and self.expr.has(symbols.T)
        scope = f"and {thetas}" if self.has_theta else "and every T at once" if has_rounds else "at once"
        return f"With probability at least 1 − δ over the sample, for every vote {scope}"

    def formula_lines(self) -> list[str]:
        """The bare inequality and its abbreviations, in plain text."""
        left = "L" if self.about == "margin loss" else "err"
        right = self._right_side(formula_text, "≥ L + Ω({})", "≤ L + O({})", "≤ ", "min over N of [{}]")
        lines = [f"{left} {right}", *(f"{x} = {formula_text(meaning)}" for x, meaning in self._definitions())]
        return lines + [f"on a sample, err ≤ {formula_text(form)}" for form in self._sharper_forms()]

    def formula_latex(self) -> str:
        """The bare inequality and its abbreviations in LaTeX, for a text that gives the conditions itself."""
        return _aligned(self._latex_lines())

    def letters(self) -> list[str]:
        """What each letter means that no formula defines."""
        formulas = [self.order.expr if self.expr is None else self.expr, *self._sharper_forms()]
        used = sympy.Tuple(*formulas, *[symbols.theta] * self.has_theta)
        loss = "the margin loss " + formula("P_S(yf ≤ θ)", _LOSS) + ", or the smaller ramp loss" * self.ramp
        if not self.has_theta:
            loss = "the training error " + formula("P_S(yf ≤ 0)", _TRAINING_ERROR)
        vote = formula("Σαh/Σ|α|", r"\sum_t \alpha_t h_t / \sum_t |\alpha_t|")
        f, yf, S, D = (
            formula("f", "f"),
            formula("yf", "y f(x)"),
            formula("S", "S"),
            formula("D", r"\mathcal{D}"),
        )
        inverse, kl = (
            formula("kl⁻¹(q, c)", r"\mathrm{kl}^{-1}(q, c)"),
            formula("kl(q‖p) ≤ c", r"\mathrm{kl}(q \| p) \le c"),
        )
        return [
            joined(
                " ",
                [f, "is the vote", vote, "and", yf, "its margin, on a sample", S, "from a distribution", D],
            ),
            *["err is the true error " + formula("P_D(yf ≤ 0)", _ERROR)] * (self.about != "margin loss"),
            _letter(L) + " is " + loss,
            *(
                _letter(letter) + f" is {meaning}"
                for letter, meaning in _MEANINGS.items()
                if used.has(letter)
            ),
            *[inverse + " is the largest " + formula("p", "p") + " with " + kl] * used.has(KLInverse),
            *["the order hides a constant that is not known"] * (self.expr is None),
            *self.own_letters(),
        ]

    def own_letters(self) -> list[str]:
        """What the symbols mean that only this bound has."""
        return [
            _letter(each.symbol) + f" is {each.meaning} (keyword {each.keyword})" for each in self.variables
        ]

    def to_latex(self) -> str:
        """The whole statement for pdflatex, as a theorem or a conjecture. A comment names the packages."""
        kind = "theorem" if self.status != "conjectured" else "conjecture"
        # A conjecture is often named by its formula, which need not be said twice.
        title = self.title if kind == "theorem" or not self.name.isidentifier() else self.name
        heading = escape_latex(f"({title}; {self.scope})".replace(f"{Statement.title}; ", ""))
        lines = [
            rf"\ifcsname {kind}\endcsname\else\newtheorem{{{kind}}}{{{kind.title()}}}\fi",
            rf"\begin{{{kind}}}",
            rf"\textup{{{heading}}}",  # The optional argument would not break across lines.
            escape_latex(self.guarantee + ":" * (self.about != "error from below")),
            *(rf"\[ \fitline{{$\displaystyle {latex_math(line)}$}} \]" for line in self._formulas()),
            *map(escape_latex, self._small_print()),
            rf"\end{{{kind}}}",
        ]
        return latex_export("\n".join(lines))

    def latex(self) -> str:
        """The whole statement, as mathematics for amsmath, without dollar signs. See ``formula_latex``."""
        before = [*math_lines(self._heading()), *math_lines(f"{self.guarantee}:")]
        after = [line for paragraph in self._small_print() for line in math_lines(paragraph)]
        return _aligned([*before, *(rf"\quad {line}" for line in self._latex_lines()), *after])

    def _repr_markdown_(self) -> str:
        before = [f"**{markdown_text(self._heading())}**", markdown_text(f"{self.guarantee}:")]
        return "\n\n".join([*before, f"$${self.formula_latex()}$$", *map(_markdown, self._small_print())])

    def __str__(self) -> str:
        lines = [self._heading(), *filter(None, [self.citation]), "", f"{self.guarantee}:"]
        lines += [*(f"  {line}" for line in self.formula_lines()), "where"]
        lines += [*(f"  {line}" for line in self.letters()), ""]
        lines += [f"Order: {self.order!r}"] * (self.expr is not None)
        if self.order_as_published.expr != self.order.expr:
            lines.append(f"Order as published: {self.order_as_published!r}")
        lines += [f"{self.checked}."] * bool(self.checked)
        return "\n".join([*lines, "It assumes that", *(f"  - {each}" for each in self._assumed())])

    def __repr__(self) -> str:
        return f"<Bound {self.name}{' (conjectured)' * (self.status == 'conjectured')}: {self.title}>"

    def check(self, evidence: Evidence | Capacity) -> None:
        """Raise :class:`NotApplicable`, with the reason, if the class or the evidence rules it out."""
        if self.about == "error from below":
            raise NotApplicable("it is a lower bound for some vote, and says nothing of this one", self.name)
        self._require_constants()
        capacity = evidence if isinstance(evidence, Capacity) else evidence.capacity
        for assumption in self.assumptions:
            if assumption.admits is not None and not assumption.admits(capacity):
                raise NotApplicable(f"it assumes that {assumption}", self.name, str(capacity))
        require_capacity(
            self.name, self._letters_with(self.expr), capacity, "a finite class, fixed beforehand"
        )
        self._require_parts(evidence)

    def _require_constants(self) -> None:
        if self.expr is None:
            raise NotApplicable(
                "it gives an order and no constants, so it has no value: use its .order", self.name
            )

    @cached_property
    def _relations(self) -> list[Assumption]:
        return [each for each in self.assumptions if each.condition is not None]

    def _letters_with(self, expr: sympy.Expr) -> frozenset[sympy.Symbol]:
        """Those of a formula and of the conditions."""
        return free_symbols(expr).union(*(free_symbols(each.condition) for each in self._relations))

    def _conditions_hold(self, values: Values) -> Any:
        return reduce(
            np.logical_and, (compiled(each.condition)(values) for each in self._relations), np.True_
        )

    def _refuse_unless_met(self, values: Values) -> None:
        """Name the condition that fails at the most points, if any fails."""
        failures = [(each, ~compiled(each.condition)(values)) for each in self._relations]
        for assumption, failed in sorted(failures, key=lambda failure: -np.mean(failure[1])):
            if failed.any():
                point = first_point(values, failed, free_symbols(assumption.condition))
                raise NotApplicable(f"it assumes that {assumption}, but {point}", self.name)

    def _sharper_forms(self) -> list[sympy.Expr]:
        """Right-hand sides that take the place of ``expr`` on a sample."""
        return []

    def _heading(self) -> str:
        return f"{self.name}: {self.title} ({self.scope})"

    def _assumed(self) -> list[str]:
        stated = [
            formula(each.text, latex(each.condition))
            if each.condition is not None and self.status == "conjectured"
            else each.text
            for each in self.assumptions
        ]
        if self.expr is None and not self.conditions:
            stated += [formula(str(side), side.latex()) for side in self.order.where]
        return stated or ["the variables lie in their ranges"]

    def _small_print(self) -> list[str]:
        return [
            "Here " + joined("; ", self.letters()) + ".",
            "It assumes that " + joined("; ", self._assumed()) + ".",
            *[f"Source: {self.citation}."] * bool(self.citation),
            *[f"{self.checked}."] * bool(self.checked),
        ]

    def _latex_lines(self) -> list[str]:
        return self._formulas() + [r"\text{conjectured, with no proof}"] * (self.status == "conjectured")

    def _formulas(self) -> list[str]:
        left = _LOSS if self.about == "margin loss" else _ERROR
        orders = r"\ge L + \Omega\!\left({}\right)", r"\le L + O\!\left({}\right)"
        right = self._right_side(latex, *orders, r"\le ", r"\min_{{N \ge 1}} \left[{}\right]")
        lines = [f"{left} {right}"]
        if self.expr is None or self.expr.has(L):
            lines.append(f"L = {_RAMP if self.ramp else _LOSS if self.has_theta else _TRAINING_ERROR}")
        lines += [f"{latex(letter)} = {latex(meaning)}" for letter, meaning in self._definitions()]
        return lines + [rf"\text{{on a sample, err}} \le {latex(form)}" for form in self._sharper_forms()]

    def _right_side(
        self, show: Callable[[sympy.Basic], str], lower: str, upper: str, at_most: str, minimum: str
    ) -> str:
        """L comes first, and stands outside the minimum over N if it can."""
        if self.expr is None:
            return (lower if self.about == "error from below" else upper).format(show(self._short_order()))
        rest = beyond_loss(self.short_expr)
        text = show(self.short_expr if rest is None else rest)
        return at_most + "L + " * (rest is not None) + (minimum.format(text) if self.expr.has(N) else text)

    def _short_order(self) -> sympy.Expr:
        short = self.order.expr
        for letter, meaning in self.abbreviations.items() if self.expr is None else ():
            short = short.subs(meaning, letter)  # Unlike xreplace, this finds a sum among other terms.
        return short

    def _order_lines(self) -> str:
        sign, command = ("Ω", r"\Omega") if self.about == "error from below" else ("O", "O")
        short = self._short_order()
        lines = [(f"{sign}({formula_text(short)})", rf"{command}\!\left({latex(short)}\right)")]
        if self.expr is None:
            lines += [
                (f"{x} = {formula_text(y)}", f"{latex(x)} = {latex(y)}") for x, y in self._definitions()
            ]
        return joined("\n", [formula(text, rf"\displaystyle {source}") for text, source in lines])

    def _definitions(self) -> list[tuple[sympy.Symbol, sympy.Expr]]:
        return [(x, shortened(meaning, self.abbreviations)) for x, meaning in self.abbreviations.items()]


_Entry = TypeVar("_Entry", bound=Statement)


class Catalogue(list[_Entry], BaseReport):
    """A list of bounds, which Jupyter shows as a table and ``to_latex`` exports as one."""

    def _headline(self) -> str:
        return f"{len(self)} bounds"

    def _tables(self) -> Mapping[str, Table]:
        rows = [[f"{each.name} ({each.scope})\n{each.title}", each._order_lines()] for each in self]
        return {"Each order is that of the term beyond the loss L.": [["bound", "order"], *rows]}


def _markdown(text: str) -> str:
    def words(plain: str) -> str:  # Word by word, since markdown_text drops the spaces beside a formula.
        return " ".join(map(markdown_text, re.split(r"\s+", plain)))

    return rendered(text, words, "${}$".format)


def _letter(symbol: sympy.Symbol) -> str:
    return formula(_SPELLINGS.get(symbol, str(symbol)), latex(symbol))


def _aligned(lines: list[str]) -> str:
    return r"\begin{aligned}" + r" \\ ".join(f"&{line}" for line in lines) + r"\end{aligned}"


def written_out(expr: sympy.Expr, abbreviations: Mapping[sympy.Symbol, sympy.Expr]) -> sympy.Expr:
    """``expr`` without letters. A letter's meaning may use those that come after it."""
    meanings: dict[sympy.Symbol, sympy.Expr] = {}
    for letter, meaning in reversed(list(abbreviations.items())):
        meanings[letter] = meaning.xreplace(meanings)
    return expr.xreplace(meanings)  # Only once, since sympy compares the arguments of each Min it rebuilds.


def shortened(expr: sympy.Expr, abbreviations: Mapping[sympy.Symbol, sympy.Expr]) -> sympy.Expr:
    """``expr`` with a letter for each part that is exactly its meaning."""
    return expr.xreplace({meaning: letter for letter, meaning in abbreviations.items() if meaning != expr})
