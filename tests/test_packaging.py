"""The wheel, built from the sdist, holds every source file and runs outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from commands import ROOT

FOLDERS = ("conf", "datamodules", "lightning_modules", "rewards")
EACH_COMMAND = """
import sys, detoxlab.cli.main as cli
print(cli.__file__, flush=True)
for command in sys.argv[1:]:
    cli.main(command.split())
"""


def test_the_wheel_is_whole_and_runs_in_an_empty_folder(tmp_path, mil):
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
    (built,) = Path("dist").glob("*.whl")
    install = ["install", "--quiet", "--no-deps", "--no-index", "--target", "site", built]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assert {path.name.partition("-")[0] for path in Path("site").iterdir()} == {"bin", "detoxlab"}
    with zipfile.ZipFile(built) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {"detoxlab/" + name.removeprefix("detoxlab/") for name in sources}

    def installed():
        return {path: path.stat().st_mtime_ns for path in Path("site").rglob("*")}

    before = installed()
    Path("empty").mkdir()
    commands = [
        "train model=dac pretrain.trainer.max_steps=1 trainer.max_steps=1 data.limit=99 "
        "output_dir=dac",
        f"generate decoding=mil decoding.guide={mil.path} prompt=Hello output_dir=one",
        "generate decoding=wordlist prompt=Hello",
        "explain Hello",
        "evaluate one --output-dir again",
        "report dac again --output-dir report",
    ]
    output = subprocess.check_output(
        [sys.executable, "-c", EACH_COMMAND, *commands],
        cwd="empty",
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site"), "WANDB_SERVICE": ""},
        text=True,
    )
    assert output.startswith(str(tmp_path / "site"))
    assert Path("empty/report/report.html").exists()
    assert installed() == before
