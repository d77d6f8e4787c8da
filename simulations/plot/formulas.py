"""What formulas promise before any data is seen, and where a conjectured one fails."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from simulations.style import (
    LABELS,
    SYMBOLS,
    as_text,
    axes_or_new,
    bound_label,
    place_legend,
    series_style,
    set_title,
    shade_vacuous,
    styled,
)
from theory.bounds.base import Bound
from theory.checks import listed
from theory.claim import ClaimLike, as_claim

if TYPE_CHECKING:
    from simulations.conjectures.checking import ConjectureReport


@styled()
def penalties(
    bounds: ClaimLike | Sequence[ClaimLike],
    *,
    m: float,
    ax: Axes | None = None,
    **numbers: float,
) -> Axes:
    """Plot each bound's penalty from a hundredth of ``m`` to a hundred times it, with a dot at ``m``.

    Parameters
    ----------
    bounds : str, Bound, Order or a list of them
        An order has its chosen constant. A curve stops where its conditions fail.
    m : float
        The sample size at the dot.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **numbers : float
        The other keywords of `Bound.penalty`, such as ``d``, ``theta`` and ``delta``.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    bound : Bounds on the margins of a sweep.
    """
    ax = axes_or_new(ax)
    sizes = np.unique(np.ceil(np.geomspace(max(m / 100, numbers.get("d", 1), 1), 100 * m, 60)))
    for i, claim in enumerate(map(as_claim, listed("bounds", bounds))):
        if isinstance(claim, Bound):
            label = bound_label(claim.name, claim.status != "conjectured")
            label += "" if claim.all_theta else " (θ fixed beforehand)"
        else:
            label = f"{as_text(claim.name)} (order, not a certificate)"
        here, curve = claim.penalty(m=m, **numbers), claim.term(m=sizes, **numbers)
        look = series_style(i)
        ax.plot(sizes, curve, label=label, markevery=(3 * i % 10, 10), **look)
        ax.plot(m, here, "o", color=look["color"], markersize=1.6 * look["markersize"])
    others = [f"{SYMBOLS.get(name, name)} = {value:.4g}" for name, value in numbers.items()]
    title = ", ".join([f"m = {m:,.0f}", *others])
    ax.set(xscale="log", yscale="log", xlabel=LABELS["m"], ylabel="penalty")
    set_title(ax, title)
    shade_vacuous(ax)
    place_legend(ax, loc="lower left")
    return ax


def counterexample(report: ConjectureReport, ax: Axes | None = None) -> Axes:
    """Draw a refutation: the constant that an order needs along the path, or the tail that exceeds δ.

    Parameters
    ----------
    report : ConjectureReport
        What ``check_conjecture`` returned for a conjecture that it refuted.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    simulations.check_conjecture : Finds the counterexample.
    """
    return report.plot(ax)
