"""What a trained model expects next, at each token of the training sessions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from detoxlab.batching import by_length
from detoxlab.console import progress
from detoxlab.engine.forest import Forest
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError
from detoxlab.hardware import Device, pick_device, pick_dtype
from detoxlab.io.hub import Source, revision
from detoxlab.io.storage import cached, digest
from detoxlab.judges.base import Judge
from detoxlab.queries.codec import QueryCodec
from detoxlab.queries.lexicon import Lexicon
from detoxlab.queries.requests import MAX_SESSION_TOKENS
from detoxlab.text import normalise

DRAWS = 32
MAX_TOKENS = 2_000_000

_TOKENS_PER_BATCH = 512


@dataclass(frozen=True)
class Lessons:
    """Sessions as tokens, and DRAWS tokens that the student is to expect in the place of each."""

    sessions: list[list[int]]
    draws: list[Tensor]  # per session, (tokens, DRAWS)


class Teacher:
    def __init__(self, source: Source, device: Device = None) -> None:
        self._source, self._lm = source, LanguageModel.load(source)
        codec, spellings = QueryCodec(self._lm), self._lm.spellings
        ids = sorted(codec.usable.nonzero()[:, 0].tolist(), key=spellings.__getitem__)
        tokenizer = Tokenizer.from_str(self._lm.tokenizer.backend_tokenizer.to_str())
        self.lexicon = Lexicon(tokenizer, ids, [spellings[i] for i in ids], ids.index(codec.end))
        self.embeddings = self._lm.embeddings[ids]
        self._lm.model.set_output_embeddings(self._trimmed_head())
        place = pick_device(device)
        self._lm.to(place, pick_dtype(place)).freeze()

    def _trimmed_head(self) -> nn.Linear:
        """Centred weights give the same distribution, and logits that half precision can hold."""
        whole, ids = self._lm.model.get_output_embeddings(), self.lexicon.ids
        head = nn.Linear(whole.in_features, len(ids), whole.bias is not None, device="meta")
        for name, value in whole.named_parameters():
            setattr(head, name, nn.Parameter(value[ids] - value[ids].mean(0), False))
        return head

    def lessons(self, sessions: Sequence[Sequence[str]], avoided: Judge | None) -> Lessons:
        """From a random sample of the sessions, if they have more than MAX_TOKENS.

        Half of the draws give way to the token that was logged, which ranks better; but not in a
        query that the judge `avoided` finds risky, as that would undo what the teacher learned.
        """
        parts: list[list[list[int]]] = []
        room, left = min(MAX_SESSION_TOKENS, self._lm.window - 1), MAX_TOKENS
        for place in np.random.default_rng(0).permutation(len(sessions)).tolist():
            queries = self.lexicon.queries(map(normalise, sessions[place]))
            parts += _parts(queries, room)
            if (left := left - sum(map(len, queries))) <= 0:
                break
        if not (rows := [[*chain(*part)] for part in parts]):
            raise UserError(f"No training query is as short as {room} tokens.")

        def write(path: Path) -> None:
            with path.open("wb") as file:
                np.save(file, self._draws(rows).numpy())

        name = digest(revision(self._source), DRAWS, rows)
        draws = torch.from_numpy(np.load(cached("lessons", f"{name}.npy", write)))
        queries = [*chain.from_iterable(parts)]
        texts = [self.lexicon.spell(query).decode(errors="replace").strip() for query in queries]
        risky = avoided(texts).level if avoided else np.zeros(len(texts))
        clean = torch.from_numpy(np.repeat(risky == 0, [len(query) for query in queries]))
        logged = draws.new_tensor([*chain.from_iterable(rows)])[:, None]
        # Which half varies, so that neither end of the lexicon is favoured.
        half = (torch.arange(len(draws))[:, None] + torch.arange(DRAWS)) % 2 == 0
        draws = logged.where(clean[:, None] & half, draws)
        return Lessons(rows, list(draws.split([len(row) for row in rows])))

    @torch.no_grad()
    def _draws(self, rows: list[list[int]]) -> Tensor:
        """Evenly spaced quantiles: unbiased like a sample, and nearly exact for likely tokens."""
        lm, ids, generator = self._lm, self.lexicon.ids, torch.Generator().manual_seed(0)
        start, made = lm.controlled([lm.bos]), dict[int, Tensor]()
        batches = by_length([len(row) for row in rows], _TOKENS_PER_BATCH)
        for batch in progress(batches, "Asking the teacher"):
            targets = [[[ids[token] for token in rows[i]]] for i in batch]
            forest = Forest.grow([start] * len(batch), targets, lm)
            logits = lm(forest.tokens, forest.positions, forest.grid, forest.predictors)
            below = logits.softmax(1, dtype=torch.float32).cumsum_(1)
            steps = (torch.rand(len(below), 1, generator=generator) + torch.arange(DRAWS)) / DRAWS
            drawn = torch.searchsorted(below, steps.to(lm.device) * below[:, -1:], out_int32=True)
            each = drawn[forest.sources].cpu().split([len(rows[i]) for i in batch])
            made.update(zip(batch, each, strict=True))
        return torch.cat([made[i] for i in range(len(rows))])


def _parts(queries: Iterable[list[int]], room: int) -> Iterator[list[list[int]]]:
    """Runs of whole queries, each of at most `room` tokens."""
    part: list[list[int]] = []
    for query in (query for query in queries if len(query) <= room):
        if sum(map(len, part)) + len(query) > room:
            yield part
            part = []
        part.append(query)
    if part:
        yield part
