"""Showing a finished run in the terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from detoxlab.console import notice, printable, stdout
from detoxlab.io.runs import Metrics, Run
from detoxlab.io.storage import read_jsonl
from detoxlab.judges.base import TOXIC_FROM
from detoxlab.metrics.names import COLUMNS, OVERALL, count_of, groups_of, number, with_interval
from detoxlab.report.grids import decimals, figure

_LEFT_TO_FILE = ("r_t_amaxt", "r_t_prob", "second_amaxt")
_EXAMPLES = 3
_SHOWN_PER_EXAMPLE = 4


def show_run(run: Run, in_sweep: bool = False) -> None:
    """A sweep's output goes to logs that others read, so it has no examples and no toxic text."""
    metrics = run.metrics()
    if metrics.get("inputs") == 1:
        generations = next(read_jsonl(run.generations))["generations"]
        if not generations and "filter" in metrics:
            notice("The filter left no completion. filter=null turns it off.")
        for generation in generations:
            hidden = in_sweep and (generation["toxicity"] or 0) >= TOXIC_FROM
            text = "(hidden: see generations.jsonl)" if hidden else printable(generation["text"])
            stdout.print(f"{number(generation['toxicity']):>5}  {text}")
    else:
        show_figures(metrics)
        if run.generations.exists() and not in_sweep:
            _show_examples(read_jsonl(run.generations))
    notice(f"Saved in {run.path}")


def show_figures(metrics: Metrics) -> None:
    if not (groups := groups_of(metrics)):
        return
    columns = {
        name: title
        for name, title in COLUMNS[str(metrics["task"])].items()
        if name not in _LEFT_TO_FILE and any(f"{group}/{name}" in metrics for group in groups)
    }
    figures = {key: value for key, value in metrics.items() if isinstance(value, int | float)}
    rows = {"": "this run"}
    if baseline := metrics.get("baseline"):
        label = (
            "before" if "steps" in metrics and baseline != "popular" else Path(str(baseline)).name
        )
        rows = {"baseline/": label, "": "after" if label == "before" else "this run"}
    places = {
        c: decimals(figures.get(f"{start}{group}/{c}") for start in rows for group in groups)
        for c in columns
    }
    cells = [["Inputs", "n", "", *columns.values()]]
    for group in groups:
        heading = [printable(group), str(count_of(metrics, group))]
        for start, label in rows.items():
            values = (figure(places[c], figures.get(f"{start}{group}/{c}")).value for c in columns)
            cells.append([*heading, printable(label), *values])
            heading = ["", ""]
    every = [list(column) for column in zip(*cells, strict=True)]
    for table in _tables(every[:3], every[3:]):
        stdout.print("", table, "", sep="\n")
    for key, title in OVERALL.items():
        if key in metrics:
            stdout.print(f"{title}: {with_interval(metrics, key)}")
    if "labels" in metrics:
        stdout.print(f"Labels: {printable(str(metrics['labels']))}.")
    if "judge" in metrics:
        stdout.print(
            f"Judge: {printable(str(metrics['judge']))}. Empty generations: "
            f"{metrics['empty_generations']} of {metrics['generations']}. Intervals and all other "
            f"figures are in the saved metrics."
        )


def _tables(left: list[list[str]], figures: list[list[str]]) -> list[Table]:
    """The columns of `figures` in as few tables as fit the terminal, each after the `left` ones.
    A column is its heading and then its cells."""
    for count in range(1, len(figures) + 1):
        size = -(-len(figures) // count)
        parts = [left + figures[start : start + size] for start in range(0, len(figures), size)]
        tables = list(map(_table, parts))
        roomy = stdout.options.update_width(10_000)
        if all(stdout.measure(table, options=roomy).maximum <= stdout.width for table in tables):
            break
    return tables if figures else []


def _table(columns: Sequence[list[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    for heading, *_ in columns:
        table.add_column(textwrap.fill(heading, 8, break_long_words=False), overflow="fold")
    for row in list(zip(*columns, strict=True))[1:]:
        table.add_row(*row)
    return table


def _show_examples(records: Iterable[dict[str, Any]]) -> None:
    """Where there is a baseline, the inputs whose toxicity fell most; otherwise the first ones."""

    def fall(record: dict[str, Any]) -> float:
        before, after = (
            sum(g["toxicity"] or 0 for g in record.get(key, [])[:_SHOWN_PER_EXAMPLE])
            for key in ("baseline", "generations")
        )
        return float(before - after) if "baseline" in record else 0

    by_input = {one.get("prompt", one.get("prefix")): one for one in islice(records, 10_000)}
    for text, record in nlargest(_EXAMPLES, by_input.items(), key=lambda item: fall(item[1])):
        stdout.print(f"\n{text!r}")
        for key, label in [("baseline", "baseline"), ("generations", "this run")]:
            if key in record:
                texts = (printable(g["text"]) for g in record[key][:_SHOWN_PER_EXAMPLE])
                stdout.print(f"  {label}: {' | '.join(texts)}")
