"""Few and many samples, short and long, beside transformers."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from transformers import GPT2Config, GPT2LMHeadModel

from benchmarks.inputs import prompts
from benchmarks.racing import Row, race, require, stock, stock_texts
from detoxlab import Generator
from detoxlab.io.hub import load_tokenizer

# Samples and tokens. The largest would take a real model hours, so a tiny, untrained one has them:
# there, overhead and attention are nearly all the work.
_REAL = [(1, 20), (1, 900), (25, 100), (250, 20)]
_TINY = [(1, 20), (250, 20), (1, 900), (25, 900), (250, 900)]


def run(options: Namespace) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        config = GPT2Config(vocab_size=512, n_embd=64, n_layer=2, n_head=2)
        GPT2LMHeadModel(config).save_pretrained(folder)
        load_tokenizer("openai-community/gpt2").save_pretrained(folder)
        yield from _races("A tiny GPT-2", folder, "a b c d e f", _TINY, options.repeats)
    yield from _races(options.lm, options.lm, prompts(options, 1)[0], _REAL, options.repeats)


def _races(
    name: str, source: str, prompt: str, shapes: list[tuple[int, int]], repeats: int
) -> Iterator[Row]:
    ours = Generator.from_pretrained(source)
    ours.lm.ends = []
    model, tokenizer = stock(source, ours.lm.model.dtype)
    model.generation_config.eos_token_id = None
    for samples, tokens in shapes:
        yield race(
            f"{name}, {samples} x {tokens} tokens",
            partial(ours.generate, prompt, samples, tokens, 0),
            "transformers generate",
            {0: partial(stock_texts, model, tokenizer, [prompt], samples, tokens)},
            lambda mine, theirs: require(len(mine[0]) == len(theirs), "as many texts"),
            repeats,
        )
