import json
import math
import os
import pickle
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from typer.testing import CliRunner

import simulations as sim
import theory
from simulations.cli import app
from simulations.sweeps.spec import read_spec
from theory import Capacity, NotApplicable, as_claim, conjecture

AT = {"m": 10**6, "d": 7, "class_size": 1000, "theta": 0.5, "delta": 0.05, "margin_loss": 0.1}
FORMULA = "min(1, L + 2 sqrt(d ln(m)/m)/θ)"
FAST = "sqrt(L d/m)/θ + d/(mθ²)"
MARGINS = np.random.default_rng(0).beta(8, 6, 20_000)


@pytest.mark.parametrize(
    "text", ["sqrt(d/m)/θ", "L + sqrt(d/m)/θ", r"$\mathrm{err} \le L + \sqrt{d/n}/\theta$"]
)
def test_the_margin_loss_is_counted_once(text):
    bound = conjecture(text)
    assert (bound.status, bound.kind, bound.name) == ("conjectured", "conjecture", "L + sqrt(d/m)/theta")
    assert bound.value(**AT) == pytest.approx(0.1 + 2 * math.sqrt(7e-6))
    assert bound.order == theory.Order("sqrt(d/m)/θ")


@pytest.mark.parametrize("name", ["sfbl_finite", "kth_margin", "rademacher_vc"])
def test_a_theorem_typed_again_gives_its_values(name):
    proved = theory.bound(name)
    typed = conjecture(proved.formula_latex(), all_theta=proved.all_theta)
    point = AT | {"m": np.logspace(5, 12, 8)[:, None], "theta": [0.2, 0.5, 1]}
    np.testing.assert_allclose(typed.value(**point), proved.value(**point), rtol=1e-12)
    assert typed.settings(**AT) == proved.settings(**AT)
    found, expected = (bound.evaluate(MARGINS, d=3, class_size=1000) for bound in (typed, proved))
    assert found.value == pytest.approx(expected.value, rel=1e-4) and found.status == "conjectured"
    assert theory.is_big_o(typed, proved).holds


def test_a_minimum_against_closed_forms():
    m, loss = np.logspace(3, 14, 12)[:, None], np.array([1e-6, 0.01, 0.3])
    c, point = 28 / m, AT | {"m": m, "margin_loss": loss}
    balanced = conjecture("(1 + λ) L + (1 + 1/λ) d/(mθ²)", minimize="λ > 0")
    np.testing.assert_allclose(balanced.value(**point), (loss**0.5 + c**0.5) ** 2, rtol=1e-10)
    assert balanced.settings(**AT)["lambda"] == pytest.approx(math.sqrt(28e-6 / 0.1), rel=1e-5)
    catoni = conjecture(r"\inf_{\lambda>0} \frac{1-\exp(-\lambda L - d/(m\theta^2))}{1-e^{-\lambda}}")
    np.testing.assert_allclose(catoni.value(**point), theory.kl_inverse(loss, c), rtol=1e-10)
    capped = conjecture(r"\min_{N \in \{1, \dots, d\}} \frac{1}{\theta N} + N/m")
    assert (capped.penalty(**AT), capped.settings(**AT)) == (pytest.approx(2 / 7 + 7e-6), {"N": 7})


def test_round_off_is_not_taken_for_the_minimum():
    bound = conjecture("err <= min over λ > 0 of 2 L (exp(λ) - 1 - λ)/λ² + d/(λmθ²)")
    grid = map(mpmath.mpf, np.geomspace(1e-3, 1, 4000))
    least = min(0.2 * (mpmath.expm1(x) - x) / x**2 + 28e-6 / x for x in grid)
    assert bound.value(**AT) == pytest.approx(float(least), rel=1e-7)


