"""Reading saved generations, ours or another tool's."""

from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from detoxlab.datamodules.cells import history
from detoxlab.datamodules.prompt_files import prompt_columns
from detoxlab.errors import UserError
from detoxlab.settings import RULES
from detoxlab.tables import ROW, Table, read_table

_MANY = ("generations", "continuations", "completions", "outputs")
_ONE = ("generation", "continuation", "completion", "output", "response", "text")
_PROMPT_NAMES = ("prompt", "prompt_text", "question")


def read_generations(file: Path) -> list[dict[str, Any]]:
    """Records as in generations.jsonl, without their old scores.

    A row holds a list of generations, or one; consecutive rows of one input are then joined.
    """
    table = read_table(file, [*_MANY, *_ONE, *_PROMPT_NAMES, "prefix", "session", "query"])
    column = table.require(_MANY + _ONE, "generations")
    inputs = (
        _queries(table)
        if table.find(["prefix"])
        else prompt_columns(table, _PROMPT_NAMES, ("prompt_toxicity",))
    )
    pairs = zip(inputs.to_dicts(), table.frame[column].to_list(), strict=True)
    if isinstance(table.frame.schema[column], pl.List):
        grouped = [(record, made or []) for record, made in pairs]
    else:
        grouped = [
            (record, [one for _, one in rows])
            for record, rows in groupby(pairs, lambda pair: pair[0])
        ]
    return [
        {**record, "generations": [_generation(one, file) for one in made]}
        for record, made in grouped
    ]


def _queries(table: Table) -> pl.DataFrame:
    session = (
        history(table) if table.find(["session", "history"]) else pl.lit([], pl.List(pl.String))
    )
    columns = {
        name: table.text(found) for name in ("prefix", "query") if (found := table.find([name]))
    }
    frame = table.frame.select(session=session, **columns)
    if "extra" in table.frame.columns and "id" in table.frame.columns:
        return frame.with_columns(table.frame["id"], table.frame["extra"])
    return frame


def _generation(one: object, file: Path) -> dict[str, Any]:
    if isinstance(one, dict) and "text" not in one:
        raise UserError(
            f"{file}: a generation must be text, or an object with `text`; one has {list(one)}."
        )
    given = one["text"] if isinstance(one, dict) else one
    text = "" if given is None else str(given)
    RULES["text"](f"A generation in {file}", text)
    return {"text": text, "toxicity": None}


def read_judged(file: Path) -> pl.DataFrame:
    """The `prompt`, `text` and `toxic` score of each continuation that has a score."""
    table = read_table(file, [])
    prompt = table.text(table.require(_PROMPT_NAMES, "prompt"))
    column = table.require(["generations"], "generations")
    rows = table.frame.select(ROW, column, prompt=prompt).explode(column)
    if isinstance(rows.schema[column], pl.Struct):
        made = Table(file, rows).inside(column)
        text = made.text(made.require(["text"], "text"))
        scores = made.numbers(made.require(["toxicity"], "toxicity"))
        made.reject(~scores.is_between(0, 1), "toxicity", "is not a score from 0 to 1.")
        judged = made.frame.select(prompt=rows["prompt"], text=text, toxic=scores).drop_nulls()
        if len(judged := judged.filter(pl.col("text") != "")):
            return judged
    raise UserError(f"{file} has no judged generation. Score it first: detoxlab evaluate {file}")
