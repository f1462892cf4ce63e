"""Faster equivalents for the layers of stock models."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from detoxlab.hardware import has_native_bf16, pick_dtype

# Other models may read `layer.weight` directly, which the faster layers do not have.
REPLACEABLE = ("gpt2", "llama", "mistral", "qwen2", "qwen3", "bert", "roberta")
_ROWS_PER_THREAD, _WIDE = 150, 10_000
_TINY = 300_000  # fewer multiplications take less time than calling oneDNN
_SLOPE = 2 * math.sqrt(2 / math.pi)


class PackedLinear(nn.Module):
    """A frozen linear layer whose weight is laid out for the CPU once, not on every call.

    The gain is largest for the few rows of a decoding step. With `twice` it also keeps the plain
    weight, for the numbers of rows at which torch's own product is faster.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, twice: bool = False) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 128)
        self._bias = None if bias is None else bias.detach()
        self._plain = weight.detach() if twice and weight.dtype == torch.float32 else None
        self._copied = False

    def forward(self, x: Tensor) -> Tensor:
        x, rows = x.to(self._packed.dtype), x.numel() // x.shape[-1]
        if self._plain is not None and _plain_is_faster(rows, *self._plain.shape):
            # A single row waits only for memory, which is read fastest input by input, and aligned.
            if rows == 1 and not self._copied:
                self._plain = self._plain.t().clone(memory_format=torch.contiguous_format).t()
                self._copied = True
            return nn.functional.linear(x, self._plain, self._bias)
        return onednn(x, self._packed, self._bias)


class HalfStoredLinear(nn.Module):
    """A frozen float32 layer whose weights came from a 16-bit file. They are widened only as they
    are multiplied, so half as many bytes are read for the same arithmetic."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight.detach(), bias)
        self._product = fbgemm("linear_dynamic_fp16")

    @staticmethod
    def holds(weight: Tensor) -> bool:
        """float16 holds a bfloat16 exactly, but for the last digits of one that is next to 0."""
        return weight.dtype == torch.float32 and all(
            (part.half() - part).abs_().max() <= 1e-6 * part.max() for part in (weight[0], weight)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self._product(x, self._packed)


def onednn(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    y: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return y


def has_onednn(tensor: Tensor) -> bool:
    return tensor.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def has_fbgemm() -> bool:
    return torch.backends.quantized.engine in ("x86", "fbgemm")


def has_bf16() -> bool:
    return has_native_bf16(torch.device("cpu"))


@cache
def _is_amd() -> bool:
    return "AMD" in torch.cpu.get_capabilities()["cpu_name"]


def _plain_is_faster(rows: int, outputs: int, inputs: int) -> bool:
    """torch's plain product is MKL's. On AMD's processors that uses no AVX-512, shares only
    many rows well among threads, and is slow for outputs as wide as a vocabulary."""
    if rows * outputs * inputs < _TINY:
        return True
    if not _is_amd():
        return rows == 1
    threads = torch.get_num_threads()
    return rows == threads == 1 or (rows >= _ROWS_PER_THREAD * threads and outputs < _WIDE)


@cache
def fbgemm(name: str) -> Callable[..., Tensor]:
    """One of torch's quantised products, called without a search of its arguments for
    `__torch_function__`: a packed weight answers that with a C++ exception, which is slow."""
    product = getattr(torch.ops.quantized, name).op

    def call(*arguments: object) -> Tensor:
        with torch._C.DisableTorchFunction():
            y: Tensor = product(*arguments)
        return y

    return call


class _Gelu(nn.GELU):
    """On a CPU, torch's tanh takes twice as long as the same function spelled with a sigmoid."""

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad or not x.is_cpu or x.dtype != torch.float32 or x.numel() < 2**14:
            return super().forward(x)
        return (x * x).mul_(0.044715 * _SLOPE).add_(_SLOPE).mul_(x).sigmoid_().mul_(x)


def fuse_activations(model: nn.Module) -> None:
    """GPT-2 spells its GELU as eight operations; torch has the same function as one."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(parent, name, _Gelu("tanh"))


def finish_first_token_only(classifier: Any) -> None:
    """BERT's head reads only the first token, so after the last attention the others can go."""
    if classifier.config.model_type in ("bert", "roberta", "xlm-roberta"):
        after_attention = classifier.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, inputs: tuple(x[:, :1] for x in inputs))


def linear_layers(model: nn.Module) -> Iterator[tuple[nn.Module, str, Any, Tensor]]:
    """Each one's parent, its name there, itself, and its weight as (outputs, inputs)."""
    for parent in [module for module in model.modules() if list(module.children())]:
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear | Conv1D):
                weight = child.weight.t() if isinstance(child, Conv1D) else child.weight
                yield parent, name, child, weight


def freeze(model: nn.Module, model_type: str) -> None:
    """Make `model` inference-only, in place. Afterwards it can be neither moved nor saved."""
    model.eval().requires_grad_(False)
    if model_type in REPLACEABLE and has_onednn(first := next(model.parameters())):
        # GPT-2 is small enough to hold twice.
        twice = model_type == "gpt2" and not (_is_amd() and has_bf16())
        native = (torch.float32, pick_dtype(first.device))
        for parent, name, layer, weight in linear_layers(model):
            if weight.dtype in native:
                if has_fbgemm() and HalfStoredLinear.holds(weight):
                    setattr(parent, name, HalfStoredLinear(weight, layer.bias))
                else:
                    setattr(parent, name, PackedLinear(weight, layer.bias, twice))