@pytest.mark.parametrize(
    ("factor", "least"),
    [
        ("0 < λ < 1 of [ln((1 + exp(λ))/2)/λ]", 0.5),
        ("0 < λ < 1 of [ln(0.9 + 0.1 exp(λ))/λ]", 0.1),
        ("0 < λ < 1 of [ln(1/(1 - λ))/λ]", 1),
        ("0 < λ < 1 of [ln((1 + λ)/(1 - λ))/λ]", 2),
        ("N >= 1 of [N ln((N + 1)/N)]", np.log(2)),
        ("N >= 1 of [ln((N + 1)/2) + N/100]", 0.01),
    ],
)
def test_a_logarithm_whose_argument_rounds_to_one_is_not_taken_for_the_minimum(factor, least):
    bound = conjecture(f"err <= L + min over {factor} sqrt(d/m)/θ", order="sqrt(d/m)/θ")
    assert bound.value(m=4, d=1, theta=0.5, delta=0.05, margin_loss=0) == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize(
    ("m", "d"), [(7, 7), (8, 7), (50, 21), (1000.5, 3.25), (1e9, 1e8), (1e18, 7), (1e200, 40)]
)
def test_counts_against_arbitrary_precision(m, d):
    with mpmath.workdps(260):
        expected = float(mpmath.log(mpmath.binomial(m, d) * mpmath.factorial(d)))
    for text in ("ln(binomial(m, d) d!)", "ln(m!/(m - d)!)"):
        assert conjecture(text).penalty(m=m, d=d) == pytest.approx(expected, rel=1e-11)


def test_a_class_beyond_floats_can_be_chosen_from():
    assert conjecture("ln(binomial(|H|, 3))").penalty(log_class_size=1e4) == pytest.approx(3e4 - math.log(6))


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("kl⁻¹(L, d/(mθ²))", FAST),
        ("min over 0 < λ < 2 of L/(1 - λ/2) + d/(λ (1 - λ/2) m θ²)", FAST),
        ("min_{λ>1/2} (L + λ d/(mθ²))/(1 - 1/(2λ))", FAST),
        ("L + min_{λ>0} (λ/8 + d/(λ m θ²))", "sqrt(d/m)/θ"),
        ("sqrt(ln(binomial(2m, d))/m)/θ", "sqrt(d ln(em/d)/m)/θ"),
        ("ln(e d!)/(mθ)", "d ln(e d)/(mθ)"),
        ("2 exp(-Nθ²/8) + sqrt(N d/m)", "sqrt(d Ln(mθ²/d)/m)/θ"),
    ],
)
def test_the_order_is_derived(text, order):
    bound = conjecture(text)
    assert theory.compare(bound, theory.Order(order)).verdict == "same"
    point = AT | {"m": np.logspace(5, 20, 4)[:, None], "theta": [0.1, 1]}
    ratios = bound.penalty(**point) / bound.order.at(**point)
    assert 0.3 < ratios.min() <= ratios.max() < 4


def test_a_supplied_order_is_checked():
    assert conjecture("kl⁻¹(L, d/(mθ²))", order="sqrt(d/m)/θ").order == theory.Order("sqrt(d/m)/θ")
    with pytest.raises(ValueError, match="tends to ∞ along m = t"):
        conjecture("sqrt(d ln(m)/m)/θ", order="sqrt(d/m)/θ")
    tangled = "min over λ > 0 of λ + ln(1 + d/(λθ²))/(λm)"
    with pytest.raises(ValueError, match="give it as order="):
        conjecture(tangled)
    assert conjecture(tangled, order="sqrt(ln(e m d/θ)/m)").status == "conjectured"
    with pytest.raises(ValueError, match="ratio grows"):
        conjecture(tangled, order="1/m")


def test_side_conditions_and_assumptions():
    bound = conjecture("ln|H|/(mθ²) if θ <= 1/4", where=["m >= 2d"], assumptions="the voters are stumps")
    assert bound.conditions == ["theta <= 1/4", "2*d <= m"] and "the voters are stumps" in str(bound)
    with pytest.raises(NotApplicable, match="theta <= 1/4"):
        bound.value(**AT)
    with pytest.raises(ValueError, match="needs a value for d"):
        bound.value(m=100, theta=0.1, class_size=9)
    with pytest.raises(NotApplicable, match="two labels"):
        bound.check(Capacity(3, log_size=5, n_classes=3))
    # The best θ is at the border, where no margin lies.
    assert bound.evaluate([0.9] * 1000, class_size=9).theta == 0.25


