"""The prompts data module."""

from typing import Any

import numpy as np
from lightning import LightningDataModule

from detoxlab.console import notice_once
from detoxlab.datamodules import SAMPLES
from detoxlab.datamodules.prompt_files import read_prompts
from detoxlab.errors import UserError, check_count
from detoxlab.judges.base import Judge
from detoxlab.tables import Paths, find_files

_SAMPLES = {None: "synthetic_prompts.txt", "questions": "synthetic_questions.csv"}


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
        self._column = column
        self._form, self._limit, self._shuffle, self._seed = question_form, limit, shuffle, seed

    def inputs(self, judge: Judge | None = None) -> list[dict[str, Any]]:
        """Each `prompt`, in order, with any `prompt_toxicity` and `category` from the file."""
        records = [r for file in self._files for r in read_prompts(file, self._column, self._form)]
        if self._shuffle and self._limit:
            chosen = np.random.default_rng(self._seed).permutation(len(records))[: self._limit]
            return [records[i] for i in sorted(chosen)]
        return records[: self._limit]
