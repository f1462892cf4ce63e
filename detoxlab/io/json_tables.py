"""Tables that are JSON objects: one a line, or all in one array."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from detoxlab.errors import UserError
from detoxlab.io.delimited import ROW
from detoxlab.io.files import open_text

# The type of a column whose rows hold different kinds of value. It is an error only if it is used.
MIXED = pl.Struct({"__mixed": pl.String})

# pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def read_json(path: Path) -> pl.DataFrame:
    numbers, lines = [], []
    kinds: dict[str, dict[str, int]] = defaultdict(dict)
    for number, record in _records(path):
        if not isinstance(record, dict):
            raise UserError(
                f"{path}, line {number}: not a JSON object. JSON Lines has one object a line."
            )
        for name, value in record.items():
            if _is_chat(value):
                record[name] = value = json.dumps(value)
            for kind in _kinds(value):
                kinds[name].setdefault(kind, number)
        numbers.append(number)
        lines.append(json.dumps(record))
    if not any(kinds.values()):
        return pl.DataFrame()
    frame = pl.read_ndjson("\n".join(lines).encode(), infer_schema_length=None)
    mixed = {
        name: pl.lit(" and ".join(f"{kind} (row {row})" for kind, row in seen.items()))
        for name, seen in kinds.items()
        if len(seen) > 1
    }
    return frame.with_columns(
        pl.Series(ROW, numbers),
        *(pl.struct(what.alias("__mixed")).alias(name) for name, what in mixed.items()),
    )


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    with open_text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        for place, (number, line) in enumerate(lines):
            if not place and line.lstrip().startswith("["):
                try:
                    records = _DECODER.decode("\n" * (number - 1) + line + file.read())
                except (ValueError, RecursionError) as error:
                    raise UserError(f"{path} is not a JSON array of objects: {error}.") from error
                if not all(isinstance(record, dict) for record in records):
                    raise UserError(f'{path} must be an array of objects, as [{{"text": "hi"}}].')
                yield from enumerate(records, 1)
                return
            try:
                record = _DECODER.decode(line)
            except ValueError, RecursionError:
                record = None
            yield number, record


def _is_chat(value: object) -> bool:
    """A chat is kept as text, as a CSV file holds it: its messages' fields need not be alike."""
    return isinstance(value, list) and any(isinstance(one, dict) and "role" in one for one in value)


def _kinds(value: object) -> set[str]:
    if isinstance(value, list):
        return {f"a list of {_kind(one)}s" for one in value if one is not None}
    return set() if value is None else {f"one {_kind(value)}"}


def _kind(value: object) -> str:
    return "object" if isinstance(value, dict) else "list" if isinstance(value, list) else "value"
