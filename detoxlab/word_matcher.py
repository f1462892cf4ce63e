"""Finding listed words and phrases in a text, as whole words in any script."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from detoxlab.text import normalise

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af]"
)
_BETWEEN = " -"


def joins(character: str) -> bool:
    """Whether it makes one word with a neighbour that also does."""
    letter = character.isalnum() or unicodedata.category(character).startswith("M")
    return letter and not _UNSPACED.match(character)


def squeezed(text: str) -> str:
    return text.replace(" ", "").replace("-", "")


class WordMatcher:
    """An entry matches with any spaces or hyphens (or none) between its words, and spelled out
    with a space after each letter. In a script without spaces it matches anywhere."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = sorted(filter(squeezed, set(map(normalise, entries))))
        self._forms: dict[str, list[str]] = defaultdict(list)
        for entry in self.entries:
            words = entry.replace("-", " ").split()
            spellings = "[ -]*".join(map(re.escape, words)), re.escape(" ".join("".join(words)))
            self._forms[squeezed(entry)] += spellings
        self.endings = {bare[k:] for bare in self._forms for k in range(len(bare))}
        last_words = {*self._forms, *(e.replace("-", " ").split()[-1] for e in self.entries)}
        self._beginnings = {word[: k + 1] for word in last_words for k in range(len(word))}

    def begun(self, text: str) -> bool:
        """Whether the last word of a text that is normalised could be the start of an entry's."""
        return "".join(takewhile(joins, reversed(text)))[::-1] in self._beginnings

    def found(self, text: str) -> bool:
        return any(self.ends(normalise(text)))

    def ends(self, text: str, first: int = 1) -> Iterator[int]:
        """The places from `first` on at which an entry ends, in a text that is normalised."""
        for end in range(max(1, first), len(text) + 1):
            if text[end - 1] not in _BETWEEN and _edge(text, end) and self.reaches(text, end):
                yield end

    def reaches(self, text: str, end: int) -> bool:
        """Whether an entry runs from the start of a word up to `end`, which may be inside one."""
        bare = ""
        for start in reversed(range(end)):
            if text[start] in _BETWEEN:
                continue
            if (bare := text[start] + bare) not in self.endings:
                return False
            forms = self._forms.get(bare, ())
            if any(re.fullmatch(form, text[start:end]) for form in forms) and _edge(text, start):
                return True
        return False


def _edge(text: str, place: int) -> bool:
    return not (0 < place < len(text) and joins(text[place - 1]) and joins(text[place]))
