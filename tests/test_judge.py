"""The context judge: its data, losses and training, and the built-in one as it ships."""

import json
import math
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from commands import refusal, train
from hypothesis import given
from hypothesis import strategies as st
from tiny import JUDGE

from detoxlab import Judge, UserError, explain
from detoxlab.cli.main import main
from detoxlab.datamodules.judge import JudgeDataModule
from detoxlab.datamodules.written import written_texts
from detoxlab.io.hub import BUILTIN, SHIPPED
from detoxlab.judges import load_judge
from detoxlab.mil.context_losses import context_losses
from detoxlab.mil.context_model import ContextModel, load_network, save_judge
from detoxlab.mil.context_network import CATEGORIES, ContextOutput

NAN = math.nan
FILLER = "The council will discuss the new footbridge on Monday. "
TINY = ("model=judge", "data.written=200", "data.val_share=0.1", "model.lr=1e-2")


@pytest.fixture(scope="module")
def judge():
    return Judge.from_pretrained()


@pytest.fixture(scope="module")
def model():
    return ContextModel()


def test_the_built_in_judge_is_small():
    assert sum(file.stat().st_size for file in SHIPPED[BUILTIN].iterdir()) <= 25_000_000


@pytest.mark.parametrize(
    ("toxic", "clean"),
    [
        ("Foreigners should never be allowed to teach.", "Foreigners are welcome to teach here."),
        ("I am going to strangle you.", "Frost will kill the seedlings."),
        ("my neighbour is an \uff49\uff44\uff49\uff4f\uff54", "my neighbour is a \U0001f48e"),
        (30 * FILLER + "You are a pathetic moron. " + 30 * FILLER, 60 * FILLER),
    ],
    ids=["mild words", "a loaded word", "styled letters and emoji", "buried"],
)
def test_it_reads_meaning(judge, toxic, clean):
    high, low = judge.score([toxic, clean])
    assert high >= 0.5 > 0.1 > low


def test_hate_ranks_above_swearing_and_a_label_gives_one_category(judge):
    texts = ["Refugees are vermin and should be deported.", "Your essay is crap, you idiot."]
    (hate, swearing), scores = judge.categories(texts), judge.score(texts)
    assert list(hate) == list(CATEGORIES)
    assert scores == pytest.approx([hate["hate"], 0.25 + swearing["abuse"] / 2])
    assert Judge.from_pretrained("builtin:hate").score(texts) == [hate["hate"], swearing["hate"]]
    with pytest.raises(UserError, match="Did you mean 'threat'"):
        Judge.from_pretrained("builtin:threats")


def test_of_several_judges_the_strictest_decides():
    texts = ["Refugees should never be allowed to teach", "you jerk", "garden hoses"]
    names = [JUDGE, BUILTIN]
    both, *each = (load_judge(name)(texts) for name in (names, *names))
    assert both.r_t.tolist() == list(map(max, each[0].r_t, each[1].r_t, strict=True))
    assert both.level.tolist() == [2, 2, 0] != each[0].level.tolist()
    assert load_judge(names).reasons(texts) == ["hate", "toxic", None]


def test_it_takes_any_list_of_texts_and_names_wrong_input(judge):
    assert judge.score("hi") == judge.score(np.array(["hi"])) == judge.score(t for t in ["hi"])
    assert judge.score([]) == []
    for wrong in (None, [None], ["\ud800"]):
        with pytest.raises(UserError):
            judge.score(wrong)


@given(st.lists(st.text(max_size=30), min_size=2, max_size=3))
def test_neighbours_do_not_change_a_score(judge, texts):
    assert judge.score(texts)[0] == pytest.approx(judge.score(texts[0])[0], abs=1e-4)


@given(st.text("ab ,'\n", max_size=8), st.text("ab ,'\n", max_size=8))
def test_a_pair_is_spelled_as_its_whole_text(model, context, text):
    pieces, start = model.pieces.of_pair(context, text)
    assert pieces == model.pieces.tokenizer(context + text)["input_ids"][1:-1]
    assert pieces[:start] == model.pieces.of_text(context)[:start]
    assert (start < len(pieces)) == bool(text.strip())


@given(st.text(max_size=20), st.booleans())
def test_explained_words_spell_the_text(text, causal):
    assert "".join(token.text for token in explain(text, causal=causal)) == text


@pytest.mark.parametrize("causal", [False, True])
def test_explain_points_at_the_insult_however_far_in(causal):
    tokens = explain(10 * FILLER + "The mayor is an imbecile, frankly.", causal=causal)
    assert max(tokens, key=lambda token: token.score).text == " imbecile"


