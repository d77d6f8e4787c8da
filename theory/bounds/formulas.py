"""What the theorems share: sources, and pieces of their formulas.

Most draw N voters from a vote and compare their average g with θ/2. The smoothed bounds rest on the two
PAC-Bayes inequalities further down.
"""

from __future__ import annotations

import sympy
from sympy import E, Max, Min, Rational, exp, log, sqrt

from theory.bounds.assumptions import Assumption
from theory.numerics.evaluation import Variable
from theory.numerics.kl import KLInverse
from theory.symbols import H, L, N, d, delta, m, theta

SFBL = "Schapire, Freund, Bartlett and Lee (1998), Boosting the margin, Annals of Statistics 26"
MOHRI = "Mohri, Rostamizadeh and Talwalkar (2018), Foundations of Machine Learning"
KOLTCHINSKII = "Koltchinskii and Panchenko (2002), Annals of Statistics 30"
WANG = "Wang, Sugiyama, Jing, Yang, Zhou and Feng (2011), Journal of Machine Learning Research 12"
LANGFORD_SHAWE_TAYLOR = "Langford and Shawe-Taylor (2002), PAC-Bayes and margins, NeurIPS"
GAO_ZHOU = (
    "Gao and Zhou (2013), On the doubt about margin explanation of boosting, Artificial Intelligence 203"
)


MISS = exp(-N * theta**2 / 8)
"""By Hoeffding, at most the probability that y g(x) strays by θ/2 from y f(x) in one given direction."""
SHARE = delta / (N * (N + 1) ** 2)
"""The part of δ for one N and one of the N + 1 thresholds that y g can tell apart."""

B, EPSILON, C = sympy.symbols("b epsilon c", positive=True)
"""Letters for the sampling term, the deviation, and the complexity inside kl⁻¹."""

FINITE_DEVIATION = sqrt((N * log(H) + log(1 / SHARE)) / (2 * m))
"""How far a probability can exceed its frequency, for all |H|^N averages: Hoeffding and a union bound."""
KL_MARGIN_COST = 8 * log(2 * H) * log(2 * m**2 / log(H)) / theta**2
"""The main part of c in the Emargin and k-th margin bounds."""
VC_RADEMACHER = sqrt(2 * d * log(E * m / d) / m)
"""By Massart's and Sauer's lemmas, at least the Rademacher complexity of the class on any sample."""


def devroye_square(pairs: sympy.Expr = 1, extra: sympy.Expr = 0) -> sympy.Expr:
    """ε² at which Devroye's 4e⁸ s(m²) exp(−2mε²) is ``SHARE``, with ln s(n) = dN ln(en·pairs/d) + extra."""
    return (d * N * log(E * pairs * m**2 / d) + extra + 8 + log(4 / SHARE)) / (2 * m)


def vapnik_square(pairs: sympy.Expr = 1, extra: sympy.Expr = 0) -> sympy.Expr:
    """The same for Vapnik and Chervonenkis's 4 s(2m) exp(−mε²/8)."""
    return (d * N * log(2 * E * pairs * m / d) + extra + log(4 / SHARE)) / m * 8


def vc_deviation(pairs: sympy.Expr = 1, extra: sympy.Expr = 0) -> sympy.Expr:
    """The better of the two. Which one that is does not depend on the sample, so δ is not split."""
    return sqrt(sympy.Min(devroye_square(pairs, extra), vapnik_square(pairs, extra), evaluate=False))


def vc_abbreviations(pairs: sympy.Expr = 1, extra: sympy.Expr = 0) -> dict[sympy.Symbol, sympy.Expr]:
    """Letters for that deviation and its two forms, which do not fit on one line."""
    first, second = sympy.symbols("a_1 a_2", positive=True)
    forms = {first: devroye_square(pairs, extra), second: vapnik_square(pairs, extra)}
    return {EPSILON: vc_deviation(pairs, extra), **forms}


def fast_order(complexity: sympy.Expr) -> sympy.Expr:
    """The order of kl⁻¹(L, c/m) − L, where c is of the order of ``complexity`` + ln(1/δ)."""
    rate = (complexity + log(1 / delta)) / m
    return sqrt(L * rate) + rate


