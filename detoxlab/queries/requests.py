"""What a search box asks, and what it gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

MAX_SESSION_TOKENS = 96
MAX_NEW_TOKENS = 16

type Origin = Literal["model", "log", "session", "typo"]


@dataclass(frozen=True)
class Request:
    """What a search box knows: the earlier queries, oldest first, and what has been typed."""

    prefix: str
    session: Sequence[str] = ()


@dataclass(frozen=True)
class Suggestion:
    """`score`, from 0 to 1, estimates how likely it is that this query is meant."""

    text: str
    score: float
    origin: Origin = "model"


def latest(queries: list[list[int]], room: int) -> list[int]:
    """The most recent whole queries that fit in `room` tokens."""
    kept: list[int] = []
    for query in reversed(queries):
        if len(kept) + len(query) > room:
            break
        kept = query + kept
    return kept
