"""How results are shown: numbers rounded to the safe side, and reports as text, HTML, LaTeX and data."""

from __future__ import annotations

import math
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import MAX_PREC, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from html import escape
from typing import Any, TypeAlias

Table: TypeAlias = Sequence[Sequence[str]]
"""Rows of printed cells. In a report the first row holds the headings."""

_CELL = 'style="text-align:left;vertical-align:top;overflow-wrap:break-word"'

LINES_PER_TABLE = 36
"""A longer table is exported in parts that each fit a page, since longtable fails in two columns."""
_WRAPPED_FROM = 24
"""A column with a longer text than this is set as a paragraph."""
_LATEX_OPENING = r"""% Needs \usepackage{amsmath,amssymb,array,booktabs,graphicx}
\providecommand{\fitline}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"""


def _commands(signs: str, names: str) -> dict[str, str]:
    return {sign: "\\" + name for sign, name in zip(signs, names.split(), strict=True)}


# Only what pdflatex prints in its default font encoding, so that an export fits any preamble.
MATH_SIGNS = (
    _commands("αβγδεϵζηθϑ", "alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta")
    | _commands("ικλμνξπρςστυ", "iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon")
    | _commands("φϕχψωΓΔΘΛΞ", "varphi phi chi psi omega Gamma Delta Theta Lambda Xi")
    | _commands(
        "ΠΣΥΦΨΩ≤≥≠≈≪≫≲≳∼≡", "Pi Sigma Upsilon Phi Psi Omega le ge ne approx ll gg lesssim gtrsim sim equiv"
    )
    | _commands("∈∉⊂⊆∪∩∅∀∃¬∧∨", "in notin subset subseteq cup cap emptyset forall exists neg wedge vee")
    | _commands("±×÷·∘√∞∑∏∫∂∇∝", "pm times div cdot circ surd infty sum prod int partial nabla propto")
    | _commands(
        "→←↔⇒⇔↦⌈⌉⌊⌋", "to gets leftrightarrow Rightarrow Leftrightarrow mapsto lceil rceil lfloor rfloor"
    )
    | _commands("⟨⟩‖†‡•ℓ$~\\", "langle rangle | dagger ddagger bullet ell $ sim backslash")
    | {"−": "-", "′": "{}'", "″": "{}''", "°": r"{}^\circ", "½": r"\tfrac12", "<": "<", ">": ">", "|": "|"}
    | {sign: rf"\mathrm{{{twin}}}" for sign, twin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)}
)
_TEXT_SIGNS = (
    _commands("&%#_{}øØłŁßæÆœŒı…", "& % # _ { } o O l L ss ae AE oe OE i dots")
    | {"^": r"\^{}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", '"': r'\texttt{"}'}
    | {sign: sign for sign in "[]*`"}  # Bare, these would be read as part of a command or a ligature.
)
_ACCENTS = _commands(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "` ' ^ ~ = u . \" r H v c"
)


class Typeset(str):
    """Plain text in which some stretches are formulas, each with its LaTeX. See `formula`."""

    pieces: tuple[tuple[str, str | None], ...]

    def __add__(self, other: str) -> Typeset:
        return joined("", [self, other]) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> Typeset:
        return joined("", [other, self]) if isinstance(other, str) else NotImplemented


def formula(text: str, latex: str) -> Typeset:
    """Mark a formula in a report: ``text`` in a terminal, and ``latex`` in Jupyter and in an export.

    The result is a string. ``+`` and `joined` keep the mark, and anything else, such as an f-string, gives
    the plain text. ``latex`` has no dollar signs and is not escaped, so it must come from a printer and never
    straight from a user.

    Examples
    --------
    >>> print("Refuted: " + formula("err ≤ L", r"\\mathrm{err} \\le L"))
    Refuted: err ≤ L
    """
    return _typeset([(text, latex)])


def joined(separator: str, texts: Iterable[str]) -> Typeset:
    """``separator.join(texts)``, with every formula still marked."""
    parts = [part for text in texts for part in (separator, text)][1:]
    return _typeset([piece for part in parts for piece in _pieces(part)])


def rendered(text: str, words: Callable[[str], str], mathematics: Callable[[str], str]) -> str:
    """The text with its words passed through one function, and its formulas' LaTeX through the other."""
    return "".join(words(plain) if latex is None else mathematics(latex) for plain, latex in _pieces(text))


def _typeset(pieces: Sequence[tuple[str, str | None]]) -> Typeset:
    whole = Typeset("".join(text for text, _ in pieces))
    whole.pieces = tuple(pieces)
    return whole


def _pieces(text: str) -> Sequence[tuple[str, str | None]]:
    return text.pieces if isinstance(text, Typeset) else [(text, None)]


def shown_rounded_up(value: float, digits: int = 4, *, decimals: int | None = None) -> str:
    """An upper bound in print, to significant ``digits`` or fixed ``decimals``, that is still one."""
    return _shown(value, digits, decimals, ROUND_CEILING)


