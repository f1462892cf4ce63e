"""Reading a log's times, however they are spelled, and never guessing between day and month."""

import polars as pl

from detoxlab.errors import UserError
from detoxlab.tables import Table

_CLOCKS = (
    " %H:%M:%S%.f",
    " %H:%M",
    " %I:%M:%S %p",
    " %I:%M %p",
    " %H:%M:%S%.f%#z",
    " %H:%M%#z",
    "",
)
_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%b-%Y")
_NUMERIC_DATE = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b"
_SPREADSHEET_DAYS_TO_1970 = 25569
_UNIT = pl.Datetime("us")


def read_times(table: Table, column: str, time_format: str | None) -> pl.Series:
    """Times without a zone (UTC where the file gives one); null for empty cells."""
    if table.frame.schema[column].is_temporal():
        return table.frame[column].cast(_UNIT)
    cells = table.frame.select(table.text(column).str.strip_chars().replace("", None)).to_series()
    if time_format:
        times = _parse(cells, [time_format])
    elif (numbers := cells.cast(pl.Float64, strict=False)).null_count() == cells.null_count():
        times = _counted(numbers)
    else:
        times = _spelled(table, column, cells)
    table.reject(
        times.is_null() & cells.is_not_null(),
        column,
        "is not a known form of time. Give it, as in data.time_format=\"'%d/%m/%Y %H:%M'\".",
    )
    return times


def _counted(numbers: pl.Series) -> pl.Series:
    """Unix time in any unit, or a spreadsheet's days: only one gives a year from 1990 to 2096."""
    seconds = pl.repeat(None, len(numbers), dtype=pl.Float64, eager=True)
    days = ((numbers - _SPREADSHEET_DAYS_TO_1970) * 86400).round()
    for reading in (numbers, numbers / 1e3, numbers / 1e6, numbers / 1e9, days):
        seconds = reading.zip_with(reading.is_between(6.3e8, 4e9).fill_null(False), seconds)
    return (seconds * 1e6).cast(pl.Int64).cast(_UNIT)


def _spelled(table: Table, column: str, cells: pl.Series) -> pl.Series:
    numeric = cells.str.contains(_NUMERIC_DATE)
    if not numeric.any():
        return _parse_iso_first(cells)
    cells = cells.str.replace(r"^(\d{1,2}[/.-]\d{1,2}[/.-])([0-6]\d)\b", "${1}20${2}")
    day_first, month_first = (
        _parse_iso_first(cells.str.replace(_NUMERIC_DATE, order))
        for order in ("${3}-${2}-${1}", "${3}-${1}-${2}")
    )
    if day_first.null_count() == month_first.null_count() and not day_first.equals(month_first):
        table.reject(
            (day_first != month_first).fill_null(False),
            column,
            "could be day first or month first. Say which, as in "
            "data.time_format=\"'%d/%m/%Y %H:%M:%S'\".",
        )
    return min(day_first, month_first, key=pl.Series.null_count)


def _parse_iso_first(cells: pl.Series) -> pl.Series:
    cells = cells.str.replace(r"(\d)T(\d)", "${1} ${2}").str.strip_suffix(" UTC")
    return _parse(cells, [date + clock for date in _PLAIN_DATES for clock in _CLOCKS])


def _parse(cells: pl.Series, formats: list[str]) -> pl.Series:
    times = pl.repeat(None, len(cells), dtype=_UNIT, eager=True)
    for form in formats:
        try:
            parsed = cells.str.to_datetime(form, time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            raise UserError(f"data.time_format '{form}' is not a valid form: {error}") from error
        times = times.fill_null(parsed.cast(_UNIT))
        cells = cells.set(times.is_not_null(), None)
        if cells.null_count() == len(cells):
            break
    return times
