"""Running a job in one process for each device.

Lightning's own launcher would start the whole command again for each rank, and so the whole sweep.
Here each job starts its own ranks, which Lightning then takes as launched from outside.
"""

import os
from collections.abc import Callable
from typing import Any

import torch

from detoxlab.errors import UserError
from detoxlab.jobs.devices import Hardware, is_rank
from detoxlab.jobs.process_setup import set_up_process
from detoxlab.runs import Config, Run

Work = Callable[[Config, Run], None]


def launch(work: Work, config: Config, run: Run) -> None:
    """Run `work` on every device of this node, and raise the error of the first rank to fail."""
    hardware = Hardware.read(config["trainer"])
    if hardware.size == 1 or is_rank():
        work(config, run)
        return
    from lightning.fabric.plugins.environments.lightning import find_free_network_port

    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
    errors = torch.multiprocessing.get_context("spawn").SimpleQueue()
    arguments = (
        work,
        config,
        run,
        {} if hardware.nodes > 1 else meeting,
        len(hardware.devices),
        errors,
    )
    try:
        torch.multiprocessing.start_processes(_rank, arguments, nprocs=len(hardware.devices))
    except torch.multiprocessing.ProcessRaisedException:
        if errors.empty():
            raise
        raise errors.get() from None


def _rank(
    index: int,
    work: Work,
    config: Config,
    run: Run,
    meeting: dict[str, str],
    peers: int,
    errors: Any,
) -> None:
    os.environ.update(meeting, LOCAL_RANK=str(index))
    set_up_process()
    torch.set_num_threads(max(1, torch.get_num_threads() // peers))
    try:
        work(config, run)
    except (UserError, OSError, torch.OutOfMemoryError) as error:
        errors.put(error)
        raise
    torch.distributed.destroy_process_group()
