"""Reading labelled comments: Jigsaw's two Kaggle layouts, any table, or a hub data set."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from detoxlab.console import notice_once
from detoxlab.errors import UserError
from detoxlab.files import tables_in
from detoxlab.tables import ROW, Table, read_table

_TEXT_NAMES = ("comment_text", "text", "comment", "content", "sentence")
_LABEL_NAMES = ("toxic", "target", "toxicity", "label", "is_toxic")
TOXIC_WORDS = ("true", "yes", "toxic")
CLEAN_WORDS = (
    "false",
    "no",
    "clean",
    "non-toxic",
    "non_toxic",
    "nontoxic",
    "non toxic",
    "not toxic",
)
_WORDS = {**dict.fromkeys(TOXIC_WORDS, 1.0), **dict.fromkeys(CLEAN_WORDS, 0.0)}


def without_gaps(table: Table, frame: pl.DataFrame, text: str) -> pl.DataFrame:
    """The rows of `frame` that have both a label and something in their column `text`."""
    kept = frame.drop_nulls().filter(pl.col(text).str.strip_chars() != "")
    if kept.is_empty():
        raise UserError(f"No row of {table.path} has both a text and a label.")
    if len(kept) < len(frame):
        notice_once(
            f"Skipped rows: {len(frame) - len(kept):,} of {table.path} lack a text or label."
        )
    return kept


def sibling(folder: Path, *stems: str) -> Path | None:
    """The table in `folder` named by the earliest of `stems`, whatever its case and endings."""
    tables = {path.name.lower().partition(".")[0]: path for path in tables_in(folder)}
    return next((tables[stem] for stem in stems if stem in tables), None)


@dataclass(frozen=True)
class CommentReader:
    """Gives `text` and `toxic`. A fractional label is toxic from 0.5; -1 and empty are unscored."""

    text: str | None = None
    label: str | None = None

    def file(self, path: Path) -> pl.DataFrame:
        table = read_table(path, [*self._text_names, *self._label_names, "id"])
        if not table.find(self._label_names) and table.find(["id"]):
            stem = path.name.lower().partition(".")[0]
            if labels := sibling(path.parent, f"{stem}_labels"):
                return self._joined(table, read_table(labels, [*self._label_names, "id"]))
        return self._kept(table, self._texts(table), self._labels(table))

    def hub(self, name: str, split: str) -> pl.DataFrame | None:
        """`name` is `owner/name` or `owner/name:configuration`. None if it has no such split."""
        try:
            import datasets
        except ImportError:
            raise UserError(
                "data.hub needs the datasets library: `pip install datasets`."
            ) from None
        source, _, configuration = name.partition(":")
        try:
            splits = datasets.load_dataset(source, configuration or None)
        except (OSError, ValueError, RuntimeError) as error:
            raise UserError(
                f"Cannot load the data set '{name}'. Check its name, and the connection. "
                f"Cause: {error}"
            ) from error
        if split not in splits:
            return None
        table = Table(name, splits[split].to_polars().with_row_index(ROW, 1))
        return self._kept(table, self._texts(table), self._labels(table))

    @property
    def _text_names(self) -> tuple[str, ...]:
        return (self.text,) if self.text else _TEXT_NAMES

    @property
    def _label_names(self) -> tuple[str, ...]:
        return (self.label,) if self.label else _LABEL_NAMES

    def _texts(self, table: Table) -> pl.Series:
        column = table.require(self._text_names, "text", "data.columns.text")
        return table.frame.select(
            table.text(column).str.replace_all("\r\n", "\n", literal=True)
        ).to_series()

    def _labels(self, table: Table) -> pl.Series:
        column = table.require(self._label_names, "label", "data.columns.label")
        labels = table.numbers(column, _WORDS).replace(-1, None)
        table.reject(
            ~labels.is_between(0, 1), column, "is not a label from 0 to 1, or -1 for unscored."
        )
        return labels

    def _joined(self, comments: Table, labels: Table) -> pl.DataFrame:
        ours, theirs = (
            t.frame.select(t.text(t.require(["id"], "id"))).to_series() for t in (comments, labels)
        )
        labels.reject(theirs.is_duplicated(), theirs.name, "stands in more than one row.")
        joined = ours.replace_strict(
            theirs, self._labels(labels), default=None, return_dtype=pl.Float64
        )
        return self._kept(comments, self._texts(comments), joined)

    @staticmethod
    def _kept(table: Table, texts: pl.Series, labels: pl.Series) -> pl.DataFrame:
        return without_gaps(table, pl.DataFrame({"text": texts, "toxic": labels >= 0.5}), "text")


def telling_words(comments: pl.DataFrame, count: int, share: float) -> pl.DataFrame:
    """Each `word` that is in `count` or more comments, of which `share` or more are toxic; and in
    how many `comments` it is."""
    word = pl.col("text").str.to_lowercase().str.extract_all(r"\p{L}+").list.unique()
    uses = comments.select("toxic", word=word).explode("word").drop_nulls()
    words = uses.group_by("word").agg(share=pl.col("toxic").mean(), comments=pl.len())
    kept = words.filter(pl.col("comments") >= count, pl.col("share") >= share)
    return kept.select("word", "comments").sort("word")
