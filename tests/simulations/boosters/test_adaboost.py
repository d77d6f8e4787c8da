import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

import simulations as sim
from simulations.base_classes.base import TrainingSet
from simulations.boosters.stagewise import Rule


def column(*values):
    return np.array(values, dtype=float)[:, None]


@st.composite
def fits(draw, algorithms=("discrete",)):
    rng, m = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(4, 80))
    grid = sim.Grid.from_ranges((-1, 1), 5)
    base = draw(st.sampled_from([sim.Stumps(), sim.Stumps(grid), sim.Intervals(3), sim.Intervals(10)]))
    X = rng.normal(size=(m, 1 if isinstance(base, sim.Intervals) else 3)).round(draw(st.sampled_from([1, 9])))
    y = np.where(X.sum(axis=1) + rng.normal(size=m) > 0, 1, -1)
    try:
        return sim.AdaBoost(base, 60, draw(st.sampled_from(algorithms))).fit(X, y), X, y
    except sim.NoVote:
        assume(False)


@given(fits(("discrete", "real")))
def test_the_mean_exponential_loss_is_the_product_of_the_normalizers(fit):
    model, X, y = fit
    stages = zip(model.staged_margins(X, y), np.cumsum(model.alphas_), strict=True)
    losses = [np.exp(-margins * total).mean() for margins, total in stages]
    assert losses == pytest.approx(np.cumprod(model.normalizers_), rel=1e-9, abs=0)


@given(fits())
def test_the_training_margin_theorem_holds_at_every_round_and_theta(fit):
    model, X, y = fit
    for t, margins in enumerate(model.staged_margins(X, y), 1):
        # The loss jumps only at a margin and the bound rises with θ, so these are all the θ that matter.
        thetas, errors = np.append(margins[(margins > 0) & (margins < 1)], 0)[:, None], model.errors_[:t]
        bound = np.prod(2 * np.sqrt(errors ** (1 - thetas) * (1 - errors) ** (1 + thetas)), axis=1)
        assert np.all(np.mean(margins <= thetas, axis=1) <= bound * (1 + 1e-9))


@given(fits(("discrete", "real")))
def test_a_rounds_weights_fall_exponentially_with_the_margin(fit):
    model, X, y = fit
    assume(model.stop_reason_ == "round limit")
    for t in (1, 7, 60):
        leads = model.vote_.after(t).margins(X, y) * model.alphas_[:t].sum()
        assert model.weights_after(t, X, y) == pytest.approx(softmax(-leads), rel=1e-8, abs=0)


def test_the_update():
    X, y = column(1, 2, 3, 4, 5), [1, 1, -1, -1, 1]
    model = sim.AdaBoost(n_rounds=1).fit(X, y)
    assert model.alphas_ == pytest.approx([np.log(2)])
    assert model.normalizers_ == pytest.approx([0.8])
    assert sim.margins(model, X, y).tolist() == [1, 1, 1, 1, -1]
    assert model.weights_after(0, X, y) == pytest.approx([0.2] * 5)
    assert model.weights_after(1, X, y) == pytest.approx([1 / 8] * 4 + [1 / 2])
    assert model.predict_proba(X)[0] == pytest.approx([0.2, 0.8])
    assert model.stop_reason_ == "round limit"


@pytest.mark.parametrize(("base", "rounds"), [(sim.Intervals(2), 5000), (sim.Stumps(), 100_000)])
def test_long_runs(base, rounds):
    # For each of these three points there is a stump that is wrong only there.
    model = sim.AdaBoost(base, rounds).fit(column(0, 1, 2), [1, -1, 1])
    assert model.errors_[:4] == pytest.approx([1 / 3, 1 / 4, 1 / 6, 1 / 5])
    assert model.errors_[-1] == pytest.approx((3 - np.sqrt(5)) / 4, abs=1e-12)
    assert sim.margins(model, column(0, 1, 2), [1, -1, 1]) == pytest.approx([1 / 3] * 3, abs=2e-4)


