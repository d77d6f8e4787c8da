"""Find the best split from a histogram, opening only the bins whose bound reaches the best gain so far.

A split's gain follows from the mass of each channel on its two sides. For classes a channel is a label. For
least squares the three channels are the negative and positive parts of w·z, and w. ``left`` and ``right``
have one row a channel and one column a split. Each gain is convex in those masses, so over the splits inside
a bin it is at most its value at a corner of the box that they span.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.stump_search.binning import (
    BinnedColumns,
    Histogram,
    Layers,
    add_rows,
    clear,
    empty_histogram,
    rebuild_squares,
    running_sums,
    sum_sides,
)
from simulations.kernels import inlined, kernel, summing_kernel
from simulations.kernels.intrinsics import list_bits, picked_bits, walk_extremes
from simulations.kernels.threads import rows_of, shared
from theory.arrays import FloatArray, IntArray

TOLERANCE = 1e-12
"""The first split whose gain is within this share of the best wins, so that round-off does not break ties."""

FOUND = np.dtype([("column", float), ("place", float), ("on_left", float), ("on_right", float)])
"""A stump as ``best_stump`` returns it."""

ERROR, PLURALITY, NORMALIZER, SQUARES = range(4)
"""Two-class error, the mass that is right with many classes, Z of a real-valued vote, and least squares."""

_TINY = 1e-300
_SLACK = 1e-9
"""Far more than the round-off in a column's running sum."""


class Splits(NamedTuple):
    """Room for a run of splits: each channel's mass on each side, and the gains."""

    left: FloatArray
    right: FloatArray
    gains: FloatArray


class StumpWorkspace(NamedTuple):
    """Everything that a round reads and writes."""

    binned: BinnedColumns
    histogram: Histogram
    between: Splits
    """The splits between bins."""
    bounds: FloatArray
    column_bounds: FloatArray
    hopeful: NDArray[np.bool_]
    """Whether each bin of one column may hold the best split."""
    shortlist: IntArray
    """Those bins, of every column."""
    inside: Splits
    """The splits inside the bin that is open."""
    opened: FloatArray
    """That bin's rows, as a histogram with one row a bin."""
    layers: Layers
    goes_left: NDArray[np.bool_]


def new_workspace(binned: BinnedColumns, n_channels: int, channels: NDArray[np.uint16]) -> StumpWorkspace:
    """Room to search ``binned``. ``channels`` has one row for each layer of masses."""
    n_bins, widest = len(binned.end), int(np.diff(binned.end)[binned.mixed[1:]].max(initial=0)) + 1
    between, inside = (
        Splits(np.zeros((n_channels, n)), np.zeros((n_channels, n)), np.empty(n)) for n in (n_bins, widest)
    )
    return StumpWorkspace(
        binned,
        empty_histogram(binned, n_channels),
        between,
        bounds=np.zeros(n_bins),
        column_bounds=np.empty(len(binned.order)),
        hopeful=np.empty(n_bins + 64, dtype=np.bool_),
        shortlist=np.empty(n_bins + 64, dtype=np.int64),
        inside=inside,
        opened=np.zeros((n_channels, widest)),
        layers=Layers(channels, np.empty(channels.shape), np.empty(4 * n_bins if len(channels) == 2 else 0)),
        goes_left=np.empty(channels.shape[1], dtype=np.bool_),
    )


@kernel
def fit_stump(
    search: StumpWorkspace,
    criterion: int,
    weights: FloatArray,
    response: FloatArray,
    smoothing: float,
    outputs: FloatArray,
) -> tuple[int, int, float, float]:
    """The best stump under any weights, as ``best_stump`` gives it, with its values in ``outputs``."""
    channels, masses, m, centre = search.layers.channels, search.layers.masses, len(weights), 0.0
    if criterion == SQUARES:
        centre = _mean(response, weights)
        rebuild_squares(search.binned, weights, response, centre, search.layers, search.histogram.mass)
    else:
        for i in range(m):
            masses[0, i] = weights[i]
        clear(search.histogram)
        add_rows(search.binned, search.histogram, channels[0], search.goes_left, masses[0])
    j, place, on_left, on_right = best_stump(search, criterion, smoothing)
    if criterion == ERROR:
        on_left, on_right = 2 * on_left - 1, 2 * on_right - 1
    on_left, on_right = on_left + centre, on_right + centre
    for i in range(m):
        outputs[i] = on_left if search.goes_left[i] else on_right
    return j, place, on_left, on_right


