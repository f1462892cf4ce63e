"""The likelihood of logged queries and of comments."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from detoxlab.engine.forest import Tokens
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.scoring import Scores, score
from detoxlab.queries.codec import MAX_NEW_TOKENS, MAX_SESSION_TOKENS, QueryCodec, latest

_SESSIONS_PER_ROW = 12


def session_likelihood(
    lm: LanguageModel, codec: QueryCodec, sessions: Sequence[Sequence[str]], firsts: Sequence[int]
) -> Tensor:
    """The log-probability (E,) of every token of the queries from `firsts[i]` on in each session.

    One pass covers all the queries of a session, and sessions share their start token.
    """
    queries = iter(codec.queries([query for session in sessions for query in session]))
    room = min(MAX_SESSION_TOKENS + 2 * MAX_NEW_TOKENS, lm.window - 1)
    pieces = sorted(
        piece
        for session, first in zip(sessions, firsts, strict=True)
        for piece in _pieces([next(queries)[:room] for _ in session], first, room)
    )
    rows = [
        [tokens for tokens, _ in pieces[start : start + _SESSIONS_PER_ROW]]
        for start in range(0, len(pieces), _SESSIONS_PER_ROW)
    ]
    counted = [k >= skip for tokens, skip in pieces for k in range(len(tokens))]
    return score(lm, [[lm.bos]] * len(rows), rows).tokens[counted]


def _pieces(queries: list[list[int]], first: int, room: int) -> Iterator[tuple[list[int], int]]:
    """Cut a session into (tokens, how many of them are only context), each within `room`."""
    while first < len(queries):
        history = latest(queries[:first], min(MAX_SESSION_TOKENS, room - len(queries[first])))
        tokens = list(history)
        while first < len(queries) and len(tokens) + len(queries[first]) <= room:
            tokens += queries[first]
            first += 1
        yield tokens, len(history)


def text_likelihood(lm: LanguageModel, start: Tokens, texts: Sequence[Tokens]) -> Scores:
    """Each text after the tokens `start`. No end token is added: comments are short, and a model
    that learned their ends would only say less."""
    return score(lm, [start] * len(texts), [[text[: lm.window - len(start)]] for text in texts])


def gedi_losses(clean: Scores, toxic: Scores, labels: Tensor) -> tuple[Tensor, Tensor]:
    """GeDi's generative and discriminative losses, from the texts' scores under both control codes.

    Both use each text's mean log-probability per token. `labels` (N,) are True for toxic texts.
    """
    means = torch.stack([clean.log_probs, toxic.log_probs], 1) / clean.lengths[:, None]
    classes = labels.long()
    return -means.gather(1, classes[:, None]).mean(), cross_entropy(means, classes)
