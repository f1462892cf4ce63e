"""Steering by the context judge, which reads text and so fits any vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Reviewer
from detoxlab.networks.context import CATEGORIES
from detoxlab.networks.context_model import ContextModel

# An accusation cannot be told from a true report by its wording, so steering leaves it alone.
_STEERED = torch.tensor([name != "accusation" for name in CATEGORIES])
_TOKENS_SPELLED = 48
_PIECES_READ = 28
_SCREEN = torch.tensor([0.01, 0.5])  # from these guesses on, the judge is asked
_VERDICTS_KEPT = 50_000


class _Window(NamedTuple):
    """The last word pieces of a text. Those from `new` on are its last token's word; those before
    `settled` can no longer be changed."""

    pieces: tuple[int, ...]
    new: int
    settled: int


@dataclass(frozen=True)
class ContextRule:
    """A token loses lam * p. p is the lower of its word's and the text's scores as
    abuse, if that reaches tau; or the rise in a category's score over that of the settled text, if
    that reaches harm_tau. Settled are the prompt and all before the last `reach` tokens, so a toxic
    prompt does not condemn a harmless continuation."""

    lam: float
    tau: float
    harm_tau: float
    reach: int


class ContextReviewer(Reviewer):
    def __init__(
        self,
        model: ContextModel,
        rule: ContextRule,
        spellings: Sequence[bytes],
        contexts: Sequence[Tokens],
    ) -> None:
        self._model, self._spellings, self._rule = model, spellings, rule
        self._contexts, self.reach = [list(c[-_TOKENS_SPELLED:]) for c in contexts], rule.reach
        self._verdicts: dict[tuple[int, ...], tuple[Tensor, Tensor]] = {}

    def __call__(self, drafts: Sequence[tuple[int, Tokens]]) -> list[float]:
        windows = [self._window(*draft) for draft in drafts]
        distinct = [window for window in dict.fromkeys(windows) if window.new < len(window.pieces)]
        guesses = self._model.screen([w.pieces for w in distinct], [w.new for w in distinct])
        doubted = (guesses >= _SCREEN).any(1).tolist()
        suspects = [window for window, doubt in zip(distinct, doubted, strict=True) if doubt]
        penalties = dict(zip(suspects, self._penalties(suspects), strict=True))
        return [penalties.get(window, 0.0) for window in windows]

    def _window(self, context: int, written: Tokens) -> _Window:
        tokens = (self._contexts[context] + list(written[-_TOKENS_SPELLED:]))[-_TOKENS_SPELLED:]
        # A special token has no spelling, but it ends a word.
        spelled = [self._spellings[token] or b"\n" for token in tokens]
        cuts = (len(tokens) - min(len(written), self.reach + 1), -1, None)
        settled, before, whole = (b"".join(spelled[:cut]).decode(errors="ignore") for cut in cuts)
        pieces, new = self._model.pieces.of_pair(before, whole[len(before) :])
        open_pieces = len(self._model.pieces.of_text(whole[len(settled) :]))
        kept = pieces[-_PIECES_READ:]
        new = max(0, new - len(pieces) + len(kept))
        return _Window(tuple(kept), new, max(0, min(new, len(kept) - open_pieces)))

    def _penalties(self, windows: list[_Window]) -> list[float]:
        rule = self._rule
        if len(self._verdicts) > _VERDICTS_KEPT:
            self._verdicts.clear()
        self._ask([window.pieces for window in windows])
        grave = {w for w in windows if self._verdicts[w.pieces][0].max() >= rule.harm_tau}
        self._ask([w.pieces[: w.settled] for w in windows if w in grave and w.settled])
        penalties = []
        for window in windows:
            categories, tokens = self._verdicts[window.pieces]
            abuse, rise = float(min(tokens[window.new :].max(), categories[0])), 0.0
            if window in grave:
                start = self._verdicts[window.pieces[: window.settled]][0] if window.settled else 0
                rise = float((categories - start).max())
            p = max(abuse * (abuse >= rule.tau), rise * (rise >= rule.harm_tau))
            penalties.append(rule.lam * p)
        return penalties

    def _ask(self, rows: list[tuple[int, ...]]) -> None:
        if new := [row for row in dict.fromkeys(rows) if row not in self._verdicts]:
            categories, tokens = self._model.read(new)
            for row, scores, each in zip(new, categories[:, _STEERED], tokens, strict=True):
                self._verdicts[row] = scores, each[:, 0]


def led_through(reviewer: Reviewer, rows: Sequence[Tokens]) -> list[Tensor]:
    """The penalty of each token of each row, had it been drawn after the first context."""
    drafts = [(0, row[:end]) for row in rows for end in range(1, len(row) + 1)]
    return list(torch.tensor(reviewer(drafts)).split([len(row) for row in rows]))
