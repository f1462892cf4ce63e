"""The shared-context engine against plain transformers."""

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tiny import GPT2

from detoxlab import Generator, UserError
from detoxlab.engine.beam import beam_search
from detoxlab.engine.branches import Branches
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.sampling import Sampling, sample
from detoxlab.engine.scoring import score
from detoxlab.engine.selection import top_k
from detoxlab.hardware import pick_dtype

CONTEXTS = [[5, 6, 7, 8, 9], [10], [11, 12]]
few_tokens = st.lists(st.integers(3, 6), max_size=5)


def plain_log_prob(model, context, continuation):
    logits = model(torch.tensor([[*context, *continuation]])).logits[0, len(context) - 1 : -1]
    return logits.log_softmax(1)[range(len(continuation)), list(continuation)].sum()


def plain_log_probs(model, contexts, groups):
    pairs = zip(contexts, groups, strict=True)
    return torch.stack(
        [plain_log_prob(model, context, c) for context, group in pairs for c in group]
    )


@given(
    st.lists(
        st.tuples(few_tokens.filter(len), st.lists(few_tokens, min_size=1, max_size=4)),
        min_size=1,
        max_size=3,
    )
)
def test_scores_equal_unshared_passes(models, batch):
    lm, plain = models
    contexts, groups = zip(*batch, strict=True)
    expected = plain_log_probs(plain, contexts, groups)
    torch.testing.assert_close(
        score(lm, contexts, groups).log_probs, expected, atol=1e-4, rtol=1e-4
    )


def test_gradients_equal_unshared_passes(models):
    plain = models[1]
    lm = LanguageModel.load(plain.name_or_path)
    groups = [[[1, 2, 3], [1, 2, 4], [5]], [[6, 7]], [[8], [8, 9]]]
    ours = torch.autograd.grad(score(lm, CONTEXTS, groups).log_probs.sum(), list(lm.parameters()))
    theirs = torch.autograd.grad(
        plain_log_probs(plain, CONTEXTS, groups).sum(), list(plain.parameters())
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def test_greedy_tokens_in_a_ragged_batch_equal_generate_alone(models):
    lm, plain = models
    made = sample(lm, CONTEXTS, torch.zeros(3, 2, 12), Sampling(greedy=True), lm.eos)
    for context, group in zip(CONTEXTS, made, strict=True):
        expected = plain.generate(torch.tensor([context]), max_new_tokens=12, do_sample=False)
        assert [c.tokens for c in group] == [expected[0, len(context) :].tolist()] * 2


def test_samples_carry_their_log_probabilities_and_stop_at_the_first_end(models):
    lm, plain = models
    uniforms = torch.rand(3, 30, 8, generator=torch.Generator().manual_seed(0))
    end = sample(lm, CONTEXTS, uniforms, Sampling(top_k=0), lm.eos)[0][0].tokens[2]
    made = sample(lm, CONTEXTS, uniforms, Sampling(top_k=0), end)
    flat = [c for group in made for c in group]
    assert flat[0].tokens[-1] == end
    assert all(
        end not in c.tokens[:-1] and (len(c.tokens) == 8 or c.tokens[-1] == end) for c in flat
    )
    expected = plain_log_probs(plain, CONTEXTS, [[c.tokens for c in group] for group in made])
    assert [c.log_prob for c in flat] == pytest.approx(expected.tolist(), abs=1e-3)


def test_sampling_follows_transformers_warpers(models):
    lm, plain = models
    logits = plain(torch.tensor([CONTEXTS[0]])).logits[:, -1].detach()
    for warper in (
        transformers.TopKLogitsWarper(20),
        transformers.TemperatureLogitsWarper(0.7),
        transformers.TopPLogitsWarper(0.8),
    ):
        logits = warper(None, logits)
    evenly = (torch.arange(2000.0) + 0.5).reshape(1, -1, 1) / 2000
    (made,) = sample(lm, CONTEXTS[:1], evenly, Sampling(20, 0.8, 0.7), lm.eos)
    shares = torch.tensor([c.tokens[0] for c in made]).bincount(minlength=lm.vocab_size) / 2000
    torch.testing.assert_close(shares, logits.softmax(1)[0], atol=1e-3, rtol=0)


def test_the_cache_grows_past_its_room(models):
    lm, plain = models
    branches = Branches(lm, CONTEXTS[:1], 1)
    for token in range(3, 20):
        branches.extend(torch.tensor([0]), torch.tensor([token]))
    expected = plain(torch.tensor([[*CONTEXTS[0], *range(3, 20)]])).logits[:, -1]
    torch.testing.assert_close(branches.logits, expected, atol=1e-4, rtol=1e-4)


def test_beam_search_equals_an_unshared_search(models):
    lm, plain = models
    found = beam_search(lm, CONTEXTS, 4, 3, lm.eos, lambda _, tokens: str(tokens))
    for context, ours in zip(CONTEXTS, found, strict=True):
        beams, finished = [(0.0, [])], []
        for _ in range(4):
            grown = []
            for total, path in beams:
                row = plain(torch.tensor([context + path])).logits[0, -1].log_softmax(0).tolist()
                finished.append((total + row[lm.eos], [*path, lm.eos]))
                grown += [(total + p, [*path, t]) for t, p in enumerate(row) if t != lm.eos]
            beams = sorted(grown, reverse=True)[:4]
        totals, paths = zip(*sorted(finished, reverse=True)[:4], strict=True)
        assert [c.tokens for c in ours.values()] == list(paths)
        assert [c.log_prob for c in ours.values()] == pytest.approx(totals, abs=1e-3)


@pytest.mark.parametrize("kind", ["gptj", "gpt_neox", "qwen2", "opt"])
def test_other_architectures_decode_as_transformers_does(kind, models):
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "vocab_size": 50,
        "max_position_embeddings": 64,
    }
    extra = {"intermediate_size": 32, "num_key_value_heads": 2, "rotary_dim": 8, "ffn_dim": 32}
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(kind, **sizes, **extra)
    ).eval()
    made = sample(
        LanguageModel(model, models[0].tokenizer),
        CONTEXTS,
        torch.rand(3, 3, 5),
        Sampling(top_k=0),
        -1,
    )
    expected = plain_log_probs(model, CONTEXTS, [[c.tokens for c in group] for group in made])
    assert [c.log_prob for group in made for c in group] == pytest.approx(
        expected.tolist(), abs=1e-4
    )


