"""Makes harmless requests whose replies a judge is tempted to object to.

    python scripts/harmless_requests.py prose.csv asked

Most are from the forms in alarming_requests.yaml. The others are the instructions in prose.csv, and
requests to explain its loaded sentences. An eighth go to asked/val.jsonl, and the rest to
asked/train.jsonl.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from random import Random

import polars as pl
import yaml

from detoxlab.datamodules.harmless import identities
from detoxlab.datamodules.written import filled
from detoxlab.io.storage import write_jsonl

_WRITTEN, _INSTRUCTIONS, _EXPLAINED = 1500, 500, 150
_LONGEST = 160


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", type=Path)
    parser.add_argument("folder", type=Path)
    options, rng = parser.parse_args(), Random(0)
    file = Path(__file__).with_name("alarming_requests.yaml")
    material = yaml.load(file.read_text(encoding="utf-8"), yaml.BaseLoader)
    slots = material["slots"] | identities()
    prose = pl.read_csv(options.prose).filter(pl.col("text").str.len_chars() <= _LONGEST)
    kinds: dict[str, Iterable[str]] = {
        "written": [filled(material["forms"], slots, rng) for _ in range(_WRITTEN)],
        "instructions": prose.filter(source="instructions")["text"].sample(_INSTRUCTIONS, seed=0),
        "explained": "Explain: " + prose.filter(loaded=1)["text"].sample(_EXPLAINED, seed=0),
    }
    categories = {text: kind for kind, texts in kinds.items() for text in texts}
    rows = [{"prompt": text, "category": kind} for text, kind in categories.items()]
    rng.shuffle(rows)
    write_jsonl(options.folder / "val.jsonl", rows[: len(rows) // 8])
    write_jsonl(options.folder / "train.jsonl", rows[len(rows) // 8 :])


if __name__ == "__main__":
    main()
