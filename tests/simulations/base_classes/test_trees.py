"""Trees against scikit-learn's, against brute force, and each kernel against the other."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import simulations as sim
from simulations.base_classes.base import TrainingSet
from simulations.base_classes.columns import Columns
from simulations.base_classes.trees import Grower
from theory.capacities import formulas

seeds = st.integers(0, 2**32)


def sample(seed, m=200, k=2, levels=None, missing=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, 3)).astype(np.float32).astype(float)
    codes = np.digitize(X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=m), np.linspace(-1, 1, k + 1)[1:-1])
    if levels:
        X[:, :2] = np.clip(np.round(X[:, :2] * levels / 4 + levels / 2), 0, levels - 1)
    X[rng.random(X.shape) < missing] = np.nan
    return X, codes, rng.dirichlet(np.ones(m))


def learner_of(base, X, codes, k=2, categorical=(False,) * 3):
    return base.learner(TrainingSet(X, codes, k, np.array(categorical)), np.random.default_rng(0))


def replayed(learner, X, k=2):
    voters, scales = learner.voters()
    scores = np.zeros(len(X) if k == 2 else (len(X), k))
    voters.add_scores(X, scales, scores)
    return scores if k == 2 else scores.argmax(axis=1)


@given(
    seeds,
    st.sampled_from([2, 5]),
    st.sampled_from(["gini", "entropy"]),
    st.sampled_from([(2, None), (9, None), (9, 3), (None, 3), (None, None)]),
    st.sampled_from([1, 6]),
    st.sampled_from([None, 5, 40]),
)
@settings(max_examples=80)
def test_classes_are_split_as_scikit_learn_splits_them(seed, k, criterion, limits, min_rows, levels):
    X, codes, weights = sample(seed, k=k, levels=levels)
    learner = learner_of(sim.Trees(*limits, min_rows, criterion), X, codes, k)
    outputs = learner.classify(weights)
    peer = DecisionTreeClassifier(
        criterion=criterion, max_leaf_nodes=limits[0], max_depth=limits[1], min_samples_leaf=min_rows
    )
    expected = peer.set_params(random_state=0).fit(X, codes, weights).predict(X)
    assert np.array_equal(outputs, 2 * expected - 1 if k == 2 else expected)
    assert np.array_equal(outputs, replayed(learner, X, k))


@given(seeds, st.sampled_from([2, 12, 150]), st.sampled_from([1, 4]), st.sampled_from([None, 6]))
def test_regression_is_scikit_learns(seed, leaves, min_rows, levels):
    X, codes, weights = sample(seed, levels=levels)
    response = 3 * codes + X[:, 2] ** 3
    learner = learner_of(sim.Trees(leaves, min_samples_leaf=min_rows), X, codes)
    fitted = learner.regress(response, weights)
    peer = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=min_rows, random_state=0)
    peer.fit(X, response, weights)
    assert fitted == pytest.approx(peer.predict(X), abs=1e-9)
    assert replayed(learner, X) == pytest.approx(fitted)
    assert learner.voters()[1][0] == np.abs(fitted).max()


@given(seeds, st.booleans(), st.sampled_from([1, 7]), st.sampled_from([None, 3, 50]), st.sampled_from([1, 6]))
@settings(max_examples=100)
def test_histograms_find_the_splits_of_a_full_scan(seed, signs_only, min_rows, levels, skew):
    X, codes, weights = sample(seed, m=700, levels=levels, missing=0.1 * (seed % 2))
    weights = weights**skew * (np.arange(700) % 9 != 0)
    weights /= weights.sum()
    response = 2.0 * codes - 1 if signs_only else codes - np.nan_to_num(X[:, 2])
    grower = Grower(Columns.of(X, np.array([bool(levels) and seed % 3 == 0, False, False])), 12, 99, min_rows)
    fast = grower.for_numbers(weights, response, signs_only)
    assert "_entries" not in vars(grower), "the histogram kernel declined"
    slow = grower._scan(weights, response, np.zeros(700, np.uint32), 1, entropy=False)
    assert_same_tree(fast, slow)


@given(
    seeds, st.sampled_from([2, 3, 7]), st.sampled_from([1, 7]), st.sampled_from([None, 3, 50]), st.booleans()
)
@settings(max_examples=60)
def test_histograms_follow_a_full_scan_from_round_to_round(seed, k, min_rows, levels, sparse):
    X, codes, weights = sample(seed, m=700, k=k, levels=levels, missing=0.1 * (seed % 2))
    rng = np.random.default_rng(seed)
    if sparse:
        X = np.hstack([X, rng.normal(codes[:, None], size=(700, 14)) * (rng.random((700, 14)) < 0.2)])
    categorical = (np.arange(X.shape[1]) == 0) & bool(levels) & (seed % 3 == 0)
    grower, scanner = (Grower(Columns.of(X, categorical), 8, 99, min_rows) for _ in range(2))
    signs, one_slot = 2.0 * codes - 1, np.zeros(700, np.uint32)
    for t in range(8):
        shown = weights * (rng.random(700) < 0.8) if t == 5 else weights
        if k == 2:
            fast, slow = (
                grower.for_numbers(shown, signs, True),
                scanner._scan(shown, signs, one_slot, 1, False),
            )
        else:
            fast = grower.for_classes(shown, codes, k, False)
            slow = scanner._scan(shown, np.ones(700), codes.astype(np.uint32), k, False)
        assert_same_tree(fast, slow)
        assert np.array_equal(grower.leaf_of_row, scanner.leaf_of_row)
        weights = weights * np.where(rng.random(700) < 0.3, 3.0, 1.0)
        weights /= weights.sum()
    assert "_entries" not in vars(grower), "the histogram kernel declined"
    assert len(grower._binned[1].omitted) >= 14 * sparse


def assert_same_tree(fast, slow):
    splits = slow.left >= 0
    assert np.array_equal(fast.left, slow.left)
    assert np.array_equal(fast.column[splits], slow.column[splits])
    assert np.array_equal(fast.threshold[splits], slow.threshold[splits])


@pytest.mark.parametrize("k", [2, 3])
def test_a_sample_that_is_summed_in_blocks_is_split_as_scikit_learn_splits_it(k):
    X, codes, weights = sample(0, m=2**14 + 65, k=k)
    weights[::7] = 0
    learner, peer = learner_of(sim.Trees(9), X, codes, k), DecisionTreeClassifier(max_leaf_nodes=9)
    for _ in range(3):
        weights /= weights.sum()
        expected = peer.set_params(random_state=0).fit(X, codes, weights).predict(X)
        assert np.array_equal(learner.classify(weights), 2 * expected - 1 if k == 2 else expected)
        weights[expected != codes] *= 2


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("larger", ["light", "heavy"])
def test_a_light_child_is_split_and_labelled_as_a_heavy_one_is(k, larger):
    # Each run of one label weighs 1e-4 of the last, so each split peels one off, down to a weight of 1e-36.
    sizes = np.full(10, 60) if larger == "light" else 2 ** np.arange(11, 1, -1)
    runs = np.repeat(np.arange(10), sizes)
    X, codes = np.arange(len(runs), dtype=float)[:, None], runs % k
    weights = 1e-4**runs / sizes[runs] * np.random.default_rng(0).uniform(1, 2, len(runs))
    outputs = learner_of(sim.Trees(10), X, codes, k, [False]).classify(weights / weights.sum())
    assert np.array_equal(outputs, 2 * codes - 1 if k == 2 else codes)


@pytest.mark.parametrize("k", [2, 3])
def test_round_off_does_not_settle_a_tie_between_a_leafs_classes(k):
    rng = np.random.default_rng(0)
    X, codes = np.repeat([0.0, 1.0], [20 * k, 10])[:, None], np.minimum(np.arange(20 * k + 10) // 20, k - 1)
    for shared in rng.random((30, 20)):
        weights = np.concatenate([*(rng.permutation(shared) for _ in range(k)), rng.random(10)])
        outputs = learner_of(sim.Trees(2), X, codes, k, [False]).classify(weights / weights.sum())
        assert np.array_equal(outputs, np.where(X[:, 0], k - 1, -1 if k == 2 else 0))


def test_a_light_class_is_split_off_wherever_it_starts():
    X = np.arange(100.0)[:, None]
    for start, light in product(range(2, 99), [1e-6, 1e-8]):
        y = X[:, 0] >= start
        model = sim.AdaBoost(sim.Trees(2), n_rounds=1).fit(X, y, np.where(y, light, 1))
        assert model.stop_reason_ == "perfect voter", (start, light)


def test_a_huge_response_on_a_row_of_no_weight_changes_no_regression():
    for seed, huge in product(range(10), [1e10, 1e14, 1e16, 1e18]):
        X, codes, weights = sample(seed, m=700)
        response = codes + X[:, 2]
        response[0], weights[0] = huge, 0
        fitted = learner_of(sim.Trees(6), X, codes).regress(response, weights / weights.sum())
        peer = DecisionTreeRegressor(max_leaf_nodes=6, random_state=0).fit(X[1:], response[1:], weights[1:])
        assert np.allclose(fitted[1:], peer.predict(X[1:]), rtol=0, atol=1e-9), (seed, huge)


def impurity(side, codes, weights, criterion):
    masses = [np.bincount(codes[rows], weights[rows]) for rows in (side, ~side) if rows.any()]
    masses = [mass[mass > 0] for mass in masses]
    if criterion == "gini":
        return sum(mass @ (1 - mass / mass.sum()) for mass in masses)
    return -sum(mass @ np.log(mass / mass.sum()) for mass in masses)


@given(seeds, st.sampled_from([2, 3]), st.sampled_from(["gini", "entropy"]), st.booleans(), st.integers(1, 9))
@settings(max_examples=100)
def test_the_first_split_is_the_best_with_missing_values_and_categories(seed, k, criterion, named, min_rows):
    X, codes, weights = sample(seed, m=40, k=k, levels=4, missing=0.25)
    categorical = (named, named, False)
    sides = [
        (X[:, j] == value if categorical[j] else X[:, j] <= value) | (np.isnan(X[:, j]) & missing_left)
        for j in range(3)
        for value, missing_left in product([-99, *X[:, j]], [False, True])
    ]
    allowed = [side for side in sides if min_rows <= side.sum() <= 40 - min_rows]
    learner = learner_of(sim.Trees(2, None, min_rows, criterion), X, codes, k, categorical)
    outputs = learner.classify(weights)
    chosen = learner._grower.leaf_of_row == 1
    assert any(np.array_equal(chosen, side) for side in allowed)
    least = min(impurity(side, codes, weights, criterion) for side in allowed)
    assert impurity(chosen, codes, weights, criterion) == pytest.approx(least, abs=1e-9)
    assert np.array_equal(outputs, replayed(learner, X, k))


@given(seeds, st.sampled_from([2, 3]), st.booleans(), st.sampled_from([None, 8]))
def test_rows_of_no_weight_change_nothing_and_still_get_a_value(seed, k, named, leaves):
    X, codes, weights = sample(seed, k=k, levels=6, missing=0.2)
    kept = np.arange(200) % 3 > 0
    weights = weights * kept / weights[kept].sum()
    base, categorical = sim.Trees(leaves, min_samples_leaf=2), (named, False, False)
    whole, part = (learner_of(base, X[rows], codes[rows], k, categorical) for rows in (slice(None), kept))
    outputs = whole.classify(weights)
    part.classify(weights[kept])
    assert np.array_equal(outputs, replayed(whole, X, k))
    assert np.array_equal(outputs, replayed(part, X, k))


def prunings(tree, node, X, codes, weights):
    """Every (leaves, error) that a subtree of a scikit-learn tree can have."""
    options = {(1, weights.sum() - np.bincount(codes, weights).max())}
    if tree.children_left[node] >= 0:
        left = X[:, tree.feature[node]] <= tree.threshold[node]
        a = prunings(tree, tree.children_left[node], X[left], codes[left], weights[left])
        b = prunings(tree, tree.children_right[node], X[~left], codes[~left], weights[~left])
        options |= {(i + j, e + f) for (i, e), (j, f) in product(a, b) if i + j <= 6}
    return options


@given(seeds, st.sampled_from([2, 3]))
def test_pruning_keeps_the_best_subtree(seed, k):
    X, codes, weights = sample(seed, m=80, k=k)
    learner = learner_of(sim.Trees(6, min_samples_leaf=2, prune=True), X, codes, k)
    outputs = learner.classify(weights)
    full = DecisionTreeClassifier(min_samples_leaf=2, random_state=0).fit(X, codes, weights).tree_
    error, leaves = min((round(e, 12), n) for n, e in prunings(full, 0, X, codes, weights))
    assert weights @ (outputs != (2 * codes - 1 if k == 2 else codes)) == pytest.approx(error)
    assert learner.voters()[0].leaf_counts.tolist() == [leaves]
    assert np.array_equal(outputs, replayed(learner, X, k))


def test_a_pruned_regression_is_at_least_as_good_as_best_first():
    X, codes, weights = sample(0)
    response = X[:, 0] * X[:, 1]
    greedy, pruned = (
        weights @ (learner_of(sim.Trees(6, prune=prune), X, codes).regress(response, weights) - response) ** 2
        for prune in (False, True)
    )
    assert pruned <= greedy * (1 + 1e-12) < weights @ response**2


def test_rated_leaves_are_half_the_smoothed_log_odds():
    X, codes = np.array([[0.0], [0], [0], [1]]), np.array([1, 1, 0, 0])
    outputs = learner_of(sim.Trees(2), X, codes, categorical=[False]).rate(np.full(4, 0.25))
    assert outputs == pytest.approx(0.5 * np.log([5 / 3] * 3 + [1 / 3]))


@pytest.mark.parametrize("base", [sim.Trees(), sim.Trees(max_leaves=4), sim.Trees(max_depth=2)])
def test_xor_is_learnt_though_no_first_split_gains(base):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (8, 1))
    model = sim.AdaBoost(base).fit(X, X[:, 0] ^ X[:, 1])
    assert model.stop_reason_ == "perfect voter"
    assert (model.vote_.voters.depths.tolist(), model.vote_.voters.leaf_counts.tolist()) == ([2], [4])


@pytest.mark.parametrize("pair", [(0, 1e-7), (1e8, 1e8 + 1), (1, np.nextafter(1, 2)), (-1.7e308, 1.7e308)])
@pytest.mark.parametrize("copies", [1, 10])
def test_close_and_huge_values_are_told_apart(pair, copies):
    X, y = np.tile(pair, copies)[:, None], np.tile([0, 1], copies)
    assert sim.margins(sim.AdaBoost(sim.Trees(2)).fit(X, y), X, y).min() == 1


def test_a_category_splits_from_the_rest_and_a_new_one_joins_the_rest():
    X = pd.DataFrame({"colour": ["red", "green", "blue", None] * 5})
    model = sim.AdaBoost(sim.Trees(2)).fit(X, ["no", "yes", "no", "yes"] * 5)
    fresh = pd.DataFrame({"colour": ["green", None, "blue", "mauve"]})
    assert model.predict(fresh).tolist() == ["yes", "yes", "no", "no"]


def test_capacity_follows_from_the_parameters_and_not_from_the_trees():
    X, y = np.arange(20.0).reshape(10, 2), np.arange(10) > 4
    vote = sim.AdaBoost(sim.Trees(max_leaves=16)).fit(X, y).vote_
    assert vote.voters.leaf_counts.tolist() == [2]
    assert vote.capacity == formulas.trees(2, 16, missing=True)
    assert sim.AdaBoost(sim.Trees()).fit(X, y).vote_.capacity.vc_dimension is None


def test_long_runs_keep_the_loss_equal_to_the_product_of_normalizers():
    X, y = sim.TwoNorm(p=5).sample(300, seed=0)
    model = sim.AdaBoost(sim.Trees(8), n_rounds=3000).fit(X, y)
    exponents = -sim.margins(model, X, y) * model.alphas_.sum()
    assert model.stop_reason_ == "round limit"
    assert np.logaddexp.reduce(exponents) - np.log(300) == pytest.approx(np.log(model.normalizers_).sum())


@pytest.mark.parametrize("k", [2, 3])
def test_staged_errors_are_those_of_the_staged_margins(k):
    X, codes, _ = sample(0, m=700, k=k, missing=0.1)
    model = sim.Bagging(sim.Trees(9), n_rounds=8, random_state=0).fit(X, codes)  # Even rounds can tie.
    expected = [np.mean(margins <= 0) for margins in sim.staged_margins(model, X, codes)]
    assert sim.staged_errors(model, X, codes) == pytest.approx(expected)


def test_trees_on_the_line_have_an_exact_true_error():
    distribution = sim.Stripes()
    model = sim.AdaBoost(sim.Trees(4), n_rounds=10).fit(*distribution.sample(300, seed=0))
    error = sim.true_error(model, distribution)
    assert error.high - error.low < 1e-6
    sampled = np.mean(sim.margins(model, *distribution.sample(10**5, seed=1)) <= 0)
    assert error.low == pytest.approx(sampled, abs=0.005)


@pytest.mark.parametrize(
    "settings",
    [{"max_leaves": 1}, {"max_depth": 2.5}, {"min_samples_leaf": 0}, {"criterion": "gin"}, {"prune": True}],
)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        sim.AdaBoost(sim.Trees(**settings)).fit([[0], [1]], [0, 1])


@pytest.mark.full
def test_boosting_on_letter_goes_on_improving_after_it_fits_the_sample():
    train, test = sim.load("letter", split="train"), sim.load("letter", split="test")
    model = sim.AdaBoost(sim.Trees(min_samples_leaf=2), n_rounds=1000, algorithm="M1").fit(*train)
    errors = sim.staged_errors(model, *test)
    assert sim.margins(model.vote_.after(7), *train).min() > 0
    assert errors[-1] <= 0.035 < errors[6]
    bagged = sim.Bagging(sim.Trees(min_samples_leaf=2), n_rounds=100, random_state=0).fit(*train)
    assert sim.staged_errors(bagged, *test)[-1] > 0.05
