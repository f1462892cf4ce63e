"""Files that appear whole or not at all, and the cache that jobs share."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from detoxlab.errors import UserError


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to; on success it becomes `target`.

    One process writes a given target at a time, so the draft's name is fixed and a draft left by
    a killed process is replaced by the next.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.partial")
    remove(draft)
    try:
        yield draft
        for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
        if target.is_dir():
            remove(target)
        draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(value, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def write_jsonl(path: Path, records: Iterable[object]) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
        for record in records:
            file.write(json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n")


def read_jsonl(path: Path) -> Iterator[Any]:
    with intact(path), path.open(encoding="utf-8") as file:
        yield from map(json.loads, file)


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Explain a failure to parse a file that detoxlab wrote."""
    try:
        yield
    except (yaml.YAMLError, ValueError, TypeError, KeyError) as error:
        raise UserError(f"{path} is damaged. Restore it, or run the job again.") from error


def digest(*values: object) -> str:
    """A short stable name for plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_digest(paths: Iterable[Path]) -> str:
    """A short stable name for the contents of files."""
    sums = []
    for path in paths:
        with path.open("rb") as file:
            sums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(sums)


def cache_path(kind: str, name: str) -> Path:
    """A place in the cache. It holds users' queries, so only its owner can enter."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("DETOXLAB_CACHE") or home / "detoxlab").absolute() / kind
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / name


def lock(path: Path) -> FileLock:
    return FileLock(path.with_name(f".{path.name}.lock"))


def cached(kind: str, name: str, build: Callable[[Path], None]) -> Path:
    """The cache entry `name`, written by `build` in one process while the others wait."""
    target = cache_path(kind, name)
    with lock(target):
        if not target.exists():
            with atomic(target) as draft:
                build(draft)
    return target
