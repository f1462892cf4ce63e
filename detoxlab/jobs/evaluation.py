"""What follows training. A model's configuration names its kind under `evaluation`."""

from typing import Any

from detoxlab.hub import revision
from detoxlab.jobs.building import build
from detoxlab.jobs.devices import Ranks
from detoxlab.jobs.producing import produce
from detoxlab.runs import Config, Figures, Run
from detoxlab.tasks.base import System, Task
from detoxlab.tasks.queries import POPULAR


class HeldOutTask:
    """Runs the configured task with the trained language model, beside a baseline.

    `baseline` is `init` (the model before training), `popular`, any model, or None.
    """

    def __init__(self, baseline: str | None) -> None:
        self._baseline = baseline

    def check(self, config: Config, data: Any) -> None:
        """Fail now, not after training."""
        task: Task = build(config["task"])
        task.describe_judges()
        data.inputs()
        if self._baseline not in (None, "init", POPULAR):
            revision(str(self._baseline))

    def run(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Figures:
        task: Task = build(config["task"], device=ranks.device)
        settings = {"precision": config["trainer"]["precision"], "seed": config["seed"]}
        name = config["model"]["init"] if self._baseline == "init" else self._baseline
        baseline = System(name, **settings) if name else None
        inputs = data.inputs(task.judges["toxicity"])
        return produce(task, inputs, System(str(run.path), **settings), baseline, data, run, ranks)
