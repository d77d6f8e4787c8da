import numpy as np
import pytest
import sympy

import theory
from theory import compare, is_big_o
from theory.bounds.learners import LearnerBound
from theory.orders.limits import t
from theory.symbols import H, L, d


@pytest.mark.parametrize(
    ("bound", "other", "verdict"),
    [
        ("hogsgaard_larsen", "sfbl_vc", "smaller"),
        ("sfbl_finite", "larsen_schalburg", "larger"),
        ("sfbl_multiclass", "sfbl_vc", "same"),
        ("hogsgaard_larsen", "rademacher_vc", "incomparable"),
        ("L + sqrt(d/m)/θ", "L + sqrt(ln|H|/m)/θ", "smaller"),
        ("sqrt(d/m)/θ + d/(mθ²)", "3 sqrt(d/m)/θ", "same"),
        ("sqrt(L (1 - L)/m)/θ + 1/(mθ²)", "sqrt(L/m)/θ + 1/(mθ²)", "smaller"),
        ("sfbl_vc", "pick_to_learn", "undecided"),
        ("sfbl_vc", "adaboost_training", "undecided"),
        ("1/m where m >= 2d", "d/m where 3m <= 4d", "undecided"),
    ],
)
def test_verdicts(bound, other, verdict):
    assert compare(bound, other).verdict == verdict
    assert compare(other, bound).verdict == {"smaller": "larger", "larger": "smaller"}.get(verdict, verdict)


@pytest.mark.parametrize("other", ["sfbl_vc", "sfbl_finite", "emargin_finite", "breiman"])
def test_a_witness_lies_where_the_smaller_bound_says_something(other):
    ranking = compare("hogsgaard_larsen", other)
    for answer in (ranking.at_most, ranking.at_least):
        if answer.holds:
            continue
        ratios = []
        for size in (10**6, 10**60):
            point = {x: value.subs(t, size) for x, value in answer.path.items()}
            a, b = (sympy.N(x.xreplace(point), 30) for x in (answer.a, answer.b))
            assert point.get(L, 0) + b < 1
            assert H not in point or sympy.N(sympy.log(point[H], 2) - point[d]) > -1e-9
            ratios.append(min(a, 1) / b)
        assert ratios[1] > 1.5 * ratios[0]


def test_the_constant_holds_below_one():
    small, large = theory.bound("hogsgaard_larsen"), theory.bound("sfbl_vc")
    assert is_big_o(small.order, large.order).holds is False  # As bare formulas, where both are vacuous.
    constant, rng = is_big_o(small, large).constant, np.random.default_rng(0)
    dimension, ratio, inverse, rare, scarce = np.exp(rng.exponential(3, (5, 5000)))
    point = {"m": dimension * ratio, "d": dimension, "theta": 1 / inverse, "delta": 1 / rare}
    point["margin_loss"] = 1 / scarce
    assert np.all(np.minimum(small.order.at(**point), 1) <= constant * large.order.at(**point))


def test_a_ranking_reads_as_a_sentence_and_is_no_truth_value():
    ranking = theory.bound("hogsgaard_larsen").compare("sfbl_vc")
    assert repr(ranking).startswith("hogsgaard_larsen is smaller in order than sfbl_vc\n  smaller   by")
    assert ranking.smaller_along and ranking.larger_along is None
    with pytest.raises(TypeError, match="verdict"):
        bool(ranking)


@pytest.mark.parametrize(
    ("a", "b", "holds"),
    [
        ("2^(m+1)", "2^m", True),
        ("exp(-m)", "exp(-mθ²)", True),
        ("2^d", "2^m", True),
        ("exp(-2m/3)", "exp(-3mθ/5)", True),
        ("exp(-mθ²)", "exp(-m)", False),
        ("exp(-3m/5)", "exp(-2mθ/3)", False),
        ("2^(2m)", "2^m", False),
    ],
)
def test_exponentials(a, b, holds):
    assert is_big_o(a, b).holds is holds


@pytest.mark.full
def test_the_whole_catalogue_is_decided():
    others = [bound for bound in theory.catalogue() if bound.about != "margin loss"]
    others = [bound for bound in others if not isinstance(bound, LearnerBound)]
    assert [other.name for other in others if compare("sfbl_vc", other).verdict == "undecided"] == []
