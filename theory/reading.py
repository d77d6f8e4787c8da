"""Read a bound as a paper states it: a left side, a formula, definitions, side conditions and a minimum.

The text is cut into clauses, and the field's names for the true error and the margin loss are recognized.
Each formula in what is left goes to ``parse``.
"""

from __future__ import annotations

import graphlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import sympy

from theory.latex import GREEK, as_plain_text
from theory.numerics.kl import KLInverse
from theory.numerics.parameters import Minimum
from theory.orders.domain import GENERATORS, Condition, letters_of, sides_of
from theory.parsing import as_formula, checked, parse, substituted
from theory.symbols import L, N, delta, m, theta

MAX_CLAUSES = 40
MAX_PARTS = 3000
"""Of the formula with its definitions written out, which can double its size with each one."""

About = Literal["error", "margin loss", "error from below"]
LossKind = Literal["margin loss", "ramp loss", "training error"]

_ERROR, _HIDDEN, _LEAST = (sympy.Symbol(name, positive=True) for name in ("err", "O_", "min_"))
"""The last two are factors that mark where an O( ) or a minimum starts."""

_BRACKETS = r"[^()\[\]{}]"
for _ in range(6):
    _GROUP = rf"[(\[{{](?:{_BRACKETS})*+[)\]}}]"
    _BRACKETS = rf"[^()\[\]{{}}]|{_GROUP}"
_GREEK_LETTERS = "".join(GREEK)
_LETTER = rf"(?:(?<![A-Za-z_])(?:{'|'.join(GREEK.values())}|[A-Za-z])(?![A-Za-z])|[{_GREEK_LETTERS}])"
_INDEX = rf"[A-Za-z0-9{_GREEK_LETTERS}]+"
_NAME = rf"{_LETTER}(?:_{_INDEX})*"
_SUBSCRIPT = rf"_(?:{_GROUP}|{_INDEX})"
_PROBABILITY = re.compile(rf"(?<![A-Za-z_])(?:Pr|Prob|P|ℙ)((?:{_SUBSCRIPT})*)\s*({_GROUP})")
_RISK = re.compile(
    rf"(?<![A-Za-z_])(error|err|er|risk|R_cal|R|L)(?![A-Za-z0-9])((?:{_SUBSCRIPT})*)"
    rf"(?:\^(\(\s*{_LETTER}\s*\)|{_LETTER}))?(\s*\(\s*[fghQ]\s*(?:[,;]\s*({_LETTER})\s*)?\))?"
    r"(?:\s*\(\s*(γ|ρ|θ|gamma|rho|theta|0)\s*\))?"
)
_ARGUMENT = re.compile(r"\s*\(\s*([\d.]+\s*(?=\))|(?:[γρθ]|gamma|rho|theta)[^)]*)")
"""A bracket after L that reads as its threshold, and not as a factor."""
_MARGIN = r"y(?:_i)?\*?[fgh]\(x(?:_i)?\)|y[fgh]|(?:margin|mg)(?:_\w)?(?:\([fghxy,]*\))?"
_RAMP = re.compile(r"L=E_S\[min\(1,max\(0,1-yf\(x\)/θ\)\)\]")
_DIMENSION = re.compile(
    r"(?<![A-Za-z_])(?:d_(?i:vc)|d_H|VC\s*-?\s*(?i:dim)|VC|d(?=\s*\(\s*H\s*\)))(?![A-Za-z])(?:\s*\(\s*H\s*\))?"
)
_MINIMUM = re.compile(rf"(?<![A-Za-z_])(?:min|inf)(?:_({_GROUP}|{_INDEX})|\s+over\s+([^\n]+?)\s+of\b)")
_GOES_WITHOUT_SAYING = re.compile(
    r"(?i:with\s+probability\s+(?:at\s+least|≥))\s+1\s*-\s*(?:δ|delta)"
    r"(?:\s+over\s+(?:(?:the|a|random|choice|draw|of|training|sample|set)\b\s*)*(?:S(?:\s*~\s*D\s*\^\(?[mn]\)?)?)?)?"
    r"|\bd\s+(?:is|denotes)\s+the\s+VC\s*-?\s*dimension(?:\s+of\s+(?:(?:the|base|hypothesis|class)\b\s*)*H?)?"
    r"|\b[mn]\s+(?:is|denotes)\s+the\s+(?:sample\s+size|number\s+of\s+(?:training\s+)?(?:examples|samples|points))"
    r"|[fh]\s*∈\s*(?:conv|co|C_cal|C)\s*\(\s*H\s*\)|conjectured\s*,\s*with\s+no\s+proof|on\s+a\s+sample\s*,\s*err.*"
)
_SOME_CONSTANT = r"(?:an?|some)\s+(?:(?:universal|absolute|numerical|positive)\s+)*constant"
_CONSTANT = re.compile(
    rf"({_NAME})\s*(?:>\s*0\s+)?is\s+{_SOME_CONSTANT}|\b{_SOME_CONSTANT}\s+({_NAME})(?:\s*>\s*0)?"
)
_PROSE = re.compile(r"(?i)\b(?:is|are|be|the|of|let|denotes?|holds?|satisf\w+|there|theorem)\b")
_JOINING_WORDS = re.compile(
    r"(?i:\b(?:where|with|and|for|all|any|every|each|if|when|whenever|provided|assuming|such|that|here|then"
    r"|we\s+have|it\s+holds)\b)|∀|:(?!\s*=)|(?<!\d)\.(?!\d)|\.(?=\s*(?:\n|$)|\s+[A-Z][a-z])"
)
_RELATION = "[≤≥<>=∈]"
_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "−": "-", "||": "‖", "ϑ": "θ", "ϵ": "ε", "\u0302": "_hat"}
_SPELLINGS |= {"ℋ": "H", "≔": "=", " in ": " ∈ ", "|S|": " m ", "Õ": "O_tilde"}


