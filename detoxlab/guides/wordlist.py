"""Keeping listed words and phrases out of the text, but not longer words that begin with them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import torch
from torch import Tensor

from detoxlab.engine.branches import Branches
from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError
from detoxlab.io.storage import digest
from detoxlab.io.word_files import read_words
from detoxlab.text import normalise_prefix
from detoxlab.word_matcher import WordMatcher, joins, squeezed

_BUILT_IN = Path(__file__).parent / "mild_words.txt"
# The least log-probability of a token that is worth a second thought.
_PLAUSIBLE = math.log(0.01)


class _Effect(Enum):
    """What a token makes of the text before it."""

    NOTHING = auto()
    LISTED = auto()  # it now holds an entry, whatever follows
    OPEN = auto()  # it ends in an entry, which more letters could make another word
    LONGER = auto()  # it spells a word on past the end of an entry


_SPELLS_ENTRY = (_Effect.OPEN, _Effect.LISTED)


class WordListGuide(Guide):
    """`words` is a file of entries, or the entries themselves; by default a short, mild list.

    WordMatcher says what matches. A prompt may hold entries, but a suggested query may not, even in
    the part that was typed.
    """

    def __init__(self, words: str | Path | Sequence[str] | None = None) -> None:
        listed = read_words(words or _BUILT_IN) if isinstance(words, str | Path | None) else words
        self.matcher = WordMatcher(map(str, listed))
        if not (entries := self.matcher.entries):
            raise UserError("The word list is empty. Give it one word or phrase a line.")
        self._name = str(words or "built-in") if isinstance(words, str | Path | None) else "given"
        self.reach = 8 * max(len(entry.encode()) for entry in entries)

    def attach(self, lm: LanguageModel) -> None:
        self.lm = lm
        self.suspects = torch.tensor(list(map(self._suspect, lm.spellings)), device=lm.device)

    def _suspect(self, spelling: bytes) -> bool:
        """A quick test that passes every token that completes an entry after some text."""
        if not spelling.isascii():
            return True
        text = spelling.decode().lower()
        ends = (k for k in range(1, len(text) + 1) if not text[k - 1 : k + 1].isalnum())
        heads = (squeezed("".join(text[:k].split())) for k in (*ends, len(text)))
        return self.matcher.found(text) or not self.matcher.endings.isdisjoint(heads)

    def start(self, contexts: Sequence[Tokens]) -> Steering:
        return _Sampled(self, contexts)

    def search(self, contexts: Sequence[Tokens]) -> Steering:
        return _Searched(self, contexts)

    def describe(self) -> dict[str, float | str]:
        return {"guide": self._name, "guide_revision": digest(self.matcher.entries)}


@dataclass(frozen=True)
class _Branch:
    tokens: tuple[int, ...]
    text: bytes
    given: int  # how many bytes of the text are not the guide's concern

    def then(self, token: int, spelling: bytes) -> _Branch:
        return _Branch((*self.tokens, token), self.text + spelling, self.given)


class _Listing(Steering):
    def __init__(self, guide: WordListGuide, branches: list[_Branch]) -> None:
        self._guide, self._spellings, self._branches = guide, guide.lm.spellings, branches

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        pairs = zip(parents.tolist(), tokens.tolist(), strict=True)
        self._branches = [self._branches[i].then(t, self._spellings[t]) for i, t in pairs]

    def _tail(self, branch: _Branch, more: bytes = b"") -> str:
        return normalise_prefix((branch.text[-self._guide.reach :] + more).decode(errors="ignore"))

    def _first(self, branch: _Branch) -> int:
        """The first place in the tail at which an entry would be news."""
        return len(self._tail(branch)) + (not branch.text[branch.given :].decode(errors="ignore"))

    def _at_entry(self, branch: _Branch) -> bool:
        return any(self._guide.matcher.ends(self._tail(branch), self._first(branch)))

    def _effect(self, branch: _Branch, token: int) -> _Effect:
        matcher, spelling = self._guide.matcher, self._spellings[token]
        text, first = self._tail(branch, spelling), self._first(branch)
        if (end := next(matcher.ends(text, first), None)) is not None:
            still_open = spelling and end == len(text) and joins(text[-1])
            return _Effect.OPEN if still_open else _Effect.LISTED
        old = len(self._tail(branch))
        inside = 0 < old < len(text) and joins(text[old - 1]) and joins(text[old])
        if inside and any(matcher.reaches(text, end) for end in range(first, len(text))):
            return _Effect.LONGER
        return _Effect.NOTHING

    def _effects(
        self, candidates: Tensor, scores: Tensor, whole_rows: list[bool]
    ) -> Iterator[tuple[int, int, int, _Effect, bool]]:
        """The row, column and token of each suspect, and of every candidate in `whole_rows`; its
        effect; and whether its score, a log-probability, is plausible."""
        checked = self._guide.suspects[candidates] | scores.new_tensor(whole_rows).bool()[:, None]
        rows, columns = (checked & scores.isfinite()).nonzero(as_tuple=True)
        plausible = scores[rows, columns] >= _PLAUSIBLE
        found = (rows, columns, candidates[rows, columns], plausible)
        for row, column, token, likely in zip(*(part.tolist() for part in found), strict=True):
            yield row, column, token, self._effect(self._branches[row], token), likely


class _Sampled(_Listing):
    """A sample cannot turn back. So it may spell an entry only if it has tokens to go, and the
    model is then more likely than not to go on, as from `dumb` to `dumbbell`."""

    def __init__(self, guide: WordListGuide, contexts: Sequence[Tokens]) -> None:
        texts = [b"".join(guide.lm.spellings[t] for t in context) for context in contexts]
        pairs = zip(contexts, texts, strict=True)
        super().__init__(guide, [_Branch(tuple(c), text, len(text)) for c, text in pairs])

    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        at_entry = list(map(self._at_entry, self._branches))
        banned, doubted = [], {}
        effects = self._effects(candidates, scores.log_softmax(1), at_entry)
        for row, column, token, effect, plausible in effects:
            if effect is _Effect.OPEN and plausible and not self.last:
                doubted[row, column] = self._branches[row].then(token, self._spellings[token])
            elif effect in _SPELLS_ENTRY:
                banned.append((row, column))
        if doubted:
            ahead = Branches(self._guide.lm, [branch.tokens for branch in doubted.values()], 0)
            shares, tokens = (part.tolist() for part in ahead.logits.softmax(1).max(1))
            for (place, branch), share, token in zip(doubted.items(), shares, tokens, strict=True):
                if share <= 0.5 or self._effect(branch, token) is not _Effect.LONGER:
                    banned.append(place)
        return _without(scores, banned)


class _Searched(_Listing):
    """A beam may spell an entry, and is dropped if the word ends there. Where nothing else is
    left any letter would do to go on, so the longer word must be plausible and spelled as usual.
    """

    def __init__(self, guide: WordListGuide, contexts: Sequence[Tokens]) -> None:
        branches = []
        for context in contexts:
            # Earlier queries end in a line break or a special token.
            pieces = [guide.lm.spellings[token] or b"\n" for token in context]
            branches.append(_Branch(tuple(context), b"".join(pieces).rpartition(b"\n")[2], 0))
        super().__init__(guide, branches)
        self._spoiled = [guide.matcher.found(b.text.decode(errors="ignore")) for b in branches]

    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        matcher = self._guide.matcher
        begun = [self._at_entry(b) or matcher.begun(self._tail(b)) for b in self._branches]
        banned = []
        effects = list(self._effects(candidates, scores, begun))
        # In the other rows the entry is no candidate, as when a longer word has been typed.
        tempted = {row for row, _, _, effect, _ in effects if effect in _SPELLS_ENTRY}
        for row, column, token, effect, plausible in effects:
            # An entry stays open after part of a character, or after an invisible one.
            lingers = effect is _Effect.OPEN and self._at_entry(self._branches[row])
            if effect is _Effect.LONGER or lingers:
                if (row in tempted and not plausible) or not self._usual(row, token):
                    banned.append((row, column))
            elif effect is _Effect.LISTED:
                banned.append((row, column))
        spoiled = torch.tensor(self._spoiled, device=scores.device)
        return _without(scores, banned).masked_fill(spoiled[:, None], -torch.inf)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        super().extend(parents, tokens)
        self._spoiled = [self._spoiled[row] for row in parents.tolist()]

    def _usual(self, row: int, token: int) -> bool:
        """Whether the tokenizer would divide the last word as the branch and `token` do."""
        tokens = [*self._branches[row].tokens, token]
        start = max(i for i, t in enumerate(tokens) if not i or self._spellings[t].startswith(b" "))
        word = tokens[start:]
        text = b"".join(self._spellings[t] for t in word).decode(errors="replace")
        return "\ufffd" in text or self._guide.lm.encode([text])[0][-len(word) :] == word


def _without(scores: Tensor, places: list[tuple[int, int]]) -> Tensor:
    rows, columns = torch.tensor(places, dtype=torch.long, device=scores.device).view(-1, 2).T
    return scores.index_put((rows, columns), scores.new_tensor(-torch.inf))
