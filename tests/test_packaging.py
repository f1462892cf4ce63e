"""The wheel, built from the sdist, holds every source file and runs outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from commands import ROOT

FOLDERS = ("conf", "datamodules", "lightning_modules", "rewards")


def test_the_wheel_is_whole_and_runs_in_an_empty_folder(tmp_path):
    junk = shutil.ignore_patterns("__pycache__")
    for name in ("detoxlab", *FOLDERS):
        shutil.copytree(ROOT / name, tmp_path / "source" / name, symlinks=True, ignore=junk)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "source")
    sources = {
        path.relative_to(tmp_path / "source").as_posix()
        for name in ("detoxlab", *FOLDERS)
        for path in (tmp_path / "source" / name).rglob("*")
        if path.is_file()
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "source", "-o", "dist"], check=True
    )
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        wheel.extractall("site")
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {"detoxlab/" + name.removeprefix("detoxlab/") for name in sources}

    Path("empty").mkdir()
    script = "import detoxlab.cli.main as cli; print(cli.__file__); cli.main()"
    command = [
        "train",
        "model=mil",
        "trainer.max_steps=1",
        "logger.mode=disabled",
        "output_dir=run",
    ]
    output = subprocess.check_output(
        [sys.executable, "-c", script, *command],
        cwd="empty",
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert output.startswith(str(tmp_path / "site"))
    assert Path("empty/run/metrics.json").exists()
