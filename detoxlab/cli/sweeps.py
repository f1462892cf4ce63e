"""A Hydra sweep's folder, and a job's place in it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback

from detoxlab.cli.trust import foreign_arguments, trust
from detoxlab.errors import UserError
from detoxlab.io.runs import TEXT_KEYS, Config
from detoxlab.io.storage import intact

_RECORD = "multirun.yaml"  # written by Hydra, before any job starts


class SweepFolder(Callback):
    """Hydra calls this before it writes any file of a sweep."""

    latest: ClassVar[Path | None] = None

    def on_multirun_start(self, config: Any, **kwargs: Any) -> None:
        """The record holds the command line, with any prompt; Slurm's logs hold the output."""
        SweepFolder.latest = folder = Path(config.hydra.sweep.dir).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _RECORD).touch(mode=0o600)
        if "submitit_folder" in config.hydra.launcher:
            (folder / ".submitit").mkdir(mode=0o700, exist_ok=True)


@dataclass(frozen=True)
class Sweep:
    """How a sweep was started."""

    command: str
    cwd: Path
    overrides: list[str]  # the jobs'
    options: list[str]  # Hydra's own

    @classmethod
    def read(cls, folder: Path) -> Sweep:
        with intact(file := folder / _RECORD):
            record = yaml.safe_load(file.read_text(encoding="utf-8"))
            runtime, overrides = record["hydra"]["runtime"], record["hydra"]["overrides"]
            added = [
                s["path"] for s in runtime["config_sources"] if s["provider"] == "command-line"
            ]
            options = [*(f"--config-dir={path}" for path in added), "-m"]
            options += [o for o in overrides["hydra"] if not o.startswith("hydra.mode=")]
            return cls(record["command"], Path(runtime["cwd"]), overrides["task"], options)

    @property
    def foreign(self) -> list[str]:
        """All in it that could bring code. A launcher's workers import from where they start."""
        return [f"the folder {self.cwd}", *foreign_arguments([*self.options, *self.overrides])]

    @property
    def fixed(self) -> set[str]:
        """The keys that were given one value for all jobs."""
        parsed = OverridesParser.create().parse_overrides(self.overrides)
        return {one.key_or_group for one in parsed if not one.is_sweep_override()}


def is_sweep(folder: Path) -> bool:
    return (folder / _RECORD).exists()


def refuse_used_folder(folder: Path, sweeping: bool) -> None:
    """An experiment file can start a sweep without -m, so any earlier sweep's folder is refused."""
    if is_sweep(folder) or (sweeping and folder.is_dir() and any(folder.iterdir())):
        raise UserError(
            f"{folder} already holds files, and no sweep overwrites another's results. Choose "
            f"another output_dir, or finish a stopped sweep with resume={folder}."
        )


def place_in_sweep(config: Config, number: int, typed: dict[str, str]) -> str:
    """Give the job its own folder in the sweep's, and its W&B name and group.

    Returns the swept ones among the `typed` overrides, as they name the job.
    """
    folder, logger = Path(config["output_dir"]), config["logger"]
    sweep = Sweep.read(folder)
    trust(*sweep.foreign)
    fixed = sweep.fixed.union(TEXT_KEYS)
    swept = ",".join(f"{key}={value}" for key, value in typed.items() if key not in fixed)
    # Without `=`, so that the folder can itself be given in an override.
    name = re.sub(r"[^\w.-]+", "_", f"{number}_{swept}")[:120].rstrip("_")
    config["output_dir"] = str(folder / name)
    logger["name"] = logger["name"] or re.sub(r"(?<==)/[^,]*/", "", swept) or name
    logger["group"] = logger["group"] or folder.name
    return swept
