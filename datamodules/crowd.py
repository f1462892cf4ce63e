"""How many people typed each query and phrase of a log, and so which texts may be learned."""

from functools import cached_property

import polars as pl

# Symbols are words too, so that between words there is never anything worth hiding.
WORD = r"\w+|[^\w\s.'-]+"
MAX_PHRASE_WORDS = 4

_PERSONAL = "|".join(
    [
        r"\S ?@ ?[\w-]+\.\w",
        r"\w (at|\(at\)|\[at\]) [\w-]+ (dot|\(dot\)|\[dot\]) \w",
        r"\d([ ./()_-]{0,3}\d){6}",
        r"\p{L}\d{6}|\d{6}\p{L}",
        r"\b[a-z]{2}( \d\d){3} [a-d]\b|\b[a-z]{5}\d{4}[a-z]\b",
        r"\b[a-z]{6}\d\d[a-z]\d\d[a-z]\d{3}[a-z]\b",
    ]
)


def personal(query: pl.Expr) -> pl.Expr:
    """Whether it may hold an e-mail address, or a phone, card or identity number."""
    return query.str.contains(_PERSONAL)


class Crowd:
    """A text of the log is *common* if at least `min_users` people typed it, and else *rare*.

    `typed` has a `query`, and the `person` who typed it, who stands for so many `people`. A
    phrase is up to MAX_PHRASE_WORDS neighbouring words of a query, joined by spaces.
    """

    def __init__(self, typed: pl.DataFrame, min_users: int) -> None:
        self._typed = typed.select("query", "person", "people")
        self._enough = pl.col("people") >= min_users

    @cached_property
    def _queries(self) -> pl.DataFrame:
        return _people(self._typed.lazy(), "query")

    @cached_property
    def _phrases(self) -> list[pl.DataFrame]:
        return [
            _people(_phrases(self._typed.lazy(), size), "phrase")
            for size in range(1, MAX_PHRASE_WORDS + 1)
        ]

    def common_queries(self) -> pl.Series:
        return self._queries.filter(self._enough)["query"]

    def common_phrases(self) -> set[str]:
        return {phrase for some in self._phrases for phrase in some.filter(self._enough)["phrase"]}

    def revealing(self, texts: pl.Series) -> pl.Series:
        """Those of `texts` that are a rare query, or hold a rare phrase or personal data."""
        frame = texts.unique().to_frame("query").lazy()
        found = [
            frame.filter(personal(pl.col("query"))),
            frame.join(self._queries.lazy().filter(~self._enough), "query", "semi"),
            *(
                _phrases(frame, size).join(phrases.lazy().filter(~self._enough), "phrase", "semi")
                for size, phrases in enumerate(self._phrases, 1)
            ),
        ]
        return pl.concat(some.select("query").collect() for some in found)["query"]


def _people(typed: pl.LazyFrame, text: str) -> pl.DataFrame:
    each = typed.group_by(text, "person").agg(pl.col("people").max())
    return each.group_by(text).agg(pl.col("people").sum()).collect()


def _phrases(queries: pl.LazyFrame, size: int) -> pl.LazyFrame:
    """A row for each `phrase` of `size` words in each `query`."""
    words = pl.col("words")
    split = queries.with_columns(words=pl.col("query").str.extract_all(WORD))
    places = pl.int_ranges(0, words.list.len().cast(pl.Int64) - size + 1)
    rows = split.filter(words.list.len() >= size).with_columns(place=places).explode("place")
    phrase = words.list.slice(pl.col("place"), size).list.join(" ")
    return rows.with_columns(phrase=phrase).drop("words", "place")
