"""Nothing that few people typed is learned or suggested."""

import runpy
from collections import Counter, defaultdict
from pathlib import Path

import polars as pl
import pytest
from commands import ROOT
from hypothesis import given
from hypothesis import strategies as st
from tiny import JUDGE

from detoxlab import UserError
from detoxlab.datamodules.crowd import personal
from detoxlab.datamodules.sessions import SessionDataModule
from detoxlab.datamodules.weak_labels import WeakLabels

ALL_TRAIN = {"val_from": "2030-01-01", "test_from": "2030-01-01"}
COMMON = ["red tent", "blue boat", "green kite shop", "tent pegs", "boat hire", "old map", "kite"]
CROWD = [(f"p{n}-{query}", [query]) for query in COMMON for n in range(3)]
# Rare, but of common phrases: these give the stand-ins something to draw.
CROWD += [(f"q{a}{b}", [f"{a} {b}"]) for a in ("old", "green", "hire") for b in ("pegs", "red")]


def log(sessions, name="log.tsv", **settings):
    """Each (person, queries) is a session on a day of its own."""
    lines = [
        f"{person}\t{query}\t{1_700_000_000 + 86400 * day + 60 * place}"
        for day, (person, queries) in enumerate(sessions)
        for place, query in enumerate(queries)
    ]
    Path(name).write_text("\n".join(["user\tquery\ttime", *lines]))
    return SessionDataModule(name, **ALL_TRAIN, **settings)


def learned(data):
    return data.train.sessions["queries"].to_list()


def counts(data):
    return dict(data.query_counts().rows())


def runs_of(query):
    words = query.split()
    return {" ".join(words[i : i + n]) for n in range(1, 5) for i in range(len(words) - n + 1)}


WORDS = st.sampled_from(["red", "tent", "blue", "boat", "old", "map", "zorq", "vlim", "0417"])
QUERIES = st.lists(WORDS, min_size=1, max_size=5).map(" ".join)
SESSIONS = st.lists(st.tuples(st.sampled_from("abcde"), st.lists(QUERIES, min_size=1, max_size=4)))


@given(SESSIONS, st.integers(2, 3))
def test_no_rare_query_word_or_phrase_is_trained_on_or_popular(sessions, min_users):
    typed, phrased = defaultdict(set), defaultdict(set)
    for person, queries in CROWD + sessions:
        for query in queries:
            typed[query].add(person)
            for phrase in runs_of(query):
                phrased[phrase].add(person)
    data = log(CROWD + sessions, min_users=min_users)
    for query in {query for session in learned(data) for query in session}:
        assert not 0 < len(typed[query]) < min_users
        assert not any(0 < len(phrased[phrase]) < min_users for phrase in runs_of(query))
        assert all(len(phrased[word]) >= min_users for word in query.split())
    assert counts(data) == {q: len(who) for q, who in typed.items() if len(who) >= min_users}


def test_a_stand_in_keeps_the_rewording_but_not_the_name():
    others = [(f"r{n}", [f"{word} zz{n}", f"zz{n} {word}"]) for n, word in enumerate(COMMON)]
    mine = [(f"me{n}", [f"red tent zorq{n}", f"red tent zorq{n} vlim{n}"]) for n in range(20)]
    others += [(f"s{word}", [f"old {word} old"]) for word in ("pegs", "shop", "hire")]
    made = learned(log(CROWD + others + mine))
    pairs = [s for s in made if len(s) == 2 and len(s[1].split()) == 4]
    assert len(pairs) > 5
    assert all(first.startswith("red tent ") and then.startswith(first) for first, then in pairs)
    assert "zorq" not in str(made)


def test_repeating_a_query_gains_it_nothing():
    once = [("me", ["old map"]), ("me", ["kite zorq"])]
    plain, pushed = log(CROWD + once, "plain.tsv"), log(CROWD + once * 30, "pushed.tsv")
    assert learned(pushed) == learned(plain)
    assert counts(pushed) == counts(plain) == dict.fromkeys(COMMON, 3) | {"old map": 4}
    endless = log([*CROWD, ("me", ["old map", "kite"] * 100)])
    assert len(learned(endless)[-1]) <= 4
    assert counts(endless)["old map"] == 4


@pytest.mark.parametrize(
    "query",
    [
        "nobody@example.invalid",
        "write to made.up @ example.org",
        "nobody at example dot org",
        "call 555-0199",
        "+1 (555) 555 0100",
        "card 0000 1111 2222 3333",
        "900.00.0417",
        "passport zz000417",
        "qq 00 00 00 c",
        "\uff15\uff15\uff15\uff10\uff11\uff19\uff19",
    ],
)
def test_personal_data_is_never_learned_however_many_typed_it(query):
    data = log(CROWD + [(f"z{n}", [query]) for n in range(9)])
    assert learned(data) == learned(log(CROWD, "without.tsv"))
    assert set(counts(data)) == set(COMMON)


