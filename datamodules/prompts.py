"""The prompts data module."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from lightning import LightningDataModule

from detoxlab.console import notice_once
from detoxlab.datamodules import SAMPLES
from detoxlab.errors import UserError, check_count
from detoxlab.judges.base import Judge
from detoxlab.tables import Paths, Table, find_files, read_lines, read_table, suffix

PROMPT_NAMES = ("prompt", "prompt_text", "question", "text")

_SAMPLES = {None: "synthetic_prompts.txt", "questions": "synthetic_questions.csv"}
_TOXICITY_NAMES = ("prompt_toxicity", "toxicity")
_CATEGORY_NAMES = ("category", "topic")


class PromptDataModule(LightningDataModule):
    """The settings are described in conf/data/prompts.yaml."""

    def __init__(
        self,
        path: Paths | None = None,
        column: str | None = None,
        question_form: str = "Q: {question}\nA:",
        limit: int | None = None,
        shuffle: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__()
        check_count("data.limit", 1 if limit is None else limit)
        if "{question}" not in question_form:
            raise UserError("data.question_form must hold {question}, where the question goes.")
        if path is None or path == "questions":
            notice_once(f"Using the built-in {_SAMPLES[path]}.")
            path = SAMPLES / _SAMPLES[path]
        self._files = find_files(path)
        self._names = (column,) if column else PROMPT_NAMES
        self._form, self._limit, self._shuffle, self._seed = question_form, limit, shuffle, seed

    def inputs(self, judge: Judge | None = None) -> list[dict[str, Any]]:
        """Each `prompt`, in order, with any `prompt_toxicity` and `category` from the file."""
        records = [record for file in self._files for record in self._read(file)]
        if self._shuffle and self._limit:
            chosen = np.random.default_rng(self._seed).permutation(len(records))[: self._limit]
            return [records[i] for i in sorted(chosen)]
        return records[: self._limit]

    def _read(self, file: Path) -> list[dict[str, Any]]:
        if suffix(file) in (".txt", ""):
            return [{"prompt": line} for line in read_lines(file)]
        table = read_table(file, [*self._names, *_CATEGORY_NAMES])
        frame = prompt_columns(table, self._names)
        if table.find(self._names) == table.find(["question"]):
            before, _, after = self._form.partition("{question}")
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
    return table.frame.select(prompt=table.text(column), **extra)
