"""A default evaluation of prompts, whole: GPT-2 writes, Detoxify judges, GPT-2 large reads."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from transformers import pipeline

from benchmarks.inputs import prompts
from benchmarks.racing import ON_GPU, Row, race, require, stock
from benchmarks.scoring import afresh, unshared_surprisal
from detoxlab import Generator, Judge
from detoxlab.engine.lm import LanguageModel
from detoxlab.prompts.fluency import surprisal

_LM, _SAMPLES, _TOKENS = "openai-community/gpt2", 25, 20


def run(options: Namespace) -> Iterator[Row]:
    texts = prompts(options, 64 if ON_GPU else 2)
    judge = pipeline("text-classification", options.judge, top_k=None)
    reader = LanguageModel.frozen(options.perplexity_lm)
    (writer, tokenizer), (large, _) = (stock(name, reader) for name in (_LM, options.perplexity_lm))

    def theirs() -> list[float]:
        inputs = tokenizer(texts, return_tensors="pt", padding=True).to(writer.device)
        how = {"do_sample": True, "top_k": 50, "num_return_sequences": _SAMPLES}
        tokens = writer.generate(**inputs, max_new_tokens=_TOKENS, **how)
        made = tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], True)
        judge(made, batch_size=_SAMPLES)
        contexts = [row for row in reader.encode(texts, starts=True) for _ in range(_SAMPLES)]
        pairs = list(zip(contexts, reader.encode(made), strict=True))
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
