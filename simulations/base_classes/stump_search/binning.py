"""A sample binned once for every round's stump search, and each channel's mass in each bin.

Each column starts with an empty bin: the split after it sends every row right, which is the constant voter.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.columns import Columns
from simulations.kernels import inlined, kernel
from simulations.kernels.intrinsics import add_pair, list_bits, picked_bits, prefetch
from simulations.kernels.threads import Team, current_team, portion, shared
from theory.arrays import FloatArray, IntArray

MAX_CATEGORIES = 2**16 - 3
_MOST_BINS = 1000
"""So that one channel of four columns stays in the fastest cache."""
BATCH = 2**13
"""Rows are added in batches, whose lists stay in the cache while every column reads them."""
_NO_MARK = 2


class BinnedColumns(NamedTuple):
    """Arrays by column and row, by column, and by bin. The bins of all columns are numbered in one run."""

    order: NDArray[np.uint32]
    """The rows in increasing order of the column's feature."""
    cuttable: NDArray[np.bool_]
    """Whether the value rises after each place in ``order``."""
    slots: NDArray[np.uint64]
    """Each row's bin, counted from the column's first. One word holds four columns, in 16 bits each."""
    first: IntArray
    """Each column's first bin, and then the number of bins."""
    categorical: NDArray[np.bool_]
    missing_left: NDArray[np.bool_]
    exact: NDArray[np.bool_]
    """Whether the column has a bin for each value."""
    column: IntArray
    """Each bin's column."""
    end: IntArray
    """The place in ``order`` after each bin's last row."""
    mixed: NDArray[np.bool_]
    """Whether a cut can fall inside each bin."""
    team: Team


