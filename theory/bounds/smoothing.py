"""Bounds that read every margin, through a posterior that adds noise to the vote.

A parameter grid runs from much noise and a short code to little noise and a long one, and the bound is the
best over that grid and over the threshold at which the noisy vote loses.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import sympy
from scipy.special import betainc, entr

from theory import symbols
from theory.arrays import FloatArray, IntArray
from theory.bounds import codes
from theory.bounds.base import Bound
from theory.bounds.certificates import Certificate
from theory.bounds.formulas import (
    CAUGHT,
    DIVERGENCE,
    GHOSTS,
    SETTINGS,
    SMOOTHED_LOSS,
    budget,
    with_fixed_prior,
    with_ghost_sample,
)
from theory.capacities.capacity import Capacity, log_growth
from theory.evidence import Evidence, MarginSample
from theory.numerics.evaluation import run
from theory.numerics.minimization import ROUND_OFF

SPREADS = np.arange(1, 17) / 5
"""The thresholds t that may be chosen, in standard deviations of the noise."""
COARSE, FINE = 1, 4
"""Resolutions. Each has 32 times that many bins of margins to a standard deviation."""
_BINS, _REACH = 32, 6
_ROUND_OFF = 1e-7
"""Covers the error of the tables, and ψ's fall between 0 and the largest margin that counts as a tie."""


@dataclass(frozen=True, eq=False)
class Noise:
    """ψ as a table, with one row for each threshold."""

    thresholds: FloatArray
    edges: FloatArray
    """Increasing margins. A margin on an edge belongs to the bin below."""
    losses: FloatArray
    """At least ψ on each bin: 1 on the lowest, and ψ at the lower edge on the others."""
    caught: FloatArray
    """At most ψ(0), the probability that an error of the vote shows as a loss of the posterior."""

    def smoothed_loss(self, sample: MarginSample) -> FloatArray:
        """At least the mean of ψ over the margins, in a time that does not grow with their number."""
        below = np.concatenate(([0], sample.count(self.edges), [sample.m]))
        return np.minimum(self.losses @ np.diff(below) / sample.m, 1.0)


def irwin_hall_cdf(p: int, per_unit: int) -> FloatArray:
    """The law of a sum of p uniforms on [0, 1], at 0, 1/per_unit, ..., p.

    F_n(x) = (x F_{n−1}(x) + (n − x) F_{n−1}(x − 1))/n is an average, so nothing cancels as it does in the
    closed form.
    """
    x = np.arange(p * per_unit + 1) / per_unit
    padded = np.concatenate((np.zeros(per_unit), np.minimum(x, 1.0)))
    for n in range(2, p + 1):
        end = n * per_unit
        share, here = x[:end] / n, padded[per_unit : per_unit + end]
        here[:] = share * here + (1 - share) * padded[:end]
    return padded[per_unit:]


def dithered(p: int, step: float, resolution: int, n_rivals: int = 1) -> Noise:
    """For p terms rounded to multiples of ``step``: ψ(u) is the centred Irwin-Hall law at (t − u)/step.

    That is the chance of losing to one rival label. With several, it is no likelier to lose to some rival
    than if they were independent.
    """
    unit = _dithered_by_one(p, resolution, n_rivals)
    return replace(unit, thresholds=unit.thresholds * step, edges=unit.edges * step)


@lru_cache(maxsize=64)
def _dithered_by_one(p: int, resolution: int, n_rivals: int) -> Noise:
    deviation = math.sqrt(p / 12)
    coarse = 2 * math.ceil(_BINS / deviation / 2)
    per_unit = coarse * resolution
    # The thresholds are on the coarse lattice, so that both resolutions choose from the same ones.
    thresholds = np.rint(SPREADS * deviation * coarse).astype(int) * resolution
    reach = math.ceil(_REACH * deviation * coarse) * resolution
    edges, middle = np.arange(-reach, thresholds[-1] + reach + 1), p * per_unit // 2
    cdf = irwin_hall_cdf(p, per_unit)
    losses = cdf.take(middle + thresholds[:, None] - edges, mode="clip")
    losses *= np.polyval(np.ones(n_rivals), 1 - losses)  # 1 − (1 − ψ)^rivals, with nothing cancelled.
    return _table(thresholds / per_unit, edges / per_unit, losses, cdf.take(middle + thresholds, mode="clip"))


