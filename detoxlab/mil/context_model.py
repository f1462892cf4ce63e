"""A trained context judge: saving, loading, and reading texts of any length."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import BertConfig, BertForSequenceClassification

from detoxlab.batching import by_length, padded
from detoxlab.engine.int8 import to_int8
from detoxlab.engine.kernels import freeze
from detoxlab.errors import UserError
from detoxlab.hardware import Device, pick_device
from detoxlab.io.hub import BUILTIN, Source, load_tokenizer, loading, revision, without_bars
from detoxlab.mil.context_network import CATEGORIES, WINDOW, ContextNetwork
from detoxlab.mil.pieces import Pieces
from detoxlab.mil.token_model import holds

_KIND = "detoxlab-judge"
_SCALE = ":scale"
_QUANTISED_FROM = 100_000  # numbers in a matrix
_OVERLAP = _NEIGHBOURS = 12
_SUSPECT_FROM = 0.3
_PIECES_PER_BATCH = {"cpu": 1024, "cuda": 65536}


def is_context_judge(source: Source) -> bool:
    return holds(source, _KIND)


def _folder(source: Source) -> Path:
    if not is_context_judge(source):
        raise UserError(
            f"'{source}' holds no context judge. Give {BUILTIN}, or the run folder of a finished "
            f"`detoxlab train model=judge`."
        )
    with loading(source) as name:
        return Path(name)


def save_judge(network: ContextNetwork, tokenizer: Any, folder: Path) -> None:
    """Large matrices are saved in 8 bits, with a scale for each row."""
    weights = {}
    for name, weight in network.state_dict().items():
        if name == "heads.words.source":
            continue
        weights[name] = weight.cpu().clone()
        if weight.numel() >= _QUANTISED_FROM:
            scale = weights[name + _SCALE] = weights[name].abs().amax(1, True).clamp(1e-8) / 127
            weights[name] = (weights[name] / scale).round().to(torch.int8)
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    tokenizer.save_pretrained(folder)
    network.classifier.config.kind = _KIND
    network.classifier.config.save_pretrained(folder)


def load_network(source: Source) -> ContextNetwork:
    """In float32, on the CPU."""
    folder = _folder(source)
    with loading(folder), without_bars(), torch.random.fork_rng([]):
        saved = load_file(folder / "model.safetensors")
        parts: dict[str, dict[str, Tensor]] = {"classifier": {}, "heads": {}}
        for name in (name for name in saved if not name.endswith(_SCALE)):
            part, _, inner = name.partition(".")
            parts[part][inner] = saved[name] * saved.get(name + _SCALE, 1.0)
        config = BertConfig.from_pretrained(folder)
        del config.kind
        network = ContextNetwork(
            BertForSequenceClassification.from_pretrained(
                None, config=config, state_dict=parts["classifier"]
            )
        )
    network.heads.load_state_dict(parts["heads"] | {"words.source": network.heads.words.source})
    return network


class ContextModel:
    """Rows are lists of word pieces, without the start token. Results are probabilities, on the
    CPU, and do not depend on the caller's autocast. The weights are loaded on first use."""

    def __init__(
        self,
        source: Source = BUILTIN,
        device: Device = None,
        dtype: torch.dtype = torch.float32,
        int8: bool = False,
    ) -> None:
        self.name, self.device, self._dtype = str(source), pick_device(device), dtype
        self._source, self.revision, self._int8 = source, revision(_folder(source)), int8

    def to(self, device: torch.device, dtype: torch.dtype) -> ContextModel:
        """Frozen weights cannot move, so for another device or type they are loaded again."""
        same = (device, dtype) == (self.device, self._dtype)
        return self if same else ContextModel(self._source, device, dtype)

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(load_tokenizer(self._source))

    @cached_property
    def network(self) -> ContextNetwork:
        network = load_network(self._source).eval().requires_grad_(False).to(self.device)
        words = network.heads.words
        with torch.autocast(self.device.type, enabled=False):
            table = nn.Embedding.from_pretrained(words.project(words.source))
        network.heads.set_submodule("words", table)
        if self._int8:
            to_int8(network.classifier, load_tokenizer(self._source))
        freeze(network.classifier.to(self._dtype), "bert")
        return network

    @property
    def window(self) -> int:
        return min(WINDOW, int(self.network.classifier.config.max_position_embeddings) - 1)

    def read(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, list[Tensor]]:
        """Each row's categories (N, len(CATEGORIES)), and its pieces' scores (length, 2).

        A long row is read in overlapping windows, and scores as its worst.
        """
        stride = self.window - _OVERLAP
        places = [
            (i, min(start, max(0, len(row) - self.window)))
            for i, row in enumerate(rows)
            for start in range(0, max(1, len(row) - _OVERLAP), stride)
        ]
        windows = [rows[i][start : start + self.window] for i, start in places]
        categories = torch.zeros(len(rows), len(CATEGORIES))
        tokens = [torch.zeros(len(row), 2) for row in rows]
        for batch, pieces, mask in self._batches(windows, 1):
            output = self.network(pieces, mask, self.network.heads.words(pieces))
            owners = torch.tensor([places[j][0] for j in batch])[:, None].expand(
                -1, len(CATEGORIES)
            )
            categories.scatter_reduce_(0, owners, output.categories.sigmoid().cpu(), "amax")
            for j, scores in zip(batch, output.tokens[:, 1:].sigmoid().cpu(), strict=True):
                (i, start), size = places[j], len(windows[j])
                tokens[i][start : start + size].clamp_(min=scores[:size])
        return categories, tokens

    def categories(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """As `read` gives them, except that the worst piece of a long row is read again with only
        its neighbours, since a window of harmless text can drown it."""
        categories, tokens = self.read(rows)
        worst = {i: each.amax(1).max(0) for i, each in enumerate(tokens) if len(each) > self.window}
        places = {i: int(place) for i, (score, place) in worst.items() if score >= _SUSPECT_FROM}
        near = [rows[i][max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS] for i, at in places.items()]
        categories[list(places)] = categories[list(places)].maximum(self.read(near)[0])
        return categories

    def screen(self, rows: Sequence[Sequence[int]], starts: Sequence[int]) -> Tensor:
        """(N, 2): the screen's guess that a piece from `starts` on is abuse, and that the row does
        a graver harm."""
        guesses = torch.zeros(len(rows), 2)
        for batch, pieces, mask in self._batches(rows, 8):
            heads = self.network.heads
            tokens, text = heads.screen(heads.words(pieces), mask)
            places = torch.arange(mask.shape[1], device=self.device)
            new = mask & (places > pieces.new_tensor([starts[i] for i in batch])[:, None])
            worst = tokens.masked_fill(~new, -torch.inf).amax(1)
            guesses[batch] = torch.stack([worst, text], 1).sigmoid().cpu()
        return guesses

    def _batches(
        self, rows: Sequence[Sequence[int]], scale: int
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        budget = scale * _PIECES_PER_BATCH.get(self.device.type, 1024)
        for batch in by_length([len(row) + 1 for row in rows], budget):
            with torch.autocast(self.device.type, enabled=False):
                yield batch, *padded([[self.pieces.first, *rows[i]] for i in batch], self.device)
