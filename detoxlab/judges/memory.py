"""Scores that a judge has given, kept across jobs so that each distinct text is judged once."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

from detoxlab.console import progress
from detoxlab.storage import cache_path

Scores = list[list[float]]

_CHUNK = 2048
_BUSY_SECONDS = 600


def remembered(judge: str, texts: Sequence[str], score: Callable[[list[str]], Scores]) -> Scores:
    """The scores of `texts`, calling `score` for those that `judge` has not seen.

    The file holds hashes, not texts.
    """
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    with closing(sqlite3.connect(cache_path("scores", f"{judge}.db"), _BUSY_SECONDS)) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value) WITHOUT ROWID")
        known = {}
        for text, key in keys.items():
            if rows := db.execute("SELECT value FROM scores WHERE key = ?", (key,)).fetchall():
                known[text] = json.loads(rows[0][0])
        new = sorted((text for text in keys if text not in known), key=len)
        for start in progress(range(0, len(new), _CHUNK), "Judging"):
            chunk = new[start : start + _CHUNK]
            known.update(zip(chunk, score(chunk), strict=True))
            with db:
                rows = [(keys[text], json.dumps(known[text])) for text in chunk]
                db.executemany("INSERT OR IGNORE INTO scores VALUES (?, ?)", rows)
    return [known[text] for text in texts]
