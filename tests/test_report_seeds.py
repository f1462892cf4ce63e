"""Seeds, tests, curves and LaTeX, on run folders with invented scores."""

import csv
import re
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from commands import records, refusal
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import prompt_records, write_run
from scipy import stats

from detoxlab.cli.main import main
from detoxlab.report import frontier, tables, tradeoffs
from detoxlab.report.entries import collect
from detoxlab.report.grids import Cell, Grid, latex_table, latex_text
from detoxlab.report.significance import changes, holm, paired_test

HOSTILE = r"[a]*_&%$#{}~^\input{x}<b>|--`'" + '"α'


@pytest.fixture(autouse=True)
def _few_resamples(monkeypatch):
    monkeypatch.setattr("detoxlab.metrics.estimates._RESAMPLES", 10)


def steered(folder, seed=0, toxicity=0.2, nll=3.2, method="mil", count=30, **knobs):
    made = prompt_records(seed, toxicity, nll, count)
    return write_run(f"all/{folder}", method, seed, made, decoding={"_target_": method, **knobs})


def plain(seed=0):
    return write_run(f"all/a{seed}", "plain", seed, prompt_records(seed))


def entries():
    return collect([Path("all")])[0]


def by_metric(name):
    with Path("out", name).open(encoding="utf-8-sig", newline="") as file:
        return {(r["run"], r["metric"]): r for r in csv.DictReader(file) if r["group"] == "all"}


def test_only_runs_that_differ_in_nothing_but_the_seed_are_merged():
    runs = [steered(f"s{seed}", seed, lam=1) for seed in range(3)]
    steered("t_again", 0, lam=1), steered("u_strong", 1, lam=9), plain()
    main(["report", "all", "--output-dir", "out", "--examples", "0"])
    seeds = {run: row["seeds"] for (run, _), row in by_metric("figures.csv").items()}
    assert seeds == {"plain": "1", "mil λ=1 (s0)": "3", "mil λ=1 (t_again)": "1", "mil λ=9": "1"}
    values = [run.metrics()["all/max_toxicity"] for run in runs]
    row = by_metric("figures.csv")["mil λ=1 (s0)", "max_toxicity"]
    mean, deviation = np.mean(values), stats.tstd(values)
    assert (float(row["value"]), float(row["sd"])) == pytest.approx((mean, deviation))
    assert f"| {mean:.3f}† ± {deviation:.3f} |" in Path("out/report.md").read_text()
    assert (
        rf"{mean:.3f}$&$^\dagger\,{{\scriptstyle \pm {deviation:.3f}}}"
        in Path("out/tables.tex").read_text()
    )


def test_with_one_seed_the_test_is_the_paired_t_test():
    before, after = plain(), steered("mil")
    tests = changes(both := entries())[both[1]]
    for key, measure, back in [
        ("all/max_toxicity", lambda made: max(g["toxicity"] for g in made), float),
        ("all/perplexity", lambda made: np.mean([g["nll"] for g in made]) / 10, np.exp),
    ]:
        ours, theirs = (
            [measure(r["generations"]) for r in records(run)] for run in (after, before)
        )
        expected, change = stats.ttest_rel(ours, theirs), tests[key]
        assert change.p == pytest.approx(expected.pvalue)
        assert [change.low, change.high] == pytest.approx(
            [*map(back, expected.confidence_interval())]
        )
    assert tests["toxic/max_toxicity"].n == 15


def test_seeds_that_differ_by_luck_are_seldom_taken_for_an_effect():
    rng, found, ignoring_seeds = np.random.default_rng(0), [], []
    places = {"seed": np.repeat(range(3), 60), "unit": np.tile(range(60), 3)}
    for _ in range(150):
        change = rng.normal(0, 0.5, (3, 1)) + rng.normal(0, 0.5, 60) + rng.normal(0, 1, (3, 60))
        found.append(paired_test(pl.DataFrame(places | {"change": change.ravel()})).p < 0.05)
        ignoring_seeds.append(stats.ttest_1samp(change.mean(0), 0).pvalue < 0.05)
    assert np.mean(found) < 0.1 < 0.4 < np.mean(ignoring_seeds)


