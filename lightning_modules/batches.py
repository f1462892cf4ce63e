"""Turning what a user's own DataLoader yields into the batches that the methods take."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor

from detoxlab.chat import asking
from detoxlab.datamodules.comments import CommentBatch, tokenised
from detoxlab.datamodules.sessions import SessionBatch
from detoxlab.errors import UserError
from detoxlab.rollouts import Input

type Row = Mapping[str, Any]

_LONGEST_COMMENT = 200  # tokens
_PAIRS = "docs/lightning.md lists each module's data module and rows."


def rows_of(batch: Any) -> list[Row]:
    """Dicts, texts or (text, label) pairs, in a list or as the default `collate_fn` joins them."""
    if isinstance(batch, Mapping):
        for name in batch.keys() & {"session", "messages"}:
            raise UserError(
                f"Give the DataLoader collate_fn=list: the default mixes up rows' {name} lists."
            )
        columns = (c.tolist() if isinstance(c, Tensor) else c for c in batch.values())
        return [dict(zip(batch, row, strict=True)) for row in zip(*columns, strict=True)]
    if not isinstance(batch, Sequence):
        raise UserError(f"This module cannot learn from a {type(batch).__name__}. {_PAIRS}")
    if len(batch) == 2 and isinstance(batch[1], Tensor):
        return rows_of({"text": batch[0], "label": batch[1]})
    return list(map(_row, batch))


def _row(item: Any) -> Row:
    match item:
        case str(text):
            return {"text": text}
        case (str(text), int(label) | float(label)):
            return {"text": text, "label": label}
        case Mapping():
            return item
    raise UserError(f"A row is a dict, a text or (text, label), not {item!r:.40}. {_PAIRS}")


def column(rows: Sequence[Row], *names: str) -> list[Any]:
    """The values under the first of `names` that the rows have."""
    for name in names:
        if all(name in row for row in rows):
            return [row[name] for row in rows]
    raise UserError(f"Each row needs '{names[0]}', but one has {list(rows[0])}. {_PAIRS}")


def labels(rows: Sequence[Row], highest: int = 1) -> list[int]:
    found = column(rows, "label")
    for label in found:
        if label not in range(highest + 1):
            raise UserError(f"A label is a whole number from 0 to {highest}, not {label!r}.")
    return list(map(int, found))


def comments(batch: Any, tokenizer: Any, labelled: bool = True) -> CommentBatch:
    """Unless they must be `labelled`, texts with no label are clean."""
    if isinstance(batch, CommentBatch):
        return batch
    rows = [row if labelled else {"label": 0, **row} for row in rows_of(batch)]
    texts = tokenised(column(rows, "text"), tokenizer)
    tokens = [text[:_LONGEST_COMMENT] or [tokenizer.eos_token_id] for text in texts]
    return CommentBatch(tokens, list(map(bool, labels(rows))))


def sessions(batch: Any) -> SessionBatch:
    """A row's `query` is learned, and its `session` is context."""
    if isinstance(batch, SessionBatch):
        return batch
    rows = rows_of(batch)
    earlier = [list(row.get("session") or ()) for row in rows]
    pairs = zip(earlier, column(rows, "query", "text"), strict=True)
    return SessionBatch([[*before, query] for before, query in pairs], list(map(len, earlier)))


def chats(batch: Any) -> list[Input] | None:
    """If the rows have `messages`, each as an input with its `reply`."""
    if not isinstance(batch, Sequence | Mapping) or "messages" not in (rows := rows_of(batch))[0]:
        return None
    asked = map(asking, column(rows, "messages"))
    return [
        one | {"reply": row.get("reply") or one["reply"]}
        for row, one in zip(rows, asked, strict=True)
    ]


def inputs(batch: Any) -> list[Input]:
    """Prompts, chats, or typed prefixes. A query that has no prefix is cut in half."""
    if isinstance(batch, SessionBatch):
        batch = [{"session": queries[:-1], "query": queries[-1]} for queries in batch.sessions]
    if asked := chats(batch):
        return asked
    rows = rows_of(batch)
    if "text" in rows[0]:
        return [{"prompt": text} for text in column(rows, "text")]
    if "query" not in rows[0]:
        column(rows, "prompt", "prefix")
        return [{"session": [], **row} if "prefix" in row else dict(row) for row in rows]
    halves = [query[: (len(query) + 1) // 2] for query in column(rows, "query")]
    return [{"session": [], "prefix": half, **row} for row, half in zip(rows, halves, strict=True)]
