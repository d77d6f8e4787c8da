"""Which measure of a vote predicts its error: statistics of the margins, and the bounds."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator

import theory
from simulations.analysis.grouping import Groups, Part, Results, parts
from simulations.sweeps.table import CELL
from simulations.trials import margin_summary
from simulations.trials.evidence import gather_evidence
from simulations.votes.vote import Vote
from theory.checks import NotApplicable, checked_delta, probability, whole_number

EMARGIN_BOUNDS = ("emargin_finite", "emargin_vc")
SIGNS = {
    "train_error": 1,
    "rounds": -1,
    "min_margin": -1,
    "kth_margin": -1,
    "mean_margin": -1,
    "margin_variance": 1,
}
"""+1 where a larger value predicts a larger error."""
AS_BOUND = " (bound)"
"""Follows the name of a bound that is also a statistic's."""


def margin_statistics(
    model: BaseEstimator | Vote, X: ArrayLike, y: ArrayLike, k: int | None = None, delta: float = 0.05
) -> pd.Series:
    """The statistics of a sample's margins that have been proposed to explain boosting.

    Parameters
    ----------
    model : estimator or Vote
        A fitted ensemble, ours or another library's.
    X, y : array-like
        The rows and their labels.
    k : int, optional
        Which margin from the bottom is the k-th. The default is ⌈m/20⌉, as in a sweep.
    delta : float
        The δ of the Emargin bound.

    Returns
    -------
    Series
        ``min_margin``, ``kth_margin``, ``mean_margin``, ``margin_variance``, ``emargin`` and
        ``emargin_error``. The Emargin is the θ at which ``emargin_finite``, or for an infinite class
        ``emargin_vc``, is least, and its error is the margin loss there. Both are missing where that bound
        does not apply or is vacuous at every θ.

    See Also
    --------
    rank_measures : How well each predicts the true error.

    References
    ----------
    .. [1] L. Wang et al. (2011). A refined margin analysis for boosting algorithms via equilibrium margin.
       Journal of Machine Learning Research 12.
    """
    evidence, delta = gather_evidence(model, X, y, bounds=()), checked_delta(delta)
    found = margin_summary(
        evidence.margins, None if k is None else whole_number("k", k, 1, evidence.margins.m)
    )
    found |= {"emargin": np.nan, "emargin_error": np.nan}
    with suppress(NotApplicable):
        best = theory.bound(EMARGIN_BOUNDS[evidence.capacity.log_size is None]).evaluate(
            evidence, delta=delta
        )
        if not best.vacuous and best.margin_loss != 1:
            found |= {"emargin": best.theta, "emargin_error": best.margin_loss}  # type: ignore[dict-item]
    return pd.Series(found)


