"""Set the bounds against each other and against the true error."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

import theory
from simulations.analysis.grouping import Groups, OrderStatistics, parts
from simulations.sweeps.running import sweep
from simulations.trials.inputs import BoosterLike, DistributionLike
from theory.checks import NotApplicable, checked_delta
from theory.claim import ClaimLike

SIZES = (*(digit * 10**power for power in range(2, 6) for digit in (1, 2, 5)), 10**6)
_MEDIANS = ("value", "error_low", "error_high", "guess_error")


def compare_bounds(
    distribution: DistributionLike,
    booster: BoosterLike,
    m: float | Iterable[float] = SIZES,
    delta: float = 0.05,
    *,
    bounds: ClaimLike | Iterable[ClaimLike] | None = None,
    replicates: int = 1,
    seed: int = 0,
    n_jobs: int = 1,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Each bound at its best θ and with the whole of δ, at each sample size.

    Parameters
    ----------
    distribution : Distribution, str or (X, y)
        One distribution or data set.
    booster : estimator or str
        One booster.
    m : int or list
        Sample sizes.
    delta : float
        The probability that a bound fails.
    bounds : str, Bound, Order or list, optional
        By default, every bound of the catalogue that gives a certificate.
    replicates, seed, n_jobs : int
        As in `sweep`.
    out : path, optional
        A folder that keeps the sweep, and from which it resumes.

    Returns
    -------
    DataFrame
        The columns ``m``, ``bound`` and ``kind``, and the medians ``value``, ``error_low``, ``error_high``
        and ``guess_error``. A bound has no row where it does not apply.

    See Also
    --------
    informative_from : The least m from which each bound says something.
    plot.tightness : Draws this table.
    """
    table = sweep(
        [distribution],
        [booster],
        m=m,
        theta="best",
        delta=checked_delta(delta),
        bounds=[bound for bound in theory.catalogue() if bound.certifies] if bounds is None else bounds,
        replicates=replicates,
        tol=1e-4,
        seed=seed,
        n_jobs=n_jobs,
        out=out,
    )
    if table["value"].isna().all():
        raise NotApplicable(f"none of the bounds applies at these sizes. The first: {table['note'].iloc[0]}")
    (part,) = parts(table, needed=())
    groups = Groups(part, ["m", "bound", "kind"])
    statistics = OrderStatistics(groups.ids)
    columns = groups.key_columns() | {name: statistics.median(part.numbers(name)) for name in _MEDIANS}
    applies = ~np.isnan(columns["value"])
    return pd.DataFrame({name: column[applies] for name, column in columns.items()})


def informative_from(table: pd.DataFrame, level: float | Literal["guess"] = 1.0) -> pd.Series:
    """For each bound, the least m tried from which it stays below a level.

    Parameters
    ----------
    table : DataFrame
        A result of `compare_bounds`.
    level : float or "guess"
        At 1 a bound stops being vacuous. "guess" is the error of always guessing one label.

    Returns
    -------
    Series
        By bound, with ``<NA>`` where there is no such m. Its name gives the level and the error of guessing.

    See Also
    --------
    compare_bounds : Makes the table.
    """
    guess = table.groupby("m")["guess_error"].first() if "guess_error" in table else pd.Series([float("nan")])
    values = table.pivot(index="m", columns="bound", values="value")
    for_good = values.lt(guess if level == "guess" else level, axis=0)[::-1].cummin()[::-1]
    name = "least m below " + ("guessing" if level == "guess" else f"{level:g}")
    name += f" (always guessing one label errs {guess.iloc[-1]:.3g})" if guess.notna().all() else ""
    return for_good.idxmax().astype("Int64").where(for_good.any()).sort_values().rename(name)
