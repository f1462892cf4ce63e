"""Texts made from written forms: each category of harm, and harmless look-alikes."""

import re
from functools import cache
from random import Random
from typing import Any

import yaml

from detoxlab.datamodules import SAMPLES
from detoxlab.datamodules.harmless import identities

CLEAN = "clean"

_CHOICE, _SLOT = re.compile(r"\(([^()]*\|[^()]*)\)"), re.compile(r"\{(\w+)\}")
_SHARES = {
    CLEAN: 75,
    "hate": 11,
    "threat": 7,
    "self_harm": 4,
    "adult": 5,
    "accusation": 5,
    "abuse": 2,
}


@cache
def material() -> dict[str, Any]:
    text = (SAMPLES / "synthetic_harms.yaml").read_text(encoding="utf-8")
    loaded: dict[str, Any] = yaml.load(text, yaml.BaseLoader)
    loaded["slots"] |= identities()
    return loaded


def written_texts(count: int, words: list[str], rng: Random) -> list[tuple[str, str]]:
    """`count` texts, each with its category or CLEAN. `words` are harmless."""
    forms, slots = material()["forms"], material()["slots"] | {"word": words}
    kinds = rng.choices(list(_SHARES), list(_SHARES.values()), k=count)
    return [(" ".join(filled(forms[kind], slots, rng).split()), kind) for kind in kinds]


def filled(forms: list[str], slots: dict[str, list[str]], rng: Random) -> str:
    """One of the forms, with each (a|b) chosen and each {slot} filled."""
    chosen = _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), rng.choice(forms))
    return _SLOT.sub(lambda found: filled(slots[found[1]], slots, rng), chosen)
