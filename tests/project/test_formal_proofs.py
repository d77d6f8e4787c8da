import operator
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import sympy

import simulations as sim
import theory
from theory.bounds.statements import CHECKED_SHARP_FORMS
from theory.numerics.kl import KLInverse
from theory.symbols import L, N, m, theta
from tools.check_proofs import FOLDER, ProofError, check, statements
from tools.write_formulas import coq, module

INFIX = {
    "+": operator.add,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "<=": sympy.Le,
    "<": sympy.Lt,
    ">=": sympy.Ge,
    ">": sympy.Gt,
    "=": sympy.Eq,
    "/\\": sympy.And,
}
PREFIX = {
    "exp": sympy.exp,
    "ln": sympy.log,
    "sqrt": sympy.sqrt,
    "power": sympy.Pow,
    "Rmin": sympy.Min,
    "Rmax": sympy.Max,
    "kl_inverse": KLInverse,
}


def read(tokens, point):
    """The value of the Coq term at the front of the tokens."""
    token = tokens.pop(0)
    if token != "(":
        return sympy.Integer(token) if token.lstrip("-").isdigit() else point.get(token, token)
    parts = []
    while tokens[0] != ")":
        parts.append(read(tokens, point))
    tokens.pop(0)
    if isinstance(parts[0], str):
        return PREFIX[parts[0]](*parts[1:])
    value = parts[0]
    for sign, part in zip(parts[1::2], parts[2::2], strict=True):
        value = INFIX[sign](value, part)
    return value


def value_of(term, point):
    return read(re.findall(r"[()]|[^\s()]+", term), point)


@pytest.mark.parametrize("bound", theory.catalogue(), ids=lambda bound: bound.name)
def test_each_printed_formula_has_the_value_of_its_source(bound):
    printed = dict(re.findall(r"Definition (\w+) .*:=\n  (.*)\.\n", module(bound)))
    sources = {
        "expr": bound.expr,
        "sharp_expr": getattr(bound, "sharp_expr", None),
        "order": bound.order.expr,
    }
    usual = {"L": 0.01, "Lambda": 0.02, "delta": 0.05, "gamma": 0.3, "theta": 0.4, "m": 1e7, "N": 300}
    for name, formula in sources.items():
        assert (name in printed) == (formula is not None)
        if formula is not None:
            letters = sorted(formula.free_symbols, key=str)
            point = {x: sympy.Float(usual.get(x.name, 3.1 + i), 30) for i, x in enumerate(letters)}
            found = value_of(printed[name], {x.name: number for x, number in point.items()})
            assert float(found) == pytest.approx(float(formula.xreplace(point)), rel=1e-13, abs=0)


@pytest.mark.parametrize("relation", [sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt, sympy.Eq])
def test_a_condition_keeps_its_sides(relation):
    condition = sympy.And(relation(m, 2 * theta), theta < 5)
    for point in ({m: size, theta: angle} for size in (1, 2, 3) for angle in (1, 6)):
        named = {x.name: sympy.Integer(number) for x, number in point.items()}
        assert value_of(coq(condition), named) == condition.subs(point)


def test_the_printer_refuses_what_it_cannot_say():
    with pytest.raises(ValueError, match="no Coq form for erf"):
        coq(1 + sympy.erf(m))
    namesakes = replace(theory.bound("sfbl_order"), expr=L + m / sympy.Symbol("m"))
    with pytest.raises(ValueError, match="have the same name"):
        module(namesakes)


def test_each_statement_has_a_proof_and_an_example_and_nothing_is_admitted():
    text = "".join(path.read_text() for path in FOLDER.glob("*.v"))
    assert set(re.findall(r"Theorem (\w+)_holds : \1\.", text)) == set(statements())
    assert set(re.findall(r"Example (\w+)_applies\b", text)) == set(statements())
    assert not re.search(r"\b(Admitted|admit|Axiom|Parameter|Conjecture)\b", text)


def stated(form):
    """The bounds whose formula is the right-hand side of a statement."""
    return set(re.findall(rf"<= (\w+)\.{form} ", " ".join(" ".join(statements().values()).split())))


def test_machine_checked_means_that_a_statement_is_about_the_formula():
    statuses = {bound.name: bound.status for bound in theory.catalogue()}
    assert {name for name, status in statuses.items() if status != "proved"} == stated("expr")
    assert {statuses[name] for name in stated("expr")} == {"machine-checked"}
    # A general lemma may name a sharp form too, but says nothing of a vote.
    assert stated("sharp_expr") == CHECKED_SHARP_FORMS
    assert all(f"<= {name}.sharp_expr" in statements()[f"{name}_sharp"] for name in CHECKED_SHARP_FORMS)
    page = (FOLDER.parents[1] / "docs" / "formal.md").read_text()
    assert set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|[^|]*", page)))) == stated("expr")


