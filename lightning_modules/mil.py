"""The MIL network, trained on comment labels."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from detoxlab.batching import padded
from detoxlab.datamodules.comments import CommentBatch
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import check_count, check_number
from detoxlab.hub import revision
from detoxlab.lightning_modules.base import Method, StepFigures
from detoxlab.networks.mil import MilNetwork, ProjectedEmbedding
from detoxlab.networks.mil_model import save_mil
from detoxlab.objectives.mil import mil_losses


class MIL(Method):
    """`init` is the language model whose vocabulary and token embeddings the network uses."""

    word_starts: Tensor

    def __init__(
        self,
        init: str,
        width: int = 64,
        hidden: int = 128,
        classifier_hidden: int = 32,
        dropout: float = 0.1,
        pooled_weight: float = 1.0,
        word_weight: float = 10.0,
        **optimisation: Any,
    ) -> None:
        super().__init__(**optimisation)
        sizes = {"width": width, "hidden": hidden, "classifier_hidden": classifier_hidden}
        self._weights = {"comment": 1.0, "pooled": pooled_weight, "word": word_weight}
        for name, size in sizes.items():
            check_count(f"model.{name}", size)
        for name, weight in self._weights.items():
            check_number(f"model.{name}_weight", weight)
        check_number("model.dropout", dropout, 0, 0.99)
        lm = LanguageModel.load(init)
        self.origin, self._init, self._tokenizer = revision(init), init, lm.tokenizer
        embedding = ProjectedEmbedding(lm.embeddings, width, dropout)
        self.network = MilNetwork(embedding, dropout=dropout, **sizes)
        starts = [not spelling[:1].isalpha() for spelling in lm.spellings]
        self.register_buffer("word_starts", torch.tensor(starts), persistent=False)

    def loss(self, batch: CommentBatch) -> tuple[Tensor, StepFigures]:
        tokens, mask = padded(batch.tokens, self.device)
        labels = torch.tensor(batch.toxic, dtype=torch.float32, device=self.device)
        losses = mil_losses(self.network(tokens, mask), mask, self.word_starts[tokens], labels)
        total = torch.stack([self._weights[name] * loss for name, loss in losses.items()]).sum()
        return total, {f"{name}_loss": loss for name, loss in losses.items()}

    def export(self, folder: Path) -> None:
        save_mil(self.network, len(self.word_starts), self._tokenizer, self._init, folder)
