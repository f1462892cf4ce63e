"""Most-popular completion, the classic baseline."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from detoxlab.queries.codec import Request
from detoxlab.text import normalise, normalise_prefix


class MostPopular:
    """The most frequent training queries that start with the prefix; ties go alphabetically."""

    def __init__(self, queries: Sequence[str], counts: Sequence[int]) -> None:
        totals: dict[str, int] = {}
        for query, count in zip(map(normalise, queries), counts, strict=True):
            totals[query] = totals.get(query, 0) + count
        self._queries = sorted(totals)
        self._counts = np.array([totals[query] for query in self._queries])

    def complete_many(self, requests: Sequence[Request], n: int = 10) -> list[list[str]]:
        return [self._complete(request.prefix, n) for request in requests]

    def _complete(self, typed: str, n: int) -> list[str]:
        prefix = normalise_prefix(typed)
        low, high = (bisect_left(self._queries, end) for end in (prefix, prefix + "\U0010ffff"))
        best = low + np.argsort(-self._counts[low:high], kind="stable")[:n]
        return [typed + self._queries[i][len(prefix) :] for i in best]
