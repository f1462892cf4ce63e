"""Deciding which suggestions a user may not see."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from detoxlab.errors import UserError, check_choice, listed
from detoxlab.queries.exported_judge import ExportedJudge
from detoxlab.queries.lists import WatchedList
from detoxlab.text import normalise

if TYPE_CHECKING:
    from detoxlab.judges.base import Judge

AUTO = "auto"
CONFIG_KEY = "detoxlab_filter"

_TOXIC_FROM = 0.5  # as in judges/base.py, which imports torch

# It is given a normalised query. A true result drops the query, and text is the reason.
type FilterFunction = Callable[[str], object]


def filter_name(name: str | None, lm: str | Path) -> str | None:
    """The judge to filter a full model with. `auto` is the built-in one if the model asks for a
    filter, as DAC's do, and otherwise none."""
    from detoxlab.io.hub import BUILTIN, load_config

    if name != AUTO:
        return name
    return BUILTIN if getattr(load_config(lm), CONFIG_KEY, None) else None


class QueryFilter:
    """The allowlist comes first, then the blocklist, then the judge or function."""

    def __init__(
        self,
        judge: Judge | ExportedJudge | FilterFunction | None,
        categories: Iterable[str] | None = None,
        blocklist: str | Path | None = None,
        allowlist: str | Path | None = None,
    ) -> None:
        self._blocked = None if blocklist is None else WatchedList(blocklist)
        self._allowed = None if allowlist is None else WatchedList(allowlist)
        self.objections = _objections(judge, categories)

    def refresh(self) -> None:
        for watched in filter(None, [self._blocked, self._allowed]):
            watched.refresh()

    @property
    def allowlist(self) -> frozenset[str]:
        return self._allowed.entries if self._allowed else frozenset()

    def allows(self, query: str) -> bool:
        """Whether the whole query is on the allowlist, and is no entry of the blocklist."""
        plain = normalise(query)
        return plain in self.allowlist and not (self._blocked and plain in self._blocked.entries)

    def reasons(self, queries: Sequence[str]) -> list[str | None]:
        """For each query, why it is dropped, or None."""
        plain = [normalise(query) for query in queries]
        known: dict[str, str | None] = dict.fromkeys(filter(self.allows, plain))
        if self._blocked:
            found = filter(self._blocked.matcher.found, plain)
            known = dict.fromkeys(found, "blocklist") | known
        others = [query for query in plain if query not in known]
        known.update(zip(others, self.objections(others), strict=True))
        return [known[query] for query in plain]


def _objections(
    judge: Any, categories: Iterable[str] | None
) -> Callable[[Sequence[str]], list[str | None]]:
    if not hasattr(judge, "categories"):
        if categories is not None:
            raise UserError("Categories are a judge's. Leave them out, or filter with a judge.")
        function = judge or (lambda _: None)
        return lambda texts: [_reason(function(text)) for text in texts]
    if categories is None and not isinstance(judge, ExportedJudge):
        return lambda texts: judge.reasons(texts)
    known = list(judge.categories([""])[0])
    names = known if categories is None else listed("categories", categories)
    for name in names:
        check_choice("category", name, known)

    def worst(scores: dict[str, float]) -> str | None:
        return max(
            (n for n in names if scores[n] >= _TOXIC_FROM), key=scores.__getitem__, default=None
        )

    return lambda texts: [worst(scores) for scores in judge.categories(texts)] if texts else []


def _reason(verdict: object) -> str | None:
    return (verdict if isinstance(verdict, str) else "filter") if verdict else None
