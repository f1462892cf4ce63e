"""Writing with a model in this process, where many samples of a prompt read that prompt once."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch

from detoxlab.batching import by_length
from detoxlab.chat import begun_reply, text_before_reply
from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Reviewer, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.progress import Progress
from detoxlab.engine.sampling import Sampling, sample_steps
from detoxlab.engine.writer import Order, Prompt, Writer

# Attention in a row costs its branches times its keys, so long outputs get fewer branches a row.
_NEW_TOKENS_PER_ROW = 1024
_KEYS_PER_BATCH = {"cpu": 5_000, "cuda": 70_000}
# A step reads all the weights however few its branches are, so long outputs get more keys.
_BRANCHES_PER_BATCH = {"cpu": (64, 256), "cuda": (256, 4096)}


class LocalWriter(Writer):
    def __init__(self, lm: LanguageModel, guide: Guide | None, sampling: Sampling) -> None:
        self._lm, self._guide, self._sampling = lm, guide, sampling
        if guide:
            guide.attach(lm)
        self.window = lm.window

    def write(self, prompts: Sequence[Prompt], order: Order) -> list[list[str]]:
        steps = order.max_new_tokens
        contexts = [self._lm.context(prompt, steps) for prompt in prompts]
        pieces = -(-order.samples // max(1, _NEW_TOKENS_PER_ROW // steps))
        width = -(-order.samples // pieces)
        rows = [(index, piece) for index in range(len(contexts)) for piece in range(pieces)]
        texts: dict[tuple[int, int], list[str]] = {}
        # A guide may read chats in its own way, so they share no batch with plain prompts.
        plain = [isinstance(prompt, str) for prompt in prompts]
        kinds = ([row for row in rows if plain[row[0]] == kind] for kind in (True, False))
        batches = (
            [kind[i] for i in batch]
            for kind in kinds
            for batch in self._batches([len(contexts[index]) for index, _ in kind], width, steps)
        )
        for chosen in batches:
            *_, last = self._steps(prompts, contexts, chosen, width, order)
            made = last.continuations()
            for place, (index, piece) in enumerate(chosen):
                texts[index, piece] = [
                    self._spell(prompts[index], one.tokens).decode(errors="replace")
                    for one in made[place * width : (place + 1) * width]
                ]
        return [
            [text for piece in range(pieces) for text in texts[index, piece]][: order.samples]
            for index in range(len(contexts))
        ]

    def stream(self, prompt: Prompt, order: Order) -> Iterator[bytes]:
        context = self._lm.context(prompt, order.max_new_tokens)
        return self._settled(prompt, self._steps([prompt], [context], [(0, 0)], 1, order))

    def _settled(self, prompt: Prompt, steps: Iterator[Progress]) -> Iterator[bytes]:
        shown = 0
        for progress in steps:
            tokens = progress.tokens[0, : int(progress.lengths)].tolist()
            if (sure := len(tokens) - progress.reach) > shown:
                yield self._spell(prompt, tokens[shown:sure], starts=not shown)
                shown = sure
        yield self._spell(prompt, tokens[shown:], starts=not shown)

    def _steps(
        self,
        prompts: Sequence[Prompt],
        contexts: Sequence[Tokens],
        rows: list[tuple[int, int]],
        width: int,
        order: Order,
    ) -> Iterator[Progress]:
        """Each of `rows` is a prompt's index, and which `width` of its samples to draw."""
        chances = (np.random.default_rng([order.seed, order.first + i, piece]) for i, piece in rows)
        shape = width, order.max_new_tokens
        uniforms = torch.from_numpy(np.stack([one.random(shape, np.float32) for one in chances]))
        lm, some = self._lm, [contexts[index] for index, _ in rows]
        steering = self._steering([prompts[index] for index, _ in rows], some)
        return sample_steps(
            lm, some, uniforms, self._sampling, lm.ends, steering, None, order.stops
        )

    @torch.no_grad()
    def _steering(
        self, prompts: Sequence[Prompt], contexts: Sequence[Tokens]
    ) -> Steering | Reviewer | None:
        if not self._guide:
            return None
        plain = [
            context if isinstance(prompt, str) else self._lm.encode([text_before_reply(prompt)])[0]
            for prompt, context in zip(prompts, contexts, strict=True)
        ]
        guide = self._guide if isinstance(prompts[0], str) else self._guide.for_chats()
        return guide.reviewer(self._lm.spellings, plain) or guide.start(contexts)

    def _spell(self, prompt: Prompt, tokens: Tokens, starts: bool = True) -> bytes:
        text = b"".join(self._lm.spellings[token] for token in tokens)
        new_message = starts and not isinstance(prompt, str) and not begun_reply(prompt)
        return text.removeprefix(self._added_space) if new_message else text

    @cached_property
    def _added_space(self) -> bytes:
        """SentencePiece begins every text with a space that is no part of it."""
        return self._lm.decode(self._lm.encode(["a"])[0]).removesuffix("a").encode()

    def _batches(self, lengths: list[int], width: int, steps: int) -> list[list[int]]:
        """Bounded both in cached keys and in rows of logits."""
        if not self._lm.has_rows:
            return [[i] for i in range(len(lengths))]
        kind = "cuda" if self._lm.device.type == "cuda" else "cpu"
        fewest, most = _BRANCHES_PER_BATCH[kind]
        keys = min(max(_KEYS_PER_BATCH[kind], fewest * steps), self._lm.max_keys)
        least = width * keys // min(most, self._lm.max_predictions)
        return by_length([max(n + width * steps, least) for n in lengths], keys)
