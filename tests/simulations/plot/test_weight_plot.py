import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier

import simulations as sim

X, y = sim.TwoNorm(p=5, noise=0.05).sample(300, 0)


def curves(ax):
    return [line for line in ax.lines if not line.get_label().startswith("_")]


@pytest.mark.parametrize(
    "model",
    [
        sim.AdaBoost(),
        sim.AdaBoost(algorithm="real"),
        sim.LogitBoost(),
        sim.BrownBoost(),
        sim.ArcGV(),
        sim.LossBoost(loss="1/(1 + exp(2u))^2"),
    ],
    ids=repr,
)
def test_the_boosters_weights_lie_on_the_symbolic_curve(model):
    prior = np.arange(300) % 3
    ax = sim.plot.weights(model.set_params(n_rounds=20).fit(X, y, prior), X, y, 12, prior)
    margins, weights = np.asarray(ax.collections[0].get_offsets()).T
    assert len(margins) == 200 and len(curves(ax)) == 1 + isinstance(model, sim.LogitBoost)
    assert np.interp(margins, *curves(ax)[0].get_data()) == pytest.approx(weights, rel=0.01, abs=1e-4)


def test_a_long_run_keeps_its_curve_and_a_large_sample_is_thinned():
    easy = sim.TwoNorm().sample(30, 0)
    ax = sim.plot.weights(sim.AdaBoost(n_rounds=6000).fit(*easy), *easy)
    assert np.isfinite(curves(ax)[0].get_ydata()).all()
    large = sim.TwoNorm(p=2).sample(20_000, 0)
    ax = sim.plot.weights(sim.AdaBoost(n_rounds=5).fit(*large), *large)
    assert len(ax.collections[0].get_offsets()) <= 2200


def test_lpboost_has_weights_but_no_curve():
    ax = sim.plot.weights(sim.LPBoost(n_rounds=30, nu=0.2).fit(X, y), X, y)
    assert not curves(ax) and ax.collections[0].get_offsets()[:, 1].max() == pytest.approx(5)


def test_other_models_are_refused():
    with pytest.raises(ValueError, match="own boosters"):
        sim.plot.weights(AdaBoostClassifier(), X, y)
    with pytest.raises(ValueError, match="not fitted"):
        sim.plot.weights(sim.AdaBoost(), X, y)