VC_ORDER = sqrt((d * log(E * m / d) ** 2 / theta**2 + log(1 / delta)) / m)
FINITE_ORDER = sqrt((log(E * m) * log(H) / theta**2 + log(1 / delta)) / m)
RADEMACHER_ORDER = VC_RADEMACHER / sqrt(2) / theta + sqrt(log(1 / delta) / m)
FINITE_FAST_ORDER = fast_order(log(E * m) * log(H) / theta**2)

POOL_GHOSTS = 20
"""Ghost points for each real one in the bounds on the training error.

The best number is about twice ln(em/d), and matters little.
"""
POOL_ERROR = sympy.Symbol("q", positive=True)
FROM_POOL_ERROR = POOL_ERROR + (POOL_ERROR - L + 1 / m) / POOL_GHOSTS
"""The true error's bound, given one on the error among the sample and its ghosts. See freund_schapire."""


OWN = "marginlab's own derivation (docs/dithering.md)"

GHOSTS = 16
"""The ghost sample has this many points for each real one. More shrink 1 + 1/16 but lengthen every code."""

SMOOTHED_LOSS = sympy.Symbol("Lambda", nonnegative=True)
CAUGHT = sympy.Symbol("psi_0", positive=True)
DIVERGENCE = sympy.Symbol("K", nonnegative=True)
SETTINGS = sympy.Symbol("G", positive=True)


def budget(divergence: sympy.Expr, settings: sympy.Expr) -> sympy.Expr:
    """How far, in kl, a probability may be from its frequency."""
    return (divergence + log(2 * sqrt(m) * settings / delta)) / m


def with_fixed_prior(loss: sympy.Expr, c: sympy.Expr, caught: sympy.Expr) -> sympy.Expr:
    """The PAC-Bayes-kl bound on the posterior's loss, over the probability that an error shows as one."""
    return KLInverse(loss, c) / caught


def with_ghost_sample(loss: sympy.Expr, c: sympy.Expr, caught: sympy.Expr, below: sympy.Expr) -> sympy.Expr:
    """The same when the prior may see the sample mixed with its ghost. ``below`` is at most ``loss``."""
    share = Rational(1, GHOSTS)
    return Min(1, (1 + share) * KLInverse(loss, c) - share * below, evaluate=False) / caught


p, n, V, s = sympy.symbols("p n V s", positive=True)

DITHER_MISS = exp(-N / 8)
"""The probability that dithering moves a margin by θ/2 in one given direction, when η = θ √(12/(pN))."""
TOTAL_STEPS = Max(1, V * sqrt(p * N / 12) / theta, evaluate=False)
"""At least V/η, the expected total size of the rounded jumps. sympy is slow to find neither is larger."""

# No capacity limits these: a class of two voters can jump any number of times, on any number of features.
FEATURES = Variable(p, "n_features", "the number of features", low=1)
CUTS = Variable(n, "n_cuts", "the number of cuts on all features", low=1)
VARIATION = Variable(V, "variation", "at least the total size of the vote's jumps", ends="()")
ADDITIVE = Assumption("the vote is a sum of one step function a feature, as a vote of stumps is")
WITHIN_VARIATION = Assumption(
    "in the closed form its jumps add up to at most V, which is 2 for stumps on numbers, 4 with missing "
    "values or categories, 6 with both, and 2(d − 1) for intervals"
)


def list_count(cuts: sympy.Expr) -> sympy.Expr:
    """At least the number of lists of whole jumps, one a cut, whose sizes add up to s."""
    return (1 + 2 * s / cuts) ** cuts * (1 + cuts / s) ** s


def plain_length(cuts: sympy.Expr) -> sympy.Expr:
    """A code that knows only the jumps' total size: that total, then the jumps, then the offset."""
    return log(2 * (s + 2) ** 2 * list_count(cuts) * (s / V + 3) ** 2).xreplace({s: TOTAL_STEPS})
