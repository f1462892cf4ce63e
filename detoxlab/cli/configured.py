"""The `train` and `generate` commands: Hydra's configuration in, one job or a sweep of them out."""

import argparse
import os
import secrets
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import cast
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from detoxlab.cli.arguments import anchor_paths, anchored, check_data_paths, for_hydra, restore_text
from detoxlab.cli.failures import explain
from detoxlab.cli.resuming import MAY_CHANGE, check_changes, resumed_config
from detoxlab.cli.sweeps import Sweep, SweepFolder, is_sweep, place_in_sweep, refuse_used_folder
from detoxlab.cli.trust import allow_servers, foreign_classes, require_trust, trust
from detoxlab.console import notice
from detoxlab.errors import UserError
from detoxlab.io.runs import Config, Run, flatten, launch_name, working_in
from detoxlab.io.storage import digest
from detoxlab.jobs.process_setup import set_up_process
from detoxlab.jobs.slurm import srun_tasks, step_name, was_requeued
from detoxlab.settings import check_config
from detoxlab.signals import Stopped

_JOBS = {"train": "detoxlab.jobs.training.train", "generate": "detoxlab.jobs.generation.generate"}
_SWEEP_FLAGS = {"-m", "--multirun"}

# The settings typed beside resume=, or None for a new sweep.
type Changes = dict[str, str] | None


def run_command(command: str, arguments: list[str]) -> None:
    if any(argument.startswith("resume=") for argument in arguments):
        _resume(command, arguments)
        return
    folders = [a for a in arguments if a.startswith("output_dir=")]
    # Hydra takes -m only before or after all the overrides.
    sweeping = bool(_SWEEP_FLAGS & set(arguments))
    if folders:
        refuse_used_folder(Path(folders[-1].partition("=")[2].strip("'\"")), sweeping)
    _start(command, ["-m"] * sweeping + [for_hydra(a) for a in arguments if a not in _SWEEP_FLAGS])


def _start(command: str, arguments: list[str], changes: Changes = None) -> None:
    # A name made once, here, so that every job of a sweep, and every task of srun, agrees on it.
    shared = f"slurm-{step_name()}-{digest(arguments)[:4]}"
    os.environ["DETOXLAB_LAUNCH"] = shared if srun_tasks() else launch_name()
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv[1:], SweepFolder.latest = arguments, None
    # A single job runs after Hydra has returned, which would put its own remark before any error.
    singles: list[Callable[[], None]] = []

    @hydra.main(config_path="pkg://detoxlab.conf", config_name=command, version_base="1.3")
    def start(composed: DictConfig) -> None:
        _job(composed, singles.append, changes)

    # argparse wants each help to be a string, and one of Hydra 1.3's is a lazy object.
    any_help = patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True)
    with any_help, _resumable(command, lambda: SweepFolder.latest):
        start()
    for single in singles:
        single()


@contextmanager
def _resumable(command: str, folder: Callable[[], Path | None]) -> Iterator[None]:
    """Tell a stop how the run or sweep in `folder`, if it has begun, is continued."""
    try:
        yield
    except Stopped as stop:
        if (path := folder()) and (is_sweep(path) or Run(path).config_file.exists()):
            stop.resume = shlex.join(["detoxlab", command, f"resume={path}"])
        raise


def _job(
    composed: DictConfig, defer: Callable[[Callable[[], None]], None], changes: Changes
) -> None:
    """One job, in whichever process Hydra's launcher chose."""
    set_up_process()
    launch = HydraConfig.get()
    config = cast(Config, OmegaConf.to_container(composed, resolve=True, throw_on_missing=True))
    typed = dict(item.lstrip("+").partition("=")[::2] for item in launch.overrides.task)
    restore_text(config, set(typed))
    anchor_paths(config)
    trust(*foreign_classes(config))
    allow_servers(config, typed=changes is None)
    logger = config["logger"]
    logger["id"] = secrets.token_hex(6)
    if launch.mode != RunMode.MULTIRUN:
        logger["name"] = logger["name"] or Path(config["output_dir"]).name
        run, named = Run(Path(config["output_dir"])), "output_dir" in typed
        if was_requeued() and run.config_file.exists():
            defer(lambda: _resume_run(Run.open(run.path), {}))
        else:
            defer(lambda: _run(config, chosen_folder=named or srun_tasks() > 0))
        return
    swept = place_in_sweep(config, launch.job.num, typed)
    notice(f"Job {launch.job.num}: {swept}")
    try:
        if changes is not None and (run := Run(Path(config["output_dir"]))).config_file.exists():
            _resume_run(Run.open(run.path), changes, config["trainer"]["devices"])
        else:
            _run(config, chosen_folder=False, in_sweep=True)
    except Exception as error:
        notice(f"Job {launch.job.num} ({swept}) failed: {explain(error) or repr(error)}")
        raise


