"""Pick-to-Learn: its equation, the property that its proof needs, and how often it is crossed."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import simulations as sim
import theory

X, y = sim.TwoNorm(p=4).sample(600, seed=0)
BOUND = theory.bound("pick_to_learn")


def epsilon(k, n, delta, steps=1):
    found = theory.Evidence(
        theory.MarginSample.of([1.0]), theory.Capacity(), compression=theory.Compression(k, n, steps)
    )
    return BOUND.evaluate(found, delta=delta).value


@pytest.mark.parametrize(("k", "n"), [(0, 1), (0, 2), (0, 300), (7, 40), (38, 40), (39, 40), (90, 1800)])
@pytest.mark.parametrize("delta", [0.9, 0.05, 1e-6])
def test_the_value_solves_campi_and_garattis_equation_from_above(k, n, delta):
    def psi(alpha):
        terms = (mpmath.binomial(i, k) * (1 - mpmath.mpf(alpha)) ** (i - n) for i in range(k, n))
        return delta / 6 / n * mpmath.fsum(terms) / mpmath.binomial(n, k)

    value = epsilon(k, n, delta, steps=2)
    assert psi(value * (1 - 1e-8)) < 1 and (value == 1 or psi(value) >= 1)
    assert value <= BOUND.value(m=n, margin_loss=k / n, delta=delta / 6) * (1 + 2e-9)
    # A learner that ignores the picks makes this a held-out bound, which cannot beat the exact one.
    assert binom.cdf(k, n, value) <= delta / 6


def test_rows_that_are_not_kept_change_no_step():
    fits = []

    class Recorded(DecisionTreeClassifier):
        def fit(self, X, y):
            fits.append(X.tolist())
            return super().fit(X, y)

    first = sim.PickToLearn(Recorded(), start=0.05, random_state=0).fit(X, y)
    before, used = fits[: first.n_steps_ + 1], np.append(first.start_rows_, first.picked_rows_)
    assert before[-1] == X[used].tolist() and len(first.picked_rows_) > first.n_steps_ > 1
    # A copy of a starting row is never wrong for a full tree, so it stands for a row that was removed.
    rows = np.where(np.isin(np.arange(600), [*used, *first.wrong_rows_]), np.arange(600), used[0])
    fits.clear()
    sim.PickToLearn(Recorded(), 0.05, first.n_steps_, 0).fit(X[rows], y[rows])
    assert fits == before


class Memory(ClassifierMixin, BaseEstimator):
    """Right on the points that it was shown, and 0 elsewhere."""

    def fit(self, X, y):
        self.ones_, self.classes_ = X[y == 1, 0], np.arange(2)
        return self

    def predict(self, X):
        return np.isin(X[:, 0], self.ones_).astype(int)


def test_it_is_crossed_no_more_often_than_delta_where_the_count_alone_is():
    rng, crossed, bare = np.random.default_rng(0), 0, 0
    for _ in range(60):
        points = rng.integers(300, size=(150, 1))
        labels = points[:, 0] % 2
        model = sim.PickToLearn(Memory(), start=0.2, random_state=rng).fit(points, labels)
        error = 1 - model.score(np.arange(300)[:, None], np.arange(300) % 2)
        report = sim.certify(model, points, labels, delta=0.2)
        crossed, bare = crossed + (report.value < error), bare + (report.settings["L"] < error)
    assert binomtest(crossed, 60, 0.2, alternative="greater").pvalue > 0.01
    assert binomtest(bare, 60, 0.2, alternative="greater").pvalue < 0.01


@pytest.mark.parametrize("start", [0, 0.5])
@pytest.mark.parametrize("learner", [KNeighborsClassifier(1), DecisionTreeClassifier(), Memory()])
def test_memorized_coin_flips_are_not_certified(learner, start):
    coins = np.random.default_rng(1).integers(2, size=len(X))
    assert sim.certify(sim.PickToLearn(learner, start, random_state=0).fit(X, coins), X, coins).value >= 0.5


def test_a_pipeline_on_text_with_a_label_that_it_never_sees():
    table = pd.DataFrame({"c": np.resize(list("abcd"), 400)}, index=np.arange(400)[::-1])
    labels = np.where(table.c < "c", "low", "high")
    learner = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    model = sim.PickToLearn(learner, random_state=0).fit(table, labels)
    assert sim.certify(model, table, labels).value == epsilon(0, 200, 0.05) < 0.05
    labels[np.setdiff1d(np.arange(400), model.start_rows_)[:3]] = ["x", "y", "z"]
    report = sim.certify(model.fit(table, labels), table, labels)
    assert report.value == epsilon(3, 200, 0.05) and report.n_bounds == 1
    assert (model.classes_[model.predict_proba(table).argmax(axis=1)] == model.predict(table)).all()


def test_what_may_know_the_sample_is_refused():
    model = sim.PickToLearn(LogisticRegression(), random_state=0).fit(X, y)
    for rows in (slice(None, None, -1), slice(500)):
        with pytest.raises(theory.NotApplicable, match="rows of its fit"):
            sim.certify(model, X[rows], y[rows])
    frozen = FrozenEstimator(LogisticRegression().fit(X, y))
    for learner, reason in (
        (make_pipeline(frozen), "FrozenEstimator"),
        (sim.AdaBoost(sim.Stumps(sim.Grid.from_holdout(X[:50]))), "made from rows of X"),
        (
            GridSearchCV(make_pipeline(LogisticRegression()), {"logisticregression": [frozen]}),
            "FrozenEstimator",
        ),
        (GridSearchCV(sim.AdaBoost(), [{"base": [sim.Stumps(sim.Grid.from_holdout(X[:50]))]}]), "rows of X"),
    ):
        with pytest.raises(ValueError, match=reason):
            sim.PickToLearn(learner).fit(X, y)
    with pytest.raises(ValueError, match="start"):
        sim.PickToLearn(start=1).fit(X, y)


def test_the_list_of_categories_tells_nothing_of_other_rows():
    """In a table sorted by label, categories in order of appearance have codes that give it away."""
    labels = np.sort(np.random.default_rng(0).integers(2, size=300))
    names = [f"row {i}" for i in range(300)]
    table = pd.DataFrame({"name": pd.Categorical(names, categories=names)})
    codes = FunctionTransformer(lambda rows: rows["name"].cat.codes.to_frame())
    model = sim.PickToLearn(make_pipeline(codes, DecisionTreeClassifier()), random_state=0).fit(table, labels)
    assert sim.certify(model, table, labels).value >= 0.5
    assert list(table["name"].cat.categories) == names

    table = pd.DataFrame({"name": pd.Categorical(np.where(labels, "a", "b"))})
    assert np.array_equal(model.fit(table, labels).predict(table.astype(object)), labels)


def test_its_true_error_is_sampled_and_it_has_no_margins():
    law = sim.TwoNorm(p=2)
    model = sim.PickToLearn(LogisticRegression(), random_state=0)
    with pytest.raises(ValueError, match="not fitted yet"):
        sim.true_error(model, law)
    X, y = law.sample(500, seed=0)
    error = sim.true_error(model.fit(X, y), law, seed=0, tol=0.01)
    exact = sim.true_error(model.estimator_, law)
    assert error.low <= exact.low <= error.high
    with pytest.raises(ValueError, match="is not a vote"):
        sim.margins(model, X, y)
