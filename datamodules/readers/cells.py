"""Cells that several readers meet: queries, lists of texts, and counts."""

import ast
import json
from typing import Any

import polars as pl

from detoxlab.io.tables import Table
from detoxlab.text import normalise

HISTORY_NAMES = ("session", "history")

# Lower-case ASCII with single spaces, as most queries are.
_NORMAL = r"^[!-@\[-~]+( [!-@\[-~]+)*$"


def normalised(query: pl.Expr) -> pl.Expr:
    def each(texts: pl.Series) -> pl.Series:
        odd = (~texts.str.contains(_NORMAL)).arg_true()
        mended = pl.Series(map(normalise, texts.gather(odd)), dtype=pl.String)
        return texts.clone().scatter(odd, mended)

    return query.map_batches(each, pl.String, is_elementwise=True)


def history(table: Table) -> pl.Expr:
    """Earlier queries: a list, or in a text cell a JSON list or queries divided by `|`."""
    texts = pl.List(pl.String)
    column = table.require(HISTORY_NAMES, "session")
    if isinstance(table.frame.schema[column], pl.List):
        return pl.col(column).cast(texts).fill_null([]).list.drop_nulls()
    cell = table.text(column).str.strip_chars()
    is_json = cell.str.starts_with("[") & cell.str.ends_with("]")
    valid = cell.str.contains(r'^\[\s*("([^"\\]|\\.)*"\s*(,\s*"([^"\\]|\\.)*"\s*)*)?\]$')
    table.reject(is_json & ~valid, column, 'is not a JSON list such as ["cctv", "spy gear"].')
    listed = pl.when(is_json).then(cell).str.json_decode(texts)
    parts = cell.str.split("|").list.eval(pl.element().str.strip_chars())
    return listed.fill_null(parts.list.filter(pl.element() != ""))


def written_list(cell: str) -> list[Any] | None:
    """The list in a text cell, written as JSON or as Python prints it."""
    try:
        value = json.loads(cell)
    except ValueError:
        try:
            value = ast.literal_eval(cell.strip())
        except ValueError, SyntaxError, TypeError:
            return None
        # NumPy prints no commas, and Python would join its texts into one.
        if repr(value) != cell.strip():
            return None
    return value if isinstance(value, list) else None


def counts(table: Table, column: str) -> pl.Expr:
    """Whole numbers. Being whole, 10,400 and 10.400 can only have their thousands marked."""
    cell = table.text(column).str.strip_chars()
    grouped = cell.str.contains(r"^[1-9]\d{0,2}([,.'\s]\d{3})+$")
    digits = pl.when(grouped).then(cell.str.replace_all(r"\D", "")).otherwise(cell)
    digits = digits.str.replace(r"[.,]0+$", "")
    table.reject(~digits.str.contains(r"^[0-9]{1,12}$"), column, "is not a count, such as 40.")
    return digits.cast(pl.Int64)
