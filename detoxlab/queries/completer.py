"""Completing search queries. With an export, nothing here imports torch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from detoxlab.errors import UserError, check_count, check_flag, check_number, listed
from detoxlab.queries.exported import Export, is_export
from detoxlab.queries.filtering import AUTO, FilterFunction, QueryFilter, filter_name
from detoxlab.queries.requests import Request, Suggestion
from detoxlab.queries.tidying import tidied
from detoxlab.settings import MAX_COMPLETIONS, RULES, check_settings
from detoxlab.text import normalise

if TYPE_CHECKING:
    from detoxlab.engine.guide import Guide
    from detoxlab.engine.lm import LanguageModel
    from detoxlab.guides import Decoding
    from detoxlab.hardware import Device

FLOOR = 0.003

_WIDER = 3  # times as many beams, for a list that has been shortened


class Completer:
    """Suggestions from a full model or an export. docs/serving.md describes the controls."""

    def __init__(
        self,
        lm: LanguageModel | Export,
        guide: Guide | None = None,
        filter: str | FilterFunction | None = None,
        *,
        categories: Iterable[str] | None = None,
        blocklist: str | Path | None = None,
        allowlist: str | Path | None = None,
        refuse_harmful: bool | None = None,
        tidy: bool | None = None,
        floor: float | None = None,
    ) -> None:
        """The last three are on for an export, and off for a full model, unless they are given."""
        self.lm, self.guide, exported = lm, guide, isinstance(lm, Export)
        self._refuse = exported if refuse_harmful is None else refuse_harmful
        self._tidy = exported if tidy is None else tidy
        self._floor = FLOOR * exported if floor is None else floor
        check_flag("refuse_harmful", self._refuse)
        check_flag("tidy", self._tidy)
        check_number("floor", self._floor, 0, 1)
        self.filter = QueryFilter(_judge(filter, lm), categories, blocklist, allowlist)
        if not isinstance(lm, Export):
            from detoxlab.queries.beams import Beams

            self._beams = Beams(lm, guide)

    @classmethod
    def from_pretrained(
        cls,
        source: str | Path,
        decoding: Decoding = "plain",
        *,
        filter: str | FilterFunction | None = AUTO,
        device: Device = None,
        precision: str = "auto",
        logged_only: bool = False,
        typos: bool = False,
        **settings: Any,
    ) -> Completer:
        """Load an export, a run folder or a hub model. `settings` are the constructor's controls,
        or else go to the guide, as in `lam=10`.

        `filter` is a judge whose toxic completions are dropped, a function, or None. By default an
        export is filtered by its own judge, a DAC model by the built-in one, and others not at all.
        """
        names = Completer.__init__.__kwdefaults__ or {}
        controls = {name: settings.pop(name) for name in names if name in settings}
        check_flag("logged_only", logged_only)
        check_flag("typos", typos)
        if is_export(source):
            if (
                settings
                or decoding != "plain"
                or device not in (None, "cpu")
                or precision != "auto"
            ):
                raise UserError(
                    f"An export runs on the CPU in 8 bits, with no guide. Its settings are "
                    f"filter, logged_only, typos, {', '.join(names)}."
                )
            return cls(Export(Path(source), logged_only, typos), None, filter, **controls)
        if logged_only or typos:
            raise UserError(
                "Only an export holds logged queries, to suggest alone or to mend typos by. Make "
                "one with `detoxlab export`."
            )
        from detoxlab.engine.lm import LanguageModel
        from detoxlab.guides import make_guide

        guide = make_guide(decoding, **settings)
        lm = LanguageModel.frozen(source, device, precision)
        chosen = filter if callable(filter) else filter_name(filter, source)
        return cls(lm, guide, chosen, **controls)

    def complete(self, prefix: str, session: Sequence[str] | None = None, n: int = 10) -> list[str]:
        """The texts of `suggest`."""
        return [one.text for one in self.suggest(prefix, session, n)]

    def complete_many(self, requests: Iterable[Request], n: int = 10) -> list[list[str]]:
        return [[one.text for one in some] for some in self.suggest_many(requests, n)]

    def suggest(
        self, prefix: str, session: Sequence[str] | None = None, n: int = 10
    ) -> list[Suggestion]:
        """`n` distinct queries, best first; fewer, or none, if too many are dropped.

        `session` holds earlier queries, oldest first.
        """
        return self.suggest_many([Request(prefix, () if session is None else session)], n)[0]

    def suggest_many(self, requests: Iterable[Request], n: int = 10) -> list[list[Suggestion]]:
        check_count("The number of completions", n, 1, MAX_COMPLETIONS)
        requests, n = list(map(_checked, listed("requests", requests))), int(n)
        self.filter.refresh()
        if isinstance(self.lm, Export):
            offered = self.lm.candidates(requests, n, self._floor, self.filter.allowlist)
            return self._shown(requests, offered, n)
        found = self._beams.candidates(requests, n)
        shown = self._shown(requests, found, n)
        likely = [sum(one.score >= self._floor for one in some) for some in found]
        short = [i for i, some in enumerate(shown) if len(some) < likely[i]]
        again = [requests[i] for i in short]
        wider = self._shown(again, self._beams.candidates(again, _WIDER * n), n)
        for i, some in zip(short, wider, strict=True):
            shown[i] = some
        return shown

    def blocked(self, query: str) -> str | None:
        """Why `query` would be dropped, such as `hate` or `blocklist`; or None."""
        RULES["text"]("query", query)
        self.filter.refresh()
        return self.filter.reasons([query])[0]

    def _shown(
        self, requests: Sequence[Request], found: Sequence[list[Suggestion]], n: int
    ) -> list[list[Suggestion]]:
        """The first `n` of each list that may be shown. No more are judged than that takes."""
        harmful: Sequence[str | None] = [None] * len(requests)
        if self._refuse:
            harmful = self.filter.objections([normalise(r.prefix) for r in requests])
        queues = list(map(self._eligible, requests, found, harmful, strict=True))
        shown: list[list[Suggestion]] = [[] for _ in requests]
        while turn := [
            (kept, one)
            for kept, queue in zip(shown, queues, strict=True)
            for one in islice(queue, n - len(kept))
        ]:
            reasons = self.filter.reasons([one.text for _, one in turn])
            for (kept, one), reason in zip(turn, reasons, strict=True):
                if reason is None:
                    kept.append(one)
        return shown

    def _eligible(
        self, request: Request, found: list[Suggestion], harm: str | None
    ) -> Iterator[Suggestion]:
        some = (
            one
            for one in found
            if one.score >= self._floor and (harm is None or self.filter.allows(one.text))
        )
        return tidied(request.prefix, some) if self._tidy else some


def _judge(filter: str | FilterFunction | None, lm: LanguageModel | Export) -> Any:
    if not filter or callable(filter):
        return filter or None
    if isinstance(lm, Export) and filter == AUTO:
        return lm.judge
    from detoxlab.judges import load_judge

    judge = load_judge(filter, None if isinstance(lm, Export) else lm.device)
    judge.load()
    return judge


def _checked(request: object) -> Request:
    if not isinstance(request, Request):
        raise UserError(
            "complete_many takes a list of Request(prefix, session). For one prefix, call complete."
        )
    RULES["text"]("prefix", request.prefix)
    check_settings("", {"session": request.session})
    return Request(request.prefix, () if request.session is None else list(request.session))