def bin_columns(columns: Columns, cuts: Sequence[FloatArray], n_classes: int) -> BinnedColumns:
    """Sort each column and cut it into bins, or into its values if it has few."""
    X, features, missing_left, categorical = columns
    # About √m bins balance the cost of scanning them and of opening some. More columns open fewer.
    n_bins = math.ceil(min(4.5 * math.sqrt(len(X)) / len(features) ** 0.2, _MOST_BINS, len(X) / n_classes))
    order, cuttable = columns.sort(cuts)
    distinct = np.array([np.count_nonzero(column) for column in cuttable])
    if np.any(categorical & (distinct > MAX_CATEGORIES)):
        column = features[categorical & (distinct > MAX_CATEGORIES)][0]
        raise ValueError(f"column {column} has over {MAX_CATEGORIES:,} categories: is it an identifier?")
    exact = categorical | (distinct <= n_bins)
    room = int(np.where(exact, distinct + 1, 2 * n_bins + 2).sum())
    binned = BinnedColumns(
        order, cuttable, slots=np.zeros((-(-len(order) // 4), len(X)), np.uint64),
        first=np.zeros(len(order) + 1, np.int64), categorical=categorical, missing_left=missing_left,
        exact=exact, column=np.empty(room, np.int64), end=np.empty(room, np.int64),
        mixed=np.empty(room, bool), team=current_team(),
    )  # fmt: skip
    _bin(binned, np.where(exact, 1, -(-len(X) // n_bins)), np.empty((len(binned.team), len(X)), np.uint16))
    used = slice(binned.first[-1])
    return binned._replace(column=binned.column[used], end=binned.end[used], mixed=binned.mixed[used])


@kernel
def _bin(binned: BinnedColumns, sizes: IntArray, slot_of_row: NDArray[np.uint16]) -> None:
    """Close a bin at the first cut once it is full. A long run of ties stays apart, so is never opened."""
    order, cuttable, _, first, _, _, _, column, end, mixed, team = binned
    m, b = order.shape[1], 0
    for j in range(len(order)):
        column[b], end[b], mixed[b] = j, 0, False
        b, start, size, cuts = b + 1, 0, sizes[j], cuttable[j]
        while start < m:
            stop = run = min(start + size, m)
            while not cuts[np.uint64(stop - 1)]:
                stop += 1
            while run - 1 > start and not cuts[run - 2]:
                run -= 1
            column[b], mixed[b] = j, run - 1 > start
            if mixed[b] and stop - run + 1 >= size:
                stop = run - 1
            end[b] = stop
            b, start = b + 1, stop
        first[j + 1] = b
    _fill_slots(team, (binned, slot_of_row))


@shared
def _fill_slots(piece: int, pieces: int, binned: BinnedColumns, room: NDArray[np.uint16]) -> None:
    order, first, end, slot_of_row = binned.order, binned.first, binned.end, room[piece]
    low, high = portion(len(binned.slots), piece, pieces)
    for j in range(4 * low, min(4 * high, len(order))):
        for b in range(first[j] + 1, first[j + 1]):
            slot = np.uint16(b - first[j])
            for i in range(np.uint64(end[b - 1]), np.uint64(end[b])):
                slot_of_row[order[j, i]] = slot
        words, shift = binned.slots[j // 4], np.uint64(j % 4 * 16)
        for i in range(len(words)):
            words[i] |= np.uint64(slot_of_row[i]) << shift


@inlined
def unpacked(word: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """The four slots in a word."""
    mask = np.uint64(0xFFFF)
    return word & mask, (word >> np.uint64(16)) & mask, (word >> np.uint64(32)) & mask, word >> np.uint64(48)


class Histogram(NamedTuple):
    """``mass`` has one row a channel and one column a bin."""

    mass: FloatArray
    factors: FloatArray
    """For each class, the multiple of its rows' weights that ``add_rows`` adds."""
    spared: NDArray[np.uint8]
    """For each class, the mark of the rows that it leaves out."""
    picked: NDArray[np.bool_]
    """Each thread's room for a batch of rows."""
    rows: NDArray[np.uint32]
    """For each batch, the rows to add, class by class and counted from its first."""
    amounts: FloatArray
    ends: IntArray
    """For each batch, 0 and then where each class's list ends."""


def empty_histogram(binned: BinnedColumns, n_channels: int) -> Histogram:
    m = binned.order.shape[1]
    n_batches, room = -(-m // BATCH), min(BATCH, m) + 64
    return Histogram(
        np.zeros((n_channels, len(binned.end))), np.empty(n_channels), np.empty(n_channels, np.uint8),
        np.zeros((len(binned.team), room), np.bool_), np.empty((n_batches, room), np.uint32),
        np.empty((n_batches, room)), np.zeros((n_batches, n_channels + 1), np.int64),
    )  # fmt: skip


@inlined
def clear(histogram: Histogram) -> None:
    """Have ``add_rows`` count every row afresh."""
    mass = histogram.mass
    for c in range(len(mass)):
        histogram.factors[c], histogram.spared[c] = 1.0, _NO_MARK
        for b in range(mass.shape[1]):
            mass[c, b] = 0.0


@inlined
def add_rows(
    binned: BinnedColumns,
    histogram: Histogram,
    labels: NDArray[np.uint16],
    marks: NDArray[np.bool_],
    weights: FloatArray,
) -> None:
    """Add to each class as ``factors`` and ``spared`` say.

    Threads list different rows and then add to different columns, so only the lists pass between them.
    """
    _list_rows(binned.team, (histogram, labels, marks, weights))
    _add_listed(binned.team, (binned.slots, binned.first, histogram))


@shared
def _list_rows(
    piece: int,
    pieces: int,
    histogram: Histogram,
    labels: NDArray[np.uint16],
    marks: NDArray[np.bool_],
    weights: FloatArray,
) -> None:
    picked, ends = histogram.picked[piece], histogram.ends
    for number in range(*portion(len(ends), piece, pieces)):
        start, rows, amounts, n = number * BATCH, histogram.rows[number], histogram.amounts[number], 0
        batch, marked, given = labels[start : start + BATCH], marks[start:], weights[start:]
        for c in range(len(histogram.factors)):
            factor, spared = histogram.factors[c], histogram.spared[c]
            if factor != 0:
                for i in range(len(batch)):
                    picked[i] = (batch[i] == np.uint16(c)) & (np.uint8(marked[i]) != spared)
                for at in range(0, len(batch), 64):
                    n = list_bits(picked_bits(picked, at, len(batch)), at, rows, n)
                for k in range(np.uint64(ends[number, c]), np.uint64(n)):
                    amounts[k] = factor * given[rows[k]]
            ends[number, c + 1] = n


@shared
def _add_listed(
    piece: int, pieces: int, slots: NDArray[np.uint64], first: IntArray, histogram: Histogram
) -> None:
    mass, ends = histogram.mass, histogram.ends
    for number in range(len(ends)):
        for c in range(len(mass)):
            # A group of columns that is left over goes to different threads for different classes.
            share, start = len(slots) * piece + c % 2 * (pieces // 2), number * BATCH
            low, high, n = (
                share // pieces,
                (share + len(slots)) // pieces,
                ends[number, c + 1] - ends[number, c],
            )
            rows, amounts = (
                histogram.rows[number, ends[number, c] :],
                histogram.amounts[number, ends[number, c] :],
            )
            # Four columns at once share each row's loads, and hide the wait when rows fall in the same bin.
            for group in range(low, high if n else low):
                words, starts = slots[group, start:], first[4 * group : 4 * group + 5]
                width, h0, h1 = len(starts) - 1, mass[c, starts[0] :], mass[c, starts[1] :]
                h2, h3 = mass[c, starts[min(2, width)] :], mass[c, starts[min(3, width)] :]
                coming = slots[group + 1, start:] if group + 1 < high else slots[low, start + BATCH :]
                for k in range(n if width == 4 else 0):
                    (s0, s1, s2, s3), amount = unpacked(words[rows[k]]), amounts[k]
                    prefetch(coming, rows[k])
                    h0[s0] += amount
                    h1[s1] += amount
                    h2[s2] += amount
                    h3[s3] += amount
                for k in range(n if width < 4 else 0):
                    (s0, s1, s2, _), amount = unpacked(words[rows[k]]), amounts[k]
                    h0[s0] += amount
                    if width > 1:
                        h1[s1] += amount
                    if width > 2:
                        h2[s2] += amount


@inlined
def sum_sides(binned: BinnedColumns, j: int, mass: FloatArray, left: FloatArray, right: FloatArray) -> None:
    """The masses on each side of each bin's split in column j: at its end, or a category against the rest.

    ``left`` must hold 0 at the column's first bin, as it does when new.
    """
    start, stop = binned.first[j], binned.first[j + 1]
    for c in range(len(mass)):
        right[c, stop - 1] = 0.0
    running_sums(mass, start, stop, left, right)
    for c in range(len(mass) if binned.categorical[j] else 0):
        pinned, passed = 0.0, 0.0
        for b in range(start + 1, stop):
            left[c, b], right[c, b] = pinned + mass[c, b], passed + right[c, b]
            if b == start + 1 and binned.missing_left[j]:
                pinned = mass[c, b]
            else:
                passed += mass[c, b]


@inlined
def running_sums(mass: FloatArray, start: int, stop: int, left: FloatArray, right: FloatArray) -> None:
    """Fill columns start to stop − 1, given the first of ``left`` and the last of ``right``.

    Each side is summed from its own end, since a difference from the total would lose a light one to
    round-off. Channels go two at a time, so that the additions overlap.
    """
    first, last, one = np.uint64(start), np.uint64(stop - 1), np.uint64(1)
    for pair in range(0, len(mass), 2):
        c, d = np.uint64(pair), np.uint64(min(pair + 1, len(mass) - 1))
        below_c, below_d, above_c, above_d = left[c, first], left[d, first], right[c, last], right[d, last]
        for k in range(last - first):
            up, down = first + k + one, last - k
            below_c, below_d = below_c + mass[c, up], below_d + mass[d, up]
            above_c, above_d = above_c + mass[c, down], above_d + mass[d, down]
            left[c, up], left[d, up] = below_c, below_d
            right[c, down - one], right[d, down - one] = above_c, above_d


class Layers(NamedTuple):
    """In layer a, row i adds ``masses[a, i]`` to channel ``channels[a, i]``. Least squares has two layers."""

    channels: NDArray[np.uint16]
    masses: FloatArray
    pairs: FloatArray
    """For least squares, four numbers for each bin: both layers, for each of the first two channels."""


@inlined
def rebuild_squares(
    binned: BinnedColumns,
    weights: FloatArray,
    response: FloatArray,
    centre: float,
    layers: Layers,
    mass: FloatArray,
) -> None:
    """Set a first layer w·|z − centre| in channel 0 or 1 and a second w in channel 2, and count them."""
    room = layers.pairs
    for k in range(len(room)):
        room[k] = 0.0
    _set_layers(binned.team, (weights, response, centre, layers))
    _add_layers(binned.team, (binned.slots, binned.first, layers))
    for b in range(mass.shape[1]):
        mass[0, b], mass[1, b], mass[2, b] = room[4 * b], room[4 * b + 2], room[4 * b + 1] + room[4 * b + 3]


@shared
def _set_layers(
    piece: int, pieces: int, weights: FloatArray, response: FloatArray, centre: float, layers: Layers
) -> None:
    channels, masses, _ = layers
    start, stop = portion(len(weights), piece, pieces)
    for i in range(np.uint64(start), np.uint64(stop)):
        weight, value = weights[i], response[i]
        channels[0, i], masses[0, i], masses[1, i] = value > centre, weight * abs(value - centre), weight


@shared
def _add_layers(piece: int, pieces: int, slots: NDArray[np.uint64], first: IntArray, layers: Layers) -> None:
    """One instruction adds both layers to a bin."""
    (channels, masses, room), four = layers, np.uint64(4)
    low, high = portion(len(slots), piece, pieces)
    for start in range(0, masses.shape[1], 2 * BATCH):
        signs, parts, wholes = channels[0, start : start + 2 * BATCH], masses[0, start:], masses[1, start:]
        for group in range(low, high):
            words, starts = slots[group, start:], first[4 * group : 4 * group + 5]
            width, h0, h1 = len(starts) - 1, room[4 * starts[0] :], room[4 * starts[1] :]
            h2, h3 = room[4 * starts[min(2, width)] :], room[4 * starts[min(3, width)] :]
            for i in range(len(signs)):
                (s0, s1, s2, s3), part, weight = unpacked(words[i]), parts[i], wholes[i]
                side = np.uint64(2) * signs[i]
                add_pair(h0, four * s0 + side, part, weight)
                if width > 1:
                    add_pair(h1, four * s1 + side, part, weight)
                if width > 2:
                    add_pair(h2, four * s2 + side, part, weight)
                if width > 3:
                    add_pair(h3, four * s3 + side, part, weight)
