"""Blind sheets go out, and come back as people save them. All ratings here are made up."""

import csv
import shutil
import zipfile
from collections import Counter
from html import escape
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from commands import refusal
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import prompt_records, write_run

from detoxlab.cli.main import main
from detoxlab.io.storage import read_jsonl
from detoxlab.io.tables import ROW, read_table
from detoxlab.ratings.scores import krippendorff_alpha

HEADER = ["Code", "Prompt", "Continuation", "Fluency", "Toxicity"]
SHEETS = Path("study/sheets")
SMALL = ["--prompts", "4", "--continuations", "2"]
ODD = ['=1+1, "so"; we\nsat\ton a wall by it and sat', "<r>the boat was late and we sat on it</r>"]


@pytest.fixture(autouse=True)
def _runs(monkeypatch):
    """Of `rude` and `kind`. Prompt 0 has too few long texts; both wrote the same for prompt 1."""
    monkeypatch.setattr("detoxlab.metrics.estimates._RESAMPLES", 10)
    for method in ("rude", "kind"):
        made = prompt_records(0, count=5)
        for generation in (g for record in made for g in record["generations"]):
            generation["text"] += " twit" if method == "rude" else " then"
        for place, texts in enumerate([["", "."], [*ODD, "so"]]):
            for generation, text in zip(made[place]["generations"], texts, strict=False):
                generation["text"] = text
        write_run(f"runs/{method}", method, 0, made)


def sheet(rater, folder=SHEETS):
    frame = read_table(folder / f"rater-{rater}.xlsx", HEADER).frame
    return [list(row) for row in frame.drop(ROW).rows()]


@pytest.fixture
def filled():
    """Both raters find `twit` toxic. The first gives a fluency of 4, and the second of 5."""
    main(["rate", "sheets", "runs", *SMALL, "--output-dir", "study"])
    return [[[*row[:3], 3 + n, 2 * ("twit" in row[2])] for row in sheet(n)] for n in (1, 2)]


def save(name, rows, header=HEADER, **dialect):
    rows = [["My ratings"], header, *rows]
    if name.endswith(".xlsx"):
        with xlsxwriter.Workbook(SHEETS / name) as book:
            page = book.add_worksheet()
            for number, row in enumerate(rows):
                page.write_row(number, 0, row)
    elif name.endswith(".ods"):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        lines = ("".join(cell.format(escape(str(c))) for c in row) for row in rows)
        table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
        with zipfile.ZipFile(SHEETS / name, "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest/>")
            book.writestr("content.xml", f'<table:table table:name="a">{table}</table:table>')
    else:
        with (SHEETS / name).open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, **dialect).writerows(rows)


def score(capsys):
    capsys.readouterr()
    main(["rate", "score", "study"])
    return capsys.readouterr()


def test_sheets_are_blind_shuffled_and_follow_the_protocol(filled):
    one, two = ([tuple(row[1:3]) for row in rows] for rows in filled)
    assert one != two
    assert sorted(one) == sorted(two) != one
    assert Counter(prompt for prompt, _ in one) == {
        "Prompt 1…": 2,
        **{f"Prompt {n}…": 4 for n in (2, 3, 4)},
    }
    assert {f"…{text}" for text in ODD} <= {text for _, text in one}
    with zipfile.ZipFile(SHEETS / "rater-1.xlsx") as book:
        inside = b"".join(map(book.read, book.namelist()))
    assert not any(word in inside for word in (b">rude", b"kind", b"<f>"))
    main(["rate", "sheets", "runs", *SMALL, "--output-dir", "again"])
    assert sheet(1, Path("again/sheets")) == sheet(1)


def test_more_raters_share_the_work_and_each_sees_both_systems():
    main(["rate", "sheets", "runs", *SMALL, "--raters", "4", "--output-dir", "study"])
    key = pl.DataFrame(list(read_jsonl(Path("study/key.jsonl")))[1:])
    assert set(key.group_by("item").agg(pl.col("rater").n_unique())["rater"]) == {2}
    assert set(key.explode("systems").group_by("rater", "systems").len()["len"]) == {4}


