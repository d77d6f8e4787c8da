"""Bounds that rest on how a model was fitted, and so need no capacity and no margin."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sympy import E, log, sqrt

from theory.arrays import FloatArray
from theory.bounds.assumptions import IID, Assumption
from theory.bounds.base import Bound
from theory.bounds.certificates import Certificate, part_of
from theory.checks import NotApplicable
from theory.evidence import Evidence, OutOfBag
from theory.numerics.kl import KLInverse
from theory.symbols import L, delta, m

FIXED_LEARNER = Assumption("the learner, its settings and its seed were chosen before the sample was seen")
_OWN_BAGS = Assumption("each voter is fitted to its own bag alone, and the bags do not depend on the sample")
_EQUAL_VOTE = Assumption("the model predicts the label of highest mean probability, or by a plain majority")

_SINGLE_PRECISION = 1 + 1e-5
"""Covers a loss that was kept in float32, and a label that wins a float32 average by round-off."""


class Count(NamedTuple):
    """What a fit shows: the L and m of the formula, and the part of δ that its own choices leave."""

    loss: float
    m: int
    share: float = 1.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearnerBound(Bound):
    """A bound whose L and m are counted from the fit."""

    count: Callable[[Evidence], Count]
    meanings: tuple[str, str] = field()  # Required, though a Claim has a default.
    loss_term: tuple[str, float]
    """The name of the term in L, and its factor."""
    on_a_sample: Callable[[Count, float, float], float]
    """The certificate, from the count, δ and the formula's value."""
    has_theta = uses_theta = False

    @property
    def guarantee(self) -> str:
        return "With probability at least 1 − δ over the sample and the learner's draws, the fitted model has"

    def letters(self) -> list[str]:
        return [
            "err is the model's true error on the distribution D",
            f"L is {self.meanings[0]}",
            f"m is {self.meanings[1]}",
            "δ is the probability that the bound fails",
            "kl⁻¹(q, c) is the largest p with kl(q‖p) ≤ c",
        ]

    def _latex_lines(self) -> list[str]:
        return [line for line in super()._latex_lines() if not line.startswith("L = ")]

    def _best(self, evidence: Evidence, delta: float) -> Certificate:
        count = self.count(evidence)
        if count.m < 1:
            raise NotApplicable(f"it needs m ≥ 1, where m is {self.meanings[1]}")
        level = float(part_of(delta, count.share))
        if not level:
            raise NotApplicable(f"it has no finite value at δ = {delta:.3g}")
        value = self.on_a_sample(count, level, self.value(m=count.m, margin_loss=count.loss, delta=level))
        name, factor = self.loss_term
        return Certificate(
            self,
            value=value,
            theta=None,
            delta=delta,
            m=evidence.margins.m,
            margin_loss=float(evidence.margins.loss(0.0)),
            capacity=evidence.capacity,
            terms={name: factor * count.loss, "complexity": value - factor * count.loss},
            settings={"L": count.loss, "rows": count.m}
            | ({"share of delta": level} if count.share < 1 else {}),
        )

    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        return np.array([[self._best(evidence, float(delta)).value] for delta in deltas])


def out_of_bag_bound(
    name: str,
    title: str,
    count: Callable[[OutOfBag], Count],
    meanings: tuple[str, str],
    loss_term: tuple[str, int],
) -> LearnerBound:
    """The factor in ``loss_term`` times Maurer's bound on a mean loss outside the bags."""

    def counted(evidence: Evidence) -> Count:
        assert evidence.out_of_bag is not None
        return count(evidence.out_of_bag)

    return LearnerBound(
        name,
        title=title,
        citation="After Masegosa, Lorenzen, Igel and Seldin (2020), Second order PAC-Bayesian bounds for the "
        "weighted majority vote, NeurIPS 33",
        assumptions=(IID, FIXED_LEARNER, _OWN_BAGS, _EQUAL_VOTE),
        expr=loss_term[1] * KLInverse(L, log(2 * sqrt(m) / delta) / m),
        order=L + log(E * m / delta) / m,
        needs=("out_of_bag",),
        count=counted,
        meanings=meanings,
        loss_term=loss_term,
        on_a_sample=lambda count, level, value: value * _SINGLE_PRECISION,
    )
