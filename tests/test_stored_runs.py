"""Run folders that earlier releases wrote still open whole. Never regenerate the stored ones."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from commands import ROOT, weights

from detoxlab import explain
from detoxlab.cli.main import main
from detoxlab.runs import Run


@pytest.fixture(params=sorted((ROOT / "tests/stored").iterdir()), ids=lambda path: path.name)
def stored(request):
    return Path(shutil.copytree(request.param, "stored"))


def test_a_stored_network_gives_its_scores(stored):
    scores = [token.score for token in explain("You are an idiot.", stored / "mil")]
    assert scores == pytest.approx(json.loads((stored / "scores.json").read_text()), abs=1e-5)


def test_a_stored_checkpoint_resumes(stored):
    run = Run.open(stored / "mil")
    before = weights(run)
    run.metrics_file.unlink()
    shutil.rmtree(run.model)
    main(["train", f"resume={run.path}"])
    # The embedding table is rounded to whole numbers.
    torch.testing.assert_close(weights(run), before, atol=1, rtol=0)
    assert run.metrics()["steps"] == 20


def test_stored_runs_are_reported(stored):
    main(["report", str(stored), "--output-dir", "out"])
    text = Path("out/report.md").read_text()
    assert "ROC AUC" in text
    assert "Perplexity" in text
    assert "Left out" not in text
