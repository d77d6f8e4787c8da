"""From a sample to a certificate: the evidence that users give, the choice of θ, and the result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from theory.arrays import FloatArray
from theory.bounds.statements import Statement
from theory.capacities.capacity import Capacity, rounded_up
from theory.claim import GRID, STEPS_PER_OCTAVE
from theory.evidence import TIE, Evidence, MarginSample
from theory.numerics.evaluation import read_keywords
from theory.report import BaseReport, shown_rounded_up
from theory.symbols import H


def as_evidence(
    margins: ArrayLike | MarginSample | Evidence,
    capacity: Capacity | None = None,
    *,
    d: int | None = None,
    class_size: float | None = None,
    log_class_size: float | None = None,
    weights: ArrayLike | None = None,
) -> Evidence:
    """Evidence as it is, or margins with a capacity or with the numbers that stand for one."""
    sizes = read_keywords({"class_size": class_size, "log_class_size": log_class_size})
    if d is not None or sizes:
        if capacity is not None:
            raise ValueError("give a capacity, or d and the class size, but not both")
        capacity = Capacity(d, log_size=rounded_up(float(sizes[H])) if sizes else None)
    if isinstance(margins, Evidence):
        if capacity is not None:
            raise ValueError("this evidence already holds its capacity")
        evidence = margins
    elif isinstance(capacity, Capacity):
        evidence = Evidence(MarginSample.of(margins), capacity)
    else:
        raise ValueError("a bound needs the base class: give a Capacity, d= or class_size=")
    return evidence if weights is None else replace(evidence, weights=_shares(weights))


def _shares(weights: ArrayLike) -> FloatArray:
    values = np.asarray(weights, dtype=float)
    if values.ndim != 1 or not (np.all((values >= 0) & np.isfinite(values)) and values.any()):
        raise ValueError("weights must be finite, from 0 up and not all 0, with one for each distinct voter")
    scaled = values[values > 0] / values.max()
    return scaled / scaled.sum()


_SHARE = (1 - 2.0 ** (-1 / STEPS_PER_OCTAVE)) * (1 - 1e-12)
_FAN = 16


def on_grid(thetas: FloatArray, deltas: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The grid point at or below each θ, and its share of δ.

    The share of θ_i is δ (1 − 2^(−1/16)) θ_i, and these add up to less than δ.
    """
    points = GRID[np.maximum(np.searchsorted(GRID, thetas, side="right") - 1, 0)]
    return points, part_of(deltas * _SHARE, points)


def part_of(delta: float | FloatArray, share: float | FloatArray) -> FloatArray:
    """A share of δ. A subnormal product may have been rounded far up, so it is lowered."""
    product = delta * share
    return np.where(product < np.finfo(float).tiny, np.nextafter(product, 0), product)


def just_below_margins(sample: MarginSample) -> FloatArray:
    """The largest θ at each value of the margin loss, which is constant between margins."""
    return np.append(sample.values[sample.values > 2 * TIE] - 2 * TIE, 1.0)


def best_threshold(sample: MarginSample, bound: Callable[[FloatArray, FloatArray], FloatArray]) -> float:
    """The θ that minimizes ``bound(margin loss, θ)``, which rises with the loss and falls with θ.

    The best θ lies just below a margin. No θ in a run of candidates can beat the run's first loss with its
    last θ, so only runs that could win are split further.
    """
    thetas = just_below_margins(sample)
    best_value, best_theta = np.inf, thetas[0]
    width = _FAN
    while width < len(thetas):
        width *= _FAN
    starts = np.zeros(1, dtype=np.int64)
    while starts.size and width > 1:
        width //= _FAN
        starts = (starts[:, None] + width * np.arange(_FAN)).ravel()
        starts = starts[starts < len(thetas)]
        ends = np.minimum(starts + width, len(thetas)) - 1
        found = bound(sample.loss(thetas[starts]), thetas[np.stack((starts, ends))])
        values, floors = np.where(np.isnan(found), np.inf, found)
        if values.min() < best_value:
            best_value, best_theta = values.min(), thetas[starts[values.argmin()]]
        # The last digits are round-off, and chasing them would open every run of a flat bound.
        starts = starts[floors < best_value * (1 - 1e-13)]
    return float(best_theta)


def ramp_loss(sample: MarginSample, thetas: FloatArray) -> FloatArray:
    """The mean of min(1, max(0, 1 − u/θ)), rounded up. It is at most the margin loss."""
    gains = np.concatenate(([0.0], np.cumsum(np.maximum(sample.values, 0) * sample.counts)))
    below = np.searchsorted(sample.values, thetas + TIE, side="right")
    round_off = (below + 4) * np.finfo(float).eps
    return np.maximum(sample.count(thetas) - gains[below] * (1 - round_off) / (thetas + TIE), 0) / sample.m


