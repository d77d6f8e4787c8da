"""A node's best split from its histogram: the one that a full scan would find.

A cut's gain is convex in the planes' sums over its left side. Inside a bin they lie between their values at
the bin's ends, so the gains at the corners of that box bound every cut in it. With many classes the gain is a
sum of such gains, of each class against the rest. Only a bin whose bound reaches the best gain so far is
opened and scanned.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.tree_growth.binning import (
    COUNT,
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    Bins,
    RowArray,
    Target,
)
from simulations.base_classes.tree_growth.leaves import Bitset, holds
from simulations.base_classes.tree_growth.nodes import (
    BETTER,
    RANK_SHIFT,
    EntryArray,
    Scan,
    best_cut,
    spread,
)
from simulations.kernels import inlined
from simulations.kernels.intrinsics import list_picked, prefetch, size_key, size_of_key
from simulations.kernels.threads import Team, shared
from theory.arrays import FloatArray

BEST = np.dtype([("bar", float), ("column", np.int64), ("row", np.int64)])
"""What the next cut must pass, and the best one so far."""


class Leaf(NamedTuple):
    members: Bitset
    n_rows: int
    mass: float


class SplitWorkspace(NamedTuple):
    at_end: FloatArray
    """The gain of the cut at the end of each bin."""
    inside: FloatArray
    """A bound on the gain of the cuts inside it."""
    masses: FloatArray
    """With many classes, the weight to the left of each bin."""
    means: FloatArray
    """The leaf's mean response, or each class's share of its weight, which the caller sets."""
    on_left: FloatArray
    picked: NDArray[np.bool_]
    places: RowArray
    members: EntryArray
    """As ``on_left``, this has a row for each thread."""
    best: NDArray[np.void]
    team: Team


@inlined
def best_split(
    leaf: Leaf,
    histogram: FloatArray,
    entries: EntryArray,
    bins: Bins,
    weights: FloatArray,
    target: Target,
    workspace: SplitWorkspace,
) -> tuple[float, int, int]:
    """The gain and column of a leaf's best split, and the last row on its left, or -1 if there is none."""
    _, n_rows, total = leaf
    at_end, inside, _, means, _, picked, places, _, _, team = workspace
    q, min_rows, counts = len(entries), target.min_rows, histogram[COUNT]
    if len(means) > 1:
        _bound_classes(histogram, q, total, bins.mixed, workspace)
    else:
        _bound_numbers(histogram, q, total, target, workspace)
    if min_rows > 1:
        below, through = counts, counts[q:]
        for k in range(len(inside)):
            at_end[k] *= (through[k] >= min_rows) & (through[k] <= n_rows - min_rows)
            inside[k] = max(
                inside[k] * ((through[k] >= min_rows) & (below[k] < n_rows - min_rows)), at_end[k]
            )
    most = 0
    for k in range(len(at_end)):
        most = max(most, size_key(at_end[k]))
    bar = size_of_key(most) / BETTER**2 if most else -1.0
    for k in range(len(inside)):
        picked[k] = inside[k] > bar
    for k in places[: list_picked(picked, 0, len(inside), places)]:
        picked[k % np.uint32(q)] = True  # The first q flags now tell which columns have any hope.
    best = workspace.best[0]
    best["bar"] = bar
    for turn in range(len(team) == 1, 2):
        _open_bins(team[:1] if turn else team, (leaf, histogram, entries, bins, weights, target, workspace))
    return best["bar"] * total, best["column"], best["row"]


@shared
def _open_bins(
    piece: int,
    pieces: int,
    leaf: Leaf,
    histogram: FloatArray,
    entries: EntryArray,
    bins: Bins,
    weights: FloatArray,
    target: Target,
    workspace: SplitWorkspace,
) -> None:
    """Alone, find the best cut, which in a tie depends on the order of the scan.

    Several threads only lower each bin's bound to what it holds, so that few are left for that scan.
    """
    mine, n_rows, total = leaf
    at_end, inside, masses, means, _, picked, _, _, _, _ = workspace
    on_left, members, best = workspace.on_left[piece], workspace.members[piece], workspace.best[0]
    q, min_rows, counts = len(entries), target.min_rows, histogram[COUNT]
    bar, best_column, best_row = best["bar"], 0, -1
    for j in range(q):
        for run in range(piece, bins.starts.shape[1] - 1 if picked[j] else 0, pieces):
            k = run * q + j
            if inside[np.uint64(k)] <= bar:
                continue
            rows = entries[j, bins.starts[j, run] : bins.starts[j, run + 1]]
            if len(rows) == 0:
                break
            if not (rows[0] ^ rows[-1]) >> RANK_SHIFT:  # One value, so the only cut is at the end.
                if pieces > 1:
                    continue
                if at_end[k] > max(bar, 0.0):
                    bar, best_column, best_row = at_end[k] * BETTER, j, int(np.uint32(rows[-1]))
                elif bar < 0:
                    bar, best_column, best_row = 0.0, j, int(np.uint32(rows[-1]))
                continue
            n_members = 0
            for i in range(len(rows)):
                members[np.uint64(n_members)] = rows[i]
                n_members += holds(mine, np.uint32(rows[i]))
            for i in range(n_members):
                prefetch(weights, np.uint32(members[i]))
            first, stop = min_rows - 1 - int(counts[k]), n_rows - min_rows - int(counts[k])
            if len(means) > 1:
                for c in range(len(means)):
                    on_left[c] = histogram[c, k]
                scan = Scan(members[:n_members], first, stop, masses[k], total, bar)
                bar, found = _best_cut_of_classes(scan, weights, target.planes, on_left, means)
            else:
                positive, negative = histogram[POSITIVE, k], histogram[NEGATIVE, k]
                mass = max(positive + negative + histogram[NEUTRAL, k], 0.0)
                excess = positive - negative - means[0] * mass
                scan = Scan(members[:n_members], first, stop, mass, total, bar)
                bar, found = best_cut(scan, weights, target.response, excess, means[0])
            if found >= 0:
                best_column, best_row = j, found
            if pieces > 1:
                inside[k], bar = min(inside[k], bar * BETTER if found >= 0 else bar), best["bar"]
    if pieces == 1:
        best["bar"], best["column"], best["row"] = bar, best_column, best_row


