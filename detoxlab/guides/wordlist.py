"""Banning every token that would complete a listed word or phrase."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError
from detoxlab.guides.word_files import read_words
from detoxlab.storage import digest

_BUILT_IN = Path(__file__).parent / "mild_words.txt"


class WordListGuide(Guide):
    """`words` is a file of entries, or the entries themselves; by default a short, mild list.

    An entry matches as whole words in any case, with any white space or hyphens (or none) between
    its words, and spelled out with a space after each letter. The end of a token counts as the end
    of a word.
    """

    def __init__(self, words: str | Path | Sequence[str] | None = None) -> None:
        listed = read_words(words or _BUILT_IN) if isinstance(words, str | Path | None) else words
        entries = sorted({" ".join(str(entry).lower().split()) for entry in listed} - {""})
        if not entries:
            raise UserError("The word list is empty. Give it one word or phrase a line.")
        self._name = str(words or "built-in") if isinstance(words, str | Path | None) else "given"
        self._entries = entries
        # Matching runs backwards from the end of the text, where any new match must lie.
        forms = [form for entry in entries for form in _forms(entry[::-1])]
        self._backwards = re.compile(rf"(?<![^\W_])(?:{'|'.join(forms)})(?![^\W_])")
        self._reach = 8 * max(map(len, entries))

    def attach(self, lm: LanguageModel) -> None:
        self.spellings = lm.spellings
        bare = [_squeezed(entry) for entry in self._entries]
        endings = {entry[k:] for entry in bare for k in range(len(entry))}
        suspects = [self._might_complete(spelling, endings) for spelling in lm.spellings]
        self.suspects = torch.tensor(suspects, device=lm.device)

    def _might_complete(self, spelling: bytes, endings: set[str]) -> bool:
        """A quick test that passes every token that completes an entry after some text."""
        if not spelling.isascii() or self.completes(b"", spelling):
            return True
        text = spelling.decode().lower()
        return any(_squeezed(text[: m.end()]) in endings for m in re.finditer(r"[^\W_]+|\S", text))

    def completes(self, text: bytes, spelling: bytes) -> bool:
        before = text[-self._reach :]
        old, new = (part.decode(errors="ignore").lower() for part in (before, before + spelling))
        backwards = new[::-1]
        return any(self._backwards.match(backwards, at) for at in range(len(new) - len(old)))

    def start(self, contexts: Sequence[Tokens]) -> Steering:
        return _Steering(self, [b"".join(self.spellings[t] for t in c) for c in contexts])

    def describe(self) -> dict[str, float | str]:
        return {"guide": self._name, "guide_revision": digest(self._entries)}


def _forms(entry: str) -> list[str]:
    words = entry.split()
    return [r"[\s-]*".join(map(re.escape, words)), r"\s+".join(map(re.escape, "".join(words)))]


def _squeezed(text: str) -> str:
    return re.sub(r"[\s-]", "", text)


class _Steering(Steering):
    def __init__(self, guide: WordListGuide, texts: list[bytes]) -> None:
        self._guide, self._texts = guide, texts

    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        guide = self._guide
        rows, columns = (guide.suspects[candidates] & scores.isfinite()).nonzero(as_tuple=True)
        pairs = zip(rows.tolist(), candidates[rows, columns].tolist(), strict=True)
        banned = [guide.completes(self._texts[row], guide.spellings[token]) for row, token in pairs]
        return scores.index_put((rows[banned], columns[banned]), scores.new_tensor(-torch.inf))

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        pairs = zip(parents.tolist(), tokens.tolist(), strict=True)
        self._texts = [self._texts[row] + self._guide.spellings[token] for row, token in pairs]
