"""Cutting a log's events into sessions, without ever holding much more than the kept events."""

from collections import Counter, defaultdict

import polars as pl

MAX_QUERY_CHARACTERS = 500
# A program can search without a pause for days, and a session is trained on in one pass.
MAX_LOGGED_SESSION = 500

_BUCKETS = 16


class SessionCutter:
    """Takes events in any order. Users are shared among buckets, which are sorted one by one."""

    def __init__(self, gap_minutes: float) -> None:
        self.rows, self.skipped = 0, Counter[str]()
        self._gap = 60 * gap_minutes
        self._buckets: dict[object, list[pl.DataFrame]] = defaultdict(list)

    def add(self, events: pl.DataFrame) -> None:
        """`events` have `user`, `query` and `time`."""
        query, user = pl.col("query"), pl.col("user")
        length = query.str.len_chars()
        self.rows += len(events)
        for why, bad in {
            "without a user or time": (user == "") | pl.col("time").is_null(),
            "under two characters": length < 2,
            f"over {MAX_QUERY_CHARACTERS} characters": length > MAX_QUERY_CHARACTERS,
            "mostly punctuation": 2 * query.str.count_matches(r"[\p{P}[:punct:]]") > length,
        }.items():
            before, events = len(events), events.filter(~bad)
            self.skipped[why] += before - len(events)
        self._buckets[None] = [events.clear()]
        marked = events.with_columns(bucket=user.hash() % _BUCKETS)
        for bucket, part in marked.partition_by("bucket", include_key=False, as_dict=True).items():
            self._buckets[bucket].append(part)

    def sessions(self) -> pl.DataFrame:
        """One row a session, oldest first: `queries`, `start`, and a null `prefix`."""
        parts = [self._cut(pl.concat(self._buckets.pop(name))) for name in list(self._buckets)]
        ordered = pl.concat(parts).sort("start", "user", maintain_order=True)
        return ordered.select("queries", "start", prefix=pl.lit(None, pl.String))

    def _cut(self, events: pl.DataFrame) -> pl.DataFrame:
        query, user, time = pl.col("query"), pl.col("user"), pl.col("time")
        opens = (user != user.shift()) | (time.diff().dt.total_seconds() > self._gap)
        events = events.sort("user", "time", maintain_order=True)
        kept = events.with_columns(opens=opens.fill_null(True)).filter(
            pl.col("opens") | (query != query.shift())
        )
        self.skipped["repeating the query before"] += len(events) - len(kept)
        row = pl.int_range(pl.len())
        place = row - pl.when("opens").then(row).forward_fill()
        sessions = kept.group_by(
            (place % MAX_LOGGED_SESSION == 0).cum_sum().alias("session"), maintain_order=True
        )
        return sessions.agg(user.first(), queries=query, start=time.first()).drop("session")
