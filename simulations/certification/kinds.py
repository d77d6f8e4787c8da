"""Which bounds share δ for a kind of model.

The shares must be settled before the sample is seen, so they may read the class, whose choice by the sample
is paid for, but never the vote: not its weights, its size, or whether a part of the evidence could be had.

A theorem narrows the kinds that it takes a share for by an ``Assumption`` with ``admits``, or by a line in
``SUPPLIERS`` for the part of the evidence that it needs. With neither it takes a share for every kind.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from theory.bounds.base import Bound
from theory.capacities.capacity import Capacity
from theory.checks import NotApplicable
from theory.claim import Claim
from theory.evidence import PART_MEANINGS


@dataclass(frozen=True)
class Kind:
    """What is known of a model without its fit."""

    capacity: Capacity
    voters: type | None = None
    """The type of its voters, or None if there are only margins."""
    base: object = None
    """Its base class, if that is one of ours."""
    fitted_by: str | None = None
    """The part of the evidence that its way of fitting gives, if any: one of ``FROM_THE_FIT``."""

    @property
    def finite(self) -> bool:
        return self.capacity.log_size is not None


FROM_THE_FIT = frozenset({"compression", "out_of_bag"})
FIT_SHARE = 0.9
"""The part of δ for the bounds that read one of those, where bounds on the class may apply too."""

SUPPLIERS: dict[str, Callable[[Kind], bool]] = {
    "compression": lambda kind: kind.fitted_by == "compression",
    "code_lengths": lambda kind: not kind.capacity.linear,
    "grid_jumps": lambda kind: kind.finite,
    "out_of_bag": lambda kind: kind.fitted_by == "out_of_bag",
    "rademacher": lambda kind: getattr(kind.base, "exact_search", False),
    # With no base class a search may have chosen the type of the voters, so the shares must not follow it.
    "tree_splits": lambda kind: (
        getattr(kind.voters, "__name__", None) == "TreeVoters"
        or (kind.base is None and not kind.capacity.linear)
    ),
    "stump_jumps": lambda kind: not kind.capacity.linear,
    "weights": lambda kind: kind.finite,
}
"""For a part of the evidence, the kinds that can have it. A kind may pass and a vote of it lack the part."""

OUTCLASSED = {
    "bartlett_mendelson": ("rademacher_vc", "sfbl_real"),
    "sampled_vc": ("emargin_vc", "sfbl_multiclass", "sfbl_order", "sfbl_vc"),
    "sampled_voters": (
        "bernstein_margin",
        "binomial",
        "breiman",
        "emargin_finite",
        "kth_margin",
        "pac_bayes",
        "sfbl_finite",
        "sfbl_multiclass_finite",
    ),
}
"""For a bound, those that make its argument with looser steps, and so take no share beside it.

Nothing rests on this list: a bound without a share is reported only where one with a share implies it.
"""


def check(bound: Bound, kind: Kind) -> None:
    """Raise NotApplicable if the bound applies to no model of this kind."""
    if kind.fitted_by == "compression" and "compression" not in bound.needs:
        raise NotApplicable("it needs a vote, which a PickToLearn is not", bound.name)
    bound.check(kind.capacity)
    for part in () if getattr(bound, "needs_are_optional", False) else bound.needs:
        from_margins = kind.voters or kind.fitted_by or part == "weights"
        if not (from_margins and SUPPLIERS.get(part, lambda _: True)(kind)):
            raise NotApplicable(f"it needs {PART_MEANINGS[part]} (Evidence.{part})", bound.name)


def admitted(bounds: Sequence[Bound], kind: Kind) -> tuple[list[Bound], dict[Bound, str]]:
    """The bounds that can apply to this kind, and why each other one cannot."""
    refusals = {}
    for bound in bounds:
        try:
            check(bound, kind)
        except NotApplicable as refusal:
            refusals[bound] = refusal.reason
    return [bound for bound in bounds if bound not in refusals], refusals


def sharing(bounds: Sequence[Bound]) -> list[Bound]:
    """Those of the admitted bounds that take a share of δ."""
    beaten = {
        name for bound in bounds if bound.status != "conjectured" for name in OUTCLASSED.get(bound.name, ())
    }
    return [bound for bound in bounds if bound.status == "conjectured" or bound.name not in beaten]


def reads_the_fit(bound: Claim) -> bool:
    """Whether the bound is about a way of fitting, and so owes nothing for the sample's choice of class."""
    return not FROM_THE_FIT.isdisjoint(bound.needs)


def shares(asked: Sequence[Bound], kind: Kind) -> dict[Bound, float]:
    """The part of δ at which each admitted bound is evaluated, before any payment for the class.

    The split between the two groups does not read the class, since only one group pays for that.
    """
    possible = admitted(asked, kind)[0]
    on_the_fit = [bound for bound in possible if reads_the_fit(bound)]
    on_the_class = [bound for bound in possible if bound not in on_the_fit]
    alone = kind.fitted_by == "compression" or all(map(reads_the_fit, asked))
    for_the_fit = 0.0 if not on_the_fit else 1.0 if alone else FIT_SHARE
    groups = (on_the_fit, for_the_fit), (on_the_class, 1 - for_the_fit)
    parts = [(group, share / len(sharing(group))) for group, share in groups if group]
    return {bound: part for group, part in parts for bound in group}
