"""Any table of results as a booktabs table for a paper."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from simulations.analysis.grouping import Results
from simulations.analysis.measures import AS_BOUND, SIGNS
from simulations.analysis.summaries import summarize
from simulations.sweeps.journal import ROLES
from theory.checks import listed, look_up, whole_number
from theory.claim import THEOREMS
from theory.report import (
    Typeset,
    escape_latex,
    formula,
    joined,
    latex_export,
    latex_tabulars,
    shown_rounded_down,
    shown_rounded_up,
)

MAX_ROWS, MAX_COLUMNS = 500, 60
SIDE_BY_SIDE = 4
"""The most bounds of a sweep that each get a column."""
_ROUNDINGS = {
    "up": shown_rounded_up,
    "down": shown_rounded_down,
    "nearest": lambda value, digits: f"{value:.{digits}g}",
}
_MISSING = "–"
_LETTERS = {"m": "m", "d": "d", "p": "p", "theta": r"\theta", "delta": r"\delta", "n_rounds": "T"}
_WORDS = {"train_error": "training error", "error_low": "error from", "error_high": "error to"}
_MARKS = {
    "conjecture": "conjectured",
    "order": "order only",
    "margin loss": "on the margin loss",
}


def to_latex(
    table: Results | pd.Series,
    columns: Sequence[Hashable] | None = None,
    *,
    caption: str | None = None,
    label: str | None = None,
    digits: int = 3,
    rounding: Mapping[Hashable, Literal["up", "down", "nearest"]] | None = None,
) -> str:
    r"""A table as LaTeX that pdflatex compiles as it is, with bounds rounded up.

    Upper ends of intervals are rounded up too, and lower ends down. Conjectured bounds and orders are
    labelled, and all text is escaped. A comment on the first line names the packages that it needs.

    Parameters
    ----------
    table : DataFrame, Series or path
        A sweep, its folder, or any other table, of at most 500 rows and 60 columns as it is printed.
    columns : list of str, optional
        The columns to print, with every row. By default a sweep or its summary is printed with a row for each
        cell, a column for each of up to four bounds, and what is constant in the caption. More bounds get a
        row each. Any other table is printed whole.
    caption : str, optional
        Plain text, which comes before what the caption says of the numbers.
    label : str, optional
        The key for ``\ref``, of letters, digits and ``:._-``.
    digits : int
        Significant digits, from 1 to 15.
    rounding : dict, optional
        "up", "down" or "nearest" by column, for those that you have added or renamed.

    Returns
    -------
    str
        A ``table`` environment, or several if one would not fit a page.

    See Also
    --------
    summarize : The numbers that are printed for a sweep.
    theory.Bound.to_latex : A bound's statement. Every report has the method too.

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"m": [1000], "value": [0.12301]})).splitlines()[-4])
    $1{,}000$ & $0.124$ \\
    """
    digits = whole_number("digits", digits, 1, 15)
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._-]+", str(label)):
        raise ValueError(f"a label is made of letters, digits and :._- only, not {label!r}")
    frame = _frame(table)
    notes: list[str] = []
    if columns is None and {"replicate", "status", "value", "bound"} <= set(frame):
        frame = summarize(frame)
    if columns is None and {*ROLES, "replicates", "verdict", "sampled", "rate_high"} <= set(frame):
        frame, notes = _sweep_table(frame, digits)
        columns = [name for name in frame if name != "kind"]
    chosen = list(frame) if columns is None else listed("columns", columns)
    directions = {name: _direction(name, frame) for name in frame} | dict(rounding or {})
    if missing := [name for name in [*chosen, *directions] if name not in frame]:
        raise ValueError(f"the table has no column {missing[0]!r}. It has {list(frame)}")
    if frame.empty or len(frame) > MAX_ROWS or len(chosen) > MAX_COLUMNS:
        raise ValueError(
            f"a table for a paper has 1 to {MAX_ROWS} rows and 1 to {MAX_COLUMNS} columns, and this has "
            f"{len(frame):,} and {len(chosen):,}: select some"
        )
    if "kind" in frame and not {"bound", "kind"} & set(chosen) and frame["kind"].isin(_MARKS).any():
        chosen = [*chosen, "kind"]  # Or a conjecture's value would pass for a theorem's.
    cells = [[_heading(name, frame), *_column(frame, name, directions[name], digits)] for name in chosen]
    right = [all(isinstance(cell, Typeset) or cell == _MISSING for cell in column[1:]) for column in cells]
    if caption:
        notes.insert(0, f"{caption}" + "." * bool(notes and f"{caption}"[-1] not in ".?!"))
    words = joined(" ", notes)
    blocks = []
    for i, part in enumerate(latex_tabulars(list(zip(*cells, strict=True)), right)):
        lines = [r"\begin{table}[tbp]", r"\centering\small\setlength{\tabcolsep}{4pt}"]
        if words or label:
            lines.append(rf"\caption{{{'Continued.' if i else escape_latex(words)}}}\smallskip")
        lines += [rf"\label{{{label}}}"] * bool(label and not i)
        blocks.append("\n".join([*lines, part, r"\end{table}"]))
    return latex_export(*blocks)


def _frame(table: Results | pd.Series) -> pd.DataFrame:
    """The table with all that it says in columns."""
    if isinstance(table, str | os.PathLike):
        return summarize(table)
    if isinstance(table, pd.Series):
        table = table.to_frame("" if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        hint = ": call its own to_latex()" if hasattr(table, "to_latex") else ""
        raise ValueError(
            f"to_latex takes a DataFrame, a Series or a folder, not a {type(table).__name__}{hint}"
        )
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(names=[name or " " * (i + 1) for i, name in enumerate(table.index.names)])
    if table.columns.has_duplicates:
        raise ValueError(f"two columns are called {table.columns[table.columns.duplicated()][0]!r}")
    return table


def _sweep_table(summary: pd.DataFrame, digits: int) -> tuple[pd.DataFrame, list[str]]:
    """A few bounds side by side, or else one row for each, and the sentences of the caption."""
    varying, notes = _varying(summary)
    counts = " to ".join(map(str, dict.fromkeys(summary["replicates"].agg(["min", "max"]))))
    notes += [
        f"Medians of {counts} replicates.",
        "Each bound is its least over the θ swept, rounded up, and is vacuous from 1 up.",
        *["An order has a chosen constant, and is not a certificate."]
        * bool(summary["kind"].eq("order").any()),
        *["An error that comes from test points has a 99% interval."] * bool(summary["sampled"].any()),
    ]
    lows, highs = (
        _column(summary, f"error_{end}", way, digits) for end, way in [("low", "down"), ("high", "up")]
    )
    errors = [
        low if low == high else "[" + low + ", " + high + "]" for low, high in zip(lows, highs, strict=True)
    ]
    summary = summary.assign(**{"true error": pd.Series(errors, summary.index, object)})
    bounds = list(dict.fromkeys(zip(summary["bound"], summary["kind"], strict=True)))
    if len(bounds) > SIDE_BY_SIDE or summary.duplicated([*varying, "bound", "kind"]).any():
        return summary[[*varying, "bound", "kind", "theta", "value", "true error", "verdict"]], notes
    headings = {}
    for letter, (name, kind) in zip("ABCDEFGH", bounds, strict=False):
        short = name if len(name) <= 20 else f"bound {letter}"
        notes += [f"Bound {letter} is {name}."] * (short != name)
        headings[name, kind] = joined("", [_marked(short, kind)])
    rows: dict[int, dict[Hashable, Any]] = {}
    cells = (
        summary.groupby(varying, dropna=False, sort=False, observed=True).ngroup()
        if varying
        else [0] * len(summary)
    )
    for cell, row, value in zip(
        cells, summary.to_dict("records"), _column(summary, "value", "up", digits), strict=True
    ):
        line = rows.setdefault(cell, {name: row[name] for name in [*varying, "true error"]})
        remark = "" if row["verdict"] in ("holds", "vacuous") else row["verdict"]
        line[headings[row["bound"], row["kind"]]] = (
            remark if pd.isna(row["value"]) else value + f" {remark}".rstrip()
        )
    names = [*varying, "true error", *headings.values()]
    lines = [[line.get(name) for name in names] for line in rows.values()]
    return pd.DataFrame(lines, columns=pd.Index(names, dtype=object), dtype=object), notes


def _varying(summary: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns that tell a summary's cells apart, and a sentence with the rest."""
    before = list(summary)[: list(summary).index("replicates")]
    derived = ("bound", "kind", "p", "log_class_size", "n_classes")
    keys = [name for name in before if name not in derived]
    varying = [name for name in keys if summary[name].nunique(dropna=False) > 1]
    for role in ROLES:  # A label that only repeats the parameters beside it is left to the caption.
        others = [name for name in varying if name not in ROLES]
        stems = summary[role].astype(str).str.partition("(")[0]
        if (
            role in varying
            and others
            and stems.nunique() == 1
            and summary.groupby(others, dropna=False)[role].nunique().max() == 1
        ):
            varying.remove(role)
    first, held = summary.iloc[0], []
    for name in keys:
        if name not in varying and pd.notna(first[name]) and first[name] != "":
            value = first[name] if summary[name].nunique() == 1 else first[name].partition("(")[0]
            shown = _cell(value, "up", 6, exact=True)
            held.append(
                f"{name} {shown}".replace("()", "")
                if name in ROLES
                else _heading(name, summary) + " = " + shown
            )
    return varying, ["With " + joined(", ", held) + "."] * bool(held)


