from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import simulations as sim
from simulations.trials.registry import BOOSTERS

MODELS = {name: kind(n_rounds=30, random_state=0) for name, kind in BOOSTERS.items()}
MODELS["real adaboost"] = sim.AdaBoost(n_rounds=30, algorithm="real")

X, Y = sim.TwoNorm(p=3).sample(80, seed=0)


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def skip_without_a_code(model, base):
    if isinstance(model, sim.CompactBoost) and isinstance(base, sim.Intervals):
        pytest.skip("CompactBoost has no code for intervals")


def test_scikit_learns_checks(model):
    check, expected = "check_sample_weight_equivalence_on_dense_data", {}
    if isinstance(model, sim.Bagging):
        expected[check] = "it shuffles the rows, which changes the draws"
    elif sklearn.__version__.startswith("1.6."):
        expected[check] = "this release gives the two fits different two-class labels"
    check_estimator(model, expected_failed_checks=expected, on_skip=None)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (2.0, 7.0), (1, "other")])
def test_labels_of_any_type_give_the_same_vote(model, labels):
    y = pd.Series(labels).to_numpy()[(Y > 0).astype(int)]
    expected = sim.margins(clone(model).fit(X, Y), X, Y)
    assert np.array_equal(sim.margins(model.fit(X, y), X, y), expected)
    assert set(model.predict(X)) == set(labels)


def test_a_data_frame_may_hold_text_and_gaps(model):
    frame = pd.DataFrame({"size": np.where(Y > 0, X[:, 0], np.nan), "kind": np.where(X[:, 1] > 0, "a", "b")})
    assert model.fit(frame, Y).score(frame, Y) == 1
    assert model.feature_names_in_.tolist() == ["size", "kind"]
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame[["kind", "size"]])


def test_each_stage_is_the_vote_as_it_stood(model):
    vote = model.fit(X, Y).vote_
    if vote.unstaged_reason:
        with pytest.raises(ValueError, match="no stages"):
            next(model.staged_predict(X))
        return
    stages = [vote.after(t + 1) for t in range(vote.n_rounds)]
    scores = np.array([stage.scores(X) for stage in stages])
    assert np.array(list(model.staged_decision_function(X))) == pytest.approx(scores)
    assert np.array(list(model.staged_margins(X, Y))) == pytest.approx(Y * scores)
    assert model.staged_errors(X, Y) == pytest.approx(np.mean(Y * scores <= 0, axis=1))
    assert list(model.staged_score(X, Y)) == pytest.approx([np.mean(each.predict(X) == Y) for each in stages])


def test_a_fit_leaves_its_arguments_alone(model):
    base, features, weights = sim.Stumps(), X.copy(), np.ones(len(Y))
    features.flags.writeable = weights.flags.writeable = False
    assert model.set_params(base=base).fit(features, Y, weights).vote_.base is not base


def test_a_legacy_random_state_seeds_a_fit():
    first, second = (
        sim.Bagging(n_rounds=5, random_state=np.random.RandomState(1)).fit(X, Y) for _ in range(2)
    )
    assert np.array_equal(first.errors_, second.errors_)


def test_one_class_is_no_vote(model):
    with pytest.raises(sim.NoVote) as refusal:
        model.fit(X, Y, sample_weight=Y > 0)
    assert refusal.value.cause == "one class"


