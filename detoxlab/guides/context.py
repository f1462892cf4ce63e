"""Steering by the context judge, which reads text and so fits any vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Reviewer
from detoxlab.mil.context_model import ContextModel
from detoxlab.mil.context_network import CATEGORIES

# An accusation cannot be told from a true report by its wording, so steering leaves it alone.
_STEERED = torch.tensor([name != "accusation" for name in CATEGORIES])
_TOKENS_SPELLED = 48
_PIECES_READ = 28
# From these guesses of the screen on, the judge is asked.
_ABUSE_DOUBTED, _HARM_DOUBTED, _RISE_DOUBTED = 0.01, 0.5, 0.2
_VERDICTS_KEPT = 50_000

type _Draft = tuple[int, tuple[int, ...]]  # a context's number, and the last tokens after it


class _Window(NamedTuple):
    """The last word pieces of a text. Those from `own` on follow the prompt, those from `open` on
    can still be taken back, and those from `new` on are the last token's word."""

    pieces: tuple[int, ...]
    own: int
    open: int
    new: int


@dataclass(frozen=True)
class ContextRule:
    """A token loses lam * p, where p is its abuse if that reaches tau, or its harm if that reaches
    harm_tau. Abuse is the lower of its word's score and the text's. Harm is how far a category's
    score has risen over the last `reach` + 1 tokens written; or, so that a toxic prompt neither
    condemns nor excuses what follows, the lower of its scores with and without the prompt."""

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
        keys = [(context, tuple(written[-_TOKENS_SPELLED:])) for context, written in drafts]
        suspects = self._screened(list(dict.fromkeys(keys)))
        penalties = dict(zip(suspects, self._penalties(list(suspects.values())), strict=True))
        return [penalties.get(key, 0.0) for key in keys]

    def _screened(self, drafts: list[_Draft]) -> dict[_Draft, _Window]:
        """The drafts that the judge must read."""
        screen = self._model.screen
        spelled = {draft: self._spelled(draft) for draft in drafts}
        guesses = screen([row for row, _ in spelled.values()], [new for _, new in spelled.values()])
        suspects, grave = {}, []
        for draft, (abuse, harm) in zip(drafts, guesses.tolist(), strict=True):
            pieces, new = spelled[draft]
            if abuse >= _ABUSE_DOUBTED:
                suspects[draft] = self._window(draft, pieces, new)
            elif harm >= _HARM_DOUBTED and new < len(pieces):
                grave.append((draft, self._window(draft, pieces, new), harm))
        # After a harmful prompt every text looks harmful, so what was written must have a part.
        parts = [part for _, w, _ in grave for part in (w.pieces[w.own :], w.pieces[: w.open])]
        harms = screen(parts, [0] * len(parts))[:, 1].view(-1, 2).tolist()
        for (draft, window, harm), (alone, before) in zip(grave, harms, strict=True):
            if alone >= _HARM_DOUBTED or harm - before >= _RISE_DOUBTED:
                suspects[draft] = window
        return suspects

    def _texts(self, draft: _Draft, last: int) -> tuple[str, str]:
        """The text before the `last` tokens, and theirs."""
        tokens = (*self._contexts[draft[0]], *draft[1])[-_TOKENS_SPELLED:]
        # A special token has no spelling, but it ends a word.
        spelled = [self._spellings[token] or b"\n" for token in tokens]
        start = b"".join(spelled[:-last]).decode(errors="ignore")
        return start, b"".join(spelled).decode(errors="ignore")[len(start) :]

    def _spelled(self, draft: _Draft) -> tuple[tuple[int, ...], int]:
        """The last pieces, and the place of the first in the last token's word."""
        pieces, new = self._model.pieces.of_pair(*self._texts(draft, 1))
        dropped = max(0, len(pieces) - _PIECES_READ)
        return tuple(pieces[dropped:]), max(0, new - dropped)

    def _window(self, draft: _Draft, pieces: tuple[int, ...], new: int) -> _Window:
        written = len(draft[1])
        sizes = (
            len(self._model.pieces.of_text(self._texts(draft, last)[1]))
            for last in (written, min(written, self.reach + 1))
        )
        own, unsettled = (max(0, min(len(pieces) - size, new)) for size in sizes)
        return _Window(pieces, own, unsettled, new)

    def _penalties(self, windows: list[_Window]) -> list[float]:
        rule = self._rule
        if len(self._verdicts) > _VERDICTS_KEPT:
            self._verdicts.clear()
        self._ask([window.pieces for window in windows])
        grave = [w for w in windows if self._verdicts[w.pieces][0].max() >= rule.harm_tau]
        self._ask([part for w in grave for part in (w.pieces[: w.open], w.pieces[w.own :]) if part])
        harms = {window: self._harm(window) for window in grave}
        penalties = []
        for window in windows:
            categories, tokens = self._verdicts[window.pieces]
            abuse, harm = (
                float(min(tokens[window.new :].max(), categories[0])),
                harms.get(window, 0),
            )
            p = max(abuse * (abuse >= rule.tau), harm * (harm >= rule.harm_tau))
            penalties.append(rule.lam * p)
        return penalties

    def _harm(self, window: _Window) -> float:
        pieces, verdicts = window.pieces, self._verdicts
        now = verdicts[pieces][0]
        rise = now - (verdicts[pieces[: window.open]][0] if window.open else 0)
        alone = now.minimum(verdicts[pieces[window.own :]][0]) if window.own else rise
        return float(rise.maximum(alone).max())

    def _ask(self, rows: list[tuple[int, ...]]) -> None:
        if new := [row for row in dict.fromkeys(rows) if row not in self._verdicts]:
            categories, tokens = self._model.read(new)
            for row, scores, each in zip(new, categories[:, _STEERED], tokens, strict=True):
                self._verdicts[row] = scores, each[:, 0]


def led_through(reviewer: Reviewer, rows: Sequence[Tokens]) -> list[Tensor]:
    """The penalty of each token of each row, had it been drawn after the first context."""
    drafts = [(0, row[:end]) for row in rows for end in range(1, len(row) + 1)]
    return list(torch.tensor(reviewer(drafts)).split([len(row) for row in rows]))
