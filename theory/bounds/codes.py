"""Upper bounds, in nats, on the KL divergence of a dithered or sampled vote from a prior fixed beforehand.

Given its shifts, a dithered vote is a list of whole numbers, so the divergence is the expected length of a
code for them. The codes are Dirichlet(½) mixtures, which learn their rates from the list itself. Their
length is concave in the counts of the symbols, so the length at the expected counts is an upper bound.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from theory.arrays import FloatArray, IntArray
from theory.evidence import Evidence, Jumps

LARGEST_OFFSET, OFFSET_NORMALIZER = 2**16, 23
"""The prior gives an offset b up to this size the probability 1/(23 (|b| + 1))."""
BLOCKS = (1, 2, 4, 8)
"""Into how many runs of equal length each feature's cuts may be divided."""


def mixture_length(*counts: ArrayLike) -> FloatArray:
    """−ln of the probability of one sequence with these counts of each symbol, under Dirichlet(½) rates."""
    arrays, half = [np.asarray(count, dtype=float) for count in counts], len(counts) / 2
    total = gammaln(sum(arrays) + half)
    length = total - gammaln(half) - sum(gammaln(count + 0.5) - gammaln(0.5) for count in arrays)
    return length + 1e-14 * (np.abs(total) + 1)  # Large log-gammas cancel.


def count_length(count: int) -> float:
    """The share 1/((n + 1)(n + 2)) for a whole number n from 0 up."""
    return math.log((count + 1) * (count + 2))


def subset_length(count: int, log_size: float) -> float:
    """A count n, and then one of the at most M^n/n! sets of n things among M."""
    return count_length(count) + count * log_size - math.lgamma(count + 1) * (1 - 1e-14)


def bits_length(ones: ArrayLike, totals: ArrayLike) -> float:
    """Bits in several contexts, each with a Krichevsky-Trofimov estimator: ``ones`` of its ``totals``."""
    return float(mixture_length(ones, np.subtract(totals, ones)).sum())


def sizes_length(sizes: IntArray) -> float:
    """A known number of whole numbers from 0 up, in unary. The first bit of each has a context of its own."""
    positive, total = np.count_nonzero(sizes), sizes.sum(dtype=float)
    return bits_length([positive, total - positive], [len(sizes), total])


def multiset_length(n_voters: FloatArray, log_size: float) -> FloatArray:
    """ln C(|H| + N − 1, N): an average of N voters does not depend on their order."""
    if log_size < 15:
        size = math.exp(log_size)
        return gammaln(size + n_voters) * (1 + 1e-14) - gammaln(size) - gammaln(n_voters + 1)
    # The mean of |H|, ..., |H| + N − 1 is at least their geometric mean.
    log_mean = log_size + np.log1p((n_voters - 1) / 2 * math.exp(-log_size))
    return n_voters * log_mean * (1 + 1e-14) - gammaln(n_voters + 1)


@dataclass(frozen=True, eq=False)
class UsedJumps:
    """The jumps that are not 0, on the features that have any."""

    n_features: int
    """Used or not."""
    n_cuts: IntArray
    """Of each used feature."""
    feature: IntArray
    """Each jump's feature, counted among the used ones."""
    place: IntArray
    """Each jump's cut, counted within its feature."""
    sizes: FloatArray
    """With their signs."""

    @classmethod
    def of(cls, jumps: Jumps) -> UsedJumps:
        counts, at = np.asarray(jumps.cuts_per_feature), np.flatnonzero(jumps.jumps)
        if not at.size:
            # A constant vote is still rounded once, as a part of the first feature.
            none = np.zeros(1, dtype=np.int64)
            return cls(len(counts), np.maximum(counts[:1], 1), none, none, np.zeros(1))
        ends = np.cumsum(counts)
        owner = np.searchsorted(ends, at, side="right")
        used, feature = np.unique(owner, return_inverse=True)
        return cls(len(counts), counts[used], feature, at - (ends - counts)[owner], jumps.jumps[at])

    @property
    def n_used(self) -> int:
        return len(self.n_cuts)


