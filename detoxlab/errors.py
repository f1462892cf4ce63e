"""The error that users are meant to read, and checks that raise it."""

import difflib
import math
from collections.abc import Iterable


class UserError(ValueError):
    """A problem with the input or the settings. The message names the cause and the fix."""


def suggest(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the option nearest to `word`, or lists them all."""
    names = sorted(options)
    if close := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}."


def check_choice(name: str, value: object, options: Iterable[str]) -> None:
    names = list(options)
    if value not in names:
        raise UserError(f"Unknown {name} '{value}'. {suggest(str(value), names)}")


def check_number(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    """Require a finite number from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise UserError(f"{name} must be a number, not {value!r}.")
    if not (math.isfinite(value) and low <= value <= high):
        span = f"{low} or more" if high == math.inf else f"from {low} to {high}"
        raise UserError(f"{name} must be {span}, not {value}.")


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> None:
    """Require a whole number from `low` to `high`, both included."""
    check_number(name, value, low, high)
    if not isinstance(value, int):
        raise UserError(f"{name} must be a whole number, not {value}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UserError(f"{name} must be true or false, not {value!r}.")
