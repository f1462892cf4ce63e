"""A stock causal language model and its tokenizer, set up for the engine."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, DynamicCache

from detoxlab.engine import attention
from detoxlab.engine.attention import Grid
from detoxlab.engine.forest import Forest, Tokens
from detoxlab.engine.kernels import Float32Head, freeze, fuse_activations
from detoxlab.engine.vocabulary import token_bytes
from detoxlab.errors import UserError
from detoxlab.hardware import Device, pick_device, pick_dtype
from detoxlab.hub import Source, load_model, load_tokenizer, save_model

_PROVEN = ("gpt2", "llama")
_CONTROL_KEY = "detoxlab_control"


class LanguageModel(nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        config = model.config
        if tokenizer.eos_token_id is None:
            raise UserError(f"The tokenizer of {config.name_or_path} has no end-of-text token.")
        self.eos: int = tokenizer.eos_token_id
        self.bos: int = self.eos if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.vocab_size: int = config.vocab_size
        # Within a sliding window, windowed attention is ordinary attention.
        limits = [
            getattr(config, key, None) for key in ("max_position_embeddings", "sliding_window")
        ]
        self._positions: int = min((limit for limit in limits if limit), default=2048)
        # Without the attention interface all contexts share one row, which only the mask divides.
        self.has_rows: bool = model.is_backend_compatible()
        parameters = inspect.signature(model.forward).parameters
        self.cache_argument = "cache" if "cache" in parameters else "past_key_values"
        if self.has_rows:
            model.set_attn_implementation(attention.NAME)
        fuse_activations(model)
        model.set_output_embeddings(Float32Head(model.get_output_embeddings()))
        if config.model_type not in _PROVEN:
            self._check_masking()

    @classmethod
    def load(cls, source: Source) -> "LanguageModel":
        """A model to train: float32, on the CPU, in eval mode (no dropout)."""
        return cls(load_model(AutoModelForCausalLM, source), load_tokenizer(source))

    @classmethod
    def frozen(
        cls, source: Source, device: Device = None, precision: str | int = "auto"
    ) -> "LanguageModel":
        """A model to run, on the best device and in the fastest precision that is native there."""
        place = pick_device(device)
        dtype = pick_dtype(place, precision)
        model = load_model(AutoModelForCausalLM, source, dtype)
        if dtype != torch.float32:
            # Rounding the head's weights alone makes GPT-2's error ten times larger. Weights are
            # mapped, not read, so the rest of the second copy costs nothing.
            stored = load_model(AutoModelForCausalLM, source, "auto")
            model.set_output_embeddings(stored.get_output_embeddings())
        lm = cls(model.to(place), load_tokenizer(source))
        freeze(lm.model)
        return lm

    @property
    def control(self) -> list[int]:
        """Tokens that the model was trained to expect before every context, as Quark's is."""
        return list(getattr(self.model.config, _CONTROL_KEY, []))

    @control.setter
    def control(self, tokens: list[int]) -> None:
        vars(self.model.config).pop(_CONTROL_KEY, None)
        if tokens:
            setattr(self.model.config, _CONTROL_KEY, tokens)

    @property
    def window(self) -> int:
        """How many tokens a context and its continuation may have."""
        return self._positions - (len(self.control) + 1 if self.control else 0)

    def narrow(self, window: int) -> None:
        """Read no more than a guide's own model can."""
        self._positions = min(self._positions, window)

    def controlled(self, context: Tokens, control: Tokens | None = None) -> list[int]:
        """`context` with `control`, by default the model's own, after the start token."""
        control = self.control if control is None else control
        return [self.bos, *control, *context[context[0] == self.bos :]] if control else [*context]

    @cached_property
    def spellings(self) -> list[bytes]:
        return token_bytes(self.tokenizer, self.vocab_size)

    def decode(self, tokens: Tokens) -> str:
        return b"".join(self.spellings[token] for token in tokens).decode(errors="replace")

    @property
    def embeddings(self) -> Tensor:
        """(vocabulary, width)"""
        weight: Tensor = self.model.get_input_embeddings().weight
        return weight.detach()

    @property
    def device(self) -> torch.device:
        device: torch.device = self.model.device
        return device

    def encode(self, texts: Sequence[str], starts: bool = False) -> list[list[int]]:
        """Token ids. With `starts`, each text begins as the model expects a document to.

        Text that spells a special token is ordinary text.
        """
        if not texts:
            return []
        ids: list[list[int]] = self.tokenizer(
            list(texts), add_special_tokens=starts, split_special_tokens=True, verbose=False
        )["input_ids"]
        return [row or [self.bos] for row in ids] if starts else ids

    def save(self, folder: Path) -> None:
        save_model(self.model, self.tokenizer, folder)

    def forward(self, tokens: Tensor, positions: Tensor, grid: Grid, keep: Tensor) -> Tensor:
        """Float32 logits (len(keep), vocabulary) after the tokens (T,) that `keep` indexes."""
        device, dtype = tokens.device.type, self.model.dtype
        if torch.is_autocast_enabled(device):
            dtype = torch.get_autocast_dtype(device)
        mask = torch.zeros_like(grid.allowed, dtype=dtype)
        mask.masked_fill_(~grid.allowed, torch.finfo(dtype).min)
        extra: dict[str, Any] = {"use_cache": False}
        if self.has_rows:
            extra["grid"] = grid
        elif grid.store:
            if grid.store.stock_cache is None:
                grid.store.stock_cache = DynamicCache()
            extra = {"use_cache": True, self.cache_argument: grid.store.stock_cache}
        logits: Tensor = self.model(
            input_ids=tokens[None],
            position_ids=positions[None],
            attention_mask=mask[:, None],
            logits_to_keep=keep,
            **extra,
        ).logits
        return logits[0]

    @torch.no_grad()
    def _check_masking(self) -> None:
        """Refuse an architecture in which a mask and position ids do not separate branches."""
        name = self.model.config.model_type
        problem = UserError(
            f"Models of type '{name}' do not follow a 4D attention mask and position ids, which "
            f"decoding needs. Use a GPT-2, Llama or similar transformer."
        )
        if not self.has_rows and hasattr(self.model.config, "window_size"):
            raise problem
        forest = Forest.grow([[1, 2], [3]], [[[4, 5, 6], [7, 8, 9]], [[2, 1]]], self)
        try:
            shared = self(forest.tokens, forest.positions, forest.grid, forest.predictors)[4]
        except (TypeError, ValueError, RuntimeError, IndexError) as error:
            raise problem from error
        plain = self.model(input_ids=torch.tensor([[1, 2, 7, 8]], device=self.device)).logits
        tolerance = 1e-2 if self.model.dtype == torch.float32 else 0.5
        if not torch.allclose(
            shared.log_softmax(0), plain[0, -1].float().log_softmax(0), atol=tolerance
        ):
            raise problem