@lru_cache(maxsize=256)
def sampled(n_voters: int, n_classes: int, resolution: int) -> Noise:
    """For the average of N voters drawn from the vote.

    With two labels the number that are right is binomial, and ψ is its law. With more, Hoeffding's inequality
    bounds ψ from above for each rival label, and ψ(0) from below.
    """
    deviation, per_deviation = 1 / math.sqrt(n_voters), _BINS * resolution
    thresholds = np.minimum(SPREADS * deviation, 1.0)
    reach = _REACH + (0 if n_classes == 2 else 2)
    edges: FloatArray = np.linspace(-reach, reach + 3, (2 * reach + 3) * per_deviation + 1) * deviation
    # The last edge is just short of 1, so that unanimous votes are not rounded down.
    edges = np.append(edges[np.abs(edges) < 1 - 1e-9], 1 - 1e-9)
    if n_classes > 2:
        excess = np.maximum(edges - thresholds[:, None], 0)
        losses = (n_classes - 1) * np.exp(-n_voters * excess**2 / 2)
        return _table(thresholds, edges, losses, -np.expm1(-n_voters * thresholds**2 / 2))
    right = np.minimum(np.floor(n_voters * (1 + thresholds) / 2), n_voters - 1)
    losses = betainc(n_voters - right[:, None], right[:, None] + 1, (1 - edges) / 2)
    return _table(thresholds, edges, losses, betainc(n_voters - right, right + 1, 0.5))


def _table(thresholds: FloatArray, edges: FloatArray, losses: FloatArray, caught: FloatArray) -> Noise:
    raised = np.minimum(losses * (1 + _ROUND_OFF), 1.0)
    return Noise(thresholds, edges, np.insert(raised, 0, 1.0, axis=1), caught - _ROUND_OFF)


VOTER_COUNTS = np.unique(np.rint(2.0 ** (np.arange(177) / 8)))
"""The N that may be chosen, up to 2²²."""
STEPS = 2.0 ** (np.arange(16, -121, -1) / 8)
"""The η that are tried, down to 2⁻¹⁵. The prior does not depend on η, so their number costs nothing."""


@dataclass(frozen=True, eq=False)
class Posteriors:
    """What the theorem needs to know about the posterior at each point of a parameter grid."""

    parameter: str
    grid: FloatArray
    divergence: Callable[[FloatArray], FloatArray]
    """At least the KL divergence from the prior, at some values of the parameter."""
    noise: Callable[[float, int], Noise]
    """At one value of the parameter and a resolution."""
    n_settings: int
    """G, the number of choices that are paid for by a union bound."""
    sample: MarginSample | None = None
    """The margins that the noise is added to, if not those of the evidence."""
    inequality: sympy.Expr | None = None
    """If not the bound's ``sharp_expr``."""
    shown: Mapping[str, float] = field(default_factory=dict)
    """What a certificate lists beside the parameter."""


def sampled_from_a_finite_class(evidence: Evidence) -> Posteriors:
    """Half the prior is on N independent uniform voters, and half is uniform on their multisets."""
    log_size, weights = evidence.capacity.log_size, evidence.weights
    assert log_size is not None
    each = log_size - (0.0 if weights is None else entr(evidence.posterior()[0]).sum() * (1 - 1e-12))
    return _sampled(
        evidence, lambda n: np.minimum(n * each, codes.multiset_length(n, log_size)) + math.log(2)
    )


def sampled_from_any_class(evidence: Evidence) -> Posteriors:
    """The prior is uniform on multisets of the ways to label the sample together with its ghost."""
    log_size = log_growth(evidence.capacity, (GHOSTS + 1) * evidence.margins.m)
    return _sampled(evidence, lambda n: codes.multiset_length(n, log_size))


