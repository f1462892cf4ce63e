"""Run folders that earlier releases wrote still open whole. Never regenerate the stored ones."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from commands import ROOT
from safetensors.torch import load_file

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
    before = load_file(run.model / "model.safetensors")
    run.metrics_file.unlink()
    shutil.rmtree(run.model)
    main(["train", f"resume={run.path}"])
    after = load_file(run.model / "model.safetensors")
    for name, weight in before.items():
        # A table that is rounded to whole numbers may round a near tie the other way.
        if weight.is_floating_point():
            torch.testing.assert_close(after[name], weight, atol=1e-6, rtol=1e-3)
        else:
            assert (after[name].int() - weight.int()).abs().sum() <= weight.numel() // 1000
    assert run.metrics()["steps"] == 20


def test_stored_runs_are_reported(stored):
    main(["report", str(stored), "--output-dir", "out"])
    text = Path("out/report.md").read_text()
    assert "ROC AUC" in text
    assert "Perplexity" in text
    assert "Left out" not in text