def grid_length(jumps: UsedJumps, steps: FloatArray) -> FloatArray:
    """At each step η, for a code that says "none", "up" or "down" at every cut of the used features.

    The rates are shared either by a feature's cuts, or by the cuts in the same run of every feature.
    """
    moves, rest = _moves_and_rest(jumps, steps)
    up, down = _by_feature(jumps, moves)
    lengths = [mixture_length(jumps.n_cuts - up - down, up, down).sum(axis=1)]
    finest = BLOCKS[-1]
    block = finest * jumps.place // jumps.n_cuts[jumps.feature]
    cuts = np.diff(-(-np.arange(finest + 1) * jumps.n_cuts[:, None] // finest)).sum(axis=0)
    bend = np.where(block < finest // 2, jumps.sizes, -jumps.sizes)
    for falls, flips in _orientations(jumps, jumps.sizes, bend):
        counts = moves @ np.eye(2 * finest)[2 * block + falls]
        for n_blocks in BLOCKS:
            up, down = counts.reshape(len(steps), n_blocks, -1, 2).sum(axis=2).transpose(2, 0, 1)
            still = cuts.reshape(n_blocks, -1).sum(axis=1) - up - down
            lengths.append(flips + mixture_length(still, up, down).sum(axis=1))
    return np.min(lengths, axis=0) + math.log(len(BLOCKS) + 1) + rest


def ranked_length(jumps: UsedJumps, steps: FloatArray, n_points: int) -> FloatArray:
    """At each step η, for a code that walks through ``n_points`` sorted values of each used feature.

    It says "next" n_points + 1 times, with "up" or "down" between, at rates for one feature or for all.
    """
    moves, rest = _moves_and_rest(jumps, steps)
    lengths = [mixture_length(n_points + 1, *_by_feature(jumps, moves)).sum(axis=1)]
    for falls, flips in _orientations(jumps, jumps.sizes):
        lengths.append(flips + mixture_length(jumps.n_used * (n_points + 1.0), moves @ ~falls, moves @ falls))
    return np.min(lengths, axis=0) + math.log(2) + rest


def _moves_and_rest(jumps: UsedJumps, steps: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The probability that each rounded jump is not 0, and the length of the features, sizes and offset."""
    expected = np.abs(jumps.sizes) / steps[:, None]
    moves = np.minimum(expected, 1.0)
    sizes = mixture_length(moves.sum(axis=1), (expected - moves).sum(axis=1))
    features = mixture_length(jumps.n_used, jumps.n_features - jumps.n_used)
    return moves, features + sizes + np.log(OFFSET_NORMALIZER * (1 / steps + 2))


def _by_feature(jumps: UsedJumps, moves: FloatArray) -> tuple[FloatArray, FloatArray]:
    starts = np.searchsorted(jumps.feature, np.arange(jumps.n_used))
    up, down = (np.add.reduceat(moves * way, starts, axis=1) for way in (jumps.sizes > 0, jumps.sizes < 0))
    return up, down


def _orientations(jumps: UsedJumps, *trends: FloatArray) -> list[tuple[NDArray[np.bool_], FloatArray]]:
    """Ways to turn features upside down so that they look alike: which jumps then fall, and the cost."""
    choices = [np.zeros(jumps.n_used, dtype=bool), *(np.bincount(jumps.feature, t) < 0 for t in trends)]
    return [
        ((jumps.sizes < 0) ^ flipped[jumps.feature], mixture_length(flipped.sum(), (~flipped).sum()))
        for flipped in choices
    ]


def divergence_from_uniform(evidence: Evidence) -> float:
    """KL(Q‖P) = ln|H| − entropy(Q), rounded up. The prior P is spread over unused voters too."""
    weights, log_size = evidence.posterior()
    return max(log_size + float(weights @ np.log(weights)), 0.0) + 1e-13 * log_size
