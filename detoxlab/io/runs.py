"""Run folders: what a job leaves behind, with a format version for later releases."""

import csv
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from glob import glob
from pathlib import Path
from typing import Any

import yaml
from filelock import Timeout

from detoxlab.errors import UserError
from detoxlab.io.migrations import FORMAT_VERSION, migrated
from detoxlab.io.storage import atomic, intact, lock, remove, write_json

# The settings that hold a user's own text.
TEXT_KEYS = ("prompt", "prefix", "session", "system", "stop")
_NOT_RESULTS = {"config.yaml", ".run.lock", "log.csv", "wandb", "csv", "tensorboard"}

type Config = dict[str, Any]
type Metrics = dict[str, float | int | str | bool | None]


@dataclass(frozen=True)
class Run:
    """The files of one run. `metrics.json` is written last: a run that has it is finished."""

    path: Path

    @classmethod
    def create(cls, path: Path, config: Config) -> Run:
        """Claim an empty folder. Of two jobs given the same folder, exactly one gets it."""
        run = cls(path.absolute())
        try:
            path.mkdir(parents=True, exist_ok=True)
            if any(path.iterdir()):
                raise FileExistsError
            run.config_file.touch(exist_ok=False)
        except FileExistsError:
            raise UserError(
                f"{path} already holds files, and no run overwrites another's results. Choose "
                f"another output_dir, or continue an unfinished run with resume={path}."
            ) from None
        run.write_config(config)
        return run

    @classmethod
    def open(cls, path: Path) -> Run:
        run = cls(path.absolute())
        if not run.config_file.is_file():
            raise UserError(f"{path} is not a run folder: it has no config.yaml.")
        version = run._read(run.config_file).get("format_version")
        if version not in range(1, FORMAT_VERSION + 1):
            raise UserError(
                f"{path} has run format {version}, and this release reads formats up to "
                f"{FORMAT_VERSION}. If a newer detoxlab wrote it, upgrade."
            )
        return run

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.json"

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @property
    def generations(self) -> Path:
        return self.path / "generations.jsonl"

    @property
    def log(self) -> Path:
        return self.path / "log.csv"

    @property
    def finished(self) -> bool:
        return self.metrics_file.is_file()

    def config(self) -> Config:
        config = self._read(self.config_file)
        config = migrated(config, config.pop("format_version"))
        with intact(self.config_file):
            return {"command": config["command"], **config}

    def locate(self, stored: str) -> str:
        """Where the path `stored`, which this run wrote down, is now: there, or else in the same
        place relative to the run, if the two have moved together."""
        if not os.path.isabs(stored) or is_there(stored):
            return stored
        step = os.path.relpath(stored, self.config()["output_dir"])
        beside = os.path.normpath(self.path / step)
        return beside if is_there(beside) else stored

    def metrics(self) -> Metrics:
        return self._read(self.metrics_file)

    def curves(self) -> list[tuple[int, str, float]]:
        """The (step, name, value) rows of log.csv, less a last line that a kill cut short."""
        with intact(self.log):
            text = self.log.read_text(encoding="utf-8") if self.log.exists() else ""
            rows = csv.reader(text.split("\n")[1:-1])
            return [(int(step), name, float(value)) for step, name, value in rows]

    def add_to_log(self, metrics: Mapping[str, float], step: int) -> None:
        with self.log.open("a", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows((step, name, value) for name, value in metrics.items())

    def rewind_log(self, step: int) -> None:
        """Keep the rows up to `step`; those of later steps were lost with the killed job."""
        rows = [row for row in self.curves() if row[0] <= step]
        with atomic(self.log) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("step", "name", "value"), *rows])

    def write_config(self, config: Config) -> None:
        stamped = {"format_version": FORMAT_VERSION, **config}
        private = any(config.get(key) for key in TEXT_KEYS)
        with atomic(self.config_file, private) as draft:
            draft.write_text(yaml.safe_dump(stamped, sort_keys=False), encoding="utf-8")

    def finish(self, metrics: Metrics) -> None:
        write_json(self.metrics_file, {"format_version": FORMAT_VERSION, **metrics})

    @staticmethod
    def _read(file: Path) -> Config:
        parse = json.loads if file.suffix == ".json" else yaml.safe_load
        with intact(file):
            return dict(parse(file.read_text(encoding="utf-8")))


@contextmanager
def working_in(config: Config, resuming: bool = False) -> Iterator[Run]:
    """Hold the folder `output_dir` for one job. If a mistake stops the job before it has any
    result, the folder is freed, so that the corrected command can use it."""
    path = Path(config["output_dir"])
    existed = path.exists()
    run = Run.open(path) if resuming else Run.create(path, config)
    holder = lock(path / "run")
    try:
        holder.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another job is still working in {path}. Wait for it, or stop it."
        ) from None
    barren = False
    try:
        yield run
    except UserError:
        barren = not resuming and {entry.name for entry in path.iterdir()} <= _NOT_RESULTS
        raise
    finally:
        holder.release()
        Path(holder.lock_file).unlink(missing_ok=True)
        if barren:
            for entry in list(path.iterdir()) if existed else [path]:
                remove(entry)


def is_there(path: str) -> bool:
    """Whether a file, a folder or a pattern of files exists."""
    return os.path.exists(path) or bool(glob(path))


def model_folder(path: Path) -> Path:
    """The weights of a run folder; any other folder is taken to be a model folder itself."""
    if (path / "config.json").exists() or not Run(path).config_file.exists():
        return path
    run = Run.open(path)
    if not run.model.is_dir():
        raise UserError(
            f"The run {path} holds no model. If its training was cut short, finish it with "
            f"`detoxlab train resume={path}`."
        )
    return run.model


def flatten(config: Config, start: str = "") -> Config:
    """Nested settings under dotted names, as they are typed on the command line."""
    flat: Config = {}
    for name, value in config.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{start}{name}.")
        else:
            flat[f"{start}{name}"] = value
    return flat


def launch_name() -> str:
    """A name for a new run or sweep that sorts by time and does not collide."""
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
