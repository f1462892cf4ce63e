"""Each system's mean ratings, and how far the raters agree."""

from collections.abc import Sequence

import polars as pl

from detoxlab.metrics.estimates import estimate
from detoxlab.ratings import SCALES
from detoxlab.report.grids import Cell, Grid, figure

_PLACES = 2


def means(ratings: pl.DataFrame, systems: Sequence[str]) -> Grid:
    """A continuation's ratings are averaged, then a prompt's continuations, then the prompts."""
    items = ratings.group_by("item", maintain_order=True).agg(
        pl.col("prompt", "systems").first(), pl.col(*SCALES).mean()
    )
    rated = items.filter(pl.any_horizontal(pl.col(*SCALES).is_not_null())).explode("systems")
    parts = [rated.filter(systems=system) for system in systems]
    columns: list[tuple[str, Sequence[str | Cell]]] = [
        ("Run", systems),
        ("Prompts", [Cell(str(part["prompt"].n_unique())) for part in parts]),
        ("Continuations", [Cell(str(len(part))) for part in parts]),
    ]
    for scale, (low, high) in SCALES.items():
        found = (estimate(part[scale].to_numpy(), part["prompt"].to_numpy()) for part in parts)
        cells = [figure(_PLACES, e.value if e.n else None, [e.low, e.high]) for e in found]
        columns.append((f"{scale.capitalize()} ({low} to {high})", cells))
    return Grid("Ratings", columns)


def krippendorff_alpha(ratings: pl.DataFrame) -> float | None:
    """For ordinal `rating`s, two or more of each `item`: 1 if they always agree, 0 if by chance.

    The ordinal distance between two ratings is that between their mid-ranks.
    """
    ranks = ratings.with_columns(pl.col("rating").rank("average"))
    if ranks["rating"].n_unique() < 2:
        return None
    within = pl.col("rating").var().over("item").mean()
    return float(ranks.select(1 - within / pl.col("rating").var()).item())


def agreement(ratings: pl.DataFrame) -> Grid:
    counts, same, alphas = [], [], []
    for scale in SCALES:
        given = ratings.select("item", rating=scale).drop_nulls()
        given = given.filter(pl.len().over("item") > 1)
        alike = (pl.len().over("item", "rating") - 1) / (pl.len().over("item") - 1)
        counts.append(Cell(str(given["item"].n_unique())))
        same.append(figure(_PLACES, given.select(alike.mean()).item()))
        alphas.append(figure(_PLACES, krippendorff_alpha(given)))
    figures = {"Rated twice or more": counts, "Same rating": same, "Krippendorff's α": alphas}
    scales = [scale.capitalize() for scale in SCALES]
    return Grid("Agreement between raters", [("Scale", scales), *figures.items()])


def raters(ratings: pl.DataFrame) -> Grid:
    done = pl.all_horizontal(pl.col(*SCALES).is_not_null()).sum().alias("done")
    each = ratings.group_by("rater").agg(pl.len(), done, pl.col(*SCALES).mean()).sort("rater")
    return Grid(
        "Raters",
        [
            ("Sheet", [f"rater-{rater}" for rater in each["rater"]]),
            ("Rows", [Cell(str(rows)) for rows in each["len"]]),
            ("Fully rated", [Cell(str(rows)) for rows in each["done"]]),
            *((f"Mean {scale}", [figure(_PLACES, m) for m in each[scale]]) for scale in SCALES),
        ],
    )
