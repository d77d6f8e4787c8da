"""Occam's bound: the training error, and the length of the vote in a code that was fixed beforehand.

Source
------
The kl form of the bound for a prefix code. The code, the rounding and the borrowed rows are our own, and
docs/compact.md states them.

Proof
-----
A word w of length K(w) nats points at r(w) rows of the sample, perhaps none, and with their values names a
set E of labelled points. The other rows are independent of E. By Chernoff's bound, P(E) exceeds
kl⁻¹(their share in E, (K(w) + ln(1/δ))/(m − r(w))) with probability at most δ exp(−K(w)). By Kraft's
inequality these add up to at most δ, so the bound holds for every word at once. The vote's word has a set E
that holds all of its mistakes and only points of margin at most θ. So its error is at most P(E), and at most
mL of the other rows are in E. The bound rises with r, so any r ≥ r(w) will do.

Remarks
-------
It holds for votes of every size at once, and for any number of labels. With whole-number weights θ is 0, and
L is the training error. Other weights are rounded, and θ is then at most twice the most that this can move a
margin. The order is for T members of a finite class whose weights take a bounded number of digits.
"""

from dataclasses import dataclass, replace

import numpy as np
import sympy
from sympy import log

from theory.arrays import FloatArray
from theory.bounds.assumptions import IID, KNOWN_LABELS, Assumption
from theory.bounds.base import Bound
from theory.bounds.certificates import Certificate
from theory.bounds.formulas import fast_order
from theory.checks import NotApplicable
from theory.evidence import CodeLengths, Evidence
from theory.numerics.evaluation import Variable
from theory.numerics.kl import KLInverse
from theory.numerics.minimization import Solution, solve
from theory.symbols import H, L, T, delta, m

_LENGTH, _BORROWED = sympy.symbols("K r", nonnegative=True)


@dataclass(frozen=True, eq=False, repr=False)
class _OnCodeLength(Bound):
    has_theta = uses_theta = False

    def _best(self, evidence: Evidence, delta: float) -> Certificate:
        words = _words(evidence)
        best = np.argmin(self._of_words(evidence, words.nats, words.thetas, delta).value)
        solution = self._of_words(evidence, words.nats[best], words.thetas[best], delta)
        found = self._certificate(evidence, solution, float(words.thetas[best]) or None, delta)
        if not found.theta:
            return found
        # Rounded weights may lose the rows with a margin up to θ, and not only those in error.
        terms = {name.replace("training error", "margin loss"): term for name, term in found.terms.items()}
        return replace(found, terms=terms, unchecked=("the rounding of the weights",))

    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        words = _words(evidence)
        return self._of_words(evidence, words.nats, words.thetas, deltas[:, None]).value.min(1, keepdims=True)

    def _of_words(
        self, evidence: Evidence, nats: FloatArray, thetas: FloatArray, level: float | FloatArray
    ) -> Solution:
        sample, borrowed = evidence.margins, _words(evidence).n_borrowed
        numbers = {L: sample.loss(thetas), m: sample.m, _LENGTH: nats, _BORROWED: borrowed, delta: level}
        return solve(self.expr, self.n_scale, {s: np.asarray(x, dtype=float) for s, x in numbers.items()})


def _words(evidence: Evidence) -> CodeLengths:
    words = evidence.code_lengths
    assert words is not None
    if not (np.all(words.nats >= 0) and np.all(words.thetas >= 0) and words.n_borrowed >= 0):
        raise ValueError("the evidence's code lengths, their θ and their borrowed rows must be from 0 up")
    if words.n_borrowed >= evidence.margins.m:
        raise NotApplicable("the vote's cuts take up every row of the sample")
    return words


BOUND = _OnCodeLength(
    "occam",
    title="Occam's bound, for a vote with a short description",
    citation="Blumer, Ehrenfeucht, Haussler and Warmuth (1987), Occam's razor, Information Processing "
    "Letters 24, in the kl form of Langford (2005), Tutorial on practical prediction theory for "
    "classification, Journal of Machine Learning Research 6",
    assumptions=(
        IID,
        KNOWN_LABELS,
        Assumption("the vote takes K nats in a prefix code that was fixed before the sample was seen"),
        Assumption("its word points at r < m rows of the sample", m > _BORROWED),
    ),
    expr=KLInverse(L * m / (m - _BORROWED), (_LENGTH + log(1 / delta)) / (m - _BORROWED)),
    variables=(
        Variable(_LENGTH, "code_length", "the vote's length in nats", ends="[)"),
        Variable(
            _BORROWED, "n_borrowed", "the rows that its word points at", ends="[)", default=sympy.S.Zero
        ),
    ),
    order=fast_order(T * log(H)),
    needs=("code_lengths",),
)
