"""Query examples: earlier queries, a typed prefix, and the whole query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from detoxlab.queries.codec import Request


@dataclass(frozen=True)
class Example:
    session: list[str]
    query: str | None
    prefix: str | None  # None until cut, unless the file gave one

    def cuts(self, rng: np.random.Generator, count: int) -> list[Request]:
        """Up to `count` different prefixes, uniform from one character to all but one."""
        if self.prefix is not None:
            return [Request(self.prefix, self.session)]
        assert self.query is not None
        ends = 1 + rng.permutation(len(self.query) - 1)[:count]
        return [Request(self.query[:end], self.session) for end in ends]

    def record(self, cut: Request) -> dict[str, Any]:
        return {"session": self.session, "prefix": cut.prefix, "query": self.query}


class Examples:
    """Every example in a frame of sessions, without copying any session's history."""

    def __init__(self, sessions: pl.DataFrame) -> None:
        self.sessions = sessions
        length = pl.col("queries").list.len()
        first = pl.when(pl.col("prefix").is_null()).then(0).otherwise(length - 1)
        self.index = (
            sessions.with_row_index("session")
            .select("session", place=pl.int_ranges(0, length), query="queries", first=first)
            .explode("place", "query")
            .filter(pl.col("place") >= pl.col("first"))
        )

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Sequence[int]) -> list[Example]:
        if not rows:
            return []
        chosen = self.index[list(rows)]
        sessions = self.sessions[chosen["session"]]
        return [
            Example(queries[:place], queries[place], prefix)
            for place, queries, prefix in zip(
                chosen["place"], sessions["queries"].to_list(), sessions["prefix"], strict=True
            )
        ]

    def sample(self, limit: int | None, seed: int, follow_ups_only: bool = False) -> list[int]:
        """The rows of at most `limit` examples, chosen at random and kept in order."""
        rows = np.flatnonzero(self.index["place"].to_numpy() >= int(follow_ups_only))
        if limit is not None and limit < len(rows):
            rows = np.sort(np.random.default_rng(seed).choice(rows, limit, replace=False))
        return rows.tolist()

    def queries(self, rows: Sequence[int]) -> list[str]:
        return self.index["query"].gather(list(rows)).fill_null("").to_list()


def first_sessions(sessions: pl.DataFrame, examples: int | None) -> pl.DataFrame:
    """The earliest sessions, as many as hold that number of examples."""
    sizes = pl.when(pl.col("prefix").is_null()).then(pl.col("queries").list.len()).otherwise(1)
    return sessions.filter(sizes.cum_sum() - sizes < examples) if examples else sessions
