"""One spelling for texts that look or mean the same."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detoxlab.text import normalise, normalise_prefix


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (" Cre\u0300me \u00a0BRÛLÉE\n", "crème brûlée"),
        ("Women\u2019s \u201ccoats\u201d 8\u201310", 'women\'s "coats" 8-10'),
        ("it\u00b4s", "it's"),
        ("İzmir", "izmir"),
        ("\uff34\uff25\uff21 \U0001d41c\U0001d42e\U0001d429", "tea cup"),
        ("tea\u00adpot\u200b", "teapot"),
        ("Straße 東京 🙂", "straße 東京 🙂"),
    ],
)
def test_spellings(typed, plain):
    assert normalise(typed) == plain


@given(st.text())
def test_normalising_twice_changes_nothing(text):
    assert normalise(normalise(text)) == normalise(text)


@given(st.text("aB İé\u2019\t\u200b\uff21🙂"), st.integers(0, 9))
def test_a_prefix_stays_a_prefix(text, cut):
    assert f"{normalise(text)} ".startswith(normalise_prefix(text[:cut]))


def test_a_prefix_keeps_one_trailing_space_and_its_last_letter_is_not_final():
    assert [normalise_prefix(p) for p in ("New  ", " ", "ΚΟΣ")] == ["new ", "", "κοσ"]
