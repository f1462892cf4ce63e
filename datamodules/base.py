"""Training data as a numbered stream of batches, so that any step can be made again."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from lightning import LightningDataModule
from numpy.typing import NDArray

from detoxlab.errors import UserError


@lru_cache(maxsize=4)
def _order(size: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, size, epoch]).permutation(size)


def draw(size: int, count: int, number: int, seed: int) -> list[int]:
    """The `number`-th draw of `count` items from a pool that is reshuffled when used up."""
    places = range(number * count, (number + 1) * count)
    return [int(_order(size, seed, place // size)[place % size]) for place in places]


def in_validation(texts: pl.Series, share: float) -> pl.Series:
    """A text's split comes from itself, so that copies of it stay on one side."""
    limit = share * 2**32
    return pl.Series([zlib.crc32(text.encode()) < limit for text in texts], dtype=pl.Boolean)


class StreamDataModule(LightningDataModule, ABC):
    """Batch i depends only on the seed and i, and rank r of w takes batches r, r + w, and so on.

    A resumed run therefore needs no state but its step.
    """

    def __init__(self, batch_size: int, seed: int) -> None:
        super().__init__()
        self.batch_size, self.seed = batch_size, seed

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the training rows would."""

    @abstractmethod
    def batches_per_epoch(self) -> float:
        """Reads the data if need be, and raises a UserError if there is nothing to train on."""

    @abstractmethod
    def batch(self, number: int) -> Any: ...

    @abstractmethod
    def val_batches(self) -> list[Any]:
        """A few fixed batches; every rank sees them all."""

    def train_dataloader(self) -> "_Stream":
        return _Stream(self)

    def val_dataloader(self) -> "_Fixed":
        return _Fixed(self.val_batches())

    def state_dict(self) -> dict[str, Any]:
        return {"fingerprint": self.fingerprint()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if state_dict != self.state_dict():
            raise UserError(
                "The training data have changed since this run began, so it cannot be resumed. "
                "Restore them, or start a new run."
            )


class _Stream:
    """The whole run as one Lightning epoch, starting at the trainer's current step."""

    def __init__(self, data: StreamDataModule) -> None:
        assert data.trainer is not None
        self._data, self._trainer = data, data.trainer

    def __len__(self) -> int:
        return self._trainer.max_steps * self._trainer.accumulate_grad_batches

    def __iter__(self) -> Iterator[Any]:
        trainer = self._trainer
        for index in range(trainer.global_step * trainer.accumulate_grad_batches, len(self)):
            yield self._data.batch(index * trainer.world_size + trainer.global_rank)


class _Fixed:
    """Lightning would take a bare list for several loaders."""

    def __init__(self, batches: list[Any]) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._batches)
