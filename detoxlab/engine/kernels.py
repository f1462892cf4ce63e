"""Faster equivalents for the layers of stock models."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D


class PackedLinear(nn.Module):
    """A frozen float32 linear layer whose weight is laid out for the CPU once, not on every call.

    The gain is largest for the few rows of a decoding step.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 128)
        self._bias = None if bias is None else bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(
            x.float(), self._packed, self._bias, "none", [], ""
        )
        return y


def fuse_activations(model: nn.Module) -> None:
    """GPT-2 spells its GELU as eight operations; torch has the same function as one."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(parent, name, nn.GELU("tanh"))


def finish_first_token_only(classifier: Any) -> None:
    """BERT's head reads only the first token, so after the last attention the others can go."""
    if classifier.config.model_type in ("bert", "roberta", "xlm-roberta"):
        after_attention = classifier.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, inputs: tuple(x[:, :1] for x in inputs))


def freeze(model: nn.Module) -> nn.Module:
    """Make `model` inference-only, in place. Afterwards it can be neither moved nor saved."""
    model.eval().requires_grad_(False)
    first = next(model.parameters())
    # Other architectures may read `layer.weight` directly, which a packed layer does not have.
    known = getattr(model.config, "model_type", None) in ("gpt2", "llama", "bert", "roberta")
    on_cpu = first.is_cpu and first.dtype == torch.float32
    if known and on_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        for parent in list(model.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear | Conv1D):
                    weight = child.weight.t() if isinstance(child, Conv1D) else child.weight
                    setattr(parent, name, PackedLinear(weight, child.bias))
    return model
