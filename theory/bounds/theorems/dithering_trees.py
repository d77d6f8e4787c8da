"""Dithering, for a sum of decision trees of any size.

Source
------
Derived for this toolkit. docs/dithering.md has the full proof.

Proof
-----
Round each tree's leaves to multiples of η with a random shift of its own, so that the noise is a sum of
uniform variables, one a tree. A split below which all leaves round alike is dropped, and the divergence is
the expected length of a code for the rest. The code names a threshold in one of two ways. By its rank among
the sample and a ghost sample, as in dithering_vc. Or only by the gap that it
lies in between r rows that are set aside as anchors. The prior is then fixed, and at a point inside that gap
the posterior takes the worse branch, which can only raise its loss.

Remarks
-------
It needs no capacity, since the code pays for the size of the trees. So it covers trees with no limit, and the
winner of a search. The closed form drops no split and names each threshold by its rank, so it is little more
than Occam's bound. The order is for two labels and T trees from a class of VC dimension d, which have at most
d leaves each on p < 2^d features.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import sympy
from sympy import E, Integer, Min, log, sqrt

from theory.bounds import formulas, smoothing
from theory.bounds.assumptions import IID, Assumption
from theory.bounds.formulas import DITHER_MISS, DIVERGENCE, GHOSTS, B, C, n, p
from theory.bounds.smoothing import FIXED_PRIOR, GHOST_SAMPLE, Posteriors, SmoothedBound
from theory.bounds.tree_codes import tree_lengths
from theory.checks import NotApplicable
from theory.evidence import Evidence
from theory.numerics.evaluation import Variable
from theory.symbols import L, N, T, d, k, m, theta

MOST_TERMS = 10_000
"""The exact law of the noise takes a time that grows with the square of its number of terms."""
_WAYS = 3
"""To name the rules: by rank, by a few anchors, or by many."""
_HOPELESS = 3
"""With more nats than this for each point, kl⁻¹ is above 0.95."""


def _posteriors(evidence: Evidence) -> list[Posteriors]:
    """One family for each way to name the rules."""
    splits, n_classes, size = evidence.tree_splits, evidence.capacity.n_classes, evidence.margins.m
    assert splits is not None and len(splits.rules) <= _WAYS
    if size > splits.m:
        raise NotApplicable(f"its trees were coded for {splits.m:,} margins, not {size:,}")
    n_terms = splits.n_trees * min(n_classes - 1, 2)
    if n_terms > MOST_TERMS:
        raise NotApplicable(f"it takes {MOST_TERMS:,} trees, or half as many a label, not {splits.n_trees:,}")
    steps = smoothing.STEPS[::2]
    steps = steps[steps**2 * n_terms <= 12]  # Wider noise would drown every margin.
    found = []
    table = tree_lengths(splits, n_classes, steps, _HOPELESS * size)
    for rules, lengths in zip(splits.rules, table, strict=True):
        if rules.n_anchors < size:
            # Where the evidence has lost its largest margins, these lose as many.
            sample = None if rules.margins is None else rules.margins.smallest(size - rules.n_anchors)
            coded = np.isfinite(lengths)
            found.append(
                Posteriors(
                    "η",
                    steps[coded],
                    lambda _, known=lengths[coded]: known,  # type: ignore[misc]
                    partial(smoothing.dithered, n_terms, n_rivals=n_classes - 1),
                    _WAYS * len(smoothing.SPREADS),
                    sample=sample,
                    inequality=GHOST_SAMPLE if sample is None else FIXED_PRIOR,
                    shown={"anchors": rules.n_anchors},
                )
            )
    if not found:
        raise NotApplicable("splits on categories need more margins than these")
    return found


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _ByAnchorsOrRanks(SmoothedBound):
    def own_letters(self) -> list[str]:
        return [*super().own_letters(), "the second sharp form is for the rows left beside the anchors"]

    def _sharper_forms(self) -> list[sympy.Expr]:
        return [GHOST_SAMPLE, FIXED_PRIOR]


_TREES, _LEVELS = sympy.symbols("R s", positive=True)
_RULES = 2 * p * ((GHOSTS + 1) * m + 1)
_LEAVES = (k - 1) * (n + _TREES) * (log(2) + 2 * log(_LEVELS + 3))
_LENGTH = log(_TREES * (_TREES + 1)) + _TREES * log(2) + n * log(4 * _RULES) + _LEAVES
_BUDGET = formulas.budget(DIVERGENCE, N * (N + 1))

BOUND = _ByAnchorsOrRanks(
    "dithering_trees",
    title="dithering, for decision trees of any size",
    citation=f"{formulas.OWN}, Theorem 5",
    assumptions=(
        IID,
        Assumption(
            "the vote is a sum of decision trees, on columns that were fixed before the sample was seen"
        ),
        Assumption(
            "in the closed form each split is a threshold on one column, with a side for missing values"
        ),
    ),
    expr=formulas.with_ghost_sample(L + (k - 1) * B, C, 1 - B, L),
    abbreviations={
        B: DITHER_MISS,
        C: _BUDGET,
        DIVERGENCE: _LENGTH,
        _LEVELS: sqrt(Min(k - 1, 2, evaluate=False) * _TREES * N / 12) / theta,
    },
    variables=(
        formulas.FEATURES,
        Variable(_TREES, "n_trees", "the number of trees", low=1),
        Variable(n, "n_splits", "the number of splits in all trees", low=1),
    ),
    n_scale=Integer(8),
    order=formulas.fast_order(T * d * (d + log(E * m * T / theta))),
    needs=("tree_splits",),
    sharp_expr=GHOST_SAMPLE,
    posteriors=_posteriors,
)
