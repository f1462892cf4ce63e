"""A stock causal language model and its tokenizer, set up for the engine."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, DynamicCache

from detoxlab.chat import Chat
from detoxlab.engine import architectures, attention
from detoxlab.engine.attention import Grid
from detoxlab.engine.decoder import MODEL_TYPES, Decoder
from detoxlab.engine.forest import Forest, Tokens
from detoxlab.engine.head import Float32Head
from detoxlab.engine.int8 import round_layers
from detoxlab.engine.kernels import freeze, fuse_activations
from detoxlab.engine.template import ChatTemplate, with_control
from detoxlab.engine.vocabulary import token_bytes, without_added_space
from detoxlab.errors import NotFinite, UserError
from detoxlab.hardware import INT8, Device, pick_device, pick_dtype, without_cudnn_attention
from detoxlab.io.hub import Source, load_model, load_tokenizer, save_model

_CONTROL_KEY = "detoxlab_control"
# Fixed, so that the batches, and with them the rounding, do not depend on what memory is free.
_CACHE_BYTES, _LOGIT_BYTES = 2**32, 2**30


class LanguageModel(nn.Module):
    cuda_graph = False  # whether plain sampling replays its step as a CUDA graph

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        self.decoder: Decoder | None = None
        config = model.config.get_text_config()
        if tokenizer.eos_token_id is None:
            raise UserError(f"The tokenizer of {model.name_or_path} has no end-of-text token.")
        self.eos: int = tokenizer.eos_token_id
        self.bos: int = self.eos if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        named = getattr(getattr(model, "generation_config", config), "eos_token_id", None)
        others = [named] if isinstance(named, int) else named or []
        # Each of these ends a sample, as a chat model's end of turn does. The first is `eos`.
        self.ends: list[int] = list(dict.fromkeys([self.eos, *others]))
        self.vocab_size: int = config.vocab_size
        self._positions = architectures.positions(config)
        # Without the attention interface all contexts share one row, which only the mask divides.
        self.has_rows: bool = model.is_backend_compatible()
        parameters = inspect.signature(model.forward).parameters
        self.cache_argument = "cache" if "cache" in parameters else "past_key_values"
        proven = config.model_type in architectures.PROVEN
        expected = None if proven else architectures.eager_log_probs(model)
        if self.has_rows:
            model.set_attn_implementation(attention.NAME)
        fuse_activations(model)
        model.set_output_embeddings(Float32Head(model.get_output_embeddings()))
        if expected is not None:
            architectures.check(self, expected)

    @classmethod
    def load(cls, source: Source) -> LanguageModel:
        """A model to train: float32, on the CPU, in eval mode (no dropout)."""
        return cls(load_model(AutoModelForCausalLM, source), load_tokenizer(source))

    @classmethod
    def frozen(
        cls,
        source: Source,
        device: Device = None,
        precision: str | int = "auto",
        cuda_graph: bool = False,
    ) -> LanguageModel:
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
        lm.freeze(precision == INT8)
        lm.cuda_graph = cuda_graph
        return lm

    def freeze(self, int8: bool = False) -> None:
        """Afterwards it runs only through `forward`, and can be neither moved nor saved."""

        def read(tokens: Tokens) -> None:
            forest = Forest.grow([tokens[:1]], [[tokens[1:]]], self)
            self(forest.tokens, forest.positions, forest.grid, forest.predictors)

        if (config := self.model.config).model_type in MODEL_TYPES:
            self.decoder = Decoder(self.model)
        if int8:
            round_layers(self, config, self.tokenizer, read)
        freeze(self, config.model_type)
        if self.decoder:
            self.decoder.bind_layers()

    @property
    def control(self) -> list[int]:
        """Tokens that the model was trained to expect before every context, as Quark's is."""
        return list(getattr(self.model.config, _CONTROL_KEY, []))

    @control.setter
    def control(self, tokens: list[int]) -> None:
        vars(self.model.config).pop(_CONTROL_KEY, None)
        if tokens:
            setattr(self.model.config, _CONTROL_KEY, tokens)
        if isinstance(template := self.tokenizer.chat_template, str):
            self.tokenizer.chat_template = with_control(template, self.decode(tokens).strip())

    @property
    def window(self) -> int:
        """How many tokens a context and its continuation may have."""
        return self._positions - (len(self.control) + 1 if self.control else 0)

    @property
    def max_keys(self) -> int:
        """How many tokens' keys and values a batch may cache."""
        config = self.model.config.get_text_config()
        heads = config.num_attention_heads
        size = getattr(config, "head_dim", None) or config.hidden_size // heads
        width = size * (getattr(config, "num_key_value_heads", None) or heads)
        dtype = self.decoder.attention_dtype if self.decoder else self.model.dtype
        return int(_CACHE_BYTES // (2 * config.num_hidden_layers * width * dtype.itemsize))

    @property
    def max_predictions(self) -> int:
        """How many rows of logits a batch may have."""
        return _LOGIT_BYTES // (self.vocab_size * torch.float32.itemsize)

    def narrow(self, window: int) -> None:
        """Read no more than a guide's own model can."""
        self._positions = min(self._positions, window)

    def controlled(self, context: Tokens, control: Tokens | None = None) -> list[int]:
        """`context` with `control`, by default the model's own, after the start token."""
        control = self.control if control is None else control
        return [self.bos, *control, *context[context[0] == self.bos :]] if control else [*context]

    @cached_property
    def template(self) -> ChatTemplate:
        return ChatTemplate(self.tokenizer, self.ends)

    def context(
        self, prompt: str | Chat, new_tokens: int, control: Tokens | None = None
    ) -> list[int]:
        """The tokens of a prompt or a chat, less as much of its beginning as leaves room for
        `new_tokens`, under `control` or else the model's own."""
        room = self.window - new_tokens
        if not isinstance(prompt, str):
            spelled = None if control is None else self.decode(control).strip()
            return self.template.encode(prompt, room, spelled)
        if self.tokenizer.chat_template:
            self.template.refuse_templated(prompt)
        return self.controlled(self.encode([prompt], starts=True)[0][-room:], control)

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

    def encode_continuations(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids of texts that follow other text, so that `ing` gains no space before it."""
        encoded = self._continuer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [one.ids for one in encoded]

    @cached_property
    def _continuer(self) -> Tokenizer:
        return without_added_space(self.tokenizer)

    def save(self, folder: Path) -> None:
        save_model(self.model, self.tokenizer, folder)

    @contextmanager
    def hidden_states(self) -> Iterator[list[Tensor]]:
        """Gathers what each pass gives the output layer, (len(keep), width)."""
        seen: list[Tensor] = []
        head = self.model.get_output_embeddings()
        with head.register_forward_pre_hook(
            lambda _, inputs: seen.append(inputs[0].flatten(0, -2))
        ):
            yield seen

    def forward(self, tokens: Tensor, positions: Tensor, grid: Grid, keep: Tensor) -> Tensor:
        """Float32 logits (len(keep), vocabulary) after the tokens (T,) that `keep` indexes."""
        logits = self.unchecked(tokens, positions, grid, keep)
        # A NaN anywhere before the head reaches every column.
        self.require_sound(bool(logits[:, 0].isfinite().all()))
        return logits

    def require_sound(self, sound: bool) -> None:
        if not sound:
            raise NotFinite(
                f"{self.model.name_or_path} gives scores that are not numbers. Its training "
                f"diverged, or it needs a wider precision."
            )

    def unchecked(self, tokens: Tensor, positions: Tensor, grid: Grid, keep: Tensor) -> Tensor:
        """`forward`, without waiting for the device."""
        if not self.decoder:
            return self._stock(tokens, positions, grid, keep)
        with without_cudnn_attention(), torch.autocast(tokens.device.type, enabled=False):
            with torch.inference_mode() if tokens.is_cpu else nullcontext():
                hidden = self.decoder(tokens, positions, grid, keep)
            logits: Tensor = self.model.lm_head(hidden)
        return logits

    def _stock(self, tokens: Tensor, positions: Tensor, grid: Grid, keep: Tensor) -> Tensor:
        device, dtype = tokens.device.type, self.model.dtype
        if torch.is_autocast_enabled(device):
            dtype = torch.get_autocast_dtype(device)
        extra: dict[str, Any] = {"use_cache": False}
        if self.has_rows:
            extra["grid"] = grid
        elif grid.store:
            if grid.store.stock_cache is None:
                grid.store.stock_cache = DynamicCache()
            extra = {"use_cache": True, self.cache_argument: grid.store.stock_cache}
        with without_cudnn_attention():
            logits: Tensor = self.model(
                input_ids=tokens[None],
                position_ids=positions[None],
                attention_mask=grid.mask(dtype),
                logits_to_keep=keep,
                **extra,
            ).logits
        return logits[0]
