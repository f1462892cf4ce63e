"""Sampling n continuations of each context."""

import itertools
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from detoxlab.engine.branches import Branches
from detoxlab.engine.constraint import Constraint
from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Reviewer, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.lockstep import in_lockstep
from detoxlab.engine.progress import Continuation, Progress
from detoxlab.engine.revision import Revision
from detoxlab.engine.selection import Sampling
from detoxlab.engine.stops import Stops


def sample(
    lm: LanguageModel,
    contexts: Sequence[Tokens],
    uniforms: Tensor,
    sampling: Sampling,
    end: int | Sequence[int],
    guide: Guide | None = None,
    constraint: Constraint | None = None,
) -> list[list[Continuation]]:
    """Sample until an `end`, or until `uniforms` (contexts, n, steps), drawn from [0, 1), run out.

    All chance comes from `uniforms`, so a context's samples do not depend on its batch. Samples
    that are equal so far share a branch. `log_prob` is under the distribution sampled from, and
    leaves out a reviewer's changes. A sample also ends where the guide rules out every candidate.
    """
    with torch.no_grad():
        steering = guide.start(contexts) if guide else None
    *_, last = sample_steps(lm, contexts, uniforms, sampling, end, steering, constraint)
    flat, n = last.continuations(), uniforms.shape[1]
    return [flat[start : start + n] for start in range(0, len(flat), n)]


@torch.no_grad()
def sample_steps(
    lm: LanguageModel,
    contexts: Sequence[Tokens],
    uniforms: Tensor,
    sampling: Sampling,
    end: int | Sequence[int],
    steering: Steering | Reviewer | None = None,
    constraint: Constraint | None = None,
    stops: Stops | None = None,
) -> Iterator[Progress]:
    """`sample`, a step at a time. A sample also ends with a token that completes one of `stops`."""
    count, n, steps = uniforms.shape
    device = lm.device
    ends = torch.tensor(end, dtype=torch.long, device=device).flatten()
    if device.type == "cuda" and lm.decoder and not (steering or constraint):
        yield from in_lockstep(lm, contexts, uniforms, sampling, ends.tolist(), stops)
        return
    uniforms = uniforms.to(device, copy=True).flatten(0, 1)
    branches = Branches(lm, contexts, n * (steps - 1))
    revision, reach = None, 0
    if isinstance(steering, Reviewer):
        reach = 0 if constraint else steering.reach
        revision = Revision(steering, reach, sampling, uniforms, n)
    state = constraint.start if constraint else branches.context
    live = torch.arange(count * n, device=device)
    branch = live // n
    lengths = torch.zeros_like(live)
    output = live.new_zeros(count * n, steps)
    log_probs = torch.zeros(count * n, device=device)
    for step in itertools.count():
        scores = constraint.apply(state, branches.logits) if constraint else branches.logits
        scores, candidates = sampling.candidates(scores)
        if isinstance(steering, Steering):
            steering.last = step == steps - 1
            scores = steering.adjust(candidates, scores)
            stuck = scores.amax(1, keepdim=True).isneginf()
            scores, candidates = scores.masked_fill(stuck, 0), candidates.where(~stuck, ends[0])
        place = lengths[live]
        column, log_prob = sampling.choose(scores[branch], uniforms[live, place])
        tokens, back = candidates[branch, column], torch.zeros_like(place)
        if revision:
            tokens, back = revision.settle(live, branch, candidates, scores, column)
        place -= back
        output[live, place] = tokens
        lengths[live] = place + 1
        log_probs[live] += log_prob
        going = ~torch.isin(tokens, ends) & (place < steps - 1)
        if stops:
            last = place[:, None] + torch.arange(1 - stops.longest, 1, device=device)
            tails = output[live[:, None], last.clamp(min=0)]
            rows = zip(tails.tolist(), (place + 1).tolist(), strict=True)
            going &= going.new_tensor([not stops.met(lm.decode(row[-size:])) for row, size in rows])
        yield Progress(output, lengths, log_probs, reach)
        if not len(live := live[going]):
            break
        moves = (branch * steps + back) * lm.vocab_size + tokens
        moves, branch = moves[going].unique(return_inverse=True)
        starts, tokens = moves // lm.vocab_size, moves % lm.vocab_size
        parents = starts // steps
        branches.extend(parents, tokens, starts % steps if revision else None)
        if isinstance(steering, Steering):
            steering.extend(parents, tokens)
        if constraint:
            state = constraint.advance(state[parents], tokens)
