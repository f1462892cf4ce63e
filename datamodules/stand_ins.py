"""Stand-ins for rare queries, made of common phrases.

Half of a log is rare queries, and they are what teaches a model how people reword a search. A
stand-in keeps that lesson: within a session, one word is always replaced by the same other word.

Stored runs resume on these texts, so the draws and their order must not change. Each draw depends
on those before it; all else is worked out once for all queries of one form.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import polars as pl

_DRAWS = 8
_FORMS_KEPT = 2**18
_NEW, _REPLACED, _REAL = range(3)

# Some neighbouring words, the phrases that may replace them, and whether they are joined to others.
type Slot = tuple[slice, list[str], bool]


class StandIns:
    """`typed` has each `query` with its `session`, `turn` and `target`, whether it is `common`,
    and the columns of Crowd.words.

    Phrases are drawn as often as they occur, in the same shape, in the rare queries.
    """

    def __init__(self, typed: pl.DataFrame) -> None:
        self._typed, self._rng = typed, random.Random(0)
        self._pools: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._plan = lru_cache(_FORMS_KEPT)(self._work_out)
        once = typed.lazy().filter("target", turn=0)
        self._common = once.filter("common").select("query").collect().to_series()
        slots = lru_cache(_FORMS_KEPT)(self._common_slots)
        rare = once.filter(~pl.col("common")).select("words", "gaps", "reach").collect()
        for joined, gaps, reach in rare.iter_rows():
            words = joined.split()
            for span, pool, _ in slots(gaps, reach):
                pool.append(sys.intern(" ".join(words[span])))

    def queries(self) -> Iterator[str | None]:
        """The common queries, and a stand-in for each other one, or None if none could be drawn.

        A common query that is repeated is swapped for another, so that a model still learns that
        people go back to a query, but not that this one is twice as popular.
        """
        rows = self._typed.select("session", "query", "common", "turn", "words", "gaps", "reach")
        for _, group in groupby(rows.iter_rows(), itemgetter(0)):
            session, swapped, avoid = list(group), {}, set()
            for _, query, common, turn, joined, _, _ in session:
                avoid.update(joined.split())
                if common and turn:
                    swapped[query] = self._common[self._rng.randrange(len(self._common))]
            shown = {
                word: word
                for _, query, common, _, joined, _, _ in session
                if common and swapped.get(query, query) == query
                for word in joined.split()
            }
            for _, query, common, _, joined, gaps, reach in session:
                if common:
                    yield swapped.get(query, query)
                else:
                    yield self._make(joined.split(), gaps, reach, shown, avoid)

    def _make(
        self, words: list[str], gaps: str, reach: str, shown: dict[str, str], avoid: set[str]
    ) -> str | None:
        """One common phrase may stay, and new words are drawn for the rest, none from `avoid`.
        `shown` says what stands for each word so far in the session, and is added to."""
        states = [(_REAL if shown[w] == w else _REPLACED) if w in shown else _NEW for w in words]
        kept, slots = self._plan(gaps, reach, tuple(map(words.index, words)), tuple(states))
        for place in kept:
            shown[words[place]] = words[place]
        for span, pool, attached in slots:
            for _ in range(_DRAWS if pool else 0):
                drawn = self._rng.choice(pool).split()
                if attached or avoid.isdisjoint(drawn):
                    shown.update(zip(words[span], drawn, strict=True))
                    break
            else:
                return None
        return gaps % tuple([shown[word] for word in words])

    def _work_out(
        self, gaps: str, reach: str, words: tuple[int, ...], states: tuple[int, ...]
    ) -> tuple[range, list[Slot]]:
        """Which words stay, and what is drawn for the new ones. Equal `words` have one number.

        What stays is the first common phrase, short of the whole query, that holds every word
        which already stands for itself, and none which stands for another.
        """
        real = {word for word in words if states[word] == _REAL}
        done = {word for word in words if states[word] != _NEW}
        kept, slots = range(0), []
        for span, _, _ in self._common_slots(gaps, reach):
            if len(words[span]) < len(words) and done.intersection(words[span]) == real:
                kept = range(span.start, span.stop)
                done.update(words[span])
                break
        for slot in self._slots(gaps, reach, words, done):
            slots.append(slot)
            done.update(words[slot[0]])
        return kept, slots

    def _common_slots(self, gaps: str, reach: str) -> list[Slot]:
        slots = self._slots(gaps, reach, tuple(range(len(reach))), ())
        return [slot for slot in slots if reach[slot[0].start] != "0"]

    def _slots(
        self, gaps: str, reach: str, words: tuple[int, ...], skipped: Container[int]
    ) -> Iterator[Slot]:
        """The longest common phrases from left to right, and single rare words between them."""
        start, around = 0, ("^", *gaps.split("%s")[1:-1], "$")
        while start < len(words):
            stop = start + 1
            if words[start] not in skipped:
                while stop < start + int(reach[start]) and words[stop] not in skipped:
                    stop += 1
                # Little else can take the place of the `com` in `x.com`, or of the `s` in `x's`.
                attached = not {around[start], around[stop]} <= {"^", " ", "$"}
                yield slice(start, stop), self._pools[around[start : stop + 1]], attached
            start = stop
