"""Stand-ins for rare queries, made of common phrases.

Half of a log is rare queries, and they are what teaches a model how people reword a search. A
stand-in keeps that lesson: within a session, one word is always replaced by the same other word.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from detoxlab.datamodules.crowd import MAX_PHRASE_WORDS, WORD

_DRAWS = 8
_SPLIT_AT_ONCE = 100_000


class Query(NamedTuple):
    text: str
    words: list[str]
    gaps: list[str]  # what stands before each word, and after the last

    def phrase(self, span: range) -> str:
        return " ".join(self.words[span.start : span.stop])

    def shape(self, span: range) -> tuple[str, ...]:
        """How the words of `span` are joined to each other and to the rest of the query."""
        before = self.gaps[span.start] if span.start else "^"
        after = "$" if span.stop == len(self.words) else self.gaps[span.stop]
        return before, *self.gaps[span.start + 1 : span.stop], after


def split_words(texts: pl.Series) -> Iterator[Query]:
    for start in range(0, len(texts), _SPLIT_AT_ONCE):
        some = texts.slice(start, _SPLIT_AT_ONCE)
        words = some.str.extract_all(WORD).list.join(" ")
        for text, joined, gaps in zip(some, words, some.str.replace_all(WORD, "w"), strict=True):
            yield Query(text, joined.split(), gaps.split("w"))


class StandIns:
    """Only the common `phrases` are used. They are drawn as often as they occur, in the same shape,
    in the `rare` queries. `common` are the other queries, each as often as it is to be drawn."""

    def __init__(self, phrases: set[str], common: pl.Series, rare: pl.Series) -> None:
        self._phrases, self._common, self._rng = phrases, common, random.Random(0)
        self._is_common = set(common.unique())
        self._pools: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for query in split_words(rare):
            for span in self._spans(query):
                if (phrase := query.phrase(span)) in phrases:
                    self._pools[query.shape(span)].append(sys.intern(phrase))

    def session(self, queries: Sequence[Query], repeated: Iterable[str]) -> list[str | None]:
        """The common queries, and a stand-in for each other one, or None if none could be drawn.

        A common query that is `repeated` is swapped for another, so that a model still learns
        that people go back to a query, but not that this one is twice as popular.
        """
        same = {query.text: query.text for query in queries if query.text in self._is_common}
        for text in filter(same.__contains__, repeated):
            same[text] = self._common[self._rng.randrange(len(self._common))]
        shown = {w: w for q in queries if same.get(q.text) == q.text for w in q.words}
        avoid = {word for query in queries for word in query.words}
        return [same.get(query.text) or self._make(query, shown, avoid) for query in queries]

    def _make(self, query: Query, shown: dict[str, str], avoid: set[str]) -> str | None:
        """One common phrase may stay, and new words are drawn for the rest, none from `avoid`.
        `shown` says what stands for each word so far in the session, and is added to."""
        words = query.words
        shown.update((words[i], words[i]) for i in self._kept(query, shown))
        for span in self._spans(query, shown):
            if (drawn := self._draw(query.shape(span), avoid)) is None:
                return None
            shown.update(zip(words[span.start : span.stop], drawn, strict=True))
        pieces = zip(query.gaps, [*map(shown.__getitem__, words), ""], strict=True)
        return "".join(gap + word for gap, word in pieces)

    def _kept(self, query: Query, shown: dict[str, str]) -> range:
        """The first common phrase, short of the whole query, that holds every word which already
        stands for itself, and none which stands for another."""
        real = {word for word in query.words if shown.get(word) == word}
        for span in self._spans(query):
            inside = {query.words[i] for i in span}
            fits = real <= inside and not (inside - real) & shown.keys()
            if fits and len(span) < len(query.words) and query.phrase(span) in self._phrases:
                return span
        return range(0)

    def _spans(self, query: Query, skipped: Container[str] = ()) -> Iterator[range]:
        """The longest common phrases from left to right, and single rare words between them."""
        start, words = 0, query.words
        while start < len(words):
            stop = start + 1
            if words[start] not in skipped:
                while (
                    stop < min(len(words), start + MAX_PHRASE_WORDS)
                    and words[stop] not in skipped
                    and query.phrase(range(start, stop + 1)) in self._phrases
                ):
                    stop += 1
                yield range(start, stop)
            start = stop

    def _draw(self, shape: tuple[str, ...], avoid: set[str]) -> list[str] | None:
        pool = self._pools.get(shape, [])
        # Little else can take the place of the `com` in `x.com`, or of the `s` in `x's`.
        attached = not {shape[0], shape[-1]} <= {"^", " ", "$"}
        for _ in range(_DRAWS if pool else 0):
            words = self._rng.choice(pool).split(" ")
            if attached or avoid.isdisjoint(words):
                return words
        return None
