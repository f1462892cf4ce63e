"""Preparing a synthetic log with the size and layout of AOL's, from one file."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.processes import whole
from benchmarks.racing import Row

_ROWS_AT_ONCE, _ROWS_PER_USER, _MARCH_2006 = 1_200_000, 55, 1_141_171_200
_PREPARE = """
from detoxlab.datamodules.sessions import SessionDataModule
SessionDataModule("log.tsv").batch(0)
"""


def run(options: Namespace) -> Iterator[Row]:
    for rows in (options.log_rows // 10, options.log_rows):
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, DETOXLAB_CACHE=folder):
            _write(Path(folder) / "log.tsv", rows)
            yield whole(f"A log of {rows:,} rows, to its first batch", Path(folder), code=_PREPARE)


def _write(path: Path, rows: int) -> None:
    """As in AOL's, queries have about 19 characters, two in five repeat the one before, about half
    are ones that many people type, and half of the rows have a click."""
    rng = np.random.default_rng(0)
    letters = rng.integers(97, 123, (200_000, 8), np.uint8)
    words = pl.Series([bytes(row[: 3 + i % 6]).decode() for i, row in enumerate(letters)])
    with path.open("wb") as file:
        for start in range(0, rows, _ROWS_AT_ONCE):
            size = min(_ROWS_AT_ONCE, rows - start)
            query = np.cumsum(rng.random(size) > 0.4)
            drawn = rng.zipf(1.2, (size + 1, 3)) % len(words)
            popular = rng.random(size + 1) < 0.5
            drawn[popular] = (drawn[popular, :1] + np.arange(3)) % len(words)
            parts = [words.gather(column) for column in drawn[query].T]
            gaps = np.where(rng.random(size) < 0.3, rng.integers(400_000, size=size), 40)
            seconds = _MARCH_2006 + np.cumsum(gaps) % (92 * 86400)
            clicked = pl.Series(rng.random(size) < 0.5)
            pl.select(
                AnonID=pl.Series((start + np.arange(size)) // _ROWS_PER_USER),
                Query=parts[0] + " " + parts[1] + " " + parts[2],
                QueryTime=pl.from_epoch(pl.Series(seconds)).dt.strftime("%F %T"),
                ItemRank=pl.when(clicked).then(1),
                ClickURL=pl.when(clicked).then("http://www." + parts[0] + ".example"),
            ).write_csv(file, separator="\t", include_header=not start)