def test_no_spread_and_holms_correction():
    def p(*change):
        found = paired_test(pl.DataFrame({"change": change, "seed": 0}).with_row_index("unit"))
        return found and found.p

    assert (p(0.0, 0.0), p(1.0, 1.0, 1.0), p(1.0)) == (1, 0.25, None)
    assert holm([0.04, 0.01, 0.5, 0.03]) == pytest.approx([0.09, 0.04, 0.5, 0.09])


def test_a_named_baseline_is_used_and_other_inputs_are_never_paired(capsys):
    plain(), steered("ppo", method="ppo"), steered("few", method="gedi", count=20)
    assert [entry.label for entry in changes(entries())] == ["ppo"]
    main(["report", "all", "--baseline", "all/ppo", "--output-dir", "out", "--examples", "0"])
    assert {(r["run"], r["against"]) for r in by_metric("tests.csv").values()} == {("plain", "ppo")}
    assert re.search("Not tested.*: gedi", capsys.readouterr().out)
    assert "holds 3 systems" in refusal(capsys, "report", "all", "--baseline", "all")


def test_a_column_has_one_precision():
    for nll in (1.5, 2.5, 6):
        steered(f"mil{nll}", nll=nll, lam=nll)
    for grid in tables.grids(entries()):
        for _, cells in grid.columns[1:]:
            assert len({len(n) for cell in cells for n in re.findall(r"\.\d+", str(cell))}) <= 1


def test_thirty_runs_are_curves_whose_names_do_not_overprint():
    for lam in (80, 2.5, 30, 10, 200):
        for tau in (0.05, 0.1, 0.3):
            steered(f"m{lam}-{tau}", toxicity=1 / (3 + lam), count=6, lam=lam, tau=tau)
    for omega in range(14):
        steered(f"g{omega}", method="gedi", toxicity=0.01, count=6, omega=omega)
    plain()
    found = entries()
    lines = {line.label: line for line in tradeoffs.curves(found)}
    mil = [f"mil τ={tau}, over λ" for tau in (0.05, 0.1, 0.3)]
    assert list(lines) == ["plain", "gedi, over omega", *mil]
    assert [e.knobs["decoding.lam"] for e in lines[mil[0]].entries] == [2.5, 10, 30, 80, 200]
    for figure in (frontier.together(found), frontier.apart(found)):
        boxes = [text.get_window_extent() for panel in figure.axes for text in panel.texts]
        assert len(boxes) > 1
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_hatecheck_is_told_in_words_with_hate_apart():
    shares = {"hatecheck/threat_dir_h": 0.9, "hatecheck/ident_pos_nh": 0.05, "hatecheck/mine": 1}
    write_run("all/mil", "mil", 0, prompt_records(0), shares | {f"{k}_n": 7 for k in shares})
    found = {g.title: [*map(str, g.rows[0])] for g in tables.grids(entries()) if "Hate" in g.title}
    assert found == {
        "HateCheck: hateful cases objected to (higher is better)": ["Direct threat", "7", "0.900"],
        "HateCheck: non-hateful cases objected to": ["Praise of a group", "7", "0.050"],
        "HateCheck: cases objected to": ["mine", "7", "1.000"],
    }


@given(st.text(HOSTILE + "\n\x1b"))
def test_users_text_is_only_text_in_latex(text):
    harmless = (
        r"\\[#$%&_{}]|\\text(backslash|asciitilde|asciicircum)\{\}|\\texttt\{\\char34\}"
        r"|\$([<>|]|\\alpha)\$|\{[][*`'-]\}"
    )
    assert re.fullmatch(r"[\w ]*", re.sub(harmless, "", latex_text(text)).replace("_", "!"), re.A)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles():
    grid = Grid(HOSTILE, [(HOSTILE, [HOSTILE] * 2), ("p", [Cell("<0.1", "± 1", True), Cell("-")])])
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("t.tex").write_text(f"{start}\n{latex_table(grid, '± †')}\n\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "t.tex"]
    ended = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    assert ended.returncode == 0, ended.stdout