def test_an_altered_copy_claims_no_check():
    altered = replace(theory.bound("sfbl_vc"), expr=L + 1 / m)
    assert (altered.status, altered.checked) == ("conjectured", "") and "Coq" not in str(altered)


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("sfbl_vc", "machine-checked", "the formula, for finite distributions, but not the inputs or"),
        ("sampled_vc", "machine-checked", "the closed and sharp forms"),
        ("rademacher_vc", "proved", "but not the grid of θ"),
    ],
)
def test_a_certificate_says_what_is_checked(name, status, words):
    found = sim.certify_margins(np.full(1000, 0.5), d=2, bounds=name)
    assert found.status == found.to_dict()["status"] == status
    assert words in found.checked and words in " ".join(str(found).split())
    assert words in str(theory.bound(name))


def test_neither_the_sharp_form_of_dithering_nor_a_payment_is_called_checked():
    X, y = sim.TwoNorm(p=2).sample(300, seed=0)
    model = sim.AdaBoost(sim.Stumps(), n_rounds=3).fit(X, y)
    found = sim.certify(model, X, y, bounds=["dithering_vc", "sfbl_vc"]).certificates
    assert [each.status for each in found.values()] == ["proved", "proved"]
    assert "but not the payment for what the sample chose" in found["sfbl_vc"].checked
    sharp = replace(found["dithering_vc"], unchecked=())
    assert (
        sharp.status == "proved" and "the closed form" in sharp.checked and "not the sharp" in sharp.checked
    )


def test_without_coq_the_check_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ProofError, match="need Coq"):
        check(tmp_path, [])


needs_coq = pytest.mark.skipif(shutil.which("coqc") is None, reason="Coq is not installed")
MISS = sympy.exp(-N * theta**2 / 8)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return shutil.copytree(FOLDER, tmp_path_factory.mktemp("coq") / "formal")


@pytest.mark.full
@needs_coq
@pytest.mark.parametrize(
    ("name", "file", "change"),
    [
        ("sfbl_order", "Constant", lambda bound: {"expr": L + (bound.expr - L) / 2}),
        ("sfbl_finite", "FiniteClass", lambda bound: {"expr": bound.expr.subs(2 * MISS, MISS)}),
        ("adaboost_training", "AdaBoost", lambda bound: {"expr": bound.expr.subs(theta, theta / 2)}),
        ("adaboost_training", "AdaBoost", lambda bound: {"assumptions": ()}),
        ("occam", "Occam", lambda bound: {"expr": KLInverse(bound.expr.args[0], bound.expr.args[1] / 2)}),
    ],
)
def test_halving_a_constant_or_dropping_a_condition_breaks_the_proof(copy, name, file, change):
    bounds = theory.catalogue()
    check(copy, bounds, [file])
    altered = [replace(bound, **change(bound)) if bound.name == name else bound for bound in bounds]
    with pytest.raises(ProofError, match=rf"({file}|Statements)\.v"):
        check(copy, altered, [file])


@pytest.mark.full
@needs_coq
@pytest.mark.parametrize(
    "gap",
    [
        "Lemma gap : False. Admitted.",
        "Axiom gap : False.",
        "Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n. Definition gap := loop O.",
    ],
)
def test_a_theorem_that_rests_on_a_gap_is_refused(tmp_path, gap):
    check(one_statement(tmp_path, "0 = 0", "Theorem claim_holds : 0 = 0. Proof. easy. Qed."), [])
    proof = f"{gap}\nTheorem claim_holds : False. Proof. exact gap. Qed."
    with pytest.raises(ProofError, match=r"assumed and not proved: Topic\."):
        check(one_statement(tmp_path, "False", proof), [])


@pytest.mark.full
@needs_coq
@pytest.mark.parametrize("proof", ["", "Theorem claim_holds : True. Proof. easy. Qed."])
def test_a_statement_with_no_proof_of_its_own_is_refused(tmp_path, proof):
    with pytest.raises(ProofError, match="claim_holds"):
        check(one_statement(tmp_path, "False", proof), [])


def one_statement(folder, statement, proof):
    for name in ("_CoqProject", "Definitions.v"):
        shutil.copy2(FOLDER / name, folder)
    (folder / "Statements.v").write_text(f"Definition claim := {statement}.\n")
    (folder / "Topic.v").write_text(f"{proof}\nExample claim_applies := I.\n")
    return folder
