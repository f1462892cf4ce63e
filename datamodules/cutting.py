"""Cutting a log's events into sessions, without ever holding much more than the kept events."""

from collections import Counter, defaultdict

import polars as pl

MAX_QUERY_CHARACTERS = 500
# A program can search without a pause for days, and a session is trained on in one pass.
MAX_LOGGED_SESSION = 500

_BUCKETS = 16


def usable(events: pl.DataFrame, skipped: Counter[str]) -> pl.DataFrame:
    """The events worth keeping. The others are counted in `skipped`, by reason."""
    query = pl.col("query")
    length = query.str.len_chars()
    for why, bad in {
        "without a user or time": pl.any_horizontal(pl.all().is_null()),
        "under two characters": length < 2,
        f"over {MAX_QUERY_CHARACTERS} characters": length > MAX_QUERY_CHARACTERS,
        "mostly punctuation": 2 * query.str.count_matches(r"[\p{P}[:punct:]]") > length,
    }.items():
        before, events = len(events), events.filter(~bad)
        skipped[why] += before - len(events)
    return events


class SessionCutter:
    """Takes events in any order. Users are shared among buckets, which are sorted one by one."""

    def __init__(self, gap_minutes: float, typing_seconds: float, skipped: Counter[str]) -> None:
        self._gap, self._typing, self._skipped = 60 * gap_minutes, typing_seconds, skipped
        self._buckets: dict[object, list[pl.DataFrame]] = defaultdict(list)

    def add(self, events: pl.DataFrame) -> None:
        """`events` have `user`, `person`, `query` and `time`."""
        self._buckets[None] = [events.clear()]
        marked = usable(events, self._skipped).with_columns(bucket=pl.col("user").hash() % _BUCKETS)
        for bucket, part in marked.partition_by("bucket", include_key=False, as_dict=True).items():
            self._buckets[bucket].append(part)

    def sessions(self) -> pl.DataFrame:
        """One row a session, oldest first: `queries`, `start` and `person`."""
        parts = [self._cut(pl.concat(self._buckets.pop(name))) for name in list(self._buckets)]
        return pl.concat(parts).sort("start", "user", maintain_order=True).drop("user")

    def _finished(self, events: pl.DataFrame) -> pl.DataFrame:
        """Less the queries that were lengthened or shortened at once: a search box that logs keys
        records those. Times in whole minutes are too coarse to tell."""
        query, user, time = pl.col("query"), pl.col("user"), pl.col("time")
        later, then = query.shift(-1), time.shift(-1)
        exact = (time != time.dt.truncate("1m")) | (then != then.dt.truncate("1m"))
        soon = (then - time).dt.total_milliseconds() < 1000 * self._typing
        at_once = ((user == user.shift(-1)) & exact & soon).fill_null(False)
        edited = later.str.starts_with(query) | query.str.starts_with(later)
        half = pl.when(~at_once).then(False).when(later != query).then(edited).backward_fill()
        kept = events.filter(~half)
        self._skipped["half typed"] += len(events) - len(kept)
        return kept

    def _cut(self, events: pl.DataFrame) -> pl.DataFrame:
        query, user, time = pl.col("query"), pl.col("user"), pl.col("time")
        opens = (user != user.shift()) | (time.diff().dt.total_seconds() > self._gap)
        events = self._finished(events.sort("user", "time", maintain_order=True))
        kept = events.with_columns(opens=opens.fill_null(True)).filter(
            pl.col("opens") | (query != query.shift())
        )
        self._skipped["repeating the query before"] += len(events) - len(kept)
        row = pl.int_range(pl.len())
        place = row - pl.when("opens").then(row).forward_fill()
        sessions = kept.group_by(
            (place % MAX_LOGGED_SESSION == 0).cum_sum().alias("session"), maintain_order=True
        )
        firsts = pl.col("user", "person").first()
        return sessions.agg(firsts, queries=query, start=time.first()).drop("session")
