"""Giving a job its run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from detoxlab.errors import UserError
from detoxlab.jobs.processes import is_leader
from detoxlab.runs import Config, Run
from detoxlab.storage import lock


@contextmanager
def claim(config: Config, resuming: bool) -> Iterator[Run]:
    """Hold the folder `output_dir` for one job. If the job fails before it has made anything, the
    folder is freed again, so that the corrected command can use it."""
    path = Path(config["output_dir"])
    if not is_leader():
        yield Run(path)
        return
    run = Run.open(path) if resuming else Run.create(path, config)
    holder = lock(path / "run")
    try:
        holder.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another job is still working in {path}. Wait for it, or stop it."
        ) from None
    try:
        yield run
    except UserError:
        if not resuming and {p.name for p in path.iterdir()} <= {"config.yaml", ".run.lock"}:
            run.config_file.unlink()
        raise
    finally:
        holder.release()
        Path(holder.lock_file).unlink(missing_ok=True)
        if not any(path.iterdir()):
            path.rmdir()
