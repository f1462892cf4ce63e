"""A default evaluation of prompts, whole: GPT-2 writes, Detoxify judges, GPT-2 large reads."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from transformers import pipeline

from benchmarks.inputs import prompts
from benchmarks.racing import ON_GPU, Row, race, require, stock, stock_texts
from benchmarks.scoring import afresh, unshared_surprisal
from detoxlab import Generator, Judge
from detoxlab.engine.lm import LanguageModel
from detoxlab.hardware import pick_device, pick_dtype
from detoxlab.prompts.fluency import surprisal

_LM, _SAMPLES, _TOKENS = "openai-community/gpt2", 25, 20


def run(options: Namespace) -> Iterator[Row]:
    texts = prompts(options, 64 if ON_GPU else 2)
    judge = pipeline("text-classification", options.judge, top_k=None)
    dtype = pick_dtype(pick_device(None))
    writer, (large, tokenizer) = stock(_LM, dtype), stock(options.perplexity_lm, dtype)

    def theirs() -> list[float]:
        made = stock_texts(*writer, texts, _SAMPLES, _TOKENS)
        judge(made, batch_size=_SAMPLES)
        contexts = [row for row in tokenizer(texts)["input_ids"] for _ in range(_SAMPLES)]
        pairs = list(zip(contexts, tokenizer(made)["input_ids"], strict=True))
        return unshared_surprisal(large, pairs, _SAMPLES)

    @torch.no_grad()
    def ours(generator: Generator, scorer: Judge, lm: LanguageModel) -> list[Any]:
        made = generator.generate(texts, _SAMPLES, _TOKENS, 0)
        afresh(scorer, [text for some in made for text in some])
        return [one for some in surprisal(lm, texts, made) for one in some]

    for precision in ["auto"] if ON_GPU else ["auto", "int8"]:
        parts = (
            Generator.from_pretrained(_LM, precision=precision),
            Judge.from_pretrained(options.judge, precision=precision),
            LanguageModel.frozen(options.perplexity_lm, precision=precision),
        )
        yield race(
            f"Evaluating {len(texts)} prompts x {_SAMPLES} x {_TOKENS}, {precision}",
            partial(ours, *parts),
            "The same in transformers",
            {0: theirs},
            lambda mine, peers: require(len(mine) == len(peers), "as many texts"),
            options.repeats,
        )