def _names(column: Hashable) -> list[str]:
    return [str(name) for name in (column if isinstance(column, tuple) else [column]) if name != ""]


def _bound_in(column: Hashable, frame: pd.DataFrame) -> str | None:
    """The bound that heads a column of a pivoted table."""
    levels = dict(zip(frame.columns.names, column if isinstance(column, tuple) else [column], strict=False))
    name = levels.get("bound")
    own = name and name not in (*_LETTERS, *ROLES) and pd.api.types.is_float_dtype(frame[column])
    return str(name) if own else None


def _direction(column: Hashable, frame: pd.DataFrame) -> str:
    names = _names(column)
    ends = {name.rpartition("_")[2] for name in names}
    if ends & {"low", "lower"}:
        return "down"
    is_bound = {"value", "bound", "penalty", "delta", *THEOREMS} & set(names) or _bound_in(column, frame)
    # Where the bounds are the rows, a pivoted or aggregated column no longer names what it holds.
    unnamed = any(frame.columns.names) or {"min", "max", "median", "mean"}.issuperset(names)
    by_bound = unnamed and "bound" in frame and not set(names) & set(_LETTERS)
    return "up" if is_bound or by_bound or ends & {"high", "upper", "bound"} else "nearest"


def _heading(column: Hashable, frame: pd.DataFrame) -> str:
    if isinstance(column, Typeset):
        return column
    bound = _bound_in(column, frame)
    return joined(
        " ",
        [
            _marked(name, None)
            if name == bound or name in THEOREMS
            else formula(name, _LETTERS[name])
            if name in _LETTERS
            else _WORDS.get(name, name.replace("_", " "))
            for name in _names(column)
        ],
    )


