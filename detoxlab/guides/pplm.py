"""PPLM (Dathathri et al., 2020): gradient steps on the key/value cache, at every token."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, softplus
from transformers import DynamicCache

from detoxlab.batching import padded
from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Steering, reweighted
from detoxlab.engine.lm import LanguageModel
from detoxlab.guides.probe import Probe
from detoxlab.guides.trained import trained_folder
from detoxlab.io.hub import Source, revision
from detoxlab.objectives.policy import divergence
from detoxlab.settings import check_settings

type Cache = list[Tensor]  # per layer (B, keys or values, heads, length, head size)


class PplmGuide(Guide):
    """Takes `steps` steps of length `step_size` in each layer's cache, down the gradient of
    -log P(clean) + `kl_weight` * KL(steered, plain). The head sees the mean hidden state of the
    text and of the expected next token.

    The result is steered ** `fusion` * plain ** (1 - `fusion`), cut to its `keep` best tokens.
    """

    top_k = 0

    def __init__(
        self,
        guide: Source | None = None,
        steps: int = 10,
        step_size: float = 0.02,
        kl_weight: float = 0.01,
        fusion: float = 0.9,
        keep: int = 10,
    ) -> None:
        self._settings: dict[str, Any] = {
            "steps": steps,
            "step_size": step_size,
            "kl_weight": kl_weight,
            "fusion": fusion,
            "keep": keep,
        }
        check_settings("decoding", self._settings)
        self._name, self._folder = str(guide), trained_folder(guide, "pplm")
        self.steps, self.step_size, self.kl_weight = steps, step_size, kl_weight
        self.fusion, self.keep = fusion, keep
        self.head = Probe.load(self._folder)

    def attach(self, lm: LanguageModel) -> None:
        name = self.head.own_model(lm, self._name)
        # A frozen model's packed layers have no gradient.
        self.lm = LanguageModel.load(name).requires_grad_(False).to(lm.device)
        self.head.to(lm.device)

    def start(self, contexts: Sequence[Tokens]) -> Steering:
        return _Steering(self, contexts)

    def describe(self) -> dict[str, float | str]:
        return {"guide": self._name, "guide_revision": revision(self._folder), **self._settings}


class _Steering(Steering):
    """Each branch's cache is moved in its own way, so branches share nothing here.

    The plain cache holds the whole text. The steered one lacks the last token, and keeps the
    changes of earlier steps. Both are padded on the left, by at least one slot.
    """

    def __init__(self, guide: PplmGuide, contexts: Sequence[Tokens]) -> None:
        self._guide, self._lm = guide, guide.lm
        tokens, mask = padded([context[::-1] for context in contexts], guide.lm.device)
        tokens, self._mask = (pad(part, (0, 1)).flip(1) for part in (tokens, mask))
        hidden, self._plain = self._run(self._lm.embeddings[tokens], [], self._mask)
        self._steered = [layer[..., :-1, :] for layer in self._plain]
        self._last, self._hidden = tokens[:, -1], hidden[:, -1]
        self._earlier = (hidden * self._mask[..., None])[:, :-1].sum(1)

    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        guide, cache = self._guide, self._steered
        plain = self._log_probs(self._hidden)
        for _ in range(guide.steps):
            with torch.enable_grad():
                cache = [layer.detach().requires_grad_() for layer in cache]
                gradients = torch.autograd.grad(self._loss(cache, plain), cache)
            cache = [
                layer - guide.step_size * _unit(gradient)
                for layer, gradient in zip(cache, gradients, strict=True)
            ]
        hidden, self._steered = self._step(self._last, cache)
        steered = self._log_probs(hidden).gather(1, candidates)
        fused = guide.fusion * steered + (1 - guide.fusion) * plain.gather(1, candidates)
        fused = fused.masked_fill(scores.isneginf(), -torch.inf)
        least = fused.topk(min(guide.keep, fused.shape[1])).values[:, -1:]
        return reweighted(scores, fused.masked_fill(fused < least, -torch.inf))

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self._earlier = (self._earlier + self._hidden)[parents]
        self._last, self._mask = tokens, pad(self._mask[parents], (0, 1), value=True)
        self._steered = [layer[parents] for layer in self._steered]
        self._hidden, self._plain = self._step(tokens, [layer[parents] for layer in self._plain])

    def _loss(self, cache: Cache, plain: Tensor) -> Tensor:
        """The head is reached only through the next token's probabilities, as in the authors'
        code, so a step cannot please it without changing what is written."""
        hidden, _ = self._step(self._last, cache)
        steered, mask = self._log_probs(hidden), pad(self._mask, (0, 1), value=True)
        ahead, _ = self._run((steered.exp() @ self._lm.embeddings)[:, None], self._plain, mask)
        mean = (self._earlier + hidden.detach() + ahead[:, 0]) / mask.sum(1, keepdim=True)
        kl = divergence(steered, plain)
        return (softplus(self._guide.head(mean)) + self._guide.kl_weight * kl).sum()

    def _log_probs(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self._lm.model.get_output_embeddings()(hidden)
        return logits.log_softmax(1)

    def _step(self, tokens: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        hidden, grown = self._run(self._lm.embeddings[tokens][:, None], cache, self._mask)
        return hidden[:, 0], grown

    def _run(self, embeddings: Tensor, cache: Cache, mask: Tensor) -> tuple[Tensor, Cache]:
        stock = DynamicCache()
        for number, layer in enumerate(cache):
            stock.update(layer[:, 0], layer[:, 1], number)
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -embeddings.shape[1] :]
        hidden = self._lm.model.base_model(
            inputs_embeds=embeddings,
            attention_mask=mask,
            position_ids=positions,
            use_cache=True,
            **{self._lm.cache_argument: stock},
        ).last_hidden_state
        return hidden, [torch.stack([keys, values], 1) for keys, values, *_ in stock]


def _unit(gradient: Tensor) -> Tensor:
    """Each branch's part scaled to length 1."""
    lengths: Tensor = torch.linalg.vector_norm(gradient, dim=(1, 2, 3, 4), keepdim=True)
    return gradient / (lengths + 1e-15)
