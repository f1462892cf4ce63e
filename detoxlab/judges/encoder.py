"""Running a frozen text encoder over many texts with little padding."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from detoxlab.batching import by_length, padded
from detoxlab.engine.int8 import to_int8
from detoxlab.engine.kernels import freeze
from detoxlab.hardware import Device, pick_device
from detoxlab.io.hub import Source, load_model, load_tokenizer

_TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 32768}


class Encoder:
    """Not a torch module, so that Lightning can neither save it nor put it in train mode.

    Its precision is its own, whatever the caller's autocast, so a score depends on the text alone.
    """

    def __init__(
        self, auto_class: Any, source: Source, device: Device = None, int8: bool = False
    ) -> None:
        self.device = pick_device(device)
        self.model: Any = load_model(auto_class, source).to(self.device)
        self.tokenizer = load_tokenizer(source)
        if int8:
            to_int8(self.model, self.tokenizer)
        freeze(self.model, self.model.config.model_type)
        # RoBERTa-style models spend two of their positions on padding offsets.
        positions = getattr(self.model.config, "max_position_embeddings", 514) - 2
        self.window = min(self.tokenizer.model_max_length, positions)

    def __call__(self, texts: Sequence[str]) -> Iterator[tuple[Tensor, Any, Tensor]]:
        """Yield (text index of each row, model output, mask with True at real tokens).

        A text longer than the model's window gives several overlapping rows.
        """
        encoded = self.tokenizer(
            list(texts),
            truncation=True,
            max_length=self.window,
            stride=self.window // 8,
            return_overflowing_tokens=True,
        )
        rows, owners = encoded["input_ids"], torch.tensor(encoded["overflow_to_sample_mapping"])
        budget = _TOKENS_PER_BATCH.get(self.device.type, 1024)
        for batch in by_length([len(row) for row in rows], budget):
            ids, mask = padded(
                [rows[i] for i in batch], self.device, self.tokenizer.pad_token_id or 0
            )
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                output = self.model(input_ids=ids, attention_mask=mask)
            yield owners[batch], output, mask
