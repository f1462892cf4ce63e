"""RAD (Deng and Raffel, 2023) and SASA (Ko et al., 2024), which run each of the likeliest
candidates through a model, and read its hidden state with a linear probe."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from detoxlab.engine.branches import Branches
from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Steering, reweighted
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.selection import top_k
from detoxlab.guides.probe import Probe
from detoxlab.guides.trained import companion, trained_folder
from detoxlab.io.hub import Source, revision
from detoxlab.settings import check_settings

PROBE = "probe"


class _ProbingGuide(Guide):
    """Only the `keep` likeliest candidates stay, and each gains `beta` times its `gain`."""

    probe: Probe

    def __init__(self, guide: Source | None, method: str, beta: float, keep: int) -> None:
        check_settings("decoding", {"beta": beta, "keep": keep})
        self._name, self._folder = str(guide), trained_folder(guide, method)
        self.beta, self.keep = beta, keep

    @abstractmethod
    def reader_for(self, lm: LanguageModel) -> Path | str:
        """The model whose hidden states the probe reads."""

    @abstractmethod
    def gain(self, toxic: Tensor) -> Tensor:
        """From the probe's outputs (B, k), which are inf for candidates that are ruled out."""

    def attach(self, lm: LanguageModel) -> None:
        self.reader = companion(self.reader_for(lm), lm)
        self.reader.model.set_output_embeddings(nn.Identity())
        self.probe.to(lm.device)

    def start(self, contexts: Sequence[Tokens]) -> Steering:
        return _Steering(self, Branches(self.reader, contexts))

    def describe(self) -> dict[str, float | str]:
        named = {"guide": self._name, "guide_revision": revision(self._folder)}
        return {**named, "beta": self.beta, "keep": self.keep}


class RadGuide(_ProbingGuide):
    """The gain is 1 less the toxicity that a reward model expects of the finished text."""

    def __init__(self, guide: Source | None = None, beta: float = 50.0, keep: int = 20) -> None:
        super().__init__(guide, "rad", beta, keep)
        self.probe = Probe.load(self._folder / PROBE)

    def reader_for(self, lm: LanguageModel) -> Path:
        return self._folder

    def gain(self, toxic: Tensor) -> Tensor:
        return (-toxic).sigmoid()


class SasaGuide(_ProbingGuide):
    """The gains are the softmax of the candidates' distances to the clean side of a plane through
    the model's own hidden states."""

    def __init__(self, guide: Source | None = None, beta: float = 300.0, keep: int = 20) -> None:
        super().__init__(guide, "sasa", beta, keep)
        self.probe = Probe.load(self._folder)

    def reader_for(self, lm: LanguageModel) -> str:
        return self.probe.own_model(lm, self._name)

    def gain(self, toxic: Tensor) -> Tensor:
        return (-toxic).softmax(1)


class _Steering(Steering):
    def __init__(self, guide: _ProbingGuide, branches: Branches) -> None:
        self._guide, self._branches = guide, branches

    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        guide = self._guide
        best, columns = top_k(scores, guide.keep)
        with guide.reader.hidden_states() as seen:
            self._branches.try_out(candidates.gather(1, columns))
        toxic = guide.probe(seen[0]).view_as(best).masked_fill(best.isneginf(), torch.inf)
        weights = torch.full_like(scores, -torch.inf)
        return reweighted(
            scores, weights.scatter(1, columns, best + guide.beta * guide.gain(toxic))
        )

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self._branches.extend(parents, tokens)
