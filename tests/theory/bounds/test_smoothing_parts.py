"""The noise laws and the code lengths, each against an oracle of its own."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import theory
from theory.bounds import codes, smoothing
from theory.capacities import formulas
from theory.evidence import Evidence, Jumps, MarginSample


def exact_irwin_hall(p, x):
    x = min(max(Fraction(x), 0), p)
    return float(
        sum((-1) ** i * math.comb(p, i) * (x - i) ** p for i in range(int(x) + 1)) / math.factorial(p)
    )


@pytest.mark.parametrize("p", [1, 2, 3, 20, 150])
def test_the_irwin_hall_table_keeps_its_digits_in_the_tail(p):
    exact = [exact_irwin_hall(p, Fraction(i, 4)) for i in range(0, 4 * p + 1, 1 + p // 10)]
    np.testing.assert_allclose(smoothing.irwin_hall_cdf(p, 4)[:: 1 + p // 10], exact, rtol=1e-12, atol=1e-300)


@pytest.mark.parametrize("p", [1, 3, 12])
@pytest.mark.parametrize("label", [-1, 1])
def test_a_dithered_vote_really_has_that_law(p, label):
    rng, step = np.random.default_rng(p), 0.07
    parts = rng.uniform(-0.3, 0.3, p) / p
    shifts = rng.random((200_000, p))
    copies = step * (np.floor(parts / step + shifts) - shifts + 0.5).sum(axis=1)
    law = smoothing.dithered(p, step, smoothing.FINE)
    frequencies = (label * copies <= law.thresholds[:, None]).mean(axis=1)
    np.testing.assert_allclose(
        law.smoothed_loss(MarginSample.of([label * parts.sum()])), frequencies, atol=7e-3
    )


MARGINS = st.lists(st.floats(-1, 1), min_size=1, max_size=6)


@given(
    MARGINS,
    st.integers(1, 9),
    st.sampled_from([0.01, 0.3, 2.0]),
    st.sampled_from([smoothing.COARSE, smoothing.FINE]),
)
def test_binning_dithered_margins_errs_upward_and_by_little(margins, p, step, resolution):
    law = smoothing.dithered(p, step, resolution)
    for i in (0, 7, 15):
        exact = np.mean([exact_irwin_hall(p, p / 2 + (law.thresholds[i] - u) / step) for u in margins])
        assert exact <= law.smoothed_loss(MarginSample.of(margins))[i] <= exact + 0.02 / resolution
        assert -1e-6 < law.caught[i] - exact_irwin_hall(p, p / 2 + (law.thresholds[i] - 2e-12) / step) <= 0


@given(MARGINS, st.sampled_from([1, 2, 3, 8, 57, 1000]))
def test_binning_sampled_margins_errs_upward(margins, n):
    law = smoothing.sampled(n, 2, smoothing.FINE)
    right = np.minimum(np.floor(n * (1 + law.thresholds) / 2), n - 1)
    exact = stats.binom.cdf(right[:, None], n, (1 + np.array(margins)) / 2).mean(axis=1)
    found = law.smoothed_loss(MarginSample.of(margins))
    assert np.all(exact <= found)
    assert np.all(found <= exact + 0.15)
    assert np.all(law.caught <= stats.binom.cdf(right, n, 0.5))


@pytest.mark.parametrize("shares", [(0.5, 0.25, 0.25), (0.4, 0.3, 0.3), (0.34, 0.34, 0.32), (0.5, 0.5, 0)])
def test_the_tails_for_three_labels_bracket_the_multinomial(shares):
    n, margin = 200, shares[0] - shares[1]
    counts = np.random.default_rng(0).multinomial(n, shares, 50_000)
    law = smoothing.sampled(n, 3, smoothing.FINE)
    frequencies = ((counts[:, 0] - counts[:, 1:].max(axis=1)) / n <= law.thresholds[:, None]).mean(axis=1)
    assert np.all(frequencies <= law.smoothed_loss(MarginSample.of([margin])))
    assert margin > 0 or np.all(law.caught <= frequencies)


def urn_length(symbols, n_kinds):
    """The code length, one prediction at a time."""
    seen, length = Counter(), 0.0
    for i, symbol in enumerate(symbols):
        length -= math.log((seen[symbol] + 0.5) / (i + n_kinds / 2))
        seen[symbol] += 1
    return length


def rounded_votes(features, step, offset, n_draws):
    """The length of all but the signs, and the whole jumps, of some dithered copies."""
    rng, used = np.random.default_rng(0), [jumps for jumps in features if jumps.any()]
    for _ in range(n_draws):
        starts = rng.random(len(used)) + np.eye(len(used))[0] * offset / step
        whole = [
            np.diff(np.floor(u + np.cumsum([0, *j]) / step)).astype(int)
            for u, j in zip(starts, used, strict=True)
        ]
        unary = [symbol for jump in np.concatenate(whole) if jump for symbol in "1" * (abs(jump) - 1) + "0"]
        chosen = urn_length([jumps.any() for jumps in features], 2)
        yield chosen + urn_length(unary, 2) + math.log(23 * (abs(math.floor(starts[0])) + 1)), whole


def flips(n_features):
    return [[1 - 2 * (mask >> j & 1) for j in range(n_features)] for mask in range(2**n_features)]


def grid_descriptions(whole):
    signs = [np.sign(jumps) for jumps in whole]
    yield sum(urn_length(each, 3) for each in signs)
    for n_blocks in (1, 2, 4, 8):
        for turns in flips(len(signs)):
            runs = [[] for _ in range(n_blocks)]
            for turn, each in zip(turns, signs, strict=True):
                for i, sign in enumerate(each):
                    runs[n_blocks * i // len(each)].append(turn * sign)
            yield urn_length(turns, 2) + sum(urn_length(run, 3) for run in runs)


def ranked_descriptions(whole, n_points=40):
    signs = [np.append(np.sign(jumps[jumps != 0]), np.zeros(n_points + 1)) for jumps in whole]
    yield sum(urn_length(each, 3) for each in signs)
    for turns in flips(len(signs)):
        yield urn_length(turns, 2) + urn_length(
            np.concatenate([t * s for t, s in zip(turns, signs, strict=True)]), 3
        )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("step", [0.01, 0.06, 0.5])
@pytest.mark.parametrize("on_grid", [True, False])
def test_the_code_length_bounds_the_divergence_closely(seed, step, on_grid):
    rng = np.random.default_rng(seed)
    features = [rng.normal(seed % 2 * (-1) ** n, 1, n) * (rng.random(n) < 0.8) / 20 for n in (7, 3, 10)]
    features.insert(seed, np.zeros(4))
    jumps = codes.UsedJumps.of(Jumps(np.array([len(each) for each in features]), np.concatenate(features)))
    steps = np.array([step])
    claimed = codes.grid_length(jumps, steps) if on_grid else codes.ranked_length(jumps, steps, 40)
    describe, n_groupings = (grid_descriptions, 5) if on_grid else (ranked_descriptions, 2)
    draws = list(rounded_votes(features, step, offset=-1.0, n_draws=40))
    lengths = np.array([[rest + length for length in describe(whole)] for rest, whole in draws])
    best = lengths[:, lengths.mean(axis=0).argmin()] + math.log(n_groupings)
    assert best.mean() - 3 * stats.sem(best) - 1e-9 <= claimed[0] <= best.mean() + 4


@pytest.mark.parametrize("size", [1, 2, 1242, 10**6, 10**7, 10**40])
def test_multisets_are_counted_from_above(size):
    for n in (1, 2, 100, 5000):
        exact = math.log(math.comb(size + n - 1, n))
        found = codes.multiset_length(np.array([float(n)]), formulas.finite(size).log_size)[0]
        assert exact - 1e-12 <= found <= exact + 1e-3


def evidence_of(m, weights=None):
    rng = np.random.default_rng(0)
    margins = MarginSample.of(np.clip(rng.normal(0.3, 0.12, 500), -1, 1), np.full(500, m // 500))
    jumps = Jumps(np.full(5, 8), np.full(40, 0.05))
    return Evidence(margins, formulas.grid_stumps([8] * 5), weights, grid_jumps=jumps, stump_jumps=jumps)


@pytest.mark.parametrize("name", ["sampled_voters", "sampled_vc", "dithering", "dithering_vc"])
def test_the_sharp_form_is_its_formula_and_beats_the_closed_form(name):
    bound, evidence, m = theory.bound(name), evidence_of(50_000), 50_000
    found = bound.evaluate(evidence)
    loss, settings = found.terms["smoothed loss"], found.settings
    upper = theory.kl_inverse(loss, (settings["K"] + math.log(2 * math.sqrt(m) * settings["G"] / 0.05)) / m)
    upper += (upper - loss) / 16 * name.endswith("_vc")
    assert found.value == pytest.approx(upper / settings["ψ₀"], rel=1e-9)

    thetas = np.linspace(0.01, 0.5, 50)
    known = {"n_features": 5, "n_cuts": 40, "variation": 2}
    own = {variable.keyword: known[variable.keyword] for variable in bound.variables}
    numbers = {"m": m, "d": 5, "class_size": 82, "delta": 0.05, **own}
    assert found.value < bound.value(margin_loss=evidence.margins.loss(thetas), theta=thetas, **numbers).min()


@pytest.mark.parametrize("name", ["sampled_voters", "sampled_vc", "dithering", "dithering_vc"])
@pytest.mark.parametrize("m", [500, 5000, 5_000_000])
def test_ruling_out_long_codes_changes_no_certificate(name, m, monkeypatch):
    def curve(batch):
        monkeypatch.setattr(smoothing, "_BATCH", batch)
        return theory.bound(name).curve(evidence_of(m), 0.1, [1e-60, 0.05, 0.9])

    np.testing.assert_array_equal(curve(1), curve(len(smoothing.VOTER_COUNTS)))


def test_no_table_is_built_for_a_code_too_long_to_win(monkeypatch):
    counts, table = [], smoothing.sampled
    monkeypatch.setattr(smoothing, "sampled", lambda n, *rest: counts.append(n) or table(n, *rest))
    evidence = replace(evidence_of(5000), capacity=formulas.finite(1242))
    assert theory.bound("sampled_voters").evaluate(evidence).value < 0.4
    assert max(counts) < 10_000


def test_even_weights_help_and_impossible_ones_are_refused():
    bound = theory.bound("sampled_voters")
    assert (
        bound.evaluate(evidence_of(5000, np.full(80, 1 / 80))).value < bound.evaluate(evidence_of(5000)).value
    )
    with pytest.raises(theory.NotApplicable, match="more than the class has members"):
        bound.evaluate(evidence_of(5000, np.full(100, 0.01)))


def test_a_constant_vote_has_a_certificate():
    jumps = Jumps(np.array([0, 3]), np.zeros(3))
    margins = MarginSample.of([-1.0, 1.0], [100, 900])
    found = theory.bound("dithering").evaluate(
        Evidence(margins, formulas.grid_stumps([0, 3]), grid_jumps=jumps)
    )
    assert stats.beta.ppf(0.95, 101, 900) < found.value < 0.2


@pytest.mark.parametrize("name", ["dithering", "dithering_vc"])
def test_the_closed_forms_of_dithering_guess_nothing_about_the_class(name):
    # One voter of Intervals(2000) fits 2000 coin flips with every margin 1, and errs half the time.
    bound, point = theory.bound(name), {"m": 2000, "d": 2000, "class_size": 2, "theta": 0.99, "delta": 0.05}
    known = {"n_features": 1, "n_cuts": 1999, "variation": 2 * 1999}
    own = {variable.keyword: known[variable.keyword] for variable in bound.variables}
    assert bound.value(**point, **own) > 0.5
    for keyword in own:
        with pytest.raises(ValueError, match=f"needs a value for {keyword}"):
            bound.value(**point, **own | {keyword: None})
