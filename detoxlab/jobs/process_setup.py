"""Process-wide settings for commands. The Python interface leaves its host's settings alone."""

import atexit
import ctypes
import gc
import io
import logging
import os
import platform
import sys
import warnings
from functools import cache

_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_SILENT": "true",
    "TORCH_CPP_LOG_LEVEL": "ERROR",
    # A thread waits this many spins for work. The usual 300,000 starve any job on the same cores.
    "GOMP_SPINCOUNT": "5000",
    # POT would otherwise import every array library that is installed.
    "POT_BACKEND_DISABLE_JAX": "1",
    "POT_BACKEND_DISABLE_TENSORFLOW": "1",
    "POT_BACKEND_DISABLE_CUPY": "1",
}
_EXPECTED_WARNINGS = (
    r"The '\w+_dataloader' does not have many workers",  # a batch takes a moment to make
    r"Found \d+ module\(s\) in eval mode",  # language models are tuned without dropout
    "You're resuming from a checkpoint that ended before the epoch",  # the step gives the place
    "The number of training batches",  # logging counts steps across epochs
    "Total length of `DataLoader` across ranks is zero",  # there is no validation split
    "Checkpoint directory .* exists and is not empty",  # a run resumes
    r"`isinstance\(treespec, LeafSpec\)` is deprecated",  # Lightning's own use of torch
)
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@cache
def _leave_quickly() -> None:
    """Skip the last collection of garbage, which takes a second. Triton's bindings would list what
    is left as leaks, so nothing is printed after the libraries' own exit handlers."""
    atexit.register(lambda: os.dup2(os.open(os.devnull, os.O_WRONLY), 2))
    atexit.register(gc.freeze)


def set_up_process() -> None:
    """Turn off libraries' telemetry and chatter, and keep freed memory for the next step."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Importing torch and transformers makes a million objects, none of them garbage.
    gc.set_threshold(200_000)
    _leave_quickly()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    for start in _EXPECTED_WARNINGS:
        warnings.filterwarnings("ignore", start)
    logging.disable(logging.INFO)
    if platform.libc_ver()[0] == "glibc":
        # By default glibc hands large blocks back at once, and each step faults them in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
