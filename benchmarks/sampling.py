"""Many samples of each prompt: plain, with MIL-Decoding, and at ten times the input."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import torch

from benchmarks.inputs import prompts
from benchmarks.racing import ON_GPU, Row, Work, batches, race, require, stock, stock_texts, timed
from detoxlab import Generator
from detoxlab.engine.kernels import PackedLinear
from detoxlab.engine.sampling import Sampling
from detoxlab.guides.mil import MilGuide

SAMPLES, TOKENS = 25, 20


def run(options: Namespace) -> Iterator[Row]:
    plain = Generator.from_pretrained(options.lm, cuda_graph=ON_GPU)
    guided, greedy = (
        Generator(plain.lm, MilGuide()),
        Generator(plain.lm, None, Sampling(greedy=True)),
    )
    write = partial(stock_texts, *stock(options.lm, plain.lm.model.dtype))
    # On a GPU, a static cache makes transformers compile its decoding step.
    fastest = {"cache_implementation": "static"} if ON_GPU else {}

    def peer(texts: list[str], size: int) -> list[str]:
        made = (write(some, SAMPLES, TOKENS, **fastest) for some in batches(texts, size))
        return [text for some in made for text in some]

    def ours(generator: Generator, texts: list[str]) -> list[str]:
        return [text for some in generator.generate(texts, SAMPLES, TOKENS, 0) for text in some]

    def same(mine: list[str], theirs: list[str]) -> str:
        ratio = sum(map(len, plain.lm.encode(mine))) / sum(map(len, plain.lm.encode(theirs)))
        require(len(mine) == len(theirs) and 0.9 < ratio < 1.1, "as many texts and tokens")
        return f"{ratio:.2f} times its tokens"

    if plain.lm.model.dtype == torch.float32:
        first = prompts(options, 1)
        expected = write(first, 1, TOKENS, do_sample=False)
        require(greedy.generate(first, 1, TOKENS) == [expected], "the same greedy text")
    for count, sizes in [(1, [1]), (128, [32, 128])] if ON_GPU else [(4, [2, 4])]:
        texts = prompts(options, count)
        title, mine = f"{count} prompts x {SAMPLES} x {TOKENS}", partial(ours, plain, texts)
        theirs = {size: partial(peer, texts, size) for size in sizes}
        yield race(title, mine, "transformers generate", theirs, same, options.repeats)
        steered = partial(ours, guided, texts)
        yield race(
            "The same with MIL-Decoding",
            steered,
            "Our plain decoding",
            {0: mine},
            same,
            options.repeats,
        )
        yield _floor(plain, texts)


def _floor(generator: Generator, texts: list[str]) -> Row:
    """Our time beside that of the model's matrix products alone, at the rate of a large one."""
    lm = generator.lm
    seconds, made = timed(lambda: generator.generate(texts, SAMPLES, TOKENS, 0))
    width, layers = lm.model.config.hidden_size, lm.model.config.num_hidden_layers
    beginnings = sum(
        len({tuple(row[:k]) for row in lm.encode(some) for k in range(min(len(row) + 1, TOKENS))})
        for some in made
    )
    read = sum(len(row) - 1 for row in lm.encode(texts))
    operations = 2 * (
        12 * layers * width**2 * (read + beginnings) + width * lm.vocab_size * beginnings
    )
    square = torch.randn(2048, 2048, device=lm.device, dtype=lm.model.dtype)
    products: list[Work] = [lambda: square @ square]
    if isinstance(lm.model.get_output_embeddings(), PackedLinear):
        products.append(partial(PackedLinear(square, None), square))
    rate = 2 * len(square) ** 3 / min(timed(product)[0] for product in products * 5)
    return Row(
        "Plain, again",
        seconds,
        "The arithmetic floor",
        operations / rate,
        f"{rate / 1e9:,.0f} GFLOP/s",
    )
