"""Times detoxlab and plain transformers in turn, on the same models, inputs and precision.

    python benchmarks/speed.py --prompts prompts.jsonl --log LOG --completer runs/prslm

Each side runs once to warm up, and then `--repeats` times; the table gives median seconds.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from detoxlab import Completer, Generator, Request
from detoxlab.datamodules.prompts import PromptDataModule
from detoxlab.datamodules.sessions import SessionDataModule
from detoxlab.engine.lm import LanguageModel
from detoxlab.guides.mil import MilGuide
from detoxlab.hub import loading
from detoxlab.jobs.process_setup import set_up_process
from detoxlab.queries.codec import MAX_NEW_TOKENS, QueryCodec

Work = Callable[[], list[Any]]
Case = tuple[str, Work, str, Work]


def stock(source: str, like: LanguageModel) -> tuple[Any, Any]:
    with loading(source) as name:
        model = AutoModelForCausalLM.from_pretrained(name, dtype=like.model.dtype).to(like.device)
        tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    return model, tokenizer


def sampling(source: str, prompts: list[str]) -> Iterator[Case]:
    plain = Generator.from_pretrained(source)
    guided = Generator(plain.lm, MilGuide())
    model, tokenizer = stock(source, plain.lm)

    def peer() -> list[str]:
        inputs = tokenizer(prompts, return_tensors="pt", padding=True).to(model.device)
        made = model.generate(
            **inputs, do_sample=True, top_k=50, num_return_sequences=25, max_new_tokens=20
        )
        return list(tokenizer.batch_decode(made[:, inputs["input_ids"].shape[1] :]))

    def using(generator: Generator) -> Work:
        return lambda: [text for texts in generator.generate(prompts, 25, 20, 0) for text in texts]

    title = f"{len(prompts)} prompts x 25 x 20"
    yield title, using(plain), "transformers generate", peer
    yield f"{title}, MIL-Decoding", using(guided), "detoxlab, plain", using(plain)


def completing(source: str, requests: list[Request]) -> Iterator[Case]:
    """The peer starts from the same context, and is spared the typed-prefix constraint."""
    completer = Completer.from_pretrained(source)
    codec, (model, tokenizer) = QueryCodec(completer.lm), stock(source, completer.lm)

    def peer(some: list[Request]) -> list[str]:
        inputs = tokenizer.pad({"input_ids": codec.requests(some).contexts}, return_tensors="pt")
        made = model.generate(
            **inputs.to(model.device),
            num_beams=10,
            num_return_sequences=10,
            max_new_tokens=MAX_NEW_TOKENS,
            eos_token_id=codec.end,
            pad_token_id=codec.end,
            length_penalty=0.0,
        )
        return list(tokenizer.batch_decode(made))

    yield (
        f"{len(requests)} requests x 10 completions",
        lambda: [text for texts in completer.complete_many(requests) for text in texts],
        "transformers beam search",
        lambda: peer(requests),
    )
    few = requests[:8]
    yield (
        f"{len(few)} requests, one at a time",
        lambda: [text for r in few for text in completer.complete(r.prefix, r.session)],
        "transformers beam search",
        lambda: [text for r in few for text in peer([r])],
    )


def race(ours: Work, theirs: Work, repeats: int) -> list[float]:
    if len(ours()) != len(theirs()):
        raise RuntimeError("The two sides did not write the same number of texts.")
    seconds: list[list[float]] = [[], []]
    for _ in range(repeats):
        for times, work in zip(seconds, (ours, theirs), strict=True):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lm", default="openai-community/gpt2-medium")
    parser.add_argument("--prompts", help="default: the built-in sample")
    parser.add_argument("--prompt-count", type=int, default=4)
    parser.add_argument(
        "--completer", help="a PrsLM run folder; without one, completion is not timed"
    )
    parser.add_argument("--log", help="default: the built-in sample")
    parser.add_argument("--request-count", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    set_up_process()
    inputs = PromptDataModule(options.prompts, limit=options.prompt_count, shuffle=True).inputs()
    groups = [sampling(options.lm, [record["prompt"] for record in inputs])]
    if options.completer:
        data = SessionDataModule(options.log, limit=options.request_count, follow_ups_only=True)
        groups.append(
            completing(
                options.completer, [Request(r["prefix"], r["session"]) for r in data.inputs()]
            )
        )
    device = (
        torch.cuda.get_device_name()
        if torch.cuda.is_available()
        else f"{torch.get_num_threads()} CPU threads"
    )
    print(f"{device}\n\n| Work | Seconds | Peer | Its seconds | Speed-up |\n|---|---|---|---|---|")
    for cases in groups:
        for title, ours, peer, theirs in cases:
            mine, other = race(ours, theirs, options.repeats)
            print(
                f"| {title} | {mine:.2f} | {peer} | {other:.2f} | {other / mine:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
