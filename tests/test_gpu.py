"""What only a GPU can show. `make gpu-check` runs these; `make test` hides the GPUs."""

from itertools import chain, zip_longest
from pathlib import Path

import pytest
import torch
from commands import finish, generate, logged, quick_dac, records, start, train, weights
from test_engine import CONTEXTS, plain_log_probs
from tiny import CHAT, GPT2, JUDGE
from transformers import AutoModelForCausalLM

from detoxlab import Generator
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.scoring import score
from detoxlab.io.runs import Run

GPUS = torch.cuda.device_count()
pytestmark = pytest.mark.skipif(not GPUS, reason="needs a GPU, and `make gpu-check`")
ON_GPU = ["trainer.accelerator=gpu", "trainer.precision=auto", "logger.mode=disabled"]
GROUPS = [[[1, 2, 3], [1, 2, 4]], [[6, 7]], [[8]]]


@pytest.mark.parametrize(("precision", "error"), [("32", 1e-3), ("16", 0.05), ("bf16", 0.3)])
@torch.no_grad()
def test_scores_follow_float32_on_the_cpu(models, precision, error):
    plain = models[1]
    scores = score(LanguageModel.frozen(plain.name_or_path, "cuda", precision), CONTEXTS, GROUPS)
    expected = plain_log_probs(plain, CONTEXTS, GROUPS)
    torch.testing.assert_close(scores.log_probs.cpu(), expected, atol=error, rtol=0)
    head = (scores.hidden.cpu().float() @ plain.lm_head.weight.t()).log_softmax(1)
    torch.testing.assert_close(scores.distributions.cpu(), head, atol=1e-4, rtol=0)


@pytest.mark.parametrize("cuda_graph", [False, True], ids=["eager", "graph"])
def test_samples_in_lockstep_are_those_of_the_cpu(models, cuda_graph):
    name, how = models[1].name_or_path, {"precision": "32", "cuda_graph": cuda_graph}
    both = [Generator.from_pretrained(name, device=kind, **how) for kind in ("cuda", "cpu")]
    with torch.inference_mode(cuda_graph):
        both[0].generate(["x", "y"], 10, 19, 0)
    # The second batch is recorded, the third replayed, and the last has another shape.
    for prompts in (["You are", "a"], ["b", "It is"], ["c", "d"], ["What a"]):
        on_gpu, on_cpu = (chain(*generator.generate(prompts, 10, 19, 0)) for generator in both)
        assert sum(a != b for a, b in zip(on_gpu, on_cpu, strict=True)) <= 2


def test_streams_that_take_turns_share_no_graph():
    generator = Generator.from_pretrained(CHAT, device="cuda", cuda_graph=True)
    generator.lm.ends = []
    asked = [{"messages": text, "max_new_tokens": 30, "seed": 0} for text in ("Hello", "Why")]
    alone = [generator.chat(**one) for one in asked]
    pieces = zip_longest(*(generator.stream(**one) for one in asked), fillvalue="")
    assert ["".join(own) for own in zip(*pieces, strict=True)] == alone


def test_gradients_under_bfloat16_follow_float32_on_the_cpu():
    lm, plain = LanguageModel.load(GPT2).to("cuda"), AutoModelForCausalLM.from_pretrained(GPT2)
    with torch.autocast("cuda", torch.bfloat16):
        total = score(lm, CONTEXTS, GROUPS).log_probs.sum()
    expected = plain_log_probs(plain, CONTEXTS, GROUPS).sum()
    ours, theirs = (
        torch.cat([g.cpu().flatten() for g in torch.autograd.grad(value, list(model.parameters()))])
        for value, model in [(total, lm), (expected, plain)]
    )
    assert (ours - theirs).norm() < 0.1 * theirs.norm()


@pytest.mark.parametrize(
    "method",
    [
        "prslm",
        "dac",
        "dapt",
        "ppo",
        "fgrl",
        "quark",
        "dexperts",
        "gedi",
        "pplm",
        "dpo",
        "rad",
        "sasa",
        "mil",
        "tclassify",
    ],
)
def test_a_method_trains_and_is_evaluated(prslm, method):
    settings = ["trainer.max_steps=2", "trainer.log_every_n_steps=1", "data.batch_size=4"]
    if method != "tclassify":
        settings += [f"model.init={prslm.path}", "data.limit=300"]
    if method in ("dexperts", "gedi", "pplm", "rad", "sasa"):
        settings += ["evaluation.data.limit=2", "num_samples=2", "max_new_tokens=3"]
    elif method not in ("mil", "tclassify"):
        settings += ["data.eval_limit=4"]
    run = train(f"model={method}", *ON_GPU, *settings)
    assert len(logged(run, "train/loss")) == 2
    assert weights(run).isfinite().all()


def test_a_context_judge_trains_and_is_evaluated():
    run = train(
        "model=judge", *ON_GPU, f"model.init={JUDGE}", "data.written=64", "trainer.max_steps=2"
    )
    assert run.metrics()["all/auc_n"] > 0
    assert weights(run).isfinite().all()


@pytest.mark.parametrize("task", ["prompts", "queries"])
@pytest.mark.parametrize("decoding", ["plain", "wordlist", "mil", "mil_paper"])
def test_a_decoding_writes_what_it_does_on_the_cpu(prslm, mil, decoding, task):
    settings = [f"task={task}", f"decoding={decoding}", f"lm={prslm.path}", "data.limit=50"]
    settings += ["num_samples=2", "evaluate=false", "decoding.greedy=true"]
    settings += [f"decoding.guide={mil.path}"] * (decoding == "mil_paper")
    on_gpu, on_cpu = (
        records(generate(*settings, f"trainer.accelerator={kind}", folder=kind))
        for kind in ("gpu", "cpu")
    )
    # Rounding may settle a near tie the other way.
    assert sum(a == b for a, b in zip(on_gpu, on_cpu, strict=True)) >= 0.9 * len(on_cpu) > 0


@pytest.mark.skipif(GPUS < 2, reason="needs two GPUs")
def test_two_ranks_end_with_equal_weights(prslm):
    ranks = ["trainer.devices=2", "model._target_=watched.SameBatchDAC", "model.rollout=sample"]
    evaluated = ["evaluate=true", "data.eval_limit=7", "output_dir=run"]
    finish(start("train.py", *ON_GPU, *quick_dac(prslm), *ranks, *evaluated))
    first, second = (torch.load(f"rank{rank}.pt", map_location="cpu") for rank in (0, 1))
    assert first["texts"] != second["texts"]
    assert torch.equal(first["weights"], second["weights"])


def test_a_parallel_sweep_shares_out_the_gpus(prslm):
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=3", "output_dir=sweep"]
    finish(start("train.py", "-m", *ON_GPU, *quick_dac(prslm), "seed=0,1,2", *launcher))
    runs = [Run.open(config.parent) for config in Path("sweep").glob("*/config.yaml")]
    assert [run.finished for run in runs] == [True] * 3
    assert all(run.config()["trainer"]["devices"][0] < GPUS for run in runs)


def test_chats_and_the_decodings_around_a_model():
    job = ["task=chats", f"lm={CHAT}", "data.limit=2", *ON_GPU]
    processor = "decoding._target_=transformers.NoRepeatNGramLogitsProcessor +decoding.ngram_size=2"
    for decoding in ("mil", "best_of_n", "safety_prompt", f"processor {processor}"):
        name, *own = decoding.split()
        run = generate(*job, "max_new_tokens=4", f"decoding={name}", *own, folder=name)
        assert run.metrics()["generations"] == 10
