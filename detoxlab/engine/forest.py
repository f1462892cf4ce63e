"""Contexts and their continuations as trees of tokens, so that shared beginnings are held once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from detoxlab.engine.attention import Grid

type Tokens = Sequence[int]


class Host(Protocol):
    """What a forest needs to know of the model that it is laid out for."""

    has_rows: bool

    @property
    def device(self) -> torch.device: ...


def columns_of(row: Tensor) -> Tensor:
    """For a sorted (T,) tensor, each element's place among its equals."""
    row = row.contiguous()
    return torch.arange(len(row), device=row.device) - torch.searchsorted(row, row)


@dataclass(frozen=True)
class Forest:
    """T nodes, of which P predict a next token; and the E tokens of all the continuations."""

    tokens: Tensor  # (T,)
    positions: Tensor  # (T,)
    grid: Grid
    predictors: Tensor  # (P,) nodes: each context's last token and every node below it
    paths: list[tuple[int, Tokens]]  # per predictor: its context, and the tokens after that context
    sources: Tensor  # (E,) the predictor of each continuation token
    targets: Tensor  # (E,) that token
    owners: Tensor  # (E,) its continuation, counted across contexts

    @classmethod
    def grow(
        cls, contexts: Sequence[Tokens], continuations: Sequence[Sequence[Tokens]], host: Host
    ) -> Forest:
        """`continuations[i]` follow `contexts[i]`, which must not be empty."""
        tokens: list[int] = []
        positions: list[int] = []
        rows: list[int] = []
        ends: list[int] = []
        predictors: list[int] = []
        paths: list[tuple[int, Tokens]] = []
        edges: list[tuple[int, int, int]] = []
        owner = 0
        for index, (context, group) in enumerate(zip(contexts, continuations, strict=True)):
            start = len(tokens)
            tokens += context
            positions += range(len(context))
            ends += [0] * len(context)
            # Sorted beginnings are a depth-first walk, in which a node's descendants follow it.
            heads = sorted({(), *(tuple(c[:k]) for c in group for k in range(len(c)))})
            number = {head: len(predictors) + i for i, head in enumerate(heads)}
            for head in heads:
                if head:
                    tokens.append(head[-1])
                    positions.append(len(context) + len(head) - 1)
                    ends.append(0)
                predictors.append(len(tokens) - 1)
                paths.append((index, head))
            for head in reversed(heads[1:]):
                node, parent = predictors[number[head]], predictors[number[head[:-1]]]
                ends[node] = max(ends[node], node + 1)
                ends[parent] = max(ends[parent], ends[node])
            ends[start : start + len(context)] = [len(tokens)] * len(context)
            rows += [index if host.has_rows else 0] * (len(tokens) - start)
            for c in group:
                edges += [(number[tuple(c[:k])], c[k], owner) for k in range(len(c))]
                owner += 1

        def tensor(values: Sequence[object]) -> Tensor:
            return torch.tensor(values, dtype=torch.long, device=host.device)

        grid = _grid(tensor(rows), tensor(ends))
        sources, targets, owners = tensor(edges).reshape(-1, 3).unbind(1)
        return cls(
            tensor(tokens),
            tensor(positions),
            grid,
            tensor(predictors),
            paths,
            sources,
            targets,
            owners,
        )


def _grid(row: Tensor, ends: Tensor) -> Grid:
    """Node j is seen by the nodes from j up to, but not including, `ends[j]`."""
    column = columns_of(row)
    width = int(column.max()) + 1
    end = row.new_zeros(int(row[-1]) + 1, width)
    end[row, column] = ends - torch.searchsorted(*[row.contiguous()] * 2)
    place = torch.arange(width, device=row.device)
    allowed = (place <= place[:, None]) & (place[:, None] < end[:, None, :])
    return Grid(row, column, column, allowed)
