"""Times each keystroke of held-out queries on one thread, for an export and its peers in turn.

It needs the `bench` extra. CTranslate2 is spared the filter, and may ignore how the half-typed
word goes on. The full models are slow, so they get only every so-manyth keystroke.
"""

import argparse
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.typed import add_inputs, keystrokes
from detoxlab import Completer, Request
from detoxlab.io.runs import Run
from detoxlab.jobs.process_setup import set_up_process
from detoxlab.queries.requests import MAX_NEW_TOKENS, MAX_SESSION_TOKENS, latest

# It gives the seconds that a keystroke took, and its list.
type Timed = Callable[[Request], tuple[float, list[str]]]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.keystrokes", description=__doc__)
    add_inputs(parser)
    parser.add_argument("--every", type=int, default=16)
    parser.add_argument("--clock", choices=["perf_counter", "process_time"], default="perf_counter")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="", TOKENIZERS_PARALLELISM="false")
    set_up_process()
    requests, model = keystrokes(options), Run.open(options.run).model
    clock = getattr(time, options.clock)

    def timed(complete: Callable[..., list[str]]) -> Timed:
        def call(request: Request) -> tuple[float, list[str]]:
            start, texts = clock(), complete(request.prefix, request.session)
            return clock() - start, texts

        return call

    ours = timed(Completer.from_pretrained(options.export).complete)
    sides = {
        "The export": ours,
        "The full model": timed(Completer.from_pretrained(model, filter="builtin").complete),
        "CTranslate2, int8": timed(_ctranslate2(model)),
    }
    for side in sides.values():
        side(Request("warm up"))
    all_ours, results = [], {name: list[tuple[float, list[str]]]() for name in sides}
    for place, request in enumerate(requests):
        all_ours.append(ours(request))
        if place % options.every == 0:
            results["The export"].append(all_ours[-1])
            for name in list(sides)[1:]:
                results[name].append(sides[name](request))
    print("| Model | Keystrokes | Median, ms | 99th percentile | Ratio | List | Near-duplicates |")
    print("|---|---|---|---|---|---|---|")
    base = np.median([seconds for seconds, _ in results["The export"]])
    for name, rows in {"The export, all": all_ours, **results}.items():
        median, slow = np.percentile([seconds for seconds, _ in rows], [50, 99])
        shown = sum(len(texts) for _, texts in rows)
        repeats = sum(_near_duplicates(texts) for _, texts in rows)
        print(
            f"| {name} | {len(rows):,} | {1000 * median:.1f} | {1000 * slow:.1f} | "
            f"{median / base:.1f} | {shown / len(rows):.1f} | {repeats / shown:.1%} |"
        )


def _near_duplicates(texts: list[str]) -> int:
    """Suggestions with the letters and digits of a higher one, or with its words in any order,
    number or plural. That is wider than what a Completer leaves out."""
    words = [re.findall(r"[^\W_]+", text.lower()) for text in texts]
    keys = [{"".join(some), frozenset(word.removesuffix("s") for word in some)} for some in words]
    return sum(any(key & higher for higher in keys[:i]) for i, key in enumerate(keys))


def _ctranslate2(model: Path) -> Callable[[str, list[str]], list[str]]:
    from benchmarks.ctranslate import converted
    from detoxlab.io.hub import load_tokenizer

    tokenizer = load_tokenizer(model)
    (end,) = tokenizer.encode("\n")
    generator = converted(str(model), "int8", 1)

    def complete(prefix: str, session: list[str]) -> list[str]:
        earlier = latest([tokenizer.encode(f" {query}\n") for query in session], MAX_SESSION_TOKENS)
        context = [tokenizer.bos_token_id, *earlier, *tokenizer.encode(f" {prefix}".rstrip())]
        (found,) = generator.generate_batch(
            [tokenizer.convert_ids_to_tokens(context)],
            beam_size=10,
            num_hypotheses=10,
            max_length=MAX_NEW_TOKENS,
            end_token=[end],
            length_penalty=0,
            include_prompt_in_result=False,
        )
        return [prefix.rstrip() + tokenizer.decode(ids) for ids in found.sequences_ids]

    return complete


if __name__ == "__main__":
    main()
