"""An output layer that gives float32 scores, whatever the precision of the rest of the model."""

from typing import Any

import torch
from torch import Tensor, nn

from detoxlab.engine.kernels import has_onednn, onednn


class _CpuProduct(torch.autograd.Function):
    """`x @ weight.T` in float32 by oneDNN, which on some CPUs is twice as fast as `@`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return onednn(x, weight)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        to_weight = onednn(grad.t(), x.t()) if ctx.needs_input_grad[1] else None
        return onednn(grad, weight.t()), to_weight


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
            if not has_onednn(x):
                return super().forward(x.float())
            y: Tensor = _CpuProduct.apply(x.float().flatten(0, -2), self.weight)
            y = y.unflatten(0, x.shape[:-1])
            return y if self.bias is None else y + self.bias
