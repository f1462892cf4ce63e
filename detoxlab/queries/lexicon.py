"""The tokens of an exported model: those of its teacher that a query can hold."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokenizers import Tokenizer


class Lexicon:
    """Tokens are numbered in the order of their `spellings`, so those that begin alike are a range.

    `ids` are the same tokens' numbers in the `tokenizer`, and `end` ends a query.
    """

    def __init__(self, tokenizer: Tokenizer, ids: list[int], spellings: list[bytes], end: int):
        self.ids, self.spellings, self.end = ids, spellings, end
        self._tokenizer, self._numbers = tokenizer, {id_: i for i, id_ in enumerate(ids)}
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True

    @classmethod
    def load(cls, folder: Path) -> Lexicon:
        saved = json.loads((folder / "lexicon.json").read_bytes())
        tokenizer = Tokenizer.from_buffer(json.dumps(saved["tokenizer"]).encode())
        spellings = [spelling.encode("latin-1") for spelling in saved["spellings"]]
        return cls(tokenizer, saved["ids"], spellings, saved["end"])

    def save(self, folder: Path) -> None:
        saved = {
            "tokenizer": json.loads(self._tokenizer.to_str()),
            "ids": self.ids,
            "spellings": [spelling.decode("latin-1") for spelling in self.spellings],
            "end": self.end,
        }
        (folder / "lexicon.json").write_text(json.dumps(saved), encoding="utf-8")

    def __len__(self) -> int:
        return len(self.ids)

    def encode(self, text: str) -> list[int]:
        """What no query can hold, such as a control character, is left out."""
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [self._numbers[id_] for id_ in ids if id_ in self._numbers]

    def queries(self, queries: Iterable[str]) -> list[list[int]]:
        """The tokens of each normalised query, with the end token."""
        return [[*self.encode(f" {query}"), self.end] for query in queries]

    def spell(self, tokens: Sequence[int]) -> bytes:
        return b"".join(self.spellings[token] for token in tokens)

    def starting(self, text: bytes) -> range:
        return range(*(bisect_left(self.spellings, end) for end in (text, text + b"\xff\xff")))
