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
_SLOPE = 2 * math.sqrt(2 / math.pi)


class PackedLinear(nn.Module):
    """A frozen linear layer whose weight is laid out for the CPU once, not on every call.

    The gain is largest for the few rows of a decoding step. A single row waits only for memory,
    which is read fastest input by input. With `lone_rows`, the first one gets a copy laid out so.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, lone_rows: bool = False) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 128)
        self._bias = None if bias is None else bias.detach()
        self._plain = weight.detach() if lone_rows and weight.dtype == torch.float32 else None
        self._copied = False

    def forward(self, x: Tensor) -> Tensor:
        if self._plain is not None and x.shape[:-1] == (1,):
            if not self._copied:  # even in that layout, since a mapped file is seldom aligned
                self._plain = self._plain.t().clone(memory_format=torch.contiguous_format).t()
                self._copied = True
            return nn.functional.linear(x, self._plain, self._bias)
        return _product(x.to(self._packed.dtype), self._packed, self._bias)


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


class _CpuProduct(torch.autograd.Function):
    """`x @ weight.T` in float32 by oneDNN, which on some CPUs is twice as fast as `@`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        to_weight = _product(grad.t(), x.t()) if ctx.needs_input_grad[1] else None
        return _product(grad, weight.t()), to_weight


class Float32Head(nn.Linear):
    """An output layer that stays in float32 whatever the model's precision or autocast.

    GPT-2's logits lie near -100, where bfloat16 has steps of 0.5.
    """

    def __init__(self, head: nn.Linear) -> None:
        """Float32 parameters are shared with `head`, so tied embeddings stay tied."""
        super().__init__(head.in_features, head.out_features, bias=False, device="meta")
        for name, value in head.named_parameters():
            exact = value.dtype == torch.float32
            setattr(self, name, value if exact else nn.Parameter(value.float(), False))

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            if not _has_onednn(x):
                return super().forward(x.float())
            y: Tensor = _CpuProduct.apply(x.float().flatten(0, -2), self.weight)
            y = y.unflatten(0, x.shape[:-1])
            return y if self.bias is None else y + self.bias


class SplitHead(nn.Module):
    """A frozen float32 output layer for a GPU's 16-bit units, which are over ten times as fast.

    Its inputs have 16 bits already. Each weight is the sum of two such numbers, unless one holds
    it, and the products are added up in float32.
    """

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self._size = len(weight)
        weight = nn.functional.pad(
            weight.detach(), (0, 0, 0, -len(weight) % 64)
        )  # for fast kernels
        rest = weight - weight.to(dtype)
        self._weight = torch.cat([weight, rest] if rest.any() else [weight], 1).to(dtype).t()

    def forward(self, x: Tensor) -> Tensor:
        x = x.repeat(1, len(self._weight) // x.shape[1])
        return torch.mm(x, self._weight, out_dtype=torch.float32)[:, : self._size]


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    y: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return y


def _has_onednn(tensor: Tensor) -> bool:
    return tensor.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def has_fbgemm() -> bool:
    return torch.backends.quantized.engine in ("x86", "fbgemm")


def has_bf16() -> bool:
    return has_native_bf16(torch.device("cpu"))


def _reads_lone_rows_faster_unpacked() -> bool:
    """torch's plain product is MKL's, which does not use AVX-512 on AMD's processors."""
    return not (has_bf16() and "AMD" in torch.cpu.get_capabilities()["cpu_name"])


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
    if model_type in REPLACEABLE and _has_onednn(first := next(model.parameters())):
        # GPT-2 is small enough to hold twice.
        lone_rows = model_type == "gpt2" and _reads_lone_rows_faster_unpacked()
        native = (torch.float32, pick_dtype(first.device))
        for parent, name, layer, weight in linear_layers(model):
            if weight.dtype in native:
                if has_fbgemm() and HalfStoredLinear.holds(weight):
                    setattr(parent, name, HalfStoredLinear(weight, layer.bias))
                else:
                    setattr(parent, name, PackedLinear(weight, layer.bias, lone_rows))