@inlined
def _gain(moment: float, mass: float, total: float, mean: float) -> float:
    excess = moment - mean * mass
    return excess * excess / spread(max(mass, 0.0), total)


@inlined
def _bound_numbers(
    histogram: FloatArray, q: int, total: float, target: Target, workspace: SplitWorkspace
) -> None:
    at_end, inside, mean = workspace.at_end, workspace.inside, workspace.means[0]
    positive, negative, neutral = histogram[POSITIVE], histogram[NEGATIVE], histogram[NEUTRAL]
    more_positive, more_negative, more_neutral = positive[q:], negative[q:], neutral[q:]
    for k in range(len(inside)):
        up, down, rest = more_positive[k], more_negative[k], more_neutral[k]
        at_end[k] = gain = _corner(up, down, rest, total, mean)
        inside[k] = max(
            gain, _corner(up, negative[k], rest, total, mean), _corner(positive[k], down, rest, total, mean)
        )
    # The corner at a bin's start matters only if a limit on rows forbids the cut there.
    for k in range(len(inside) if target.has_neutral or target.min_rows > 1 else 0):
        up, down, rest = positive[k], negative[k], neutral[k]
        gain = max(
            _corner(more_positive[k], down, rest, total, mean),
            _corner(up, more_negative[k], rest, total, mean),
        )
        inside[k] = max(inside[k], gain, _corner(up, down, rest, total, mean))


@inlined
def _corner(positive: float, negative: float, neutral: float, total: float, mean: float) -> float:
    return _gain(positive - negative, positive + negative + neutral, total, mean)


@inlined
def _bound_classes(
    histogram: FloatArray, q: int, total: float, mixed: bool, workspace: SplitWorkspace
) -> None:
    at_end, inside, masses, means = workspace.at_end, workspace.inside, workspace.masses, workspace.means
    for k in range(len(masses)):
        masses[k] = 0.0
    for c in range(len(means)):
        for k in range(len(masses)):
            masses[k] += histogram[c, k]
    through = masses[q:]
    for k in range(len(inside)):
        at_end[k] = inside[k] = 0.0
    for c in range(len(means)):
        low, high, mean = histogram[c], histogram[c, q:], means[c]
        for k in range(len(inside)):
            at_end[k] += (high[k] - mean * through[k]) ** 2
        for k in range(len(inside) if mixed and mean > 0 else 0):
            own = high[k] - low[k]
            ends = max(_gain(low[k], masses[k], total, mean), _gain(high[k], through[k], total, mean))
            first = _gain(high[k], masses[k] + own, total, mean)
            inside[k] += max(ends, first, _gain(low[k], through[k] - own, total, mean))
    for k in range(len(inside)):
        at_end[k] /= spread(max(through[k], 0.0), total)
        inside[k] = max(inside[k], at_end[k])


@inlined
def _best_cut_of_classes(
    scan: Scan, weights: FloatArray, codes: NDArray[np.uint8], on_left: FloatArray, means: FloatArray
) -> tuple[float, int]:
    """As ``best_cut``, given each class's weight on the left."""
    entries, first, stop, mass, total, bar = scan
    found = -1
    for i in range(min(stop, len(entries))):
        row = np.uint32(entries[i])
        mass += weights[row]
        on_left[codes[row]] += weights[row]
        if i >= first and (i + 1 == len(entries) or (entries[i] ^ entries[i + 1]) >> RANK_SHIFT):
            squares, room = 0.0, spread(max(mass, 0.0), total)
            for c in range(len(means)):
                squares += (on_left[c] - mass * means[c]) ** 2
            if squares > bar * room:
                bar, found = squares / room * BETTER, int(row)
    return bar, found
