"""Each column's sorted rows cut into runs, with equal values kept together.

A node's histogram has, in each plane, the sum over the left side of the cut at the end of each bin.

With many classes there is a plane for each. Otherwise write each row's weight as w = positive + negative +
neutral, where w z = positive - negative and |z| ≤ 1, and there is a plane for each part.

Rows are added as integers, in units of 2⁻⁶² of the most that a node can add to a plane. That is faster than
floats, and the sums do not depend on how threads share the rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.base_classes.tree_growth.nodes import RANK_SHIFT, EntryArray, RankedColumns, Response
from simulations.kernels import inlined, kernel
from simulations.kernels.intrinsics import add_at, add_pair, list_picked, prefetch, size_key, size_of_key
from simulations.kernels.threads import Team, current_team, for_each, portion, rows_of, shared
from theory.arrays import FloatArray, IntArray

RowArray = NDArray[np.uint32]

MOST_BINS, MOST_CELLS = 2**8, 2**16
"""What one byte and two can number."""
POSITIVE, NEGATIVE, NEUTRAL, COUNT = 0, 1, -2, -1
_AHEAD = 24
_WHOLE, _LIGHTEST = 2.0**62, 1e-200
"""The units in a node's weight, and the least weight for which they neither overflow nor matter."""
_ROUND_OFF = 2.0**-48
"""A weight that a histogram holds to within this share is not added to."""


class Cells(NamedTuple):
    """Where each row adds to a histogram, in which bin b of column j is cell (b + 1) · columns + j."""

    listed: NDArray[np.uint16]
    """The cells of one row after another."""
    row_starts: NDArray[np.uint64]
    """Where each row starts. Empty if no cell is omitted, as the rows are then even."""
    omitted: IntArray
    """Crowded cells, which are not listed. Each holds what its column lacks of the whole."""
    complete: int
    """A column that omits none."""
    anchors: IntArray
    """For each categorical column, its cell of missing values if they go left, and else its cell below 0."""


class Bins(NamedTuple):
    of_row: NDArray[np.uint8]
    """Shape (columns, rows rounded up to 64)."""
    starts: IntArray
    """Shape (columns, bins + 1): where each run starts among the column's entries."""
    mixed: bool
    """Whether any bin holds two values."""


