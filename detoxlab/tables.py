"""The one path by which tables are read: CSV, TSV, JSON Lines and Parquet, gzipped or not."""

import csv
import glob
import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from detoxlab.errors import UserError
from detoxlab.settings import MAX_TEXT_CHARACTERS, RULES

ROW = "__row"
ROWS_PER_PART = 1_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet")

Paths = str | Path | Sequence[str | Path]

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 50


def find_files(paths: Paths) -> list[Path]:
    """The files that a name, a folder, a pattern or a list of these stands for."""
    files: list[Path] = []
    for name in paths if isinstance(paths, list | tuple) else [paths]:
        path = Path(str(name)).expanduser()
        if path.is_dir():
            found = [p for p in path.iterdir() if suffix(p) in TABLE_SUFFIXES and not _is_note(p)]
        else:
            found = [path] if path.exists() else [Path(p) for p in glob.glob(str(path))]
        if not found:
            raise UserError(
                f"No data file at {path}. Check the path; it is read from {Path.cwd()}."
            )
        files += sorted(file.absolute() for file in found)
    return list(dict.fromkeys(files))


def _is_note(path: Path) -> bool:
    return path.name.startswith(".") or "readme" in path.name.lower()


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file: {error}") from error


def key(name: str) -> str:
    """A column name without the case, spacing and punctuation in which people differ."""
    return re.sub(r"[\W_]+", "", name).lower()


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
                return name if name in matches else matches[0]
            if matches:
                raise UserError(f"{self.path} has several columns named {name}: {matches}.")
        return None

    def require(self, names: Sequence[str], what: str, setting: str | None = None) -> str:
        if (column := self.find(names)) is None:
            present = ", ".join(c[:30] for c in self.frame.columns if c != ROW) or "none"
            fix = f"Name the column with {setting}=NAME." if setting else "Add or rename a column."
            raise UserError(
                f"{self.path} has no {what} column (looked for {', '.join(map(str, names))}). "
                f"Its columns are: {present}. {fix}"
            )
        return column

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

    def inside(self, column: str) -> "Table":
        """The fields of a column of objects, as a table."""
        return Table(self.path, self.frame.select(ROW, pl.col(column).struct.unnest()))

    def reject(self, bad: pl.Expr | pl.Series, column: str, problem: str) -> None:
        """Raise for the first row where `bad` holds, naming the file, row, column and value."""
        rows = self.frame.filter(bad)
        if len(rows):
            value = str(rows[column][0])[:80]
            raise UserError(
                f"{self.path}, row {rows[ROW][0]}, column {column}: {value!r} {problem}"
            )

    def numbers(self, column: str, words: dict[str, float] | None = None) -> pl.Series:
        """The column as floats, null where empty. `words` gives values for lower-case spellings."""
        cells = (
            self.frame.select(self.text(column)).to_series().str.strip_chars().str.to_lowercase()
        )
        spelled = cells.replace({word: str(value) for word, value in (words or {}).items()})
        values = spelled.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
        missing = cells.is_in(["", "null", "nan", "na", "n/a", "none"])
        choices = f" or one of {', '.join(words)}" if words else ""
        self.reject(values.is_null() & ~missing, column, f"is not a number{choices}.")
        return values


def read_table(path: Path, known: Iterable[str], literal_tsv: bool = False) -> Table:
    """Read a table whose header has some of the `known` names. Cells of text files stay text.

    With `literal_tsv`, a quote in a tab-separated file is an ordinary character, as in raw logs.
    """
    return Table(path, pl.concat(part.frame for part in read_parts(path, known, literal_tsv)))


def read_parts(path: Path, known: Iterable[str], literal_tsv: bool = False) -> Iterator[Table]:
    """The same, a million rows at a time."""
    empty = True
    try:
        if suffix(path) == ".parquet":
            rows = pl.scan_parquet(path, glob=False).with_row_index(ROW, 1)
        elif suffix(path) in (".jsonl", ".ndjson", ".json"):
            rows = _read_json_lines(path).lazy()
        else:
            rows = _scan_delimited(path, {key(str(name)) for name in known}, literal_tsv)
        filled = [
            pl.col(name).str.strip_chars() != ""
            if kind == pl.String
            else pl.col(name).is_not_null()
            for name, kind in rows.collect_schema().items()
            if name != ROW
        ]
        if filled:
            for part in rows.filter(pl.any_horizontal(filled)).collect_batches(
                chunk_size=ROWS_PER_PART
            ):
                if len(part):
                    empty = False
                    yield Table(path, part)
    except pl.exceptions.PolarsError as error:
        reason = str(error).strip().splitlines()[0][:200]
        raise UserError(
            f"Cannot read {path} as a table: {reason}. It must be UTF-8, and a cell that holds "
            f"the separator, a quote or a line break must be in double quotes."
        ) from error
    if empty:
        raise UserError(f"{path} has no rows of data.")


def read_lines(path: Path) -> list[str]:
    """The non-empty lines of a text file, with their spaces kept."""
    with open_text(path) as file:
        lines = [line.removesuffix("\n") for line in file if line.strip()]
    for number, line in enumerate(lines, 1):
        RULES["text"](f"Text {number} of {path}", line)
    if not lines:
        raise UserError(f"{path} has no lines of text.")
    return lines


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its line number."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise UserError(
                    f"{path}, line {number}: not a JSON object. JSON Lines has one object a line."
                )
            yield number, record


def _read_json_lines(path: Path) -> pl.DataFrame:
    with open_text(path) as file:
        lines = [(number, line) for number, line in enumerate(file, 1) if line.strip()]
    if not lines:
        return pl.DataFrame()
    try:
        frame = pl.read_ndjson(
            "".join(line for _, line in lines).encode(), infer_schema_length=None
        )
    except pl.exceptions.PolarsError:
        list(_json_records(path))  # names the faulty line, which the table engine does not
        raise
    return frame.with_columns(pl.Series(ROW, [number for number, _ in lines]))


def _scan_delimited(path: Path, known: set[str], literal_tsv: bool) -> pl.LazyFrame:
    with open_text(path) as file:
        head = list(islice(file, _HEADER_WITHIN))
        line_end = "\r" if getattr(file, "newlines", None) == "\r" else "\n"
    candidates = [
        (len(known & set(map(key, cells))), -number, len(cells), separator)
        for number, line in enumerate(head)
        if line.strip()
        for separator in _SEPARATORS
        for cells in csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True)
    ]
    if not candidates:
        return pl.LazyFrame()
    _, above, width, separator = max(candidates)
    if width == 1:
        separator = "\t" if suffix(path) != ".csv" else ","
    literal = literal_tsv and separator == "\t" and '"' not in head[-above]
    frame = pl.scan_csv(
        path,
        separator=separator,
        quote_char=None if literal else '"',
        eol_char=line_end,
        skip_lines=-above,
        infer_schema=False,
        glob=False,
    )
    _, *later = frame.collect_schema()
    if later and all(name.startswith(" ") for name in later):
        # As the header shows, a space follows each separator, and is no part of the cell.
        frame = frame.with_columns(pl.nth(range(1, len(later) + 1)).str.strip_prefix(" "))
    if literal:
        # A spreadsheet wraps a cell that has quotes in quotes, and doubles those inside.
        cell = pl.all()
        wrapped = cell.str.contains(r'^"[^"]*(""[^"]*)+"$')
        bare = cell.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
        frame = frame.with_columns(pl.when(wrapped).then(bare).otherwise(cell).name.keep())
    return frame.with_row_index(ROW, 2 - above)
