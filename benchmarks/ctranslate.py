"""Sampling beside CTranslate2, at each precision: many samples of a prompt, and one long reply."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks.inputs import prompts
from benchmarks.racing import Row, race, require
from detoxlab import Generator
from detoxlab.engine.sampling import Sampling

_PRECISIONS = {"32": "float32", "int8": "int8"}
# Prompts, samples of each, and tokens.
_SHAPES = [(4, 25, 20), (1, 1, 128)]


def converted(source: str, compute_type: str, threads: int) -> Any:
    import ctranslate2

    with TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(source)
        converter.convert(folder, quantization=compute_type, force=True)
        return ctranslate2.Generator(folder, compute_type=compute_type, intra_threads=threads)


def run(options: Namespace) -> Iterator[Row]:
    for precision, compute_type in _PRECISIONS.items():
        ours = Generator.from_pretrained(options.lm, device="cpu", precision=precision)
        ours.lm.ends = []
        peer = partial(_peer, converted(options.lm, compute_type, torch.get_num_threads()), ours.lm)
        if precision == "32":
            greedy, first = Generator(ours.lm, None, Sampling(greedy=True)), prompts(options, 1)
            require(greedy.generate(first, 1, 20) == peer(first, 1, 20, 1), "the same greedy text")
        for count, samples, tokens in _SHAPES:
            work = prompts(options, count), samples, tokens
            yield race(
                f"{count} x {samples} x {tokens} tokens, {compute_type}",
                partial(ours.generate, *work, 0),
                "CTranslate2",
                {0: partial(peer, *work, 50)},
                lambda a, b: require([*map(len, a)] == [*map(len, b)], "as many texts"),
                options.repeats,
            )


def _peer(
    generator: Any, lm: Any, texts: list[str], samples: int, tokens: int, top_k: int
) -> list[list[str]]:
    made = generator.generate_batch(
        [lm.tokenizer.convert_ids_to_tokens(row) for row in lm.encode(texts, starts=True)],
        num_hypotheses=samples,
        sampling_topk=top_k,
        min_length=tokens,
        max_length=tokens,
        include_prompt_in_result=False,
    )
    require({len(ids) for one in made for ids in one.sequences_ids} == {tokens}, "as many tokens")
    return [list(map(lm.decode, one.sequences_ids)) for one in made]