def shown_rounded_down(value: float, digits: int = 4, *, decimals: int | None = None) -> str:
    """The same for a lower bound."""
    return _shown(value, digits, decimals, ROUND_FLOOR)


def _shown(value: float, digits: int, decimals: int | None, rounding: str) -> str:
    if not math.isfinite(value):
        return str(value)
    exact = Decimal(repr(float(value)))
    if decimals is None:
        return f"{float(Context(digits, rounding).create_decimal(exact)):.{digits}g}"
    return f"{Context(MAX_PREC, rounding).quantize(exact, Decimal(1).scaleb(-decimals)):zf}"


def table_text(table: Table) -> str:
    """Cells in columns that line up on the left."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def escape_latex(text: str) -> str:
    """Text that pdflatex prints as it stands, with its marked formulas as mathematics.

    A character that LaTeX's own fonts lack is printed as its code point, such as [U+4E2D].
    """
    return rendered(text, _latex_words, lambda latex: f"${latex_math(latex)}$")


def _latex_words(words: str) -> str:
    plain = unicodedata.normalize("NFC", re.sub(r"\s+", " ", words))
    # Two hyphens would become a dash.
    return "{}".join("".join(map(_latex_character, run)) for run in re.split("(?<=-)(?=-)", plain))


def latex_math(latex: str) -> str:
    """A printer's LaTeX, in which a user's own letters may still be Unicode, for pdflatex."""
    return re.sub(r"[^\0-\x7f]", lambda sign: rf"\text{{{_latex_character(sign[0])}}}", latex)


def _latex_character(sign: str) -> str:
    if sign in MATH_SIGNS:
        return rf"\ensuremath{{{MATH_SIGNS[sign]}}}"
    if sign in _TEXT_SIGNS:
        return _TEXT_SIGNS[sign] if sign in "&%#_{}" else f"{{{_TEXT_SIGNS[sign]}}}"
    if " " <= sign <= "~":
        return sign
    letter, *marks = list(unicodedata.normalize("NFD", sign))
    if len(marks) == 1 and marks[0] in _ACCENTS and letter.isascii():
        return f"{_ACCENTS[marks[0]]}{{{letter}}}"
    if (plain := unicodedata.normalize("NFKC", sign)) != sign:
        scripts = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
        command = scripts.get(unicodedata.decomposition(sign).partition(" ")[0], "")
        return f"{command}{{{''.join(map(_latex_character, plain))}}}"
    return f"{{[U+{ord(sign):04X}]}}"


def latex_tabulars(table: Table, right: Sequence[bool] = (), headed: bool = True) -> list[str]:
    """A booktabs table that is no wider than the line, in parts that fit a page.

    ``right`` says which columns are set flush right.
    """
    if headed:  # A long heading over short cells is stacked.
        narrow = [
            max(map(len, column[1:]), default=0) <= _WRAPPED_FROM for column in zip(*table, strict=True)
        ]
        table = [
            [_stacked(name) if stack else name for name, stack in zip(table[0], narrow, strict=True)],
            *table[1:],
        ]
    longest = [max(map(_words_in, column)) for column in zip(*table, strict=True)]
    wrapped = sum(min(length, 60) for length in longest if length > _WRAPPED_FROM)
    room = max(0.4, 0.95 - sum(length + 2 for length in longest if length <= _WRAPPED_FROM) / 70)
    widths = [max(0.2, room * min(n, 60) / wrapped) if n > _WRAPPED_FROM else 0 for n in longest]
    paragraph = r">{{\raggedright\arraybackslash}}p{{{:.2f}\linewidth}}"
    kinds = [paragraph.format(w) if w else "r" if right and right[i] else "l" for i, w in enumerate(widths)]
    lines = [
        " & ".join(_latex_paragraph(cell, r"\leavevmode\newline{}") for cell in row) + r" \\" for row in table
    ]
    head, body = ([lines[0], r"\midrule"], lines[1:]) if headed else ([], lines)
    opening = [rf"\fitline{{\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}", r"\toprule", *head]
    parts: list[list[str]] = [[]]
    used = 0
    for row, line in zip(table[headed:], body, strict=True):
        height = max(map(_lines_in, row, widths))
        if used and used + height > LINES_PER_TABLE:
            parts, used = [*parts, []], 0
        parts[-1].append(line)
        used += height
    return ["\n".join([*opening, *part, r"\bottomrule", r"\end{tabular}}"]) for part in parts]


def _lines_in(cell: str, width: float) -> int:
    """About how many lines a cell takes in this share of a narrow column."""
    return sum(1 + int(len(line) / (45 * width)) for line in cell.split("\n")) if width else 1


def latex_export(*blocks: str) -> str:
    """Blocks of LaTeX, after the comment that names their packages."""
    return "\n\n".join([_LATEX_OPENING, *blocks]) + "\n"


def _stacked(heading: str) -> str:
    if len(heading) <= 14 or any(latex for _, latex in _pieces(heading)):
        return heading
    lines = (
        textwrap.wrap(heading, 14, break_long_words=False)
        if " (" not in heading
        else re.split(r" (?=\()", heading)
    )
    cells = r" \\ ".join(map(escape_latex, lines))
    return formula(heading, rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{cells}\end{{tabular}}")


def _words_in(text: str) -> int:
    """The length of what can wrap: a cell that is one formula cannot."""
    whole = all(latex is not None or not words for words, latex in _pieces(text))
    return min(len(text), _WRAPPED_FROM) if whole else len(text)


def _latex_paragraph(text: str, newline: str = " ") -> str:
    """A long formula cannot be broken, so it shrinks if it is wider than the line."""

    def mathematics(latex: str) -> str:
        inline = f"${latex_math(latex)}$"
        return rf"\fitline{{{inline}}}" if len(latex) > 80 and "tabular" not in latex else inline

    return rendered(text, lambda words: newline.join(map(_latex_words, words.split("\n"))), mathematics)


class BaseReport:
    """A result that shows itself from a headline, labelled rows, tables and closing notes.

    A subclass gives ``_headline`` and any of the others. Every string is shown as the text that it is,
    except where `formula` marks mathematics. A dataclass needs ``repr=False``.
    """

    def _headline(self) -> str:
        raise NotImplementedError

    def _rows(self) -> list[tuple[str, list[str]]]:
        """Each label with its lines."""
        return []

    def _tables(self) -> Mapping[str, Table]:
        """Each table by its caption."""
        return {}

    def _folded(self) -> Mapping[str, list[str]]:
        """Lines by their heading, which only HTML shows, and only once the heading is opened."""
        return {}

    def _notes(self) -> list[str]:
        """Paragraphs for the end."""
        return []

    def to_dict(self) -> dict[str, Any]:
        """What is shown, as plain values for JSON. A report with numbers gives those instead."""
        tables = {
            caption: [dict(zip(headings, row, strict=True)) for row in rows]
            for caption, (headings, *rows) in self._tables().items()
        }
        shown = {"headline": self._headline(), "rows": dict(self._rows())}
        return shown | {"tables": tables, "notes": self._notes()}

    def __repr__(self) -> str:
        rows = self._rows()
        width = max([8, *(len(label) for label, _ in rows)])
        lines = [self._headline()]
        for label, entries in rows:
            parts = [line for entry in entries for line in entry.splitlines()]
            lines += [f"  {'' if i else label:<{width}}  {line}" for i, line in enumerate(parts)]
        tables = [f"{caption}\n{table_text(table)}" for caption, table in self._tables().items()]
        return "\n\n".join(["\n".join(lines), *tables, *self._notes()])

    def to_latex(self) -> str:
        """The report as paragraphs and booktabs tables for pdflatex. A comment names the packages."""
        blocks = [rf"\noindent\textbf{{{_latex_paragraph(self._headline())}}}\nopagebreak"]
        rows = [["" if i else label, line] for label, lines in self._rows() for i, line in enumerate(lines)]
        for caption, table in [*[("", rows)] * bool(rows), *self._tables().items()]:
            title = rf"{_latex_paragraph(caption)}\\*[3pt]" + "\n" if caption else ""
            blocks += [
                f"\\begin{{center}}\\small\n{title}{part}\n\\end{{center}}"
                for part in latex_tabulars(table, headed=table is not rows)
            ]
        return latex_export(*blocks, *(rf"\noindent {_latex_paragraph(note)}" for note in self._notes()))

    def to_html(self, typeset: bool = False) -> str:
        """The report as HTML. Its formulas are plain text, or with ``typeset`` LaTeX for MathJax."""

        def tagged(tag: str, text: str) -> str:
            html = _html(text if typeset else str(text))
            return (
                f"<p>{html}</p>" if tag == "p" else f"<{tag} {_CELL}>{html.replace(chr(10), '<br>')}</{tag}>"
            )

        rows = [tagged("th", label) + tagged("td", joined("\n", lines)) for label, lines in self._rows()]
        parts = [f'<div style="font-weight:bold">{tagged("p", self._headline())}</div>', _table(rows)]
        for caption, table in self._tables().items():
            rows = ["".join(tagged("td" if i else "th", cell) for cell in row) for i, row in enumerate(table)]
            parts += [tagged("p", caption), _table(rows)]
        parts += [tagged("p", note) for note in self._notes()]
        for heading, lines in self._folded().items():
            listed = _table([tagged("td", line) for line in lines])
            parts.append(f"<details><summary>{escape(heading)}</summary>{listed}</details>")
        # The classes keep Jupyter from reading users' text as LaTeX.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _repr_html_(self) -> str:
        return self.to_html(typeset=True)


def _html(text: str) -> str:
    span = r'<span class="tex2jax_process mathjax_process">\({}\)</span>'
    return rendered(text, escape, lambda latex: span.format(escape(" ".join(latex.split()))))


def _table(rows: Sequence[str]) -> str:
    cells = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table>{cells}</table>" if rows else ""
