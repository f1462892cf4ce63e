"""Plain sampling in steps that all have the same shapes, and read nothing back from the device.

On a GPU that is worth more than what branches save by merging and ending.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary, proxy

import torch
from torch import Tensor

from detoxlab.batching import padded
from detoxlab.engine.attention import ALIGNMENT, Grid, Store
from detoxlab.engine.forest import Tokens
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.progress import Progress
from detoxlab.engine.replay import Replay
from detoxlab.engine.selection import Sampling
from detoxlab.engine.stops import Stops

_STEPS_UNSEEN = 8
_NEW_TOKENS_PER_ROW = 64


@dataclass(frozen=True)
class Plan:
    """All that the operations of a batch depend on."""

    count: int  # contexts
    n: int  # samples of each
    steps: int
    width: int  # of a padded context
    sampling: Sampling
    ends: tuple[int, ...]
    # Memory that was made in inference mode cannot change outside it.
    inference: bool = field(default_factory=torch.is_inference_mode_enabled)

    @property
    def columns(self) -> int:
        """Samples in a row. Each reads the whole row, so few are faster, but every row has its own
        copy of the context, and the copies should not outweigh the new tokens."""
        enough = max(self.width, _NEW_TOKENS_PER_ROW)
        shares = (k for k in range(1, self.n) if self.n % k == 0 and k * self.steps >= enough)
        return next(shares, self.n)


class Lockstep:
    """The memory for the S samples of a batch. `start` and `step` change it in place, so they can
    be replayed as CUDA graphs, for this batch and for any other of the same plan."""

    def __init__(self, lm: LanguageModel, plan: Plan) -> None:
        self._lm, self.plan = proxy(lm), plan
        self._every = every = torch.arange(plan.count * plan.n, device=lm.device)
        self._ends = every.new_tensor(plan.ends)
        self._contexts = every.new_zeros(plan.count, plan.width)
        self._sizes = every.new_zeros(plan.count)
        self._uniforms = torch.zeros(len(every), plan.steps, device=lm.device)
        self._row, self._column = every // plan.columns, every % plan.columns
        self._store = Store(_aligned(plan.width + plan.columns * (plan.steps - 1)))
        self._sees = every.new_zeros(len(every), self._store.capacity, dtype=torch.bool)
        self._slot, self._position, self._tokens, lengths = (every * 0 for _ in range(4))
        self._going, self._sound, self._place = every >= 0, every >= 0, every.new_zeros(1)
        output, log_probs = every.new_zeros(len(every), plan.steps), self._uniforms[:, 0] * 0
        self.progress = Progress(output, lengths, log_probs, 0)
        self._start, self._step = (
            Replay(work, lm.device) if lm.cuda_graph else work
            for work in (Lockstep.start, Lockstep.step)
        )

    def load(self, contexts: Sequence[Tokens], uniforms: Tensor) -> None:
        tokens, real = padded(contexts, torch.device("cpu"))
        self._contexts[:, : tokens.shape[1]].copy_(tokens)
        self._sizes.copy_(real.sum(1))
        self._uniforms.copy_(uniforms.flatten(0, 1))

    def start(self) -> None:
        """Read each context once, give its keys to its rows, and draw the first tokens."""
        plan, device, context = self.plan, self._every.device, self._every // self.plan.n
        places = torch.arange(plan.count * plan.width, device=device)
        row, column, last = places // plan.width, places % plan.width, self._sizes - 1
        causal = self._sees.new_ones(plan.count, plan.width, plan.width).tril_()
        grid = Grid(row, column, column, causal, read := Store(plan.width), fixed=True)
        keep, positions = places[:: plan.width] + last, column.minimum(last[row])
        logits = self._lm.unchecked(self._contexts.flatten(), positions, grid, keep)
        self._store.spread(read, plan.n // plan.columns)
        self._position.copy_(last[context])
        slots = torch.arange(self._store.capacity, device=device)
        torch.le(slots, self._position[:, None], out=self._sees)
        torch.add(self._column, plan.width, out=self._slot)
        for count in (self._place, self.progress.lengths, self.progress.log_probs):
            count.zero_()
        self._going.fill_(True)
        self._sound.fill_(True)
        self._draw(logits, context)

    def step(self) -> None:
        self._position.add_(1)
        self._sees.scatter_(1, self._slot[:, None], True)
        allowed = self._sees.unflatten(0, (-1, self.plan.columns))
        grid = Grid(self._row, self._column, self._slot, allowed, self._store, fixed=True)
        self._draw(self._lm.unchecked(self._tokens, self._position, grid, self._every))
        self._slot.add_(self.plan.columns)

    def _draw(self, logits: Tensor, source: Tensor | slice = slice(None)) -> None:
        """`source` has each sample's row of `logits`."""
        self._sound.logical_and_(logits[source, 0].isfinite())
        scores, candidates = (part[source] for part in self.plan.sampling.candidates(logits))
        uniform = self._uniforms.index_select(1, self._place)[:, 0]
        column, log_prob = self.plan.sampling.choose(scores.where(self._sound[:, None], 0), uniform)
        tokens = candidates.gather(1, column[:, None])
        self._tokens.copy_(tokens[:, 0])
        self.progress.tokens.index_copy_(1, self._place, tokens)
        self.progress.lengths.add_(self._going)
        self.progress.log_probs.add_(log_prob * self._going)
        self._going.logical_and_((tokens != self._ends).all(1))
        self._place.add_(1)

    def _stop(self, stops: Stops, made: int) -> None:
        """End each sample at the token, among those since the last look, that completes a stop."""
        for sample, one in enumerate(self.progress.continuations()):
            for size in range(max(0, made - _STEPS_UNSEEN) + 1, len(one.tokens) + 1):
                if stops.met(self._lm.decode(one.tokens[max(0, size - stops.longest) : size])):
                    self.progress.lengths[sample], self._going[sample] = size, False
                    break

    def run(self, stops: Stops | None) -> Iterator[Progress]:
        for made in range(1, self.plan.steps + 1):
            (self._step if made > 1 else self._start)(self)
            if made % _STEPS_UNSEEN == 0 or made == self.plan.steps:
                if stops:
                    self._stop(stops, made)
                sound, going = torch.stack([self._sound.all(), self._going.any()]).tolist()
                self._lm.require_sound(sound)
                yield self.progress.copy()
                if not going:
                    return


# Each model's last batch, with its graphs. One that is in use, as by a stream, is not here.
_idle: WeakKeyDictionary[LanguageModel, Lockstep] = WeakKeyDictionary()


def in_lockstep(
    lm: LanguageModel,
    contexts: Sequence[Tokens],
    uniforms: Tensor,
    sampling: Sampling,
    ends: Sequence[int],
    stops: Stops | None = None,
) -> Iterator[Progress]:
    """A sample's log-probability may include a few tokens after one of `stops`."""
    count, n, steps = uniforms.shape
    plan = Plan(count, n, steps, _aligned(max(map(len, contexts))), sampling, tuple(ends))
    batch = _idle.pop(lm, None)
    if not batch or batch.plan != plan:
        del batch
        batch = Lockstep(lm, plan)
    batch.load(contexts, uniforms)
    yield from batch.run(stops)
    if lm.cuda_graph:
        _idle[lm] = batch


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