def dithered_on_a_grid(evidence: Evidence) -> Posteriors:
    assert evidence.grid_jumps is not None
    jumps = codes.UsedJumps.of(evidence.grid_jumps)
    return _dithered(jumps, lambda steps: codes.grid_length(jumps, steps))


def dithered_on_ranks(evidence: Evidence) -> Posteriors:
    assert evidence.stump_jumps is not None
    jumps, n_points = codes.UsedJumps.of(evidence.stump_jumps), (GHOSTS + 1) * evidence.margins.m
    return _dithered(jumps, lambda steps: codes.ranked_length(jumps, steps, n_points))


def _sampled(evidence: Evidence, divergence: Callable[[FloatArray], FloatArray]) -> Posteriors:
    def law(n_voters: float, resolution: int) -> Noise:
        return sampled(int(n_voters), evidence.capacity.n_classes, resolution)

    return Posteriors("N", VOTER_COUNTS, divergence, law, len(VOTER_COUNTS) * len(SPREADS))


def _dithered(jumps: codes.UsedJumps, divergence: Callable[[FloatArray], FloatArray]) -> Posteriors:
    def law(step: float, resolution: int) -> Noise:
        return dithered(jumps.n_used, step, resolution)

    return Posteriors("η", STEPS, divergence, law, len(SPREADS))


_BUDGET = budget(DIVERGENCE, SETTINGS)
FIXED_PRIOR = with_fixed_prior(SMOOTHED_LOSS, _BUDGET, CAUGHT)
GHOST_SAMPLE = with_ghost_sample(SMOOTHED_LOSS, _BUDGET, CAUGHT, SMOOTHED_LOSS)

