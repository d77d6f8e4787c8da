"""The true error and the true margin CDF, by the best method that the model and the distribution allow."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from simulations.adapters.conversion import as_vote
from simulations.adapters.predictions import vote_or_predictions
from simulations.data.custom import Sampler, as_distribution, is_built_in
from simulations.data.distribution import Distribution, FiniteSupport, ProductMixture, Seed, SignedProduct
from simulations.data.gaussian import GaussianMixture
from simulations.truth.convolution import AdditiveLaw, convolution_bracket
from simulations.truth.interval import ErrorInterval, MarginCDF, clopper_pearson
from simulations.truth.products import EPSILON, Products
from simulations.truth.sampling import as_fitted, default_size, held_out_counts, sampled_cdf, sampled_width
from simulations.truth.splitting import RivalWidth, splitting_bracket
from simulations.votes.half_space_voters import HalfSpaceVoters, LinearVoters
from simulations.votes.vote import Vote
from theory.arrays import FloatArray, IntArray
from theory.checks import probability, whole_number
from theory.evidence import TIE, MarginSample

SPLITTING_WORK, REPLICATE_WORK = 4 * 10**8, 8 * 10**7
"""The most work in splitting boxes, for a user's call and for a sweep's: about 2.5 and 0.5 seconds."""
MAX_THETAS = 100_000
CHECK_SIZE, FALSE_ALARM = 20_000, 1e-12
"""The points that a user's structure is checked on, and the probability at each θ of refusing a right one."""
MAX_KEPT_VALUES = 2**23
"""The most values of those points that a sweep keeps from one vote to the next."""
HELD_OUT_STREAM = 0x7E57
"""Keeps the held-out points apart from ``distribution.sample(m, seed)``, which may be the training set."""


def true_error(
    model: object,
    distribution: Distribution | Sampler,
    tol: float = 1e-4,
    seed: Seed = 0,
    *,
    max_test_size: int | None = None,
    confidence: float = 0.99,
) -> ErrorInterval:
    """An interval that holds P_D(y f ≤ 0), the error with ties counted.

    It is a guaranteed bracket for any model on a finite support. On a product mixture or the checkerboard it
    is one for stumps and intervals, and for trees, boxes and half-spaces that read few features. On Gaussians
    it is one for a linear classifier. Elsewhere, and for a model that :func:`as_vote` cannot read, it is a
    Clopper-Pearson interval from a held-out sample, and its ``method`` and ``confidence`` say so.

    Parameters
    ----------
    model : Booster, Vote or anything with ``predict``
        A fitted classifier. One fitted on the labels 0 and 1 is read with 1 as +1.
    distribution : Distribution or callable
        The law of the points, or a function ``sample(m, rng)`` that draws them.
    tol : float
        The width to aim for. The result's ``width`` is the one reached.
    seed : int or Generator
        For the held-out sample. Its points differ from those of ``distribution.sample(m, seed)``.
    max_test_size : int, optional
        The most held-out points to draw. None means about two seconds' worth, and at least 200,000.
    confidence : float
        The level of the interval from a held-out sample.

    Returns
    -------
    ErrorInterval
        With ``low``, ``high``, ``width``, ``method`` and ``confidence``.

    See Also
    --------
    true_margin_cdf : The same at any margin θ.

    Notes
    -----
    The default ``max_test_size`` is reckoned from the size of the vote and the number of features, never from
    the clock. It is 200,000 for pipelines and for voters that are other libraries' estimators, whose cost is
    unknown. The pilot sample takes at most a twentieth of it.

    A convolution takes time in proportion to 1/``tol`` and to the number of distinct thresholds. It uses at
    most 2²² frequencies and lists of 2¹⁷ sums, so on a diffuse law its bracket is at best about 5e-7 wide. It
    allows for an error of 1e-14 in each value of a CDF.

    Splitting stops after 4e8 visits to boxes and voters, or 8e7 for each vote of a sweep. An atom on the
    boundary of a half-space, or within 1e-12 of the feature's extent from it, stays inside the bracket.

    References
    ----------
    .. [1] C. J. Clopper and E. S. Pearson, "The use of confidence or fiducial limits illustrated in the case
       of the binomial", 1934.
    .. [2] J. D. Vaaler, "Some extremal functions in Fourier analysis", 1985.
    """
    return _at_zero(
        _cdf(model, distribution, np.zeros(1), tol, seed, max_test_size, confidence, any_model=True)
    )


