"""Which device and precision to compute in."""

import re
from contextlib import AbstractContextManager
from contextvars import ContextVar

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from detoxlab.errors import check_choice

DTYPES = {"32": torch.float32, "bf16": torch.bfloat16, "16": torch.float16}
# Linear layers in 8 bits, in a float32 model.
INT8 = "int8"

type Device = torch.device | str | None

# A job sets this, so that a judge which is given no device stays on the job's.
default_device: ContextVar[Device] = ContextVar("default_device", default=None)


def pick_device(device: Device = None) -> torch.device:
    chosen = device or default_device.get()
    return torch.device(chosen or ("cuda" if torch.cuda.is_available() else "cpu"))


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32, so only hardware support counts."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def precision_of(dtype: torch.dtype) -> str:
    return next(name for name, known in DTYPES.items() if known == dtype)


def pick_dtype(device: torch.device, precision: str | int = "auto") -> torch.dtype:
    """The type for `auto`, `32`, `bf16`, `16`, or Lightning's spellings such as `bf16-mixed`;
    for `int8`, that of what stays unrounded."""
    if precision == "auto":
        return torch.bfloat16 if has_native_bf16(device) else torch.float32
    name = re.sub(r"(?<=\d\d)-.*", "", str(precision))
    check_choice("precision", name, [*DTYPES, INT8])
    return torch.float32 if precision == INT8 else DTYPES[name]


def without_cudnn_attention() -> AbstractContextManager[object]:
    """On an H100 torch prefers cuDNN's attention, which makes a plan for each new shape, as nearly
    every pass here has, and which has given NaN gradients under a mask."""
    kinds = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    context: AbstractContextManager[object] = sdpa_kernel(kinds)
    return context