@inlined
def best_stump(search: StumpWorkspace, criterion: int, smoothing: float) -> tuple[int, int, float, float]:
    """The best split's column, the place in its order where it cuts, and its two leaves.

    The histogram must be up to date. ``search.goes_left`` is set to match.
    """
    binned, mass, (left, right, gains) = search.binned, search.histogram.mass, search.between
    first, bounds, column_bounds = binned.first, search.bounds, search.column_bounds
    bound_columns(criterion, binned, mass, column_bounds)
    top, enough = 0, -np.inf
    for j in range(len(column_bounds)):
        top = j if column_bounds[j] > column_bounds[top] else top
    # The most hopeful column goes first, so that its gain rules out most of the others.
    for turn in range(len(column_bounds)):
        j = top if turn == 0 else turn - (turn <= top)
        if column_bounds[j] >= enough:
            sum_sides(binned, j, mass, left, right)
            score_splits(criterion, left, right, first[j], gains[first[j] : first[j + 1]])
            enough = max(enough, _within_tolerance(largest(gains[first[j] : first[j + 1]])))
    n = 0
    for j in range(len(column_bounds)):
        if column_bounds[j] >= enough:
            if not binned.exact[j]:
                bound_bins(criterion, left, right, first[j], bounds[first[j] + 1 : first[j + 1]])
            start, size = np.uint64(first[j]), first[j + 1] - first[j]
            for k in range(np.uint64(size)):
                inside = (bounds[start + k] >= enough) & binned.mixed[start + k]
                search.hopeful[k] = (gains[start + k] >= enough) | inside
            for at in range(0, size, 64):
                n = list_bits(picked_bits(search.hopeful, at, size), first[j] + at, search.shortlist, n)
    opened, best_inside = -1, -np.inf
    # The last turn finds the winner, and opens it again unless it was the last to be opened.
    for turn in range(n + 1):
        b = search.shortlist[turn]
        if turn == n:
            b = 0
            for candidate in search.shortlist[:n]:
                if gains[candidate] >= enough:
                    b = candidate
                    break
        if binned.mixed[b] and (b != opened if turn == n else bounds[b] >= enough):
            opened, best_inside = b, _open(search, criterion, b)
            if turn < n:
                gains[b] = max(gains[b], best_inside)
                enough = max(enough, _within_tolerance(gains[b]))
    split, place = b, binned.end[b]
    if b == opened and best_inside >= enough:
        (left, right, gains), split = search.inside, 1
        while gains[split] < enough:
            split += 1
        place = binned.end[b - 1] + split
    on_left = leaf_value(criterion, left, split, smoothing)
    on_right = leaf_value(criterion, right, split, smoothing)
    _mark_left(binned, b, place, search.goes_left)
    if place == 0:
        on_left = on_right
    elif place == len(search.goes_left) and not binned.categorical[binned.column[b]]:
        on_right = on_left
    return binned.column[b], place, on_left, on_right


@inlined
def _within_tolerance(gain: float) -> float:
    return gain * (1 - TOLERANCE if gain > 0 else 1 + TOLERANCE)


@inlined
def _open(search: StumpWorkspace, criterion: int, b: int) -> float:
    """Score the splits after each row of bin b, and return the best gain."""
    binned, opened, (left, right, gains) = search.binned, search.opened, search.inside
    j, start, stop = binned.column[b], binned.end[b - 1], binned.end[b]
    rows, cuttable, n = binned.order[j, start:stop], binned.cuttable[j, start:stop], stop - start
    for layer in range(len(search.layers.masses)):
        channels, masses = search.layers.channels[layer], search.layers.masses[layer]
        for k in range(n):
            opened[channels[rows[k]], k + 1] = masses[rows[k]]
    for c in range(len(opened)):
        left[c, 0], right[c, n] = search.between.left[c, b - 1], search.between.right[c, b]
    running_sums(opened, 0, n + 1, left, right)
    for layer in range(len(search.layers.masses)):
        channels = search.layers.channels[layer]
        for k in range(n):
            opened[channels[rows[k]], k + 1] = 0.0
    score_splits(criterion, left, right, 0, gains[: n + 1])
    for k in range(n):
        gains[k + 1] = gains[k + 1] if cuttable[k] else -np.inf
    return largest(gains[1 : n + 1])


