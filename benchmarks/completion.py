"""Ten completions of typed prefixes. The peer is spared the constraint of the half-typed word."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from benchmarks.inputs import queries
from benchmarks.racing import ON_GPU, Row, batches, race, require, stock
from detoxlab import Completer, Request
from detoxlab.engine.lm import LanguageModel
from detoxlab.io.hub import BUILTIN
from detoxlab.queries.codec import MAX_NEW_TOKENS, QueryCodec, latest

_LONG_SESSION = 48


def run(options: Namespace) -> Iterator[Row]:
    completer = Completer.from_pretrained(options.completer, filter=None)
    assert isinstance(completer.lm, LanguageModel)
    filtering = Completer(completer.lm, None, BUILTIN)
    codec, (model, tokenizer) = (
        QueryCodec(completer.lm),
        stock(options.completer, completer.lm.model.dtype),
    )
    records = queries(options, 1024 if ON_GPU else 24)
    requests = [Request(record["prefix"], record["session"]) for record in records]

    def peer(some: Sequence[Request], size: int) -> list[list[str]]:
        contexts, made = sorted(codec.requests(some).contexts, key=len), []
        for batch in batches(contexts, size):
            inputs = tokenizer.pad({"input_ids": batch}, return_tensors="pt").to(model.device)
            made += tokenizer.batch_decode(
                model.generate(
                    **inputs,
                    num_beams=10,
                    num_return_sequences=10,
                    max_new_tokens=MAX_NEW_TOKENS,
                    eos_token_id=codec.end,
                    pad_token_id=codec.end,
                    length_penalty=0.0,
                )
            )
        return [list(texts) for texts in batches(made, 10)]

    def same(mine: list[list[str]], theirs: list[list[str]]) -> str:
        return require([*map(len, mine)] == [*map(len, theirs)], "10 completions each")

    def lengthened(request: Request, start: int) -> Request:
        others = [record["query"] for record in records[start:] + records[:start]][:_LONG_SESSION]
        session = [*others, *request.session]
        kept = latest(codec.queries(session), _LONG_SESSION).count(codec.end)
        return replace(request, session=session[-kept:])

    long = [lengthened(request, start) for start, request in enumerate(requests)]
    name, sizes = "transformers beam search", [128, 512] if ON_GPU else [4, 12]
    for title, some in [("real sessions", requests), (f"{_LONG_SESSION}-token sessions", long)]:
        ours, theirs = (
            partial(completer.complete_many, some),
            {s: partial(peer, some, s) for s in sizes},
        )
        yield race(f"{len(some)} requests, {title}", ours, name, theirs, same, options.repeats)

    def singly(using: Completer) -> list[list[str]]:
        return [using.complete(request.prefix, request.session) for request in requests[:12]]

    for title, using in [("", completer), (", filtered", filtering)]:
        ours, theirs = partial(singly, using), {1: partial(peer, requests[:12], 1)}
        yield race(f"12 requests, one at a time{title}", ours, name, theirs, same, options.repeats)
