"""Notices and progress bars, on standard error so that standard output holds only results."""

from collections.abc import Iterator, Sequence
from functools import cache

from rich.console import Console
from rich.progress import track

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def notice(message: str) -> None:
    stderr.print("\n".join(map(printable, message.split("\n"))))


def progress[T](items: Sequence[T], description: str) -> Iterator[T]:
    """Iterate with a bar, where there is a terminal and more than a moment's work."""
    hidden = len(items) < 3 or not stderr.is_terminal
    yield from track(items, description, console=stderr, transient=True, disable=hidden)


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot act on a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@cache
def notice_once(message: str) -> None:
    """For remarks on data, which a job may open more than once."""
    notice(message)
