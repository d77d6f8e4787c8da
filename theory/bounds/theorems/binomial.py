"""The binomial bound, for the majority of N voters drawn from the vote.

Source
------
Second-hand, from the code of Biggs, Zantedeschi and Guedj (2022), where it is a baseline with N = 100. The
union over N is our own.

Proof
-----
Let g average N voters drawn from the vote. Where the margin is u, the number that are wrong is binomial with
probability (1 − u)/2, and ψ(u) is the probability that at least half are. It falls with u and ψ(0) ≥ ½, so
err is at most twice the true mean of ψ. The PAC-Bayes-kl inequality bounds that by its sample mean Λ. The
prior draws N voters uniformly from the class, so K = N (ln|H| − entropy of the weights). The prior depends on
N, so on a sample δ is shared among G odd values of N. The closed form gives each N the share δ/(N(N + 1)),
takes K = N ln|H|, and bounds ψ(θ) by Hoeffding's inequality.

Remarks
-------
The published form holds for one N. Paying for the best of G costs under 5 nats. An even N is never better
than the odd one below it. The baseline's code takes a Beta law with parameters (51, 50) for N = 100, which
counts a tied draw as right. Its ψ(0) is then 0.46, and the factor would have to be 2.17. sampled_voters is
this bound with a threshold, which removes the factor 2. On a sample, the weights of a voter and of its
negation are first cancelled, which gives the same classifier larger margins.
"""

import numpy as np
from scipy.special import betainc
from sympy import E, log

from theory.arrays import FloatArray
from theory.bounds.assumptions import BINARY_VOTE, FINITE_CLASS
from theory.bounds.codes import divergence_from_uniform
from theory.bounds.factor_two import MISS, PRECISIONS, FactorTwoBound, Family, doubled, doubled_order
from theory.bounds.formulas import B, C, budget
from theory.evidence import Evidence
from theory.symbols import H, L, N, m, theta

_COUNTS = np.unique(2 * np.floor(PRECISIONS / 2) + 1)
_BUDGET = budget(N * log(H), N * (N + 1))


def _majority_is_wrong(n_voters: FloatArray, margins: FloatArray) -> FloatArray:
    return betainc((n_voters + 1) / 2, (n_voters + 1) / 2, (1 - margins) / 2)


def _families(evidence: Evidence) -> list[Family]:
    return [Family(_COUNTS, _COUNTS * divergence_from_uniform(evidence), _majority_is_wrong, len(_COUNTS))]


BOUND = FactorTwoBound(
    "binomial",
    title="the binomial PAC-Bayes bound",
    citation="Lacasse, Laviolette, Marchand and Turgeon-Boutin (2010), Learning with randomized majority "
    "votes, ECML PKDD",
    assumptions=(*BINARY_VOTE, FINITE_CLASS),
    expr=doubled(L + MISS, _BUDGET),
    abbreviations={B: MISS, C: _BUDGET},
    n_scale=2 / theta**2,
    order=doubled_order(log(E * m) * log(H) / theta**2),
    needs=("weights", "net_weights"),
    families=_families,
)
