"""The known conjectures, the lower bounds and the comparison with the catalogue."""

import json

import numpy as np
import pytest
import sympy

import simulations as sim
import theory
from simulations.conjectures import checking
from simulations.conjectures.lower_bounds import search_lower_bounds
from simulations.conjectures.statement import Conjecture
from tests.simulations.conjectures.known_conjectures import FALSE, FINITE, TRUE, C
from theory.orders.limits import t

QUICK = {
    "slow, less ln(1/θ)",
    "finite, no log",
    "θ near 1, ln(1/θ)",
    "δ near 1, a product",
    "finite, no log, constant 1000",
    "slow, no log",
}
SURVIVORS = {"coins, constant 0.39", "Bernstein with 1.2", "least margin, 0.9 ln(1/δ)"}
CAPPED = f"{FINITE}*min(ln(e*m), ln(e*H)) + {C}"
MINE = "err <= L + 3 sqrt(d/m)/theta + sqrt(ln(2/delta)/m)"


def rows(table):
    return [
        pytest.param(row, id=row.name, marks=[pytest.mark.full] * (row.name not in QUICK)) for row in table
    ]


@pytest.mark.parametrize("known", rows(FALSE))
def test_a_false_conjecture_falls(known):
    verdict = sim.check_conjecture(known.text, known.kind, where=known.where).verdict
    assert (verdict in ("refuted", "contradicted")) == (known.name not in SURVIVORS)


@pytest.mark.parametrize("known", rows(TRUE))
def test_a_true_conjecture_stands(known):
    assert sim.check_conjecture(known.text, known.kind, where=known.where).verdict == "not refuted"


def test_a_contradiction_is_a_verdict_apart_and_its_path_is_real():
    report = sim.check_conjecture(CAPPED, where="L <= 0", catalogue=False)
    assert report.verdict == "contradicted" and not report.refuted
    assert repr(report).startswith("Contradicts a lower bound")
    path = next(each for each in report.contradictions if each.bound.name == "gronlund_lower").path

    def ratio(bits):
        at = {name: step.evalf(50, subs={t: sympy.Float(2, 50) ** bits}) for name, step in path.items()}
        log_size, log = at["log2_class_size"] * sympy.log(2), sympy.log
        size = log_size / (at["m"] * at["theta"] ** 2)
        assert size < 1 and at["theta"] < 0.2 and log(log(at["m"])) < log_size
        term = size * (1 + min(log(at["m"]), log_size)) + (1 - log(at["delta"])) / at["m"]
        return size * log(1 / size) / term

    assert ratio(2**20) > 100 * ratio(2**8)


@pytest.mark.full
@pytest.mark.parametrize(
    ("formula", "where"),
    [
        (CAPPED, ["L <= 0", "theta >= 0.1"]),  # The theorem is for small θ.
        (CAPPED, ["L <= 0", "delta >= 0.05"]),  # It may hold with a smaller probability.
        # These are true, since n voters tell only 2^n points apart and their votes are half-spaces.
        ("(2^H + ln(1/delta))/m", ["L <= 0"]),
        ("sqrt((H + ln(1/delta))/m)", []),
    ],
)
def test_a_lower_bound_is_not_used_outside_its_conditions(formula, where):
    assert all(isinstance(each, str) for each in search_lower_bounds(Conjecture.of(formula, where)).values())


@pytest.fixture(scope="module")
def audit():
    return sim.check_conjecture(theory.conjecture(MINE, name="mine"))


def test_a_typed_bound_is_tested_for_its_constants_and_its_order(audit):
    assert audit.kind == "explicit" and audit.verdict == "not refuted"
    assert {"exact tails", "exact limits"} <= {
        " ".join(line.split(": ")[-1].split()[:2]) for line in audit.tried
    }
    small = "0.1 sqrt(d/m)/theta + sqrt(ln(2/delta)/m)"
    assert sim.check_conjecture(f"err <= L + {small}").refuted
    assert sim.check_conjecture(theory.conjecture(small)).refuted
    assert sim.check_conjecture(small).kind == "order"


def test_the_comparison_of_orders_has_paths_that_a_limit_confirms(audit):
    table = audit.comparisons
    assert set(table.index) == {bound.name for bound in theory.catalogue() if bound.about == "error"}
    assert table.loc["sfbl_vc", "order"] == "smaller"
    assert table.loc["hogsgaard_larsen", "order"] == "incomparable"
    path = dict(step.split(" = ") for step in table.loc["sfbl_vc", "smaller_along"].split(", "))
    ratio = audit.claim.order.expr / theory.bound("sfbl_vc").order.expr
    assert theory.limit_along(ratio, {name: step for name, step in path.items() if name != "L"}).value == 0


@pytest.mark.full
def test_reused_paths_give_the_verdicts_of_compare(audit):
    for name, verdict in audit.comparisons["order"].items():
        direct = theory.compare(audit.claim.bound, name).verdict
        assert verdict in (direct, "not reached") or (verdict, direct) == ("incomparable", "undecided")


def test_the_grid_agrees_with_the_bounds_own_values(audit):
    grid = audit.grid
    np.testing.assert_allclose(
        grid.value,
        grid.margin_loss + 3 * np.sqrt(grid.d / grid.m) / grid.theta + np.sqrt(np.log(40) / grid.m),
    )
    point = {name: grid[name].to_numpy() for name in ("m", "d", "theta", "margin_loss")}
    rival = theory.bound("sfbl_vc").value(**point, delta=0.05)
    assert np.all(grid.rival_value <= np.minimum(rival, 1) + 1e-12)
    assert audit.comparisons.loc["sfbl_vc", "wins"] == np.sum(grid.value < np.minimum(rival, 1))
    assert grid.is_best.equals(grid.value < grid.rival_value) and 0 < grid.is_best.mean() < 1
    assert not any(theory.bound(name).expr.has(theory.symbols.H) for name in set(grid.rival) - {"trivial"})


def test_the_report_shows_every_part(audit):
    text, data = repr(audit), json.loads(json.dumps(audit.to_dict(), allow_nan=False))
    assert all(part in text for part in ("mine", "gronlund_lower", "sfbl_vc", "numerically the best"))
    assert len(data["best_at"]) == audit.grid.is_best.sum() and data["contradictions"] == []
    assert r"\sqrt" in audit._repr_html_()


def test_comparisons_that_time_did_not_allow_are_named(monkeypatch):
    monkeypatch.setattr(checking, "MAX_SECONDS", 0)
    report = sim.check_conjecture("1/m")
    assert set(report.comparisons["order"]) == {"not reached"} and "ran out" in repr(report)
    with pytest.raises(ValueError, match="an order has no values"):
        _ = report.grid


@pytest.mark.parametrize(
    "text",
    [
        r"\mathrm{kl}^{-1}\left(L, \frac{\ln|H| + \ln(1/\delta)}{n}\right)",
        "min over 0 < λ < 2 of (L + (ln|H| + ln(1/δ))/(λ m))/(1 - λ/2)",
    ],
)
def test_bounds_for_one_voter_are_false_for_votes(text):
    assert sim.check_conjecture(text).refuted and sim.check_conjecture(text, "order").refuted
