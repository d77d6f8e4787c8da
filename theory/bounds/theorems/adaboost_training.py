"""AdaBoost's training margins: the share at most θ falls geometrically while the voters keep an edge.

Source
------
Theorem 7.7 of Mohri, Rostamizadeh and Talwalkar, who restate it from the 1998 paper.

Proof
-----
A point with yf ≤ θ has exp(θΣα − yΣαh) ≥ 1, and the mean of exp(−yΣαh) is the product of the normalizers. So
the margin loss is at most the product over rounds of 2 sqrt(ε^(1−θ) (1−ε)^(1+θ)). That factor rises with ε up
to (1 − θ)/2, so if every ε is at most ½ − γ and θ ≤ 2γ, then ½ − γ may stand in for each.

Remarks
-------
It holds on every sample, and says nothing about the true error. ``value`` takes ``gamma`` and ``n_rounds``.
``curve`` takes the product over the actual rounds, which needs no condition on θ.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import exp

from theory.arrays import FloatArray
from theory.bounds.assumptions import TWO_CLASSES, Assumption
from theory.bounds.base import Bound
from theory.bounds.formulas import MOHRI
from theory.checks import NotApplicable
from theory.evidence import TIE, Evidence
from theory.numerics.evaluation import EDGE, run
from theory.numerics.minimization import ROUND_OFF, Solution
from theory.orders.order import Order
from theory.symbols import L, T, theta

_GAMMA = EDGE.symbol
_ERROR = sympy.Symbol("epsilon")
_FACTOR = 2 * _ERROR ** ((1 - theta) / 2) * (1 - _ERROR) ** ((1 + theta) / 2)
_ROUND_OFF_A_ROUND = 2e-14
"""In the logarithm of one factor, whose terms add up to at most 20 in size. The power multiplies it by T."""


@dataclass(frozen=True, eq=False, repr=False)
class _TrainingMargins(Bound):
    def _at(self, numbers: Mapping[str, Any]) -> Solution:
        found = super()._at(numbers)
        with np.errstate(over="ignore", invalid="ignore"):
            slack = np.exp(_ROUND_OFF_A_ROUND * found.values[T])
            value = np.where(np.isinf(slack), np.inf, found.value * slack)
        return Solution(value, value - found.values[L], found.values)

    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        errors = np.asarray(evidence.round_errors, dtype=float)
        if not np.all((errors >= 0) & (errors <= 0.5)):
            raise NotApplicable("it assumes that every round's error lies in [0, ½]")
        factors = run(_FACTOR, {_ERROR: errors, theta: np.minimum(thetas + TIE, 1.0)[:, None]})
        with np.errstate(divide="ignore", over="ignore"):
            return np.exp(np.log(factors).sum(axis=1) + ROUND_OFF * len(errors))


BOUND = _TrainingMargins(
    "adaboost_training",
    title="AdaBoost's training-margin theorem",
    citation=f"{MOHRI}, Theorem 7.7",
    about="margin loss",
    assumptions=(
        TWO_CLASSES,
        Assumption("the vote is AdaBoost's on this sample, with ±1 voters and α = ½ ln((1 − ε)/ε)"),
        Assumption("every round has an edge ½ − ε of at least γ, and θ ≤ 2γ", theta <= 2 * _GAMMA),
    ),
    expr=_FACTOR**T,
    abbreviations={_ERROR: sympy.S.Half - _GAMMA},
    needs=("round_errors",),
    variables=(EDGE,),
    order=Order(exp(-2 * T * _GAMMA * (_GAMMA - theta)), where=theta <= _GAMMA),
)
