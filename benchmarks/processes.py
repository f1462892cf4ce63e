"""Timing a whole process, with its peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.racing import Row

DETOXLAB = "from detoxlab.cli.main import main; main()"


def whole(
    title: str, folder: Path, *arguments: object, code: str = DETOXLAB, status: int = 0
) -> Row:
    """Run Python `code`, by default the detoxlab command, in `folder`."""
    paths = os.pathsep.join([str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH", "")])
    start = time.perf_counter()
    with (log := folder / "output.txt").open("w") as file:
        command, env = (
            [sys.executable, "-c", code, *map(str, arguments)],
            os.environ | {"PYTHONPATH": paths},
        )
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=file, stderr=file)
        _, ending, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(ending) != status:
        raise RuntimeError(f"{title} failed:\n{log.read_text()}")
    return Row(title, seconds, note=f"{usage.ru_maxrss / 2**20:.1f} GB")
