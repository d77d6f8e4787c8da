"""Read a sweep's table a few whole cells and one column at a time, so that its size does not matter."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from simulations.sweeps.folder import TABLE, mended_manifest
from simulations.sweeps.migration import NEW_COLUMNS, migrated_column
from simulations.sweeps.table import CELL, RESERVED, SCHEMA
from theory.arrays import FloatArray, IntArray

Results: TypeAlias = pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True)
class Part:
    """Some rows of a table, which hold each of their cells whole."""

    columns: Sequence[str]
    read: Callable[[str], pd.Series]

    def __getitem__(self, name: str) -> pd.Series:
        return migrated_column(self.read, self.columns, name)

    def numbers(self, name: str) -> FloatArray:
        """A column as floats, with NaN for a missing entry. ``error`` and ``gap`` are defined here."""
        if name == "gap":
            return self.numbers("error") - self.numbers("margin_loss")
        if name != "error":
            return self[name].to_numpy(dtype=float, na_value=np.nan)
        # The middle of a bracket. An end of a sample's interval would be biased, and a floor has only one.
        error = (self.numbers("error_low") + self.numbers("error_high")) / 2
        for method, column in (("sample", "test_error"), ("floor", "error_low")):
            if "error_method" in self.columns and (rows := (self["error_method"] == method).to_numpy()).any():
                error[rows] = self.numbers(column)[rows]
        return error


class Groups:
    """The rows' distinct combinations of some columns, numbered in order of first appearance."""

    def __init__(self, part: Part, keys: Sequence[str], within: Groups | None = None) -> None:
        self.part, self.keys = part, keys
        self.ids: NDArray[Any] = np.zeros(1, dtype=np.int64) if within is None else within.ids
        for name in keys:
            codes, distinct = part[name].factorize(use_na_sentinel=False)
            codes += self.ids * len(distinct)
            self.ids = pd.factorize(codes, size_hint=1)[0]

    @cached_property
    def first_rows(self) -> NDArray[Any]:
        return np.searchsorted(np.maximum.accumulate(self.ids), np.arange(self.ids.max() + 1))

    def key_columns(self) -> dict[str, NDArray[Any]]:
        """Each group's keys."""
        return {name: np.asarray(self.part[name].array[self.first_rows]) for name in self.keys}

    def labels(self) -> pd.DataFrame:
        """Each group's keys, the size of its class, and every parameter that is constant within groups."""
        found = self.key_columns()
        for name in ("d", "p", "log_class_size", "n_classes", "n_rounds"):
            if name in self.part.columns or name in NEW_COLUMNS:
                largest = self.greatest(self.part.numbers(name))
                whole = name != "log_class_size" and not np.isnan(largest).any()
                found[name] = largest.astype(np.int64) if whole else largest
        for name in self.part.columns:
            if name not in SCHEMA.names and name not in RESERVED and name not in found:
                codes = (column := self.part[name]).factorize()[0]
                if np.array_equal(codes, codes[self.first_rows][self.ids]):
                    found[name] = np.asarray(column.iloc[self.first_rows])
        return pd.DataFrame(found)

    def greatest(self, values: FloatArray) -> FloatArray:
        """Each group's largest number, or NaN if it has none."""
        found = np.full(len(self.first_rows), np.nan)
        np.fmax.at(found, self.ids, values)
        return found

    def least_rows(self, values: FloatArray) -> NDArray[Any]:
        """The row of each group's least number, or its first row if it has none."""
        rows = self.first_rows.copy()
        reached = np.flatnonzero(values == -self.greatest(-values)[self.ids])
        rows[self.ids[reached]] = reached
        return rows

    def members(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """These rows, group by group."""
        rows = rows[np.argsort(self.ids[rows], kind="stable")]
        return np.split(rows, np.searchsorted(self.ids[rows], np.arange(1, len(self.first_rows))))


class OrderStatistics:
    """Medians and quantiles of each group of rows, skipping NaN and keeping infinities."""

    def __init__(self, ids: NDArray[Any]) -> None:
        self.sizes = np.bincount(ids)
        order, starts = np.argsort(ids, kind="stable"), np.cumsum(self.sizes) - self.sizes
        # Groups of one size form a matrix, which sorts by row far faster than pandas groups.
        self._blocks = []
        for size in np.unique(self.sizes):
            members = np.flatnonzero(self.sizes == size)
            self._blocks.append((members, order[starts[members, None] + np.arange(size)]))

    def spread(self, values: FloatArray, tails: FloatArray) -> FloatArray:
        """Each group's lower tail quantile, median and upper tail quantile, of shape (3, groups)."""
        found = np.empty((3, len(self.sizes)))
        for members, rows in self._blocks:
            block = values[rows]
            block.sort(axis=1)
            present = block.shape[1] - np.isnan(block).sum(axis=1)
            last = np.maximum(present - 1, 0)
            upper = quantile_rank(present, tails[members])
            each = np.arange(len(members))
            median = block[each, last // 2] / 2 + block[each, present // 2] / 2
            found[:, members] = block[each, last - upper], median, block[each, upper]
        return found

    def median(self, values: FloatArray) -> FloatArray:
        return self.spread(values, np.zeros(len(self.sizes)))[1]

    def median_row(self, values: FloatArray) -> NDArray[Any]:
        """The row of each group's median, or of the upper of its two middle values."""
        found = np.empty(len(self.sizes), dtype=np.int64)
        for members, rows in self._blocks:
            block, each = values[rows], np.arange(len(members))
            middle = (~np.isnan(block)).sum(axis=1) // 2
            found[members] = rows[each, np.argsort(block, axis=1, kind="stable")[each, middle]]
        return found


def quantile_rank(replicates: IntArray | int, delta: FloatArray | float) -> IntArray:
    """The position among sorted replicates of the 1 − δ quantile: at most a share δ lies above it."""
    return np.maximum(replicates - 1 - np.floor(replicates * np.asarray(delta) + 1e-9).astype(np.int64), 0)


def parts(results: Results, needed: Sequence[str]) -> Iterator[Part]:
    """A table or a folder's table in parts. There is at least one, and none is empty."""
    if isinstance(results, pd.DataFrame):
        _check(list(results.columns), len(results), needed)
        yield Part(list(results.columns), results.__getitem__)
        return
    if not isinstance(results, str | os.PathLike):
        raise ValueError(f"give the table of a sweep or its folder, not {type(results).__name__}")
    folder = Path(results).expanduser()
    if not mended_manifest(folder)["finished"]:
        warnings.warn(f"the sweep in {folder} has not finished, so some rows are missing", stacklevel=4)
    # One open file serves every read, so a running sweep may replace the table meanwhile.
    with (folder / TABLE).open("rb") as source:
        schema = pq.read_schema(source)
        file = pq.ParquetFile(source, read_dictionary=[f.name for f in schema if f.type == pa.string()])
        _check(schema.names, file.metadata.num_rows, needed)

        def read(row_groups: list[int], name: str) -> pd.Series:
            try:
                return (
                    file.read_row_groups(row_groups, columns=[name], use_threads=False).column(0).to_pandas()
                )
            except (pa.ArrowException, OSError) as error:
                raise ValueError(
                    f"{folder / TABLE} is damaged ({error}): run the sweep again to rebuild it"
                ) from None

        run: list[int] = []
        last_cell = None
        for index in range(file.num_row_groups):
            ends = [read([index], name).iloc[[0, -1]].tolist() for name in CELL]
            if run and [first for first, _ in ends] != last_cell:
                yield Part(schema.names, partial(read, run))
                run = []
            run.append(index)
            last_cell = [last for _, last in ends]
        yield Part(schema.names, partial(read, run))


def _check(columns: list[str], rows: int, needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in columns]:
        raise ValueError(f"this is not the table of a sweep: it lacks the columns {', '.join(missing)}")
    if not rows:
        raise ValueError("the table has no rows")
