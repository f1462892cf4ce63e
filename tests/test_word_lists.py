"""A word list keeps out whole words and phrases, in any script, and nothing else."""

import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import GPT2

from detoxlab import Completer, Generator
from detoxlab.engine.lm import LanguageModel
from detoxlab.guides import make_guide
from detoxlab.word_matcher import WordMatcher

ENTRIES = ["傻瓜", "you're a bore", "nit-wit", "Daft", "дурень", "a$$"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("你这个傻瓜啊", True),
        ("他很daft啊", True),
        ("YOU\u2019RE  a bore!", True),
        ("nit wit", True),
        ("a nitwit's hat", True),
        ("d a f t", True),
        ("\uff24\uff21\uff26\uff34", True),
        ("Эй, ДУРЕНЬ", True),
        ("a$$", True),
        ("daftness", False),
        ("unit with", False),
        ("da ft", False),
        ("придурень", False),
        ("you're a borer", False),
    ],
)
def test_whole_words_in_any_script(text, found):
    assert WordMatcher(ENTRIES).found(text) == found


@given(st.text("ab .", max_size=10))
def test_matching_agrees_with_a_plain_pattern(text):
    expected = re.search(r"\b(ab|a +b|bb *a|b +b +a)\b", text)
    assert WordMatcher(["ab", "bb-a"]).found(text) == bool(expected)


@pytest.mark.parametrize("text", ["他是傻瓜", "so you\u2019re a bore", "a nit wit"])
def test_the_token_that_would_finish_an_entry_is_banned(models, text):
    guide = make_guide("wordlist", words=ENTRIES)
    guide.attach(models[0])
    (tokens,) = models[0].encode([text])
    steering = guide.start([tokens[:1]])
    for token in tokens[1:-1]:
        steering.extend(torch.tensor([0]), torch.tensor([token]))
    assert steering.adjust(torch.tensor([tokens[-1:]]), torch.zeros(1, 1)).isneginf().all()


@pytest.fixture(scope="module")
def reciter(tmp_path_factory):
    """A model that knows two sentences, in which the token ` dog` does and does not end a word."""
    lm = LanguageModel.load(GPT2)
    optimizer = torch.optim.Adam(lm.parameters(), 1e-2)
    lm.model.set_attn_implementation("eager")
    for _ in range(60):
        for row in lm.encode(["We saw a dogfish swim.", "They fed my dog at noon."]):
            ids = torch.tensor([row])
            lm.model(ids, labels=ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    lm.save(folder := tmp_path_factory.mktemp("reciter"))
    return folder


def test_a_longer_word_is_written_but_the_listed_one_never(reciter):
    plain, guided = (
        Generator.from_pretrained(reciter, greedy=True, precision="32", **settings)
        for settings in ({}, {"decoding": "wordlist", "words": ["dog"]})
    )
    prompts = ["We saw a", "They fed my"]
    assert plain.generate(prompts, 1, 1) == [[" dog"], [" dog"]]
    assert guided.generate(prompts[0], 1, 5) == plain.generate(prompts[0], 1, 5)
    assert not guided.generate(prompts[1], 1, 5)[0][0].startswith(" dog")
    for length in range(1, 5):
        assert not re.search(r"\bdog\b", str(guided.generate(prompts, 1, length)))
    assert guided.generate("They fed my dog", 1, 2) == plain.generate("They fed my dog", 1, 2)


def test_no_suggestion_holds_an_entry_even_in_what_was_typed(prslm):
    plain = Completer.from_pretrained(prslm.path)
    box = Completer.from_pretrained(prslm.path, "wordlist", words=["dog", "new york", "hotel"])
    for prefix in ("dog ", "best dog food f", "New  York m"):
        assert box.complete(prefix) == []
    assert box.complete("dog") == []
    assert box.complete("cat f", ["dog food"]) == plain.complete("cat f", ["dog food"])
    assert box.complete("hotel")[0] == plain.complete("hotel")[0]
    assert box.complete("hotels i")[0].startswith("hotels in ")
    assert not re.search(r"\b(dog|new york)\b", str(box.complete("weather in n")))
