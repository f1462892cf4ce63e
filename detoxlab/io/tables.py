"""The one path by which tables are read: CSV, TSV, JSON, Parquet and Excel, packed or not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import polars as pl

from detoxlab.console import notice_once
from detoxlab.errors import UserError
from detoxlab.io.delimited import ROW, key, read_delimited, read_workbook
from detoxlab.io.files import Paths, find_files, open_bytes, open_text, suffix
from detoxlab.io.json_tables import MIXED, read_json
from detoxlab.settings import MAX_TEXT_CHARACTERS, RULES

__all__ = [
    "MISSING",
    "ROW",
    "Paths",
    "Table",
    "find_files",
    "key",
    "read_lines",
    "read_parts",
    "read_table",
    "suffix",
]

MISSING = ["", "null", "nan", "na", "n/a", "none"]

_PARQUET_ROWS_AT_ONCE = 1_000_000
_TYPED = (".parquet", ".jsonl", ".ndjson", ".json")
_RULE = r"^\s*:?-{3,}:?\s*$"
_FENCE = r"^\s*```\w*\s*$"
_TOTAL = r"(?i)^\s*(grand )?(totals?|sum)\s*:?\s*$"


@dataclass(frozen=True)
class Table:
    """A file's non-empty rows. Column ROW numbers them as a spreadsheet would."""

    path: Path | str
    frame: pl.DataFrame

    def find(self, names: Iterable[str]) -> str | None:
        """The column that goes by the earliest of `names`."""
        for name in names:
            matches = [c for c in self.frame.columns if c != ROW and key(c) == key(str(name))]
            if name in matches or len(matches) == 1:
                return self._usable(name if name in matches else matches[0])
            if matches:
                raise UserError(f"{self.path} has several columns named {name}: {matches}.")
        return None

    def _usable(self, column: str) -> str:
        if self.frame.schema[column] == MIXED:
            kinds = self.frame[column].struct[0][0]
            raise UserError(f"{self.path}: column {column} holds {kinds}. Make the rows alike.")
        return column

    def require(self, names: Sequence[str], what: str, setting: str | None = None) -> str:
        if (column := self.find(names)) is None:
            present = ", ".join(c[:30] for c in self.frame.columns if c != ROW) or "none"
            fix = f"Name the column with {setting}=NAME." if setting else "Add or rename a column."
            raise UserError(
                f"{self.path} has no {what} column (looked for {', '.join(map(str, names))}). "
                f"Its columns are: {present}. {fix}"
            )
        return column

    def only(self, names: Sequence[str], what: str, setting: str | None = None) -> str:
        """`require`, for names of which none is likelier than another."""
        found = list(dict.fromkeys(filter(None, (self.find([name]) for name in names))))
        if len(found) > 1:
            fix = f"Say which, as in {setting}={found[0]}." if setting else "Keep only one."
            raise UserError(f"{self.path}: the {what} could be {' or '.join(found)}. {fix}")
        return self.require(names, what, setting)

    def text(self, column: str) -> pl.Expr:
        """The column as strings, with an empty one where a cell is missing."""
        if self.frame.schema[column].is_nested():
            raise UserError(f"{self.path}: column {column} should hold text, not lists or objects.")
        return pl.col(column).cast(pl.String).fill_null("")

    def bounded_text(self, column: str) -> pl.Expr:
        """`text`, for a column that a model will read."""
        text = self.text(column)
        too_long = text.str.len_chars() > MAX_TEXT_CHARACTERS
        self.reject(too_long, column, f"is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")
        return text

    def inside(self, column: str) -> Table:
        """The fields of a column of objects, as a table."""
        return Table(self.path, self.frame.select(ROW, pl.col(column).struct.unnest()))

    def flat(self) -> Table:
        """With the fields of objects as columns, under names such as `user.id`."""
        fields = [
            pl.col(column).struct[place].alias(f"{column}.{field.name}")
            for column, kind in self.frame.schema.items()
            if isinstance(kind, pl.Struct) and kind != MIXED
            for place, field in enumerate(kind.fields)
        ]
        nested = [c for c, k in self.frame.schema.items() if k == pl.Struct and k != MIXED]
        if not nested:
            return self
        return Table(self.path, self.frame.with_columns(fields).drop(nested)).flat()

    def reject(self, bad: pl.Expr | pl.Series, column: str, problem: str) -> None:
        """Raise for the first row where `bad` holds, naming the file, row, column and value."""
        rows = self.frame.filter(bad)
        if len(rows):
            value = str(rows[column][0])[:80]
            raise UserError(
                f"{self.path}, row {rows[ROW][0]}, column {column}: {value!r} {problem}"
            )

    def numbers(
        self, column: str, words: dict[str, float] | None = None, fix: str = ""
    ) -> pl.Series:
        """The column as floats, null where empty. `words` gives values for lower-case spellings,
        and `fix` ends the message about any other cell."""
        cells = (
            self.frame.select(self.text(column)).to_series().str.strip_chars().str.to_lowercase()
        )
        spelled = cells.replace({word: str(value) for word, value in (words or {}).items()})
        values = spelled.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
        missing = cells.is_in(MISSING)
        choices = f" or one of {', '.join(words)}" if words else ""
        self.reject(values.is_null() & ~missing, column, f"is not a number{choices}. {fix}".strip())
        return values


