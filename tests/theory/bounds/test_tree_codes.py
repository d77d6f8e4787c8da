"""The header and the cost of a rank in ``dithering_trees``' code, against counts of what they must name."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import simulations as sim
import theory
from theory.bounds.formulas import DIVERGENCE

BOUND = theory.bound("dithering_trees")
EITHER = (False, True)


def count_rules(m, *sides):
    """The ways to divide a sample and its 16 ghosts by a cut, with a choice among each of ``sides``."""
    pool = np.random.default_rng(0).random(m + 16 * m)
    lefts = {(pool <= cut).tobytes() for cut in (-np.inf, *pool)}
    return len(list(product(lefts, *sides)))


def share(count, least):
    """Of a whole number from ``least`` up. The differences telescope, so they add up to 1."""
    return Fraction(1, count - least + 1) - Fraction(1, count - least + 2)


def learned(bits):
    """The probability of the bits, each predicted from those before it."""
    return math.prod(Fraction(2 * bits[:i].count(bit) + 1, 2 * i + 2) for i, bit in enumerate(bits))


@pytest.mark.parametrize("m", [40, 90])
@pytest.mark.parametrize("kind", ["plain", "missing values", "pipeline"])
def test_a_rank_and_the_columns_cost_as_much_as_there_are_to_choose_from(m, kind):
    X = np.random.default_rng(m).normal(size=(m, 5))
    y = (X[:, 1] > 0) & (X[:, 3] > -0.5)
    if kind == "missing values":
        X[0, 0] = np.nan
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    model = make_pipeline(StandardScaler(), tree) if kind == "pipeline" else tree
    rules = sim.evidence(model.fit(X, y), X, y).tree_splits.rules[0]
    used = set(tree.tree_.feature[tree.tree_.feature >= 0])
    assert len(used) > 1 and rules.n_anchors == 0

    sides = {"plain": [], "missing values": [EITHER], "pipeline": [EITHER, EITHER]}
    assert np.exp(rules.lengths) == pytest.approx(len(used) * count_rules(m, *sides[kind]), rel=1e-12)
    # A column in use: which it is, whether it has categories, and whether a fixed value means missing.
    columns = len(list(product(range(5), EITHER, EITHER)))
    turns_missing = count_rules(m) if kind == "pipeline" else 1
    # The header also says which of the three kinds it is, and how many columns are in use.
    header = share(len(used), least=0) / len(sides) / (columns * turns_missing) ** len(used)
    assert rules.header == pytest.approx(-math.log(header), rel=1e-12)


@pytest.mark.parametrize("named", [[0], [0, 1], [0, 1, 0, 0, 2, 1, 0]])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_divergence_is_the_length_of_the_one_word_that_whole_jumps_leave(named, n_classes):
    # Each tree is a stump that jumps by exactly two steps, so every shift rounds it alike.
    m, step, n_rounds, n_scores = 300, 2.0**-6, len(named), 1 if n_classes == 2 else n_classes
    named, n_rules, columns = named * n_scores, count_rules(m), Fraction(1, 720)
    n, jumps = len(named), np.full((len(named), 1), 2 * step)
    rules = theory.SplitRules(np.array(named), np.full(max(named) + 1, math.log(n_rules)), -math.log(columns))
    splits = theory.TreeSplits(m, n_rounds, np.arange(n), np.zeros(n, dtype=int), jumps, jumps, (rules,))
    margins, capacity = theory.MarginSample.of([0.5], [m]), theory.Capacity(n_classes=n_classes)
    (family,) = BOUND.posteriors(theory.Evidence(margins, capacity, tree_splits=splits))

    def from_the_urn(size):
        seen, probability = Counter(), 1.0
        for i, rule in enumerate(named):
            probability *= (size / n_rules + seen[rule]) / (size + i)
            seen[rule] += 1
        return probability

    header = share(n_rounds, least=1) / len(EITHER) * columns
    offsets = Fraction(1, 23 * (round(1 / step) + 2)) ** n_scores
    shapes = max(learned([1] * n) * learned([0] * 2 * n), learned([1] * n + [0] * 2 * n)) / 2
    moves, sizes, signs = learned([1] * n) / 2, learned([1, 0] * n) / 2, Fraction(1, 2**n)
    urns = [from_the_urn(2 ** (i / 2)) / 64 for i in range(2, 66)]
    rest = -math.log(header * offsets * shapes * moves * sizes * signs)
    (claimed,) = family.divergence(family.grid)[family.grid == step]
    # Any urn will do, and the code need not find the best.
    assert any(0 <= claimed - (rest - math.log(urn)) < 1e-6 for urn in urns)


@pytest.mark.parametrize(("trees", "splits", "k"), [(1, 1, 2), (4, 9, 2), (3, 20, 5)])
def test_the_closed_form_pays_for_the_number_of_trees_and_every_rank(trees, splits, k):
    m, p, levels = 30, 7, 10
    length, leaves = BOUND.abbreviations[DIVERGENCE], splits + trees
    numbers = {"R": trees, "n": splits, "k": k, "m": m, "p": p, "s": levels}
    words = 2 ** (splits + leaves) * count_rules(m, range(p), EITHER) ** splits / share(trees, least=1)
    words *= (2 * (levels + 3) ** 2) ** ((k - 1) * leaves)
    claimed = length.xreplace({letter: numbers[letter.name] for letter in length.free_symbols})
    assert float(claimed) == pytest.approx(math.log(words.numerator) - math.log(words.denominator), rel=1e-12)
