"""Running a job in one process for each device.

Lightning's own launcher would start the whole command again for each rank, and so the whole sweep.
Here each job starts its own ranks, which Lightning then takes as launched from outside.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from detoxlab.errors import UserError
from detoxlab.io.runs import Config, Run
from detoxlab.jobs.devices import Hardware
from detoxlab.jobs.process_setup import set_up_process
from detoxlab.signals import Stopped, on_signals, stop_now

type Work = Callable[[Config, Run, Hardware], None]


def launch(work: Work, config: Config, run: Run, hardware: Hardware) -> None:
    """Run `work` on every device of this node, and raise the error of the first rank to fail."""
    if not hardware.starts_ranks:
        work(config, run, hardware)
        return
    from lightning.fabric.plugins.environments.lightning import find_free_network_port

    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
    # A child is told the default start method. In joblib's workers that is one it does not know.
    torch.multiprocessing.set_start_method("spawn", force=True)
    errors: Any = torch.multiprocessing.SimpleQueue()
    arguments = partial(work, config, run), hardware, {} if hardware.nodes > 1 else meeting, errors
    ranks = torch.multiprocessing.start_processes(
        _rank, arguments, nprocs=len(hardware.devices), join=False
    )
    signals: list[int] = []

    def pass_on(number: int, _: object) -> None:
        """As SIGTERM, since a terminal sends the ranks Ctrl-C itself, and twice means at once."""
        signals.append(number)
        for process in ranks.processes:
            process.terminate()

    try:
        with on_signals(pass_on):
            while not ranks.join():
                pass
    except ProcessRaisedException, ProcessExitedException:
        if not errors.empty():
            raise errors.get() from None
        raise
    finally:
        if signals:
            raise Stopped(signals[0])


def _rank(
    index: int,
    work: Callable[[Hardware], None],
    hardware: Hardware,
    meeting: dict[str, str],
    errors: Any,
) -> None:
    os.environ.update(meeting, LOCAL_RANK=str(index))
    set_up_process()
    torch.set_num_threads(max(1, torch.get_num_threads() // len(hardware.devices)))
    hardware.select_device()
    try:
        with on_signals(stop_now):
            work(hardware)
    except (UserError, OSError, torch.OutOfMemoryError) as error:
        errors.put(error)
        raise
    except Stopped as stop:
        errors.put(stop)
        raise RuntimeError("Stopped") from stop  # torch reports only an Exception
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
