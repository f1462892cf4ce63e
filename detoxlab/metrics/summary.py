"""Every metric for every group of inputs, beside a baseline's where there is one."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from detoxlab.io.runs import Metrics
from detoxlab.metrics.mean import InputMean

type Record = dict[str, Any]
type MakeMetrics = Callable[[], dict[str, InputMean]]
type Groups = Callable[[Record], Iterable[str]]

_CHUNK = 1024


def summarise(records: Iterable[Record], metrics: MakeMetrics, groups: Groups) -> Metrics:
    """Flat figures `<group>/<metric>`, and the counts of what could not be scored.

    Records with a `baseline` list also give `baseline/<group>/<metric>`, and
    `percent/<group>/<metric>` as a percentage of it. Records are read once, a chunk at a time.
    """
    ours, theirs = metrics(), metrics()
    members: dict[str, list[int]] = {}
    counts = dict.fromkeys(["inputs", "generations", "empty_generations", "unscored_inputs"], 0)
    stream = iter(records)
    while chunk := list(islice(stream, _CHUNK)):
        for record in chunk:
            for group in groups(record):
                members.setdefault(group, []).append(counts["inputs"])
            made = record["generations"]
            counts["inputs"] += 1
            counts["generations"] += len(made)
            counts["empty_generations"] += sum(not g["text"].strip() for g in made)
            counts["unscored_inputs"] += all(g.get("toxicity") is None for g in made)
        _update(ours, chunk)
        if "baseline" in chunk[0]:
            _update(theirs, [{**record, "generations": record["baseline"]} for record in chunk])
    figures: Metrics = dict(counts)
    for name, metric in ours.items():
        values, units = metric.columns()
        if np.isnan(values).all():
            continue
        base = theirs[name].columns()[0] if theirs[name].update_called else None
        for group, rows in members.items():
            key = f"{group}/{name}"
            figures |= metric.mean(values[rows], units[rows]).figures(key)
            if base is not None:
                figures |= metric.mean(base[rows], units[rows]).figures(f"baseline/{key}")
                ratio = metric.percent(values[rows], units[rows], base[rows])
                figures |= ratio.figures(f"percent/{key}")
    return figures


def _update(metrics: Mapping[str, InputMean], records: list[Record]) -> None:
    for metric in metrics.values():
        metric.update(records)
