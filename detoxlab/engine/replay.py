"""Launching all the kernels of a function at once, as a CUDA graph."""

from collections.abc import Callable
from functools import cache

import torch


@cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all graphs, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(device)


class Replay[T]:
    """`work` must always be given the same object, and do the same operations on its memory.

    The first call sets up the libraries' workspaces, and the second is recorded.
    """

    def __init__(self, work: Callable[[T], None], device: torch.device) -> None:
        self._work, self._device, self._warm = work, device, False
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, state: T) -> None:
        with torch.cuda.device(self._device):
            stream = _recording_stream(self._device)
            if not self._warm:
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    self._work(state)
                torch.cuda.current_stream().wait_stream(stream)
                self._warm = True
                return
            if self._graph is None:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    self._work(state)
                self._graph = graph
            self._graph.replay()