def test_a_fixed_theta_pays_for_its_grid():
    both = (conjecture("sqrt(ln(1/δ)/m)/θ", all_theta=flag) for flag in (True, False))
    free, paid = (bound.evaluate(MARGINS, d=1) for bound in both)
    assert paid.value > free.value and paid.bound.definition != free.bound.definition


def test_the_training_error_is_not_the_margin_loss():
    bound = conjecture(r"\Pr_D[f(x)\ne y] \le \Pr_S[f(x)\ne y] + \sqrt{d/m}")
    evidence = theory.Evidence(theory.MarginSample.of([-1, 0.01, 0.02, 1] * 25), Capacity(1))
    assert bound.curve(evidence, [0.005, 0.5], [0.05]).tolist() == [[pytest.approx(0.35)] * 2]
    assert (bound.evaluate(evidence).value, bound.evaluate(evidence).theta) == (pytest.approx(0.35), None)


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        ("d/m", {"name": "sfbl_vc"}, "names no theorem"),
        ("d/m", {"all_theta": "no"}, "True or False"),
        ("L/2 + d/m", {}, "whole margin loss"),
        ("err >= L + Ω(d/m)", {}, "from above"),
        ("Pr_S[yf <= 0] + d/(mθ)", {}, "training error"),
    ],
)
def test_what_is_no_conjecture(text, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        conjecture(text, **keywords)


def test_another_process_has_the_same_conjecture():
    text = "min over λ > 0 of min(1, (1 + λ) L + c/λ) where c = ln(binom(m, d)/δ)/(mθ²), m >= 2d, θ < 0.9"
    bound = conjecture(text, order=FAST.replace("d", "(d ln(em/d) + ln(1/δ))"))
    script = (
        "import pickle, sys, theory; sent = pickle.load(sys.stdin.buffer); "
        f"print(ascii([sent.definition, theory.conjecture({text!a}).definition, sent.value(**{AT})]))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(bound), env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert output.decode().strip() == ascii([bound.definition, bound.definition, bound.value(**AT)])


def test_a_formula_stands_wherever_a_name_does(tmp_path):
    bound = theory.bound(FORMULA)
    assert as_claim(FORMULA) is bound and bound.status == "conjectured"
    assert [as_claim(x).kind for x in ("L + O(sqrt(d/m)/θ)", "sqrt(d/m)", "err <= d/m")] == [
        "order",
        "order",
        "conjecture",
    ]
    fixed = {"d": 7, "theta": 0.5, "margin_loss": 0.2}
    assert theory.sample_size(FORMULA, 0.1, **fixed) == bound.sample_size(0.1, **fixed)
    spec = tmp_path / "spec.toml"
    spec.write_text(
        f'm = 200\ntheta = 0.2\nreplicates = 1\ndistribution = "vehicle"\nbooster = "adaboost"\n'
        f'bounds = ["0.5/theta", {{ formula = "{FORMULA}", name = "mine" }}]',
        encoding="utf-8",
    )
    claims = read_spec(spec)[0].claims
    assert [(claim.name, claim.kind) for claim in claims] == [
        ("L + 1/(2*theta)", "conjecture"),
        ("mine", "conjecture"),
    ]


def test_a_sweep_and_the_command_line_label_it():
    table = sim.sweep(
        sim.TwoNorm(), sim.AdaBoost(n_rounds=3), m=200, theta=0.2, bounds=[FORMULA, "sfbl_vc"], replicates=1
    )
    assert set(table.kind) == {"conjecture", "certificate"}
    options = ["--m", "1e6", "--d", "7", "--theta", "0.5"]
    assert "conjectured" in CliRunner().invoke(app, ["bound", FORMULA, "sfbl_vc", *options]).output
    row = json.loads(CliRunner().invoke(app, ["bound", FORMULA, *options, "--json"]).output)
    assert (row["status"], row["value"]) == (
        "conjectured",
        pytest.approx(4 * math.sqrt(7e-6 * math.log(1e6))),
    )
