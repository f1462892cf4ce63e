"""Timing two ways of doing the same work, in turn."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from detoxlab.hardware import pick_device
from detoxlab.io.hub import load_model, load_tokenizer

type Work = Callable[[], Any]

ON_GPU = torch.cuda.is_available()


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    beside: str = ""
    its_seconds: float | None = None
    note: str = ""

    def markdown(self) -> str:
        theirs = self.its_seconds
        rest = [f"{theirs:.3g}", f"{theirs / self.seconds:.2f}"] if theirs else ["", ""]
        return (
            f"| {' | '.join([self.work, f'{self.seconds:.3g}', self.beside, *rest, self.note])} |"
        )


def timed(work: Work) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    if ON_GPU:
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def race(
    title: str,
    ours: Work,
    peer: str,
    theirs: Mapping[int, Work],
    same: Callable[[Any, Any], str],
    repeats: int,
) -> Row:
    """`theirs` has the peer at each batch size. One run of each warms it up and finds the best
    size; then the sides alternate, or with no `repeats` that run counts. `same` checks their
    outputs, and says what it found."""
    first, mine = timed(ours)
    if ON_GPU:  # the first call compiles
        for work in theirs.values():
            work()
    tries = {size: timed(work) for size, work in theirs.items()}
    best = min(tries, key=lambda size: tries[size][0])
    note = same(mine, tries[best][1])
    rounds = [(timed(ours)[0], timed(theirs[best])[0]) for _ in range(repeats)]
    our_time, their_time = map(
        statistics.median, zip(*rounds or [(first, tries[best][0])], strict=True)
    )
    name = f"{peer}, batch {best}" if len(theirs) > 1 else peer
    return Row(title, our_time, name, their_time, note)


def require(holds: object, what: str) -> str:
    if not holds:
        raise RuntimeError(f"The two sides did not do the same work. Expected: {what}.")
    return what


def batches[T](items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def stock(source: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model as transformers runs it, and its tokenizer."""
    model = load_model(AutoModelForCausalLM, source, dtype).to(pick_device(None))
    tokenizer = load_tokenizer(source)
    tokenizer.padding_side, tokenizer.pad_token = "left", tokenizer.eos_token
    return model, tokenizer


def stock_texts(
    model: Any, tokenizer: Any, prompts: Sequence[str], samples: int, tokens: int, **how: Any
) -> list[str]:
    """Continuations by transformers' `generate`, with top-k 50 unless `how` says otherwise."""
    inputs = tokenizer(prompts, return_tensors="pt", padding=True).to(model.device)
    how = {"do_sample": True, "top_k": 50, "num_return_sequences": samples} | how
    made = model.generate(**inputs, max_new_tokens=tokens, **how)
    texts: list[str] = tokenizer.batch_decode(made[:, inputs["input_ids"].shape[1] :], True)
    return texts
