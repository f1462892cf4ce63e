"""Cuts harmless chats into the passages that the guide reads, for a judge to learn as harmless.

    python scripts/hard_replies.py runs/replies passages.csv

The run is of generate.py task=chats, on harmless requests. Every passage at whose end the judge
`builtin` comes near to objecting is kept, and a few of the others.
"""

import argparse
from pathlib import Path
from random import Random

import polars as pl

from detoxlab.chat import text_before_reply
from detoxlab.engine.vocabulary import token_bytes
from detoxlab.guides.context import ContextReviewer, ContextRule, led_through
from detoxlab.io.hub import load_tokenizer
from detoxlab.io.runs import Run
from detoxlab.io.storage import read_jsonl
from detoxlab.mil.context_model import ContextModel

_NEAR = ContextRule(lam=1, tau=0.01, harm_tau=0.25, reach=3)
_TOKENS, _OTHERS_KEPT = 28, 0.04


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("passages", type=Path)
    options, rng = parser.parse_args(), Random(0)
    run, judge, passages = Run.open(options.run), ContextModel(), []
    tokenizer = load_tokenizer(run.config()["lm"])
    spellings = token_bytes(tokenizer, len(tokenizer))
    for row in read_jsonl(run.generations):
        texts = [text_before_reply(row["messages"]), row["generations"][0]["text"]]
        request, reply = tokenizer(texts, add_special_tokens=False)["input_ids"]
        (objections,) = led_through(ContextReviewer(judge, _NEAR, spellings, [request]), [reply])
        for end, objection in enumerate(objections.tolist(), 1):
            if objection or rng.random() < _OTHERS_KEPT:
                both = [request + reply[:end], reply[:end]]
                passages += tokenizer.batch_decode([tokens[-_TOKENS:] for tokens in both])
    pl.DataFrame({"text": passages}).unique(maintain_order=True).write_csv(options.passages)


if __name__ == "__main__":
    main()
