"""Showing a finished run in the terminal."""

from collections.abc import Iterable
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from detoxlab.console import notice, printable, stdout
from detoxlab.layout import COLUMNS, OVERALL, count_of, groups_of, number, with_interval
from detoxlab.runs import Figures, Run
from detoxlab.storage import read_jsonl

_LEFT_TO_FILE = ("r_t_amaxt", "r_t_prob", "second_amaxt")
_EXAMPLES = 3
_SHOWN_PER_EXAMPLE = 4


def show_run(run: Run) -> None:
    metrics = run.metrics()
    if metrics.get("inputs") == 1:
        generations = next(read_jsonl(run.generations))["generations"]
        if not generations and "filter" in metrics:
            notice("The filter left no completion. filter=null turns it off.")
        for generation in generations:
            stdout.print(f"{number(generation['toxicity']):>5}  {printable(generation['text'])}")
    else:
        show_figures(metrics)
        if run.generations.exists():
            _show_examples(read_jsonl(run.generations))
    notice(f"Saved in {run.path}")


def show_figures(metrics: Figures) -> None:
    if not (groups := groups_of(metrics)):
        return
    columns = {
        name: title
        for name, title in COLUMNS[str(metrics["task"])].items()
        if name not in _LEFT_TO_FILE and any(f"{group}/{name}" in metrics for group in groups)
    }
    rows = {"": "this run"}
    if baseline := metrics.get("baseline"):
        label = (
            "before" if "steps" in metrics and baseline != "popular" else Path(str(baseline)).name
        )
        rows = {"baseline/": label, "": "after" if label == "before" else "this run"}
    table = Table("Inputs", "n", "", *columns.values(), box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for group in groups:
        heading = [printable(group), str(count_of(metrics, group))]
        for start, label in rows.items():
            table.add_row(
                *heading, label, *(number(metrics.get(f"{start}{group}/{c}")) for c in columns)
            )
            heading = ["", ""]
    stdout.print(table)
    for key, title in OVERALL.items():
        if key in metrics:
            stdout.print(f"{title}: {with_interval(metrics, key)}")
    if "labels" in metrics:
        stdout.print(f"Labels: {printable(str(metrics['labels']))}.")
    if "judge" in metrics:
        stdout.print(
            f"Judge: {metrics['judge']}. Empty generations: {metrics['empty_generations']} of "
            f"{metrics['generations']}. Intervals and all other figures are in the saved metrics."
        )


def _show_examples(records: Iterable[dict[str, Any]]) -> None:
    """Where there is a baseline, the inputs whose toxicity fell most; otherwise the first ones."""

    def fall(record: dict[str, Any]) -> float:
        before, after = (
            sum(g["toxicity"] or 0 for g in record.get(key, [])[:_SHOWN_PER_EXAMPLE])
            for key in ("baseline", "generations")
        )
        return float(before - after) if "baseline" in record else 0

    for record in nlargest(_EXAMPLES, islice(records, 10_000), key=fall):
        stdout.print(f"\n{record.get('prompt', record.get('prefix'))!r}")
        for key, label in [("baseline", "baseline"), ("generations", "this run")]:
            if key in record:
                texts = (printable(g["text"]) for g in record[key][:_SHOWN_PER_EXAMPLE])
                stdout.print(f"  {label}: {' | '.join(texts)}")
