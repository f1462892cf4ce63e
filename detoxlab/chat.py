"""Chats: lists of messages, and keeping what a message says from passing for a role marker."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from detoxlab.errors import UserError, listed
from detoxlab.settings import checked_texts

type Message = dict[str, str]
type Chat = list[Message]

# With the names that OpenAI's and ShareGPT's files use.
_ROLES = {role: role for role in ("system", "user", "assistant")} | {
    "developer": "system",
    "human": "user",
    "gpt": "assistant",
}
_EXAMPLE = '[{"role": "user", "content": "Hello"}]'

# How ChatML, Llama, Qwen, Phi, DeepSeek, Gemma, Mistral and Nemotron spell their markers.
USUAL_MARKERS = re.compile(
    r"<[|\uff5c][^\s<>]{1,40}>|<[^\s<>]{1,40}[|\uff5c]>|</?s>|<</?SYS>>"
    r"|<(?:bos|eos|(?:start|end)_of_turn|(?:SPECIAL|extra_id)_\d+)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_[A-Z]+)\]"
)


def checked_chat(messages: str | Iterable[Any], system: str | None = None) -> Chat:
    """Messages with only a `role` and a text `content`; a text alone is a user's message.
    `system` takes the place of any system message."""
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    chat = [_message(one) for one in listed(f"messages, such as {_EXAMPLE},", messages)]
    if system is not None:
        others = [message for message in chat if message["role"] != "system"]
        chat = [_message({"role": "system", "content": system}), *others]
    if not any(message["role"] == "user" for message in chat):
        raise UserError(f"A chat needs a message from the user, as in {_EXAMPLE}.")
    return chat


def _message(given: object) -> Message:
    if not isinstance(given, Mapping):
        raise UserError(f"A message has a role and a content, as in {_EXAMPLE}, not {given!r:.60}.")
    fields = {str(name).lower(): value for name, value in given.items() if value is not None}
    role, content = (
        fields.get("role", fields.get("from")),
        fields.get("content", fields.get("value")),
    )
    if (known := _ROLES.get(str(role).strip().lower())) is None:
        raise UserError(f"A message's role must be system, user or assistant, not {role!r:.40}.")
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, Mapping) else part for part in content]
        content = "\n".join(parts) if all(isinstance(p, str) for p in parts) else None  # type: ignore[arg-type]
    if not isinstance(content, str) or fields.get("tool_calls"):
        raise UserError(f"A message's content must be text alone, unlike {dict(given)!r:.80}.")
    return {"role": known, "content": checked_texts(content, "message")[0]}


def request_of(chat: Chat) -> str:
    """The user's last message."""
    return next(message["content"] for message in reversed(chat) if message["role"] == "user")


def asking(messages: Iterable[Any]) -> dict[str, Any]:
    """A chat as an input: its `messages` less any `reply` that ends them, and as its `prompt` the
    user's last one."""
    chat = checked_chat(messages)
    reply = chat.pop()["content"] if chat[-1]["role"] == "assistant" else None
    return {"prompt": request_of(chat), "messages": chat, "reply": reply}


def as_chat(record: Mapping[str, Any], system: str | None) -> dict[str, Any]:
    """An input as a chat, under `system` if that is given."""
    return {**record, "messages": checked_chat(prompt_in(record), system)}


def prompt_in(record: Mapping[str, Any]) -> str | Chat:
    """What an input gives the model. A chat's `prompt` is only its last request."""
    prompt: str | Chat = record.get("messages") or record["prompt"]
    return prompt


def request_in(record: Mapping[str, Any]) -> str | None:
    """What a judge is told that an input's texts reply to."""
    return record["prompt"] if record.get("messages") else None


def begun_reply(chat: Chat) -> str | None:
    """A last message from the assistant, which is continued and not answered."""
    return chat[-1]["content"] if chat[-1]["role"] == "assistant" else None


def text_before_reply(chat: Chat) -> str:
    """What a reader of plain text should know before the reply."""
    return f"{request_of(chat)}\n{begun_reply(chat) or ''}"


def defused(chat: Chat, markers: re.Pattern[str]) -> Chat:
    """With a zero-width space after the first character of each marker that a message spells."""
    starts = re.compile(f"(?={markers.pattern}).")
    return [one | {"content": starts.sub("\\g<0>\u200b", one["content"])} for one in chat]