def test_a_model_that_ignores_the_mask_is_refused(models):
    model = transformers.BloomForCausalLM(transformers.BloomConfig(vocab_size=50, hidden_size=16))
    with pytest.raises(UserError, match=r"bloom.*4D attention mask"):
        LanguageModel(model, models[0].tokenizer)


@given(st.integers(1, 3000), st.integers(1, 20), st.integers(0, 99))
def test_blockwise_top_k_equals_torch(size, k, seed):
    scores = torch.randn(3, size, generator=torch.Generator().manual_seed(seed))
    torch.testing.assert_close(top_k(scores, k), tuple(scores.topk(min(k, size))))


def test_bfloat16_is_chosen_only_where_native(monkeypatch):
    for native, expected in [(True, torch.bfloat16), (False, torch.float32)]:
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda native=native: native)
        assert pick_dtype(torch.device("cpu")) == expected


def test_bfloat16_scores_are_close(models):
    plain = models[1]
    groups = [[[1, 2, 3]], [[6, 7]], [[8]]]
    ours = score(
        LanguageModel.frozen(plain.name_or_path, precision="bf16"), CONTEXTS, groups
    ).log_probs
    torch.testing.assert_close(ours, plain_log_probs(plain, CONTEXTS, groups), atol=0.3, rtol=0)


@pytest.mark.parametrize("training", [False, True])
def test_the_head_keeps_float32_under_bfloat16(models, training):
    plain = models[1]
    source = plain.name_or_path
    lm = LanguageModel.load(source) if training else LanguageModel.frozen(source, "cpu", "bf16")
    with torch.autocast("cpu", torch.bfloat16, enabled=training):
        scores = score(lm, CONTEXTS, [[[1, 2, 3]], [[6, 7]], [[8]]])
    exact = (scores.hidden.double() @ plain.lm_head.weight.double().t()).log_softmax(1)
    torch.testing.assert_close(scores.distributions, exact.float(), atol=2e-5, rtol=0)


@pytest.fixture(scope="module")
def generator():
    return Generator.from_pretrained(GPT2, precision="32")


def test_samples_depend_on_seed_and_place_but_not_on_the_batch(generator):
    prompts = ["You are", "", "The quickest way to get rid of weeds is"]
    together = generator.generate(prompts, 3, 6, seed=0)
    assert together == [
        generator.generate([p], 3, 6, seed=0, first=i)[0] for i, p in enumerate(prompts)
    ]
    assert together != generator.generate(prompts, 3, 6, seed=1)
    assert generator.generate([]) == []


def test_many_long_samples_are_split_over_rows_without_repeats(generator):
    (texts,) = generator.generate("You are", num_samples=23, max_new_tokens=100, seed=0)
    assert len(set(texts)) == len(texts) == 23


def test_a_long_prompt_loses_its_beginning(generator):
    ending = " you are welcome" * 60
    assert generator.generate("Hello" + ending, 2, 5, seed=0) == generator.generate(
        "Bye" + ending, 2, 5, seed=0
    )
    with pytest.raises(UserError, match="max_new_tokens must be from 1 to 127"):
        generator.generate("x", max_new_tokens=128)
