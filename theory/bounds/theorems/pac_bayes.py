"""The PAC-Bayes margin bound, which rewards weights that are spread over many voters.

Source
------
Second-hand. The union over N and the threshold is our own.

Proof
-----
Apply the PAC-Bayes-kl inequality to the loss [yg ≤ θ/2] of an average g of N voters. The prior draws each
uniformly from the whole class and the posterior draws each from the weights Q, so the divergence is NK with
K = ln|H| − entropy(Q). Hoeffding's inequality costs b on each side. Each N and each of the N + 1 thresholds
takes δ/(N(N+1)²).

Remarks
-------
The published form holds for one N and one θ. This one pays ln(N(N+1)²) to hold for all of them at once.
Without ``divergence``, ``value`` takes the worst case, ln|H|.
"""

import sympy
from sympy import log, sqrt

from theory.bounds.assumptions import BINARY_VOTE, FINITE_CLASS
from theory.bounds.base import Bound
from theory.bounds.codes import divergence_from_uniform
from theory.bounds.formulas import FINITE_FAST_ORDER, MISS, SHARE, B, C
from theory.numerics.evaluation import Variable
from theory.numerics.kl import KLInverse
from theory.symbols import H, L, N, m

_KL = sympy.Symbol("K", nonnegative=True)
_COMPLEXITY = N * _KL + log(2 * sqrt(m) / SHARE)


BOUND = Bound(
    "pac_bayes",
    title="the PAC-Bayes margin bound",
    citation="After Langford, Seeger and Megiddo (2001), and Biggs and Guedj (2022)",
    assumptions=(*BINARY_VOTE, FINITE_CLASS),
    expr=KLInverse(L + MISS, _COMPLEXITY / m) + MISS,
    parts={"sampling": MISS},
    abbreviations={B: MISS, C: _COMPLEXITY},
    needs=("weights",),
    variables=(
        Variable(
            _KL,
            "divergence",
            "ln|H| less the weights' entropy",
            default=log(H),
            read=divergence_from_uniform,
        ),
    ),
    order=FINITE_FAST_ORDER,
)
