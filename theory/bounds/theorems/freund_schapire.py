"""The bound on the training error that grows with the number of rounds.

Source
------
The count of votes is from the proof of the paper's Theorem 8, known here second-hand. The inequality that it
is put into, and so every constant, is our own derivation.

Proof
-----
Fix T, and pool the sample with 20m ghost points, n = 21m in all. The class labels the pool in at most e^G
ways, and G ≤ d ln(en/d) by Sauer's lemma. Given T such labellings, the points that a vote gets right are
those in an open half-space through the origin of R^T, so there are at most Σ_{i≤T} C(n, i) ≤ (e(n + T)/T)^T
such sets. Given the pool, the sample is drawn from it without replacement, and Hoeffding's kl inequality
holds for such draws. A union bound then puts every vote's error on the pool below q = kl⁻¹(L, c/m), except
with probability δ/(2T(T + 1)). A vote with true error p errs on more than 20mp − 1 ghost points with
probability at least ½, since a binomial's median is within 1 of its mean. So except with probability
δ/(T(T + 1)), every vote has mL + 20mp − 1 ≤ 21mq. These probabilities add up to δ over all T.

Remarks
-------
It has no θ, and it holds for every T at once, so T may be read from the vote. The paper goes on to bound the
votes' VC dimension by 2(d + 1)(T + 1) log₂(e(T + 1)). That loses a logarithm, and putting it in Sauer's lemma
never gives a smaller bound below 1. On a sample, G is the best count that the class has. A voter that was
chosen in several rounds counts once for each.
"""

import sympy
from sympy import E, log

from theory.bounds.assumptions import DISCRETE_VOTERS, FEW_VOTERS, IID, TWO_CLASSES, VC_CLASS
from theory.bounds.base import OnTrainingError
from theory.bounds.formulas import FROM_POOL_ERROR, POOL_ERROR, POOL_GHOSTS, C, fast_order
from theory.capacities.capacity import log_growth
from theory.evidence import Evidence
from theory.numerics.evaluation import Variable
from theory.numerics.kl import KLInverse
from theory.symbols import L, T, d, delta, m

_GROWTH, _POOL = sympy.symbols("G n", positive=True)


def _log_growth(evidence: Evidence) -> float:
    return log_growth(evidence.capacity, (POOL_GHOSTS + 1) * evidence.margins.m)


BOUND = OnTrainingError(
    "freund_schapire",
    title="the VC bound for a vote of T voters",
    citation="Freund and Schapire (1997), A decision-theoretic generalization of on-line learning and an "
    "application to boosting, Journal of Computer and System Sciences 55",
    assumptions=(IID, FEW_VOTERS, TWO_CLASSES, DISCRETE_VOTERS, VC_CLASS),
    expr=FROM_POOL_ERROR,
    abbreviations={
        POOL_ERROR: KLInverse(L, C / m),
        C: T * (sympy.Min(_GROWTH, d * log(E * _POOL / d), evaluate=False) + log(E * (_POOL + T) / T))
        + log(2 * T * (T + 1) / delta),
        _POOL: (POOL_GHOSTS + 1) * m,
    },
    variables=(
        Variable(
            _GROWTH,
            "log_growth",
            "ln of the growth function at n",
            ends="[]",
            default=sympy.oo,
            read=_log_growth,
        ),
    ),
    order=fast_order(T * d * log(E * m / d)),
)
