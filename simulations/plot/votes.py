"""A vote's regions, and how its margins, errors and weights move from round to round."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from simulations.adapters.conversion import as_vote
from simulations.boosters.estimator import Booster, starting_weights
from simulations.data.distribution import Distribution
from simulations.data.schema import Schema
from simulations.style import (
    COLORS,
    LABELS,
    as_text,
    axes_or_new,
    legend_below,
    mark_zero_margin,
    page_width,
    place_legend,
    series_style,
    styled,
)
from simulations.votes.vote import Vote
from theory.arrays import FloatArray
from theory.checks import real_number, whole_number
from theory.evidence import MarginSample

MAX_POINTS = 2000
"""More than any figure shows, and it keeps a plot of a million rows small."""

PIXELS = 400
"""How many points along each axis ``regions`` asks the vote about."""
MARKERS = "os^DvP"


def draw_cdf(ax: Axes, sample: MarginSample, ends: tuple[float, float], **look: Any) -> None:
    """Step through the sample's own margins, whatever their scale. No share is off by 1 / MAX_POINTS."""
    shares = np.cumsum(sample.counts) / sample.m
    kept = np.diff(np.floor(shares * MAX_POINTS), prepend=-1) > 0
    ax.step([ends[0], *sample.values[kept], ends[1]], [0, *shares[kept], 1], where="post", **look)
    ax.margins(x=0)
    ax.set(xlabel=LABELS["theta"], ylabel="share of margins ≤ θ", ylim=(-0.02, 1.02))


def padded_range(*values: float) -> tuple[float, float]:
    """A little more than the range of the values and 0."""
    low, high = min(0.0, *values), max(0.0, *values)
    pad = 0.03 * (high - low or 1.0)
    return low - pad, high + pad