def true_margin_cdf(
    model: object,
    distribution: Distribution | Sampler,
    theta: ArrayLike | None = None,
    tol: float = 1e-4,
    seed: Seed = 0,
    *,
    max_test_size: int | None = None,
    confidence: float = 0.99,
) -> MarginCDF:
    """Intervals that hold P_D(y f ≤ θ) at each θ, by the methods of `true_error`.

    Parameters
    ----------
    model : Booster, Vote or another library's model
        A fitted classifier.
    distribution : Distribution or callable
        The law of the points, or a function ``sample(m, rng)`` that draws them.
    theta : float or array-like, optional
        The margins θ. None means 201 even steps from -1 to 1.
    tol : float
        The width to aim for.
    seed : int or Generator
        For the held-out sample.
    max_test_size : int, optional
        The most held-out points to draw. None means about two seconds' worth, and at least 200,000.
    confidence : float
        The level, at each θ alone, of an interval from a held-out sample.

    Returns
    -------
    MarginCDF
        With the arrays ``theta``, ``low`` and ``high``, and ``width``, ``method`` and ``confidence``.

    See Also
    --------
    true_error : The interval at θ = 0.

    Notes
    -----
    It takes at most 100,000 values of θ. For a linear classifier it is sampled away from θ = 0.
    """
    thetas = np.arange(-100, 101) / 100 if theta is None else np.atleast_1d(np.asarray(theta, dtype=float))
    if thetas.ndim != 1 or not 0 < len(thetas) <= MAX_THETAS or not np.isfinite(thetas).all():
        raise ValueError(f"theta must be a finite number, or a list of 1 to {MAX_THETAS:,} of them")
    return _cdf(model, distribution, thetas, tol, seed, max_test_size, confidence, any_model=False)


def _cdf(
    model: object,
    distribution: Distribution | Sampler,
    thetas: FloatArray,
    tol: float,
    seed: Seed,
    max_test_size: int | None,
    confidence: float,
    any_model: bool,
) -> MarginCDF:
    probability("tol", tol)
    probability("confidence", confidence)
    if max_test_size is not None:
        max_test_size = whole_number("max_test_size", max_test_size, 1, 10**10)
    law = as_distribution(distribution)

    if not isinstance(seed, np.random.Generator):
        seed = _held_out_rng(seed)
    probe, labels = law.sample(256, seed)
    vote = vote_or_predictions(model, probe, labels) if any_model else as_vote(model, probe)
    vote.encode(probe)  # Refuses a model that was fitted on other features.
    size = max_test_size or default_size(vote, law)
    rival = partial(sampled_width, size=size, confidence=confidence)
    if guaranteed := _from_structure(vote, law, thetas, tol, SPLITTING_WORK, rival):
        return StructureCheck(law).passed(vote, guaranteed)
    return sampled_cdf(vote, law, thetas, tol, size, confidence, seed)


def guaranteed_error(
    vote: Vote,
    distribution: Distribution,
    tol: float,
    test_size: int = 10_000,
    check: StructureCheck | None = None,
) -> ErrorInterval | None:
    """The bracket of `true_error` with a replicate's share of work, or None where sampling is better.

    A bracket that misses ``tol`` is kept if it is narrower than a 99% interval from ``test_size`` points.
    Votes on one distribution can share a ``check`` of it.
    """
    rival = partial(sampled_width, size=max(test_size, 1), confidence=0.99)
    cdf = _from_structure(vote, distribution, np.zeros(1), tol, REPLICATE_WORK, rival)
    return None if cdf is None else _at_zero((check or StructureCheck(distribution)).passed(vote, cdf))


def _at_zero(cdf: MarginCDF) -> ErrorInterval:
    return ErrorInterval(float(cdf.low[0]), float(cdf.high[0]), cdf.method, cdf.confidence)


class StructureCheck:
    """A user's own structure must agree with the points that the distribution draws.

    The points are drawn once. Every vote is scored on them, since each reads other parts of the structure.
    """

    def __init__(self, distribution: Distribution) -> None:
        self._law = distribution

    def passed(self, vote: Vote, cdf: MarginCDF) -> MarginCDF:
        """What the structure gave for this vote, unless the points contradict it."""
        if is_built_in(self._law):
            return cdf
        if CHECK_SIZE * self._law.n_features > MAX_KEPT_VALUES:
            counts = held_out_counts(vote, self._law, cdf.theta, CHECK_SIZE, _held_out_rng(0))
        else:
            X, y = deepcopy(self._points)  # Another library's model may change its input in place.
            counts = MarginSample.of(vote.margins(X, as_fitted(vote, y))).count(cdf.theta).astype(float)
        low, high = clopper_pearson(counts, CHECK_SIZE, 1 - FALSE_ALARM)
        for i in np.flatnonzero((low > cdf.high) | (high < cdf.low)):
            raise ValueError(
                f"the structure of {self._law!r:.60} is not the law of its samples: it gives a margin of at "
                f"most {cdf.theta[i]:g} the probability {cdf.high[i]:.3g}, but {counts[i] / CHECK_SIZE:.3g} "
                f"of {CHECK_SIZE:,} points had one"
            )
        return cdf

    @cached_property
    def _points(self) -> tuple[FloatArray, IntArray]:
        # A sampler may fill the same arrays again.
        return deepcopy(self._law.sample(CHECK_SIZE, _held_out_rng(0)))


