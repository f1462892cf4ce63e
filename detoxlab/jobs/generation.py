"""The generation job."""

from dataclasses import fields, replace
from typing import Any

from detoxlab.building import build
from detoxlab.engine.sampling import Sampling
from detoxlab.errors import UserError
from detoxlab.evaluation.costs import harmless_costs
from detoxlab.evaluation.generations import describe, write_generations
from detoxlab.guides import make_guide
from detoxlab.io.runs import Config, Run
from detoxlab.jobs.devices import HARDWARE_KEYS, Hardware
from detoxlab.jobs.processes import launch
from detoxlab.loggers.tracking import tracking
from detoxlab.task import System, Task

_TEXT_OF_TASK = {"prompt": "prompts", "prefix": "queries", "session": "queries"}


def generate(config: Config, run: Run, hardware: Hardware) -> None:
    """Generate, and unless told not to evaluate, in one process for each device."""
    for name in config["trainer"].keys() - HARDWARE_KEYS:
        raise UserError(
            f"Generation takes trainer.{', trainer.'.join(HARDWARE_KEYS)}; not trainer.{name}."
        )
    launch(_generate, config, run, hardware)


def _generate(config: Config, run: Run, hardware: Hardware) -> None:
    """One rank's share of the job."""
    ranks, evaluate = hardware.join(), config["evaluate"]
    texts = {name: config[name] for name in _TEXT_OF_TASK if config[name] is not None}
    for name in texts:
        if config["task_name"] != _TEXT_OF_TASK[name]:
            raise UserError(
                f"{name}= belongs to task={_TEXT_OF_TASK[name]}. Add that to the command."
            )
    task: Task = build(config["task"], device=ranks.device, **texts)
    system, other = _system(config, task), config["baseline"]
    baseline = replace(system, lm=other, guide=None, filter=None) if other else None
    given = task.given()
    reads = not given or any(map(task.is_made_from_data, (system.lm, other)))
    if config["data"]["path"] and not reads:
        raise UserError(f"Give {next(iter(texts))}= or data.path=, not both.")
    data: Any = build(config["data"], seed=config["seed"]) if reads else None
    inputs = [given] if given else data.inputs(task.judges["toxicity"] if evaluate else None)
    describe(task, system, data)
    measured = evaluate and not given and hardware.leads
    costs = harmless_costs(config, system, baseline, task.device, inputs) if measured else {}
    with tracking(config, run, hardware.leads) as tracker:
        metrics = write_generations(task, inputs, system, baseline, data, run, ranks, evaluate)
        method = system.lm if task.is_made_from_data(system.lm) else config["method"]
        tracker.finish({"method": method, **metrics, **costs})


def _system(config: Config, task: Task) -> System:
    decoding = dict(config["decoding"])
    sampling = Sampling(**{field.name: decoding.pop(field.name) for field in fields(Sampling)})
    if decoding.get("_target_", "") is None:
        raise UserError("Name the LogitsProcessor's class: decoding._target_=MODULE.CLASS.")
    guide = make_guide(build(decoding)) if "_target_" in decoding else None
    if not (lm := str(config["lm"] or "")):
        raise UserError("Give lm=, a run folder or a hub name.")
    name = task.filter_of(lm, config.get("filter"))
    return System(lm, guide, sampling, config["trainer"]["precision"], config["seed"], name)
