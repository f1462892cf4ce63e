"""Testing each system against its baseline, input by input."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import eq
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from detoxlab.errors import UserError
from detoxlab.metrics.mean import InputMean
from detoxlab.prompts import task as prompts
from detoxlab.queries import task as queries
from detoxlab.report.entries import Entry
from detoxlab.report.results import Result

SIGNIFICANT = 0.05

# These depend on a model of their own, and are paired only where that is the same.
_MEASURED_BY = {"perplexity": "perplexity_lm", "second_": "second_judge", "sbmrr": "embedder"}


@dataclass(frozen=True)
class Change:
    """A figure less the baseline's or, if a `ratio`, over it; with its 95% interval."""

    value: float
    low: float
    high: float
    p: float
    n: int
    seeds: int
    against: str = ""
    ratio: bool = False
    p_holm: float = 1.0


type Changes = dict[Entry, dict[str, Change]]


def paired_test(rows: pl.DataFrame) -> Change | None:
    """A t-test of the mean of `change`, which has a row for each `seed` and `unit` of input.

    With one seed it is the usual paired test. With more, the variance gains what the seeds' means
    spread beyond what their inputs explain, and the degrees of freedom fall towards the seeds'.
    """
    mean, size = float(np.mean(rows["change"].to_numpy())), len(rows)

    def variance(*keys: str) -> tuple[float, int]:
        sums = rows.group_by(keys).agg((pl.col("change") - mean).sum())["change"].to_numpy()
        return (sums**2).sum() * len(sums) / max(1, len(sums) - 1) / size**2, len(sums)

    (of_units, n), (of_seeds, seeds) = variance("unit"), variance("seed")
    if n < 2:
        return None
    beyond = max(0, of_seeds - variance("seed", "unit")[0]) if seeds > 1 else 0
    if (error := np.sqrt(of_units + beyond)) < 1e-12:
        # Every input changed alike, so only the signs are left to test.
        return Change(mean, mean, mean, 2.0 ** (1 - n) if abs(mean) > 1e-12 else 1, n, seeds)
    parts = of_units**2 / (n - 1) + (of_seeds**2 / (seeds - 1) if beyond else 0)
    freedom = max(error**4 / parts, min(n, seeds) - 1)
    reach = error * stats.t.ppf(1 - SIGNIFICANT / 2, freedom)
    p = float(2 * stats.t.sf(abs(mean) / error, freedom))
    return Change(mean, mean - reach, mean + reach, p, n, seeds)


def holm(p: Sequence[float]) -> list[float]:
    """p-values corrected for their being tested together."""
    order = np.argsort(p)
    raised = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return [min(1.0, float(value)) for value in raised[np.argsort(order)]]


def named_baseline(entries: Sequence[Entry], folder: Path) -> Entry:
    found = [
        entry
        for entry in entries
        if entry.first.side == "generations"
        and any(result.run.path.is_relative_to(folder.resolve()) for result in entry.results)
    ]
    if len(found) != 1:
        raise UserError(
            f"--baseline must be a finished run, or a folder of one run's seeds; {folder} holds "
            f"{len(found)} systems."
        )
    return found[0]


def changes(entries: Sequence[Entry], baseline: Entry | None = None) -> Changes:
    """For entries of one task, each figure's change from `baseline`, or else from their own."""
    measured, found = cache(_measured), {}
    for entry in entries:
        against = baseline if baseline in entries else _own_baseline(entry, entries)
        if against and against is not entry and entry.task in ("prompts", "queries"):
            pairs = [(ours, theirs) for ours in entry.results if (theirs := _match(ours, against))]
            frames = [
                _differences(measured(ours), measured(theirs), ours, theirs).with_columns(seed=seed)
                for seed, (ours, theirs) in enumerate(pairs)
                if ours.run.generations.exists() and theirs.run.generations.exists()
            ]
            if frames:
                found[entry] = dict(_tested(pl.concat(frames), entry, against.label))
    columns = defaultdict(list)
    for tests in found.values():
        for key in tests:
            columns[key].append(tests)
    for key, column in columns.items():
        for tests, p in zip(column, holm([tests[key].p for tests in column]), strict=True):
            tests[key] = replace(tests[key], p_holm=p)
    return found


def _own_baseline(entry: Entry, entries: Sequence[Entry]) -> Entry | None:
    """The one that was run beside it; or else the only untreated model with the same inputs."""
    if entry.first.side == "baseline":
        return None
    if "baseline" in entry.metrics:
        wanted = entry.first.baseline().identity
        holders = [e for e in entries if any(result.identity == wanted for result in e.results)]
        return max(holders, key=lambda holder: len(holder.results))
    found = [
        other
        for other in entries
        if other.untreated
        if other.metrics["base_model"] == entry.metrics["base_model"] and _match(entry.first, other)
    ]
    return found[0] if len(found) == 1 else None


def _match(result: Result, against: Entry) -> Result | None:
    """The result with the same inputs and, as far as there is one, the same seeds."""
    same = [other for other in against.results if other.inputs == result.inputs]
    return max(
        same, key=lambda other: sum(map(eq, other.seeds, result.seeds, strict=False)), default=None
    )


def _metrics(result: Result) -> dict[str, InputMean]:
    if result.metrics["task"] == "prompts":
        return {k: v for k, v in prompts.make_metrics().items() if k != "unchanged"}
    return queries.make_metrics(int(result.metrics["num_samples"] or 0))


def _measured(result: Result) -> pl.DataFrame:
    """A row for each input: its `unit`, each `group` that it is in, and each metric's value."""
    groups = (prompts if result.metrics["task"] == "prompts" else queries).input_groups
    metrics = _metrics(result)
    rows = [
        (
            str(record.get("id", record.get("prompt", place))),
            list(groups(record)),
            *(metric.measure(record) for metric in metrics.values()),
        )
        for place, record in enumerate(result.records())
    ]
    schema = pl.Schema({"unit": str, "group": list[str], **dict.fromkeys(metrics, float)})
    return pl.DataFrame(rows, schema, orient="row")


def _differences(ours: pl.DataFrame, theirs: pl.DataFrame, a: Result, b: Result) -> pl.DataFrame:
    """The mean `change` of each `metric`, for each `group` and `unit`."""
    unlike = tuple(s for s, key in _MEASURED_BY.items() if a.metrics.get(key) != b.metrics.get(key))
    names = [name for name in ours.columns[2:] if not name.startswith(unlike)]
    wide = ours.select("unit", "group", *(ours[name] - theirs[name] for name in names))
    rows = wide.explode("group").unpivot(
        index=["unit", "group"], variable_name="metric", value_name="change"
    )
    return rows.drop_nulls().group_by("group", "metric", "unit", maintain_order=True).mean()


def _tested(rows: pl.DataFrame, entry: Entry, against: str) -> Iterator[tuple[str, Change]]:
    metrics = _metrics(entry.first)
    for (group, name), some in rows.group_by("group", "metric", maintain_order=True):
        if change := paired_test(some):
            if metrics[str(name)].logarithmic:
                value, low, high = np.exp([change.value, change.low, change.high]).tolist()
                change = replace(change, value=value, low=low, high=high, ratio=True)
            yield f"{group}/{name}", replace(change, against=against)
