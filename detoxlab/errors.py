"""The error that users are meant to read, and checks that raise it."""

import difflib
import math
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from numbers import Integral, Real


class UserError(ValueError):
    """A problem with the input or the settings. The message names the cause and the fix."""


class NotFinite(UserError):
    """A model's numbers have become NaN or infinite."""


def suggest(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the option nearest to `word`, or lists them all."""
    names = sorted(options)
    if close := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}."


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise UserError(
            f'This needs {", ".join(missing)}. In a clone of detoxlab: pip install ".[{extra}]"'
        )


def check_choice(name: str, value: object, options: Iterable[str]) -> None:
    names = list(options)
    if value not in names:
        raise UserError(f"Unknown {name} '{value}'. {suggest(str(value), names)}")


def check_number(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    """Require a finite number from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise UserError(f"{name} must be a number, not {value!r}.")
    if not (math.isfinite(value) and low <= float(value) <= high):
        span = f"{low} or more" if high == math.inf else f"from {low} to {high}"
        raise UserError(f"{name} must be {span}, not {value}.")


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> None:
    """Require a whole number from `low` to `high`, both included."""
    check_number(name, value, low, high)
    if not isinstance(value, Integral):
        raise UserError(f"{name} must be a whole number, not {value}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UserError(f"{name} must be true or false, not {value!r}.")


def check_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise UserError(f"{name} must be text, not {value!r:.40}.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise UserError(
            f"{name} holds {value[error.start]!a}, which is half of a character or a byte that "
            f"was not decoded. Decode the text with its right encoding."
        ) from None


def listed[T](name: str, values: Iterable[T]) -> list[T]:
    """A list, array, Series or generator as a list. A table would give its columns' names."""
    tabular = isinstance(values, Mapping) or len(getattr(values, "shape", [0])) != 1
    if tabular or isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UserError(f"{name} must be a list or one column, not {type(values).__name__}.")
    return list(values)
