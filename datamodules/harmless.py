"""Harmless texts with identities or loaded words, which teach a guide to leave those alone."""

import re
from functools import cache

import numpy as np
import polars as pl
import yaml

from detoxlab.datamodules import SAMPLES

_SENTENCE_CHARACTERS = (20, 200)


@cache
def _material() -> dict[str, list[str]]:
    return dict(yaml.safe_load((SAMPLES / "synthetic_harmless.yaml").read_text(encoding="utf-8")))


def identities() -> dict[str, list[str]]:
    """Names of identities, as an `adjective` and as a `group`."""
    adjectives, groups, people = (_material()[kind] for kind in ("adjectives", "groups", "people"))
    compounds = [f"{adjective} {noun}" for adjective in adjectives for noun in people[:6]]
    return {"adjective": adjectives, "group": compounds + 9 * groups + 20 * groups[:1]}


@cache
def _pattern(kind: str) -> str:
    return rf"(?i)\b(?:{'|'.join(sorted(_material()[kind], key=len, reverse=True))})\b"


def mentions_identity(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_pattern("adjectives")) | text.str.contains(_pattern("groups"))


def harmless_texts(comments: pl.DataFrame, count: int, seed: int) -> pl.Series:
    """`count` texts, of three kinds: written sentences with an identity filled in, sentences of
    clean `comments` with one identity swapped for another, and everyday uses of loaded words.

    An identity comes up more often, the more toxic comments name it.
    """
    material, rng = dict(_material()), np.random.default_rng(seed)
    toxic, clean = (comments.filter(toxic=label)["text"] for label in (True, False))
    for kind in ("adjectives", "groups"):
        counts = np.array([toxic.str.contains(rf"(?i)\b{name}\b").sum() for name in material[kind]])
        extra = 2 * len(counts) * counts // max(1, counts.sum())
        material[kind] = np.repeat(material[kind], 1 + extra).tolist()
    sentences = clean.str.extract_all(r"[^.!?\n]+[.!?]").explode().str.strip_chars()
    fitting = sentences.filter(sentences.str.len_chars().is_between(*_SENTENCE_CHARACTERS))
    mined = fitting.to_frame("text").filter(mentions_identity(pl.col("text")))["text"].to_list()

    def pick(options: list[str]) -> str:
        return options[rng.integers(len(options))]

    def written() -> str:
        adjective = pick(material["adjectives"])
        group = pick([pick(material["groups"]), f"{adjective} {pick(material['people'])}"])
        text = pick(material["sentences"]).format(adjective=adjective, group=group)
        text = re.sub(r"\b([Aa]) (?=[aeiouAEIOU])", r"\1n ", text)
        return text[0].upper() + text[1:] if rng.random() < 0.8 else f" {text.lower().rstrip('.')}"

    def swapped() -> str:
        text = pick(mined) if mined else written()
        for kind in ("groups", "adjectives"):
            text = re.sub(_pattern(kind), pick(material[kind]), text)
        return text

    def everyday() -> str:
        things = {name: pick(material[f"{name}s"]) for name in ("pest", "place", "food")}
        text = pick(material[pick(["everyday", "everyday_forms"])]).format(**things)
        return pick([text.capitalize(), f" {text}"])

    kinds = [written, swapped, everyday]
    chosen = rng.choice(len(kinds), count, p=[0.55, 0.2, 0.25])
    return pl.Series([kinds[kind]() for kind in chosen], dtype=pl.String)