@dataclass(frozen=True)
class Reading:
    """What a text states. It may still hold letters that it does not explain."""

    expr: sympy.Expr
    """The right-hand side, with its definitions written out and each O( ) read as brackets."""
    outside: sympy.Expr
    """The same with 0 for each O( )."""
    short_expr: sympy.Expr
    abbreviations: Mapping[sympy.Symbol, sympy.Expr] = field(default_factory=dict)
    """The letters of ``short_expr``. A meaning may use those that come after it."""
    where: tuple[Condition, ...] = ()
    about: About | None = None
    """None if the text has no left side."""
    loss: LossKind = "margin loss"
    hides_constant: bool = False


def read(text: str | float | sympy.Expr, further: Iterable[str] = (), minimize: str | None = None) -> Reading:
    """A statement in plain text or LaTeX, with ``further`` clauses and a parameter's range given apart."""
    return _Reader(text if isinstance(text, str) else as_formula(text), further, minimize).reading()


def _outside_brackets(text: str, pattern: str) -> list[str]:
    """``re.split`` with the separators kept, at those that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for found in re.finditer(rf"([(\[{{])|([)\]}}])|{pattern}", text):
        depth += bool(found[1]) - bool(found[2])
        if not (depth or found[1] or found[2]):
            parts += [text[start : found.start()], found[0]]
            start = found.end()
    return [*parts, text[start:]]


def _clauses(text: str) -> Iterator[str]:
    """An operator at either end of a line joins it to its neighbour, and "a, b > 0" is two clauses."""
    text = re.sub(r"\s*\n\s*", "\n", text)
    text = re.sub(r"\n(?=[-+*/·×≤≥<>=])|(?<=[-+*/·×≤≥<>=])\n", " ", text)
    waiting: list[str] = []
    for part in filter(None, map(str.strip, _outside_brackets(text, r"[,;\n]")[::2])):
        if waiting and (shared := re.fullmatch(rf"{_NAME}\s*([≤≥<>∈].*)", part, re.DOTALL)):
            yield from (f"{letter} {shared[1]}" for letter in waiting)
            waiting = []
        if re.fullmatch(_NAME, part):
            waiting.append(part)
        else:
            yield part
    yield from waiting


def _ascii(name: str) -> str:
    return "".join(GREEK.get(character, character) for character in name.strip("() "))


def _rises_with(expr: sympy.Expr, mark: sympy.Symbol, through: tuple[type[sympy.Basic], ...]) -> bool:
    """Whether ``mark`` is a factor, inside nothing but sums, positive factors and powers, and ``through``."""
    if not expr.has(mark) or expr == mark:
        return True
    if expr.is_Pow:
        return bool(expr.exp.is_number and expr.exp.is_positive) and _rises_with(expr.base, mark, through)
    if expr.is_Mul and expr.could_extract_minus_sign():
        return False
    if not (expr.is_Add or expr.is_Mul or (isinstance(expr, through) and mark not in expr.args)):
        return False
    return all(_rises_with(part, mark, through) for part in expr.args)


class _Reader:
    def __init__(self, text: str | sympy.Expr, further: Iterable[str], minimize: str | None) -> None:
        self.given: sympy.Expr | None = None if isinstance(text, str) else text
        texts = [text, *further] if isinstance(text, str) else further
        self.whole: set[sympy.Expr] = {N}
        self.thresholds: set[str] = set()
        self.is_ramp = False
        self.ranges = [] if minimize is None else [self.respelled(minimize)]
        self.clauses = [clause for each in texts for clause in _clauses(self.prepared(each))]
        if len(self.ranges) > 1:
            raise ValueError("a bound may be minimized over one parameter, but this has several minima")
        self.parameter: str | None = None
        for below in self.ranges:
            self.take_range(below)
        if len(self.clauses) > MAX_CLAUSES:
            raise ValueError(f"the statement has {len(self.clauses)} clauses, and the limit is {MAX_CLAUSES}")
        self.meanings = self.take_definitions()
        self.letters = self.own_letters()

    # The text.

    @staticmethod
    def respelled(text: str) -> str:
        text = as_plain_text(text)
        for spelling, sign in _SPELLINGS.items():
            text = text.replace(spelling, sign)
        text = re.sub(r"_\{(\w+)\}(?=\w)", r"_\1 ", re.sub(r":\s*=", "=", text))
        return re.sub(r"_\{(\w+)\}", r"_\1", text)

    def prepared(self, text: str) -> str:
        """The text with our names for the errors, marks for O( ) and min, and commas between clauses."""
        text = _GOES_WITHOUT_SAYING.sub(",", self.respelled(text))
        if "O_tilde" in text:
            raise ValueError("Õ hides logarithms, and they decide whether a bound is true: write them out")
        lines = text.split("\n")
        kept = [line for line in lines if not _RAMP.fullmatch(re.sub(r"\s|,\s*$", "", line))]
        self.is_ramp |= kept != lines
        text = _PROBABILITY.sub(self.probability, "\n".join(kept))
        text = _DIMENSION.sub(" d ", _RISK.sub(self.risk, text))
        if applied := re.search(rf"{_NAME}\s*\(\s*H\s*\)", text):
            raise ValueError(
                f"{applied[0]} is not known: a class enters by its VC dimension d or its size |H|"
            )
        text = re.sub(r"(?<![A-Za-z_])[OΩ]\s*(?=[(\[{])", " O_ * ", _MINIMUM.sub(self.minimum, text))
        text = _JOINING_WORDS.sub(",", _CONSTANT.sub(lambda found: f", {found[1] or found[2]} = O_,", text))
        if word := _PROSE.search(text):
            words = " ".join(text[word.start() :].split())[:40]
            raise ValueError(
                f"the words {words!r} cannot be read: keep the bound, definitions and inequalities"
            )
        return text

    def minimum(self, found: re.Match[str]) -> str:
        below = (found[1] or found[2]).strip()
        self.ranges.append(below[1:-1] if re.fullmatch(_GROUP, below) else below)
        return " " if found.string[: found.start()].rstrip()[-1:] in "≤" else " min_ * "

    def probability(self, found: re.Match[str]) -> str:
        event = re.sub(r"\s", "", found[2][1:-1])
        compared = re.fullmatch(rf"(?:{_MARGIN})[≤<](.+)", event)
        if not (compared or re.fullmatch(r"y≠[^≠]+|[^≠]+≠y", event)):
            raise ValueError(f"the event {event[:40]} is not known: write y f(x) ≤ 0 or y f(x) ≤ θ")
        threshold = compared[1] if compared else "0"
        if "hat" in found[1] or re.search(r"S|^_[mn]$", found[1]):
            return self.loss_at(threshold)
        if threshold != "0":
            raise ValueError(f"the probability of {event[:40]} is not marked as over the sample: write Pr_S")
        return " err "

    def risk(self, found: re.Match[str]) -> str:
        """A name such as R(f), err_D(f), L_S^γ(f) or R̂_ρ(f). A bare L or R is a letter like any other."""
        name, below, above, vote, second, at = (part or "" for part in found.groups())
        marks = {_ascii(mark) for mark in re.findall(rf"[{_GREEK_LETTERS}]|[A-Za-z]+|[0-9]+", below)}
        if name == "L" and not at and (argument := _ARGUMENT.match(found.string, found.end())):
            raise ValueError(
                f"the margin loss is taken at {argument[1][:40]}: restate the bound for a loss at θ, "
                "or write L * (...) for a product"
            )
        if name in ("L", "R", "R_cal") and not vote and not (name == "L" and (at or marks - {"1", "2"})):
            return found[0]
        power = re.match(rf"\^{_GROUP}", found.string[found.end() :])
        if power and re.search(f"[{_GREEK_LETTERS}]|theta", power[0]):  # As in L_S^(θ/2).
            return self.loss_at(power[0][2:-1].replace(" ", ""))
        marks |= {_ascii(above), _ascii(second), _ascii(at)} - {""}
        on_sample = marks & {"hat", "S", "m", "n"}
        thresholds = marks - on_sample - {"D", "P", "0", "01"}
        if len(thresholds) > 1 or (thresholds and marks & {"D", "P"}) or not thresholds <= {*GREEK.values()}:
            raise ValueError(
                f"{found[0].strip()} is not known: write err for the true error, L for the margin loss"
            )
        if not (on_sample or thresholds or (name == "L" and at == "0" and not marks & {"D", "P"})):
            return " err "
        if not thresholds and name == "L" and not marks & {"0", "01"}:
            return " L "
        return self.loss_at(thresholds.pop() if thresholds else "0")

    def loss_at(self, threshold: str) -> str:
        if not re.fullmatch(rf"0|{_LETTER}", threshold):
            raise ValueError(
                f"the margin loss is taken at {threshold[:40]}: restate the bound for a loss at θ"
            )
        self.thresholds.add(_ascii(threshold))
        return " L "

    def take_range(self, below: str) -> None:
        clauses = list(_clauses(below))
        sides = [side.strip() for clause in clauses[:1] for side in _outside_brackets(clause, _RELATION)[::2]]
        named = [side for side in sides if re.fullmatch(_NAME, side)]
        named = named if len(named) == 1 else [sides[len(sides) // 3]] if named else []
        if not named or not re.fullmatch(_NAME, named[0]):
            raise ValueError(f"a minimum is over one letter, as in 0 < λ < 1, and not over {below[:40]!r}")
        self.parameter = _ascii(named[0])
        self.clauses += [clause for clause in clauses if re.search(_RELATION, clause)]

    def take_definitions(self) -> dict[str, str]:
        meanings: dict[str, str] = {}
        for index in range(len(self.clauses)):
            if not (
                found := re.fullmatch(rf"({_NAME})\s*({_GROUP})?\s*=(.*)", self.clauses[index], re.DOTALL)
            ):
                continue
            name, arguments, meaning = _ascii(found[1]), found[2], found[3].strip()
            self.clauses[index] = "L ≤ 0" if (name, meaning) == ("L", "0") else ""
            if self.clauses[index] or name == _ascii(meaning):
                continue
            if name in ("m", "theta", "delta", "L", "e", "pi", self.parameter):
                raise ValueError(f"{name} has a meaning already, and cannot be defined as {meaning[:40]}")
            if name in ("d", "k", "T", "H") and re.fullmatch(r"[\d.]+(?:[eE^][+-]?\d+)?", meaning):
                raise ValueError(
                    f"{name} has a meaning already. To restrict the bound, write {meaning} ≤ {name} ≤ "
                    f"{meaning}, and for a constant use another letter"
                )
            if meanings.setdefault(name, meaning) != meaning:
                raise ValueError(f"{name} is defined twice")
            if arguments:  # As in ε(m, δ) = ..., where the arguments only remind the reader.
                call = rf"(?<![A-Za-z_]){re.escape(found[1])}\s*({_GROUP})"
                for text in [*self.clauses, *meanings.values()]:
                    if any(use.split() != arguments.split() for use in re.findall(call, text)):
                        raise ValueError(f"{name} is defined at {arguments} and used at other arguments")
                self.clauses = [re.sub(call, f" {found[1]} ", clause) for clause in self.clauses]
                meanings = {key: re.sub(call, f" {found[1]} ", text) for key, text in meanings.items()}
        self.clauses = list(filter(None, self.clauses))
        return meanings

    def own_letters(self) -> dict[str, sympy.Symbol]:
        texts = " ".join([*self.clauses, *self.meanings.values()])
        indexed = map(_ascii, re.findall(rf"{_LETTER}(?:_{_INDEX})+", texts))
        letters = {name: sympy.Symbol(name, positive=True) for name in ["n", *indexed] if name != "n_rounds"}
        letters |= {name: sympy.Symbol(name, real=True) for name in self.meanings}
        return letters | {mark.name: mark for mark in (_ERROR, _HIDDEN, _LEAST)}

    # The formulas.

    def formula(self, text: str) -> sympy.Expr:
        text = re.sub(rf"{_LETTER}(?:_{_INDEX})+", lambda found: f" {_ascii(found[0])} ", text)
        return parse(text, self.letters.values())

    def inequality(self, clause: str) -> tuple[About | None, sympy.Expr] | None:
        """What the clause bounds and by what, or None if it is a side condition."""
        left, *rest = _outside_brackets(clause, _RELATION)
        if not rest:
            return None, self.formula(left)
        has_error = re.search(r"\berr\b", clause)
        is_first = self.given is None and clause is self.clauses[0]
        if not has_error and not (is_first and left.strip() == "L" and rest[0] in "≤<"):
            return None
        if len(rest) > 2:
            raise ValueError("the statement is a chain of several bounds: give one of them")
        if not has_error:
            return "margin loss", self.formula(rest[1])
        if re.fullmatch(r"\s*(?:kl|KL)\s*[(\[]\s*L\s*[‖,]\s*err\s*[)\]]\s*", left) and rest[0] in "≤<":
            return "error", KLInverse(L, self.formula(rest[1]))
        bounded, right = self.formula(left), self.formula(rest[1])
        is_order = rest[0] == "=" and right.has(_HIDDEN)
        if bounded not in (_ERROR, _ERROR - L) or right.has(_ERROR) or (rest[0] in "=∈" and not is_order):
            raise ValueError(
                "a bound reads err ≤ ..., err − L ≤ ... or kl(L‖err) ≤ ..., with no err on the right"
            )
        return "error from below" if rest[0] in "≥>" else "error", right + _ERROR - bounded

    def conditions(self, clause: str) -> Iterator[Condition]:
        parts = _outside_brackets(clause, _RELATION)
        if parts[1:2] == ["∈"] and len(parts) == 3:
            yield from self.membership(parts[0], re.sub(r"\s", "", parts[2]))
            return
        if {"=", "∈"} & {*parts[1::2]}:
            raise ValueError(f"{clause[:40]!r} is neither a definition of one letter nor an inequality")
        sides = [sympy.oo if side.strip() == "∞" else self.formula(side) for side in parts[::2]]
        for sign, pair in zip(parts[1::2], pairwise(sides), strict=True):
            small, large = pair if sign in "≤<" else pair[::-1]
            if large != sympy.oo:
                yield Condition(small, large, sign in "<>")

    def membership(self, letter: str, members: str) -> Iterator[Condition]:
        counted = re.fullmatch(
            r"ℕ(?:_?\(?\+\)?|\^\(?[+*]\)?)?|ℤ[_^]\(?(?:\+|>0)\)?|\{1,(?:2,)?…(?:,(.+))?\}", members
        )
        if counted := counted or re.fullmatch(r"\[([^,]+)\]", members):
            self.whole.add(self.formula(letter))
            yield from self.conditions(f"1 ≤ {letter} ≤ {counted[1] or '∞'}")
        elif re.fullmatch(r"ℝ[_^]\(?(?:\+|>0)\)?", members):
            yield from self.conditions(f"0 < {letter}")
        elif members[:1] in "([" and len(ends := _outside_brackets(members[1:-1], ",")) == 3:
            signs = ["<" if bracket in "()" else "≤" for bracket in (members[0], members[-1])]
            yield from self.conditions(f"{ends[0]} {signs[0]} {letter} {signs[1]} {ends[2]}")
        else:
            raise ValueError(f"the set {members[:40]} is not known: give an interval, ℕ or {{1, …, m}}")

    def reading(self) -> Reading:
        bounds: list[tuple[About | None, sympy.Expr]] = [] if self.given is None else [(None, self.given)]
        sides: list[Condition] = []
        for clause in self.clauses:
            if stated := self.inequality(clause):
                bounds.append(stated)
            else:
                sides += self.conditions(clause)
        if len(bounds) != 1:
            raise ValueError(
                "the statement holds several formulas: give one bound, then only definitions and inequalities"
                if bounds
                else "the formula is malformed: it has no bound, such as err ≤ L + sqrt(d/m)"
            )
        about, short = bounds[0]
        meanings = {self.letters[name]: self.formula(text) for name, text in self.meanings.items()}
        renamed = self.renamed(sympy.Tuple(short, *meanings.values()).free_symbols - meanings.keys())
        meanings = _sorted({letter: substituted(x, renamed) for letter, x in meanings.items()})
        short = substituted(short, renamed)
        whole = _written_out(short, meanings)
        if not _rises_with(whole, _HIDDEN, (sympy.Min, sympy.Max)):
            raise ValueError("this O( ) does not hide one constant factor: put it around a whole term")
        if not _rises_with(whole, _LEAST, (sympy.Min, sympy.Max, sympy.log, sympy.exp, KLInverse)):
            raise ValueError("the bound does not rise with this minimum: put the minimum in front of it")

        def cleaned(expr: sympy.Expr, hidden: int = 1) -> sympy.Expr:
            return substituted(expr, {_HIDDEN: sympy.Integer(hidden), _LEAST: sympy.S.One})

        def written(expr: sympy.Expr) -> sympy.Expr:
            return _written_out(substituted(expr, renamed), meanings)

        sides = [Condition(written(side.small), written(side.large), side.strict) for side in sides]
        # A letter for a number or another letter would be printed in every place where that stands.
        plain = {
            x: meaning for x, meaning in meanings.items() if written(meaning).is_number or meaning.is_Atom
        }
        kept = {x: cleaned(_written_out(meaning, plain)) for x, meaning in meanings.items() if x not in plain}
        formulas = [cleaned(whole), cleaned(whole, 0), cleaned(_written_out(short, plain))]
        letter = N if self.parameter is None else substituted(self.formula(self.parameter), renamed)
        # The best θ is what evaluate finds anyway, and a proof's N may be any whole number.
        if letter != theta and (self.parameter is not None or (whole.has(N) and whole.has(m))):
            formulas, kept, sides = self.minimized(letter, formulas, kept, sides)
        used = {x: meaning for x, meaning in kept.items() if _uses(formulas[2], x, kept)}
        loss = (
            "training error" if self.thresholds == {"0"} else "ramp loss" if self.is_ramp else "margin loss"
        )
        where = tuple(dict.fromkeys(filter(_restricts, sides)))
        return Reading(*formulas, used, where, about, loss, whole.has(_HIDDEN))  # type: ignore[call-arg]

    def renamed(self, present: set[sympy.Symbol]) -> dict[sympy.Expr, sympy.Expr]:
        """Our letters for the paper's: m for n, and θ for the letter at which the margin loss is taken."""
        if len(self.thresholds) > 1:
            raise ValueError(f"the margin loss is taken at both {' and '.join(sorted(self.thresholds))}")
        names = {}
        if m not in present and self.parameter != "n" and "n" not in self.meanings:
            names[self.letters["n"]] = m
        for name in self.thresholds - {"0", "theta"}:
            letter = self.formula(name)
            if theta in present or letter in GENERATORS or name in self.meanings:
                raise ValueError(f"the margin loss is taken at {name}: restate the bound for a loss at θ")
            names[letter] = theta
        return names

    def minimized(
        self,
        letter: sympy.Symbol,
        formulas: list[sympy.Expr],
        meanings: dict[sympy.Symbol, sympy.Expr],
        sides: list[Condition],
    ) -> tuple[list[sympy.Expr], dict[sympy.Symbol, sympy.Expr], list[Condition]]:
        """The formulas with the minimum around the terms that need it, and the conditions that are left."""
        if letter in (m, delta, L) or not letter.is_Symbol:
            raise ValueError(f"a bound cannot be minimized over {letter}")
        if not formulas[0].has(letter):
            raise ValueError(f"the bound is minimized over {letter}, which it does not hold")
        own = [side for side in sides if sympy.Tuple(side.small, side.large).has(letter)]
        lows = [(x.small, x.strict) for x in own if x.large == letter and not x.small.has(letter)]
        highs = [(x.large, x.strict) for x in own if x.small == letter and not x.large.has(letter)]
        if is_whole := letter in self.whole:
            lows = [end for end in lows if end not in ((1, False), (0, True))] or [(sympy.S.One, False)]
        if len({*lows}) != 1 or len({*highs}) > 1 or any(letter not in (x.small, x.large) for x in own):
            raise ValueError(f"the minimum needs one plain range for {letter}, such as 0 < {letter} < 1")
        (low, low_open), (high, high_open) = lows[0], (highs or [(sympy.oo, True)])[0]
        if low.is_negative or (high - low).is_negative or (high == low and (low_open or high_open)):
            raise ValueError(f"the range of {letter} must hold numbers, and none below 0")
        bound = sympy.Symbol(letter.name, positive=True, **({"integer": True} if is_whole else {}))

        def around(expr: sympy.Expr) -> sympy.Expr:
            terms = sympy.Add.make_args(expr)
            body = sympy.Add(*(term for term in terms if _uses(term, letter, meanings)))
            least = Minimum(body.xreplace({letter: bound}), bound, low, high, low_open, high_open)
            return expr if body == 0 else sympy.Add(expr - body, least)

        inside = {x: meaning.xreplace({letter: bound}) for x, meaning in meanings.items()}
        return list(map(around, formulas)), inside, [side for side in sides if side not in own]


