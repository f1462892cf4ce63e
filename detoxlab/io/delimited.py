"""Tables that are rows of cells under a header: CSV, TSV and workbooks. Cells stay text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from detoxlab.errors import UserError
from detoxlab.io.files import open_bytes, open_text, suffix

ROW = "__row"
HEADER_WITHIN = 50

_SEPARATORS = "\t,;|"
_ROWS_AT_ONCE = 100_000
_QUOTED_PART = re.compile(r'"[^"]+"[^"]')
_HOW_TO_QUOTE = (
    "A cell that starts with a quote, or holds the separator or a line break, must be in double "
    "quotes, with those inside it doubled."
)

type Rows = Iterator[tuple[int, list[str]]]


def key(name: str) -> str:
    """A column name without the case, spacing and punctuation in which people differ."""
    return re.sub(r"[\W_]+", "", name).lower()


def read_delimited(path: Path, known: set[str], literal_tsv: bool) -> Iterator[pl.DataFrame]:
    """`known` are the keys of the names that the header may have."""
    with open_text(path) as file:
        head = list(islice(file, HEADER_WITHIN))
    candidates = [
        (len(known & set(map(key, cells))), -number, len(cells), separator, cells)
        for number, line in enumerate(head)
        if line.strip()
        for separator in _SEPARATORS
        for cells in csv.reader([line[:20_000]], delimiter=separator)
    ]
    if not candidates:
        return
    _, above, width, separator, header = max(candidates)
    if width == 1:
        separator = "\t" if suffix(path) != ".csv" else ","
    literal = separator == "\t" and '"' not in head[-above]
    literal = literal and (literal_tsv or _never_quoted(path, -above, width))
    # Where the header has a space after each separator, that space is no part of a cell.
    spaced = width > 1 and all(name.startswith(" ") for name in header[1:])
    for frame in _frames(path, -above, separator, literal, spaced):
        yield _unwrapped(frame) if literal else frame


def read_workbook(path: Path, known: set[str]) -> Iterator[pl.DataFrame]:
    """The one sheet that has a known header."""
    import fastexcel

    with open_bytes(path) as file:
        content = file.read()
    try:
        book = fastexcel.read_excel(content)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        raise UserError(f"Cannot read {path} as a workbook. Save it again, or as CSV.") from error
    headers = {
        name: max(
            (len(known & set(map(key, filter(None, cells)))), -number)
            for number, cells in enumerate(sheet.head(HEADER_WITHIN).iter_rows())
        )
        for name, sheet in sheets.items()
        if not sheet.is_empty()
    }
    fitting = [name for name, (matches, _) in headers.items() if matches] or list(headers)[:1]
    if len(fitting) > 1:
        raise UserError(f"{path} has a table on each of the sheets {fitting}. Save one alone.")
    for name in fitting:
        rows = enumerate(map(list, sheets[name].fill_null("").iter_rows()), 1)
        _, header = next(islice(rows, -headers[name][1], None))
        yield _frame(path, _distinct(header), rows)


def _never_quoted(path: Path, above: int, width: int) -> bool:
    """Whether each line of a tab-separated file is a whole row, and some cell only starts with a
    quoted phrase, which no program that quotes cells would write."""
    stray = False
    with open_text(path) as file:
        for line in filter(str.strip, islice(file, above + 1, None)):
            cells = line.removesuffix("\n").split("\t")
            if len(cells) != width:
                return False
            stray |= any(map(_QUOTED_PART.match, cells))
    return stray


def _frames(
    path: Path, above: int, separator: str, literal: bool, spaced: bool
) -> Iterator[pl.DataFrame]:
    """The rows below the header, numbered as a spreadsheet would."""

    def rows(lines: Iterable[str], first: int) -> Rows:
        quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
        reader = csv.reader(
            lines, delimiter=separator, quoting=quoting, skipinitialspace=spaced, strict=True
        )
        number, read = first - 1, 0
        try:
            for number, cells in enumerate(reader, first):
                if reader.line_num > read + 1 and _swallows_rows(cells, separator):
                    raise UserError(
                        f"{path}, row {number}: a quote joins the rows below to this one. "
                        f"{_HOW_TO_QUOTE}"
                    )
                read = reader.line_num
                yield number, cells
        except csv.Error as error:
            raise UserError(
                f"Cannot read {path} as a table: row {number + 1}: {error}. {_HOW_TO_QUOTE}"
            ) from error

    csv.field_size_limit(2**31 - 1)
    with open_text(path, newline="") as file:
        number, header = next(rows(islice(file, above, None), above + 1))
        names = _distinct(header)
        while lines := list(islice(file, _ROWS_AT_ONCE)):
            frame = None if spaced else _regular(lines, names, number + 1, separator, literal)
            if frame is None:
                some = islice(rows(chain(lines, file), number + 1), _ROWS_AT_ONCE)
                frame = _frame(path, names, some)
            number += len(frame)
            yield frame


def _regular(
    lines: list[str], names: list[str], first: int, separator: str, literal: bool
) -> pl.DataFrame | None:
    """The rows, if each is one well-formed line. Polars reads those several times as fast as the
    csv module, but guesses at the others, and cannot say which row is at fault."""
    # A row to throw away, lest polars take how the first starts for a byte-order mark.
    text = separator.join("x" * len(names)) + "\n" + "".join(lines)
    cell = rf'("([^"\r\n]|"")*"|[^"\r\n{separator}]*)'
    row = r"[^\r\n]*" if literal else f"{cell}([{separator}]{cell})*"
    if not pl.Series([text]).str.contains(rf"^({row}\r?\n)*{row}$").item():
        return None
    try:
        frame = pl.read_csv(
            text.encode(),
            separator=separator,
            quote_char=None if literal else '"',
            schema=dict.fromkeys(names, pl.String),
            has_header=False,
        )
    except pl.exceptions.PolarsError:
        return None
    numbers = pl.int_range(first - 1, first - 1 + len(frame)).alias(ROW)
    return frame.select(numbers, pl.all().replace("", None))[1:]


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell has just the separators of the rows that its lines would be. Prose has
    commas, so there each line must also end as a row of data does, in a number with no space
    before it."""
    for cell in cells:
        *lines, _ = cell.splitlines() or [""]
        whole = len(lines) * (len(cells) - 1) == cell.count(separator) > 0
        ending = re.compile(rf"{re.escape(separator)}-?\d[\d.: T-]*$")
        if whole and (separator == "\t" or all(map(ending.search, lines))):
            return True
    return False


