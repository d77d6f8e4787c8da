"""A sweep's bounds and errors against any of its variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from simulations.analysis.grouping import Results
from simulations.analysis.slicing import along, anchor, lines, name_at
from simulations.analysis.summaries import aggregate
from simulations.style import (
    COLORS,
    GUESSING,
    KINDS,
    LABELS,
    SYMBOLS,
    as_text,
    axes_or_new,
    grouped_style,
    legend_below,
    new_figure,
    page_width,
    series_style,
    set_title,
    shade_vacuous,
    styled,
    wrapped,
)
from simulations.sweeps.journal import ROLES

CEILING = 1e6
MARGIN_LOSS = r"$P_S(\mathrm{margin} \leq \theta)$"


@styled()
def bound(
    table: Results, x: str = "theta", ax: Axes | None = None, *, hue: str | None = None, **fixed: Any
) -> Axes:
    """Plot each bound, the margin loss, the test error and the true error against one variable.

    Lines are medians over replicates. Bands run from the δ quantile to the 1 − δ quantile, and a cross marks
    each point at which some replicate violated the bound. Against the rounds, the training error takes the
    place of the margin loss.

    Parameters
    ----------
    table : DataFrame or path
        A sweep or its folder.
    x : str
        "theta", "m", "d", "delta", "n_rounds", or the column of any parameter that varies.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    hue : str, optional
        Another variable, or "booster", "base" or "distribution". Each value gets a colour, for its bounds and
        its true error. The other errors and the margin loss are then left out.
    **fixed : float or str
        Values at which to hold the other variables. Those left out take the δ nearest 0.05, and the rest from
        where a bound is least. With θ left out, each bound takes its best θ at each point, and the margin
        loss is at the least bound's.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    gap : The gap and the bound's term on logarithmic axes.
    """
    cells, ax = aggregate(table), axes_or_new(ax)
    through = anchor(cells, fixed)
    bounds = list(cells.groupby(["kind", "bound"], observed=True).groups)
    for group, (name, rows) in enumerate(lines(cells, x, hue, through).items()):
        draw_bounds(ax, rows, x, name, (group, bounds) if hue else None)
    scale_errors([ax])
    set_title(ax, f"{subject(through, x, hue)}\n{held_in_words(through, x, hue)}")
    legend_below(ax)
    return ax


@styled()
def overview(table: Results, **fixed: Any) -> Figure:
    """Four panels of `bound` through one point of the grid, against θ, m, d and δ.

    Parameters
    ----------
    table : DataFrame or path
        A sweep or its folder.
    **fixed : float or str
        Values at which to hold the variables, as in `bound`.

    Returns
    -------
    Figure
        The figure.

    See Also
    --------
    bound : One panel, against any variable.
    """
    figure, axes = new_figure((8.4, 6.4), 2, 2, sharey=True)
    cells = aggregate(table)
    through = anchor(cells, fixed)
    for ax, x in zip(axes.flat, ("theta", "m", "d", "delta"), strict=True):
        draw_bounds(ax, along(cells, x, through), x)
        set_title(ax, held_in_words(through, x))
    scale_errors(list(axes.flat))
    for ax in axes[:, 1]:
        ax.set_ylabel("")
    legend_below(figure)
    figure.suptitle(wrapped(subject(through, "d"), figure.get_figwidth(), rcParams["figure.titlesize"]))
    return figure


def draw_bounds(
    ax: Axes,
    rows: pd.DataFrame,
    x: str,
    name: str = "",
    among: tuple[int, list[Any]] | None = None,
    names: Mapping[str, str] | None = None,
) -> None:
    """One line of ``aggregate``'s rows. One of several has a name and a single colour, and shows less.

    ``among`` is then its number, and each kind and bound of the figure. ``names`` gives bounds other labels,
    and their order.
    """
    suffix = as_text(f", {name}") if name else ""

    def curve(
        points: pd.DataFrame, y: str, label: str, band: tuple[str, str] | None = None, **look: Any
    ) -> None:
        if points[y].notna().any():
            # An infinite bound would be dropped without a word.
            middle, low, high = (
                np.minimum(points[each], CEILING) for each in (y, *(band or (f"{y}_lower", f"{y}_upper")))
            )
            marks = {"markersize": series_style(0)["markersize"], "markevery": 1 + len(points) // 13}
            look = {"marker": "o" if len(points) <= 12 else None, **marks, **look}
            ax.plot(points[x], middle, label=label + suffix, **look)
            if look.get("linestyle") != "":
                ax.fill_between(points[x], low, high, color=look["color"], alpha=0.15, linewidth=0)

    names = names or {}
    order = [*names, *sorted(set(rows["bound"]))]
    claims = sorted(
        rows.groupby(["kind", "bound"], observed=True), key=lambda c: (c[0][0], order.index(c[0][1]))
    )
    for i, ((kind, bound), points) in enumerate(claims):
        meaning, dashes = KINDS[kind]
        look = (
            grouped_style(among[0], among[1].index((kind, bound)), len(among[1]))
            if among
            else series_style(i)
        )
        look["linestyle"] = dashes
        curve(points, "value", as_text(names.get(bound, f"{bound} ({meaning})")), **look)
    if (broken := rows[rows["violated"] > 0]).size:
        label = (
            None
            if "violated in a replicate" in ax.get_legend_handles_labels()[1]
            else "violated in a replicate"
        )
        ax.scatter(broken[x], broken["value"], marker="x", color="black", zorder=5, label=label)

    # The margin loss is that at the θ of the least proved bound that has a θ.
    ranked = rows.assign(idle=rows["theta_used"].isna()).sort_values(
        [x, "idle", "kind", "value"], kind="stable"
    )
    facts = ranked.drop_duplicates([*dict.fromkeys([*ROLES, x])])
    truth = grouped_style(among[0], 0, 1) | {"linestyle": ":"} if among else {"color": "black"}
    curve(facts, "error", "true error", ("error_low_lower", "error_high_upper"), **truth)
    if not name:
        whose = " at the least bound's θ" * (len(claims) > 1 and bool(rows["theta"].isna().all()))
        loss = ("train_error", "training error") if x == "n_rounds" else ("margin_loss", MARGIN_LOSS + whose)
        curve(facts, *loss, color=COLORS[2], linestyle=":")
        hollow: dict[str, Any] = {
            "marker": "o",
            "markersize": 5.5 if page_width() else 6.5,
            "markevery": 1,
            "markerfacecolor": "none",
            "linestyle": "",
        }
        curve(facts.iloc[:: max(1, len(facts) // 12)], "test_error", "test error", color="0.45", **hollow)
        if facts["guess_error"].notna().any():
            look = {"color": "0.45", "linewidth": 0.9, "linestyle": (0, (6, 3))}
            ax.plot(facts[x], facts["guess_error"], label=GUESSING, **look)
    label_axis(ax, x, facts[x])
    ax.set_ylabel("error or bound")


def label_axis(ax: Axes, x: str, values: pd.Series) -> None:
    """Sizes and probabilities go on a logarithmic axis, and a few values get a tick each."""
    ax.set_xlabel(LABELS.get(x, as_text(x)))
    if x == "theta" or values.empty or not pd.api.types.is_numeric_dtype(values):
        return
    least, most = values.min(), values.max()
    if least > 0 and (x in LABELS or most >= 8 * least):
        room = max(1.1, (most / least) ** 0.05)
        ax.set(xscale="log", xlim=(least / room, most * room))
    if len(ticks := values.unique()) <= 8 and (x != "m" or most < 100 * least):
        ax.set_xticks(ticks, [f"{tick:.3g}" if tick % 1 else f"{tick:.0f}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())


def scale_errors(axes: list[Axes]) -> None:
    """Logarithmic down to the least true error and linear below, so that a loss of 0 shows."""
    curves = [(line.get_label(), np.asarray(line.get_ydata(), float)) for ax in axes for line in ax.lines]
    drawn = np.concatenate([[1.0], *(values for _, values in curves)])
    errors = np.concatenate(
        [[0.01], *(values for label, values in curves if str(label).startswith("true error"))]
    )
    lowest = int(np.floor(np.log10(max(errors[errors > 0].min(), 1e-8))))
    least, most, linear_below = np.nanmin(drawn), np.nanmax(drawn), 10.0**lowest
    steps = (1, 2, 5) if most < (50 if page_width() else 500) * max(least, linear_below) else (1,)
    ticks = [0, *(step * 10.0**power for power in range(lowest, 7) for step in steps)]
    for ax in axes:
        ax.set_yscale("symlog", linthresh=linear_below, linscale=0.3)
        ax.set_yticks(
            ticks,
            [f"$10^{{{np.log10(t):.0f}}}$" if 0 < t < 0.01 and len(steps) == 1 else f"{t:g}" for t in ticks],
        )
        ax.yaxis.set_minor_locator(NullLocator())
        ax.set_ylim(least / 1.5 if least > linear_below else -linear_below / 4, 1.5 * most)
        shade_vacuous(ax)


def subject(through: pd.Series, *moving: str | None) -> str:
    """The booster, the base class and the distribution, less whatever moves."""
    booster, base, distribution = (
        name_at(through, role, (*moving, "n_rounds")) for role in ("booster", "base", "distribution")
    )
    model = " over ".join(filter(None, [booster, base]))
    return as_text(" on ".join(filter(None, [model, distribution])))


def held_in_words(through: pd.Series, *moving: str | None) -> str:
    held = [
        (symbol, through[name])
        for name, symbol in (SYMBOLS | {"n_rounds": "T"}).items()
        if name not in moving
    ]
    if any(name and name not in (*SYMBOLS, "n_rounds") for name in moving):
        held = [entry for entry in held if entry[0] != "d"]  # It may move with a parameter.
    words = [f"{s} = {v:,.0f}" if v >= 1 else f"{s} = {v:.3g}" for s, v in held if pd.notna(v)]
    return ", ".join(words + ["best θ"] * bool("theta" not in moving and pd.isna(through["theta"])))