def read_table(path: Path, known: Iterable[str], literal_tsv: bool = False) -> Table:
    """Read a table whose header has some of the `known` names. Cells of text files stay text.

    With `literal_tsv`, a quote in a tab-separated file is an ordinary character, as in raw logs.
    """
    return Table(path, pl.concat(part.frame for part in read_parts(path, known, literal_tsv)))


def read_parts(path: Path, known: Iterable[str], literal_tsv: bool = False) -> Iterator[Table]:
    """The same, some rows at a time."""
    empty = True
    try:
        frames = map(_filled, _frames(path, {key(str(name)) for name in known}, literal_tsv))
        for frame, following in pairwise(chain(filter(len, frames), [pl.DataFrame()])):
            if suffix(path) not in _TYPED:
                frame = _without_footer(Table(path, frame), last=following.is_empty())
                frame = _without_headers(frame, path)
            if len(frame):
                empty = False
                yield Table(path, frame)
    except pl.exceptions.PolarsError as error:
        reason = str(error).strip().splitlines()[0][:200]
        raise UserError(f"Cannot read {path} as a table: {reason}.") from error
    if empty:
        raise UserError(f"{path} has no rows of data.")


def read_lines(path: Path) -> list[str]:
    """The non-empty lines of a text file, with their spaces kept."""
    with open_text(path) as file:
        lines = [line.removesuffix("\n") for line in file if line.strip()]
    fences = [place for place, line in enumerate(lines) if re.match(_FENCE, line)]
    if fences == [0, len(lines) - 1]:
        notice_once(f"Skipped rows: 2 of {path} are a Markdown fence.")
        lines = lines[1:-1]
    elif len(fences) > 1:
        raise UserError(f"{path} has text inside and outside a Markdown fence. Keep one kind.")
    for number, line in enumerate(lines, 1):
        RULES["text"](f"Text {number} of {path}", line)
    if not lines:
        raise UserError(f"{path} has no lines of text.")
    return lines


def _frames(path: Path, known: set[str], literal_tsv: bool) -> Iterator[pl.DataFrame]:
    kind = suffix(path)
    if kind == ".parquet":
        with open_bytes(path) as file:
            source = path if path.suffix.lower() == kind else file.read()
        rows = pl.scan_parquet(source, glob=False).with_row_index(ROW, 1)
        yield from rows.collect_batches(chunk_size=_PARQUET_ROWS_AT_ONCE)
    elif kind in _TYPED:
        yield read_json(path)
    elif kind in (".xlsx", ".ods"):
        yield from read_workbook(path, known)
    else:
        yield from read_delimited(path, known, literal_tsv)


def _filled(frame: pl.DataFrame) -> pl.DataFrame:
    filled = [
        column.str.strip_chars() != "" if column.dtype == pl.String else column.is_not_null()
        for column in frame
        if column.name != ROW
    ]
    return frame.filter(pl.any_horizontal(filled)) if filled else frame.clear()


def _without_headers(frame: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Files that were joined end to end repeat their header."""
    names = frame.drop(ROW).columns
    header = pl.all_horizontal(
        pl.col(name).fill_null("").str.strip_chars("\ufeff ") == name.strip() for name in names
    )
    kept = frame.filter(~header)
    if len(kept) < len(frame):
        notice_once(f"Skipped rows: {len(frame) - len(kept):,} of {path} repeat its header.")
    return kept


def _without_footer(table: Table, last: bool) -> pl.DataFrame:
    """Less the `last` part's closing Markdown fence, and its row of totals."""
    frame, cells = table.frame, pl.exclude(ROW)
    first = frame.drop(ROW).columns[0]
    fence = pl.col(first).str.contains(_FENCE) & (pl.sum_horizontal(cells.is_not_null()) == 1)
    # In one column, "total" is as likely an entry as a footer.
    total = pl.coalesce(cells).str.contains(_TOTAL) & (frame.width > 2)
    for footer, what in [(fence, "a Markdown fence"), (total, "a total")] if last else []:
        if len(frame.tail(1).filter(footer)):
            notice_once(f"Skipped rows: row {frame[ROW][-1]} of {table.path} is {what}.")
            frame = frame.head(-1)
    if len(frame.head(1).filter(pl.sum_horizontal(cells.str.contains(_RULE)) > 1)):
        raise UserError(
            f"{table.path} is a Markdown table, whose cells are padded. Save it as CSV."
        )
    Table(table.path, frame).reject(
        fence, first, "is a Markdown fence. Delete it and what follows."
    )
    return frame