@styled()
def margin_cdf(
    model: BaseEstimator | Vote,
    X: ArrayLike,
    y: ArrayLike,
    rounds: int | Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the share of margins that are at most θ, over the range that the margins take.

    Parameters
    ----------
    model : estimator or Vote
        A fitted ensemble, ours or another library's.
    X, y : array-like
        The rows and their labels.
    rounds : int or list of int, optional
        Draw one curve after each of these rounds. The default is 5, 100 and 1000, and the last.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    simulations.staged_margins : The numbers behind the curves.
    """
    vote = as_vote(model, X)
    last = vote.n_rounds
    if rounds is None:
        rounds = [last] if vote.unstaged_reason else [*(r for r in (5, 100, 1000) if r < last), last]
    counts = np.unique(rounds).tolist()
    stages = [vote.margins(X, y)] if counts == [last] else vote.staged_margins(X, y, counts)
    samples = [MarginSample.of(margins) for margins in stages]
    ends = padded_range(*(sample.values[end] for sample in samples for end in (0, -1)))
    ax = axes_or_new(ax)
    for i, (count, sample) in enumerate(zip(counts, samples, strict=True)):
        draw_cdf(
            ax,
            sample,
            ends,
            label=_rounds(count),
            markevery=0.2,
            **series_style(len(counts) - 1 - i, plain=True),
        )
    mark_zero_margin(ax)
    place_legend(ax, loc="upper left")
    return ax


@styled()
def error_by_round(
    model: BaseEstimator | Vote,
    X: ArrayLike,
    y: ArrayLike,
    X_test: ArrayLike | None = None,
    y_test: ArrayLike | None = None,
    label: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Plot the training error, and the test error if given, after every round. Ties are errors.

    Parameters
    ----------
    model : estimator or Vote
        A fitted ensemble, ours or another library's.
    X, y : array-like
        The training rows and their labels.
    X_test, y_test : array-like, optional
        The test rows and their labels.
    label : str, optional
        The model's name in the legend. To compare models, pass the same ``ax`` with a label for each.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    simulations.staged_errors : The numbers behind the curves.
    """
    if (X_test is None) != (y_test is None):
        raise ValueError("give both X_test and y_test, or neither")
    vote = as_vote(model, X)
    curves = {"training": vote.staged_errors(X, y)}
    if y_test is not None:
        curves["test"] = vote.staged_errors(X_test, y_test)
    ax = axes_or_new(ax)
    look = series_style(len({(line.get_color(), line.get_marker()) for line in ax.lines}), plain=True)
    for sample, errors in curves.items():
        look["linestyle"] = "-" if sample == "test" else "--"
        name = as_text(f"{label} {sample} error".strip())
        ax.plot(np.arange(1, len(errors) + 1), errors, label=name, markevery=0.2, **look)
    ax.set(xlabel="round", ylabel="error", xscale="log")
    ax.legend()
    return ax


@styled()
def weights(
    model: Booster,
    X: ArrayLike,
    y: ArrayLike,
    rounds: int | None = None,
    sample_weight: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each training row's weight against its margin, beside the curve that the booster's loss predicts.

    Weights are relative to the rows' starting weights. LogitBoost fits under its Newton weight, so its plot
    shows both curves. LPBoost, bagging and votes on many classes have no curve.

    Parameters
    ----------
    model : Booster
        One of our boosters, fitted.
    X, y : array-like
        The rows and labels that it was fitted on.
    rounds : int, optional
        Show the state after this many rounds. The default is all of them.
    sample_weight : array-like, optional
        The weights that it was fitted with.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    theory.loss : The loss from which a curve is derived.
    """
    if not hasattr(model, "weights_after"):
        raise ValueError(f"weights are known only for marginlab's own boosters, not {type(model).__name__}")
    if not hasattr(model, "vote_"):
        raise ValueError(f"this {type(model).__name__} is not fitted yet: call fit first")
    last = model.vote_.n_rounds
    rounds = last if rounds is None else whole_number("rounds", rounds, 1, last)
    vote = model.vote_after(rounds) if hasattr(model, "vote_after") else model.vote_.after(rounds)
    margins = vote.margins(X, y)
    prior = starting_weights(sample_weight, len(margins))
    kept = prior > 0
    relative = model.weights_after(rounds, X, y, sample_weight)[kept] / prior[kept]
    margins, prior = margins[kept], prior[kept]

    ax = axes_or_new(ax)
    # Even steps through the ranks, and the heaviest rows, keep the shape of a large sample.
    spread = np.argsort(margins)[np.linspace(0, len(margins) - 1, MAX_POINTS).astype(int)]
    shown = np.union1d(spread, np.argsort(relative)[-MAX_POINTS // 10 :])
    label = "training rows" if len(shown) == len(margins) else f"{len(shown):,} of {len(margins):,} rows"
    import seaborn as sns  # Slow to import, and most figures do without it.

    sns.scatterplot(
        x=margins[shown],
        y=relative[shown],
        s=6 if page_width() else 16,
        alpha=0.5,
        linewidth=0,
        color=COLORS[0],
        label=label,
        ax=ax,
    )
    if hasattr(model, "loss_after") and len(vote.classes) == 2:
        _draw_curves(model, rounds, float(np.abs(vote.weights).sum()), margins, prior, ax)
    mark_zero_margin(ax)
    ax.set(xlabel="margin", ylabel="weight / starting weight")
    ax.set_title(f"{type(model).__name__} after {_rounds(rounds)}")
    top = max(relative.max(), *(np.asarray(line.get_ydata()).max() for line in ax.lines))
    ax.set_ylim(-0.03 * top, 1.3 * top)  # Room for the legend above the curves.
    place_legend(ax, loc="upper right")
    return ax


@styled()
def regions(
    model: BaseEstimator | Vote,
    X: Distribution | ArrayLike,
    y: ArrayLike | None = None,
    theta: float | None = None,
    m: int = 500,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the label that a vote gives to each place in the plane, and ring the points of low margin.

    A region is pale where its label leads by at most θ, so that any point there has a margin of at most θ.
    A ringed point outside the pale band is misclassified.

    Parameters
    ----------
    model : estimator or Vote
        An ensemble, ours or another library's, fitted on two numeric features.
    X : Distribution or array-like of shape (m, 2)
        A distribution to draw points from, or the points themselves. Rows with a missing value are left out.
    y : array-like, optional
        The labels, if X holds points.
    theta : float, optional
        The threshold θ, from 0 to 1. The default is a round number that about a tenth of the correctly
        classified points fall below.
    m : int
        How many points to draw from a distribution.
    seed : int
        Seeds those points.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    margin_cdf : The share of low margins at every θ.
    """
    if hasattr(X, "n_features") and hasattr(X, "sample") and not isinstance(X, pd.DataFrame):
        if y is not None:
            raise ValueError("a distribution draws its own labels, so give no y, and give theta by name")
        X, y = X.sample(m, seed)
    elif y is None:
        raise ValueError("give a distribution, or both X and y")
    schema = Schema.of(X)
    if schema.n_features != 2 or schema.categories:
        found = "one is categorical" if schema.n_features == 2 else f"the data has {schema.n_features}"
        raise ValueError(f"regions are drawn on two numeric features, but {found}")
    vote, points = as_vote(model, X), schema(X)
    complete = ~np.isnan(points).any(axis=1)
    if not complete.any():
        raise ValueError("every row has a missing value, so none has a place in the plane")
    points, margins, codes = points[complete], vote.margins(X, y)[complete], vote.label_codes(y)[complete]
    theta = _typical_threshold(margins) if theta is None else real_number("theta", theta, 0, 1)

    pad = 0.04 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
    axes = np.linspace(points.min(axis=0) - pad, points.max(axis=0) + pad, PIXELS).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    scores = vote.scores(grid if schema.names is None else pd.DataFrame(grid, columns=list(schema.names)))
    shares = np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores
    winners, (second, first) = shares.argmax(axis=1), np.sort(shares, axis=1)[:, -2:].T
    k = len(vote.classes)
    import seaborn as sns  # Slow to import, and most figures do without it.

    colors = np.array([to_rgb(c) for c in (COLORS if k <= len(COLORS) else sns.color_palette("husl", k))])
    image = 1 - np.where(first - second > theta, 0.36, 0.1)[:, None] * (1 - colors[winners])

    ax = axes_or_new(ax)
    extent = (axes[0, 0], axes[0, -1], axes[1, 0], axes[1, -1])
    ax.imshow(image.reshape(PIXELS, PIXELS, 3), origin="lower", extent=extent, aspect="auto")
    for code in np.unique(winners)[1:]:
        ax.contour(*axes, (winners == code).reshape(PIXELS, PIXELS), [0.5], colors="0.3", linewidths=0.6)
    shown = np.zeros(len(points), bool)
    shown[np.linspace(0, len(points) - 1, MAX_POINTS).astype(int)] = True
    size, low = min(14.0, 8000 / shown.sum()) * (0.35 if page_width() else 1), margins <= theta
    handles: list[Any] = []
    for code, name in enumerate(vote.classes):
        look = {"color": colors[code], "marker": MARKERS[code % len(MARKERS)], "label": as_text(name)}
        across, up = points[shown & (codes == code)].T
        handles.append(ax.scatter(across, up, s=size, linewidth=0, zorder=3, **look))
    across, up = points[shown & low].T
    ax.scatter(
        across,
        up,
        s=3 * size,
        facecolor="none",
        edgecolor="k",
        linewidth=0.4 if page_width() else 0.7,
        zorder=4,
    )
    ring = f"margin ≤ {theta:g}\n({low.mean():.1%} of {len(low):,})"
    handles.append(Line2D([], [], linestyle="", marker="o", color="k", fillstyle="none", label=ring))
    handles.append(Patch(facecolor="0.96", edgecolor="0.7", label=f"lead ≤ {theta:g}"))
    if page_width():
        legend_below(ax, handles)
    else:
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + k // 14)
    x_name, y_name = map(as_text, schema.names or ("feature 0", "feature 1"))
    ax.set(xlabel=x_name, ylabel=y_name, xlim=extent[:2], ylim=extent[2:])
    ax.set_title(f"{as_text(type(model).__name__)} after {_rounds(vote.n_rounds)}")
    return ax


def _typical_threshold(margins: FloatArray) -> float:
    """The first decile of the positive margins to two digits, or 0 if it would cover most of them."""
    right = margins[margins > 0]
    theta = float(f"{np.quantile(right, 0.1):.2g}") if len(right) else 0.0
    return theta if 2 * np.count_nonzero(right <= theta) <= len(right) else 0.0


def _rounds(count: int) -> str:
    return f"{count:,.0f} round{'s' * (count > 1)}"


def _draw_curves(
    model: Any, rounds: int, total: float, margins: FloatArray, prior: FloatArray, ax: Axes
) -> None:
    """Each curve is scaled as the weights are: to a mean of 1 over the rows."""
    loss = model.loss_after(rounds)
    curves: dict[str, Callable[[FloatArray], FloatArray]] = {"the loss's weight −φ′": loss.weight_at}
    if getattr(model, "fits_under_newton_weights", False):
        curves = {"Newton weight φ″": loss.newton_weight_at, **curves}
    # A shift of all margins only rescales an exponential weight, and spares a long run from underflow.
    offset = total * margins.min() if (loss.newton_weight / loss.weight).is_number else 0.0
    # Finer near the least margin, where an exponential weight does all its falling.
    grid = margins.min() + np.ptp(margins) * np.linspace(0, 1, 600) ** 2
    for (label, weight), color, style in zip(
        curves.items(), (COLORS[3], COLORS[2]), ("-", "--"), strict=False
    ):
        mean = prior @ weight(total * margins - offset)
        if 0 < mean < np.inf:
            ax.plot(
                grid, weight(total * grid - offset) / mean, style, color=color, linewidth=1.2, label=label
            )
