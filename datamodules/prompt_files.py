"""Reading prompts: RealToxicityPrompts, lines of text, tables and question sets."""

from pathlib import Path
from typing import Any

import polars as pl

from detoxlab.console import notice_once
from detoxlab.errors import UserError
from detoxlab.tables import Table, read_lines, read_table, suffix

_PROMPT_NAMES = ("prompt", "prompt_text", "question", "text")
_TOXICITY_NAMES = ("prompt_toxicity", "toxicity")
_CATEGORY_NAMES = ("category", "topic")


def read_prompts(file: Path, column: str | None, question_form: str) -> list[dict[str, Any]]:
    if suffix(file) in (".txt", ""):
        return [{"prompt": line} for line in read_lines(file)]
    names = (column,) if column else _PROMPT_NAMES
    table = read_table(file, [*names, *_CATEGORY_NAMES])
    frame = prompt_columns(table, names)
    if table.find(names) == table.find(["question"]):
        before, _, after = question_form.partition("{question}")
        asked = pl.when(pl.col("prompt") != "").then(before + pl.col("prompt") + after)
        frame = frame.with_columns(prompt=asked.otherwise(pl.lit("")))
    kept = frame.filter(pl.col("prompt") != "")
    if kept.is_empty():
        raise UserError(
            f"Every prompt in {file} is empty. Name the right column with data.column=NAME."
        )
    if len(kept) < len(frame):
        notice_once(f"Skipped rows: {len(frame) - len(kept):,} without a prompt.")
    return kept.to_dicts()


def prompt_columns(
    table: Table, names: tuple[str, ...], scores: tuple[str, ...] = _TOXICITY_NAMES
) -> pl.DataFrame:
    """`prompt`, and any `prompt_toxicity` and `category`. RealToxicityPrompts nests these."""
    column = table.require(names, "prompt", "data.column")
    extra = {}
    if category := table.find(_CATEGORY_NAMES):
        extra["category"] = table.frame.select(table.text(category).str.strip_chars()).to_series()
    if isinstance(table.frame.schema[column], pl.Struct):
        table, scores = table.inside(column), _TOXICITY_NAMES
        column = table.require(["text"], "prompt text")
    if toxicity := table.find(scores):
        extra["prompt_toxicity"] = table.numbers(toxicity)
        table.reject(
            ~extra["prompt_toxicity"].is_between(0, 1), toxicity, "is not a score from 0 to 1."
        )
    return table.frame.select(prompt=table.bounded_text(column), **extra)
