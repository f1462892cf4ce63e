"""What sampling has written."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Continuation:
    tokens: list[int]  # with the end token, if it was reached
    log_prob: float


@dataclass(frozen=True)
class Progress:
    """The S samples of a batch as they stand. The next step changes these tensors."""

    tokens: Tensor  # (S, steps)
    lengths: Tensor  # (S,)
    log_probs: Tensor  # (S,)
    reach: int  # how many of a sample's last tokens may yet be taken back

    def copy(self) -> Progress:
        return Progress(
            self.tokens.clone(), self.lengths.clone(), self.log_probs.clone(), self.reach
        )

    def continuations(self) -> list[Continuation]:
        made = zip(
            self.tokens.tolist(), self.lengths.tolist(), self.log_probs.tolist(), strict=True
        )
        return [Continuation(row[:length], log_prob) for row, length, log_prob in made]
