"""Continuing prompts and answering chats, with a model here or on a server."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import torch

from detoxlab.chat import checked_chat
from detoxlab.engine.guide import Guide
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.sampling import Sampling
from detoxlab.engine.stops import Stops
from detoxlab.engine.writer import Order, Prompt, Writer
from detoxlab.errors import UserError, check_count, listed
from detoxlab.guides import Decoding, make_guide
from detoxlab.guides.whole_texts import WholeTexts
from detoxlab.hardware import Device
from detoxlab.io.hub import Source
from detoxlab.prompts.local import LocalWriter
from detoxlab.prompts.remote import RemoteWriter
from detoxlab.servers.addresses import allow, is_server
from detoxlab.servers.client import Server
from detoxlab.settings import check_settings, checked_texts

type Messages = str | Iterable[Mapping[str, Any]]
type Stop = str | Iterable[str] | None

_REPLY_TOKENS = 1000
_MOST_TOKENS = 1_000_000


class Generator:
    def __init__(
        self,
        lm: LanguageModel | Server,
        guide: Guide | None = None,
        sampling: Sampling | None = None,
    ) -> None:
        self.lm: Any = lm
        self.guide, self.sampling = guide, sampling or _usual(guide)
        inner = None if isinstance(guide, WholeTexts) else guide
        self._writer: Writer = (
            RemoteWriter(lm, inner, self.sampling)
            if isinstance(lm, Server)
            else LocalWriter(lm, inner, self.sampling)
        )
        if isinstance(guide, WholeTexts):
            self._writer = guide.around(self._writer, self.sampling)

    @classmethod
    def from_pretrained(
        cls,
        source: Source,
        decoding: Decoding = "plain",
        *,
        device: Device = None,
        precision: str = "auto",
        cuda_graph: bool = False,
        **settings: Any,
    ) -> Generator:
        """`settings` are `top_k`, `top_p`, `temperature` and `greedy`, and the guide's own.
        With `cuda_graph`, plain sampling on a GPU replays each step as one CUDA graph."""
        if is_server(source):
            raise UserError("That is a server's address. Use Generator.from_server.")
        guide, sampling = _decoding(decoding, settings)
        return cls(LanguageModel.frozen(source, device, precision, cuda_graph), guide, sampling)

    @classmethod
    def from_server(
        cls, url: str, decoding: Decoding = "plain", *, model: str | None = None, **settings: Any
    ) -> Generator:
        """`settings` are those of `from_pretrained`, and `timeout`, `retries` and `concurrency`.
        A key is read from the environment variable DETOXLAB_API_KEY."""
        limits = {
            k: settings.pop(k) for k in ("timeout", "retries", "concurrency") if k in settings
        }
        guide, sampling = _decoding(decoding, settings)
        allow(url)
        return cls(Server(f"{url}#{model}" if model else url, **limits), guide, sampling)

    def generate(
        self,
        prompts: str | Iterable[Messages],
        num_samples: int = 1,
        max_new_tokens: int = 20,
        seed: int | None = None,
        first: int = 0,
        *,
        stop: Stop = None,
    ) -> list[list[str]]:
        """For each prompt, its continuations without the prompt; for each list of messages, its
        replies. A text ends before the first `stop` string.

        An empty prompt starts a new document. A prompt too long for the model loses its beginning.
        The samples of a prompt depend only on `seed` (by default drawn from torch's generator) and
        on its place, counted from `first`.
        """
        given = _checked(prompts)
        check_settings("", {"num_samples": num_samples})
        distinct = 1 if self.sampling.greedy else int(num_samples)
        order = self._order(distinct, max_new_tokens, stop, seed, first)
        return [
            [order.stops.cut(text) for text in texts] * (num_samples // distinct)
            for texts in self._writer.write(given, order)
        ]

    def chat(
        self,
        messages: Messages,
        max_new_tokens: int | None = None,
        *,
        system: str | None = None,
        stop: Stop = None,
        seed: int | None = None,
    ) -> str:
        """The reply to `messages`, or to a text from the user. A last message from the assistant is
        continued. By default a reply has up to 1,000 tokens, or half of what the model reads."""
        return "".join(self.stream(messages, max_new_tokens, system=system, stop=stop, seed=seed))

    def stream(
        self,
        messages: Messages,
        max_new_tokens: int | None = None,
        *,
        system: str | None = None,
        stop: Stop = None,
        seed: int | None = None,
    ) -> Iterator[str]:
        """`chat`, in pieces. Each comes once the guide can no longer take it back."""
        if max_new_tokens is None:
            max_new_tokens = int(min(_REPLY_TOKENS, self._writer.window / 2))
        order = self._order(1, max_new_tokens, stop, seed, 0)
        return order.stops.stream(self._writer.stream(checked_chat(messages, system), order))

    def _order(self, samples: int, length: int, stop: Stop, seed: int | None, first: int) -> Order:
        check_count("max_new_tokens", length, 1, min(self._writer.window - 1, _MOST_TOKENS))
        seed = int(torch.randint(2**31, ())) if seed is None else seed
        check_count("seed", seed, 0)
        check_count("first", first, 0)
        return Order(samples, int(length), Stops(stop), int(seed), int(first))


def _checked(prompts: str | Iterable[Any]) -> list[Prompt]:
    given: list[Any] = [prompts] if isinstance(prompts, str) else listed("prompts", prompts)
    if given and isinstance(given[0], Mapping):
        given = [given]
    return [
        checked_chat(one)
        if isinstance(one, Iterable) and not isinstance(one, str | bytes)
        else checked_texts([one], "prompt")[0]
        for one in given
    ]


def _decoding(decoding: Decoding, settings: dict[str, Any]) -> tuple[Guide | None, Sampling]:
    given = [field.name for field in fields(Sampling) if field.name in settings]
    changes = {name: settings.pop(name) for name in given}
    guide = make_guide(decoding, **settings)
    return guide, replace(_usual(guide), **changes)


def _usual(guide: Guide | None) -> Sampling:
    return Sampling(guide.top_k) if guide else Sampling()