@pytest.mark.parametrize(
    ("rounds", "arguments", "cause"),
    [
        (0, (X, Y), "n_rounds"),
        (5, (X, Y[1:]), "80 rows but y has 79"),
        (5, (np.where(X > 2, np.inf, X), Y), "infinity"),
        (5, (X, np.where(Y > 0, "a", None)), "missing label"),
        (5, (X, X[:, 0]), "continuous"),
        (5, (X, Y, Y), "not negative"),
    ],
)
def test_bad_input_is_named(model, rounds, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        model.set_params(n_rounds=rounds).fit(*arguments)


@pytest.mark.parametrize("base", [sim.Stumps(), sim.Trees(max_leaves=3), sim.Intervals(4)], ids=repr)
@pytest.mark.parametrize("copies", [np.full(40, 2), np.resize([2, 3, 0, 7], 40)], ids=["twice", "uneven"])
def test_a_weight_acts_as_that_many_copies(model, base, copies):
    skip_without_a_code(model, base)
    x, y = X[:40, :1], Y[:40]
    model.set_params(base=base)
    if isinstance(model, sim.AdaBoostStar):
        model.set_params(n_rounds=1000, nu=0.5)
    if isinstance(model, sim.LPBoost):
        model.set_params(n_rounds=1000, nu=0.7)
    if isinstance(model, sim.BrownBoost):  # A voter with an error of half the target is ill-conditioned.
        model.set_params(target_error=0.13)
    weighted, repeated = clone(model).fit(x, y, copies), model.fit(x.repeat(copies, 0), y.repeat(copies))
    assert weighted.stop_reason_ == repeated.stop_reason_
    if isinstance(model, sim.LPBoost):  # The optimum may be reached by several votes.
        assert weighted.objective_ == pytest.approx(repeated.objective_, abs=1e-6)
    else:
        assert weighted.alphas_ == pytest.approx(repeated.alphas_, abs=1e-6)
        if not isinstance(base, sim.Intervals):  # There round-off picks among voters of equal error.
            assert weighted.decision_function(x) == pytest.approx(repeated.decision_function(x), abs=1e-6)


def assert_same_fit(stage, separate, features):
    assert type(stage) is type(separate) and repr(stage) == repr(separate)
    assert vars(stage).keys() == vars(separate).keys()
    for name, value in vars(separate).items():
        if isinstance(value, np.ndarray | float | int | str):
            assert np.array_equal(getattr(stage, name), value), name
    assert stage.vote_.capacity == separate.vote_.capacity and stage.vote_.n_rounds == separate.vote_.n_rounds
    assert np.array_equal(stage.decision_function(features), separate.decision_function(features))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("base", [None, sim.Trees(max_leaves=4), sim.Intervals(5)], ids=repr)
def test_stages_equal_separate_fits(model, base):
    skip_without_a_code(model, base)
    features, counts = X[:, :1] if isinstance(base, sim.Intervals) else X, [1, 2, 7, 25]
    if isinstance(model, sim.LPBoost):
        model.set_params(nu=0.8)
    stages = list(model.set_params(base=base).stages(features, Y, counts))
    assert not hasattr(model, "vote_")
    for count, stage in zip(counts, stages, strict=True):
        assert_same_fit(stage, clone(model).set_params(n_rounds=count).fit(features, Y), features + 0.01)


@pytest.mark.parametrize(
    ("early", "reason"),
    [
        (sim.AdaBoostStar(nu=0.6), "within nu of the optimum"),
        (sim.BrownBoost(target_error=0.4), "clock ran out"),
        (sim.AdaBoost(sim.Trees(max_depth=5)), "perfect voter"),
        (sim.AdaBoost(sim.Intervals(1)), "no useful voter"),
    ],
    ids=repr,
)
def test_stages_agree_around_an_early_stop(early, reason):
    features, labels = (X[:75, :1], Y[:75]) if isinstance(early.base, sim.Intervals) else (X, Y)
    whole = clone(early).fit(features, labels)
    assert whole.stop_reason_ == reason
    counts = range(max(whole.vote_.n_rounds - 1, 1), whole.vote_.n_rounds + 3)
    for count, stage in zip(counts, early.stages(features, labels, counts), strict=True):
        assert_same_fit(stage, clone(early).set_params(n_rounds=count).fit(features, labels), features)


def test_stages_of_a_base_class_that_draws_equal_separate_fits():
    booster = sim.Bagging(sim.Estimators(ExtraTreeClassifier(max_depth=2)), random_state=3)
    for count, stage in zip([2, 5], booster.stages(X, Y, [2, 5]), strict=True):
        assert_same_fit(stage, clone(booster).set_params(n_rounds=count).fit(X, Y), X)


def test_a_count_just_below_a_whole_number_is_that_number(model):
    model.set_params(n_rounds=3 - 1e-15, base=sim.Trees(max_leaves=3 - 1e-15))
    exact = clone(model).set_params(n_rounds=3, base=sim.Trees(max_leaves=3))
    assert np.array_equal(model.fit(X, Y).decision_function(X), exact.fit(X, Y).decision_function(X))


def test_stages_take_one_fit_unless_the_booster_is_anothers(monkeypatch):
    class Mine(sim.AdaBoost):
        pass

    fits, fit = [], sim.Booster.fit
    monkeypatch.setattr(
        sim.Booster, "fit", lambda self, *data: fits.append(self.n_rounds) or fit(self, *data)
    )
    list(sim.AdaBoost().stages(X, Y, [2, 5]))
    list(Mine().stages(X, Y, [3, 4]))
    assert fits == [5, 3, 4]
    with pytest.raises(ValueError, match="increasing"):
        sim.AdaBoost().stages(X, Y, [5, 5])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (sim.AdaBoost(n_rounds=0), "n_rounds"),
        (sim.AdaBoost(algorithm="gentle"), "algorithm"),
        (sim.AdaBoost("stumps"), "base must be"),
        (sim.AdaBoost(sim.FiniteClass(), algorithm="real"), "real-valued"),
        (sim.AdaBoost(sim.Stumps(grid=[0.5])), "Grid"),
        (sim.AdaBoost(sim.Intervals(0)), "vc_dimension"),
        (sim.Bagging(sim.Trees(prune=True)), "max_leaves"),
        (sim.Bagging(sim.Trees(criterion="error")), "criterion"),
        (sim.LogitBoost(sim.FiniteClass()), "real response"),
        (sim.LogitBoost(clip=1), "clip"),
        (sim.ArcGV(max_step=0), "max_step"),
        (sim.AdaBoostStar(nu=None), "nu"),
        (sim.BrownBoost(target_error=1), "target_error"),
        (sim.LPBoost(tol=0), "tol"),
        (sim.LossBoost(loss="max(0, -1 - u)"), "flat"),
    ],
    ids=repr,
)
def test_parameters_are_checked_without_data_and_by_fit(wrong, cause):
    for call in (wrong.check_parameters, lambda: wrong.fit(X, Y)):
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize("kind", BOOSTERS.values())
def test_randomized_says_whether_the_seed_matters_and_is_not_inherited(kind):
    X, y = sim.TwoNorm(p=3).sample(60, seed=0)
    first, second = (kind(n_rounds=5, random_state=seed).fit(X, y).decision_function(X) for seed in (0, 1))
    assert kind.randomized != np.array_equal(first, second)
    assert type("Mine", (kind,), {}).randomized


