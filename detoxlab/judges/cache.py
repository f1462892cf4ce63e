"""Scores that a judge has given, kept across jobs so that each distinct text is judged once."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from detoxlab.console import progress
from detoxlab.io.storage import cache_path

type Scores = list[list[float]]

_CHUNK = 2048
_BUSY_SECONDS = 600


def remembered(judge: str, texts: Sequence[str], score: Callable[[list[str]], Scores]) -> Scores:
    """The scores of `texts`, calling `score` for those that `judge` has not seen.

    The file holds hashes, not texts. If it cannot be used, every text is judged.
    """
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    known = {}
    with suppress(sqlite3.Error, OSError, ValueError, TypeError), _opened(judge) as db:
        for text, key in keys.items():
            if rows := db.execute("SELECT value FROM scores WHERE key = ?", (key,)).fetchall():
                known[text] = list(map(float, json.loads(rows[0][0])))
    new = sorted((text for text in keys if text not in known), key=len)
    for start in progress(range(0, len(new), _CHUNK), "Judging"):
        chunk = new[start : start + _CHUNK]
        known.update(zip(chunk, score(chunk), strict=True))
        rows = [(keys[text], json.dumps(known[text])) for text in chunk]
        with suppress(sqlite3.Error, OSError), _opened(judge) as db, db:
            db.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)
    return [known[text] for text in texts]


@contextmanager
def _opened(judge: str) -> Iterator[sqlite3.Connection]:
    """A damaged file is deleted, so that the next use starts a new one."""
    file = cache_path("scores", f"{judge}.db")
    try:
        with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute(
                "CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value) WITHOUT ROWID"
            )
            yield db
    except sqlite3.DatabaseError as error:
        if not isinstance(error, sqlite3.OperationalError):
            file.unlink(missing_ok=True)
        raise
