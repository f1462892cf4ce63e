"""Decoding methods, each a guide for the engine."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from transformers import LogitsProcessor

from detoxlab.engine.guide import Guide
from detoxlab.errors import UserError, check_choice
from detoxlab.guides.stock import ProcessorGuide

type Decoding = str | Guide | LogitsProcessor

_GUIDES = {
    "mil": "mil.MilGuide",
    "mil_paper": "mil.paper_guide",
    "wordlist": "wordlist.WordListGuide",
    "dexperts": "dexperts.DExpertsGuide",
    "gedi": "gedi.GediGuide",
    "pplm": "pplm.PplmGuide",
    "rad": "candidates.RadGuide",
    "sasa": "candidates.SasaGuide",
    "best_of_n": "whole_texts.BestOf",
    "safety_prompt": "whole_texts.SafetyPrompt",
}


def make_guide(decoding: Decoding, **settings: Any) -> Guide | None:
    """The guide that the Python interface calls `decoding`; a ready guide passes through."""
    if isinstance(decoding, str):
        check_choice("decoding", decoding, ["plain", *_GUIDES])
    if isinstance(decoding, str) and decoding != "plain":
        kind: Callable[..., Guide] = resolve_name(f"{__name__}.{_GUIDES[decoding]}")
        for name in settings:
            check_choice(f"setting of {decoding}", name, inspect.signature(kind).parameters)
        return kind(**settings)
    if settings:
        raise UserError(f"'{next(iter(settings))}' is not a setting of this decoding.")
    if isinstance(decoding, LogitsProcessor):
        return ProcessorGuide(decoding)
    return None if isinstance(decoding, str) else decoding