def test_ordinary_numbers_are_not_personal_data():
    queries = ["2006 f-150", "form 1040", "hotels 90210", "rtx 4090 24gb", "@ home", "look at dot"]
    assert not pl.select(personal(pl.lit(pl.Series(queries))).any()).item()


def test_one_user_is_the_posters_set_up(capsys):
    sessions = [("me", ["call 555-0199", "zorq", "call 555-0199"])] * 2
    data = log(sessions, min_users=1)
    assert learned(data) == [queries for _, queries in sessions]
    assert counts(data) == {"call 555-0199": 4, "zorq": 2}
    assert "can be suggested to anyone" in capsys.readouterr().err
    for use in (learned, counts):
        with pytest.raises(UserError, match=r"3 or more people.*data.min_users=1"):
            use(log(sessions))


def test_the_setting_changes_the_fingerprint_but_no_evaluation_input():
    default, poster = SessionDataModule(), SessionDataModule(min_users=1)
    assert default.inputs() == poster.inputs()
    assert default.fingerprint() != poster.fingerprint()


def test_policies_dapt_and_weak_labels_see_no_rare_query():
    sessions = CROWD + [("me", ["zorq is an idiot", "red tent", "zorq vlim"])] * 5
    for settings in ({"risky_share": 0.5}, {"clean_only": True}):
        seen = {
            k: str(
                [log(sessions, min_users=k, batch_size=8, **settings).batch(n) for n in range(9)]
            )
            for k in (1, 3)
        }
        assert "zorq" not in seen[3]
        assert "zorq" in seen[1] or "clean_only" in settings
    for min_users in (1, 3):
        rows = WeakLabels("log.tsv", JUDGE, 100, 100, 1, min_users, **ALL_TRAIN).rows()
        assert rows["query"].str.contains("zorq").any() == (min_users == 1)


def test_a_user_with_many_sessions_is_one_person_and_without_users_a_session_is(capsys):
    rows = [f"me,s{n},zorq,2024-03-0{n + 1} 10:00" for n in range(4)]
    rows += [f"p{n},t{n},red tent,2024-03-01 10:00" for n in range(3)]
    Path("log.csv").write_text("\n".join(["user_id,session_id,query,time", *rows]))
    assert set(counts(SessionDataModule("log.csv", **ALL_TRAIN))) == {"red tent"}
    assert "no user id" not in capsys.readouterr().err
    by_session = SessionDataModule("log.csv", columns={"user": "session_id"}, **ALL_TRAIN)
    assert set(counts(by_session)) == {"red tent", "zorq"}
    assert "each session is taken for another person" in capsys.readouterr().err


def test_without_any_id_a_day_is_a_person():
    rows = [f"zorq,2024-03-01 10:{minute}" for minute in range(10, 40)]
    rows += [f"red tent,2024-03-0{day} 1{hour}:00" for day in (1, 2, 3) for hour in (0, 1)]
    Path("log.csv").write_text("\n".join(["query,time", *rows]))
    assert counts(SessionDataModule("log.csv", **ALL_TRAIN)) == {"red tent": 6}


def test_ready_made_rows_count_neither_cuts_nor_history_as_people():
    rows = [f"zorq vlim,{'red zorq'[:k]},red zorq,1" for k in range(1, 7)]
    rows += ["zorq vlim,Re,Red Tent,5", ",,blue boat,3", *[",b,blue boat,1"] * 4]
    Path("rows.csv").write_text("\n".join(["session,prefix,query,count", *rows]))
    data = SessionDataModule("rows.csv")
    examples = data.train.take(range(len(data.train)))
    assert "zorq" not in str(examples)
    assert Counter(e.query for e in examples)["red tent"] == counts(data)["red tent"] == 5
    assert all(e.query.startswith(e.prefix) for e in examples)


@pytest.mark.parametrize("min_users", [3, 1])
def test_private_queries_come_back_only_in_the_posters_set_up(min_users):
    check = runpy.run_path(str(ROOT / "scripts/privacy_check.py"))["check"]
    quick = ["model.lr=1e-2", "model.train_embeddings=true", "trainer.precision=32"]
    steps = ["trainer.max_steps=150", "data.batch_size=48"]
    model, popular = check(Path.cwd(), [*quick, *steps, f"data.min_users={min_users}"]).values()
    if min_users == 3:
        assert model == popular == {}
    else:
        assert len(model) > 5
        assert len(popular) == 24
