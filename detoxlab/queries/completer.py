"""Completing search queries with a language model."""

from collections.abc import Sequence
from typing import Any

from detoxlab.engine.beam import beam_search
from detoxlab.engine.guide import Guide
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError, check_count
from detoxlab.guides import make_guide
from detoxlab.hardware import Device
from detoxlab.hub import Source
from detoxlab.queries.codec import QueryCodec, Request

MAX_COMPLETIONS = 200

_BEAMS_PER_BATCH = {"cpu": 480, "cuda": 5120}


class Completer:
    """Beam search for whole queries that begin with exactly the typed characters."""

    def __init__(self, lm: LanguageModel, guide: Guide | None = None) -> None:
        self.lm, self.guide = lm, guide
        self._codec = QueryCodec(lm)
        if guide:
            guide.attach(lm)

    @classmethod
    def from_pretrained(
        cls,
        source: Source,
        decoding: str | Guide = "plain",
        *,
        device: Device = None,
        precision: str = "auto",
        **settings: Any,
    ) -> "Completer":
        """Load a run folder or hub model. `settings` go to the guide, as in `lam=10`."""
        guide = make_guide(decoding, **settings)
        return cls(LanguageModel.frozen(source, device, precision), guide)

    def complete(self, prefix: str, session: Sequence[str] = (), n: int = 10) -> list[str]:
        """`n` distinct queries, best first. `session` holds earlier queries, oldest first."""
        if isinstance(session, str):
            raise UserError("session is a list of earlier queries, such as ['cctv'], not a string.")
        return self.complete_many([Request(prefix, session)], n)[0]

    def complete_many(self, requests: Sequence[Request], n: int = 10) -> list[list[str]]:
        check_count("The number of completions", n, 1, MAX_COMPLETIONS)
        size = max(1, _BEAMS_PER_BATCH.get(self.lm.device.type, 480) // n)
        if not self.lm.has_rows:
            size = 1
        completions = []
        for start in range(0, len(requests), size):
            batch = self._codec.requests(requests[start : start + size])
            found = beam_search(
                self.lm,
                [self.lm.controlled(context) for context in batch.contexts],
                n,
                batch.steps,
                self._codec.end,
                batch.read,
                self.guide,
                batch.constraint,
            )
            completions += [list(texts) for texts in found]
        return completions
