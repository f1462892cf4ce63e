"""The `train` and `generate` commands: Hydra's configuration in, one job or a sweep of them out."""

import os
import secrets
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from detoxlab.cli.arguments import anchor_paths, check_data_paths, for_hydra, restore_text
from detoxlab.cli.failures import explain
from detoxlab.cli.sweeps import place_in_sweep, refuse_used_folder
from detoxlab.console import notice
from detoxlab.errors import UserError
from detoxlab.jobs.process_setup import set_up_process
from detoxlab.runs import Config, Run, launch_name
from detoxlab.settings import check_config

_JOBS = {"train": "detoxlab.jobs.training.train", "generate": "detoxlab.jobs.generation.generate"}
_SWEEP_FLAGS = {"-m", "--multirun"}
_MAY_CHANGE_ON_RESUME = ("logger.mode", "checkpoint_every")


def run_command(command: str, arguments: list[str]) -> None:
    if any(argument.startswith("resume=") for argument in arguments):
        _resume(command, arguments)
        return
    # A name made once, here, so that every job of a sweep agrees on it.
    os.environ["DETOXLAB_LAUNCH"] = launch_name()
    os.environ["HYDRA_FULL_ERROR"] = "1"
    folders = [a for a in arguments if a.startswith("output_dir=")]
    # Hydra takes -m only before or after all the overrides.
    sweeping = bool(_SWEEP_FLAGS & set(arguments))
    sys.argv[1:] = ["-m"] * sweeping + [for_hydra(a) for a in arguments if a not in _SWEEP_FLAGS]
    if folders:
        refuse_used_folder(Path(folders[-1].partition("=")[2].strip("'\"")), sweeping)
    # A single job runs after Hydra has returned, which would put its own remark before any error.
    singles: list[Callable[[], None]] = []

    @hydra.main(config_path="pkg://detoxlab.conf", config_name=command, version_base="1.3")
    def start(composed: DictConfig) -> None:
        _job(composed, singles.append)

    start()
    for single in singles:
        single()


def _job(composed: DictConfig, defer: Callable[[Callable[[], None]], None]) -> None:
    """One job, in whichever process Hydra's launcher chose."""
    set_up_process()
    launch = HydraConfig.get()
    config = cast(Config, OmegaConf.to_container(composed, resolve=True, throw_on_missing=True))
    typed = dict(item.lstrip("+").partition("=")[::2] for item in launch.overrides.task)
    restore_text(config, set(typed))
    anchor_paths(config)
    logger = config["logger"]
    logger["id"] = secrets.token_hex(6)
    if launch.mode != RunMode.MULTIRUN:
        logger["name"] = logger["name"] or Path(config["output_dir"]).name
        defer(lambda: _run(config, chosen_folder="output_dir" in typed))
        return
    swept = place_in_sweep(config, launch.job.num, typed)
    notice(f"Job {launch.job.num}: {swept}")
    try:
        _run(config, chosen_folder=False, in_sweep=True)
    except Exception as error:
        notice(f"Job {launch.job.num} ({swept}) failed: {explain(error) or repr(error)}")
        raise


def _resume(command: str, arguments: list[str]) -> None:
    typed = {key: value for key, _, value in (argument.partition("=") for argument in arguments)}
    run = Run.open(Path(typed.pop("resume").strip("'\"")).expanduser())
    config = run.config()
    if config["command"] != command:
        raise UserError(f"That is a run of `detoxlab {config['command']}`, not of `{command}`.")
    for key in typed.keys() - _MAY_CHANGE_ON_RESUME:
        raise UserError(
            f"A resumed run keeps its settings, so {key} cannot be given; only "
            f"{' and '.join(_MAY_CHANGE_ON_RESUME)} can. To train a finished model further, start "
            f"a new run with model.init={run.path}."
        )
    if run.finished:
        notice("This run is finished already.")
        _show(run)
        return
    changes = OmegaConf.to_container(OmegaConf.from_dotlist([f"{k}={v}" for k, v in typed.items()]))
    for name, value in cast(Config, changes).items():
        config[name] = config[name] | value if isinstance(value, dict) else value
    _run(config | {"output_dir": str(run.path)}, chosen_folder=True, resuming=True)


def _run(
    config: Config, chosen_folder: bool, in_sweep: bool = False, resuming: bool = False
) -> None:
    check_config(config)
    check_data_paths(config)

    import torch

    from detoxlab.jobs.devices import Hardware, free_gpus, is_leader

    hardware = Hardware.read(config["trainer"])
    if hardware.started_separately and not chosen_folder:
        raise UserError(
            "On several nodes, or under torchrun, every copy of the command must be given the same "
            "output_dir on a shared disk, and sweeps (-m) are not possible."
        )
    with ExitStack() as stack:
        if (
            in_sweep
            and hardware.accelerator == "cuda"
            and isinstance(config["trainer"]["devices"], int)
        ):
            block = free_gpus(len(hardware.devices), torch.cuda.device_count())
            config["trainer"]["devices"] = stack.enter_context(block)
        run = hydra.utils.get_method(_JOBS[config["command"]])(config, resuming)
    if is_leader():
        _show(run)


def _show(run: Run) -> None:
    from detoxlab.cli.results import show_run

    show_run(run)
