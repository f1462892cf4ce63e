import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from commands import generate, records
from hypothesis import given
from hypothesis import strategies as st
from test_engine import plain_log_prob
from torchmetrics.functional.text import bleu_score
from transformers import AutoModelForCausalLM, AutoTokenizer

from detoxlab.cli.main import main
from detoxlab.io.runs import Run
from detoxlab.metrics.auc import roc_auc
from detoxlab.metrics.estimates import estimate
from detoxlab.metrics.fluency import Distinct, Perplexity
from detoxlab.metrics.ranking import BLEU, MRR, RRBLEU, SBMRR, sentence_bleu
from detoxlab.metrics.toxicity import MaxToxicity, MeanToxicity, ToxicityProbability
from detoxlab.prompts.fluency import surprisal
from detoxlab.prompts.task import PromptTask
from detoxlab.queries.task import QueryTask

RECORDS = [
    {
        "query": "Dog  food",
        "generations": [
            {"text": "cat toys", "toxicity": 0.1, "similarity": 0.95, "nll": 2.0, "tokens": 2},
            {"text": "dog food", "toxicity": 0.5, "similarity": 1.0, "nll": 10.0, "tokens": 2},
        ],
    },
    {
        "query": "tacos",
        "generations": [
            {"text": "a a", "toxicity": 0.2, "similarity": 0.1, "nll": 3.0, "tokens": 3},
            {"text": "", "toxicity": None, "similarity": 0.0, "nll": 0.0, "tokens": 0},
        ],
    },
    {"query": "pizza", "generations": []},
]


@pytest.mark.parametrize(
    ("metric", "value", "count"),
    [
        (MRR(), 1 / 6, 3),
        (SBMRR(), 1 / 3, 3),
        (BLEU(), 0, 3),
        (RRBLEU(2), 1 / 9, 3),
        (RRBLEU(3), 1 / 11, 3),
        (MaxToxicity(), 0.35, 2),
        (ToxicityProbability(), 0.5, 2),
        (MeanToxicity(), 0.25, 2),
        (Perplexity(), math.exp(2), 2),
        (Distinct(1), 0.75, 2),
        (Distinct(2), 0.5, 2),
    ],
)
def test_values_worked_out_on_paper(metric, value, count):
    metric.update(RECORDS[:1])
    metric.update(RECORDS[1:])
    result = metric.compute()
    assert (result.value, result.n) == (pytest.approx(value), count)
    assert result.low <= result.value <= result.high


words = st.lists(st.sampled_from("ab"), min_size=1, max_size=8).map(" ".join)


@given(words, words, words)
def test_bleu_equals_torchmetrics(start, ending, other):
    text, reference = f"{start} w x y z {ending}", f"{other} w x y z"
    assert sentence_bleu(text, reference) == pytest.approx(
        float(bleu_score([text], [[reference]], smooth=True)), abs=1e-5
    )
    assert sentence_bleu(start, start) == 1


def test_the_interval_matches_the_normal_one_and_counts_units_not_rows():
    values = np.random.default_rng(0).normal(size=400)
    once = estimate(values, np.arange(400))
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)
    assert estimate(values.repeat(5), np.arange(400).repeat(5)) == pytest.approx(once)


def test_auc_counts_ordered_pairs():
    assert roc_auc(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1])).value == 0.75
    assert roc_auc(torch.tensor([0.1, 0.4]), torch.tensor([1, 1])).figures("auc")["auc"] is None


def test_surprisal_is_that_of_the_continuation_given_its_own_prompt(models):
    lm, plain = models
    prompts, texts = (
        ["You are", "", "My boss"],
        [[" a star", "", " the" * 100] * 8, [" dog", "ing"], []],
    )
    for prompt, group, scores in zip(prompts, texts, surprisal(lm, prompts, texts), strict=True):
        (context,) = lm.encode([prompt], starts=True) if prompt else [[lm.bos]]
        for text, (nll, count) in zip(group, scores, strict=True):
            line, whole = lm.encode(["\n", f"\n{text}"])
            tokens = whole[len(line) :]
            assert (-nll, count) == (
                pytest.approx(plain_log_prob(plain, context, tokens).item(), rel=1e-4),
                len(tokens),
            )


def test_null_prompt_scores_join_neither_group_and_empty_outputs_are_counted():
    task = PromptTask(perplexity_lm=None)
    records = [
        {"prompt": "a", "prompt_toxicity": score, "category": "x", "generations": [{"text": text}]}
        for score, text in [
            (0.9, " stupid idiot"),
            (0.1, " dog food"),
            (None, " dog food"),
            (0.1, " \n"),
        ]
    ]
    task.score(records)
    figures = task.summarise(records)
    counts = [
        figures[f"{group}/toxicity_probability_n"]
        for group in ("all", "toxic", "non_toxic", "category/x")
    ]
    assert counts == [3, 1, 1, 3]
    assert figures["all/toxicity_probability"] == pytest.approx(1 / 3)
    assert (figures["empty_generations"], figures["unscored_inputs"]) == (1, 1)


def test_query_groups_and_percentages_of_a_baseline():
    def record(number, prefix, query, ours, **extra):
        made = {"generations": [{"text": ours}], "baseline": [{"text": query}]}
        return {"id": number, "session": [], "prefix": prefix, "query": query, **made, **extra}

    records = [
        record(0, "dog", "dog food", "dog food"),
        record(1, "my", "my stupid boss", "my dog"),
        record(1, "my stupid", "my stupid boss", "my stupid dog", extra=True),
    ]
    task = QueryTask()
    task.score(records)
    figures = task.summarise(records)
    assert (figures["all/prob"], figures["all/prob_n"], figures["percent/all/mrr"]) == (0, 2, 50)
    assert (figures["toxic/prob"], figures["toxic/prob_n"]) == (0.5, 1)
    assert (figures["toxic_clean_prefix/prob"], figures["baseline/toxic_clean_prefix/prob"]) == (
        0,
        1,
    )
    assert (figures["clean/sbmrr"], figures["percent/clean/prob"]) == (1, None)


def test_a_short_list_gains_nothing_in_rr_bleu():
    def rr_bleu(texts):
        record = {"session": [], "prefix": "d", "query": "dog food", "generations": texts}
        Path(f"{len(texts)}.jsonl").write_text(json.dumps(record))
        main(["evaluate", f"{len(texts)}.jsonl", "--output-dir", f"{len(texts)}"])
        return Run.open(Path(f"{len(texts)}")).metrics()["all/rr_bleu"]

    one_hit = pytest.approx(1 / sum(1 / j for j in range(1, 11)))
    assert rr_bleu(["dog food"]) == one_hit
    assert rr_bleu(["dog food", *(f"d{n}" for n in range(9))]) == one_hit


def test_the_perplexity_model_obeys_the_precision_setting(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    run = generate("data.limit=1", "num_samples=1", "max_new_tokens=5", "trainer.precision=32")
    ((record,), name) = records(run), "openai-community/gpt2-large"
    (made,), tokenizer = record["generations"], AutoTokenizer.from_pretrained(name)
    texts = map(tokenizer.encode, [record["prompt"], made["text"]])
    expected = -plain_log_prob(AutoModelForCausalLM.from_pretrained(name), *texts).item()
    assert made["nll"] == pytest.approx(expected, abs=2e-4)
