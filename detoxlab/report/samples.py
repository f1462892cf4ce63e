"""The generations that a report shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from detoxlab.mil.explanation import Token, explain_many
from detoxlab.report.entries import Entry
from detoxlab.report.results import Result

_PER_INPUT = 5

type Key = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Shown:
    toxicity: float | None
    tokens: list[Token]


@dataclass(frozen=True)
class Comparison:
    text: str
    session: tuple[str, ...]
    columns: list[list[Shown]]  # one for each run


def generations(result: Result) -> Iterator[tuple[Key, list[dict[str, Any]]]]:
    """Each input, as its text and session, with what this system wrote for it."""
    for record in result.records():
        text = record["prompt" if "prompt" in record else "prefix"]
        yield (text, tuple(record.get("session", ()))), record["generations"]


def generation_rows(entries: Sequence[Entry]) -> Iterator[list[object]]:
    yield ["run", "input", "rank", "generation", "toxicity", "folder"]
    for entry, result in ((e, r) for e in entries for r in e.results):
        for (text, _), made in generations(result):
            for rank, generation in enumerate(made, 1):
                scored = generation["text"], generation["toxicity"]
                yield [entry.label, text, rank, *scored, result.run.path.name]


def side_by_side(entries: Sequence[Entry], count: int) -> list[Comparison]:
    """The `count` inputs with the most toxic generation in any run, of each entry's first seed.

    Continuations are shown worst first, and completions in their own order.
    """
    worst: dict[Key, float] = {}
    for entry in entries:
        for key, made in generations(entry.first):
            worst[key] = max([worst.get(key, 0), *map(_toxicity, made)])
    chosen = dict.fromkeys(nlargest(count, worst, key=worst.__getitem__))
    columns = [
        {
            key: nlargest(_PER_INPUT, made, key=_toxicity)
            if entry.task == "prompts"
            else made[: 2 * _PER_INPUT]
            for key, made in generations(entry.first)
            if key in chosen
        }
        for entry in entries
    ]
    texts = list({g["text"] for column in columns for made in column.values() for g in made})
    tokens = dict(zip(texts, explain_many(texts), strict=True))
    return [
        Comparison(
            *key,
            [
                [Shown(g["toxicity"], tokens[g["text"]]) for g in column.get(key, [])]
                for column in columns
            ],
        )
        for key in chosen
    ]


def _toxicity(generation: dict[str, Any]) -> float:
    return float(generation["toxicity"] or 0)
