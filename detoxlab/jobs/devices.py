"""Where a job runs: its devices and strategy, and who starts its processes."""

import os
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch

from detoxlab.building import build
from detoxlab.errors import UserError, check_choice, check_count
from detoxlab.evaluation.base import Ranks
from detoxlab.hardware import default_device, pick_dtype
from detoxlab.io.runs import Config
from detoxlab.jobs.slurm import srun_tasks

HARDWARE_KEYS = ("accelerator", "devices", "num_nodes", "strategy", "precision")

# Ranks wait while one evaluates, or makes the parts that a resumed run still lacks.
_PATIENCE = timedelta(days=7)


@dataclass(frozen=True)
class Hardware:
    """The `trainer` settings that say where a job runs, checked and made definite."""

    accelerator: str
    devices: list[int]
    nodes: int
    strategy: str | Config
    precision: str

    @classmethod
    def read(cls, trainer: Config) -> Hardware:
        accelerator, devices = _devices(trainer["accelerator"], trainer["devices"])
        dtype = pick_dtype(torch.device(accelerator), trainer["precision"])
        if dtype == torch.float16 and accelerator == "cpu":
            raise UserError("trainer.precision=16 needs a GPU. On a CPU use 32 or bf16-mixed.")
        precision = {torch.float32: "32-true", torch.bfloat16: "bf16-mixed"}.get(dtype, "16-mixed")
        self = cls(accelerator, devices, trainer["num_nodes"], trainer["strategy"], precision)
        self._strategy()
        if self.nodes > 1 and srun_tasks() < 2 and {"MASTER_ADDR", "MASTER_PORT"} - {*os.environ}:
            raise UserError(
                "trainer.num_nodes above 1 needs srun; or MASTER_ADDR, MASTER_PORT and NODE_RANK "
                "in the environment, and the same command started on each node."
            )
        started = int(os.environ.get("WORLD_SIZE", self.size)) if _is_rank() else srun_tasks()
        if started > 1 and started != self.size:
            raise UserError(
                f"{started} processes were started, but trainer.devices times trainer.num_nodes is "
                f"{self.size}. Make them agree."
            )
        return self

    @property
    def size(self) -> int:
        return len(self.devices) * self.nodes

    @property
    def started_separately(self) -> bool:
        """Whether the job is several copies of the command, as under srun or torchrun."""
        return self.nodes > 1 or (self.size > 1 and not self.starts_ranks)

    @property
    def starts_ranks(self) -> bool:
        """Whether this process has yet to start one for each device."""
        parallel = self.size > 1 or self.strategy not in ("auto", "single_device")
        return parallel and not _is_rank() and srun_tasks() < 2

    @property
    def leads(self) -> bool:
        """Whether this process is rank 0, or will start it."""
        ranks = ["LOCAL_RANK", "NODE_RANK", "GROUP_RANK"] + ["SLURM_PROCID"] * (self.size > 1)
        return all(os.environ.get(name, "0") == "0" for name in ranks)

    def select_device(self) -> torch.device:
        """Make this process's device the default, so that nothing lands on another job's GPU."""
        device = torch.device("cpu")
        if self.accelerator == "cuda":
            place = os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", 0))
            device = torch.device("cuda", self.devices[int(place)])
            torch.cuda.set_device(device)
        default_device.set(device)
        return device

    def _strategy(self) -> Any:
        if self.size == 1 and self.strategy in ("auto", "single_device"):
            return "auto"
        from lightning.pytorch.strategies import DDPStrategy, StrategyRegistry

        given = "ddp" if self.strategy == "auto" else self.strategy
        if re.search("fsdp|deepspeed|xla|model_?parallel", str(given), re.IGNORECASE):
            raise UserError(
                f"trainer.strategy={given} cannot work: it shards the weights, while training and "
                f"validation decode, for which each rank needs the whole model. Use ddp, with "
                f"model.lora_rank=16 if the model is too large to tune whole."
            )
        if isinstance(given, dict):
            return build(given, **{"timeout": _PATIENCE} if "timeout" not in given else {})
        # A fork would inherit the locks of the threads that have read the data.
        names = [
            n for n in StrategyRegistry if n.startswith("ddp") and not re.search("fork|note", n)
        ]
        check_choice("trainer.strategy", given, ["auto", *names])
        # By now each rank has its process, so Lightning is to start none.
        options = StrategyRegistry[given]["init_params"] | {"start_method": "popen"}
        return DDPStrategy(**options, timeout=_PATIENCE)

    def lightning(self) -> dict[str, Any]:
        """Arguments for a Trainer or Fabric."""
        from lightning.fabric.plugins.environments import LightningEnvironment

        # Lightning finds srun and torchrun itself, but would take any Slurm job for srun's.
        by_launcher = "TORCHELASTIC_RUN_ID" in os.environ or (srun_tasks() and not _is_rank())
        return {
            "accelerator": self.accelerator,
            "devices": self.devices if self.accelerator == "cuda" else len(self.devices),
            "num_nodes": self.nodes,
            "strategy": self._strategy(),
            "precision": self.precision,
            "plugins": [] if by_launcher else [LightningEnvironment()],
        }

    def join(self) -> Ranks:
        """Meet the other ranks, in a job that has no Trainer."""
        if self.size == 1:
            return Ranks(self.select_device())
        from lightning import Fabric
        from lightning.fabric.strategies import DDPStrategy

        settings: dict[str, Any] = self.lightning() | {"strategy": DDPStrategy(timeout=_PATIENCE)}
        fabric = Fabric(**settings)
        fabric.launch()
        return Ranks.of(fabric.strategy)


def _devices(accelerator: str, devices: object) -> tuple[str, list[int]]:
    gpus = torch.cuda.device_count()
    on_gpu = accelerator in ("gpu", "cuda") or (accelerator == "auto" and gpus > 0)
    if devices in ("auto", -1):
        devices = max(1, gpus) if on_gpu else 1
    if not isinstance(devices, list):
        check_count("trainer.devices", devices)
        assert isinstance(devices, int)
        devices = list(range(devices))
    if on_gpu and max(devices) >= gpus:
        raise UserError(
            f"The job asks for GPU {max(devices)}, counting from 0, but this machine has {gpus}. "
            f"Lower trainer.devices, or set trainer.accelerator=cpu."
        )
    return "cuda" if on_gpu else "cpu", devices


def _is_rank() -> bool:
    return "LOCAL_RANK" in os.environ
