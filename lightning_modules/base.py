"""What every trained method shares: seeding, logging, the schedule and checkpoints."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from detoxlab.datamodules.hyperparameters import keep_plain
from detoxlab.errors import NotFinite, UserError
from detoxlab.io.hub import SHIPPED, Source
from detoxlab.io.storage import atomic
from detoxlab.objectives.schedule import warm_then_decay

type StepMetrics = dict[str, Tensor | float]


class Method(LightningModule, ABC):
    """A subclass gives its loss, and sets `origin` to the revision of its starting weights.

    Its constructor's arguments are saved as hyperparameters.
    """

    origin = ""
    _clock = 0.0

    def __init__(
        self,
        lr: float = 1e-3,
        optimizer: str = "adamw",
        weight_decay: float = 0.0,
        warmup: float | None = 0.05,
        seed: int = 0,
    ) -> None:
        """`warmup` is the share of steps in which the rate rises; None keeps it constant."""
        super().__init__()
        self.save_hyperparameters()
        if os.path.exists(init := self.hparams.get("init") or "") and init not in SHIPPED:
            self.hparams["init"] = Path(init)
        keep_plain(self, "model")
        self._lr, self._optimizer, self._weight_decay = lr, optimizer, weight_decay
        self._warmup, self._seed = warmup, seed

    @abstractmethod
    def loss(self, batch: Any) -> tuple[Tensor, StepMetrics]:
        """The loss, and other metrics to log."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Write the trained model to a new folder."""

    def collate(self, batch: Any) -> Any:
        """What `loss` takes, given what a DataLoader yields."""
        return batch

    def held_out_metrics(self, batch: Any) -> Mapping[str, float]:
        """Metrics that cost too much to take at every training step."""
        return {}

    def save_pretrained(self, folder: Source) -> None:
        """Save the model as a run folder's `model/` holds it, for use wherever a run is."""
        if (path := Path(folder)).exists() and any(path.iterdir()):
            raise UserError(f"{folder} already holds files. Choose another folder.")
        with atomic(path.absolute()) as draft:
            self.export(draft)

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        batch = self.collate(batch)
        within_step = batch_idx % self.trainer.accumulate_grad_batches
        with self._seeded(self.global_step, within_step, self.global_rank):
            loss, metrics = self._finite_loss(batch)
        now = time.perf_counter()
        speed = len(batch) * self.trainer.world_size / (now - self._clock)
        self._clock = now
        self.log("train/loss", loss, prog_bar=True, batch_size=len(batch), sync_dist=True)
        self._log("train", {**metrics, "examples_per_second": speed}, len(batch))
        return loss

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        self._evaluate("val", batch, batch_idx)

    def test_step(self, batch: Any, batch_idx: int) -> None:
        self._evaluate("test", batch, batch_idx)

    def _evaluate(self, stage: str, batch: Any, batch_idx: int) -> None:
        batch = self.collate(batch)
        with self._seeded(batch_idx):
            loss, metrics = self.loss(batch)
            self._log(stage, {"loss": loss, **metrics, **self.held_out_metrics(batch)}, len(batch))

    @contextmanager
    def _seeded(self, *place: int) -> Iterator[None]:
        """Chance depends only on the seed and the `place`, so ranks differ and a resumed run equals
        an unbroken one. The CPU's generator, which shuffles the caller's data, is restored."""
        with torch.random.fork_rng([]):
            entropy = np.random.SeedSequence([self._seed, *place])
            torch.manual_seed(int(entropy.generate_state(1)[0]))
            yield

    def _finite_loss(self, batch: Any) -> tuple[Tensor, StepMetrics]:
        loss, metrics = self.loss(batch)
        if not loss.isfinite():
            raise NotFinite(f"The loss is {loss.item()}.")
        return loss, metrics

    @torch.no_grad()
    def check_weights(self, batch: Any) -> None:
        """Raise NotFinite if the last update has ruined the model, which even finite weights can
        hide. As in validation, the loss leaves nothing behind for later steps."""
        if not torch.stack([p.isfinite().all() for p in self.parameters()]).all():
            raise NotFinite("A weight is not finite.")
        self.trainer.validating = True
        with self.trainer.precision_plugin.forward_context():
            self._finite_loss(self.collate(batch))
        self.trainer.training = True

    def _log(self, stage: str, metrics: StepMetrics, size: int) -> None:
        named = {f"{stage}/{name}": value for name, value in metrics.items()}
        self.log_dict(named, batch_size=size, sync_dist=True)

    def on_train_start(self) -> None:
        self._clock = time.perf_counter()

    def parameter_groups(self) -> list[dict[str, Any]]:
        """What the optimiser trains. A group may have a rate of its own."""
        return [{"params": [p for p in self.parameters() if p.requires_grad]}]

    def configure_optimizers(self) -> OptimizerLRScheduler:
        parameters = self.parameter_groups()
        optimizer: torch.optim.Optimizer
        if self._optimizer == "adamw":
            # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
            fused = "mixed" not in str(self.trainer.precision)
            optimizer = torch.optim.AdamW(
                parameters, self._lr, weight_decay=self._weight_decay, fused=fused
            )
        else:
            optimizer = torch.optim.Adadelta(parameters, self._lr, weight_decay=self._weight_decay)
        steps = self.trainer.estimated_stepping_batches
        # With no end in sight, as with a stream and no max_steps, the rate stays constant.
        warmup = self._warmup if 0 < steps < math.inf else None
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: warm_then_decay(step, steps, warmup)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Frozen weights are left out: they come from `origin` again."""
        checkpoint["origin"] = self.origin
        for name in self._frozen():
            checkpoint["state_dict"].pop(name, None)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if checkpoint["origin"] != self.origin:
            raise UserError(
                "The model that this run started from (model.init) has changed, so the run cannot "
                "be resumed. Restore that model, or start a new run. In Python, give it as init=."
            )
        checkpoint["state_dict"] = self._frozen() | checkpoint["state_dict"]

    def _frozen(self) -> dict[str, Tensor]:
        weights = self.named_parameters(remove_duplicate=False)
        return {name: weight for name, weight in weights if not weight.requires_grad}