def test_100_000_rounds_keep_the_identity_when_most_weights_have_underflowed():
    X, y = sim.TwoNorm(p=6).sample(60, seed=0)
    model = sim.AdaBoost(n_rounds=100_000).fit(X, y)
    leads = sim.margins(model, X, y) * model.alphas_.sum()
    assert np.ptp(leads) > 2000
    assert logsumexp(-leads) - np.log(60) == pytest.approx(np.log(model.normalizers_).sum(), rel=1e-9)


def test_a_voter_wrong_only_on_an_underflowed_weight_is_not_perfect():
    sample = TrainingSet(column(0, 1, 2, 3), np.ones(4, int), 2, np.zeros(1, bool))
    rule, exact = sim.AdaBoost()._rule(sample, np.full(4, 0.25)), [mpmath.mpf(0.25)] * 4
    # Three rows take turns to be wrong, until the fourth has no weight that a float can hold.
    for wrong in [0, 1, 2] * 600 + [3] + [0, 1, 2] * 600 + [3]:
        assert wrong < 3 or (rule.weights[3] == 0 and exact[3] < mpmath.mpf("1e-330"))
        step, error = rule.step(np.where(np.arange(4) == wrong, -1.0, 1.0)), exact[wrong]
        assert (step.alpha, step.stop) == (
            pytest.approx(float(mpmath.log(1 / error - 1) / 2), rel=1e-9),
            None,
        )
        exact = [w / (2 * error if i == wrong else 2 * (1 - error)) for i, w in enumerate(exact)]
        exact = [w / sum(exact) for w in exact]


@pytest.mark.parametrize("light", [1e-190, 1e-300])
def test_a_weight_that_starts_tiny_and_sinks_further_is_not_lost(light):
    sample = TrainingSet(column(0, 1, 2, 3), np.ones(4, int), 2, np.zeros(1, bool))
    prior = np.array([1 / 3, 1 / 3, 1 / 3, light])
    exact, rule = [mpmath.mpf(weight) for weight in prior], sim.AdaBoost()._rule(sample, prior)
    for wrong in [0, 1, 2] * 200 + [3, 0, 1, 2]:
        odds = mpmath.fsum(exact[:wrong] + exact[wrong + 1 :]) / exact[wrong]
        step = rule.step(np.where(np.arange(4) == wrong, -1.0, 1.0))
        assert step.alpha == pytest.approx(float(mpmath.log(odds) / 2), rel=1e-10)
        exact[wrong] *= odds


def test_a_tiny_sample_weight_still_counts():
    model = sim.AdaBoost(n_rounds=2).fit(column(0, 1, 2), [-1, 1, -1], sample_weight=[1, 1e-300, 1e-200])
    assert model.errors_ == pytest.approx([1e-300, 0.5e-200], rel=1e-9, abs=0)
    assert model.stop_reason_ == "round limit"


@pytest.mark.parametrize("base", [sim.Stumps(), sim.Intervals(2)])
@pytest.mark.parametrize("algorithm", ["discrete", "real"])
def test_a_perfect_voter(base, algorithm):
    X, y = column(0, 1, 2, 3), [-1, -1, 1, 1]
    model = sim.AdaBoost(base, algorithm=algorithm).fit(X, y)
    assert (len(model.alphas_), model.stop_reason_) == (1, "perfect voter")
    assert sim.margins(model, X, y).tolist() == [1] * 4


def test_a_later_perfect_voter_takes_all_the_weight_and_the_stages_remain():
    # The greedy tree's first split is the wrong one until the weights move.
    rng = np.random.default_rng(0)
    X = rng.random((40, 2))
    y = np.where((X[:, 0] > 0.5) ^ (X[:, 1] > 0.5), 1, -1)
    model = sim.AdaBoost(sim.Trees(max_leaves=4), 500).fit(X, y)
    assert model.stop_reason_ == "perfect voter"
    assert sim.margins(model, X, y).tolist() == [1] * 40
    assert model.staged_errors(X, y)[0] == pytest.approx(model.errors_[0])
    assert model.errors_[0] > 0


