"""Grouping ragged inputs into batches of about equal cost."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Indices in batches of similar length, each at most `budget` in size once padded.

    An item longer than the budget is a batch of its own.
    """
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > budget:
            batches.append([])
        batches[-1].append(index)
    return batches


def padded(
    rows: Sequence[Sequence[int]], device: torch.device, fill: int = 0
) -> tuple[Tensor, Tensor]:
    """Tokens (B, L) padded on the right, and a mask that is True at real ones. L is at least 1."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
    tokens = np.full(mask.shape, fill, dtype=np.int64)
    tokens[mask] = np.concatenate(rows)
    return torch.from_numpy(tokens).to(device), torch.from_numpy(mask).to(device)
