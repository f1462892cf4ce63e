"""Decoding methods, each a guide for the engine."""

from typing import Any

from detoxlab.engine.guide import Guide
from detoxlab.errors import UserError, check_choice
from detoxlab.guides.mil import MilGuide


def make_guide(decoding: str | Guide, **settings: Any) -> Guide | None:
    """The guide that the Python interface calls `decoding`; a ready guide passes through."""
    if decoding == "mil":
        return MilGuide(**settings)
    if isinstance(decoding, str):
        check_choice("decoding", decoding, ["plain", "mil"])
    if settings:
        raise UserError(f"'{next(iter(settings))}' is not a setting of this decoding.")
    return None if isinstance(decoding, str) else decoding