@pytest.mark.parametrize("algorithm", ["discrete", "real"])
def test_no_useful_voter(algorithm):
    with pytest.raises(sim.NoVote, match=r"no useful voter.*stumps") as refusal:
        sim.AdaBoost(algorithm=algorithm).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, -1, -1, 1])
    assert pickle.loads(pickle.dumps(refusal.value)).cause == "no useful voter"


def test_a_useless_later_voter_is_left_out():
    model = sim.AdaBoost().fit(column(1, 1, 1), [1, 1, -1])
    assert (len(model.vote_.voters), model.stop_reason_) == (1, "no useful voter")


@pytest.mark.parametrize("algorithm", ["SAMME", "M1"])
def test_many_classes_follow_the_textbook(algorithm):
    rng = np.random.default_rng(3)
    y = rng.choice(3, 90, p=[0.45, 0.45, 0.1])
    X = 3 * np.eye(3)[y] + rng.normal(size=(90, 3))
    model, weights = sim.AdaBoost(None, 25, algorithm).fit(X, y), np.full(90, 1 / 90)
    assert len(model.alphas_) > 3
    for t, alpha in enumerate(model.alphas_):
        shares = np.zeros((90, 3))
        model.vote_.voters[t : t + 1].add_scores(X, np.ones(1), shares)
        wrong = shares.argmax(axis=1) != y
        error = weights @ wrong
        assert 2 * alpha == pytest.approx(np.log((1 - error) / error * (2 if algorithm == "SAMME" else 1)))
        weights = weights * np.exp(np.where(wrong, alpha, -alpha))
        assert weights.sum() == pytest.approx(model.normalizers_[t])
        weights /= weights.sum()


def test_m1_needs_an_error_below_a_half_and_samme_does_not():
    X, y = column(*range(5)), list("abcde")
    assert sim.AdaBoost(algorithm="SAMME").fit(X, y).predict(X).tolist() == y
    with pytest.raises(sim.NoVote, match=r"error 0\.6"):
        sim.AdaBoost(algorithm="M1").fit(X, y)


def test_the_compiled_and_the_shared_loop_agree(monkeypatch):
    X, y = sim.load("vehicle")
    X = pd.DataFrame(np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)).astype(
        {4: "category"}
    )
    compiled = [sim.AdaBoost(n_rounds=300).fit(X, labels) for labels in (y, y == y[0])]
    monkeypatch.setattr("simulations.boosters.adaboost._DiscreteRule.run", Rule.run)
    for model, labels in zip(compiled, (y, y == y[0]), strict=True):
        shared = sim.AdaBoost(n_rounds=300).fit(X, labels)
        assert np.array_equal(shared.vote_.voters.stumps, model.vote_.voters.stumps)
        assert np.array_equal(shared.alphas_, model.alphas_)


def test_weights_are_replayed_only_on_the_training_sample():
    X, y = sim.TwoNorm(p=20).sample(40, seed=0)
    weights = np.arange(40) % 3
    model = sim.AdaBoost(n_rounds=5).fit(X, y, weights)
    assert np.array_equal(model.weights_after(5, X, y, weights) == 0, weights == 0)
    with pytest.raises(ValueError, match="that fit was given"):
        model.weights_after(5, X, y)
    with pytest.raises(ValueError, match="from 0 to 5"):
        model.weights_after(6, X, y, weights)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"algorithm": "samme"}, "Did you mean 'SAMME'"),
        ({"algorithm": "real"}, "Only binary"),
        ({"base": "stumps"}, "base class"),
    ],
)
def test_bad_parameters_are_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        sim.AdaBoost(**parameters).fit(column(0, 1, 2), [0, 1, 2])


def test_a_long_fit_may_be_cut_into_calls(monkeypatch):
    X, y = sim.TwoNorm(p=3).sample(100, seed=0)
    whole = sim.AdaBoost(n_rounds=50).fit(X, y)
    monkeypatch.setattr("simulations.boosters.adaboost._WORK_A_CALL", 3000)
    assert np.array_equal(sim.AdaBoost(n_rounds=50).fit(X, y).alphas_, whole.alphas_)
    assert sim.AdaBoost().fit(column(0, 1), [0, 1]).stop_reason_ == "perfect voter"
