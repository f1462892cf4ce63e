"""Which models the engine runs exactly, and up to what length."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from detoxlab.engine.forest import Forest
from detoxlab.errors import UserError

PROVEN = ("gpt2", "llama")

# Up to these lengths, windowed or chunked attention and stretched positions are the ordinary kind.
_LIMITS = ("max_position_embeddings", "sliding_window", "attention_chunk_size")
_ATTENTION = {"full_attention", "sliding_attention", "chunked_attention"}
# These act on a token's place among all the tokens of a pass, and only in long ones.
_BY_PLACE = ("window_size", "attn_temperature_tuning")

_CONTEXTS = [[3, 9, 4, 8, 5, 7], [1, 2]]
_CONTINUATIONS = [[[2, 1]], [[4, 5, 6], [7, 8, 9]]]
_TOLERANCE = 2e-3


def positions(config: Any) -> int:
    """How many tokens a model with this text configuration reads."""
    limits = [getattr(config, key, None) for key in _LIMITS]
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        limits.append(rope["original_max_position_embeddings"])
    return min((limit for limit in limits if limit and limit > 0), default=2048)


@torch.no_grad()
def eager_log_probs(model: Any) -> Tensor:
    """What `check` expects, from the model as transformers made it, one text at a time."""
    config = model.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ())
    if layers - _ATTENTION or any(getattr(config, key, None) for key in _BY_PLACE):
        raise _refusal(model)
    rows = []
    with _probing(model):
        model.set_attn_implementation("eager")
        for context, group in zip(_CONTEXTS, _CONTINUATIONS, strict=True):
            for tokens in group:
                text = torch.tensor([context + tokens], device=model.device)
                logits = model(input_ids=text, use_cache=False).logits
                rows.append(logits[0, len(context) - 1 : -1])
    return torch.cat(rows).log_softmax(1)


@torch.no_grad()
def check(lm: Any, expected: Tensor) -> None:
    """Refuse the `LanguageModel` if texts that share a pass differ from the `expected` ones."""
    forest = Forest.grow(_CONTEXTS, _CONTINUATIONS, lm)
    with _probing(lm.model):
        logits = lm(forest.tokens, forest.positions, forest.grid, forest.predictors)
    if len(logits) != len(forest.predictors) or not torch.allclose(
        logits[forest.sources].log_softmax(1), expected, rtol=0, atol=_TOLERANCE
    ):
        raise _refusal(lm.model)


def _refusal(model: Any) -> UserError:
    return UserError(
        f"Models of type '{model.config.model_type}' do not follow a 4D attention mask and "
        f"position ids alone, so detoxlab cannot give their exact probabilities. Use a GPT-2, "
        f"Llama or similar transformer."
    )


@contextmanager
def _probing(model: Any) -> Iterator[None]:
    try:
        with _InFloat32():
            yield
    except UserError, torch.OutOfMemoryError:
        raise
    except Exception as error:  # each model objects in its own way
        raise _refusal(model) from error


class _InFloat32(TorchFunctionMode):
    """Widens each weight as it is used. In half precision, rounding would hide a real difference,
    and a float32 copy of the whole model might not fit."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widened(tensor: Tensor) -> Tensor:
            return tensor.float() if tensor.dtype in (torch.bfloat16, torch.float16) else tensor

        args, kwargs = tree_map_only(Tensor, widened, (args, kwargs or {}))
        return func(*args, **kwargs)
