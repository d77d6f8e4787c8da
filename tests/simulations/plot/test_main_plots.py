from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import simulations as sim
import theory


@pytest.fixture(scope="module")
def table():
    bound = theory.bound("sfbl_vc")
    grid = {"d": [2, 8], "m": [300, 3000], "theta": [0.1, 0.4], "delta": [0.01, 0.05]}
    return sim.sweep("stripes", sim.AdaBoost(n_rounds=10), bounds=[bound, bound.order], replicates=3, **grid)


def curves(ax):
    return {line.get_label(): line.get_ydata() for line in ax.lines}


@pytest.mark.parametrize("x", ["theta", "m", "d", "delta"])
def test_each_curve_is_the_median_of_the_rows_it_stands_for(table, x):
    fixed = {
        name: value for name, value in {"theta": 0.4, "m": 300, "d": 8, "delta": 0.01}.items() if name != x
    }
    ax = sim.plot.bound(table, x=x, **fixed)
    rows = table.query(" and ".join(f"{name} == {value}" for name, value in fixed.items()))
    medians = rows.query("kind == 'certificate'").groupby(x)[["value", "test_error"]].median()
    np.testing.assert_allclose(curves(ax)["sfbl_vc (proved)"], medians["value"])
    np.testing.assert_allclose(curves(ax)["test error"], medians["test_error"])
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert "O(sfbl_vc) (order, not a certificate)" in legend and "vacuous (≥ 1)" in legend


def test_without_a_theta_each_point_takes_its_best(table):
    rows = table.query("kind == 'certificate' and d == 8 and delta == 0.05")
    best = rows.groupby(["m", "theta"])["value"].median().groupby("m").min()
    np.testing.assert_allclose(curves(sim.plot.bound(table, x="m", d=8))["sfbl_vc (proved)"], best)


def test_violations_and_infinite_bounds_are_not_hidden(table):
    ax = sim.plot.bound(table.assign(status="violated", value=np.inf), x="m")
    assert len(curves(ax)["sfbl_vc (proved)"]) == 2
    assert "violated in a replicate" in ax.get_legend_handles_labels()[1]


@pytest.mark.parametrize(
    ("options", "message"), [({"x": "thta"}, "theta"), ({"m": 7}, "no m = 7"), ({"n": 1}, "setting")]
)
def test_bad_choices_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        sim.plot.bound(table, **options)


def test_plots_by_round_show_the_votes_own_margins_and_leave_the_users_style_alone():
    before = dict(plt.rcParams)
    (X, y), (X_test, y_test) = (sim.TwoNorm().sample(200, seed=seed) for seed in (0, 1))
    model = sim.AdaBoost(n_rounds=30).fit(X, y)
    last = sim.plot.margin_cdf(model, X, y).lines[1]
    assert last.get_label() == "30 rounds"
    np.testing.assert_allclose(
        last.get_ydata(), (sim.margins(model, X, y) <= last.get_xdata()[:, None] + 1e-12).mean(1)
    )
    errors = curves(sim.plot.error_by_round(model, X, y, X_test, y_test))
    assert errors["training error"][0] == pytest.approx(model.errors_[0])
    assert errors["test error"][-1] == pytest.approx(1 - model.score(X_test, y_test))
    assert dict(plt.rcParams) == before


def test_penalties_are_drawn_at_the_numbers_given():
    curve, dot = sim.plot.penalties(["sfbl_vc"], m=10**6, d=7, theta=0.5, delta=0.05).lines
    assert dot.get_ydata()[0] == pytest.approx(0.135711, abs=1e-6)
    assert (np.diff(curve.get_ydata()) < 0).all()


def words(ax):
    """What a reader sees, once the figure has been drawn."""
    ax.figure.canvas.draw()
    texts = [*ax.get_legend().get_texts(), *ax.get_yticklabels()]
    return [text.get_text().replace(r"\$", "$").lstrip("\u200b") for text in texts]


@pytest.mark.parametrize("rows", [300, 6000])
def test_tiny_margins_fill_the_axis_with_their_own_cdf(rows):
    lightgbm = pytest.importorskip("lightgbm")
    X, y = (part[:rows] for part in sim.load("letter"))
    model = lightgbm.LGBMClassifier(n_estimators=4, verbose=-1, n_jobs=1).fit(X, y)
    margins = np.sort(sim.margins(model, X, y))
    ax = sim.plot.margin_cdf(model, X, y)
    steps, shares = ax.lines[0].get_data()
    drawn = shares[np.searchsorted(steps, margins, side="right") - 1]
    assert np.abs(drawn - np.searchsorted(margins, margins, side="right") / rows).max() < 1 / 2000
    left, right = ax.get_xlim()
    assert left < margins[0] and margins[-1] < right < left + 1.1 * np.ptp([0, *margins]) < 0.5


def test_penalties_take_names_bounds_and_orders_alike():
    order = 3 * theory.Order("sqrt(d/m)")
    ax = sim.plot.penalties(["sfbl_vc", theory.bound("sfbl_vc"), order], m=1e6, d=4, theta=0.5, delta=0.05)
    named, _, given, _, curve, dot = ax.lines
    assert np.array_equal(named.get_ydata(), given.get_ydata())
    assert curve.get_ydata() == pytest.approx(6 / np.sqrt(curve.get_xdata()))
    assert dot.get_ydata()[0] == pytest.approx(0.006) and "not a certificate" in curve.get_label()


