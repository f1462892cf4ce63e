"""Turning a search log into clean sessions, split by time and cached."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

import polars as pl

from detoxlab.console import notice_once
from detoxlab.datamodules.cutting import SessionCutter
from detoxlab.datamodules.times import read_times
from detoxlab.errors import UserError
from detoxlab.settings import MAX_SESSION_QUERIES
from detoxlab.storage import cached, digest, file_digest
from detoxlab.tables import Table, read_parts

_SESSION_NAMES = ("session_id", "session")
_HISTORY_NAMES = ("session", "history")
_NAMES = {
    "user": ("AnonID", "user_id", "user", "client_id", "uid", *_SESSION_NAMES),
    "query": ("query", "search_query", "query_text", "search_term", "keyword", "q"),
    "time": ("QueryTime", "time", "timestamp", "datetime", "date_time", "event_time", "date"),
}
_PREPARED_VERSION = 2


@dataclass(frozen=True)
class SearchLog:
    """How to read and split a log. `columns` names the `user`, `query` and `time` columns.

    Sessions that start before `val_from` train, and those from `test_from` on test. A date that is
    not given is set so that validation and test each get a tenth of the sessions.
    """

    files: list[Path]
    columns: dict[str, str | None] = field(default_factory=dict)
    time_format: str | None = None
    session_gap_minutes: float = 30
    val_from: str | None = None
    test_from: str | None = None

    def fingerprint(self) -> str:
        """Checkpoints hold it, so it must stay the same from release to release."""
        settings = {**asdict(self), "files": file_digest(self.files)}
        return digest(1, settings)

    def sessions(self) -> pl.DataFrame:
        """One row a session, oldest first: `queries`, `split` and `prefix`.

        A ready-made row is a session whose last query (null if not given) is the only example,
        and whose `prefix` is not null. Such rows are split by their order in the file.
        """
        folder = cached("sessions", f"{self.fingerprint()}-{_PREPARED_VERSION}", self._prepare)
        if skipped := json.loads((folder / "skipped.json").read_text(encoding="utf-8")):
            notice_once(
                "Skipped rows: " + ", ".join(f"{n:,} {why}" for why, n in skipped.items()) + "."
            )
        return pl.read_parquet(folder / "sessions.parquet")

    def _prepare(self, folder: Path) -> None:
        names = {role: self._names(role) for role in _NAMES}
        known = ["prefix", *(name for options in names.values() for name in options)]
        ready, events = [], SessionCutter(self.session_gap_minutes)
        for file in self.files:
            for table in read_parts(file, known, literal_tsv=True):
                if table.find(["prefix"]):
                    ready.append(self._ready_made(table))
                else:
                    events.add(self._events(table))
        if ready and events.rows:
            raise UserError("data.path mixes logs with session/prefix/query rows. Give one kind.")
        if ready and (self.val_from or self.test_from):
            raise UserError("Session/prefix/query rows have no times: unset the split dates.")
        frame = pl.concat(ready).with_row_index("start") if ready else events.sessions()
        skipped = {why: count for why, count in events.skipped.items() if count}
        folder.mkdir()
        self._split(frame).write_parquet(folder / "sessions.parquet")
        (folder / "skipped.json").write_text(json.dumps(skipped), encoding="utf-8")

    def _names(self, role: str) -> tuple[str, ...]:
        return (name,) if (name := self.columns.get(role)) else _NAMES[role]

    def _events(self, table: Table) -> pl.DataFrame:
        user, query, time = (
            table.require(self._names(role), role, f"data.columns.{role}") for role in _NAMES
        )
        who = table.text(user).str.strip_chars()
        # Session numbers often restart for each user, so where a log has both, both count.
        session = table.find(_SESSION_NAMES)
        if session not in (None, user) and not self.columns.get("user"):
            both = (who + "\t" + table.text(str(session))).str.strip_chars()
            who = pl.when(who != "").then(both).otherwise(who)
        return table.frame.select(
            user=who,
            query=normalised(table.text(query)),
            time=read_times(table, time, self.time_format),
        )

    def _ready_made(self, table: Table) -> pl.DataFrame:
        prefix = table.bounded_text(table.require(["prefix"], "prefix"))
        query = pl.lit(None, pl.String)
        if column := table.find(self._names("query")):
            query = table.text(column).replace("", None)
            agrees = normalised(query).str.starts_with(normalised(prefix))
            table.reject(~agrees, column, "does not start with the prefix in that row.")
        earlier, named = history(table), table.require(_HISTORY_NAMES, "session")
        too_long = earlier.list.len() > MAX_SESSION_QUERIES
        table.reject(too_long, named, f"is over the limit of {MAX_SESSION_QUERIES:,} queries.")
        return table.frame.select(queries=pl.concat_list(earlier, query), prefix=prefix)

    def _split(self, sessions: pl.DataFrame) -> pl.DataFrame:
        if sessions.is_empty():
            raise UserError(f"No usable query is left in {self.files[0]}. Check its columns.")
        starts = sessions["start"]
        val_from, test_from = _date("val_from", self.val_from), _date("test_from", self.test_from)
        if val_from and test_from and val_from > test_from:
            raise UserError("data.val_from is after data.test_from. Swap them.")
        if test_from is None:
            later = (
                starts.filter(starts >= val_from) if val_from else starts.tail(len(starts) // 5 + 1)
            )
            test_from = later[len(later) // 2] if len(later) else val_from
        if val_from is None:
            earlier = starts.filter(starts < test_from)
            val_from = earlier[len(earlier) * 8 // 9] if len(earlier) > 1 else test_from
        start = pl.col("start")
        split = pl.when(start >= test_from).then(pl.lit("test"))
        named = split.when(start >= val_from).then(pl.lit("val")).otherwise(pl.lit("train"))
        return sessions.select("queries", "prefix", "start", split=named)


def normalised(query: pl.Expr) -> pl.Expr:
    return query.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def history(table: Table) -> pl.Expr:
    """Earlier queries: a list, or in a text cell a JSON list or queries divided by `|`."""
    texts = pl.List(pl.String)
    column = table.require(_HISTORY_NAMES, "session")
    if isinstance(table.frame.schema[column], pl.List):
        return pl.col(column).cast(texts).fill_null([]).list.drop_nulls()
    cell = table.text(column).str.strip_chars()
    is_json = cell.str.starts_with("[") & cell.str.ends_with("]")
    valid = cell.str.contains(r'^\[\s*("([^"\\]|\\.)*"\s*(,\s*"([^"\\]|\\.)*"\s*)*)?\]$')
    table.reject(is_json & ~valid, column, 'is not a JSON list such as ["cctv", "spy gear"].')
    listed = pl.when(is_json).then(cell).str.json_decode(texts)
    parts = cell.str.split("|").list.eval(pl.element().str.strip_chars())
    return listed.fill_null(parts.list.filter(pl.element() != ""))


def _date(setting: str, value: str | None) -> datetime | None:
    try:
        return None if value is None else datetime.fromisoformat(str(value))
    except ValueError:
        raise UserError(f"data.{setting} must be a date like 2006-05-24, not '{value}'.") from None