def _resume(command: str, arguments: list[str]) -> None:
    typed = {key: value for key, _, value in (argument.partition("=") for argument in arguments)}
    folder = Path(typed.pop("resume").strip("'\"")).expanduser().absolute()
    sweep = Sweep.read(folder) if is_sweep(folder) else None
    began = sweep.command if sweep else Run.open(folder).config()["command"]
    if began != command:
        raise UserError(f"That is a run of `detoxlab {began}`, not of `{command}`.")
    trusted = typed.pop("trust", "").lower() == "true"
    check_changes(typed)
    if trusted:
        runs = [
            Run(file.parent) for file in folder.glob("*/config.yaml" if sweep else "config.yaml")
        ]
        trust(*foreign_classes([run.config() for run in runs]), *(sweep.foreign if sweep else ()))
    if sweep:
        _resume_sweep(sweep, folder, typed)
    else:
        _resume_run(Run.open(folder), typed)


def _resume_sweep(sweep: Sweep, folder: Path, typed: dict[str, str]) -> None:
    """Start it again: each job then finds its own folder finished, begun or missing."""
    require_trust(*sweep.foreign[sweep.cwd == Path.cwd() or not sweep.cwd.is_dir() :])
    given = {override.lstrip("+").partition("=")[0]: override for override in sweep.overrides}
    for key in typed.keys() - MAY_CHANGE - sweep.fixed | typed.keys() & given.keys() - sweep.fixed:
        raise UserError(f"{key} was not one value for all jobs of the sweep, so it cannot change.")
    changes = {key: str(anchored(value, always=False)) for key, value in typed.items()}
    for key, value in {**changes, "output_dir": folder}.items():
        given[key] = for_hydra(f"{key}={value}")
    # Relative paths among the overrides mean what they meant at first.
    with chdir(sweep.cwd if sweep.cwd.is_dir() else Path.cwd()):
        _start(sweep.command, [*sweep.options, *given.values()], changes)


def _resume_run(run: Run, typed: dict[str, str], sweep_devices: object = None) -> None:
    in_sweep = sweep_devices is not None
    if run.finished:
        notice("This run is finished already.")
        _show(run, in_sweep)
        return
    config = resumed_config(run, typed)
    require_trust(*foreign_classes(config))
    allow_servers(config, typed=False)
    if in_sweep:  # not the very GPUs that happened to be free the first time
        config["trainer"]["devices"] = sweep_devices
    _run(config, chosen_folder=not in_sweep, in_sweep=in_sweep, resuming=True)


def _run(
    config: Config, chosen_folder: bool, in_sweep: bool = False, resuming: bool = False
) -> None:
    check_config(flatten(config))
    check_data_paths(config)

    import torch

    from detoxlab.jobs.devices import Hardware
    from detoxlab.jobs.gpu_locks import free_gpus

    hardware = Hardware.read(config["trainer"])
    if hardware.started_separately and not chosen_folder:
        raise UserError(
            "On several nodes, or under torchrun, every copy of the command must be given the same "
            "output_dir on a shared disk. Sweeps (-m) are not possible there, or with several "
            "tasks of srun."
        )
    with _resumable(config["command"], lambda: Path(config["output_dir"])), ExitStack() as stack:
        if (
            in_sweep
            and hardware.accelerator == "cuda"
            and isinstance(config["trainer"]["devices"], int)
        ):
            block = free_gpus(len(hardware.devices), torch.cuda.device_count())
            config["trainer"]["devices"] = stack.enter_context(block)
            hardware = Hardware.read(config["trainer"])
        hardware.select_device()
        run = Run(Path(config["output_dir"]))
        if hardware.leads:
            stack.enter_context(working_in(config, resuming))
        hydra.utils.get_method(_JOBS[config["command"]])(config, run, hardware)
    if hardware.leads:
        _show(run, in_sweep)


def _show(run: Run, in_sweep: bool) -> None:
    from detoxlab.report.terminal import show_run

    show_run(run, in_sweep)
