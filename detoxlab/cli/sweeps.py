"""A job's place in a Hydra sweep."""

import re
from pathlib import Path

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

from detoxlab.cli.arguments import TEXT_KEYS
from detoxlab.errors import UserError
from detoxlab.runs import Config

_RECORD = "multirun.yaml"  # written by Hydra, before any job starts


def refuse_used_folder(folder: Path, sweeping: bool) -> None:
    """An experiment file can start a sweep without -m, so any earlier sweep's folder is refused."""
    if (folder / _RECORD).exists() or (sweeping and folder.is_dir() and any(folder.iterdir())):
        raise UserError(
            f"{folder} already holds files, and no sweep overwrites another's results. Choose "
            f"another output_dir."
        )


def place_in_sweep(config: Config, number: int, typed: dict[str, str]) -> str:
    """Give the job its own folder in the sweep's, and its W&B name and group.

    Returns the swept ones among the `typed` overrides, as they name the job.
    """
    folder, logger = Path(config["output_dir"]), config["logger"]
    started = yaml.safe_load((folder / _RECORD).read_text(encoding="utf-8"))
    overrides = OverridesParser.create().parse_overrides(started["hydra"]["overrides"]["task"])
    fixed = {o.key_or_group for o in overrides if not o.is_sweep_override()}.union(TEXT_KEYS)
    swept = ",".join(f"{key}={value}" for key, value in typed.items() if key not in fixed)
    # Without `=`, so that the folder can itself be given in an override.
    name = re.sub(r"[^\w.-]+", "_", f"{number}_{swept}")[:120].rstrip("_")
    config["output_dir"] = str(folder / name)
    logger["name"] = logger["name"] or swept or name
    logger["group"] = logger["group"] or folder.name
    return swept
