"""What `make demo` runs, with nothing cached but the hub's models, and the export of its result."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.processes import whole
from benchmarks.racing import Row


def run(options: Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, DETOXLAB_CACHE=folder):
        yield whole("The demo", Path(folder), "train", "experiment=demo", "output_dir=demo")
        yield whole("export, the demo's run", Path(folder), "export", "demo", "box")
