"""Timing a whole process, with its peak memory (on Linux)."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.racing import Row

DETOXLAB = "from detoxlab.cli.main import main; main()"

# The process reports its own peak: what its parent is told includes the parent's size at the fork.
_REPORT = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"


def whole(
    title: str, folder: Path, *arguments: object, code: str = DETOXLAB, status: int = 0
) -> Row:
    """Run Python `code`, by default the detoxlab command, in `folder`."""
    paths = os.pathsep.join([str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", _REPORT + code, *map(str, arguments)]
    start = time.perf_counter()
    ended = subprocess.run(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if ended.returncode != status:
        raise RuntimeError(f"{title} failed:\n{ended.stderr}")
    peak = re.search(r"VmHWM:\s*(\d+)", ended.stdout)
    return Row(title, seconds, note=f"{int(peak[1]) / 2**20:.1f} GB" if peak else "")