def test_a_penalty_stops_where_its_conditions_fail():
    curve, _ = sim.plot.penalties(theory.Order("d/m", where="m >= 1000 d"), m=1e4, d=4).lines
    assert np.array_equal(np.isnan(curve.get_ydata()), curve.get_xdata() < 4000)


@pytest.mark.parametrize("name", [r"$\oops$ and $5", "_mine"])
def test_a_users_bound_is_shown_by_its_name_and_as_a_conjecture(name):
    mine = replace(theory.bound("sfbl_vc"), name=name)
    X, y = sim.TwoNorm(p=2).sample(200, seed=0)
    model = sim.AdaBoost(n_rounds=3).fit(X, y)
    table = pd.DataFrame({"m": [10, 100], "bound": name, "value": 0.9, "error_low": 0.1, "error_high": 0.1})
    for ax in (
        sim.plot.penalties(mine, m=1e6, d=7, theta=0.5, delta=0.05),
        sim.plot.certificate(sim.certify(model, X, y, bounds=[mine]))[1],
        sim.plot.tightness(table),
    ):
        assert any(text.startswith(f"{name} (conjectured)") for text in words(ax))
    assert f"{name} training error" in words(sim.plot.error_by_round(model, X, y, label=name))


def test_a_conjecture_under_a_theorems_name_is_still_marked():
    columns = {"m": [10, 100], "bound": "sfbl_vc", "value": 0.9, "error_low": 0.1, "error_high": 0.1}
    for kind, label in ("certificate", "sfbl_vc:"), ("conjecture", "sfbl_vc (conjectured):"):
        assert words(sim.plot.tightness(pd.DataFrame(columns | {"kind": kind})))[0].startswith(label)


def test_the_error_of_guessing_stands_beside_the_bounds():
    X, y = np.arange(200.0)[:, None], np.arange(200) < 14
    report = sim.certify(sim.AdaBoost(n_rounds=3).fit(X, y), X, y, bounds="sfbl_vc")
    (guess,) = sim.plot.certificate(report)[1].lines
    assert guess.get_label() == "always guessing one label" and guess.get_xdata()[0] == pytest.approx(0.07)
    columns = {"m": [10, 100], "bound": "sfbl_vc", "value": 0.9, "error_low": 0.1, "error_high": 0.1}
    ax = sim.plot.tightness(pd.DataFrame(columns | {"guess_error": [0.02, 0.01]}))
    assert list(curves(ax)["always guessing one label"]) == [0.02, 0.01] and ax.get_ylim()[0] < 0.01


def test_every_point_shows_when_d_varies_with_p():
    laws = [sim.TwoNorm(p=p, noise=noise) for p in (3, 19, 20) for noise in (0, 0.1)]
    table = sim.sweep(laws, sim.AdaBoost(n_rounds=3), m=100, theta=0.1, replicates=1, test_size=0)
    expected = table[table.noise == 0.1]
    assert expected.d.nunique() == 2
    ax = sim.plot.bound(table, x="d", noise=0.1)
    np.testing.assert_allclose(np.sort(curves(ax)["sfbl_vc (proved)"]), np.sort(expected.value))


@pytest.fixture(scope="module")
def varied():
    laws, boosters = [sim.TwoNorm(p=3, noise=noise) for noise in (0, 0.1, 0.2)], ["adaboost", "logitboost"]
    return sim.sweep(
        laws, boosters, n_rounds=[1, 10, 100], m=[50, 200], theta=0.01, replicates=3, test_size=0
    )


@pytest.mark.parametrize(
    ("x", "hue", "fixed", "line", "rows"),
    [
        ("n_rounds", "noise", {"booster": "AdaBoost()"}, "noise = 0.1", "noise == 0.1 and ours"),
        ("noise", "n_rounds", {"booster": "AdaBoost()"}, "n_rounds = 10", "n_rounds == 10 and ours"),
        ("n_rounds", "booster", {"noise": 0.2}, "LogitBoost", "noise == 0.2 and not ours"),
    ],
)
def test_any_parameter_can_be_the_axis_or_the_hue(varied, x, hue, fixed, line, rows):
    drawn = curves(sim.plot.bound(varied, x=x, hue=hue, m=200, **fixed))
    own = varied.assign(ours=varied.booster.str.startswith("Ada")).query(f"m == 200 and {rows}")
    np.testing.assert_allclose(drawn[f"sfbl_vc (proved), {line}"], own.groupby(x).value.median())
    assert sum(label.startswith("true error") for label in drawn) == (2 if hue == "booster" else 3)


def test_the_gap_is_drawn_with_its_slope_and_against_delta_as_a_quantile():
    hard, deltas = sim.HadamardBlocks(4, 4), [0.5, 0.1, 0.001]
    table = sim.sweep(
        hard, sim.InstanceAdversary(), m=[1e4, 1e8], theta=0.4, delta=deltas, bounds="O(1/m)", replicates=50
    )
    gaps = (table.error_low - table.margin_loss)[table.delta == 0.1].groupby(table.m)
    (label, values), (term, _) = [
        entry for entry in curves(sim.plot.gap(table)).items() if entry[0][0] != "_"
    ]
    np.testing.assert_allclose(values, gaps.median())
    assert label.startswith(("gap: slope −0.5", "gap: slope −0.49")) and term.endswith("slope −1.00")
    quantiles = sim.plot.gap(table, x="delta", m=1e4).lines[0].get_ydata()
    np.testing.assert_allclose(quantiles, np.sort(gaps.get_group(10**4))[[44, 24]])
