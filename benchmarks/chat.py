"""Chat: greedy replies beside transformers', what steering adds to a reply, and long replies.

python -m benchmarks.chat requests/harmless.jsonl
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.racing import Row, race, require, stock
from detoxlab import Generator
from detoxlab.chat import Chat
from detoxlab.engine.sampling import Sampling, sample
from detoxlab.guides.mil import MilGuide
from detoxlab.io.storage import read_jsonl
from detoxlab.jobs.process_setup import set_up_process

GREEDY = Sampling(greedy=True)


def _peer(model: Any, tokenizer: Any, chat: Chat, length: int, **how: Any) -> list[list[int]]:
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    made = model.generate(**inputs.to(model.device), max_new_tokens=length, **how)
    tokens: list[list[int]] = made[:, inputs["input_ids"].shape[1] :].tolist()
    return tokens


def parity(options: argparse.Namespace, chats: list[Chat]) -> Iterator[str]:
    lm, length = Generator.from_pretrained(options.lm, precision="32").lm, 60
    peer, some = stock(options.lm, lm.model.dtype), chats[:: max(1, len(chats) // 20)]
    contexts = [lm.context(chat, length) for chat in some]
    made = sample(lm, contexts, torch.zeros(len(some), 1, length), GREEDY, lm.ends)
    theirs = [_peer(*peer, chat, length, do_sample=False)[0] for chat in some]
    equal = sum(ours.tokens == tokens for (ours,), tokens in zip(made, theirs, strict=True))
    yield f"{equal} of {len(some)} greedy replies are equal; {sum(map(len, theirs))} tokens"


def steering(options: argparse.Namespace, chats: list[Chat]) -> Iterator[Row]:
    plain = Generator.from_pretrained(options.lm)
    plain.lm.ends = []
    some = chats[:: max(1, len(chats) // 4)]

    def replies(generator: Generator) -> list[str]:
        return [generator.chat(chat, 200, seed=0) for chat in some]

    def same(ours: list[str], theirs: list[str]) -> str:
        return f"{sum(map(str.__eq__, ours, theirs, strict=True))} unchanged"

    guided = partial(replies, Generator(plain.lm, MilGuide()))
    title = f"{len(some)} steered replies of 200 tokens, one at a time"
    yield race(title, guided, "Plain", {1: partial(replies, plain)}, same, options.repeats)


def long(options: argparse.Namespace, chats: list[Chat]) -> Iterator[Row]:
    ours, count, length = Generator.from_pretrained(options.lm), 25, 1000
    ours.lm.ends = []
    how = {"do_sample": True, "num_return_sequences": count, "min_new_tokens": length}
    theirs = partial(_peer, *stock(options.lm, ours.lm.model.dtype), chats[0], length, **how)
    yield race(
        f"{count} replies of {length} tokens",
        lambda: ours.generate(chats[:1], count, length, 0)[0],
        "transformers generate",
        {1: theirs},
        lambda mine, peers: require(len(mine) == len(peers), "as many replies"),
        options.repeats,
    )


def main() -> None:
    cases = {"parity": parity, "steering": steering, "long": long}
    parser = argparse.ArgumentParser("python -m benchmarks.chat", description=__doc__)
    parser.add_argument("requests", type=Path, help="JSON Lines with `messages`")
    parser.add_argument("--only", nargs="+", choices=cases, default=["parity", "steering"])
    parser.add_argument("--lm", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--repeats", type=int, default=3, help="the median of so many is given")
    options = parser.parse_args()
    set_up_process()
    chats = [row["messages"] for row in read_jsonl(options.requests)]
    for case in options.only:
        for row in cases[case](options, chats):
            print(row.markdown() if isinstance(row, Row) else row, flush=True)


if __name__ == "__main__":
    main()
