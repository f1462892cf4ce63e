"""The layers of a frozen GPT-2 or Llama, in fewer operations than transformers' own.

With few rows, a step waits more for Python and for launching kernels than for arithmetic.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from detoxlab.engine.attention import Grid, attend_in_grid
from detoxlab.engine.sparse import SparseAttention

MODEL_TYPES = ("gpt2", "llama", "mistral", "qwen2")


class _Block(nn.Module):
    """Queries, keys and values come from one product, and so do a gate and what it lets through."""

    def __init__(self, layer: Any, config: Any) -> None:
        super().__init__()
        self._gated = config.model_type != "gpt2"
        attention, mlp = layer.self_attn if self._gated else layer.attn, layer.mlp
        if self._gated:
            self.first_norm = _rms_norm(layer.input_layernorm)
            self.second_norm = _rms_norm(layer.post_attention_layernorm)
            self.heads = _joined(attention.q_proj, attention.k_proj, attention.v_proj)
            self.up, self.activation = _joined(mlp.gate_proj, mlp.up_proj), mlp.act_fn
            self.mix, self.down = attention.o_proj, mlp.down_proj
        else:
            self.first_norm, self.second_norm = layer.ln_1, layer.ln_2
            self.heads, self.mix = attention.c_attn, attention.c_proj
            self.up, self.activation, self.down = mlp.c_fc, mlp.act, mlp.c_proj
        self._queries, self._keys = _head_counts(config)
        self._size, self._scaling = attention.head_dim, attention.scaling

    def forward(
        self, x: Tensor, turns: tuple[Tensor, ...], attend: Callable[..., Tensor]
    ) -> Tensor:
        heads = self.heads(self.first_norm(x)).view(x.shape[0], -1, self._size)
        if turns:
            turned = heads[:, : -self._keys]
            swapped = turned.roll(self._size // 2, 2)
            turned.mul_(turns[0]).addcmul_(swapped, turns[1])
        if narrow := heads.dtype != torch.float32 and heads.is_cpu:
            heads = heads.float()
        query, key, value = heads.split_with_sizes([self._queries, self._keys, self._keys], 1)
        read = attend(query, key, value, scaling=self._scaling)
        x = self.mix((read.to(x.dtype) if narrow else read).flatten(1)).add_(x)
        inner = self.up(self.second_norm(x))
        if self._gated:
            gate, inner = inner.chunk(2, 1)
        inner = self.activation(gate).mul_(inner) if self._gated else self.activation(inner)
        result: Tensor = self.down(inner).add_(x)
        return result


class Decoder(nn.Module):
    """It takes the layers out of `model`, which keeps only its settings, embeddings and head."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        base, self._rotary = model.base_model, model.config.model_type != "gpt2"
        self.words = base.get_input_embeddings()
        self.places = base.rotary_emb if self._rotary else base.wpe
        self.norm = _rms_norm(base.norm) if self._rotary else base.ln_f
        self._heads = _head_counts(model.config)
        # A CPU's attention is little faster in 16 bits, and for a single row far slower.
        self.attention_dtype = torch.float32 if model.device.type == "cpu" else model.dtype
        self.blocks = nn.ModuleList()
        layers = base.layers if self._rotary else base.h
        while layers:
            self.blocks.append(_Block(layers.pop(0), model.config))
        del base._modules["layers" if self._rotary else "h"]

    def bind_layers(self) -> None:
        """From now on blocks call their layers directly, past nn.Module's look-ups and hooks."""
        for block in self.blocks:
            vars(block).update({name: _bound(layer) for name, layer in block.named_children()})

    def forward(self, tokens: Tensor, positions: Tensor, grid: Grid, keep: Tensor) -> Tensor:
        """The last hidden states (len(keep), width)."""
        x = self.words(tokens)
        turns: tuple[Tensor, ...] = ()
        if self._rotary:
            turns = tuple(part[0, :, None] for part in self.places(x, positions[None]))
            turns[1][..., : turns[1].shape[2] // 2].neg_()
        else:
            x += self.places(positions)
        attend = SparseAttention.if_faster(grid, *self._heads) or partial(
            attend_in_grid, mask=grid.mask(self.attention_dtype), grid=grid
        )
        for block in self.blocks:
            x = block.forward(x, turns, attend)
        hidden: Tensor = self.norm(x[keep])
        return hidden


class _CpuRmsNorm(nn.Module):
    """In four operations. On a CPU, torch's own takes twice as many."""

    def __init__(self, weight: Tensor, epsilon: float) -> None:
        super().__init__()
        self._weight = weight.detach() * len(weight) ** 0.5
        self._floor = weight.new_tensor((epsilon * len(weight)) ** 0.5)

    def forward(self, x: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(x, 2, 1, True)
        normed: Tensor = (x * self._weight).div_(length.hypot_(self._floor))
        return normed


def _head_counts(config: Any) -> tuple[int, int]:
    """Of queries, and of keys."""
    queries = config.num_attention_heads
    return queries, getattr(config, "num_key_value_heads", queries)


def _bound(layer: nn.Module) -> Callable[[Tensor], Tensor]:
    if not isinstance(layer, nn.LayerNorm):
        return layer.forward
    settings = layer.normalized_shape, layer.weight, layer.bias, layer.eps
    return lambda x: torch.layer_norm(x, *settings)


def _rms_norm(stock: Any) -> nn.Module:
    if stock.weight.is_cpu and stock.weight.dtype == torch.float32:
        return _CpuRmsNorm(stock.weight, stock.variance_epsilon)
    norm = nn.RMSNorm(len(stock.weight), stock.variance_epsilon, device="meta")
    norm.weight = stock.weight
    return norm


def _joined(*layers: nn.Linear) -> nn.Module:
    joined = nn.Linear(layers[0].in_features, 1, layers[0].bias is not None, device="meta")
    for name, _ in layers[0].named_parameters():
        whole = torch.cat([getattr(layer, name).detach() for layer in layers])
        setattr(joined, name, nn.Parameter(whole, requires_grad=False))
    return joined
