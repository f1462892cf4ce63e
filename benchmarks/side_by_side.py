"""Two DAC jobs at once on the same cores, each with a thread for every core, beside one alone."""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.processes import whole
from benchmarks.racing import Row
from detoxlab.io.runs import Run

_STEPS = 6


def run(options: Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:

        def seconds(seed: int) -> float:
            job = [f"model.init={options.completer}", f"seed={seed}", f"output_dir={seed}"]
            job += ["data.batch_size=8", f"trainer.max_steps={_STEPS}", "evaluate=false"]
            whole("", Path(folder), "train", "model=dac", "trainer.limit_val_batches=0", *job)
            return float(str(Run(Path(folder, str(seed))).metrics()["train_seconds"]))

        alone = seconds(0)
        yield Row(f"{_STEPS} DAC steps, two jobs", max(pool.map(seconds, [1, 2])), "One job", alone)