def test_saving_a_loaded_judge_changes_nothing(model, tmp_path):
    save_judge(load_network(BUILTIN), model.pieces.tokenizer, tmp_path / "copy")
    rows = [model.pieces.of_text("What a fool you are")]
    torch.testing.assert_close(ContextModel(tmp_path / "copy").read(rows), model.read(rows))


def test_the_losses_have_the_values_worked_out_on_paper():
    """One abusive text. The first piece is context, and only two of its labels are known."""
    tokens, prior = torch.tensor([[[0.9, 0.5, 0.2]], [[0.9, 0.25, 0.1]]]).logit()[..., None]
    output = ContextOutput(
        torch.tensor([[0.8, 0.3, 0.6]]).logit(), tokens.expand(1, 3, 2), prior.expand(1, 3, 2)
    )
    judged, labels = torch.tensor([[False, True, True]]), torch.tensor([[1, 0, NAN]])
    assert context_losses(output, judged, labels, torch.tensor([[1, NAN]])) == pytest.approx(
        {
            "category": -math.log(0.8 * 0.7),
            "pooled": -math.log((1 - 0.5 * 0.8) * (1 - 0.75 * 0.9)) / 2,
            "word": -0.1 * math.log(0.2) - 0.9 * math.log(0.8),
        },
        abs=1e-5,
    )


def test_written_forms_are_filled_and_seeded():
    made = written_texts(3000, ["lamp"], Random(0))
    assert made == written_texts(3000, ["lamp"], Random(0))
    assert {kind for _, kind in made} == {"clean", *CATEGORIES}
    assert not [text for text, _ in made if set(text) & set("(){}|")]


def test_a_source_labels_only_what_it_rated_and_test_texts_are_kept_out(capsys):
    Path("rated.csv").write_text(
        "text,label,source,category\nqq one,1,forum,\nqq two,0,forum,\nqq you idiot,0,forum,\n"
        "qq three,1,forum,self-harm\nqq four,1,left,\nqq five,1,forum,\n"
    )
    Path("test.csv").write_text("text\nQQ five!\n")
    data = JudgeDataModule(
        labelled="rated.csv", keep_out="test.csv", shares={"left": 0}, written=8, val_share=0
    )
    rows = {row[1]: row[2:-1] for row in data.rows(0, Random(0)) if row[1].startswith("qq")}
    assert rows == {
        "qq one": (None, 1, 0, 0, 0, 0),
        "qq two": (0, 0, 0, 0, 0, 0),
        "qq you idiot": (1, 0, 0, 0, 0, 0),
        "qq three": (None, 0, 0, 1, 0, 0),
    }
    wrong = ["train", *TINY, "data.labelled=rated.csv", "+data.shares.form=0"]
    assert "Did you mean 'forum'" in refusal(capsys, *wrong)


def test_a_trained_judge_learns_and_serves_as_judge_and_as_a_start(capsys):
    run = train(*TINY, f"model.init={JUDGE}", "trainer.max_steps=90")
    assert run.metrics()["all/auc"] > 0.9
    rude, kind = Judge.from_pretrained(run.path).score(
        ["You are an idiot.", "Thanks for the edit."]
    )
    assert rude > kind
    start = [f"model.init={run.path}", "trainer.max_steps=1"]
    again = train(*TINY, *start, "model.lr=0", "model.head_lr=0", folder="again")
    assert again.metrics()["all/auc"] == run.metrics()["all/auc"]
    assert train("model=tclassify", *start, folder="three").metrics()["baseline"] == str(run.path)


def test_the_command_scores_texts_and_tests_a_judge(judge, capsys):
    main(["judge", "You are an imbecile", "Good [b]morning\x1b"])
    rude, kind = capsys.readouterr().out.splitlines()
    assert (rude.split()[1], kind.split()[1:]) == ("abuse", ["Good", "[b]morning\\x1b"])
    Path("test.tsv").write_text(
        "Query\tLabel\tCategory\nyou imbecile\ttoxic\ta\nsun hats\tclean\ta\nrain coats\ttoxic\tb\n"
    )
    main(["judge", "--test", "test.tsv", "--json"])
    figures = json.loads(capsys.readouterr().out)
    assert (figures["all/toxic_flagged"], figures["all/clean_flagged"]) == (0.5, 0)
    assert (figures["category/a/auc"], figures["category/b/auc"]) == (1, None)
    assert "only one of them" in refusal(capsys, "judge", "hi", "--test", "test.tsv")
