import io

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.text import Text

import simulations as sim
import theory
from simulations.style import VENUES, grouped_style, series_style

PLOTS = {
    "bound": lambda table: sim.plot.bound(table, x="m"),
    "hue": lambda table: sim.plot.bound(table, x="theta", hue="m"),
    "gap": sim.plot.gap,
    "overview": sim.plot.overview,
    "penalties": lambda table: sim.plot.penalties(
        ["sfbl_vc", "O(sqrt(d/m))"], m=1e4, d=2, theta=0.2, delta=0.05
    ),
}


@pytest.fixture(autouse=True)
def own_settings():
    with plt.rc_context({"pdf.fonttype": 3}):
        yield


@pytest.fixture(scope="module")
def table():
    bounds = [theory.conjecture("L + 3*sqrt(d*log(m)/m)/theta + sqrt(log(1/delta)/m) + 1/m"), "sfbl_vc"]
    return sim.sweep(sim.GaussianPair(p=1), m=[100, 2000], n_rounds=3, bounds=bounds, replicates=2)


def texts(figure):
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


@pytest.mark.parametrize("name", PLOTS)
def test_a_figure_is_legible_in_one_column(table, name):
    with sim.plot.styled("icml"):
        figure = PLOTS[name](table).figure
    figure.draw_without_rendering()
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert width == 3.25 and min(box.x0, box.y0, width - box.x1, height - box.y1) > -0.01
    assert all(7 <= text.get_fontsize() <= 9 for text in texts(figure))
    assert all(min(ax.bbox.size) > 0.8 * figure.dpi for ax in figure.axes)


def test_no_type_3_font_inside_or_after_the_block(table):
    inside, after, pages = io.BytesIO(), io.BytesIO(), io.BytesIO()
    with sim.plot.styled("icml"):
        figure = sim.plot.bound(table).figure
        figure.savefig(inside, format="pdf")
    figure.savefig(after, format="pdf")
    with PdfPages(pages) as book:
        book.savefig(figure)
    for file in (inside, after, pages):
        assert b"/Type3" not in file.getvalue() and b"STIXGeneral" in file.getvalue()


@pytest.mark.parametrize("venue", VENUES)
def test_a_venue_leaves_only_the_font_types_behind(venue):
    before = dict(plt.rcParams)
    with sim.plot.styled(venue, "full"):
        assert 5.4 < plt.rcParams["figure.figsize"][0] < 7.1 and not plt.rcParams["text.usetex"]
    assert dict(plt.rcParams) == before | {"pdf.fonttype": 42, "ps.fonttype": 42}


@pytest.mark.parametrize("venue", [None, "icml"])
def test_the_users_fonts_and_figure_are_respected(table, venue):
    plt.rcParams["font.family"] = "DejaVu Serif"
    with sim.plot.styled(venue):
        plt.rcParams["axes.labelsize"] = 13
        ax = sim.plot.bound(table, ax=plt.subplots(figsize=(5, 4))[1])
    assert {text.get_fontname() for text in texts(ax.figure)} == {"DejaVu Serif"}
    assert ax.xaxis.label.get_fontsize() == 13 and list(ax.figure.get_size_inches()) == [5, 4]


def test_an_unknown_venue_lists_the_known():
    with pytest.raises(ValueError, match="icml"), sim.plot.styled("ikml"):
        pass


def test_no_style_repeats(table):
    for looks in (
        [series_style(i) for i in range(300)],
        [grouped_style(i // 15, i % 15, 15) for i in range(300)],
    ):
        assert len({(look["color"], look["marker"]) for look in looks}) == 300
    many = pd.concat([table.assign(bound=table["bound"].astype(str) + str(i)) for i in range(12)])
    orders = [theory.Order(f"{i}/m") for i in range(1, 25)]
    for ax in (sim.plot.bound(many), sim.plot.gap(many), sim.plot.penalties(orders, m=100)):
        curves = [line for line in ax.lines if not line.get_label().startswith("_")]
        looks = {(line.get_color(), line.get_marker(), line.get_linestyle()) for line in curves}
        assert len(looks) == len(curves) >= 24
