"""The gap err − L(θ) of each replicate and its 1 − δ quantile, from sweeps and from exact laws."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simulations.adversaries.instance import HardInstance, InstanceAdversary, hard_instance
from simulations.adversaries.numbered import MAX_DRAWS
from simulations.analysis.grouping import Groups, Results, parts, quantile_rank
from simulations.sweeps.running import sweep
from simulations.sweeps.table import CELL
from simulations.trials.identity import Identity
from theory.arrays import FloatArray
from theory.checks import listed, whole_number
from theory.claim import Claim, ClaimLike, as_claim
from theory.symbols import k

LEAST_DELTA = 1e-300
"""Exact laws leave out chances below about 1e-307."""
_MEASURES = ("theta", "delta", "replicate", "margin_loss", "error_low", "error_high")
_VALUES_AT_ONCE = 2**22


def tabulate_gaps(
    instances: HardInstance | Iterable[HardInstance],
    m: float | Iterable[float],
    delta: float | Iterable[float] = 0.05,
    replicates: int = 1000,
    seed: int = 0,
    *,
    n_jobs: int = 1,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """The adversary's outcomes on hard instances, each at its own hardest θ.

    Where an instance's law is known the table holds every outcome with its probability, so δ may be as small
    as 1e-300. Elsewhere it holds the replicates of a sweep.

    Parameters
    ----------
    instances : HardInstance or list
        The instances.
    m, delta : float or list
        Sample sizes and failure probabilities. Every combination with an instance is a cell.
    replicates, seed, n_jobs : int
        As in `sweep`, where the law is not known.
    out : path, optional
        A folder in which each instance's sweep gets a folder of its own, and is resumed.

    Returns
    -------
    DataFrame
        A sweep's columns ``distribution booster base m d log_class_size n_classes theta delta replicate
        margin_loss error_low error_high error_method``, and ``probability``, which is empty for replicates.

    See Also
    --------
    fit_exponents, measure_constant : They take this table as they take a sweep.
    """
    sizes = list(dict.fromkeys(whole_number("m", size, 1, MAX_DRAWS) for size in listed("m", m)))
    deltas = list(dict.fromkeys(listed("delta", delta)))
    if not all(isinstance(each, Real) and LEAST_DELTA <= float(each) < 1 for each in deltas):
        raise ValueError(f"delta must lie in [{LEAST_DELTA:g}, 1), not {delta!r}")
    settings: dict[str, Any] = {"replicates": replicates, "seed": seed, "n_jobs": n_jobs, "test_size": 0}
    tables = []
    for instance in dict.fromkeys(map(hard_instance, listed("instances", instances))):
        identity, capacity = Identity.of(instance), instance.capacity
        laws = {size: instance.law(size) for size in sizes}
        if unknown := [size for size, law in laws.items() if law is None]:
            folder = None if out is None else Path(out) / identity.digest[:12]
            swept = sweep(
                instance,
                InstanceAdversary(),
                m=unknown,
                theta=instance.theta,
                bounds="O(1)",
                out=folder,
                **settings,
            )
        for (size, law), each in product(laws.items(), deltas):
            rows: dict[str, Any] = {"distribution": identity.label}
            rows |= {"booster": Identity.of(InstanceAdversary()).label}
            rows |= {"base": capacity.description, "m": size, "d": capacity.vc_dimension}
            rows |= {
                "log_class_size": capacity.log_size,
                "n_classes": 2,
                "theta": instance.theta,
                "delta": each,
            }
            if law is None:
                outcomes = swept.loc[swept["m"] == size, [*_MEASURES[2:], "error_method"]]
                rows |= {**outcomes.to_dict("series"), "probability": np.nan}
            else:
                rows |= {"replicate": np.arange(len(law.error)), "margin_loss": law.margin_loss}
                rows |= {"error_low": law.error, "error_high": 1.0 if law.is_floor else law.error}
                rows |= {"error_method": "floor" if law.is_floor else "exact", "probability": law.probability}
            tables.append(pd.DataFrame(rows))
    return pd.concat(tables, ignore_index=True)


def unit_order(given: ClaimLike) -> Claim:
    """The order of a bound or a formula, with constant 1."""
    return as_claim(as_claim(given).order.with_constant(1))


def term_at(claim: Claim, point: Mapping[str, Any] | pd.DataFrame) -> FloatArray:
    """A claim's gap term at a table's numbers. T is the ``rounds`` that were fitted, and not their limit."""
    if (
        k in claim.order.letters
        and np.all(pd.isna(point["n_classes"]))
        and np.any(pd.notna(point["margin_loss"]))
    ):
        raise ValueError(
            f"{claim.name} needs the number of labels, which this table lacks. Add a column n_classes, or "
            "if it is from a folder of format 1, run its sweep again"
        )
    names = ("m", "d", "log_class_size", "n_classes", "theta", "delta", "margin_loss")
    numbers = {name: np.asarray(point[name], dtype=float) for name in names}
    return claim.term(n_rounds=np.asarray(point["rounds"], dtype=float), **numbers)


@dataclass(frozen=True, eq=False)
class CellOutcomes:
    """One distribution, booster, class and m, with one row a replicate and one column a pair (θ, δ).

    A replicate that gave no vote, or failed, is left out.
    """

    labels: dict[str, Any]
    theta: FloatArray
    delta: FloatArray
    margin_loss: FloatArray
    gap: FloatArray
    error_low: FloatArray
    error_high: FloatArray
    rounds: FloatArray
    probability: FloatArray | None
    """Each row's, when the rows are all the outcomes of an exact law."""
    left_out: int

    @classmethod
    def of(cls, table: Results) -> Iterator[CellOutcomes]:
        """The cells of a sweep, of its folder, or of `tabulate_gaps`. One bound's rows serve for all."""
        for part in parts(table, [*CELL, "d", "log_class_size", *_MEASURES]):
            values = {name: part.numbers(name) for name in (*_MEASURES, "gap")}
            exact = "probability" in part.columns
            values["probability"] = (
                part.numbers("probability") if exact else np.full_like(values["gap"], np.nan)
            )
            values["rounds"] = part.numbers("rounds" if "rounds" in part.columns else "n_rounds")
            cells = Groups(part, CELL)
            same = Groups(part, ["replicate", "theta", "delta"], cells)
            rows = same.least_rows(values["gap"])  # The row of a bound that failed has none.
            given = ~np.isnan(values["theta"][rows])
            if np.any((same.greatest(values["gap"]) > values["gap"][rows])[given]):
                raise ValueError(
                    "the table has two gaps for the same cell, replicate, δ and θ: if it joins sweeps of "
                    "different seeds, number their replicates apart"
                )
            members = cells.members(rows[given])
            for labels, own in zip(cells.labels().to_dict("records"), members, strict=True):
                if not own.size:
                    raise ValueError('a gap is measured at given values of θ, and this sweep has only "best"')
                yield cls._of_rows(labels, {name: array[own] for name, array in values.items()})

    @classmethod
    def _of_rows(cls, labels: dict[str, Any], values: dict[str, FloatArray]) -> CellOutcomes:
        replicates, row = np.unique(values["replicate"], return_inverse=True)
        pairs, column = np.unique(values["theta"] + 1j * values["delta"], return_inverse=True)
        names = ("margin_loss", "gap", "error_low", "error_high", "rounds", "probability")
        matrices = np.full((len(names), len(replicates), len(pairs)), np.nan)
        matrices[:, row, column] = [values[name] for name in names]
        voted = ~np.isnan(matrices[1]).all(axis=1)
        loss, gap, low, high, rounds, probabilities = matrices[:, voted]
        exact = voted.any() and not np.isnan(values["probability"]).any()
        probability = np.fmax.reduce(probabilities, axis=1) if exact else None
        left_out = int((~voted).sum())
        return cls(labels, pairs.real, pairs.imag, loss, gap, low, high, rounds, probability, left_out)

    def term(self, claim: Claim) -> FloatArray:
        own = {"margin_loss": self.margin_loss, "rounds": self.rounds}
        return term_at(claim, self.labels | {"theta": self.theta, "delta": self.delta} | own)


