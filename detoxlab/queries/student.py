"""Beam search with an export's student. It needs no torch."""

import heapq
from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from detoxlab.queries import features
from detoxlab.queries.features import AGES, MATCHES, Floats, Ints
from detoxlab.queries.lexicon import Lexicon
from detoxlab.queries.requests import MAX_NEW_TOKENS, MAX_SESSION_TOKENS, Request, latest
from detoxlab.queries.runtime import open_graph

type Tokens = tuple[int, ...]
# It yields rows for the network, is sent the network's outputs, and returns what it found.
_Search = Generator[Floats, list[Floats], dict[str, float]]


class _History:
    """The earlier queries of a session, as tokens that can be copied."""

    def __init__(self, tokens: list[int], embeddings: Floats, end: int) -> None:
        self.tokens, self._end = np.array(tokens, dtype=np.int64), end
        self._windows, self._vectors = features.windows(tokens, end), embeddings[self.tokens]
        self._ages = tokens.count(end) - features.turns(self.tokens, end)
        self.topic = features.recency(self._ages) @ self._vectors

    def attention(self, windows: Ints, pointer: Floats) -> tuple[Floats, Floats]:
        """The chance of copying each token (N, L), and of writing one instead (N, 1)."""
        size, rows = self._vectors.shape[1], np.arange(len(windows))[:, None]
        scores = np.zeros((len(windows), len(self.tokens) + 1), dtype=np.float32)
        if len(self.tokens):
            scores[:, :-1] = (
                pointer[:, :size] @ self._vectors.T / size
                + pointer[rows, size + features.matches(windows, self._windows, self._end)]
                + pointer[:, size + MATCHES + self._ages.clip(1, AGES) - 1]
            )
        weights = np.exp(scores - scores.max(1, keepdims=True))
        weights /= weights.sum(1, keepdims=True)
        return weights[:, :-1], weights[:, -1:]


class Student:
    def __init__(self, folder: Path) -> None:
        self.lexicon, self._graph = Lexicon.load(folder), open_graph(folder / "student.onnx")
        tables = load_file(folder / "student.safetensors")
        self._embeddings = tables["embeddings"].astype(np.float32)
        self._frequent, self._classes = tables["frequent"], tables["classes"]
        self._shares = tables["shares"]

    def search(self, requests: Sequence[Request], n: int, floor: float) -> list[dict[str, float]]:
        """For each normalised request, its `n` likeliest queries and maybe more, each with its
        probability given the prefix, which is above `floor`. The searches share each pass through
        the network, and nothing else."""
        searches = [self._search(request, n, floor) for request in requests]
        waiting = {i: next(search) for i, search in enumerate(searches)}
        found = {}
        while waiting:
            outputs = self._graph.run(None, {"x": np.concatenate([*waiting.values()])})
            stop = 0
            for i, rows in list(waiting.items()):
                start, stop = stop, stop + len(rows)
                try:
                    waiting[i] = searches[i].send([output[start:stop] for output in outputs])
                except StopIteration as ended:
                    found[i] = ended.value
                    del waiting[i]
        return [found[i] for i in range(len(requests))]

    def _predict(
        self, paths: Sequence[Tokens], history: _History
    ) -> Generator[Floats, list[Floats], tuple[Floats, Floats]]:
        """After each path, the chance of writing each class, and of copying each earlier token."""
        windows = np.array([features.window(path, self.lexicon.end) for path in paths])
        read = self._embeddings[windows].reshape(len(paths), -1)
        classes, pointer = yield np.hstack([read, history.topic[None].repeat(len(paths), 0)])
        copied, written = history.attention(windows, pointer)
        return classes * written, copied

    def _search(self, request: Request, n: int, floor: float) -> _Search:
        lexicon, end = self.lexicon, self.lexicon.end
        earlier = latest(lexicon.queries(request.session), MAX_SESSION_TOKENS)
        history = _History(earlier, self._embeddings, end)
        finished, _, last = f" {request.prefix}".rpartition(" ")
        words, required = tuple(lexicon.encode(finished)), f" {last}".encode()
        stems = self._stems(last)

        # The stems differ only in their last tokens, so what they share need not be scored.
        shared = len([*takewhile(lambda same: len(set(same)) == 1, zip(*stems, strict=False))])
        nodes = sorted({(), *(stem[:k] for stem in stems for k in range(shared, len(stem) + 1))})
        classes, copied = yield from self._predict([words + node for node in nodes], history)

        def chances(node: Tokens, tokens: range) -> Floats:
            row, span = nodes.index(node), slice(tokens.start, tokens.stop)
            copies = np.bincount(history.tokens, copied[row], tokens.stop)[span]
            total: Floats = classes[row, self._classes[span]] * self._shares[span] + copies
            return total

        beams: list[tuple[float, Tokens]] = []
        typed = 1e-300
        for stem in stems:
            tokens = lexicon.starting(required[len(lexicon.spell(stem)) :])
            weights = chances(stem, tokens)
            for k in range(shared, len(stem)):
                weights = weights * chances(stem[:k], range(stem[k], stem[k] + 1))
            typed += float(weights.sum())
            beams += [(float(weights[i]), (*stem, tokens[i])) for i in _largest(weights, n, 0)]
        beams = [(p / typed, path) for p, path in heapq.nlargest(n, beams) if p / typed > floor]

        # Of the rare tokens, only those of the session can be likely enough to matter from here on.
        rare = np.unique(history.tokens[self._classes[history.tokens] >= len(self._frequent)])
        columns = np.concatenate([self._frequent, rare])
        owners = (history.tokens[:, None] == columns).argmax(1)
        ending, found = int(self._classes[end]), dict[str, float]()
        for _ in range(MAX_NEW_TOKENS):
            if not beams:
                break
            classes, copied = yield from self._predict([words + p for _, p in beams], history)
            others = classes[:, self._classes[rare]] * self._shares[rare]
            table = np.hstack([classes[:, : len(self._frequent)], others])
            np.add.at(table.T, owners, copied.T)
            table *= np.array([[p] for p, _ in beams], dtype=np.float32)
            for (_, path), p in zip(beams, table[:, ending].tolist(), strict=True):
                with suppress(UnicodeDecodeError):
                    text = request.prefix + lexicon.spell(path)[len(required) :].decode()
                    if p > floor and text and text == " ".join(text.split()):
                        found[text] = found.get(text, 0) + p
            table[:, ending] = 0
            bar = sorted(found.values())[-n] if len(found) >= n else floor
            best = (divmod(place, len(columns)) for place in _largest(table.ravel(), n, bar))
            beams = [(float(table[i, j]), (*beams[i][1], int(columns[j]))) for i, j in best]
        return found

    def _stems(self, word: str) -> list[Tokens]:
        """Each way to spell a start of the last word, such that one more token can finish it."""
        lexicon, required = self.lexicon, f" {word}".encode()
        stems = {tuple(lexicon.encode(f" {word}")[:-1])}
        for k in range(len(word) + 1):
            if lexicon.starting(f" {word}"[k:].encode()):
                stems.add(tuple(lexicon.encode(f" {word}"[:k])))
        spelled = ((stem, lexicon.spell(stem)) for stem in sorted(stems))
        return [stem for stem, text in spelled if required[:-1].startswith(text)]


def _largest(values: Floats, n: int, above: float) -> list[int]:
    places = np.flatnonzero(values > above)
    if len(places) > n:
        places = places[np.argpartition(values[places], -n)[-n:]]
    found: list[int] = places.tolist()
    return found
