"""Margin statistics, and the ranking of measures, against plain loops."""

import numpy as np
import pytest
from scipy import stats

import simulations as sim
import theory


def test_margin_statistics_are_those_of_the_sorted_margins():
    X, y = sim.GaussianPair(p=4).sample(30_000, seed=0)
    model = sim.AdaBoost(sim.Stumps(sim.Grid.from_ranges((-2, 2), 5)), n_rounds=9).fit(X, y)
    margins, found = np.sort(sim.margins(model, X, y)), sim.margin_statistics(model, X, y, k=7)
    np.testing.assert_allclose(found.iloc[:4], [margins[0], margins[6], margins.mean(), margins.var()])
    bound, size = theory.bound("emargin_finite"), model.vote_.capacity.log_size
    thetas = np.unique(margins[margins > 0.45]) - 1e-9
    losses = np.searchsorted(margins, thetas) / len(y)
    values = bound.value(margin_loss=losses, theta=thetas, m=len(y), log_class_size=size, delta=0.05)
    np.testing.assert_allclose(found.iloc[4:], [thetas[values.argmin()], losses[values.argmin()]], atol=1e-8)
    assert sim.margin_statistics(sim.AdaBoost().fit(X[:50], y[:50]), X[:50], y[:50]).iloc[4:].isna().all()


@pytest.fixture(scope="module")
def table():
    grid = {"n_rounds": [1, 3, 10, 30], "m": 20_000, "theta": "best", "replicates": 4, "test_size": 0}
    return sim.sweep(sim.GaussianPair(p=5), bounds=["sfbl_vc", "emargin_vc", "O(1)"], **grid)


@pytest.mark.parametrize(
    ("measure", "bound", "column", "sign"),
    [
        ("sfbl_vc", "sfbl_vc", "value", 1),
        ("mean_margin", "sfbl_vc", "mean_margin", -1),
        ("train_error", "sfbl_vc", "train_error", 1),
        ("rounds", "sfbl_vc", "n_rounds", -1),
        ("emargin", "emargin_vc", "theta_used", -1),
    ],
)
def test_a_measure_is_scored_in_each_replicate(table, measure, bound, column, sign):
    correlations, regrets = [], []
    for _, rows in table[table.bound == bound].groupby("replicate"):
        error, values = (rows.error_low + rows.error_high) / 2, sign * rows[column]
        correlations.append(stats.spearmanr(values, error).statistic)
        regrets.append(error[values == values.min()].mean() - error.min())
    ranking = sim.rank_measures(table, confidence=0.9)
    row = ranking.set_index("measure").loc[measure]
    np.testing.assert_allclose([row.correlation, row.regret], [np.mean(correlations), np.mean(regrets)])
    half = stats.t.ppf(0.95, 3) * stats.sem(regrets)
    assert row.regret_high == pytest.approx(np.mean(regrets) + half) and row.replicates == 4
    assert ranking.correlation.is_monotonic_decreasing


def test_a_constant_measure_picks_at_random(table):
    row = sim.rank_measures(table.assign(margin_variance=1.0)).set_index("measure").loc["margin_variance"]
    error = ((table.error_low + table.error_high) / 2).groupby(table.replicate)
    assert row.correlation == 0 and row.regret == pytest.approx((error.mean() - error.min()).mean())


def test_a_bound_with_a_statistics_name_is_ranked_apart_from_it(table):
    ranking = sim.rank_measures(table.replace({"bound": {"sfbl_vc": "kth_margin"}}))
    expected = sim.rank_measures(table).replace({"measure": {"sfbl_vc": "kth_margin (bound)"}})
    assert ranking.set_index("measure").sort_index().equals(expected.set_index("measure").sort_index())
    assert "conjectured" not in sim.to_latex(ranking)


def test_one_model_cannot_be_ranked(table):
    with pytest.raises(ValueError, match="two models or more"):
        sim.rank_measures(table[table.n_rounds == 3])
