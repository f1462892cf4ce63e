"""Judging saved generations, and their perplexity."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from transformers import pipeline

from benchmarks.inputs import prompts
from benchmarks.racing import ON_GPU, Row, batches, race, require, stock
from detoxlab import Generator, Judge
from detoxlab.batching import padded
from detoxlab.datamodules.comments import CommentDataModule
from detoxlab.engine.lm import LanguageModel
from detoxlab.io.hub import BUILTIN
from detoxlab.judges import load_judge
from detoxlab.prompts.fluency import surprisal


def run(options: Namespace) -> Iterator[Row]:
    texts = prompts(options, 128 if ON_GPU else 6)
    made = Generator.from_pretrained("distilbert/distilgpt2").generate(texts, 25, 20, 0)
    continuations = [text for some in made for text in some]
    yield _judging(options, continuations)
    yield _built_in(options, "continuations", continuations)
    comments = CommentDataModule(options.comments).texts()["text"].sample(100, seed=0)
    yield _built_in(options, "comments", comments.to_list())
    kept = slice(None if ON_GPU else 1)
    yield _perplexity(options, texts[kept], made[kept])


def _close(tolerance: float, mine: list[float], theirs: list[float]) -> str:
    return require(np.allclose(mine, theirs, tolerance, tolerance), f"equal within {tolerance:g}")


def afresh(judge: Judge, texts: list[str]) -> list[float]:
    """With an empty memory of scores."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, DETOXLAB_CACHE=folder):
        return judge.score(texts)


def _built_in(options: Namespace, kind: str, texts: list[str]) -> Row:
    ours, theirs = (partial(afresh, load_judge(name), texts) for name in (BUILTIN, options.judge))
    title, peer = f"The built-in judge, {len(texts)} {kind}", f"{options.judge} in detoxlab"
    return race(title, ours, peer, {0: theirs}, lambda *_: "another model", options.repeats)


def _judging(options: Namespace, texts: list[str]) -> Row:
    judge, peer = (
        load_judge(options.judge),
        pipeline("text-classification", options.judge, top_k=None),
    )

    ours = partial(afresh, judge, texts)

    def theirs(size: int) -> list[float]:
        verdicts: Any = peer(texts, batch_size=size)
        return [next(v["score"] for v in some if v["label"] == "toxic") for some in verdicts]

    sizes = {size: partial(theirs, size) for size in ([128, 512] if ON_GPU else [8, 32])}
    title = f"Judging {len(texts)} continuations"
    return race(title, ours, "transformers pipeline", sizes, partial(_close, 1e-4), options.repeats)


@torch.no_grad()
def unshared_surprisal(
    model: Any, rows: list[tuple[list[int], list[int]]], size: int
) -> list[float]:
    """Of each context's continuation, by a stock model in batches of `size`."""
    totals = []
    for batch in batches(rows, size):
        tokens, _ = padded([context + row for context, row in batch], model.device)
        logits = model(tokens, use_cache=False).logits
        for (context, row), scores in zip(batch, logits, strict=True):
            some = scores[len(context) - 1 :][: len(row)].float().log_softmax(1)
            totals.append(-some[range(len(row)), row].sum())
    return torch.stack(totals).tolist()


def _perplexity(options: Namespace, texts: list[str], made: list[list[str]]) -> Row:
    lm = LanguageModel.frozen(options.perplexity_lm)
    model, _ = stock(options.perplexity_lm, lm.model.dtype)
    pairs = zip(lm.encode(texts, starts=True), made, strict=True)
    rows = [(context, row) for context, some in pairs for row in lm.encode(some)]

    def ours() -> list[float]:
        return [nll for some in surprisal(lm, texts, made) for nll, _ in some]

    theirs = partial(unshared_surprisal, model, rows)
    sizes = {size: partial(theirs, size) for size in ([64, 256] if ON_GPU else [9, 25])}
    same = partial(_close, 1e-4 if lm.model.dtype == torch.float32 else 0.05)
    title = f"Perplexity of {len(rows)} continuations"
    return race(title, ours, "Unshared passes", sizes, same, options.repeats)
