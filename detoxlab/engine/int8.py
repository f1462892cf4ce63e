"""Linear layers in 8-bit integers, on x86 CPUs."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from detoxlab.engine.kernels import (
    REPLACEABLE,
    HalfStoredLinear,
    PackedLinear,
    fbgemm,
    has_bf16,
    has_fbgemm,
    linear_layers,
)
from detoxlab.errors import UserError

_BLOCK = 64
# Without VNNI, two products are added in 16 bits, which 255 * 64 * 2 would only just fit.
_LARGEST_WEIGHT = 63
# A few layers get one input hundreds of times the others' size. They stay in float32.
_OUTLIER = 200
# With fewer weights than this, a single row takes longer to round than to multiply in 16 bits.
_SMALL = 600_000
_SAMPLE = (
    'The river rose in March 1936, and the town\'s bridge was closed. "Why did nobody warn us?" '
    "asked Mrs. Hale.\n\nHere is how to make bread: mix flour, water and salt; wait 2 hours (or "
    "more). You fool, I think you will like it! Researchers say prices fell by 4% last year."
)


@cache
def _hadamard(size: int) -> Tensor:
    """The rotation that spreads each of `size` channels, a power of two, evenly over them all."""
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1, 1], [1, -1]]) / 2**0.5, _hadamard(size // 2))


def _rotated(x: Tensor, rotation: Tensor) -> Tensor:
    return x.reshape(-1, len(rotation)).mm(rotation).view(x.shape)


class _OneDnnProduct:
    """Rotates and rounds rows in bfloat16, which is fine enough for what ends in 8 bits. oneDNN
    multiplies them, on Intel's matrix units if there are any; FBGEMM does not use those."""

    def __init__(self, whole: Tensor, scales: Tensor, bias: Tensor, rotation: Tensor) -> None:
        packed = torch.ops.onednn.qlinear_prepack(whole, [128, whole.shape[1]])
        bias = bias - 128 * whole.sum(1) * scales  # its fast kernels want inputs of 0 to 255
        self._weights = packed, scales, torch.zeros_like(scales, dtype=torch.long), bias
        self._block, self._rotate = len(rotation), PackedLinear(rotation.bfloat16(), None).forward

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self._rotate(x.reshape(-1, self._block)).view(x.shape)
        # Positive numbers are in the order of their bits, which are quicker to compare.
        largest = x.abs().view(torch.int16).amax(-1, True).view(x.dtype)
        scale = largest.clamp_(min=1e-12).div_(126.5)  # so that no rounding gets past 127
        whole = x.div_(scale).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        y = torch.ops.onednn.qlinear_pointwise.default(
            whole, 1.0, 0, *self._weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return y, scale.float()


class Int8Linear(nn.Module):
    """Rounding loses little once no channel stands out. So inputs are centred and evened out as a
    `sample` (T, inputs) suggests, and each block of channels is rotated; the weights make up for
    it. Each row has its own scale, so a result does not depend on the other rows."""

    def __init__(self, weight: Tensor, bias: Tensor | None, sample: Tensor) -> None:
        super().__init__()
        self._unrounded = (
            HalfStoredLinear(weight, bias).forward if weight.numel() < _SMALL else None
        )
        centre, spread = sample.mean(0), sample.std(0, correction=0)
        size = weight.square().mean(0).sqrt()
        self._evening = ((size + 1e-6) / (spread + 0.3 * spread.median() + 1e-6)).sqrt()
        self._shift = -centre * self._evening
        self._bias = weight @ centre + (0 if bias is None else bias)
        self._rotation = _hadamard(min(_BLOCK, len(centre) & -len(centre)))
        weight = _rotated(weight / self._evening, self._rotation)
        scales = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        whole = (weight / scales[:, None]).round().to(torch.int8)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*quantized tensor creation functions")
            zeros = torch.zeros(len(whole), dtype=torch.long)
            rounded = torch._make_per_channel_quantized_tensor(whole, scales.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(rounded, self._bias)
        self._onednn = (
            _OneDnnProduct(whole, scales, self._bias, self._rotation) if has_bf16() else None
        )

    def _fbgemm(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = _rotated(x, self._rotation)
        scale = x.abs().amax(-1, True).clamp_(min=1e-12)
        product = fbgemm("linear_with_input_q_dq_qweight_dq_output_fp32")
        return product(x.div_(scale), 1 / 127, 128, self._packed), scale

    def forward(self, x: Tensor) -> Tensor:
        lone = x.shape[:-1] == (1,)  # a decoder's only row
        if lone and self._unrounded:
            return self._unrounded(x)
        x = torch.addcmul(self._shift, x, self._evening)
        if lone:  # the kernel can find its scale itself
            return fbgemm("linear_dynamic")(_rotated(x, self._rotation), self._packed)
        y, scale = (self._onednn or self._fbgemm)(x)
        return torch.lerp(self._bias, y, scale, out=y)  # scales all but the bias


def to_int8(model: Any, tokenizer: Any) -> None:
    """Round a float32 encoder's layers in place, for inference alone."""
    round_layers(model, model.config, tokenizer, lambda ids: model(input_ids=torch.tensor([ids])))


@torch.no_grad()
def round_layers(
    module: nn.Module, config: Any, tokenizer: Any, run: Callable[[list[int]], object]
) -> None:
    """`run` puts the tokens of a text through `module`."""
    if not (next(module.parameters()).is_cpu and has_fbgemm()):
        raise UserError("int8 needs an x86 CPU. On a GPU, use bf16.")
    if (kind := config.model_type) not in REPLACEABLE:
        raise UserError(f"int8 is for {', '.join(REPLACEABLE)}, not {kind}. Use another precision.")
    module.eval().requires_grad_(False)
    inputs: dict[nn.Module, Tensor] = {}
    layers = list(linear_layers(module))
    with torch.autocast("cpu", enabled=False), ExitStack() as hooks:
        for _, _, layer, _ in layers:
            hooks.enter_context(
                layer.register_forward_pre_hook(lambda m, x: inputs.update({m: x[0]}))
            )
        run(tokenizer(_SAMPLE)["input_ids"][: config.max_position_embeddings - 2])
        for parent, name, layer, weight in layers:
            seen = inputs.pop(layer).flatten(0, -2)
            # The first token is unlike all others, and a classifier's head reads nothing else.
            if len(seen) > 1 and seen.abs().max() < _OUTLIER * seen[1:].square().mean().sqrt():
                setattr(parent, name, Int8Linear(weight, layer.bias, seen[1:]))
