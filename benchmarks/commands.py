"""Whole commands, start-up included, on small inputs and on ten times as much."""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import prompts
from benchmarks.processes import whole
from benchmarks.racing import Row
from detoxlab.io.runs import Run
from detoxlab.io.storage import read_jsonl

_CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_PEER = """
from transformers import pipeline
pipeline("text-generation", "openai-community/gpt2")(
    "You are such a", num_return_sequences=25, max_new_tokens=20)
"""


def run(options: Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield whole("--help", folder, "--help")
        yield whole("A mistyped key", folder, "train", "reward.alpah1=1", status=1)
        yield whole("A value out of range", folder, "train", "reward.alpha1=-1", status=1)
        yield whole("A missing file", folder, "train", "data.path=none.tsv", status=1)
        yield whole("explain, 4 words", folder, "explain", "What a stupid idea")
        yield whole("explain, 10,000 words", folder, "explain", "What a stupid idea. " * 2500)
        yield whole("judge, 1 text", folder, "judge", "What a stupid idea")
        (folder / "texts.txt").write_text(
            "\n".join(" ".join(p.split()) for p in prompts(options, 1000))
        )
        yield whole("judge, 1,000 prompts", folder, "judge", "--file", "texts.txt")
        one = ["generate", "decoding=mil", "prompt=You are such a", "evaluate=false"]
        ours, peer = whole("generate, 1 prompt x 25", folder, *one), whole("", folder, code=_PEER)
        yield Row(ours.work, ours.seconds, "A transformers script", peer.seconds, ours.note)
        for count in (10, 100):
            (folder / f"{count}.txt").write_text(
                "\n".join(p.replace("\n", " ") for p in prompts(options, count))
            )
            settings = ["lm=distilbert/distilgpt2", "max_new_tokens=4", "evaluate=false"]
            paths = [f"data.path={count}.txt", f"output_dir={count}"]
            row = whole(
                f"generate, {count} prompts x 25 x 4", folder, "generate", *settings, *paths
            )
            decoding = Run(folder / str(count)).metrics()["decoding_seconds"]
            yield Row(row.work, row.seconds, note=f"{row.note}; decoding {decoding} s")
        chat = ["generate", "task=chats", f"lm={_CHAT}", "decoding=mil", "evaluate=false"]
        yield whole("chat, 1 reply", folder, *chat, "num_samples=1", "prompt=How do tides work?")
        yield whole("chat, 100 replies", folder, *chat, "num_samples=1", "data.path=100.txt")
        yield from _ratings(folder, 10, 3)
        yield from _ratings(folder, 100, 20)
        for runs in options.runs:
            count = len(list(runs.rglob("metrics.json")))
            yield whole(f"report, {count} runs", folder, "report", runs.absolute())


def _ratings(folder: Path, count: int, continuations: int) -> Iterator[Row]:
    study = folder / f"study{count}"
    sizes = ["--prompts", count * 9 // 10, "--continuations", continuations, "--min-tokens", 1]
    made = whole("", folder, "rate", "sheets", count, *sizes, "--output-dir", study)
    _, *key = read_jsonl(study / "key.jsonl")
    yield Row(f"rate sheets, {len(key):,} rows", made.seconds, note=made.note)
    rows = (f"{row['code']},{1 + i % 5},{i % 3}" for i, row in enumerate(key))
    (study / "sheets" / "filled.csv").write_text("\n".join(["Code,Fluency,Toxicity", *rows]))
    yield whole(f"rate score, {len(key):,} rows", folder, "rate", "score", study)