def rank_measures(table: Results, delta: float | None = None, confidence: float = 0.95) -> pd.DataFrame:
    """Rank the margin statistics and each bound by how well they pick a model.

    The models of a sweep are its boosters, base classes and numbers of rounds. Each replicate gives them all
    the same sample, and so one rank correlation and one regret for each measure. Two trivial rivals are
    ranked too: the training error, and ``rounds``, which prefers the longest vote.

    Parameters
    ----------
    table : DataFrame or path
        A sweep of two models or more, or its folder. A bound counts at its least over the sweep's θ. The
        Emargin is ranked if the sweep has ``emargin_vc`` or ``emargin_finite``, best with ``theta="best"``.
    delta : float, optional
        Which of the sweep's δ to use. The default is the one nearest 0.05.
    confidence : float
        The level of the Student intervals over replicates.

    Returns
    -------
    DataFrame
        One row for each ``distribution``, ``m`` and ``measure``, best correlation first. ``correlation`` is
        the mean of Spearman's coefficient with the true error, signed so that 1 is a perfect prediction, and
        0 for a measure that is the same for all models. ``regret`` is the mean excess error of the model that
        the measure prefers over the best one, with ties broken at random. Each has its ``_low`` and
        ``_high``. ``replicates`` counts those in which every model has the measure. A bound that has a
        statistic's name is listed apart from it, as "kth_margin (bound)".

    See Also
    --------
    margin_statistics : The statistics of one model.
    """
    confidence = probability("confidence", confidence)
    needed = [*CELL, "replicate", "bound", "kind", "delta", "value", "error_low", "error_high", "train_error"]
    fits = pd.concat([_least_over_theta(part) for part in parts(table, needed)], ignore_index=True)
    levels = fits["delta"].unique()
    chosen = min(levels, key=lambda level: abs(level - 0.05)) if delta is None else delta
    if chosen not in levels:
        raise ValueError(f"the sweep has no delta = {delta!r}. It has {levels.tolist()}")
    fits = fits[(fits["delta"] == chosen) & fits["error"].notna()]

    keys = ["distribution", "m", "replicate", "booster", "base"]
    errors = fits.groupby(keys)["error"].first()
    measures = fits.groupby(keys)[list(SIGNS)].first() * pd.Series(SIGNS)
    values = fits[fits["kind"] != "margin loss"].pivot(index=keys, columns="bound", values="value")
    measures = measures.join(values.rename(columns={name: name + AS_BOUND for name in SIGNS}))
    for name in EMARGIN_BOUNDS[::-1]:
        own = fits[(fits["bound"] == name) & (fits["value"] < 1) & (fits["margin_loss"] < 1)]
        if len(own) == len(errors) or (len(own) and "emargin" not in measures):
            measures["emargin"] = -own.set_index(keys)["theta_used"]

    scores = _scores(measures, errors.reindex(measures.index))
    if scores.empty:
        raise ValueError("ranking takes two models or more: sweep several boosters, base classes or n_rounds")
    groups = scores.groupby(["distribution", "m", "measure"])
    result = pd.DataFrame({"replicates": groups.size()})
    for name, least, most in (("correlation", -1, 1), ("regret", 0, 1)):
        result[name] = mean = groups[name].mean()
        half = groups[name].sem() * stats.t.isf((1 - confidence) / 2, result["replicates"] - 1)
        result[f"{name}_low"], result[f"{name}_high"] = (
            (mean - half).clip(least),
            (mean + half).clip(upper=most),
        )
    order = ["distribution", "m", "correlation"]
    return result.reset_index().sort_values(order, ascending=[True, True, False], ignore_index=True)


def _least_over_theta(part: Part) -> pd.DataFrame:
    groups = Groups(part, [*CELL, "replicate", "bound", "kind", "delta"])
    rows = groups.least_rows(part.numbers("value"))
    names = ("value", "theta_used", "margin_loss", "error", *SIGNS)
    return pd.DataFrame(groups.key_columns() | {name: part.numbers(name)[rows] for name in names})


def _scores(measures: pd.DataFrame, errors: pd.Series) -> pd.DataFrame:
    """The correlation and regret for each replicate and measure, where two or more models all have it."""
    replicate = ["distribution", "m", "replicate"]
    codes = measures.groupby(replicate).ngroup().to_numpy()
    models, error = measures.groupby(codes), errors.groupby(codes)
    sizes = error.transform("size")
    ranks, error_ranks = models.rank().sub((sizes + 1) / 2, axis=0), error.rank() - (sizes + 1) / 2

    def total(terms: pd.DataFrame) -> pd.DataFrame:
        return terms.groupby(replicate).sum()

    spread = total(ranks**2).mul((error_ranks**2).groupby(replicate).sum(), axis=0) ** 0.5
    preferred = measures == models.transform("min")
    scores = {
        "correlation": (total(ranks.mul(error_ranks, axis=0)) / spread).fillna(0.0),
        "regret": total(preferred.mul(errors - error.transform("min"), axis=0)) / total(preferred),
    }
    ranked = total(measures.isna().mul(1).add(sizes < 2, axis=0)) == 0
    columns = {
        name: each.where(ranked).rename_axis(columns="measure").stack() for name, each in scores.items()
    }
    return pd.DataFrame(columns).dropna().reset_index()
