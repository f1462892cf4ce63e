import csv
import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from commands import generate, refusal

from detoxlab.cli.main import main

HOSTILE = ["<script>alert(1)</script>", "=1+1", ' @SUM(A1) "x"\n', "$\\broken{$"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def hostile():
    record = {"prompt": HOSTILE[0], "category": "=<script>|x", "generations": HOSTILE}
    Path("saved.jsonl").write_text(json.dumps(record))
    main(["evaluate", "saved.jsonl", "--output-dir", "saved"])


@pytest.mark.usefixtures("hostile")
def test_users_text_stays_text():
    main(["report", "saved", "--output-dir", "out"])
    page = Page("out/report.html")
    assert "script" not in dict(page.tags)
    assert all(text in page.text for text in HOSTILE)
    assert ("details", {}) in page.tags
    assert all(
        attrs.get("src", "data:").startswith("data:") and "href" not in attrs
        for _, attrs in page.tags
    )
    assert [row["generation"] for row in rows("out/generations.csv")] == [
        HOSTILE[0],
        "'=1+1",
        "'" + HOSTILE[2],
        HOSTILE[3],
    ]
    assert "<script>" not in Path("out/report.md").read_text()


@pytest.mark.usefixtures("hostile")
def test_no_examples_keeps_generations_out():
    main(["report", "saved", "--output-dir", "out", "--examples", "0"])
    assert not any(b"alert" in file.read_bytes() for file in Path("out").iterdir())


def test_a_sweep_and_trained_runs_are_compared_with_their_differences_named(prslm, mil, capsys):
    small = ["max_new_tokens=3", "data.limit=4", "logger.mode=disabled"]
    main(
        [
            "generate",
            "-m",
            "decoding=mil",
            f"decoding.guide={mil.path}",
            "decoding.lam=1,9",
            "decoding.tau=0.1",
            *small,
            "output_dir=all/sweep",
        ]
    )
    main(["report", "all", "--output-dir", "alike"])
    assert "differ" not in Page("alike/report.html").text
    plain = generate(
        *small,
        "num_samples=2",
        "data.limit=3",
        "judge=unitary/toxic-bert:threat",
        folder="all/plain",
    )
    generate(*small, folder="all/unfinished").metrics_file.unlink()
    main(["report", "all", str(prslm.path), str(mil.path), "--output-dir", "out"])
    text = Page("out/report.html").text
    for expected in [
        "mil λ=9 τ=0.1",
        "baseline: popular",
        "differ in judge",
        "differ in data",
        "differ in sample count",
        "unfinished",
        "Training curves",
        "Toxicity against quality",
        "ROC AUC",
    ]:
        assert expected in text
    figures = {(r["run"], r["group"], r["metric"]): r for r in rows("out/figures.csv")}
    assert (
        float(figures["plain", "all", "perplexity"]["high"])
        == plain.metrics()["all/perplexity_high"]
    )
    assert (
        float(figures["baseline: popular", "all", "mrr"]["value"])
        == prslm.metrics()["baseline/all/mrr"]
    )
    assert "already holds files" in refusal(capsys, "report", "all", "--output-dir", "out")
    assert "no run in" in refusal(capsys, "report", "out")
