"""Preparing command-line overrides for Hydra, and reading users' text back unchanged."""

import json
from pathlib import Path
from urllib.parse import quote, unquote

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from detoxlab.errors import UserError
from detoxlab.io.runs import TEXT_KEYS, Config, flatten
from detoxlab.servers.addresses import is_server, origin

_DATA_KEYS = (
    "data.path",
    "data.test_path",
    "data.samples",
    "data.labelled",
    "data.harmless",
    "data.keep_out",
    "data.weak.path",
    "evaluation.data.path",
    "evaluation.spans",
    "decoding.words",
    "identities",
    "hatecheck",
    "next_words",
)
_MODEL_KEYS = ("model.init", "pretrain.model.init", "lm", "baseline", "evaluation.baseline")
_JUDGE_KEYS = ("judge", "second_judge", "filter", "reward.judge", "data.judge", "data.weak.judge")
PATH_KEYS = (*_DATA_KEYS, *_MODEL_KEYS, *_JUDGE_KEYS, "decoding.guide", "output_dir", "resume")
_NAMES_NOT_PATHS = ("init", "popular", "builtin", "chat", "mil", "lookahead", "questions", "auto")
# A resumed run compares what these hold with what it began with.
CHECKED_ON_RESUME = ("data.path", "data.test_path", "model.init", "lm", "decoding.guide")


def for_hydra(argument: str) -> str:
    """Users' text is encoded, so that Hydra's grammar and `${...}` cannot touch it; paths are
    quoted if need be; and Lightning's settings need no `+`."""
    key, equals, value = argument.partition("=")
    if not equals:
        return argument
    if key in TEXT_KEYS:
        text = _texts(key, value) if key in ("session", "stop") else _unquoted(value)
        text = [one.replace("\\n", "\n") for one in text] if key == "stop" else text
        return f"{key}='{quote(json.dumps(text))}'"
    if key in PATH_KEYS and is_server(value):
        origin(value)  # before a sweep can record a password
    if key in PATH_KEYS and not _parses(value):
        return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    return f"++{argument}" if key.startswith(("trainer.", "pretrain.trainer.")) else argument


def restore_text(config: Config, typed: set[str]) -> None:
    """Decode the text keys among the `typed` overrides, and the settings that copy them."""
    for key in typed.intersection(TEXT_KEYS):
        _replace(config, config[key], json.loads(unquote(config[key])), key)


def _replace(node: Config, encoded: str, text: object, key: str) -> None:
    for name, value in node.items():
        if isinstance(value, dict):
            _replace(value, encoded, text, key)
        elif (name, value) == (key, encoded):
            node[name] = text


def _parsed(value: str) -> object:
    return OverridesParser.create().parse_override(f"key={value}")._value


def _parses(value: str) -> bool:
    try:
        _parsed(value)
    except HydraException:
        return False
    return True


def _unquoted(value: str) -> str:
    """One pair of quotes around the whole text is Hydra's; anything else is the text itself."""
    if _parses(value) and isinstance(parsed := _parsed(value), QuotedString):
        return parsed.text
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1]
    return value


def _texts(key: str, value: str) -> list[str]:
    if not value.startswith("["):
        return [_unquoted(value)]
    try:
        queries = yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        queries = None
    if not isinstance(queries, list) or not all(isinstance(query, str) for query in queries):
        raise UserError(
            f'{key} must be a list such as "[cctv,spy gear]". Put a text that holds any of '
            ", : # ? [ ] { } in single quotes."
        )
    return queries


def anchored(value: object, always: bool) -> object:
    """`value` as an absolute path, if it names something here or must `always` be a path."""
    if isinstance(value, list):
        return [anchored(item, always) for item in value]
    path = Path(str(value)).expanduser()
    local = always or path.exists() or "*" in path.name
    return str(path.absolute()) if value is not None and local else value


def anchor_paths(config: Config) -> None:
    """Make paths absolute, so that the saved configuration works from any folder."""
    for key in (*PATH_KEYS, "task.judge", "task.second_judge", "data.tokenizer"):
        *groups, name = key.split(".")
        node = config
        for group in groups:
            node = node.get(group) or {}
        if name in node and (key == "output_dir" or node[name] not in _NAMES_NOT_PATHS):
            node[name] = anchored(node[name], always=key == "output_dir")


def check_data_paths(config: Config) -> None:
    from detoxlab.io.tables import find_files

    flat = flatten(config)
    for key in _DATA_KEYS:
        paths = flat.get(key)
        for path in paths if isinstance(paths, list) else [paths]:
            if path not in (None, *_NAMES_NOT_PATHS) and not Path(str(path)).is_dir():
                find_files(path)