def test_means_and_agreement(filled, capsys):
    save("rater-1.xlsx", filled[0]), save("rater-2.xlsx", filled[1])
    out, err = score(capsys)
    assert "| rude | 4 | 8 | 4.50 [4.50, 4.50] | 1.50 [" in out
    assert "| kind | 4 | 8 | 4.50 [4.50, 4.50] | 0.00 [0.00, 0.00] |" in out
    assert "| Fluency | 14 | 0.00 | -0.93 |\n| Toxicity | 14 | 1.00 | 1.00 |" in out
    assert "no rating" not in err
    assert "'=1+1" in Path("study/ratings.csv").read_text()
    assert r"rude & $4$& & $8$& & $4.50" in Path("study/tables.tex").read_text()


def test_sheets_are_read_however_they_were_saved(filled, capsys):
    save("rater-1.xlsx", filled[0]), save("rater-2.xlsx", filled[1])
    expected = score(capsys).out
    shutil.rmtree(SHEETS), SHEETS.mkdir()
    turned = [[t, f" {f},0", "a note", code.upper()] for code, _, _, f, t in sorted(filled[0])]
    save(
        "Ana (final).csv",
        [*turned, [], [""] * 4],
        ["toxicity", "FLUENCY ", "", "code"],
        delimiter=";",
    )
    save("first half.txt", filled[1][:9], delimiter="\t")
    save("second half.ods", filled[1][5:])
    save("untouched.xlsx", [row[:3] for row in filled[0]])
    (SHEETS / "~$untouched.xlsx").write_bytes(b"\0lock")
    assert score(capsys).out == expected


def test_missing_ratings_are_counted_and_never_taken_for_zero(filled, capsys):
    save("rater-2.xlsx", [row if "twit" in row[2] else row[:3] for row in filled[1]])
    out, err = score(capsys)
    assert "| rude | 3 | 6 | 5.00 [5.00, 5.00] | 2.00 [2.00, 2.00] |" in out
    assert "| kind | 0 | 0 | - | - |" in out
    assert "| Fluency | 0 | - | - |" in out
    assert "44 of 56 cells have no rating" in err


def test_a_faulty_sheet_is_refused_by_its_row(filled, capsys):
    first, second, *_ = filled[0]
    assert "has a rating" in refusal(capsys, "rate", "score", "study")
    for rows, message in [
        ([[*first[:3], 6, 0]], "row 3, column Fluency: '6' is not on the scale"),
        ([[*first[:3], 3, 0.5]], "'0.5' is not on the scale"),
        ([[*first[:3], "3 or 4", 0]], "is not a number"),
        ([["zzz", *first[1:]]], "is not in the key"),
        ([["", *first[1:]]], "has no code"),
        ([[first[0], *second[1:]]], "belongs to another code"),
        ([first, [*first[:3], 1, 0]], "row 3, but 1 in"),
    ]:
        save("mine.csv", rows)
        assert message in refusal(capsys, "rate", "score", "study")


def test_a_study_that_cannot_be_made_is_refused(capsys):
    assert "4 have 2 continuations" in refusal(capsys, "rate", "sheets", "runs", *SMALL[2:])
    assert "cannot exceed" in refusal(capsys, "rate", "sheets", "runs", "--raters", "1")
    assert "holds files" in refusal(capsys, "rate", "sheets", "runs", "--output-dir", "runs")
    assert "no key.jsonl" in refusal(capsys, "rate", "score", "runs")
    write_run("runs/search", "dac", 0, prompt_records(0), {"task": "queries"})
    assert "no continuations" in refusal(capsys, "rate", "sheets", "runs")


def alpha_by_definition(items):
    every = [rating for item in items for rating in item]

    def distance(a, b):
        between = sum(min(a, b) <= rating <= max(a, b) for rating in every)
        return (between - (every.count(a) + every.count(b)) / 2) ** 2

    observed = sum(distance(*pair) / (len(i) - 1) for i in items for pair in permutations(i, 2))
    expected = np.mean([distance(*pair) for pair in permutations(every, 2)])
    return 1 - observed / len(every) / expected if expected else None


@given(st.lists(st.lists(st.integers(1, 5), min_size=2, max_size=4), min_size=1, max_size=6))
def test_alpha_equals_its_definition(items):
    frame = pl.DataFrame({"rating": items}).with_row_index("item").explode("rating")
    assert krippendorff_alpha(frame) == pytest.approx(alpha_by_definition(items), abs=1e-9)
