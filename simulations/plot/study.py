"""The main figure: what the margin bound explains, in six panels."""

from __future__ import annotations

from math import ceil, log10
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.pyplot import subplots

from simulations.analysis.slicing import along, anchor
from simulations.analysis.study import ADVERSARY, BOUND_IN_ROUNDS, Study
from simulations.analysis.summaries import aggregate
from simulations.plot.gaps import LOG_DELTA, draw_slope
from simulations.plot.sweeps import draw_bounds, scale_errors, subject
from simulations.style import (
    COLORS,
    LABELS,
    as_text,
    legend_below,
    mark_zero_margin,
    page_width,
    set_title,
    styled,
)

GAP_PANELS = {
    "m": ("(d) The gap against m", LABELS["m"], "median of err − L(θ)"),
    "d": ("(e) The gap against d", LABELS["d"], "median of err − L(θ)"),
    "ln(1/delta)": ("(f) The gap against δ", LOG_DELTA, "1 − δ quantile of err − L(θ)"),
}


@styled()
def study_figure(study: Study, size: tuple[float, float] = (12.5, 8.8)) -> Figure:
    """Rounds, margins and θ above, and the gap against m, d and δ below. At a venue, left and right."""
    if width := page_width():  # Six panels are not legible in one column of two.
        figure, panels = subplots(3, 2, figsize=(width, 8.4), layout="constrained")
        top, bottom = panels.T
    else:
        figure, (top, bottom) = subplots(2, 3, figsize=size)
        # Fixed margins, since a layout engine would narrow the panels to make room for their legends.
        figure.subplots_adjust(left=0.07, right=0.985, bottom=0.15, top=0.92, wspace=0.27, hspace=0.7)
    _rounds(top[0], study)
    _margins(top[1], study.margins, bool(study.rounds["error_method"].eq("sample").any()))
    figure.suptitle(subject(_thresholds(top[2], study), "n_rounds"), fontweight="bold")
    for ax, (variable, (title, x_label, y_label)) in zip(bottom, GAP_PANELS.items(), strict=True):
        _gaps(ax, study.gaps[study.gaps["variable"] == variable], -0.5 if variable == "m" else 0.5)
        ax.set(xlabel=x_label, ylabel=y_label)
        _finish(ax, title)
    return figure


def _names(study: Study) -> dict[str, str]:
    names = {study.bound: "1998 margin bound"}
    names.setdefault(study.tightest, f"tightest: {study.tightest}")
    return names


def _rounds(ax: Axes, study: Study) -> None:
    cells = aggregate(study.rounds)
    through = anchor(cells, {})
    rows = along(cells, "n_rounds", through)
    draw_bounds(ax, rows, "n_rounds", names=_names(study) | {BOUND_IN_ROUNDS: "1997 bound in T"})
    scale_errors([ax])
    if len(perfect := rows.loc[rows["train_error"] == 0, "n_rounds"]):
        ax.axvline(perfect.min(), color=COLORS[2], linewidth=0.8, zorder=1, label="training error reaches 0")
    _finish(ax, f"(a) Rounds, at m = {through['m']:,} and δ = {through['delta']:g}", columns=2)


def _margins(ax: Axes, margins: pd.DataFrame, sampled: bool) -> None:
    handles = []
    for color, (count, cdf) in zip([COLORS[i] for i in (9, 4, 0)], margins.groupby("n_rounds"), strict=False):
        handles += ax.step(cdf["theta"], cdf["sample"], where="post", color=color, label=f"T = {count:,}")
        ax.step(cdf["theta"], cdf["truth"], where="post", color=color, linestyle=(0, (2, 1)))
    kinds: dict[str, Any] = {
        "on the sample": "-",
        "on test points" if sampled else "under the distribution": (0, (2, 1)),
    }
    handles += [Line2D([], [], color="0.3", linestyle=dashes, label=label) for label, dashes in kinds.items()]
    least = 10.0 ** -ceil(log10(margins["m"].iloc[0]))  # A tick in the linear part would crowd the 0.
    ax.set_yscale("symlog", linthresh=least, linscale=0.3)
    ax.set_ylim(-least / 4, 1.3)
    ax.yaxis.set_major_formatter("{x:g}")
    mark_zero_margin(ax)
    shown = margins.loc[(margins["truth"] > least / 4) & (margins["sample"] < 1), "theta"]
    ax.set(
        xlabel=LABELS["theta"],
        ylabel="share of margins ≤ θ",
        xlim=(min([0, *shown]) - 0.05, max([0.1, *shown]) + 0.02),
    )
    _finish(ax, f"(b) Margins by round, at m = {margins['m'].iloc[0]:,}", columns=2, handles=handles)


def _thresholds(ax: Axes, study: Study) -> pd.Series:
    cells = aggregate(study.thresholds)
    through = anchor(cells, {})
    names = _names(study)
    draw_bounds(ax, along(cells[cells["bound"].isin(names)], "theta", through), "theta", names=names)
    scale_errors([ax])
    rounds = f", T = {through['n_rounds']:,}" if pd.notna(through["n_rounds"]) else ""
    _finish(ax, f"(c) Thresholds, at m = {through['m']:,}{rounds}", columns=2)
    return through


def _gaps(ax: Axes, gaps: pd.DataFrame, power: float) -> None:
    for (by, on), points in gaps.groupby(["by", "on"], sort=False):
        if by == ADVERSARY:
            draw_slope(
                ax,
                points["x"],
                points["term"],
                "1998 O-term for the adversary",
                color=COLORS[0],
                linestyle="--",
            )
        look = {"color": COLORS[3], "marker": "s"} if by == ADVERSARY else {"color": "black", "marker": "o"}
        draw_slope(ax, points["x"], points["gap"], as_text(f"{by}, {on}"), **look)
    x, gap = gaps.loc[gaps["by"] == ADVERSARY, ["x", "gap"]].to_numpy().T
    guide = 1.6 * gap[len(x) // 2] * (x / x[len(x) // 2]) ** power
    draw_slope(ax, x, guide, "the predicted power", color="0.55", linestyle=":")


def _finish(ax: Axes, title: str, columns: int = 1, handles: list[Line2D] | None = None) -> None:
    if page_width():
        set_title(ax, title, loc="left")
        legend_below(ax, handles)
        return
    ax.set_title(title, loc="left")
    place: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (-0.06, -0.18),
        "borderaxespad": 0,
        "columnspacing": 1,
    }
    ax.legend(
        handles=handles or ax.get_legend_handles_labels()[0],
        ncols=columns,
        fontsize=8.5,
        handlelength=1.8,
        **place,
    )
