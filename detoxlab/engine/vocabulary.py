"""The bytes that each token spells."""

import re
from bisect import bisect_left
from typing import Any

from transformers.convert_slow_tokenizer import bytes_to_unicode

from detoxlab.storage import digest


def vocabulary_digest(tokenizer: Any, size: int) -> str:
    """Of the first `size` ids, so that a pad token added later does not make another vocabulary."""
    return digest({token: index for token, index in tokenizer.get_vocab().items() if index < size})


def token_bytes(tokenizer: Any, size: int) -> list[bytes]:
    """The spelling of each id below `size`; empty for special and unused ids."""
    byte_level = "ByteLevel" in str(tokenizer.backend_tokenizer.decoder)
    to_bytes = {ord(char): byte for byte, char in bytes_to_unicode().items()}
    spellings = [b""] * size
    added = tokenizer.added_tokens_decoder
    for token, index in tokenizer.get_vocab().items():
        if index >= size or index in added:
            continue
        if byte_level:
            spellings[index] = token.translate(to_bytes).encode("latin-1")
        elif re.fullmatch("<0x[0-9A-F]{2}>", token):
            spellings[index] = bytes.fromhex(token[3:5])
        else:
            spellings[index] = token.replace("▁", " ").encode()
    return spellings


class Vocabulary:
    """Looks tokens up by spelling."""

    def __init__(self, spellings: list[bytes]) -> None:
        self.spellings = spellings
        self._ids = sorted(range(len(spellings)), key=spellings.__getitem__)
        self._sorted = [spellings[i] for i in self._ids]

    def spell(self, tokens: Any) -> bytes:
        return b"".join(self.spellings[token] for token in tokens)

    def exactly(self, text: bytes) -> list[int]:
        return self._between(text, text + b"\x00")

    def agreeing(self, text: bytes) -> list[int]:
        """The tokens that `text` starts with, and those that start with `text`."""
        shorter = [i for k in range(1, len(text)) for i in self.exactly(text[:k])]
        return shorter + self._between(text, text + b"\xff\xff")

    def _between(self, low: bytes, high: bytes) -> list[int]:
        return self._ids[bisect_left(self._sorted, low) : bisect_left(self._sorted, high)]
