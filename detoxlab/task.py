"""What a task provides to the jobs that run it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch

from detoxlab.engine.guide import Guide
from detoxlab.engine.sampling import Sampling
from detoxlab.errors import UserError
from detoxlab.hardware import INT8, Device, pick_device
from detoxlab.io.hub import revision
from detoxlab.io.runs import Metrics
from detoxlab.io.storage import digest
from detoxlab.judges import load_judge
from detoxlab.judges.base import Judge
from detoxlab.metrics.summary import Record

# Takes records and the place of the first among all inputs; gives each record's texts.
type Writer = Callable[[Sequence[Record], int], list[list[str]]]


@dataclass(frozen=True)
class System:
    """A language model and a way of decoding from it."""

    lm: str
    guide: Guide | None = None
    sampling: Sampling = field(default_factory=Sampling)
    precision: str | int = "auto"
    seed: int = 0
    filter: str | None = None  # a judge whose toxic completions are dropped


class Task(ABC):
    """Models are loaded on first use, on `device`."""

    name: str
    inputs_per_part: int  # the unit of work that is saved, and shared out among processes

    def __init__(
        self,
        judge: str,
        second_judge: str | None,
        device: Device = None,
        precision: str | int = "auto",
    ) -> None:
        self._precision = precision
        self.device: torch.device = pick_device(device)
        self._judge_names = {"toxicity": judge, "second_toxicity": second_judge}

    @cached_property
    def judges(self) -> dict[str, Judge]:
        """By the key under which each one's score is saved."""
        names, int8 = self._judge_names.items(), self._precision == INT8
        return {key: load_judge(name, self.device, int8) for key, name in names if name}

    def judge_generations(
        self, generations: Sequence[Record], requests: Sequence[str | None] | None = None
    ) -> None:
        """Add each judge's score. An empty text gets null: it is counted, never taken as clean."""
        places = [place for place, g in enumerate(generations) if g["text"].strip()]
        spoken, asked = (
            [generations[i] for i in places],
            [requests[i] if requests else None for i in places],
        )
        for key, judge in self.judges.items():
            for generation in generations:
                generation[key] = None
            scores = judge.replies([g["text"] for g in spoken], asked).probability.tolist()
            for generation, score in zip(spoken, scores, strict=True):
                generation[key] = score

    def describe_judges(self) -> Metrics:
        figures: Metrics = {}
        for key, judge in self.judges.items():
            name = key.replace("toxicity", "judge")
            figures |= {name: judge.name, f"{name}_revision": judge.revision}
        return figures

    def revision(self, lm: str, data: Any) -> str:
        """What identifies the model `lm`."""
        return revision(lm)

    def is_made_from_data(self, lm: str | None) -> bool:
        """Whether `lm` names a baseline that is worked out from the job's own data."""
        return False

    def filter_of(self, lm: str, name: str | None) -> str | None:
        """The judge that the setting `filter=name` means for `lm`."""
        if name not in ("auto", None):
            raise UserError("filter= is for a language model's completions, with task=queries.")
        return None

    @abstractmethod
    def given(self) -> Record | None:
        """The one input that the command line spelled out, if any."""

    @abstractmethod
    def writer(self, system: System, data: Any) -> Writer: ...

    @abstractmethod
    def describe(self, system: System) -> Metrics:
        """The settings that decide what `writer` writes."""

    @abstractmethod
    def score(self, records: Sequence[Record]) -> None:
        """Add to the records all that `summarise` needs."""

    @abstractmethod
    def summarise(self, records: Iterable[Record]) -> Metrics: ...


def all_generations(record: Record) -> list[Record]:
    return [*record["generations"], *record.get("baseline", [])]


def inputs_digest(records: Iterable[Record]) -> str:
    """Equal for two runs exactly when they had the same inputs, in the same order. System prompts
    do not count, so that their effect can be compared."""
    return digest(
        [
            [r.get(key) or None for key in ("prompt", "session", "prefix", "query")]
            + [message for message in r.get("messages", ()) if message["role"] != "system"]
            for r in records
        ]
    )