@dataclass(frozen=True, repr=False)
class Certificate(BaseReport):
    """With probability at least 1 − ``delta`` over the sample, the true error is at most ``value``.

    Parameters
    ----------
    bound : Bound
        The theorem. If its status is "conjectured", so is the certificate's.
    value : float
        Rounded up, and not clipped at 1.
    theta : float or None
        The margin threshold, if the bound has one.
    delta : float
        The probability that the certificate is wrong.
    m : int
        The sample size.
    margin_loss : float or None
        P_S(y f ≤ θ).
    capacity : Capacity
        Of the base class.
    terms : dict
        Named parts that add up to ``value``.
    settings : dict
        What the bound chose or read besides θ, such as the number N of sampled voters.
    others : dict
        For each other bound that was tried, why it was looser or did not apply.
    sample_guess_error : float or None
        The sample's error of always guessing its commonest label, if the evidence had it.
    unchecked : tuple of str
        Steps outside the theorem on which the value also rests, and which Coq does not check.

    See Also
    --------
    Bound.evaluate : Returns one.
    """

    bound: Statement
    value: float
    theta: float | None
    delta: float
    m: int
    margin_loss: float | None
    capacity: Capacity
    terms: Mapping[str, float]
    settings: Mapping[str, float] = field(default_factory=dict)
    others: Mapping[str, str] = field(default_factory=dict)
    sample_guess_error: float | None = None
    unchecked: tuple[str, ...] = ()

    @property
    def vacuous(self) -> bool:
        """Whether it says nothing, since an error is at most 1 anyway."""
        return self.value >= 1

    @property
    def status(self) -> str:
        """That of its bound, but only "proved" if the value rests on a step that Coq does not check."""
        partly = self.bound.status == "machine-checked" and self._unchecked_steps()
        return "proved" if partly else self.bound.status

    @property
    def checked(self) -> str:
        """What Coq checks of it and what it does not, in words. It is empty if Coq checks none of it."""
        return self.bound._coverage(self._unchecked_steps())

    def _unchecked_steps(self) -> list[str]:
        return [*self.bound._unchecked_on_a_sample(), *self.unchecked]

    def to_dict(self) -> dict[str, Any]:
        """The whole certificate as plain values, ready for JSON."""
        return {
            "bound": self.bound.name,
            "status": self.status,
            "checked": self.checked,
            "citation": self.bound.citation,
            "value": self.value,
            "vacuous": self.vacuous,
            "guess_error": self.sample_guess_error,
            "theta": self.theta,
            "delta": self.delta,
            "m": self.m,
            "margin_loss": self.margin_loss,
            "terms": dict(self.terms),
            "settings": dict(self.settings),
            "capacity": asdict(self.capacity),
            "assumptions": [str(assumption) for assumption in self.bound.assumptions],
            "others": dict(self.others),
        }

    def _headline(self) -> str:
        opening = "Conjectured, with no proof: true" if self.status == "conjectured" else "True"
        value = shown_rounded_up(self.value)
        claim = f"{opening} error ≤ {value} with probability at least 1 − {self.delta:.6g}"
        return claim + (": vacuous, since an error is at most 1" if self.vacuous else "")

    def _notes(self) -> list[str]:
        guess = self.sample_guess_error
        if guess is None or type(self) is not Certificate:  # A subclass has it in its headline.
            return []
        verdict = "beats" if self.value < guess else "does not beat"
        return [f"This {verdict} always guessing one label, which errs {guess:.4g} on the sample."]

    def _rows(self) -> list[tuple[str, list[str]]]:
        chosen = ({} if self.theta is None else {"θ": self.theta}) | dict(self.settings)
        source = "conjecture" if self.status == "conjectured" else "theorem"
        rows = [
            (source, [f"{self.bound.name}: {self.bound.title}", *filter(None, [self.bound.citation])]),
            ("proof", [self.checked] * bool(self.checked)),
            ("sample", [f"m = {self.m:,}"]),
            ("class", [str(self.capacity)]),
            ("at", [", ".join(f"{name} = {value:.6g}" for name, value in chosen.items())] if chosen else []),
            ("terms", [" + ".join(f"{value:.4g} ({name})" for name, value in self.terms.items())]),
            ("assumes", [str(assumption) for assumption in self.bound.assumptions]),
            ("others", [f"{name}: {reason}" for name, reason in self.others.items()]),
        ]
        return [(label, entries) for label, entries in rows if entries]
