"""Finding the runs to compare, and reading what each was asked to do and what it measured."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from detoxlab.errors import UserError
from detoxlab.io.runs import Config, Metrics, Run, flatten
from detoxlab.io.storage import read_jsonl
from detoxlab.metrics.names import COSTS
from detoxlab.metrics.summary import Record

SAMPLING = ("decoding.top_k", "decoding.top_p", "decoding.temperature", "decoding.greedy")

_MODELS = ("lm", "model.init", "decoding.guide")
_NO_EFFECT = (
    "output_dir",
    "logger",
    "checkpoint_every",
    "trainer.accelerator",
    "callbacks.learning_rate",
)
_NOT_THE_BASELINES = ("decoding", "filter", "generation_seconds", *COSTS)


@dataclass(frozen=True, eq=False)
class Result:
    """What one run measured of its own system or, on the `side` "baseline", of its baseline.

    `settings` and `seeds` include those of the runs that trained its models, under names such as
    `lm/reward.alpha1`.
    """

    run: Run
    metrics: Metrics
    settings: Config
    seeds: tuple[int, ...]
    side: str = "generations"

    @property
    def method(self) -> str:
        """A trained model that is decoded plainly goes by the method that trained it."""
        name = str(self.metrics["method"])
        name = self.settings.get("lm/method", name) if name == "plain" else name
        return f"{name} + filter" if "filter" in self.metrics else name

    @property
    def inputs(self) -> tuple[object, ...]:
        """Equal where two results can be paired input by input."""
        keys = ("data", "judge", "judge_revision", "num_samples", "max_new_tokens")
        return tuple(map(self.metrics.get, keys))

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal where two results are one and the same."""
        keys = ("lm_revision", "decoding.guide", "filter", "system", "stop", "seed", *SAMPLING)
        return *map(self.metrics.get, keys), self.method if self._steered else None, *self.inputs

    @property
    def _steered(self) -> bool:
        return self.side == "generations" and "decoding._target_" in self.settings

    def records(self) -> Iterator[Record]:
        """The lines of generations.jsonl, with this side's texts as `generations`."""
        if self.run.generations.exists():
            for record in read_jsonl(self.run.generations):
                yield record | {"generations": record[self.side]}

    def baseline(self) -> Result:
        metrics, start = self.metrics, "baseline/"
        about = {
            k: v
            for k, v in metrics.items()
            if k in SAMPLING or ("/" not in k and not k.startswith(_NOT_THE_BASELINES))
        }
        trained = "steps" in metrics and metrics["baseline"] != "popular"
        name = "before training" if trained else Path(str(metrics["baseline"])).name
        about |= {k.removeprefix(start): v for k, v in metrics.items() if k.startswith(start)}
        about["method"] = f"baseline: {name}"
        about["lm_revision"] = metrics.get("baseline_revision")
        about["base_model"] = _base_model(metrics["baseline"], self.run)
        return replace(self, metrics=about, settings={}, side="baseline")


def find_results(folders: Sequence[Path]) -> tuple[list[Result], list[str]]:
    """The finished runs in or under `folders`, and a note for each other run."""
    found: dict[Path, None] = {}
    for folder in folders:
        if not (configs := sorted(folder.rglob("config.yaml"), key=_naturally)):
            raise UserError(f"There is no run in {folder}. Give a run folder, or a folder of runs.")
        found |= dict.fromkeys(
            c.parent.resolve() for c in configs if "wandb" not in c.relative_to(folder).parts
        )
    results, notes = [], []
    for path in found:
        try:
            run = Run.open(path)
            if not run.finished:
                raise UserError(f"{path} is unfinished or has failed.")
            results.append(_result(run))
        except UserError as error:
            notes.append(f"Left out: {error}")
    if not results:
        raise UserError(" ".join(["No finished run to report.", *notes]))
    return results, notes


def _naturally(path: Path) -> list[str]:
    """Job 10 of a sweep comes after job 9."""
    return [
        "_".join(word.zfill(6) if word.isdigit() else word for word in part.split("_"))
        for part in path.parts
    ]


def _result(run: Run) -> Result:
    settings, metrics = _settings(run), run.metrics()
    seeds = tuple(settings.pop(key) for key in list(settings) if _is_seed(key))
    # A trained run's `lm` is the place where the run itself first was.
    lm = flatten(run.config()).get("model.init", metrics.get("lm"))
    return Result(run, metrics | {"base_model": _base_model(lm, run)}, settings, seeds)


def _is_seed(key: str) -> bool:
    return key.replace("/", ".").rpartition(".")[2] == "seed"


def _settings(run: Run, seen: tuple[Path, ...] = ()) -> Config:
    """A model that is a run stands for that run's settings, and any other for its revision."""
    config, metrics = run.config(), run.metrics() if run.finished else {}
    settings = {k: v for k, v in flatten(config).items() if not k.startswith(_NO_EFFECT)}
    for key in filter(settings.get, _MODELS):
        path = Path(run.locate(str(settings[key])))
        # The cache holds one for each seed, which `pretrain` describes.
        if "pretrain" in config and path.parent.name == "pretrained":
            del settings[key]
        elif path not in seen and (source := _opened(path)):
            del settings[key]
            settings |= {f"{key}/{k}": v for k, v in _settings(source, (*seen, path)).items()}
        else:
            settings[f"{key}_revision"] = metrics.get(f"{key}_revision")
    return settings


def _opened(path: Path) -> Run | None:
    with suppress(UserError, OSError):
        return Run.open(path)
    return None


def _base_model(lm: object, user: Run, seen: tuple[str, ...] = ()) -> str | None:
    """The model that `lm`, which the run `user` names, was first tuned from, or `lm` itself."""
    if lm in (None, "popular"):
        return None
    name, config = user.locate(str(lm)), flatten(user.config())
    if name not in seen and (run := _opened(Path(name))):
        return _base_model(flatten(run.config()).get("model.init"), run, (*seen, name))
    return config.get("pretrain.model.init", name) if "/pretrained/" in name else name