def _held_out_rng(seed: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(HELD_OUT_STREAM,)))


def _from_structure(
    vote: Vote, distribution: Distribution, thetas: FloatArray, tol: float, max_work: int, rival: RivalWidth
) -> MarginCDF | None:
    structure = distribution.structure() if hasattr(distribution, "structure") else None
    if structure is None:
        return None
    if isinstance(structure, FiniteSupport):
        return MarginCDF(thetas, *_summed(vote, structure, thetas + TIE), "sum")
    if not isinstance(structure, ProductMixture | SignedProduct):
        raise ValueError("structure() must return a ProductMixture, a FiniteSupport or None")
    if len(vote.classes) != 2 or not vote.raw_features:
        return None
    p = distribution.n_features
    law, steps = Products.of(structure, p), vote.step_sum(p)
    bracket: tuple[FloatArray, FloatArray] | None
    if isinstance(vote.voters, LinearVoters):
        bracket, method = _linear(vote, vote.voters, distribution, thetas, tol), "cdf"
    elif steps is not None:
        bracket = convolution_bracket(AdditiveLaw.of(steps, law), thetas + TIE, tol)
        method = "cdf" if p == 1 else "convolution"
    elif bracket := _projected(vote, distribution, thetas + TIE, tol):
        method = "cdf"
    else:
        bracket, method = splitting_bracket(vote, law, thetas + TIE, tol, max_work, rival), "splitting"
    if bracket is None:
        return None
    if vote.label_codes(as_fitted(vote, np.array([-1, 1]))).tolist() != [0, 1]:
        raise ValueError(f"the model's labels must be in the order -1, +1, not {vote.classes.tolist()}")
    return MarginCDF(thetas, *bracket, method)


def _linear(
    vote: Vote, voters: LinearVoters, distribution: Distribution, thetas: FloatArray, tol: float
) -> tuple[FloatArray, FloatArray] | None:
    """A linear classifier errs where its half-space does, and in the thin slab where its margin is a tie."""
    slope = float(np.linalg.norm(voters.normals))
    if thetas.any() or not slope or not isinstance(distribution, GaussianMixture):
        return None
    bracket = _projected(replace(vote, voters=voters.half_space()), distribution, thetas + TIE, tol)
    assert bracket is not None
    # ‖(x, 1)‖ is within this many scales but for a mass of e⁻⁵⁰, and w·x has a density below 0.4/(‖w‖ scale).
    centre = max((float(np.linalg.norm(part.mean)) + 1) / part.scale for part in distribution.parts())
    slab = TIE * (centre + np.sqrt(distribution.n_features) + 10) / slope
    return (bracket[0], np.minimum(bracket[1] + slab, 1)) if slab < tol else None


def _projected(
    vote: Vote, distribution: Distribution, thresholds: FloatArray, tol: float
) -> tuple[FloatArray, FloatArray] | None:
    """Half-spaces with one normal w, up to sign, are stumps on w·x, which is normal in each Gaussian part."""
    planes = vote.voters
    if not (isinstance(planes, HalfSpaceVoters) and isinstance(distribution, GaussianMixture)):
        return None
    normal = planes.normals[planes.normals.any(axis=1).argmax()]
    signs = (planes.normals == normal).all(axis=1) * 1.0 - (planes.normals == -normal).all(axis=1)
    if planes.normals[signs == 0].any():
        return None
    steps = replace(vote, voters=HalfSpaceVoters(signs[:, None], planes.offsets)).step_sum(1)
    assert steps is not None
    law = AdditiveLaw.of(steps, Products.of(distribution.along(normal), 1))
    low, high = convolution_bracket(law, thresholds, tol)
    # Rounding moves w·x by kε Σ|w x| at most. This covers the mass so near a cut, for |x| within 10 scales.
    reach = max(np.abs(part.mean).max() / part.scale for part in distribution.parts()) + 10
    round_off = 4 * EPSILON * len(steps.cuts[0]) * (len(normal) + 2) ** 1.5 * reach
    return np.maximum(low - round_off, 0), np.minimum(high + round_off, 1)


def _summed(vote: Vote, support: FiniteSupport, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
    if support.noise and len(vote.classes) != 2:
        raise ValueError(f"label noise needs two classes, but the model has {len(vote.classes)}")
    margins, mass = vote.margins(support.X, as_fitted(vote, support.y)), np.asarray(support.mass, float)
    order = np.argsort(thresholds)
    probabilities = np.zeros(len(thresholds))
    for sign, share in ((1, 1 - support.noise), (-1, support.noise)):
        first_above = np.searchsorted(thresholds[order], sign * margins)
        probabilities[order] += share * np.cumsum(np.bincount(first_above, mass, len(thresholds) + 1))[:-1]
    probabilities /= mass.sum()
    round_off = 2 * EPSILON * (len(mass) + len(thresholds) + 2) * probabilities
    return probabilities - round_off, np.minimum(probabilities + round_off, 1)
