"""What follows training. A model's configuration names its kind under `evaluation`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from detoxlab.io.runs import Config, Metrics, Run


@dataclass(frozen=True)
class Ranks:
    """This process's place among those of a job."""

    device: torch.device
    rank: int = 0
    size: int = 1
    barrier: Callable[[], None] = field(default=lambda: None)

    @classmethod
    def of(cls, strategy: Any) -> Ranks:
        return cls(
            strategy.root_device, strategy.global_rank, strategy.world_size, strategy.barrier
        )


class Evaluation(ABC):
    """Unlike `Trainer.test`, this reads the saved model, in the precision in which it is used, and
    gives intervals."""

    def check(self, config: Config, data: Any) -> None:
        """Fail now, not after training."""
        data.held_out()

    def run(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Metrics:
        """By default rank 0 does it all."""
        return {} if ranks.rank else self.measure(config, data, run, ranks)

    @abstractmethod
    def measure(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Metrics: ...
