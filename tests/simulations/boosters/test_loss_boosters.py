"""LogitBoost, BrownBoost and LossBoost against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import erfc, erfinv, expit, logsumexp, softmax
from sklearn.tree import DecisionTreeRegressor

import simulations as sim
from simulations.base_classes.base import TrainingSet
from simulations.boosters.logitboost import NewtonRule

seeds = st.integers(0, 10**6)


def leads_by_round(model, X, y):
    totals = np.cumsum(np.abs(model.alphas_))
    return [
        np.zeros(len(y)),
        *(u * total for u, total in zip(model.staged_margins(X, y), totals, strict=True)),
    ]


def newton_rule(margins, clip):
    m = len(margins)
    sample = TrainingSet(np.zeros((m, 1)), np.zeros(m, dtype=np.int64), 2, np.zeros(1, dtype=bool))
    rule = NewtonRule(sample, np.full(m, 1 / m), clip)
    rule.margins[:] = margins
    rule.margins[-1] -= 1  # The step puts it back, and sets the weights.
    rule.step(np.array([0.0] * (m - 1) + [-2.0]))
    return rule


@pytest.mark.parametrize("clip", [None, 2.5, 4])
def test_logitboost_is_the_textbook_algorithm(clip):
    X, y = sim.TwoNorm(p=4, noise=0.1).sample(200, 0)
    X = X.astype(np.float32).astype(float)  # scikit-learn's trees read single precision.
    model, F = sim.LogitBoost(n_rounds=25, clip=clip).fit(X, y), np.zeros(200)
    for _ in range(25):
        p = expit(2 * F)
        response = np.clip(((y > 0) - p) / (p * (1 - p)), -(clip or np.inf), clip or np.inf)
        F += DecisionTreeRegressor(max_depth=1).fit(X, response, p * (1 - p)).predict(X) / 2
    assert model.predict_proba(X)[:, 1] == pytest.approx(expit(2 * F), abs=1e-9)
    newton = expit(2 * F) * expit(-2 * F)
    assert model.weights_after(25, X, y) == pytest.approx(newton / newton.sum(), rel=1e-8)
    assert model.normalizers_.prod() * np.log(2) == pytest.approx(np.logaddexp(0, -2 * y * F).mean())


def test_logitboosts_tails_keep_their_weight():
    rule = newton_rule([0, -20], np.inf)  # F = 20 on a negative label.
    assert rule.weights[1] / rule.weights[0] / 4 == pytest.approx(4.24835e-18, rel=1e-5, abs=0)
    assert rule.response[1] == pytest.approx(-(1 + np.exp(40)))


@pytest.mark.parametrize("clip", [4, np.inf])
def test_logitboost_survives_extreme_leads(clip):
    rule = newton_rule([-1000, 0, 1000], clip)
    assert np.isfinite(rule.response).all() and rule.weights[1] == pytest.approx(1)
    assert np.exp(rule.log_loss) == pytest.approx((2000 + np.log(2)) / 3)
    pull = abs(rule.weights * rule.response)
    assert pull[0] / pull[1] == pytest.approx(2 if clip == np.inf else 0)
    far = newton_rule([1000, 1001], clip)
    assert far.weights[0] / far.weights[1] == pytest.approx(np.exp(2))
    assert far.log_loss == pytest.approx(-2000 + np.log((1 + np.exp(-2)) / 2), abs=1e-9)


@pytest.mark.parametrize("clip", [4, None])
def test_a_long_run_of_logitboost_stays_finite(clip):
    X, y = sim.TwoNorm(p=3).sample(40, 0)
    model = sim.LogitBoost(n_rounds=10_000, clip=clip).fit(X, y)
    assert np.isfinite(model.alphas_).all() and np.isfinite(model.normalizers_).all()
    assert sim.margins(model, X, y).min() > 0


@given(seeds, st.sampled_from([1e-6, 0.01, 0.1, 0.3, 0.7]), st.sampled_from([0, 0.2]), st.integers(8, 700))
def test_brownboost_solves_both_equations_every_round(seed, target, noise, m):
    X, y = sim.TwoNorm(p=3, noise=noise).sample(m, seed)
    y[:2] = -1, 1
    prior = np.random.default_rng(seed).dirichlet(np.full(m, 5.0))
    model = sim.BrownBoost(n_rounds=25, target_error=target).fit(X, y, prior)
    c, margins = erfinv(1 - target) ** 2, leads_by_round(model, X, y)
    assert model.total_time_ == pytest.approx(c) and np.all(np.diff([c + 1e-9, *model.times_left_]) < 0)
    for t, left in enumerate(model.times_left_, 1):
        z = (margins[t] + left) / np.sqrt(c)
        assert prior @ erfc(z) == pytest.approx(target, rel=1e-9)
        weights = prior * np.exp(-(z**2))
        edge = weights @ np.sign(margins[t] - margins[t - 1]) / weights.sum()
        assert abs(edge) < 1e-9 if left > 0 else edge > -1e-9
    assert (model.time_left_ == 0) == (model.stop_reason_ == "clock ran out")
    assert model.time_left_ > 0 or prior @ (margins[-1] <= 0) <= target


@pytest.mark.parametrize("target", [0.02, 0.3])
def test_brownboosts_step_is_where_freunds_differential_equation_ends(target):
    X, y = sim.TwoNorm(p=2).sample(300, 1)
    model = sim.BrownBoost(n_rounds=4, target_error=target).fit(X, y)
    margins, times = leads_by_round(model, X, y), [model.total_time_, *model.times_left_]
    for t, alpha in enumerate(model.alphas_):

        def edge(a, spent, t=t):
            right = np.sign(margins[t + 1] - margins[t])
            weights = np.exp(-((margins[t] + a * right + times[t] - spent[0]) ** 2) / times[0])
            return weights @ right / weights.sum()

        def end(a, spent, t=t):
            return min(edge(a, spent), times[t] - spent[0])

        end.terminal = True
        path = solve_ivp(lambda a, spent: [edge(a, spent)], [0, 50], [0], events=end, rtol=1e-10, atol=1e-12)
        assert (path.t[-1], path.y[0, -1]) == pytest.approx((alpha, times[t] - times[t + 1]), abs=1e-7)


def test_brownboost_says_when_its_clock_does_not_run_out():
    X, y = sim.LongServedio().sample(500, 0)
    short, stuck = (sim.BrownBoost(n_rounds=n, target_error=0.01).fit(X, y) for n in (5, 5000))
    assert (short.stop_reason_, stuck.stop_reason_) == ("round limit", "no useful voter")
    assert short.time_left_ > stuck.time_left_ > 0


def test_brownboost_ends_when_giving_up_uses_all_its_potential():
    """One row in ten cannot be won, and given up it has exactly the potential 0.2."""
    X, y = np.array([[0.0]] * 5 + [[1.0]] * 5), np.array([-1] * 5 + [1] * 4 + [-1])
    model = sim.BrownBoost(target_error=0.2).fit(X, y)
    assert np.isfinite(model.alphas_).all() and model.score(X, y) == 0.9


@given(seeds)
def test_the_exponential_loss_gives_adaboost(seed):
    X, y = sim.ThreeNorm(p=3).sample(80, seed)
    ours = sim.LossBoost(n_rounds=10, loss="exp(-u)").fit(X, y)
    textbook = sim.AdaBoost(n_rounds=10).fit(X, y)
    assert ours.alphas_ == pytest.approx(textbook.alphas_) and ours.normalizers_ == pytest.approx(
        textbook.normalizers_
    )


@pytest.mark.parametrize(
    "loss", ["logistic", "1/(1 + exp(2u))^2", "max(0, 1 - u)^2", "1 - tanh(u + 1)", "erfc(u + 1)"]
)
def test_a_users_loss_falls_every_round_and_sets_the_weights(loss):
    X, y = sim.TwoNorm(p=5, noise=0.1).sample(300, 0)
    model = sim.LossBoost(n_rounds=30, loss=loss, max_step=0.3).fit(X, y)
    phi, margins = model.loss_after(0), leads_by_round(model, X, y)
    assert np.all(np.diff([phi.at(each).mean() for each in margins]) < 0) and model.score(X, y) > 0.8
    assert model.weights_after(3, X, y) == pytest.approx(
        phi.weight_at(margins[3]) / phi.weight_at(margins[3]).sum()
    )


@pytest.mark.parametrize("loss", ["logistic", "1/(1 + exp(2u))^2", "max(0, 1 - u)^2"])
@pytest.mark.parametrize("m", [200, 30_000])
def test_each_step_ends_where_the_loss_first_stops_falling(loss, m):
    X, y = sim.TwoNorm(p=3, noise=0.1).sample(m, 0)
    model = sim.LossBoost(n_rounds=8, loss=loss).fit(X, y)
    phi, margins = model.loss_after(0), leads_by_round(model, X, y)
    for t, normalizer in enumerate(model.normalizers_):
        start, step = margins[t], margins[t + 1] - margins[t]
        descents = np.array([step @ phi.weight_at(start + share * step) for share in np.linspace(0, 1, 9)])
        assert descents[:-1].min() > 0 and abs(descents[-1]) < 1e-8 * descents[0]
        assert normalizer == pytest.approx(phi.at(start + step).mean() / phi.at(start).mean())


def test_an_overflow_inside_a_loss_or_its_weight_changes_nothing():
    # The linear term carries the margins to ±1000, where the formula meets ln(∞) and its slope ∞/∞.
    X, y = sim.TwoNorm(p=3).sample(40, 0)
    model = sim.LossBoost(n_rounds=3, loss="ln(1 + exp(-u) + exp(-2u)) - 5u", max_step=1000).fit(X, y)
    margins = np.array(leads_by_round(model, X, y))
    terms = np.array([0 * margins, -margins, -2 * margins])
    losses = np.mean(logsumexp(terms, axis=0) - 5 * margins, axis=1)
    slopes = 5 + np.tensordot([0, 1, 2], softmax(terms, axis=0), 1)
    assert len(model.alphas_) == 3 and margins.min() <= -1000
    assert model.normalizers_ == pytest.approx(losses[1:] / losses[:-1], rel=1e-9)
    assert np.array(list(model.staged_weights(X, y))) == pytest.approx(slopes / slopes.sum(axis=1)[:, None])


@pytest.mark.parametrize("loss", ["max(0, 1 - u)", "erfc(u)"])
def test_a_corner_or_an_even_weight_ends_the_descent(loss):
    model = sim.LossBoost(loss=loss, max_step=0.3).fit(*sim.TwoNorm(p=5, noise=0.1).sample(300, 0))
    assert model.stop_reason_ == "no descent" and np.all(model.normalizers_ < 1)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (sim.LogitBoost(clip=1), "clip"),
        (sim.BrownBoost(target_error=0), "target_error"),
        (sim.LossBoost(loss="(1 - u)^2"), "flatten the loss"),
        (sim.LossBoost(loss="max(0, -1 - u)"), "flat at the margin"),
        (sim.LossBoost(loss="brownboost"), "numbers for c and s"),
        (sim.LossBoost(max_step=np.nan), "max_step"),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(*sim.TwoNorm(p=5).sample(300, 0))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 10))])
def test_label_noise_defeats_convex_boosters_but_not_those_that_give_up(seed):
    X, y = sim.LongServedio(noise=0.1).sample(4000, seed)

    def clean_error(model):
        return sim.true_error(model.fit(X, y), sim.LongServedio(noise=0)).high

    assert min(clean_error(sim.AdaBoost()), clean_error(sim.LogitBoost(clip=None))) > 0.2
    assert clean_error(sim.BrownBoost(target_error=0.15)) > 0.2
    assert max(clean_error(sim.LogitBoost(clip=4)), clean_error(sim.BrownBoost(target_error=0.3))) < 0.05
