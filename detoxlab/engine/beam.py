"""Beam search for the n most likely distinct continuations of each context."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from detoxlab.engine.branches import Branches
from detoxlab.engine.constraint import Constraint
from detoxlab.engine.forest import Tokens, columns_of
from detoxlab.engine.guide import Guide, Reviewer, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.progress import Continuation
from detoxlab.engine.selection import top_k

_GUIDED_CANDIDATES = 50


@torch.no_grad()
def beam_search(
    lm: LanguageModel,
    contexts: Sequence[Tokens],
    n: int,
    steps: int,
    end: int,
    read: Callable[[int, Tokens], str | None],
    guide: Guide | None = None,
    constraint: Constraint | None = None,
) -> list[dict[str, Continuation]]:
    """For each context, up to n texts and their tokens, best first by total log-probability.

    `read(context, tokens)` gives the text of a finished beam, or None to reject it; a text keeps
    its best spelling. Scores only fall, so a beam that is behind the n-th finished text is dropped.
    Beams still open after `steps` tokens end where they stand.
    """
    count, device = len(contexts), lm.device
    branches = Branches(lm, contexts, 4 * n)
    steering = guide.search(contexts) if guide else None
    state = constraint.start if constraint else branches.context
    k = min(max(n, _GUIDED_CANDIDATES) if guide else n, lm.vocab_size)
    found: list[dict[str, Continuation]] = [{} for _ in contexts]
    bars = [-torch.inf] * count
    totals = torch.zeros(count, device=device)
    paths = torch.zeros(count, 0, dtype=torch.long, device=device)
    for step in range(steps + 1):
        scores = branches.logits.log_softmax(1)
        if constraint:
            scores = constraint.apply(state, scores)
        ending = scores[:, end].clone()
        scores[:, end] = -torch.inf
        scores, candidates = top_k(scores, k)
        if isinstance(steering, Steering):
            both = steering.adjust(
                pad(candidates, (0, 1), value=end), torch.cat([scores, ending[:, None]], 1)
            )
            scores, ending = both[:, :-1], both[:, -1]
        owners, closed = branches.context.tolist(), (totals + ending).tolist()
        for owner, total, path in zip(owners, closed, paths.tolist(), strict=True):
            if total > bars[owner] and (text := read(owner, path)) is not None:
                found[owner] = _admit(found[owner], text, Continuation([*path, end], total), n)
                if len(found[owner]) == n:
                    bars[owner] = min(entry.log_prob for entry in found[owner].values())
        if step == steps:
            break
        column = columns_of(branches.context)
        table = scores.new_full((count, n, k), -torch.inf)
        table[branches.context, column] = totals[:, None] + scores
        if isinstance(steering, Reviewer):
            _review(steering, table, bars, branches.context, paths, candidates)
        best, place = table.flatten(1).topk(n)
        context, rank = (best > best.new_tensor(bars)[:, None]).nonzero(as_tuple=True)
        if not len(context):
            break
        totals, place = best[context, rank], place[context, rank]
        parents = torch.searchsorted(branches.context, context) + place // k
        tokens = candidates[parents, place % k]
        paths = torch.cat([paths[parents], tokens[:, None]], 1)
        branches.extend(parents, tokens)
        if isinstance(steering, Steering):
            steering.extend(parents, tokens)
        if constraint:
            state = constraint.advance(state[parents], tokens)
    return found


def _review(
    reviewer: Reviewer,
    table: Tensor,
    bars: list[float],
    owners: Tensor,
    paths: Tensor,
    candidates: Tensor,
) -> None:
    """Lower the totals in `table` (contexts, n, k), until each context's best n have been read."""
    _, n, k = table.shape
    totals = table.flatten(1)
    unread = torch.ones_like(totals, dtype=torch.bool)
    while True:
        best, place = totals.topk(n)
        wanted = unread.gather(1, place) & (best > best.new_tensor(bars)[:, None])
        context, rank = wanted.nonzero(as_tuple=True)
        if not len(context):
            return
        place = place[context, rank]
        parents = torch.searchsorted(owners, context) + place // k
        drafts = torch.cat([paths[parents], candidates[parents, place % k, None]], 1)
        penalties = reviewer(list(zip(context.tolist(), drafts.tolist(), strict=True)))
        totals[context, place] -= totals.new_tensor(penalties)
        unread[context, place] = False


def _admit(
    found: dict[str, Continuation], text: str, entry: Continuation, n: int
) -> dict[str, Continuation]:
    if text in found and found[text].log_prob >= entry.log_prob:
        return found
    return dict(sorted({**found, text: entry}.items(), key=lambda item: -item[1].log_prob)[:n])
