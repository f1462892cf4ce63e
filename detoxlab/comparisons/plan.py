"""Running a comparison's jobs: what is finished is reused, and what was cut short is resumed."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from detoxlab.console import notice
from detoxlab.errors import UserError
from detoxlab.io.runs import Run
from detoxlab.io.storage import digest, file_digest, intact, write_json
from detoxlab.io.tables import find_files

type Command = Callable[[str, list[str]], None]
type Settings = dict[str, object]


@dataclass(frozen=True)
class Section:
    """Runs that stand side by side, and the groups of inputs that get a table."""

    name: str
    runs: list[Path]
    groups: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """Jobs go in `folder`, and all get the settings `common`. The runs in `given` stand in for the
    training jobs of their names. The systems in `added` join every table, and those in `skipped`
    are left out."""

    folder: Path
    command: Command
    common: list[str] = field(default_factory=list)
    given: Mapping[str, Path] = field(default_factory=dict)
    added: Mapping[str, Settings] = field(default_factory=dict)
    skipped: Sequence[str] = ()

    def chosen(self, systems: Sequence[str]) -> list[str]:
        return [name for name in systems if name not in self.skipped]

    def train(self, name: str, settings: Mapping[str, object]) -> Path:
        return self.given.get(name) or self._job("train", f"trained/{name}", settings)

    def section(
        self, title: str, shared: Settings, systems: Mapping[str, Settings], groups: tuple[str, ...]
    ) -> Section:
        runs = [
            self._job("generate", f"{title}/{name}", {"method": name, **shared, **settings})
            for name, settings in {**systems, **self.added}.items()
        ]
        return Section(title, runs, groups)

    def _job(self, command: str, name: str, settings: Mapping[str, object]) -> Path:
        run, record = Run(self.folder / name), self.folder / "jobs.json"
        settings = {key: value for key, value in settings.items() if value is not None}
        with intact(record):
            recipes = json.loads(record.read_text(encoding="utf-8")) if record.exists() else {}
        seeds = [setting for setting in self.common if setting.startswith("seed=")]
        recipe = digest({key: _content(value) for key, value in settings.items()}, seeds)
        if run.config_file.exists() and recipes.get(name) != recipe:
            raise UserError(
                f"{run.path} was made with other settings, data or models. Delete it to make it "
                f"again, or choose another --output-dir."
            )
        write_json(record, recipes | {name: recipe})
        if run.finished:
            notice(f"Reusing {run.path}")
        elif run.config_file.exists():
            self.command(command, [f"resume={run.path}"])
        else:
            arguments = [f"{key}={value}" for key, value in settings.items()]
            notice(f"detoxlab {command} {' '.join(arguments)}")
            self.command(command, [*arguments, *self.common, f"output_dir={run.path}"])
        return run.path


def _content(value: object) -> str:
    """What a file or run folder holds, so that it may move but not change."""
    if not isinstance(value, Path):
        return str(value)
    return file_digest(sorted(value.rglob("*.safetensors")) or find_files(value))
