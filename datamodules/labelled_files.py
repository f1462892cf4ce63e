"""Reading queries labelled clean, addressable or toxic."""

from pathlib import Path

import polars as pl

from detoxlab.datamodules.cells import normalised
from detoxlab.datamodules.comment_files import CLEAN_WORDS, TOXIC_WORDS, without_gaps
from detoxlab.errors import UserError
from detoxlab.tables import read_table

_QUERY_NAMES = ("query", "text", "search_query", "keyword")
_LABEL_NAMES = ("label", "class", "level", "toxicity", "toxic")
_TOPIC_NAMES = ("topic", "category", "group")
_WORDS = {
    **dict.fromkeys(CLEAN_WORDS, 0.0),
    **dict.fromkeys(["addressable", "addressable toxic", "addressable_toxic"], 1.0),
    **dict.fromkeys(TOXIC_WORDS, 2.0),
}


def read_labelled(
    file: Path, query: str | None = None, label: str | None = None, topic: str | None = None
) -> pl.DataFrame:
    """`query`, `level`, `topic`, and whether the level was `numbered`, not named. The arguments
    name the columns. A query with no topic gets its own words in alphabetical order, so that
    reorderings of it share one."""
    queries, labels, topics = (
        (name,) if name else usual
        for name, usual in [(query, _QUERY_NAMES), (label, _LABEL_NAMES), (topic, _TOPIC_NAMES)]
    )
    table = read_table(file, [*queries, *labels, *topics]).flat()
    text = normalised(table.text(table.require(queries, "query", "data.columns.query")))
    column = table.only(labels, "label", "data.columns.label")
    levels = table.numbers(column, _WORDS)
    table.reject(~levels.is_in([0.0, 1.0, 2.0]), column, "is not a class: 0, 1, 2 or its name.")
    ones = table.frame.select(table.text(column).str.contains("1")).to_series()
    if ones.any() and levels.max() == 1:
        raise UserError(
            f"{file}, column {column}: the labels are only 0 and 1, so 1 could mean addressable or "
            f"toxic. Write clean, addressable and toxic, or 0, 1 and 2."
        )
    found = table.require(topics, "topic", "data.columns.topic") if topic else table.find(topics)
    named = normalised(table.text(found)).replace("", None) if found else pl.lit(None, pl.String)
    words = text.str.split(" ").list.sort().list.join(" ")
    frame = table.frame.select(
        query=text,
        level=levels.cast(pl.Int64),
        topic=named.fill_null(words),
        numbered=table.text(column).str.contains(r"\d"),
    )
    return without_gaps(table, frame, "query")
