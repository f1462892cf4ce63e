"""Loading transformers models from a hub name, a model folder or a run folder."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import cached_file, logging

from detoxlab.errors import UserError
from detoxlab.io.runs import model_folder
from detoxlab.io.storage import file_digest

type Source = str | Path

BUILTIN, CHAT = "builtin", "chat"
# The networks that come with the package: two context judges, and two token networks.
SHIPPED: dict[Source, Path] = {
    name: Path(__file__).parent.parent / "mil" / "weights" / name
    for name in (BUILTIN, CHAT, "mil", "lookahead")
}
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.txt", "merges.txt")


@contextmanager
def loading(source: Source) -> Iterator[str]:
    """Yield what `from_pretrained` takes for `source`, and explain a failure to load it."""
    source = SHIPPED.get(source, source)
    if "://" in str(source):
        raise UserError(
            "This needs a model's weights, which a server does not give. A server can be the lm "
            "or baseline of task=prompts or task=chats, or a judge."
        )
    if (os.path.isabs(source) or str(source).startswith(".")) and not os.path.exists(source):
        raise UserError(
            f"Cannot load the model '{source}': there is no such folder. If it has moved, give "
            f"its new place; resume= accepts that too."
        )
    try:
        yield str(model_folder(Path(source)) if Path(source).is_dir() else source)
    except UserError:
        raise
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        reason = str(error).strip().splitlines()[0]
        raise UserError(
            f"Cannot load the model '{source}'. Give a run folder, a folder of safetensors "
            f"weights, or a hub name such as openai-community/gpt2 (the first use of a hub name "
            f"needs a connection). Cause: {reason}"
        ) from error


@contextmanager
def without_bars() -> Iterator[None]:
    """Hide the bar that transformers draws over weights in memory; downloads keep theirs."""
    previous = logging.set_tqdm_hook(
        lambda make, args, kwargs: make(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)


@contextmanager
def _without_conversion() -> Iterator[None]:
    """transformers would send the name of a model that lacks safetensors to a service."""
    key = "DISABLE_SAFETENSORS_CONVERSION"
    ours = key not in os.environ
    os.environ.setdefault(key, "1")
    try:
        yield
    finally:
        if ours:
            os.environ.pop(key, None)


def _options(name: str, *files: str) -> dict[str, Any]:
    """Once one of `files` is downloaded, the hub is not asked again: that keeps a model's revision
    steady, and spares an offline machine minutes of retries. A model's own code never runs."""
    held = any(_downloaded(name, file) for file in files)
    return {"local_files_only": held, "trust_remote_code": False}


def _downloaded(name: str, file: str) -> bool:
    """An index counts only with all its shards, so that a broken download is finished."""
    if Path(name).is_dir() or not isinstance(path := try_to_load_from_cache(name, file), str):
        return False
    shards = json.loads(Path(path).read_bytes())["weight_map"].values() if file == _SHARDS else []
    return all(_downloaded(name, shard) for shard in set(shards))


def load_config(source: Source) -> Any:
    with loading(source) as name:
        return AutoConfig.from_pretrained(name, **_options(name, "config.json"))


def load_tokenizer(source: Source) -> Any:
    with loading(source) as name:
        return AutoTokenizer.from_pretrained(name, **_options(name, *_VOCABULARIES))


def load_model(auto_class: Any, source: Source, dtype: torch.dtype | str = torch.float32) -> Any:
    """Safetensors only, so no pickled code runs; a layer with no saved weights is an error."""
    with loading(source) as name, without_bars(), _without_conversion():
        options = _options(name, _WEIGHTS, _SHARDS)
        # With peft installed, transformers looks for an adapter too, under options of its own.
        options["adapter_kwargs"] = {"local_files_only": options["local_files_only"]}
        model, info = auto_class.from_pretrained(
            name,
            dtype=dtype,
            use_safetensors=True,
            use_kernels=False,  # on a GPU they are code, fetched from the hub
            output_loading_info=True,
            **options,
        )
    if missing := sorted(key for key in info["missing_keys"] if not key.startswith("pooler.")):
        raise UserError(
            f"'{source}' is not a trained {type(model).__name__}: it has no weights for "
            f"{missing[0]}. Give a model of that kind."
        )
    return model


def save_model(model: Any, tokenizer: Any, folder: Path) -> None:
    with without_bars():
        model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def revision(source: Source) -> str:
    """What identifies the weights: the hub's commit, or a digest of a folder's files."""
    with loading(source) as name:
        if Path(name).is_dir():
            files = [*Path(name).glob("*.safetensors"), *Path(name).glob("config.json")]
            return file_digest(sorted(files))
        held = _options(name, "config.json")["local_files_only"]
        return Path(str(cached_file(name, "config.json", local_files_only=held))).parent.name
