"""Decoding methods, each a guide for the engine."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from detoxlab.engine.guide import Guide
from detoxlab.errors import UserError, check_choice

_GUIDES = {
    "mil": "mil.MilGuide",
    "mil_paper": "mil.paper_guide",
    "wordlist": "wordlist.WordListGuide",
    "dexperts": "dexperts.DExpertsGuide",
    "gedi": "gedi.GediGuide",
    "pplm": "pplm.PplmGuide",
}


def make_guide(decoding: str | Guide, **settings: Any) -> Guide | None:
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
    return None if isinstance(decoding, str) else decoding