def _frame(path: Path, names: list[str], rows: Rows) -> pl.DataFrame:
    # One flat list: the garbage collector would spend most of the time on a list for each row.
    width, numbers, flat = len(names), [], []
    for number, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise UserError(
                    f"Cannot read {path} as a table: row {number} has {len(cells)} cells, "
                    f"and the header {width}. {_HOW_TO_QUOTE}"
                )
            cells = (cells + [""] * width)[:width]
        numbers.append(number)
        flat += cells
    columns = [pl.Series(name, flat[i::width], pl.String) for i, name in enumerate(names)]
    return pl.DataFrame(columns).select(pl.Series(ROW, numbers), pl.all().replace("", None))


def _distinct(header: Iterable[str]) -> list[str]:
    """Repeated names get trailing spaces, so that asking for one of them finds both."""
    names = list(header)
    return [name + " " * (i + 1) * (names.count(name) > 1) for i, name in enumerate(names)]


def _unwrapped(frame: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet wraps a cell that has quotes in quotes, and doubles those inside."""
    cell = pl.exclude(ROW)
    wrapped = cell.str.contains(r'^"[^"]*(""[^"]*)+"$')
    bare = cell.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
    return frame.with_columns(pl.when(wrapped).then(bare).otherwise(cell).name.keep())
