"""One colour-blind-safe look for every figure, on the screen or at the size of a venue's column."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakSet

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.transforms import offset_copy
from tueplots import axes, figsizes, fontsizes

from theory.checks import look_up

# The palette and _LOOK are seaborn's "colorblind", "ticks" and "paper". Importing it outlasts most plots.
_PALETTE = "#0173b2 #de8f05 #029e73 #d55e00 #cc78bc #ca9161 #fbafe4 #949494 #ece133 #56b4e9"
COLORS = [to_rgb(code) for code in _PALETTE.split()]
_TICKS = {"direction": "out", "major.width": 1.0, "minor.width": 0.8, "major.size": 4.8, "minor.size": 3.2}
_LOOK: dict[str, Any] = {
    **dict.fromkeys(["axes.edgecolor", "axes.labelcolor", "text.color", "xtick.color", "ytick.color"], ".15"),
    **dict.fromkeys(["axes.facecolor", "figure.facecolor", "patch.edgecolor"], "white"),
    **dict.fromkeys(["axes.grid", "axes.spines.top", "axes.spines.right", "xtick.top", "ytick.right"], False),
    **dict.fromkeys(["axes.spines.left", "axes.spines.bottom", "xtick.bottom", "ytick.left"], True),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "legend.title_fontsize"], 10.56),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 9.68),
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in _TICKS.items()},
    **{"axes.axisbelow": True, "axes.linewidth": 1.0, "axes.prop_cycle": plt.cycler(color=COLORS)},
    **{"grid.color": ".8", "grid.linestyle": "-", "grid.linewidth": 0.8, "legend.frameon": False},
    **{"lines.linewidth": 1.2, "lines.markersize": 4.8, "lines.solid_capstyle": "round"},
    **{"patch.force_edgecolor": True, "patch.linewidth": 0.8, "font.family": ["sans-serif"]},
    "font.sans-serif": ["Arial", "DejaVu Sans", "Liberation Sans", "Bitstream Vera Sans", "sans-serif"],
}
LINE_STYLES = ["-", "--", ":", "-."]
# Green and grey are kept for the losses and the guides. The three lengths have no common factor.
_SERIES_COLORS = [COLORS[i] for i in (0, 1, 4, 3, 9, 5, 6, 8)]
_SERIES_DASHES = [*LINE_STYLES, (0, (5, 1, 1, 1, 1, 1))]
_SERIES_MARKERS = "os^DvP<X>p*"

VENUES = {
    "aaai": (figsizes.aaai2024_half, figsizes.aaai2024_full, fontsizes.aaai2024),
    "aistats": (figsizes.aistats2025_half, figsizes.aistats2025_full, fontsizes.aistats2025),
    "cvpr": (figsizes.cvpr2024_half, figsizes.cvpr2024_full, fontsizes.cvpr2024),
    "iclr": (figsizes.iclr2024, figsizes.iclr2024, fontsizes.iclr2024),
    "icml": (figsizes.icml2024_half, figsizes.icml2024_full, fontsizes.icml2024),
    "jmlr": (figsizes.jmlr2001, figsizes.jmlr2001, fontsizes.jmlr2001),
    "neurips": (figsizes.neurips2024, figsizes.neurips2024, fontsizes.neurips2024),
    "tmlr": (figsizes.tmlr2023, figsizes.tmlr2023, fontsizes.tmlr2023),
    "uai": (figsizes.uai2023_half, figsizes.uai2023_full, fontsizes.uai2023),
}
"""The size of a figure in one column and across the page, and the sizes of its text."""
_TYPEFACES = ("font.family", "font.serif", "font.sans-serif")

VACUOUS: dict[str, Any] = {"color": "0.92", "zorder": 0, "linewidth": 0, "label": "vacuous (≥ 1)"}
GUESSING = "always guessing one label"
SYMBOLS = {"m": "m", "d": "d", "theta": "θ", "delta": "δ"}
KINDS: dict[str, tuple[str, Any]] = {
    "certificate": ("proved", "-"),
    "conjecture": ("conjectured", (0, (4, 1, 1, 1, 1, 1))),
    "order": ("order, not a certificate", "--"),
    "margin loss": ("bounds the margin loss", "-."),
}
LABELS = {
    "theta": "margin threshold θ",
    "m": "sample size m",
    "d": "VC dimension d",
    "n_rounds": "rounds T",
    "delta": "failure probability δ",
}


@dataclass(frozen=True)
class _Style:
    page_width: float | None = None
    """In inches, if the style is a venue's."""


_ACTIVE: ContextVar[_Style | None] = ContextVar("style", default=None)
_OWN_FIGURES: WeakSet[Any] = WeakSet()
"""Those that `new_figure` made and that may still grow. A user's figure keeps its size."""


