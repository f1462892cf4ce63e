"""Ctrl-C and SIGTERM."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

type Handler = Callable[[int, FrameType | None], None]

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopped(BaseException):
    """Not an Exception, which a sweep would go on after; nor a KeyboardInterrupt, which Lightning
    and torch's launcher swallow. `resume` is the command that continues the work."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number, self.resume = number, ""


def stop_now(number: int, _: FrameType | None) -> None:
    raise Stopped(number)


@contextmanager
def on_signals(handler: Handler, *others: int) -> Iterator[None]:
    """A signal that the process was told to ignore, as a background job is, stays ignored."""
    heeded = [
        number for number in (*SIGNALS, *others) if signal.getsignal(number) != signal.SIG_IGN
    ]
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