def gap_quantiles(table: Results, resamples: int = 0, seed: int = 0) -> tuple[pd.DataFrame, FloatArray]:
    """One point for each cell, θ and δ, and one row of bootstrap resamples of its quantile for each point.

    A point has its labels, the typical ``margin_loss`` and ``rounds``, and ``gap``, which is NaN with fewer
    than 1/δ replicates.
    """
    rng = np.random.default_rng(seed)
    points, resampled = zip(
        *(_quantiles(cell, resamples, rng) for cell in CellOutcomes.of(table)), strict=True
    )
    return pd.concat(points, ignore_index=True), np.concatenate(resampled)


def exact_quantile(values: FloatArray, probability: FloatArray, delta: float) -> float:
    """Probabilities are added from the top, so that a tiny δ is not lost in 1 − δ."""
    order = np.argsort(-values)
    # A tail that equals δ up to round-off does not exceed it.
    beyond = np.searchsorted(np.cumsum(probability[order]), delta * (1 + 1e-9), side="right")
    return float(values[order[min(int(beyond), len(values) - 1)]])


def _quantiles(
    cell: CellOutcomes, resamples: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, FloatArray]:
    gap, loss, rounds = np.full((3, len(cell.delta)), np.nan)
    resampled = np.full((len(gap), resamples), np.nan)
    whole = ~np.isnan(cell.gap).any(axis=1)
    if cell.probability is not None:
        gap[:] = [
            exact_quantile(cell.gap[:, j], cell.probability, delta) for j, delta in enumerate(cell.delta)
        ]
        loss, resampled[:] = cell.probability @ cell.margin_loss, gap[:, None]
    elif n := int(whole.sum()):
        gaps, loss, ranks = (
            cell.gap[whole],
            cell.margin_loss[whole].mean(axis=0),
            quantile_rank(n, cell.delta),
        )
        rounds = cell.rounds[whole].mean(axis=0)
        gap = np.where(ranks < n - 1, np.sort(gaps, axis=0)[ranks, np.arange(len(ranks))], np.nan)
        # Whole replicates are resampled, since one fit serves every θ and δ.
        step = max(1, _VALUES_AT_ONCE // n)
        for start in range(0, resamples, step):
            drawn = rng.integers(n, size=(min(step, resamples - start), n))
            for j, rank in enumerate(ranks):
                resampled[j, start : start + step] = np.partition(gaps[:, j][drawn], rank)[:, rank]
    point = {"theta": cell.theta, "delta": cell.delta, "margin_loss": loss, "rounds": rounds, "gap": gap}
    return pd.DataFrame(cell.labels | point), resampled
