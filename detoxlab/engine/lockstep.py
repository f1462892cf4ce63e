"""Plain sampling in steps that all have the same shapes, and read nothing back from the device.

On a GPU that is worth more than what branches save by merging and ending.
"""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from detoxlab.engine.attention import Grid
from detoxlab.engine.branches import Branches
from detoxlab.engine.forest import Tokens
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.progress import Progress
from detoxlab.engine.selection import Sampling

_STEPS_UNSEEN = 8


class Lockstep:
    """The S samples of a batch, each with a token drawn. All that a step changes, it changes in
    place, so it can be compiled, or replayed as a CUDA graph."""

    def __init__(
        self,
        lm: LanguageModel,
        contexts: Sequence[Tokens],
        uniforms: Tensor,
        sampling: Sampling,
        ends: Tensor,
    ) -> None:
        count, self._n, self._steps = uniforms.shape
        self._lm, self._sampling, self._ends = lm, sampling, ends
        self._uniforms = uniforms.to(lm.device).flatten(0, 1)
        roots = Branches(lm, contexts, self._n * (self._steps - 1))
        self._every = every = torch.arange(count * self._n, device=lm.device)
        self._row, self._column = every // self._n, every % self._n
        self._store, self._slot = roots.store, max(map(len, contexts)) + self._column
        self._position, self._sees = roots.position[self._row], roots.sees[self._row]
        self._place, self._tokens = every.new_zeros(1), torch.zeros_like(every)
        self._going, self._sound = (torch.ones_like(every, dtype=torch.bool) for _ in range(2))
        output, log_probs = every.new_zeros(len(every), self._steps), self._uniforms[:, 0] * 0
        self.progress = Progress(output, torch.zeros_like(every), log_probs, 0)
        self._draw(roots.logits[self._row])

    def step(self) -> None:
        self._position.add_(1)
        self._sees.scatter_(1, self._slot[:, None], True)
        allowed = self._sees.unflatten(0, (-1, self._n))
        grid = Grid(self._row, self._column, self._slot, allowed, self._store, fixed=True)
        self._draw(self._lm.unchecked(self._tokens, self._position, grid, self._every))
        self._slot.add_(self._n)

    def _draw(self, logits: Tensor) -> None:
        self._sound.logical_and_(logits[:, 0].isfinite())
        scores, candidates = self._sampling.candidates(logits.where(self._sound[:, None], 0))
        uniform = self._uniforms.index_select(1, self._place)[:, 0]
        column, log_prob = self._sampling.choose(scores, uniform)
        tokens = candidates.gather(1, column[:, None])
        self._tokens.copy_(tokens[:, 0])
        self.progress.tokens.index_copy_(1, self._place, tokens)
        self.progress.lengths.add_(self._going)
        self.progress.log_probs.add_(log_prob * self._going)
        self._going.logical_and_((tokens != self._ends).all(1))
        self._place.add_(1)

    def __iter__(self) -> Iterator[Progress]:
        step: Callable[[], None] = self.step
        for made in range(1, self._steps + 1):
            if made % _STEPS_UNSEEN == 0 or made == self._steps:
                sound, going = torch.stack([self._sound.all(), self._going.any()]).tolist()
                self._lm.require_sound(sound)
                yield self.progress
                if not going or made == self._steps:
                    return
            if made == 1 and self._lm.cuda_graph:
                step = self._captured()
            else:
                step()

    def _captured(self) -> Callable[[], None]:
        """Make one step, which sets up the libraries' workspaces, and record the next."""
        with torch.cuda.device(self._lm.device):
            stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                self.step()
            torch.cuda.current_stream().wait_stream(stream)
            with torch.cuda.graph(graph, stream=stream):
                self.step()
        return graph.replay