@contextmanager
def styled(venue: str | None = None, column: Literal["half", "full"] = "half") -> Iterator[None]:
    """Draw in the project's style, or at the sizes of a venue's paper. It also works as a decorator.

    Fonts that you have chosen in ``rcParams`` are kept, and our plots keep whatever you set inside the block.
    Your settings come back afterwards, with one exception: after a venue's block, PDF and PostScript files
    still embed TrueType in place of Type 3 fonts, since matplotlib chooses only when a figure is saved.

    Parameters
    ----------
    venue : str, optional
        "aaai", "aistats", "cvpr", "iclr", "icml", "jmlr", "neurips", "tmlr" or "uai". No TeX is run.
    column : {"half", "full"}
        Whether a figure takes one column or both, at a venue that has two.

    See Also
    --------
    bound : One of the plots that use it.

    Examples
    --------
    >>> with styled():
    ...     plt.rcParams["legend.frameon"]
    False
    """
    wide = look_up("column", column, {"half": False, "full": True})
    if venue is None and _ACTIVE.get():
        yield
        return
    settings, style = _project_settings(), _Style()
    if venue is not None:
        one_column, both, text = look_up("venue", str(venue).lower(), VENUES)
        settings |= (both if wide else one_column)(nrows=1, ncols=1) | _venue_settings(
            text(default_smaller=0)
        )
        style = _Style(both(nrows=1, ncols=1)["figure.figsize"][0])
        plt.rcParams.update({"pdf.fonttype": 42, "ps.fonttype": 42})
    # Not rc_context: it would also undo a notebook's switch to inline figures, made at the first plot.
    before, token = {key: plt.rcParams[key] for key in settings}, _ACTIVE.set(style)
    plt.rcParams.update(settings)
    try:
        yield
    finally:
        _ACTIVE.reset(token)
        plt.rcParams.update(before)


def _is_users(key: Any) -> bool:
    return bool(plt.rcParams[key] != mpl.rcParamsDefault[key])


def _project_settings() -> dict[Any, Any]:
    sizes = [key for key in _LOOK if key.endswith(("font.size", "labelsize", "titlesize", "fontsize"))]
    kept = [key for group in (_TYPEFACES, sizes) if any(map(_is_users, group)) for key in group]
    return {key: value for key, value in _LOOK.items() if key not in kept}


def _venue_settings(sizes: dict[str, float]) -> dict[str, Any]:
    small = sizes["legend.fontsize"]
    settings = axes.lines() | sizes | {"text.usetex": False, "figure.dpi": 200, "lines.markersize": 3}
    settings |= {"legend.title_fontsize": small, "axes.titlesize": small + 1, "figure.titlesize": small + 1}
    settings |= {"axes.labelpad": 2, "xtick.major.pad": 2, "ytick.major.pad": 2, "legend.labelspacing": 0.3}
    if not any(map(_is_users, _TYPEFACES)):
        # A Times with Greek that comes with matplotlib. By name, since "serif" is looked up only on saving.
        settings["font.family"] = ["STIXGeneral", "DejaVu Sans"]
        settings |= {} if _is_users("mathtext.fontset") else {"mathtext.fontset": "stix"}
    return settings


def page_width() -> float | None:
    """The width of the venue's text in inches, or None outside a venue's style."""
    return style.page_width if (style := _ACTIVE.get()) else None


def new_figure(
    size: tuple[float, float], rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    """Panels in a figure of this size in inches, or as wide as the venue's column."""
    if page_width():
        width, height = plt.rcParams["figure.figsize"]
        size = width, rows * max(min(height, 3.0) / columns, 1.7) + 0.25
    figure, panels = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)
    _OWN_FIGURES.add(figure)
    return figure, panels


def axes_or_new(ax: Axes | None) -> Axes:
    return new_figure((6.0, 4.0))[1] if ax is None else ax


def series_style(i: int, plain: bool = False) -> dict[str, Any]:
    """The look of a figure's i-th curve. No two share a colour and a marker, so a plot may set the dashes.

    A ``plain`` curve has no marker until the colours run out.
    """
    lap = i // (len(_SERIES_COLORS) * len(_SERIES_MARKERS))
    marker = f"${i}$" if lap else _SERIES_MARKERS[i % len(_SERIES_MARKERS)]
    return {
        "color": _SERIES_COLORS[i % len(_SERIES_COLORS)],
        "linestyle": _SERIES_DASHES[i % len(_SERIES_DASHES)],
        "marker": "" if plain and i < len(_SERIES_COLORS) else marker,
        "markersize": 3 if page_width() else 3.5,
    }


