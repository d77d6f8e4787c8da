"""The VC bound on a linear classifier's training error, which reads no margin.

Source
------
The argument is Vapnik and Chervonenkis's. The inequality and its constants are those of freund_schapire.

Proof
-----
Pool the sample with 20m ghost points, n = 21m in all. A point is right if k − 1 linear forms in the
classifier's d coefficients are all positive, one for each rival label. Open half-spaces through the origin of
R^d have VC dimension d, so by Sauer's lemma at most (en(k − 1)/d)^d sets of points can be the right ones.
Given the pool, the sample is drawn from it without replacement, and Hoeffding's kl inequality holds for such
draws. A union bound puts every classifier's error on the pool below q = kl⁻¹(L, c/m), except with probability
δ/2. One with true error p errs on more than 20mp − 1 ghost points with probability at least ½. So except with
probability δ, every classifier has mL + 20mp − 1 ≤ 21mq.

Remarks
-------
With p features and an intercept, d = (k − 1)(p + 1). It is the rival that a margin bound must beat, which
takes many features for each row. It does not depend on the units of the features.
"""

from sympy import E, log

from theory.bounds.assumptions import IID, KNOWN_LABELS, LINEAR, Assumption
from theory.bounds.base import OnTrainingError
from theory.bounds.formulas import FROM_POOL_ERROR, POOL_ERROR, POOL_GHOSTS, C, fast_order
from theory.numerics.kl import KLInverse
from theory.symbols import L, d, delta, k, m

BOUND = OnTrainingError(
    "half_space_vc",
    title="the VC bound for a linear classifier",
    citation="Vapnik and Chervonenkis (1971), On the uniform convergence of relative frequencies of events "
    "to their probabilities, Theory of Probability and its Applications 16",
    assumptions=(IID, LINEAR, KNOWN_LABELS, Assumption("it has at most d free coefficients, with m ≥ d ≥ 1")),
    expr=FROM_POOL_ERROR,
    abbreviations={
        POOL_ERROR: KLInverse(L, C / m),
        C: d * log(E * (POOL_GHOSTS + 1) * (k - 1) * m / d) + log(2 / delta),
    },
    order=fast_order(d * log(E * m / d)),
)
