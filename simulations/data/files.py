"""Read the labels and features, or a column of margins, from a file. Libraries decode and parse it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, is_zipfile

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from simulations.data import cells
from simulations.data.cells import NUMBER, as_text, is_mostly_numbers, matches, stripped
from simulations.data.schema import check_cells, row_counters
from theory.arrays import FloatArray, IntArray
from theory.checks import look_up

MAX_BYTES, MAX_CLASSES = 2 * 10**9, 1000
ENCODINGS = ["utf-8", "windows-1252"]  # A byte order mark comes before these.
NO_LABEL = ["NA", "N/A", "n/a", "#N/A", "NAN", "NaN", "nan", "NULL", "null"]  # None and Na may be labels.


class Table(NamedTuple):
    """Features and labels, with sentences that say what was read, and the columns that were left out."""

    X: pd.DataFrame
    y: np.ndarray
    description: str
    counters: list[str]


class Options(NamedTuple):
    """What a file cannot tell. ``load`` describes each."""

    format: str | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    drop: str | int | Sequence[str | int] = ()


class Sheet(NamedTuple):
    """A file's cells, and each row's number. With no ``names``, the first row may hold them."""

    columns: list[pa.ChunkedArray]
    rows: IntArray
    names: Sequence[str] = ()
    titles: Sequence[list[str]] = ()
    separator: str | None = None


def read_table(path: str | Path, label: str | int, keep_counters: bool = False, **options: Any) -> Table:
    """Read features and labels, with the options of ``load``. ``certify_table`` wants the counters kept."""
    with _opened(path, label, given := Options(**options)) as read:
        names, drop = read.names, np.ravel(given.drop)
        label_at, dropped = _position(label, names), {_position(column, names) for column in drop}
        if label_at in dropped:
            raise ValueError(f"column {names[label_at]!r} is both the label and dropped")
        index = [""] if names[0] == "" and 0 not in {label_at, *dropped} else []
        kept = {j: names[j] for j in range(len(index), len(names)) if j != label_at and j not in dropped}
        if len(columns := {name: read.columns[j] for j, name in kept.items()}) < len(kept):
            raise ValueError(f"two columns are called {pd.Series(kept).mode()[0]!r}. Rename or --drop one")
        classes, codes = _labels(names[label_at], read.columns[label_at], read.rows)
        X = cells.typed(columns, read.rows, read.separator)
        counters = [] if keep_counters else list(X.columns[row_counters(X, codes)])
        if len(counters) == X.shape[1]:
            also = f" and {counters[0]!r}, which numbers the rows" if counters else ". Check the --separator"
            raise ValueError(f"there is no feature beside the label{also}")
    X = X.drop(columns=counters) if counters else X
    words = {name: column.cat.categories for name, column in X.select_dtypes("category").items()}
    tally = [f"{name}: {count:,}" for name, count in sorted(zip(classes, np.bincount(codes), strict=True))]
    doubtful = [name for name, values in words.items() if is_mostly_numbers(values)]
    sentences = [
        f"Read {len(X):,} rows, {X.shape[1]:,} features ({len(words)} categorical, "
        f"{np.count_nonzero(X.isna()):,} missing values) and {len(tally)} classes in column "
        f"{names[label_at]!r} ({', '.join(tally[:10] + ['...'] * (len(tally) > 10))}).",
        *(f"Left out column {name!r}, which numbers the rows." for name in index + counters),
        *(f"Took as categories, though most values look like numbers: {name!r}." for name in doubtful),
        *([f"The separator is {read.separator!r}."] if read.separator not in (None, ",") else []),
        *([f"Skipped {len(read.titles)} line(s) above the table."] if read.titles else []),
    ]
    return Table(X, classes[codes], " ".join(sentences), index + counters)


def read_margins(path: str | Path, column: str, **options: Any) -> FloatArray:
    """Read one column of margins, each a number in [-1, 1], with the options of ``load``."""
    with _opened(path, column, Options(**options)) as read:
        name = read.names[j := _position(column, read.names)]
        found = cells.typed({name: read.columns[j]}, read.rows, None)[name].set_axis(read.rows)
        margins = pd.to_numeric(found.astype(object), errors="coerce").to_numpy(float)
        why = "but a margin is a number in [-1, 1]: y f(x), with the scores divided by Σ|α|"
        cells.refuse(found, ~(np.abs(margins) <= 1 + 1e-9), why)
    return np.clip(margins, -1.0, 1.0)


def _position(column: str | int, names: Sequence[str], default: int | None = None) -> int:
    column = str(column).strip()
    alike = [j for j, name in enumerate(names) if name.lower() == column.lower()]
    if len(found := [j for j in alike if names[j] == column] or alike) > 1:
        raise ValueError(f"columns {found[0] + 1} and {found[1] + 1} are both {column!r}. Give a number")
    places = {"first": 0, "last": len(names) - 1} | {str(j + 1): j for j in range(len(names))}
    place = found[0] if found else places.get(column.lower(), default)
    return look_up("column", column, {name: j for j, name in enumerate(names)}) if place is None else place


def _labels(name: str, column: pa.ChunkedArray, rows: IntArray) -> tuple[np.ndarray, IntArray]:
    """The classes, and each row's. Labels are text, and become integers only if that loses nothing."""
    text = as_text(name, column.cast(pa.int8()) if column.type == pa.bool_() else column, rows)
    codes, classes = text.cat.codes.to_numpy(), np.array((values := text.cat.categories).tolist())
    if (absent := np.append(values.isin(NO_LABEL), True)[codes]).any():
        raise ValueError(f"row {rows[absent][0]} has no label in column {name!r}. Add one or delete it")
    if not 2 <= len(values) <= min(MAX_CLASSES, max(2, len(text) // 2)):
        many = f"{len(values):,} values, too many to be classes" if len(values) > 1 else "one class only"
        raise ValueError(f"column {name!r} has {many}. Is it the right --label?")
    if not pa.types.is_dictionary(column.type):
        cells.refuse_twins(text)
        if matches(values, r"[+-]?(0|[1-9]\d{0,14})(\.0+(e[+-]00)?)?").all():
            whole = classes.astype(float).astype(np.int64)
            classes = whole if len(set(whole)) == len(whole) else classes
    return classes, codes


@contextmanager
def _opened(path: str | Path, label: str | int, options: Options) -> Iterator[Sheet]:
    """The rows of data with the columns' names. A refusal within the block names the file too."""
    if not isinstance(options.header, bool | None):
        raise ValueError(f"header must be true or false, without quotes, not {options.header!r}")
    size = (file := Path(path).expanduser()).stat().st_size
    suffix = "parquet" if file.is_dir() else Path(file.name.lower().removesuffix(".gz")).suffix[1:]
    try:
        if (format := str(options.format or suffix).lower()) not in READERS:
            raise ValueError("its format is unknown. Pass --format csv, tsv, excel, parquet, arff or libsvm")
        try:
            if _unpacked_size(file, size) > MAX_BYTES:
                raise ValueError(f"it is past the limit of {MAX_BYTES / 10**9:g} GB, once unpacked")
            read = READERS[format](file, options)
        except Exception as error:  # Each library has exceptions of its own.
            if type(error) is ValueError or isinstance(error, PermissionError | MemoryError | ImportError):
                raise
            raise ValueError(f"it is not readable as {format} ({error})") from error
        if len(read.rows) < 2:
            raise ValueError("it has fewer than two rows")
        yield read if read.names else _named(read, str(label).strip().lower(), options.header)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _unpacked_size(path: Path, size: int) -> int:
    if path.suffix.lower() == ".gz" and 1032 * size > MAX_BYTES:  # No gzip expands further than this.
        stream = pa.input_stream(path, "gzip")
        return sum(len(stream.read(10**6)) for _ in range(MAX_BYTES // 10**6 + 1))
    return sum(part.file_size for part in ZipFile(path).filelist) if is_zipfile(path) else size


def _named(read: Sheet, label: str, header: bool | None) -> Sheet:
    """Part the names from the data. Unless told, take a row for names only if it cannot be data."""
    first = stripped(pa.array([column[0].as_py() for column in read.columns])).fill_null("").to_pylist()
    below = read._replace(columns=[column[1:] for column in read.columns], rows=read.rows[1:], names=first)
    shown, are_names = f"the first row ({', '.join(first[:4])}, ...)", _are_names(first, below, label)
    if header is False:
        if are_names:
            raise ValueError(f"{shown} looks like column names. Leave out --no-header")
        return read._replace(names=[str(j + 1) for j in range(len(first))])
    if not matches(first, NUMBER).any():
        for i in np.flatnonzero(pc.equal(below.columns[-1], read.columns[-1][0]).fill_null(False))[:100]:
            if all(column[i + 1].equals(column[0]) for column in read.columns):
                raise ValueError(f"row {below.rows[i]} repeats {shown}. Delete it, or pass --no-header")
    above = ["", *read.titles[-1]] if read.titles else []  # R gives its distinct row names no heading.
    from_r = not are_names and len(above) == len(first) and "." not in first[0]
    if from_r and len(read.columns[0].unique()) == len(read.rows) and _are_names(above, read, label):
        return read._replace(titles=read.titles[:-1], names=above)
    if not (are_names or header):
        also = f", or give the line above it {len(first)} names" if above else ""
        raise ValueError(f"{shown} may be data. Pass --no-header if it is, or --header if it is not{also}")
    return below


def _are_names(row: list[str], below: Sheet, label: str) -> bool:
    """Whether the label's cell is no label, and the row has its name, a word over numbers, or only words."""
    tops = [stripped(column[:200]).drop_null().to_pylist() for column in below.columns[:12]]
    if not row[0] and tops[0][:3] in (["0", "1", "2"], ["1", "2", "3"]):  # An index has no name.
        return True
    named = [j for j, cell in enumerate(row) if cell.lower() == label and not re.fullmatch(NUMBER, cell)]
    label_at = named[0] if named else _position(label, [""] * len(row), default=0)
    if (is_label := row[label_at] in stripped(below.columns[label_at].unique()).to_pylist()) or named:
        return not is_label
    numeric = matches(row[:12], f"{NUMBER}|{cells.DRESSED_NUMBER}|(?i:|{'|'.join(cells.MISSING_NUMBER)})")
    words = [top for j, top in enumerate(tops) if not numeric[j] and row[j] not in top]
    return len(words) + (not row[0]) == len(tops) or any(map(is_mostly_numbers, words))


def _text(path: Path, encoding: str | None) -> str:
    data = pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else None).read() or b"\n\n"
    text = data.decode(encoding) if encoding else UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup
    if text is None or "\0" in text or (not encoding and "\ufffd" in text):
        raise ValueError("it is not text in a usual encoding. Pass its --encoding or its --format")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).removeprefix("\ufeff")


def _delimited(path: Path, options: Options) -> Sheet:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(options.separator), options.separator)
    if separator is not None and not re.fullmatch(r"[\t -!#-~]", str(separator)):
        raise ValueError(f"the separator must be one ASCII character, tab or space, not {separator!r}")
    return _split(_text(path, options.encoding), options.header, separator)


def _separator(top: str) -> str:
    """The one mark that splits the most lines into equally many cells. A tie is the user's to settle."""
    if re.fullmatch(r'([^\n,;\t|]*\n)?("?(-?0([.,]\d+)?|-?1([.,]0+)?)?"?\n)+', top + "\n"):
        return "\t"  # This is one column of margins, and any commas are decimal.
    lines = [line for line in re.sub(r'"[^"]*"', "_", top).split("\n") if line.strip()]
    cuts = {mark: [line.count(mark) for line in lines] for mark in ",;\t|"}
    cuts[" "] = [len(re.findall(r" (?<=[^\s,;|] ) *[^\s,;|]", line)) for line in lines]  # Less padding.
    even = {mark: max(Counter(filter(None, counts)).values(), default=0) for mark, counts in cuts.items()}
    best = [mark for mark, n in even.items() if n == max(even.values()) and 2 * n >= len(lines) > 0]
    # Under a row of names, a space rivals no other mark.
    if best[1:] and (best[1] != " " or re.search(r"\d", lines[0])):
        raise ValueError(f"both {best[0]!r} and {best[1]!r} split its lines evenly. Pass the --separator")
    return best[0] if best else ","


def _records(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. Arrow tells neither that, nor of a quote left open."""
    lines = (found[0] for found in re.finditer(".*\n|.+", text))
    reader, line = csv.reader(lines, delimiter=separator, strict=strict), 1
    try:
        for row in reader:
            # Two stray quotes make one cell of the rows between them.
            if any(c.count(separator) == c.count("\n") * (len(row) - 1) > 2 for c in row if "\n" in c):
                raise csv.Error
            yield line, list(map(str.strip, row))
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f'line {line} has a " that is not closed at the end of its cell') from None


def _split(text: str, header: bool | None, separator: str | None) -> Sheet:
    n_top = np.clip(text.count("\n", 0, 50_000) + 1, 9, 100)
    separator = separator or _separator("\n".join(text[:2_000_000].split("\n", n_top)[:n_top]))
    if separator == " ":  # Spaces that line columns up would otherwise part empty cells.
        text = re.sub(r'(?m)("[^"]*")|^ +| +(?= |$)', r"\1", text)
    if not (head := [record for record in islice(_records(text, separator, False), n_top) if any(record[1])]):
        raise ValueError("the file is empty")
    width = Counter(len(row) for _, row in reversed(head)).most_common(1)[0][0]
    # A spreadsheet pads a title to the table's width, but fills few of its cells. An index has no name.
    filled = [(sum(map(bool, row)) + (not row[0])) * (len(row) == width) for _, row in head]
    top = next(i for i, count in enumerate(filled) if count > (header is not False) * max(filled) // 2)
    for line, row in head[:top]:
        if sum(bool(re.fullmatch(NUMBER, cell)) for cell in row) > 1:
            raise ValueError(f"line {line} holds numbers, but has fewer or more cells than the rows below it")
    (start, first), names, odd = head[top], [str(j) for j in range(width)], []
    if width == 1:  # pandas writes a missing value alone on its line as "", which is no empty row.
        for line, cell in enumerate(text.split("\n")[start:], start + 1):
            if cell == '""':
                raise ValueError(f"line {line} has no value. Fill it in, or delete it if it is no row")
    # Small blocks stay in the cache, but a quote that is never closed must fit in one.
    block = 2**31 - 1 if (quoted := '"' in text) else 2**20 + min(2**14 * width, 2**28)
    parsing = ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False)
    reading = ReadOptions(block_size=block, skip_rows=start - 1, column_names=names)
    as_is = ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    as_is.null_values, as_is.strings_can_be_null = [""], True
    data = pa.array([text], pa.large_string()).buffers()[2]  # pa.scalar would copy it twice.
    try:
        table = read_csv(data, reading, parsing, as_is)
    except pa.ArrowInvalid:  # Only on one thread does Arrow number the rows of another length.
        reading.use_threads = False
        parsing.invalid_row_handler = lambda row: odd.append(row) or "skip"  # type: ignore[func-returns-value]
        table = read_csv(data, reading, parsing, as_is)
    rows = np.arange(start, start + len(table) + len(odd))
    if quoted and rows[-1] < text.count("\n") + (not text.endswith("\n")):
        rows = np.array([line for line, _ in _records(text, separator, True) if line >= start])
    for row in odd:
        if row.text.strip(f' \t"{separator}'):
            line, count = rows[row.number - start], row.actual_columns
            raise ValueError(f"line {line} has {count} cell(s), not {width}, with --separator {separator!r}")
    rows, blank = np.delete(rows, [row.number - start for row in odd]), np.flatnonzero(_blank(table[0]))
    for column in table.itercolumns():
        blank = blank[_blank(column.take(blank))] if len(blank) else blank
    if len(blank):
        table, rows = table.take(np.delete(np.arange(len(rows)), blank)), np.delete(rows, blank)
    columns = [c for c, cell in zip(table.columns, first, strict=True) if cell or not _blank(c).all()]
    return Sheet(columns, rows, (), [row for _, row in head[:top]], separator)


def _blank(column: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.ascii_is_space(column).fill_null(True))


def _workbook(path: Path, options: Options) -> Sheet:
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    chosen = [name for name, sheet in book.items() if sheet.size]
    if (sheet := options.sheet) is not None:
        chosen = [sheet] if sheet in book else [n for j, n in enumerate(book, 1) if str(j) == str(sheet)]
    if len(chosen) != 1:
        raise ValueError(f"choose a --sheet that holds cells, by name or number, from: {', '.join(book)}")
    read = _split(book[chosen[0]].to_csv(header=False, index=False, lineterminator="\n"), options.header, ",")
    words = [cell for cell in book[chosen[0]].values.flat if isinstance(cell, str)]  # Only text has marks.
    return read if matches(words, cells.THOUSANDS).any() else read._replace(separator=None)


def _parquet(path: Path, _: Options) -> Sheet:
    from pyarrow.dataset import dataset

    parts = dataset(path, partitioning="hive")
    check_cells(parts.count_rows(), len(parts.schema))
    index = (parts.schema.pandas_metadata or {}).get("index_columns", [])
    table = parts.to_table([name for name in parts.schema.names if name not in index])
    columns = [c.dictionary_encode() if "string" in str(c.type) else c for c in table.columns]
    return Sheet(columns, np.arange(len(table)) + 1, table.column_names)


def _arff(path: Path, options: Options) -> Sheet:
    declared = r"""(?im)^[ \t]*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(?:(\{.*\})|num|real|int|date|str).*"""
    attributes = re.findall(declared, text := _text(path, options.encoding))
    # The parser has no dates, cuts the fractions off integers, and trips over quoted names.
    data = arff.loads(re.sub(declared, lambda a: f"@attribute a{a.start()} {a[2] or 'string'}", text))["data"]
    columns = [pa.chunked_array([column], pa.string()) for column in zip(*data, strict=True)]
    columns = [c.dictionary_encode() if attributes[j][1] else c for j, c in enumerate(columns)]
    return Sheet(columns, np.arange(len(data)) + 1, [name.strip("'\"") for name, _ in attributes])


def _libsvm(path: Path, _: Options) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    features, labels = load_svmlight_file(path)
    check_cells(*features.shape)
    names = ["label", *(f"x{j + 1}" for j in range(features.shape[1]))]
    return Sheet(pa.table([labels, *features.toarray().T], names).columns, np.arange(len(labels)) + 1, names)


READERS = {
    **dict.fromkeys(["csv", "tsv", "txt", "data", "tab"], _delimited),
    **dict.fromkeys(["excel", "xlsx", "xlsm", "xlsb", "xls", "ods"], _workbook),
    **{"parquet": _parquet, "pq": _parquet, "arff": _arff, "libsvm": _libsvm, "svm": _libsvm},
}