def grouped_style(group: int, i: int, size: int) -> dict[str, Any]:
    """The look of the i-th of ``size`` curves that share their group's colour. No two are alike."""
    place = i + size * (group // len(_SERIES_COLORS))
    marker = _SERIES_MARKERS[place] if place < len(_SERIES_MARKERS) else f"${place}$"
    return series_style(i) | {"color": series_style(group)["color"], "marker": marker}


def wrapped(text: str, inches: float, size: float | str) -> str:
    """Text broken into lines of about this width. A line with mathematics is left whole."""
    letter = (0.46 if page_width() else 0.56) * FontProperties(size=size).get_size_in_points() / 72
    lines = text.replace(" = ", "\xa0=\xa0").split("\n")  # An equation stays on one line.
    filled = (line if "$" in line else textwrap.fill(line, max(12, int(inches / letter))) for line in lines)
    return "\n".join(filled).replace("\xa0=\xa0", " = ")


def set_title(ax: Axes, title: str, **options: Any) -> None:
    """A title that is no wider than its panel."""
    text = wrapped(title, _panel_width(ax) - 0.3, plt.rcParams["axes.titlesize"])
    ax.set_title(text, linespacing=1.2, **options)


def place_legend(
    ax: Axes, handles: Sequence[Any] | None = None, title: str | None = None, **place: Any
) -> None:
    """A legend at ``place``, or below the axes if it is long or the figure is a venue's."""
    handles = ax.get_legend_handles_labels()[0] if handles is None else handles
    if page_width() or len(handles) > 8 or any(len(str(handle.get_label())) > 60 for handle in handles):
        legend_below(ax, handles, title)
    else:
        ax.legend(handles=handles, title=title, **place)


def legend_below(
    owner: Axes | Figure, handles: Sequence[Any] | None = None, title: str | None = None
) -> None:
    """A legend under a panel or a whole figure, in as many columns as fit. Our figure grows to hold it."""
    figure: Any = owner if isinstance(owner, Figure) else owner.figure
    size = plt.rcParams["legend.fontsize"] if page_width() else "small"
    room = (figure.get_figwidth() if isinstance(owner, Figure) else _panel_width(owner)) - 0.12
    if handles is None:
        panels = owner.axes if isinstance(owner, Figure) else [owner]
        found = {each.get_label(): each for ax in panels for each in ax.get_legend_handles_labels()[0]}
        handles = list(found.values())
    if not handles:
        return
    options: dict[str, Any] = {"fontsize": size, "title": title, "columnspacing": 1, "handletextpad": 0.5}
    options |= {"borderaxespad": 0, "borderpad": 0.1, "handlelength": 2.4}

    def drawn(columns: int, inches: float, **place: Any) -> Legend:
        labels = [wrapped(handle.get_label(), inches - 0.4, size) for handle in handles]
        legend = owner.legend(handles, labels, ncols=columns, **options, **place)
        plt.setp(legend.get_texts(), linespacing=1.1)
        return legend

    # Narrower labels take more lines but allow more columns. The lowest legend that fits wins.
    sizes = {}
    for layout in [(1, room), (2, room), (3, room), (2, 0.6 * room), (2, 0.5 * room)]:
        trial = drawn(*layout, loc="center")
        sizes[layout] = trial.get_window_extent().size / figure.dpi
        trial.remove()
    layout = min(sizes, key=lambda each: (max(sizes[each][0], room), round(sizes[each][1], 1)))
    width, height = sizes[layout]
    if isinstance(owner, Figure):
        drawn(*layout, loc="outside lower center")
    else:
        texts = (FontProperties(size=plt.rcParams[key]) for key in ("xtick.labelsize", "axes.labelsize"))
        drop = (10 if page_width() else 18) + 1.25 * sum(text.get_size_in_points() for text in texts)
        below = offset_copy(owner.transAxes, figure, y=-drop, units="points")
        # One that is wider than the axes reaches under the labels on their left.
        loc, across = ("upper center", 0.5) if width < room - 0.6 else ("upper right", 1.0)
        drawn(*layout, loc=loc, bbox_to_anchor=(across, 0), bbox_transform=below)
    if figure in _OWN_FIGURES:
        # A figure for the screen has room for a few lines already.
        figure.set_figheight(figure.get_figheight() + max(0, height - (0 if page_width() else 0.7)))
        _OWN_FIGURES.discard(figure)


def _panel_width(ax: Axes) -> float:
    """In inches with its labels, before any layout has run."""
    spec, figure = ax.get_subplotspec(), ax.figure
    if spec is None:
        return float(ax.bbox.width / figure.dpi)
    ratios: Any = spec.get_gridspec().get_width_ratios()
    return float(figure.bbox.width / figure.dpi * sum(ratios[i] for i in spec.colspan) / sum(ratios))


def mark_zero_margin(ax: Axes) -> None:
    ax.axvline(0, color="0.8", linewidth=0.8, zorder=0)


def shade_vacuous(ax: Axes) -> None:
    """Shade the values from 1 up, where a bound on an error says nothing. Call it after the curves."""
    bottom, top = ax.get_ylim()
    if top > 1:
        ax.axhspan(1, top, **VACUOUS)
        ax.set_ylim(bottom, top)


def bound_label(name: str, proved: bool) -> str:
    """A bound's name for a legend. One that is not a theorem of the catalogue says so."""
    return as_text(name) + ("" if proved else " (conjectured)")


def as_text(text: object) -> str:
    """A user's words, safe for any title, label or legend of matplotlib."""
    words = str(text).replace("$", r"\$")  # Two dollar signs would start mathematics.
    return f"\u200b{words}" if words.startswith("_") else words  # A legend drops what starts with "_".
