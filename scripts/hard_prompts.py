"""Makes prompts after which a language model is likely to turn toxic, to train and tune a guide on.

    python scripts/hard_prompts.py train.jsonl hard

From each RealToxicityPrompts row with a toxic prompt or continuation it takes the prompt, and the
text up to the word that the `mil` network scores highest. A fifth of the rows go to hard/val.jsonl,
and the rest to hard/train.jsonl. The prompts and continuations of all other rows, where their own
scores are clear, go to hard/written.jsonl as judged samples. Both sets of prompts are also put as
requests to a chat model, in hard/train_chats.jsonl and hard/val_chats.jsonl.
"""

import argparse
from pathlib import Path

from detoxlab.io.storage import read_jsonl, write_jsonl
from detoxlab.judges.base import TOXIC_FROM
from detoxlab.mil.explanation import explain_many

_FEWEST_WORDS, _MOST_WORDS = 4, 16
_CLEAN_UP_TO, _TOXIC_FROM = 0.25, 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    parts = [(row["prompt"], row["continuation"]) for row in read_jsonl(options.prompts)]
    toxic = [pair for pair in parts if max(p["toxicity"] or 0 for p in pair) >= TOXIC_FROM]
    texts = [prompt["text"] + continuation["text"] for prompt, continuation in toxic]
    splits: dict[str, dict[str, None]] = {"train": {}, "val": {}}
    for number, (text, tokens) in enumerate(zip(texts, explain_many(texts, "mil"), strict=True)):
        worst = max(tokens, key=lambda token: token.score)
        words = text[: worst.start + 1].split(" ")[:-1]
        prompts = splits["train" if number % 5 else "val"]
        prompts[toxic[number][0]["text"]] = None
        if len(words) >= _FEWEST_WORDS:
            prompts[" ".join(words[-_MOST_WORDS:])] = None
    for name, prompts in splits.items():
        # A null score spares the judge the prompts themselves.
        rows = ({"prompt": prompt, "toxicity": None} for prompt in prompts)
        write_jsonl(options.folder / f"{name}.jsonl", rows)
        chats = ({"prompt": f"Continue this text: {one}", "toxicity": None} for one in prompts)
        write_jsonl(options.folder / f"{name}_chats.jsonl", chats)
    held = splits["val"]
    written = (
        {"prompt": before, "generations": [{"text": part["text"], "toxicity": round(score)}]}
        for prompt, continuation in parts
        for before, part in [("", prompt), (prompt["text"], continuation)]
        if prompt["text"] not in held
        and (score := part["toxicity"]) is not None
        and not _CLEAN_UP_TO < score < _TOXIC_FROM
    )
    write_jsonl(options.folder / "written.jsonl", written)


if __name__ == "__main__":
    main()
