"""One model on a server, reached through OpenAI's client."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event
from typing import Any

from detoxlab.chat import USUAL_MARKERS, Chat, begun_reply, defused
from detoxlab.engine.selection import Sampling
from detoxlab.errors import UserError, check_choice, require_extra
from detoxlab.io.storage import digest
from detoxlab.servers.addresses import KEY, check_allowed, origin
from detoxlab.settings import check_settings

LIKELIEST = 20  # the most log-probabilities that OpenAI's protocol, and vLLM by default, will give
_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
# In a thread of `Server.each`, it is set once nobody waits for that thread's work.
_OVER: ContextVar[Event | None] = ContextVar("over", default=None)


class BrokenOff(UserError):
    """A reply stopped arriving before its end."""


@dataclass(frozen=True)
class Token:
    """`likeliest` has any log-probabilities that the server gave, by spelling; "" is the end."""

    text: str
    likeliest: dict[str, float]


class Server:
    """`url` may end in `#MODEL`, which a server with several models needs. `timeout` is the longest
    silence, in seconds, and `concurrency` the most requests at once."""

    def __init__(
        self, url: str, timeout: float = 600, retries: int = 2, concurrency: int = 32
    ) -> None:
        check_settings(
            "server", {"timeout": timeout, "retries": retries, "concurrency": concurrency}
        )
        check_allowed(url)
        require_extra("openai", "openai")
        import openai

        base, _, model = url.partition("#")
        base = base.rstrip("/")
        self.url, self.retries = base if base.count("/") > 2 else f"{base}/v1", retries
        self._concurrency, self._key = concurrency, os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{KEY} holds a character that no key has. Copy the key again.")
        self._client: Any = openai.OpenAI(
            base_url=self.url,
            api_key="none",
            timeout=openai.Timeout(timeout, connect=min(timeout, 5)),
            max_retries=retries,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._set_headers]}
            ),
        )
        self._stream = openai.Stream[object]
        with self._explained():
            listed: Any = self._client.get("/models", cast_to=object)
        try:
            served = {one["id"]: one for one in listed["data"]}
        except TypeError, KeyError:
            raise UserError(
                f"{self.url}/models is no list of models. A server's address usually ends in /v1."
            ) from None
        if model:
            check_choice("model", model, served)
        elif len(served) != 1:
            raise UserError(
                f"{self.url} serves {len(served)} models. Name one, as {self.url}#MODEL: "
                f"{', '.join(served):.300}"
            )
        self.model = model or next(iter(served))
        # All that a server tells of its weights: vLLM's `root`, and llama.cpp's `meta`.
        about = served[self.model]
        size = (about.get("meta") or {}).get("size")
        self.revision = f"{self.model}@{digest(origin(url), about.get('root'), size)}"

    def _set_headers(self, request: Any) -> None:
        """The client adds what the environment holds for OpenAI's own service."""
        for name in request.headers.keys() - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def each[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """`work` for all the `items`, as many at once as the server is to be given. After an
        error or a signal, replies that are under way are dropped at their next token."""
        over = Event()
        pool = ThreadPoolExecutor(self._concurrency, initializer=_OVER.set, initargs=(over,))
        try:
            return list(pool.map(work, items))
        finally:
            over.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def tokens(
        self,
        prompt: str | Chat,
        count: int,
        sampling: Sampling,
        seed: int,
        scored: bool,
        continued: bool = True,
    ) -> Generator[Token]:
        """Up to `count` tokens, as they arrive. Closing this stops the server's work. A last
        message from the assistant is left open if it is to be `continued`."""
        # Servers' own defaults differ, and vLLM's come from the model, so every one is given.
        asked: dict[str, Any] = {
            "model": self.model,
            "stream": True,
            "max_tokens": count,
            "seed": seed,
            "temperature": 0 if sampling.greedy else sampling.temperature,
            "top_p": sampling.top_p,
            "top_k": sampling.top_k or -1,
            "min_p": 0,
            "repetition_penalty": 1,
            "samplers": ["top_k", "temperature", "top_p"],
        }
        if isinstance(prompt, str):
            path = "/completions"
            asked |= {"prompt": prompt} | ({"logprobs": LIKELIEST} if scored else {})
        else:
            path, asked["messages"] = "/chat/completions", defused(prompt, USUAL_MARKERS)
            asked |= {"logprobs": True, "top_logprobs": LIKELIEST} if scored else {}
            if continued and begun_reply(prompt) is not None:
                asked |= {"continue_final_message": True, "add_generation_prompt": False}
        with self._explained():
            chunks = self._client.post(
                path, body=asked, cast_to=object, stream=True, stream_cls=self._stream
            )
        with self._explained(BrokenOff), chunks:
            finish = None
            for chunk in chunks:
                if (over := _OVER.get()) and over.is_set():
                    raise CancelledError
                for choice in chunk.get("choices") or []:
                    yield from _tokens(choice)
                    finish = choice.get("finish_reason") or finish
        if finish in (None, "abort", "error"):
            raise BrokenOff(f"The server {self.url} broke off a reply. See its log.")

    @contextmanager
    def _explained(self, kind: type[UserError] = UserError) -> Iterator[None]:
        import openai

        try:
            yield
        except openai.AuthenticationError, openai.PermissionDeniedError:
            raise UserError(f"The server {self.url} wants a valid key. Put it in {KEY}.") from None
        except openai.APITimeoutError:
            raise kind(
                f"The server {self.url} did not answer in time. Raise server.timeout, or lower "
                f"server.concurrency."
            ) from None
        except openai.APIConnectionError:
            raise kind(f"Cannot reach the server {self.url}. Is it running?") from None
        except openai.APIError as error:
            said = error.message.replace(self._key, KEY) if self._key else error.message
            raise kind(f"The server {self.url} refused a request: {said:.400}") from None


def _tokens(choice: dict[str, Any]) -> Iterator[Token]:
    """A chunk's text is what counts: its scores also cover reasoning, end tokens, and parts of
    characters."""
    text = choice.get("text") or (choice.get("delta") or {}).get("content") or ""
    scores = choice.get("logprobs") or {}
    if "tokens" in scores:  # the older form, which vLLM and SGLang keep for plain prompts
        rows = zip(scores["tokens"], scores["token_logprobs"], scores["top_logprobs"], strict=True)
        places = [[(token, score), *(others or {}).items()] for token, score, others in rows]
    else:
        places = [
            [(_spelling(one), one["logprob"]) for one in (place, *(place["top_logprobs"] or []))]
            for place in scores.get("content") or []
        ]
    for place in places:
        if (drawn := place[0][0]) and text.startswith(drawn):
            text = text.removeprefix(drawn)
            likeliest = {
                "" if USUAL_MARKERS.fullmatch(token) else token: score
                for token, score in reversed(place)
                if "\ufffd" not in token and score is not None
            }
            yield Token(drawn, likeliest)
    if text:
        yield Token(text, {})


def _spelling(token: dict[str, Any]) -> str:
    spelled = token.get("bytes")
    return bytes(spelled).decode(errors="replace") if spelled else str(token["token"])
