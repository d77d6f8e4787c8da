"""Certificates against each other, and against the sample size."""

from __future__ import annotations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulations.certification.selection import Report
from simulations.certification.study import TableStudy
from simulations.plot.votes import draw_cdf, padded_range
from simulations.style import (
    COLORS,
    GUESSING,
    KINDS,
    LABELS,
    VACUOUS,
    as_text,
    bound_label,
    mark_zero_margin,
    new_figure,
    page_width,
    place_legend,
    series_style,
    shade_vacuous,
    styled,
    wrapped,
)
from theory.claim import THEOREMS
from theory.report import shown_rounded_up

_MOST_BARS, _CEILING = 12, 1.25
"""Values above the ceiling are off the chart, where they would only squash the informative ones."""


@styled()
def certificate(result: Report | TableStudy, axes: tuple[Axes, Axes] | None = None) -> tuple[Axes, Axes]:
    """Plot the margins behind a result of ``certify`` or ``certify_table``, and the tightest bounds.

    A dotted line marks the error of always guessing one label, which a useful bound must beat.

    Parameters
    ----------
    result : Report or TableStudy
        What ``certify``, ``certify_margins`` or ``certify_table`` returned.
    axes : pair of Axes, optional
        Where to draw the margins and the bounds. The default is a new figure.

    Returns
    -------
    pair of Axes
        The axes drawn on.

    See Also
    --------
    tightness : The bounds against the sample size.
    """
    study, report = (result, result.report) if isinstance(result, TableStudy) else (None, result)
    if not isinstance(report, Report):
        raise ValueError(
            f"this plots a result of certify, certify_margins or certify_table, not a {type(result).__name__}"
        )
    if axes is None:
        stacked = page_width() and plt.rcParams["figure.figsize"][0] < 4
        figure, panels = (
            new_figure((10.0, 4.2), 2, 1) if stacked else new_figure((10.0, 4.2), 1, 2, width_ratios=(2, 3))
        )
        axes, title = tuple(panels), f"{report.model_name}, on {report.margins.m:,} rows"
        figure.suptitle(wrapped(title, figure.get_figwidth(), plt.rcParams["figure.titlesize"]))
    _margins(report, axes[0])
    _ranking(report, study, axes[1])
    return axes


@styled()
def tightness(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot each bound in a table from ``compare_bounds`` against m, beside the true error.

    A dot marks the least m tried from which a bound stays below 1, and the legend gives that m. Since kl⁻¹
    drops below 1 long before it is of use, the legend also gives the m from which the bound stays below ½.
    A dotted line marks the error of always guessing one label.

    Parameters
    ----------
    table : DataFrame
        What ``compare_bounds`` returned.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    simulations.informative_from : The sample sizes in the legend.
    """
    from simulations.analysis.comparison import informative_from  # A certificate needs no sweeps.

    ax = new_figure((9.0, 4.8))[1] if ax is None else ax
    errors = table.groupby("m")[["error_low", "error_high"]].first()
    below_one, below_half = informative_from(table), informative_from(table, 0.5)
    values = table.pivot(index="m", columns="bound", values="value")
    # A user's own bound may keep a theorem's name, which only its kind tells apart.
    kinds = dict(zip(table.bound, table.kind, strict=True)) if "kind" in table else {}
    for i, name in enumerate(values.iloc[-1].sort_values().index):
        look = series_style(i, plain=True)
        sizes = ["none" if pd.isna(size) else f"{size:,}" for size in (below_one[name], below_half[name])]
        kind = kinds.get(name, "certificate" if name in THEOREMS else "conjecture")
        mark = "" if kind == "certificate" else f" ({KINDS[kind][0]})"
        label = f"{as_text(name)}{mark}: {sizes[0]}; {sizes[1]}"
        ax.plot(values[name], label=label, linewidth=1.2 if i else 2.2, **look)
        if not pd.isna(below_one[name]):
            ax.plot(below_one[name], values[name][below_one[name]], "o", color=look["color"], markersize=4)
    ax.plot(errors.mean(axis=1), color="black", linewidth=2, label="true error")
    ax.fill_between(errors.index, errors.error_low, errors.error_high, color="black", alpha=0.2, linewidth=0)
    lowest = [*errors.error_high, table.value.min(), 1.0]
    if "guess_error" in table and len(guesses := table.groupby("m").guess_error.mean().dropna()):
        ax.plot(guesses, ":", marker="_", color="black", linewidth=1.5, label=GUESSING)
        lowest += list(guesses)
    ax.set(xscale="log", yscale="log", xlabel=LABELS["m"], ylabel="bound on the true error")
    ax.set_ylim(0.7 * min(value for value in lowest if value > 0), 4)
    shade_vacuous(ax)
    place_legend(
        ax, title="least m below 1; below ½", loc="center left", bbox_to_anchor=(1.01, 0.5), fontsize="small"
    )
    return ax


def _margins(report: Report, ax: Axes) -> None:
    if "compression" in report.bound.needs:  # It has no margins, but is right or wrong.
        ax.bar_label(
            ax.bar(["picked or\nleft wrong", "chance"], list(report.terms.values()), color=COLORS[0]),
            fmt="%.3g",
        )
        ax.set(ylabel="part of the certificate")
        return
    values = report.margins.values
    draw_cdf(ax, report.margins, padded_range(values[0], values[-1], report.theta or 0.0), color=COLORS[0])
    mark_zero_margin(ax)
    if report.theta is not None:
        ax.axvline(report.theta, color=COLORS[1], linestyle="--", label=f"chosen θ = {report.theta:.3g}")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1))


def _ranking(report: Report, study: TableStudy | None, ax: Axes) -> None:
    shown = list(report.certificates.items())[:_MOST_BARS]
    names = [bound_label(name, each.bound.status != "conjectured") for name, each in shown]
    rivals = [rival.report for rival in study.rivals] if study else []
    names += [f"{rival.model_name.split()[0]}'s best" for rival in rivals]
    values = np.array([each.value for _, each in shown] + [rival.value for rival in rivals])
    colors = [COLORS[0]] + ["0.7"] * (len(shown) - 1) + [COLORS[1]] * len(rivals)
    bars = ax.barh(names, np.minimum(values, _CEILING), color=colors, height=0.6)
    backing = {"facecolor": "white", "linewidth": 0, "pad": 1}  # Lines would cross the labels.
    ax.bar_label(bars, [shown_rounded_up(v, 3) for v in values], padding=3, fontsize="small", bbox=backing)
    ax.axvspan(1, _CEILING + 0.2, **VACUOUS)
    ax.axvline(report.guess_error, color="black", linestyle=":", label=GUESSING)
    if study is not None and study.test_error is not None and study.held_out_bound is not None:
        ax.axvline(study.test_error, color="black", linewidth=1, label="test error")
        ax.axvline(study.held_out_bound, color=COLORS[3], linestyle="--", label="held-out bound")
    padding = max(0.6, (5 - len(values)) / 2)
    ax.set(xlim=(0, _CEILING + 0.2), ylim=(len(values) - 1 + padding, -padding))
    gap = "\n" if page_width() else " "
    ax.set_xlabel(f"bound on the true error{gap}(δ = {report.delta:.3g} in all, m = {report.m:,})")
    columns = 1 if page_width() else 2
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, columnspacing=1.0, borderaxespad=0.2)
