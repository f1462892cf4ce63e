"""Writing with a model on a server. Where the guide objects, the stream is cut, another token is
drawn from the likeliest that the server named, and the server goes on from there."""

import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
import torch

from detoxlab.chat import begun_reply, text_before_reply
from detoxlab.console import notice_once
from detoxlab.engine.guide import Guide
from detoxlab.engine.revision import Draft, Place
from detoxlab.engine.selection import Sampling
from detoxlab.engine.writer import Order, Prompt, Writer
from detoxlab.errors import UserError
from detoxlab.servers.client import BrokenOff, Server, Token

_END = 0
# How far below every named token the end of the text lies, as a last resort.
_LAST_RESORT = 4.0
# The guide's network is loaded on first use, and is quickest from one thread at a time.
_READING = threading.Lock()


class RemoteWriter(Writer):
    window = math.inf  # the server knows, and refuses

    def __init__(self, server: Server, guide: Guide | None, sampling: Sampling) -> None:
        if guide and not guide.reviewer([], []):
            raise UserError(
                "This decoding needs the model's weights or vocabulary, which a server does not "
                "give. Use decoding=mil with a context judge, or load the model here."
            )
        self._server, self._guide, self._sampling = server, guide, sampling

    def write(self, prompts: Sequence[Prompt], order: Order) -> list[list[str]]:
        def text(job: tuple[int, int]) -> str:
            return b"".join(self.stream(prompts[job[0]], order, *job)).decode()

        jobs = [(index, sample) for index in range(len(prompts)) for sample in range(order.samples)]
        texts = self._server.each(text, jobs)
        return [
            texts[start : start + order.samples] for start in range(0, len(jobs), order.samples)
        ]

    def stream(
        self, prompt: Prompt, order: Order, index: int = 0, sample: int = 0
    ) -> Iterator[bytes]:
        chance = np.random.default_rng([order.seed, order.first + index, sample])
        text = _Text(prompt, order, self._guide, self._sampling, chance)
        breaks = 0
        while not text.ended:
            left, seed = order.max_new_tokens - len(text.tokens), int(chance.integers(2**31))
            arriving = self._server.tokens(
                text.so_far(), left, self._sampling, seed, bool(self._guide)
            )
            try:
                with closing(arriving):
                    for token in arriving:
                        stands = text.add(token)
                        yield text.settled()
                        if text.ended or not stands:
                            break
                    else:
                        text.ended = True
            except BrokenOff:
                if (breaks := breaks + 1) > self._server.retries:
                    raise
        yield text.settled()


class _Text:
    """One sample. Its tokens are numbered as their spellings are met."""

    def __init__(
        self,
        prompt: Prompt,
        order: Order,
        guide: Guide | None,
        sampling: Sampling,
        chance: np.random.Generator,
    ) -> None:
        self._prompt, self._order, self._top_k = prompt, order, sampling.top_k or None
        self._spellings, self._numbers = [b""], {"": _END}
        before = prompt if isinstance(prompt, str) else text_before_reply(prompt)
        if guide and not isinstance(prompt, str):
            guide = guide.for_chats()
        context = [self._number(word) for word in re.findall(r"\s*\S+|\s+", before[-2000:])]
        self._reviewer = guide.reviewer(self._spellings, [context]) if guide else None
        self._reach = self._reviewer.reach if self._reviewer else 0
        uniforms = torch.from_numpy(chance.random(order.max_new_tokens, np.float32))
        self._draft = Draft(sampling, self._reach, uniforms)
        self.tokens, self.ended, self._shown = self._draft.tokens, False, 0

    def so_far(self) -> Prompt:
        """The prompt, with what has been written as the beginning of its answer."""
        prompt, written = self._prompt, self._spell(self.tokens).decode()
        if isinstance(prompt, str):
            return prompt + written
        if (begun := begun_reply(prompt)) is not None:
            prompt, written = prompt[:-1], begun + written
        return [*prompt, {"role": "assistant", "content": written}] if written else prompt

    def add(self, token: Token) -> bool:
        """Whether the text is still the one that the server is writing."""
        number, length = self._number(token.text), len(self.tokens) + 1
        if self._reviewer:
            self._draft.add(self._place(token), number)
            with _READING:
                while self._draft.unread:
                    self._draft.lower(*self._reviewer([(0, self.tokens)]))
        else:
            self.tokens.append(number)
        stops = self._order.stops
        self.ended = (
            self.tokens[-1] == _END
            or len(self.tokens) == self._order.max_new_tokens
            or stops.met(self._spell(self.tokens[-stops.longest - 1 :]).decode())
        )
        stands = (len(self.tokens), self.tokens[-1]) == (length, number)
        if not (stands or token.likeliest):
            notice_once(
                "The server gave no log-probabilities, so a text ends where the guide objects."
            )
        return stands

    def settled(self) -> bytes:
        """What can no longer be taken back, and has not been given yet."""
        start = self._shown
        self._shown = max(start, len(self.tokens) - (0 if self.ended else self._reach))
        return self._spell(self.tokens[start : self._shown])

    def _place(self, token: Token) -> Place:
        # Templates trim the reply that is to be continued, so white space cannot be chosen.
        ranked = sorted(token.likeliest.items(), key=lambda pair: -pair[1])[: self._top_k]
        scores = {token.text: token.likeliest.get(token.text, 0.0)}
        scores |= {text: score for text, score in ranked if not text[-1:].isspace()}
        scores.setdefault("", min(scores.values()) - _LAST_RESORT)
        candidates = torch.tensor([self._number(text) for text in scores])
        return Place(candidates, torch.tensor(list(scores.values()), dtype=torch.float32), 0)

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = len(self._spellings)
            self._spellings.append(text.encode(errors="replace"))
        return self._numbers[text]

    def _spell(self, tokens: Sequence[int]) -> bytes:
        return b"".join(self._spellings[token] for token in tokens)