@inlined
def _mark_left(binned: BinnedColumns, b: int, place: int, goes_left: NDArray[np.bool_]) -> None:
    j = binned.column[b]
    words, shift = binned.slots[j // 4], np.uint64(j % 4 * 16)
    mask, slot = np.uint64(0xFFFF) << shift, np.uint64(b - binned.first[j]) << shift
    one_value = binned.categorical[j] and slot > 0
    pinned = np.uint64(binned.missing_left[j]) << shift if one_value else slot
    _mark_slots(binned.team, (words, mask, slot if one_value else np.uint64(0), slot, pinned, goes_left))
    for row in binned.order[j, place : place if one_value else binned.end[b]]:
        goes_left[row] = False


@shared
def _mark_slots(
    piece: int,
    pieces: int,
    words: NDArray[np.uint64],
    mask: np.uint64,
    least: np.uint64,
    most: np.uint64,
    pinned: np.uint64,
    marks: NDArray[np.bool_],
) -> None:
    start, stop = rows_of(len(words), piece, pieces)
    for i in range(np.uint64(start), np.uint64(stop)):
        slot = words[i] & mask
        marks[i] = (slot - least <= most - least) | (slot == pinned)


@summing_kernel
def _mean(response: FloatArray, weights: FloatArray) -> float:
    moment, total = 0.0, 0.0
    for i in range(len(weights)):
        moment += weights[i] * response[i]
        total += weights[i]
    return moment / total if total > 0 else 0.0


@inlined
def score_splits(criterion: int, left: FloatArray, right: FloatArray, start: int, gains: FloatArray) -> None:
    """The gain of each split from ``start`` on."""
    l0, l1, r0, r1, n = left[0, start:], left[1, start:], right[0, start:], right[1, start:], len(gains)
    if criterion == ERROR:
        for b in range(n):
            gains[b] = -min(l0[b] + r1[b], l1[b] + r0[b])
    elif criterion == NORMALIZER:
        for b in range(n):
            gains[b] = -math.sqrt(l0[b] * l1[b]) - math.sqrt(r0[b] * r1[b])
    elif criterion == SQUARES:
        lw, rw = left[2, start:], right[2, start:]
        for b in range(n):
            gains[b] = _explained(l1[b] - l0[b], lw[b]) + _explained(r1[b] - r0[b], rw[b])
    else:
        for b in range(n):
            gains[b] = _two_largest(left, start + b)[1] + _two_largest(right, start + b)[1]


@inlined
def bound_bins(criterion: int, left: FloatArray, right: FloatArray, start: int, bounds: FloatArray) -> None:
    """The most that a split inside each bin after ``start`` can gain, unless a constant gains as much."""
    l0, l1, r0, r1, n = left[0, start:], left[1, start:], right[0, start:], right[1, start:], len(bounds)
    if criterion == ERROR:
        for b in range(n):
            bounds[b] = -min(l0[b] + r1[b + 1], l1[b] + r0[b + 1])
    elif criterion == NORMALIZER:
        for b in range(n):
            bounds[b] = -min(
                math.sqrt(l0[b] * l1[b + 1]) + math.sqrt(r0[b] * r1[b + 1]),
                math.sqrt(l0[b + 1] * l1[b]) + math.sqrt(r0[b + 1] * r1[b]),
            )
    elif criterion == SQUARES:
        lw, rw = left[2, start:], right[2, start:]
        for b in range(n):
            # Each side takes its least weight at once, which is looser than the corners but half the work.
            on_left = max(l1[b + 1] - l0[b], l0[b + 1] - l1[b])
            on_right = max(r1[b] - r0[b + 1], r0[b] - r1[b + 1])
            bounds[b] = _explained(on_left, lw[b]) + _explained(on_right, rw[b + 1])
    else:
        for b in range(n):
            left_label, left_best, left_next = _two_largest(left, start + b + 1)
            right_label, right_best, right_next = _two_largest(right, start + b)
            if left_label == right_label:
                bounds[b] = max(left_best + right_next, left_next + right_best)
            else:
                bounds[b] = left_best + right_best


@inlined
def leaf_value(criterion: int, side: FloatArray, b: int, smoothing: float) -> float:
    """What a stump says on one side of split b: a class code, half the log odds, or the mean."""
    if criterion == NORMALIZER:
        return 0.5 * (math.log(side[1, b] + smoothing) - math.log(side[0, b] + smoothing))
    if criterion == SQUARES:
        return (side[1, b] - side[0, b]) / max(side[2, b], _TINY)
    return float(_two_largest(side, b)[0])


@inlined
def bound_columns(criterion: int, binned: BinnedColumns, mass: FloatArray, bounds: FloatArray) -> None:
    """A quick bound on each whole column. Only two-class error has one: it depends on one running sum."""
    first = binned.first
    for j in range(len(bounds)):
        bounds[j] = np.inf
        if criterion == ERROR and not binned.categorical[j]:
            overshoot = 0.0 if binned.exact[j] else 1.0
            most, least, positive, negative = walk_extremes(
                mass[1], mass[0], first[j], first[j + 1], overshoot
            )
            bounds[j] = _larger(most - positive, least - negative) + _SLACK * (positive + negative)


@inlined
def largest(gains: FloatArray) -> float:
    """The maximum, in two strands, since the compiler does not vectorize it."""
    first = second = -np.inf
    half = np.uint64(len(gains) // 2)
    for k in range(np.uint64(len(gains)) - half):
        first, second = _larger(first, gains[k]), _larger(second, gains[k + half])
    return _larger(first, second)


@inlined
def _larger(a: float, b: float) -> float:
    """One instruction, where ``max`` also looks for NaN."""
    return a if a > b else b


@inlined
def _explained(total: float, weight: float) -> float:
    return total * (total / max(weight, _TINY))


@inlined
def _two_largest(side: FloatArray, b: int) -> tuple[int, float, float]:
    """The heaviest class, its mass and the next largest. Round-off does not beat an earlier class."""
    label, best, second = 0, side[0, np.uint64(b)], 0.0
    for c in range(1, len(side)):
        mass = side[np.uint64(c), np.uint64(b)]
        label = c if mass > best * (1 + 1e-12) else label
        best, second = max(best, mass), max(second, min(best, mass))
    return label, best, second