_STRIDE = 3
_BATCH = 24
"""Points of the coarse scan that are evaluated together, before the best so far rules out others."""
_HOPELESS = 8
"""With more nats than this for each point, kl⁻¹ is above 0.999."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SharpenedBound(Bound):
    """A theorem in two strengths.

    ``expr`` is a closed form in the margin loss at one θ, and ``value`` computes it. ``evaluate`` and
    ``curve`` compute ``sharp_expr``, which reads every margin, so a curve is level in θ.
    """

    sharp_expr: sympy.Expr
    """In the smoothed loss Λ, the divergence K, G settings and perhaps the chance ψ₀ of catching an error."""
    uses_theta = False

    def _sharper_forms(self) -> list[sympy.Expr]:
        return [self.sharp_expr]

    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        return np.array([[certificate.value] for certificate in self._search(evidence, deltas)])

    def _best(self, evidence: Evidence, delta: float) -> Certificate:
        return self._search(evidence, np.array([delta]))[0]

    def _search(self, evidence: Evidence, deltas: FloatArray) -> list[Certificate]:
        """The least certificate at each δ."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SmoothedBound(SharpenedBound):
    """Its sharp form has the noise's exact law, the vote's own code length, and a threshold of its choice."""

    posteriors: Callable[[Evidence], Posteriors | list[Posteriors]] = field(repr=False)
    """One family, or several whose ``n_settings`` count the choice among them."""
    needs_are_optional: bool = False
    """Whether the parts in ``needs`` only tighten it."""

    def check(self, evidence: Evidence | Capacity) -> None:
        lenient = self.needs_are_optional
        super().check(evidence.capacity if lenient and isinstance(evidence, Evidence) else evidence)

    def own_letters(self) -> list[str]:
        return [
            *super().own_letters(),
            "on a sample, Λ (Lambda) is the posterior's mean loss and ψ₀ (psi_0) its loss at a margin of 0",
            "there K is its divergence from the prior, and G the number of settings",
        ]

    def _search(self, evidence: Evidence, deltas: FloatArray) -> list[Certificate]:
        families = self.posteriors(evidence)
        if isinstance(families, Posteriors):
            families = [families]
        found = [self._scan(evidence, posteriors, deltas) for posteriors in families]
        return [min(rivals, key=lambda each: each.value) for rivals in zip(*found, strict=True)]

    def _scan(self, evidence: Evidence, posteriors: Posteriors, deltas: FloatArray) -> list[Certificate]:
        """Scan the parameter grid coarsely, then closely near its best point. Each point is valid."""
        sample = posteriors.sample or evidence.margins
        divergences = posteriors.divergence(posteriors.grid)
        hopeful = divergences <= max(_HOPELESS * sample.m, divergences[0])
        waiting, certificates = np.flatnonzero(hopeful)[::_STRIDE], []
        least = np.full((len(deltas), len(divergences)), np.inf)
        # kl⁻¹(0, K/m) is below the bound whatever the loss, so a point with a long code needs no table.
        floors = -np.expm1(-divergences / sample.m)
        while waiting.size:
            points, waiting = waiting[:_BATCH], waiting[_BATCH:]
            scan = _Table.of(posteriors, points, divergences, sample, COARSE)
            least[:, points] = [self._values(scan, delta).min(axis=1) for delta in deltas]
            waiting = waiting[floors[waiting] <= least.min(axis=1).max()]
        for delta, best in zip(deltas, least.argmin(axis=1), strict=True):
            near = np.arange(max(best - _STRIDE + 1, 0), min(best + _STRIDE, len(posteriors.grid)))
            close = _Table.of(posteriors, near, divergences, sample, FINE)
            certificates.append(self._least_in(evidence, close, float(delta)))
        return certificates

    def _values(self, table: _Table, delta: float) -> FloatArray:
        numbers = {
            SMOOTHED_LOSS: table.losses,
            CAUGHT: table.caught,
            DIVERGENCE: table.divergences[:, None],
            SETTINGS: np.float64(table.posteriors.n_settings),
            symbols.m: np.float64(table.m),
            symbols.delta: np.float64(delta),
        }
        own = table.posteriors.inequality
        return run(self.sharp_expr if own is None else own, numbers) * (1 + ROUND_OFF)

    def _least_in(self, evidence: Evidence, table: _Table, delta: float) -> Certificate:
        values = self._values(table, delta)
        point, spread = np.unravel_index(values.argmin(), values.shape)
        value, loss, caught, threshold = (
            float(array[point, spread]) for array in (values, table.losses, table.caught, table.thresholds)
        )
        theta = min(threshold, 1.0)
        return Certificate(
            self,
            value=value,
            theta=theta,
            delta=delta,
            m=evidence.margins.m,
            margin_loss=float(evidence.margins.loss(theta)),
            capacity=evidence.capacity,
            terms={
                "smoothed loss": loss,
                "complexity": value * caught - loss,
                "errors hidden by the noise": value * (1 - caught),
            },
            settings={
                table.posteriors.parameter: float(table.parameters[point]),
                **table.posteriors.shown,
                "K": float(table.divergences[point]),
                "G": table.posteriors.n_settings,
                "ψ₀": caught,
            },
        )


@dataclass(frozen=True, eq=False)
class _Table:
    """Some points of the parameter grid (rows) at every threshold (columns)."""

    posteriors: Posteriors
    m: int
    parameters: FloatArray
    divergences: FloatArray
    thresholds: FloatArray
    losses: FloatArray
    caught: FloatArray

    @classmethod
    def of(
        cls,
        posteriors: Posteriors,
        points: IntArray,
        divergences: FloatArray,
        sample: MarginSample,
        resolution: int,
    ) -> _Table:
        laws = [posteriors.noise(parameter, resolution) for parameter in posteriors.grid[points]]
        return cls(
            posteriors,
            sample.m,
            posteriors.grid[points],
            divergences[points],
            thresholds=np.array([law.thresholds for law in laws]),
            losses=np.array([law.smoothed_loss(sample) for law in laws]),
            caught=np.array([law.caught for law in laws]),
        )