def _uses(expr: sympy.Expr, letter: sympy.Symbol, meanings: Mapping[sympy.Symbol, sympy.Expr]) -> bool:
    """Whether ``expr`` holds the letter, itself or through definitions in the order of :func:`_sorted`."""
    present = set(expr.atoms(sympy.Symbol))
    for defined, meaning in meanings.items():
        present |= meaning.free_symbols if defined in present else set()
    return letter in present


def _sorted(meanings: dict[sympy.Symbol, sympy.Expr]) -> dict[sympy.Symbol, sympy.Expr]:
    """Each definition before those that it uses."""
    users = {x: [y for y, meaning in meanings.items() if x in meaning.free_symbols] for x in meanings}
    try:
        return {letter: meanings[letter] for letter in graphlib.TopologicalSorter(users).static_order()}
    except graphlib.CycleError as cycle:
        raise ValueError(f"{cycle.args[1][0]} is defined in terms of itself") from None


def _written_out(expr: sympy.Expr, meanings: Mapping[sympy.Symbol, sympy.Expr]) -> sympy.Expr:
    for letter, meaning in meanings.items():
        if _size(expr) + expr.count(letter) * _size(meaning) > MAX_PARTS:
            raise ValueError(f"with its definitions written out, the formula has more than {MAX_PARTS} parts")
        expr = checked(substituted(expr, {letter: meaning}))
    return expr


