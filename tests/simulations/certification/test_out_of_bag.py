"""The out-of-bag bounds, and each way in which their premise can fail."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import simulations as sim
import theory

DISTRIBUTION = sim.TwoNorm(p=4)
X, y = DISTRIBUTION.sample(600, seed=0)
THREE = np.array(["a", "b", "c"])[np.digitize(X[:, 0] + X[:, 1], [-1, 1])]
HOLED = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
BOTH = ["out_of_bag", "tandem"]


def forest(**options):
    return RandomForestClassifier(5, random_state=0, **options)


@pytest.mark.parametrize("labels", [y, THREE])
def test_the_values_match_a_plain_loop_over_soft_trees(labels):
    model = forest(min_samples_leaf=0.03).fit(X, labels)
    codes, rows = np.unique(labels, return_inverse=True)[1], np.arange(len(X))
    losses = [1 - tree.predict_proba(X)[rows, codes] for tree in model.estimators_]
    outside = [np.setdiff1d(rows, bag) for bag in model.estimators_samples_]
    pairs = [(s, t, np.intersect1d(outside[s], outside[t])) for s in range(5) for t in range(5)]
    seen = {
        "out_of_bag": (2, [losses[t][outside[t]] for t in range(5)]),
        "tandem": (4, [(losses[s] * losses[t])[both] for s, t, both in pairs]),
    }
    report = sim.certify(model, X, labels, bounds=BOTH)
    for name, (factor, parts) in seen.items():
        n, mean = min(map(len, parts)), np.mean([part.mean() for part in parts])
        expected = factor * theory.kl_inverse(mean, np.log(2 * np.sqrt(n) / 0.025) / n)
        assert expected < report.certificates[name].value < expected * 1.0001
    assert np.all(np.mean(losses, axis=0)[model.predict(X) != labels] >= 0.5)


@pytest.mark.parametrize(
    "model",
    [
        forest(max_samples=0.5),
        ExtraTreesClassifier(5, bootstrap=True, random_state=0),
        BaggingClassifier(n_estimators=5, max_features=2, max_samples=0.6, bootstrap=False, random_state=0),
        sim.Bagging(sim.Trees(), 5, random_state=0),
    ],
)
@pytest.mark.parametrize(("rows", "labels"), [(X, y), (HOLED, THREE), (pd.DataFrame(X), y > 0)])
def test_bagged_trees_are_certified_and_only_on_their_own_rows(model, rows, labels):
    report = sim.certify(model.fit(rows, labels), rows, labels)
    assert report.bound.name == "out_of_bag" and report.value < 1 and not report.notes
    for other in (slice(None, None, -1), slice(500)):
        with pytest.raises(theory.NotApplicable, match=r"rows of the fit, in order"):
            sim.certify(model, rows[other], labels[other], bounds=BOTH)


@pytest.mark.parametrize("model", [forest(), sim.Bagging(sim.Trees(), 5, random_state=0)])
def test_a_label_and_a_missing_value_that_most_bags_lack_cost_nothing(model):
    rows, labels = X.copy(), THREE.copy()
    rows[0, 0], labels[1] = np.nan, "0"
    report = sim.certify(model.fit(rows, labels), rows, labels)
    assert report.certificates["out_of_bag"].delta == pytest.approx(0.05 * 0.9 / 2)


def test_sparse_rows_categories_and_other_members():
    thin = sparse.csr_matrix(np.where(np.abs(X) < 0.5, 0, X))
    table = pd.DataFrame({"x": X[:, 0], "c": THREE})
    scaled = BaggingClassifier(make_pipeline(StandardScaler(), SVC()), 3, random_state=0)
    for model, rows in ((forest(), thin), (sim.Bagging(sim.Trees(), 5, 0), table), (scaled, X)):
        assert sim.certify(model.fit(rows, y), rows, y, bounds=BOTH).value < 0.6


def warmed():
    return forest(warm_start=True).fit(X[::-1], y[::-1]).set_params(n_estimators=7).fit(X, y)


@pytest.mark.parametrize(
    ("fit", "reason"),
    [
        (lambda: forest(class_weight="balanced").fit(X, y), "weights"),
        (lambda: forest().fit(X, y, sample_weight=1.5 + y), "weights"),
        (lambda: sim.Bagging(sim.Trees(), 3).fit(X, y, sample_weight=2 + y), "weights"),
        (lambda: forest(bootstrap=False).fit(X, y), "bootstrap=True"),
        (
            lambda: BaggingClassifier(FrozenEstimator(SVC().fit(X, 1 * (y > 0))), 2).fit(X, y),
            "FrozenEstimator",
        ),
        (
            lambda: BaggingClassifier(
                GridSearchCV(make_pipeline(SVC()), {"svc": [FrozenEstimator(SVC().fit(X, 1 * (y > 0)))]}), 2
            ).fit(X, y),
            "FrozenEstimator",
        ),
        (lambda: type("Mine", (RandomForestClassifier,), {"__module__": "me"})(2).fit(X, y), "subclass"),
        (warmed, "voter 0 is not what its bag"),
        (lambda: BaggingClassifier(SVC(), 2).fit(X, y), "every row, with weight 0"),
        (
            lambda: BaggingClassifier(DecisionTreeClassifier(max_depth=2, class_weight="balanced")).fit(X, y),
            "is not what its bag",
        ),
        (lambda: make_pipeline(StandardScaler(), forest()).fit(X, y), "outside any pipeline"),
        (lambda: GridSearchCV(forest(), {"max_depth": [2, 3]}, cv=2).fit(X, y), "or search"),
        (lambda: sim.Bagging(sim.Stumps(sim.Grid.from_holdout(X)), 3).fit(X, y), "held-out rows"),
    ],
)
def test_voters_that_may_have_seen_more_than_their_bags_are_refused(fit, reason):
    with pytest.raises(theory.NotApplicable, match=reason):
        sim.certify(fit(), X, y, bounds=BOTH)


def test_a_limited_forest_keeps_its_margin_bounds_on_other_rows():
    report = sim.certify(forest(max_depth=2).fit(X, y), X[:400], y[:400])
    assert "sampled_vc" in report.certificates and "rows of the fit" in repr(report)
    assert report.certificates["sampled_vc"].delta < 0.1 * 0.05


def test_the_evidence_has_the_losses_only_on_request():
    model = forest().fit(X, y)
    assert sim.evidence(model, X, y).out_of_bag is None
    alone = theory.bound("tandem").evaluate(sim.evidence(model, X, y, bounds="tandem"))
    assert alone.value == sim.certify(model, X, y, bounds="tandem").value


@pytest.mark.parametrize(
    "model",
    [forest(), sim.Bagging(sim.Trees(), 5, 0), BaggingClassifier(KNeighborsClassifier(1), 5, random_state=0)],
)
def test_memorized_coin_flips_are_not_certified(model):
    coins = np.random.default_rng(1).integers(2, size=len(X))
    assert model.fit(X, coins).score(X, coins) > 0.85
    assert sim.certify(model, X, coins).value >= 0.5


def test_threads_leave_a_forests_certificate_as_it_is():
    X, y = sim.TwoNorm(p=3).sample(300, seed=0)
    one, two = (
        sim.certify(RandomForestClassifier(12, n_jobs=n_jobs, random_state=0).fit(X, y), X, y)
        for n_jobs in (1, 2)
    )
    assert "tandem" in one.certificates
    assert one.to_dict() == two.to_dict()
