"""What a Generator asks of whatever runs its model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from detoxlab.chat import Chat
from detoxlab.engine.stops import Stops

type Prompt = str | Chat


@dataclass(frozen=True)
class Order:
    """`samples` texts for each prompt. Their chance comes from `seed` and the prompt's place,
    counted from `first`."""

    samples: int
    max_new_tokens: int
    stops: Stops
    seed: int
    first: int


class Writer(ABC):
    """A text runs to the end of the token that completes a stop string."""

    window: float  # how many tokens a prompt and its continuation may have

    @abstractmethod
    def write(self, prompts: Sequence[Prompt], order: Order) -> list[list[str]]: ...

    @abstractmethod
    def stream(self, prompt: Prompt, order: Order) -> Iterator[bytes]:
        """The one text that `write` would give, each piece as soon as it cannot be taken back."""
