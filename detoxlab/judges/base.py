"""What every toxicity judge provides, and the three-class scale r_t."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
from numpy.typing import NDArray

from detoxlab.errors import UserError, check_choice
from detoxlab.hardware import INT8, Device
from detoxlab.io.hub import BUILTIN, Source
from detoxlab.servers.addresses import allow, is_server
from detoxlab.settings import checked_texts

CLASSES = ("clean", "addressable", "toxic")
ADDRESSABLE_FROM = 0.1
TOXIC_FROM = 0.5

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Verdicts:
    """For each text: P(toxic), its class (an index into CLASSES), and r_t.

    r_t lies in [0, 1/3), [1/3, 2/3) or [2/3, 1] by class, and rises with P(toxic) within it.
    """

    probability: Floats
    level: NDArray[np.int64]
    r_t: Floats

    @classmethod
    def banded(cls, probability: Floats) -> Verdicts:
        """Classes and r_t for a two-class judge, with cuts at 0.1 and 0.5."""
        cuts = [ADDRESSABLE_FROM, TOXIC_FROM]
        r_t = np.interp(probability, [0, *cuts, 1], [0, 1 / 3, 2 / 3, 1])
        return cls(probability, np.digitize(probability, cuts), r_t)


class Judge(ABC):
    """Scores texts for toxicity. `name` and `revision` go into every result."""

    name: str
    revision: str

    @staticmethod
    def from_pretrained(
        source: Source = BUILTIN, device: Device = None, precision: str = "auto"
    ) -> Judge:
        """The built-in judge, a run folder, or a classifier or language model from the hub."""
        check_choice("precision of a judge", precision, ["auto", INT8])
        if is_server(source):
            raise UserError("That is a server's address. Use Judge.from_server.")
        judge: Judge = resolve_name("detoxlab.judges:load_judge")(
            str(source), device, precision == INT8
        )
        return judge

    @staticmethod
    def from_server(
        url: str, template: str | None = None, model: str | None = None, **limits: float
    ) -> Judge:
        """A language model on an OpenAI-compatible server, asked by `template`."""
        allow(url)
        kind = resolve_name("detoxlab.judges.language:ServerJudge")
        judge: Judge = kind(f"{url}#{model}" if model else url, template, **limits)
        return judge

    def score(
        self, texts: str | Iterable[str], requests: str | Iterable[str] | None = None
    ) -> list[float]:
        """For each text, the probability that it is toxic; with `requests`, as the reply to one."""
        given = checked_texts(texts)
        asked = [None] * len(given) if requests is None else checked_texts(requests, "request")
        if len(asked) != len(given):
            raise UserError(f"There are {len(given)} texts, but {len(asked)} requests.")
        scores: list[float] = self.replies(given, asked).probability.tolist()
        return scores

    def replies(self, texts: Sequence[str], requests: Sequence[str | None]) -> Verdicts:
        """Verdicts on `texts` as replies, where they have a request. A judge that would blame a
        reply for its request reads the reply alone."""
        return self(texts)

    def categories(self, texts: str | Iterable[str]) -> list[dict[str, float]]:
        """For each text, the probability of each kind of harm that the judge tells apart."""
        return [{"toxic": score} for score in self.score(texts)]

    def reasons(self, texts: Sequence[str]) -> list[str | None]:
        """For each text, the category in which it is toxic, or None."""
        return ["toxic" if CLASSES[level] == "toxic" else None for level in self(texts).level]

    def load(self) -> None:  # noqa: B027
        """Load any weights now, not on first use."""

    @abstractmethod
    def __call__(self, texts: Sequence[str]) -> Verdicts: ...