class Constant(sim.Rule):
    def __init__(self, weights, steps):
        self.weights, self.steps = weights, iter(steps)

    def step(self, outputs):
        step = next(self.steps)
        self.weights = self.weights / step.normalizer
        return step


def scripted(*steps):
    class Scripted(sim.StagewiseBooster):
        def _rule(self, sample, prior):
            return Constant(prior, steps)

    return Scripted(n_rounds=5)


def test_an_infinite_weight_ends_the_run_of_a_users_rule():
    model = scripted(sim.Step(1.0, 0.1, 1.0), sim.Step(np.inf, 0.0, 1.0)).fit(X, Y)
    assert model.stop_reason_ == "perfect voter"
    np.testing.assert_array_equal(model.predict(X), sim.AdaBoost(n_rounds=1).fit(X, Y).predict(X))


@pytest.mark.parametrize("step", [(np.nan, 0.1, 1.0), (-np.inf, 1.0, 1.0), (0.5, np.nan, np.nan)])
def test_a_step_that_is_no_number_names_its_round(step):
    with pytest.raises(ValueError, match="in round 2, Constant gave"):
        scripted(sim.Step(1.0, np.nan, 1.0), sim.Step(*step)).fit(X, Y)


class Spoiled(sim.BaseClass):
    """Stumps whose learner passes its values through ``spoil``."""

    def __init__(self, spoil=None):
        self.spoil = spoil

    def learner(self, sample, rng):
        learner = sim.Stumps().learner(sample, rng)

        def spoiled(find):
            return lambda *given: self.spoil(find(*given))

        methods = {name: spoiled(getattr(learner, name)) for name in ("classify", "rate", "regress")}
        return Mock(sim.Learner, wraps=learner, capacity=learner.capacity, **methods)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "compactboost"])
def test_a_learner_must_return_one_number_for_each_row(name):
    def fit(spoil):
        return clone(MODELS[name]).set_params(base=Spoiled(spoil)).fit(X, Y)

    for spoil in (lambda v: v[:1], lambda v: v[:-1], lambda v: np.append(v, 1), lambda v: v[:, None]):
        with pytest.raises(ValueError, match="one value for each row"):
            fit(spoil)
    with pytest.raises(ValueError, match="not NaN"):
        fit(lambda v: np.append(v[:-1], np.nan))
    assert np.array_equal(fit(list).alphas_, fit(np.array).alphas_)
