"""Prepare a sample for a split search: its columns, their sorted order, and the threshold of a cut."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from simulations.kernels import inlined, kernel
from simulations.kernels.intrinsics import prefetch
from simulations.kernels.threads import current_team, for_each, portion
from theory.arrays import FloatArray, IntArray

Number = TypeVar("Number", float, FloatArray)

MAX_ROWS = 2**31 - 1

_MAGNITUDE = 2**63 - 1
_INFINITY, _MISSING = 0x7FF0 << 48, 0x7FF8 << 48
_COLUMNS_A_PASS = 8
_KEYS_A_PASS = 2**15
_WIDEST_DIGIT = 11
"""In bits. Three of them and a row's number fill a word."""


class Columns(NamedTuple):
    """What a split may test. A feature with missing values comes twice: with them right, and then left."""

    X: FloatArray
    feature: IntArray
    missing_left: NDArray[np.bool_]
    categorical: NDArray[np.bool_]

    @classmethod
    def of(cls, X: FloatArray, categorical: NDArray[np.bool_]) -> Columns:
        if len(X) > MAX_ROWS:
            raise ValueError(f"a split search takes at most {MAX_ROWS:,} rows, not {len(X):,}")
        feature = np.arange(X.shape[1])
        if math.isnan(X.min()):
            feature = feature.repeat(1 + np.isnan(X).any(axis=0))
        return cls(X, feature, np.concatenate(([False], feature[1:] == feature[:-1])), categorical[feature])

    def values(self) -> FloatArray:
        """A copy of the columns, in which a missing value is -∞ or +∞ according to its side."""
        values = self.X.take(self.feature, axis=1)
        np.copyto(values, np.where(self.missing_left, -np.inf, np.inf), where=np.isnan(values))
        return values

    def sort(self, cuts: Sequence[FloatArray] = ()) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
        """Each column's rows in increasing order, and whether a cut can follow each place in that order.

        Given a grid's ``cuts`` on each feature, ordered values between the same two cuts are equal. Equal
        values stay in the order of their rows.
        """
        X, n, m = self.X, len(self.feature), len(self.X)
        order, cuttable = np.empty((n, m), dtype=np.uint32), np.empty((n, m), dtype=np.bool_)
        width = min(n, max(_KEYS_A_PASS // m, min(_COLUMNS_A_PASS, X.shape[1] // 3), 1))
        threads = min(len(current_team()), n)
        digit = min((m.bit_length() + 16) // 3, _WIDEST_DIGIT)

        def sort_part(piece: int) -> None:
            first, stop = portion(n, piece, threads)
            keys, room = np.empty((min(width, stop - first), m), np.int64), np.empty((2, m), np.int64)
            counts = np.empty((3, 2**digit), np.uint32)
            for start in range(first, stop, width):
                which = slice(start, min(start + width, stop))
                features = self.feature[which]
                _pack(X.view(np.int64), features, self.missing_left[which], keys)
                for k, j in enumerate(features if cuts else ()):
                    if not self.categorical[start + k]:
                        _place_on_grid(X, j, cuts[j], np.empty(256), np.empty(256, np.uint64), keys[k])
                _radix_sort(keys, digit, counts, room, order[which], cuttable[which])

        for_each(sort_part, range(threads))
        return order, cuttable


@kernel
def _place_on_grid(
    X: FloatArray, j: int, cuts: FloatArray, values: FloatArray, below: NDArray[np.uint64], keys: IntArray
) -> None:
    """Key each present value by the number of cuts below it. A block of rows bisects in step, unbranched."""
    unit = 2**62 // (len(cuts) + 1)
    for start in range(0, len(X), len(values)):
        rows, span = X[start : start + len(values)], len(cuts) + 1
        for i in range(len(rows)):
            values[i], below[i] = rows[i, np.uint64(j)], 0
        while span > 1:
            half, probes = np.uint64(span // 2), cuts[span // 2 - 1 :]
            for i in range(len(rows)):
                below[i] += half * np.uint64(probes[below[i]] < values[i])
            span -= span // 2
        for i in range(len(rows)):
            if values[i] == values[i]:
                keys[start + i] = np.int64(below[i]) * unit


@kernel
def _pack(bits: IntArray, features: IntArray, missing_left: NDArray[np.bool_], keys: IntArray) -> None:
    """Integers in the order of the floats whose ``bits`` are given."""
    m = len(bits)
    for start in range(0, m, 32):
        for i in range(start + 32, min(start + 64, m)):  # The processor does not follow a long stride.
            prefetch(bits[i], np.uint64(features[0]))
            prefetch(bits[i], np.uint64(features[-1]))
        for k in range(len(features)):
            column, missing = np.uint64(features[k]), -_MISSING if missing_left[k] else _MISSING
            for i in range(np.uint64(start), np.uint64(min(start + 32, m))):
                word = bits[i, column]
                size, sign = word & _MAGNITUDE, word >> 63
                keys[k, i] = missing if size > _INFINITY else (size ^ sign) - sign


@kernel
def _radix_sort(
    keys: IntArray,
    digit: int,
    counts: NDArray[np.uint32],
    room: IntArray,
    order: NDArray[np.uint32],
    cuttable: NDArray[np.bool_],
) -> None:
    """Sort by the three leading digits of the range and finish by insertion, or if that is slow by all.

    numpy's own sort takes four times as long on AMD's Zen 4, and longer still if it must give the order.
    """
    m, mask, span = keys.shape[1], (1 << digit) - 1, 3 * digit
    for k in range(len(order)):
        least, most, unused = _MAGNITUDE, -_MAGNITUDE, 0
        for i in range(m):
            key = keys[k, i]
            least, most = key if key < least else least, key if key > most else most
        origin = np.uint64(least)  # A difference may overflow a signed word.
        while unused < 63 and np.int64(np.uint64(most) - origin) << unused >= 0:
            unused += 1
        for skipped in (0, (63 - unused) // span * span):
            for i in range(m):
                order[k, i] = i
            for shift in range(unused + skipped, unused - 1, -span):
                for d in range(3):
                    for b in range(mask + 1):
                        counts[d, b] = 0
                for i in range(m):  # Three digits share a word with their row.
                    row = order[k, i]
                    word = np.int64(np.uint64(keys[k, row]) - origin) << shift
                    room[0, i] = (word & ~MAX_ROWS) | row
                    for d in range(3):
                        counts[d, np.uint64(word >> (64 - span + d * digit) & mask)] += 1
                for d in range(3):
                    total, source, low = 0, np.uint64(d & 1), 64 - span + d * digit
                    for b in range(mask + 1):
                        counts[d, b], total = total, total + counts[d, b]
                    for i in range(m):
                        word = room[source, i]
                        at = np.uint64(word >> low & mask)
                        place = counts[d, at]
                        prefetch(room[source ^ np.uint64(1)], place + np.uint64(16))
                        room[source ^ np.uint64(1), place], counts[d, at] = word, place + 1
                for i in range(m):
                    order[k, i] = row = np.uint32(room[1, i] & MAX_ROWS)
                    room[0, i] = keys[k, row]
            moves = 4 * m
            for i in range(1, m):
                j, before = np.uint64(i), np.uint64(i - 1)
                while j and room[0, before] > room[0, j] and moves:
                    room[0, before], room[0, j] = room[0, j], room[0, before]
                    order[k, before], order[k, j] = order[k, j], order[k, before]
                    j, before, moves = before, before - np.uint64(1), moves - 1
            if moves:
                break
        for i in range(m - 1):
            cuttable[k, i] = room[0, i] < room[0, i + 1]
        cuttable[k, m - 1] = True


@inlined
def midpoints(below: Number, above: Number) -> Number:
    """Thresholds with below ≤ t < above, midway where there is room, even for huge or infinite floats."""
    return np.fmin(below / 2 + above / 2, np.nextafter(above, below))


def middle_cuts(below: FloatArray, above: FloatArray, cuts: FloatArray) -> FloatArray:
    """The middle one of a grid's ``cuts`` with below ≤ cut < above. There must be one."""
    return cuts[(np.searchsorted(cuts, below) + np.searchsorted(cuts, above) - 1) // 2]