def _size(expr: sympy.Expr) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expr))


def _restricts(side: Condition) -> bool:
    """False for a condition that the variables' ranges ensure. One that no point meets is refused."""
    holds = side.relation()
    if holds is sympy.false:
        raise ValueError(f"the condition {side} never holds")
    ranges = [Condition(x, sympy.S.One) for x in (theta, delta, L)] + [Condition(delta, sympy.S.One, True)]
    at_least_one = side.small == 1 and not side.strict and side.large in {*GENERATORS} - {theta, delta, L}
    return not (holds is sympy.true or side in ranges or at_least_one)


def require_known(reading: Reading) -> Reading:
    """The reading, unless it holds a letter that has no value, which is a slip or a hidden constant."""
    for letter in letters_of(reading.expr, *sides_of(reading.where)):
        if letter in GENERATORS:
            continue
        hints = {
            "E": "Write e for Euler's number.",
            "n": "It would be the sample size, but so is m.",
            "N": "If it is the sample size, add 'where N = m'.",
            "gamma": "If it is the margin threshold, add 'where γ = θ'.",
            "rho": "If it is the margin threshold, add 'where ρ = θ'.",
        }
        hint = hints.get(letter.name) or (
            f"Define it, as in 'where {letter} = 2', or write 'min over {letter} > 0 of ...'. "
            "A constant that is not known goes into an O( )."
        )
        raise ValueError(
            f"{letter} is not a variable of a bound: use m, d, theta, delta, |H|, L, k or T. {hint}"
        )
    return reading


def separate_bounds(text: str) -> list[str]:
    """Names and formulas that commas part. One in brackets, or before a further clause, is kept."""
    found: list[str] = []
    for part in _outside_brackets(text, r"(?<!\\),")[::2]:
        if found and _states_no_bound(part):
            found[-1] += f",{part}"
        else:
            found.append(part)
    return [part.strip() for part in found]


def _states_no_bound(part: str) -> bool:
    """Whether it holds only definitions and side conditions."""
    try:
        clauses = _Reader(part, (), None).clauses
    except ValueError:
        return False
    is_side = [len(_outside_brackets(x, _RELATION)) > 1 and not re.search(r"\berr\b", x) for x in clauses]
    return bool(part.strip()) and all(is_side)