def _marked(name: str, kind: str | None) -> str:
    """A bound's name, with what it is unless it is a proved bound. With no ``kind``, the name must tell."""
    if kind is None:
        is_theorem = name.removesuffix(AS_BOUND) in THEOREMS
        kind = "certificate" if is_theorem else "order" if "O(" in name else "conjecture"
    mark = f" ({_MARKS[kind]})" if kind in _MARKS else ""
    return name.removesuffix(mark) + mark


def _column(frame: pd.DataFrame, name: Hashable, direction: str, digits: int) -> list[str]:
    look_up("rounding", direction, _ROUNDINGS)
    values, names = frame[name].tolist(), _names(name)
    if names in (["bound"], ["measure"]) and all(isinstance(value, str) for value in values):
        kinds = frame["kind"].tolist() if "kind" in frame else [None] * len(values)
        statistics = [*SIGNS, "emargin"] if names == ["measure"] else []
        return [
            value if value in statistics else _marked(value, kind)
            for value, kind in zip(values, kinds, strict=True)
        ]
    numbers = [value for value in values if isinstance(value, Real) and math.isfinite(value)]
    # Settings, such as δ = 0.05 or m = 1000.0, are not padded to look like measurements.
    exact = all(float(value).is_integer() for value in numbers) or bool(set(names) & set(_LETTERS))
    return [
        _cell(value, direction, max(digits, 6) if names == ["delta"] else digits, exact) for value in values
    ]


def _cell(value: Any, direction: str, digits: int, exact: bool) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return _MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return value if isinstance(value, str) else str(value)
    number = float(value)
    if math.isinf(number):
        return formula(str(number), "-" * (number < 0) + r"\infty")
    if isinstance(value, Integral) or (exact and number.is_integer() and abs(number) < 1e15):
        return formula(str(value), f"{int(value):,}".replace(",", "{,}"))  # type: ignore[call-overload]
    text = _ROUNDINGS[direction](number, digits)
    mantissa, _, power = (text if exact or not number else f"{float(text):#.{digits}g}").partition("e")
    mantissa = mantissa.rstrip(".")
    return formula(text, rf"{mantissa} \times 10^{{{int(power)}}}" if power else mantissa)