def bin_count(columns: RankedColumns) -> int:
    """About √m, and more with few columns, whose histograms are cheap. Too many if the categories are."""
    n_columns, m = columns.entries.shape
    n_values = (columns.entries[:, -1] >> RANK_SHIFT) + (columns.entries[:, 0] >> RANK_SHIFT == 0)
    most = min(MOST_BINS, MOST_CELLS // n_columns - 1)
    wanted = min(int(0.8 * np.sqrt(m) * max(1.0, 20 / n_columns) ** 0.4), most)
    if n_values.max() <= min(2 * wanted, most):
        return int(n_values.max())
    return max(wanted, 4, int(n_values[columns.categorical].max(initial=0)))


def binned(columns: RankedColumns, n_bins: int) -> tuple[Bins, Cells]:
    """The runs are short at the ends, where a few rows move the gain most."""
    q, m = columns.entries.shape
    marks = m * np.sin(np.linspace(0, np.pi / 2, n_bins + 1)[1:]) ** 2
    of_row, starts = np.zeros((q, -(-m // 64) * 64), np.uint8), np.full((q, n_bins + 1), m)
    pieces, marks, used = len(current_team()), np.ceil(marks), np.empty(q, np.int64)
    parts = [slice(*portion(q, piece, pieces)) for piece in range(pieces)]
    for_each(lambda part: _cut(columns.entries[part], marks, of_row[part], starts[part], used[part]), parts)
    mixed = bool(
        np.any((columns.entries[:, -1] >> RANK_SHIFT) - (columns.entries[:, 0] >> RANK_SHIFT) >= n_bins)
    )
    sizes = np.diff(starts)
    fullest, crowd = (sizes.argmax(axis=1) + 1) * q + np.arange(q), sizes.max(axis=1)
    # Rows of uneven length cost a wrong guess each, which only many omissions repay.
    omits, complete = 3 * crowd > m, int(crowd.argmin())
    omits[complete] = False
    omits &= crowd[omits].sum() > 8 * m
    listed = np.empty(int((m - crowd * omits).sum()) + 1, np.uint16)
    row_starts = np.zeros((m + 1) * omits.any(), np.uint64)
    _list(of_row, m, np.where(omits, fullest, 0), listed, row_starts)
    anchors = (np.arange(q) + q * (columns.entries[:, 0] >> RANK_SHIFT == 0))[columns.categorical]
    bins = Bins(of_row, np.ascontiguousarray(starts[:, : used.max() + 1]), mixed)
    return bins, Cells(listed, row_starts, fullest[omits], complete, anchors)


@kernel
def _cut(
    entries: EntryArray, marks: FloatArray, of_row: NDArray[np.uint8], starts: IntArray, used: IntArray
) -> None:
    """End a run before a group of equal values that would carry it past its mark. Count those ``used``."""
    m = entries.shape[1]
    for j, column in enumerate(entries):
        few_values = (column[-1] >> RANK_SHIFT) - (column[0] >> RANK_SHIFT) < len(marks)
        run = mark = starts[j, 0] = 0
        while starts[j, run] < m:
            start = starts[j, run]
            while mark + 1 < len(marks) and marks[mark] <= start:
                mark += 1
            stop = m if run + 1 == len(marks) else start if few_values else min(int(marks[mark]), m)
            while start < stop < m and not (column[stop - 1] ^ column[stop]) >> RANK_SHIFT:
                stop -= 1
            while stop < m and not (column[start] ^ column[stop]) >> RANK_SHIFT:
                stop += 1
            for entry in column[start:stop]:
                of_row[j, np.uint32(entry)] = run
            run, mark = run + 1, min(mark + 1, len(marks) - 1)
            starts[j, run] = stop
        used[j] = run


@kernel
def _list(
    of_row: NDArray[np.uint8],
    m: int,
    omitted: IntArray,
    listed: NDArray[np.uint16],
    row_starts: NDArray[np.uint64],
) -> None:
    q, n = len(of_row), np.uint64(0)
    for row in range(m):
        for j in range(np.uint64(q)):
            listed[n] = cell = (of_row[j, row] + 1) * q + np.int64(j)
            n += np.uint64(cell != omitted[j])
        if len(row_starts):
            row_starts[row + 1] = n


class Target(NamedTuple):
    """What a tree is fitted to."""

    response: Response
    """z, which is 1 with many classes."""
    planes: NDArray[np.uint8]
    """Where each row adds w |z|."""
    has_neutral: bool
    min_rows: int


class RowList(NamedTuple):
    """Some rows in increasing order. Each thread lists its own, in a span of ``rows``."""

    rows: RowArray
    spans: IntArray
    """Shape (threads, 2)."""
    team: Team


@inlined
def fill(
    histogram: FloatArray,
    tallies: IntArray,
    cells: Cells,
    q: int,
    listed: RowList,
    weights: FloatArray,
    mass: float,
    squares: float,
    target: Target,
) -> None:
    """The histogram over q columns of some rows, with Σw ≤ ``mass`` and Σwz² ≤ ``squares``."""
    unit = max(mass, _LIGHTEST) / _WHOLE
    # Beside one huge response Σw|z| ≤ √(Σw Σwz²) is far below Σw. The floor covers squares that underflowed.
    fine = max(np.sqrt(mass) * np.sqrt(squares), 1e-140) / _WHOLE if target.has_neutral else unit
    _add_rows(listed.team, (tallies, cells, q, listed, weights, 1 / unit, 1 / fine, target))
    for plane in range(len(histogram)):
        if _in_use(plane - len(histogram), target):
            tally, from_end = tallies[0, plane], plane - len(histogram)
            size = 1.0 if from_end == COUNT else unit if from_end == NEUTRAL else fine
            for piece in range(1, len(tallies)):
                for k in range(len(tally)):
                    tally[k] += tallies[piece, plane, k]
            for k in range(len(tally)):
                histogram[plane, k] = size * tally[k]
            _accumulate(histogram[plane], cells, q)


@shared
def _add_rows(
    piece: int,
    _: int,
    tallies: IntArray,
    cells: Cells,
    q: int,
    listed: RowList,
    weights: FloatArray,
    scale: float,
    fine_scale: float,
    target: Target,
) -> None:
    tally, rows = tallies[piece], listed.rows[listed.spans[piece, 0] : listed.spans[piece, 1]]
    for plane in range(len(tally)):
        if _in_use(plane - len(tally), target):
            for k in range(tally.shape[1]):
                tally[plane, k] = 0
    neutral, counts, last, width = tally[NEUTRAL], tally[COUNT], len(rows) - 1, np.uint64(q)
    places, row_starts = cells.listed, cells.row_starts
    for i in range(len(rows)):
        row, soon = rows[i], np.uint64(rows[np.uint64(min(i + _AHEAD, last))])
        start, stop, coming = row * width, row * width + width, soon * width
        if len(row_starts):
            prefetch(row_starts, np.uint64(rows[np.uint64(min(i + 2 * _AHEAD, last))]))
            start, stop, coming = row_starts[row], row_starts[np.uint32(row + 1)], row_starts[soon]
        prefetch(places, coming)
        prefetch(places, coming + stop - start)
        prefetch(weights, soon)
        part = weights[row]
        if target.has_neutral:
            part *= abs(target.response[row])
            add_at(neutral, places, start, stop, np.int64(scale * (weights[row] - part) + 0.5))
        add_at(tally[target.planes[row]], places, start, stop, np.int64(fine_scale * part + 0.5))
        if target.min_rows > 1:
            add_at(counts, places, start, stop, 1)


@inlined
def _in_use(plane_from_end: int, target: Target) -> bool:
    return target.has_neutral if plane_from_end == NEUTRAL else plane_from_end != COUNT or target.min_rows > 1


@inlined
def _accumulate(plane: FloatArray, cells: Cells, q: int) -> None:
    """Turn the bins' own sums into those of the cuts' left sides."""
    if len(cells.omitted):
        for start in range(q, len(plane), q):  # The cells below bin 0 lend room for the columns' totals.
            for j in range(np.uint64(q)):
                plane[j] += plane[np.uint64(start) + j]
        for cell in cells.omitted:
            plane[cell] = plane[cells.complete] - plane[cell % q]
        for j in range(q):
            plane[j] = 0.0
    paired = 0 if q % 2 else len(plane) - q
    for k in range(0, paired, 2):
        add_pair(plane, np.uint64(k + q), plane[np.uint64(k)], plane[np.uint64(k + 1)])
    for k in range(paired, len(plane) - q):
        plane[np.uint64(k + q)] += plane[np.uint64(k)]
    # Each bin is one category, and a first bin of missing values joins each of them.
    for anchor in cells.anchors:
        for k in range(len(plane) - q + anchor % q, anchor, -q):
            plane[k] += plane[anchor] - plane[k - q]


@kernel
def combine(whole: FloatArray, factor: float, part: FloatArray, sign: float, target: Target) -> None:
    """Make ``whole`` factor · whole + sign · part."""
    for plane in range(len(whole)):
        if _in_use(plane - len(whole), target):
            for k in range(whole.shape[1]):
                whole[plane, k] = factor * whole[plane, k] + sign * part[plane, k]


class Root(NamedTuple):
    """What lets the next tree's root start from the last one's histogram. It is empty if none may."""

    held: FloatArray
    """The weights in that histogram."""
    lacking: FloatArray
    factors: FloatArray
    """One for each thread."""


@inlined
def top_up(root: Root, weights: FloatArray, picked: NDArray[np.bool_], listed: RowList) -> float:
    """The factor that takes the held weights closest to ``weights``. The rows that then lack any are listed.

    After a ±1 round those are only the wrong rows. Nothing is taken away, so round-off is never magnified.
    """
    _find_factors(listed.team, (root, weights))
    factor = 1e300
    for each in root.factors:
        factor = min(factor, each)
    factor = factor if factor < 1e3 else 0.0
    _list_lacking(listed.team, (root, weights, factor, picked, listed))
    return factor


@shared
def _find_factors(piece: int, pieces: int, root: Root, weights: FloatArray) -> None:
    start, stop = rows_of(len(weights), piece, pieces)
    least = size_key(1e300)
    for i in range(np.uint64(start), np.uint64(stop)):
        least = min(least, size_key(weights[i] / root.held[i]))
    root.factors[piece] = size_of_key(least)


@shared
def _list_lacking(
    piece: int,
    pieces: int,
    root: Root,
    weights: FloatArray,
    factor: float,
    picked: NDArray[np.bool_],
    listed: RowList,
) -> None:
    (held, lacking, _), (start, stop) = root, rows_of(len(weights), piece, pieces)
    for i in range(np.uint64(start), np.uint64(stop)):
        weight, scaled = weights[i], factor * held[i]
        lacking[i] = lack = weight - scaled
        picked[i] = short = lack > _ROUND_OFF * weight
        held[i] = weight if short else scaled
    listed.spans[piece, 0], listed.spans[piece, 1] = start, list_picked(picked, start, stop, listed.rows)
