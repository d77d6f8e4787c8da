"""The PAC-Bayes margin bound with Dirichlet weights.

Source
------
Second-hand. The remainder b, the mixing and the union over thresholds are our own.

Proof
-----
Let g be the vote with weights drawn from Dirichlet(1 + NQ), and let the prior be Dirichlet(1, ..., 1) on the
whole class. The uniform vote is 0, so yg has mean s·yf, and (1 + yg)/2 has a Beta law with parameters that
add up to N + |H|. Such a law is sub-Gaussian with variance proxy 1/(4(N + |H| + 1)) (Marchal and Arbel
2017). Apply the PAC-Bayes-kl inequality to the losses [yg ≤ t] for t = 0.99^i, giving each the share δt/100,
and take the t just below sθ/2. N belongs to the posterior and costs nothing. K is largest for a single
voter, where it is at most 1 + |H| ln(1 + N/|H|).

Remarks
-------
The paper's remainder is exp(−(κ+1)γ²), with γ = θ/2 and κ the concentration. The exact Beta tail can exceed
that, so this form has half that exponent, and is looser than the published figures. The paper's bound is for
one θ. K grows with N, so ``value`` takes a ``dirichlet_divergence`` only with the ``N`` at which it was
computed. Without one it takes the worst case.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from scipy.special import digamma, gammaln
from sympy import E, Rational, exp, log, sqrt

from theory.arrays import FloatArray
from theory.bounds.assumptions import BINARY_VOTE, CLOSED_UNDER_NEGATION, FINITE_CLASS, Assumption
from theory.bounds.base import Bound, Solver
from theory.bounds.formulas import B, C, fast_order
from theory.capacities.capacity import Capacity
from theory.evidence import Evidence
from theory.numerics.evaluation import Variable
from theory.numerics.kl import KLInverse
from theory.numerics.minimization import Solution, solve
from theory.symbols import H, L, N, delta, m, theta

_LARGEST_CLASS = 10**9
"""Past this the log-gammas in KL lose too many digits, and the bound is far looser than pac_bayes."""
_CONCENTRATIONS = np.rint(2.0 ** np.arange(3, 30.1, 0.25))

_KL = sympy.Symbol("K", nonnegative=True)
_S = sympy.Symbol("s", positive=True)


def dirichlet_divergence(
    weights: FloatArray, size: float, concentrations: FloatArray, beta: float = 1.0
) -> FloatArray:
    """KL(Dirichlet(β + NQ) ‖ Dirichlet(β)) for each N, rounded up. Unused voters add nothing to the sum."""
    masses, total = concentrations[:, None] * weights, concentrations + beta * size
    used = (masses * digamma(beta + masses) - gammaln(beta + masses) + gammaln(beta)).sum(axis=1)
    divergence = gammaln(total) - gammaln(beta * size) - concentrations * digamma(total) + used
    return divergence + 1e-14 * total * np.log(total)


def _small_enough(capacity: Capacity) -> bool:
    return capacity.log_size is None or capacity.log_size <= math.log(_LARGEST_CLASS)


@dataclass(frozen=True, eq=False, repr=False)
class _Dirichlet(Bound):
    """KL depends on N through every weight, so it is computed once for a list of N."""

    def _at(self, numbers: Mapping[str, Any]) -> Solution:
        if numbers.get("dirichlet_divergence") is not None and numbers.get("N") is None:
            raise ValueError("dirichlet_divergence grows with N, so give the N at which it was computed")
        return super()._at(numbers)

    def _solver(self, evidence: Evidence) -> Solver:
        weights, log_size = evidence.posterior()
        known = self._readings(evidence)
        divergences = dirichlet_divergence(weights, math.exp(log_size), _CONCENTRATIONS)

        def at(loss: Any, threshold: Any, level: Any) -> Solution:
            point = {**known, L: loss, theta: threshold, delta: level}
            spread = {symbol: np.asarray(value)[..., None] for symbol, value in point.items()}
            each = solve(self.expr, self.n_scale, {**spread, N: _CONCENTRATIONS, _KL: divergences}).value
            best, least = each.argmin(axis=-1), each.min(axis=-1)
            return Solution(least, least - loss, {**point, N: _CONCENTRATIONS[best], _KL: divergences[best]})

        return at


BOUND = _Dirichlet(
    "dirichlet",
    title="the Dirichlet margin bound",
    citation="Biggs, Zantedeschi and Guedj (2022), On margins and generalisation for voting classifiers",
    assumptions=(
        *BINARY_VOTE,
        FINITE_CLASS,
        CLOSED_UNDER_NEGATION,
        Assumption("|H| ≤ 10⁹", log(H) <= math.log(_LARGEST_CLASS), _small_enough),
    ),
    expr=KLInverse(L + B, C / m) + B,
    parts={"sampling": B},
    abbreviations={
        B: exp(-Rational(49, 400) * N * _S * theta**2),  # 49/400 ≤ 0.99²/8
        C: _KL + log(406 * sqrt(m) / (_S * theta * delta)),  # 406 ≥ 2 · 200/0.99
        _S: N / (N + H),
    },
    needs=("weights",),
    variables=(
        Variable(
            _KL,
            "dirichlet_divergence",
            "the divergence of the two Dirichlet laws",
            default=1 + H * log(1 + N / H),
        ),
    ),
    n_scale=8 / theta**2 + sqrt(8 * H) / theta,
    order=fast_order(log(E * m) / theta**2 + sqrt(H * log(E * m)) / theta),
)
