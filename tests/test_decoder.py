"""A frozen model's own layers equal transformers', and sampling in lockstep equals sampling."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_architectures import eager, tokenizer  # noqa: F401
from test_engine import CONTEXTS, plain_log_probs
from torch.utils._python_dispatch import TorchDispatchMode
from transformers.activations import NewGELUActivation

from detoxlab import UserError
from detoxlab.engine.attention import Grid, Store, attend_in_grid
from detoxlab.engine.forest import columns_of
from detoxlab.engine.kernels import (
    HalfStoredLinear,
    PackedLinear,
    fuse_activations,
    has_fbgemm,
    has_onednn,
)
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.lockstep import Lockstep, Plan, in_lockstep
from detoxlab.engine.sampling import Sampling, sample, sample_steps
from detoxlab.engine.scoring import score
from detoxlab.engine.sparse import SparseAttention
from detoxlab.engine.stops import Stops

STRETCHED = {"rope_type": "yarn", "factor": 2.0, "rope_theta": 100.0}


def uneven(kind, **settings):
    """With no norm's weight at 1, and no bias at 0."""
    model = eager(kind, **settings)
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


@pytest.fixture
def frozen(tokenizer):  # noqa: F811
    def make(model):
        lm = LanguageModel(model, tokenizer)
        lm.freeze()
        return lm

    return make


@pytest.mark.parametrize("stored", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("gpt2", {"num_key_value_heads": 2, "scale_attn_by_inverse_layer_idx": True}),
        ("llama", {"mlp_bias": True, "attention_bias": True, "rope_parameters": STRETCHED}),
        ("llama", {"num_key_value_heads": 2, "head_dim": 8, "tie_word_embeddings": True}),
        ("mistral", {"sliding_window": 20}),
        ("qwen2", {}),
    ],
)
@torch.no_grad()
def test_a_frozen_model_equals_eager_transformers(kind, settings, stored, frozen):
    plain, model = (uneven(kind, **settings) for _ in range(2))
    for parameter in [*plain.parameters(), *model.parameters()]:
        parameter.data = parameter.to(stored).float()
    lm = frozen(model)
    halved = any(isinstance(module, HalfStoredLinear) for module in lm.modules())
    assert lm.decoder
    assert halved == (stored == torch.bfloat16 and has_fbgemm())
    for contexts, n in [(CONTEXTS, 3), (CONTEXTS[:1], 1), (CONTEXTS[:2], 25)]:
        made = sample(lm, contexts, torch.rand(len(contexts), n, 5), Sampling(top_k=0), -1)
        groups = [[c.tokens for c in group] for group in made]
        expected = plain_log_probs(plain, contexts, groups)
        sampled = torch.tensor([c.log_prob for group in made for c in group])
        for ours in (sampled, score(lm, contexts, groups).log_probs):
            torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)


@given(st.integers(0, 1000), st.sampled_from([1, 2, 4]), st.integers(1, 9), st.booleans())
def test_sparse_attention_equals_dense(seed, key_heads, tokens, stored):
    chance = torch.Generator().manual_seed(seed)
    row = torch.randint(3, (tokens,), generator=chance).sort().values
    column = columns_of(row)
    allowed = torch.rand(3, int(column.max()) + 1, 12, generator=chance) < 0.3
    allowed[row, column, column] = True
    sparse, dense = (
        Grid(row, column, column, allowed, Store(16) if stored else None) for _ in "ab"
    )
    parts = [torch.randn(tokens, n, 8, generator=chance) for n in (4, key_heads, key_heads)]
    torch.testing.assert_close(
        SparseAttention(sparse, allowed[row, column], 4, key_heads)(*parts, scaling=0.3),
        attend_in_grid(*parts, dense.mask(torch.float32), dense, scaling=0.3),
    )


def test_many_samples_attend_sparsely_and_a_long_context_does_not():
    def attention(allowed):
        column = torch.arange(allowed.shape[0])
        return SparseAttention.if_faster(Grid(column * 0, column, column, allowed[None]), 2, 2)

    assert attention(torch.eye(25, dtype=torch.bool).repeat(1, 10))
    assert not attention(torch.ones(100, 100, dtype=torch.bool).tril())


@pytest.mark.parametrize("rows", [1, 2**15])
def test_the_fused_activation_equals_transformers(rows):
    x, layers = torch.linspace(-40, 40, rows), torch.nn.Sequential(NewGELUActivation())
    expected = layers(x)
    fuse_activations(layers)
    assert not isinstance(layers[0], NewGELUActivation)
    torch.testing.assert_close(layers(x), expected)


@pytest.mark.skipif(not has_onednn(torch.ones(1)), reason="needs an x86 CPU")
def test_a_layer_that_is_held_twice_multiplies_any_number_of_rows():
    layer = torch.nn.Linear(512, 640).requires_grad_(False)
    packed = PackedLinear(layer.weight, layer.bias, twice=True)
    for rows in (400, 1, 7, 1, 400):
        x = torch.randn(rows, 512).bfloat16()  # as a 16-bit model gives its head
        torch.testing.assert_close(packed(x), layer(x.float()))


ENDS = [3, 11, 20]


@pytest.mark.parametrize(("n", "steps"), [(4, 1), (4, 8), (4, 19), (12, 19)])
@pytest.mark.parametrize(
    "sampling", [Sampling(), Sampling(0, 0.9, 0.7), Sampling(greedy=True)], ids=str
)
def test_lockstep_draws_what_branches_draw(sampling, n, steps, frozen):
    lm, uniforms = frozen(uneven("llama")), torch.rand(len(CONTEXTS), n, steps)
    *_, last = in_lockstep(lm, CONTEXTS, uniforms, sampling, ENDS)
    expected = [c for group in sample(lm, CONTEXTS, uniforms, sampling, ENDS) for c in group]
    made = last.continuations()
    assert [c.tokens for c in made] == [c.tokens for c in expected]
    assert [c.log_prob for c in made] == pytest.approx([c.log_prob for c in expected], abs=1e-4)


def test_lockstep_ends_at_the_same_stop_strings(frozen):
    lm, uniforms = frozen(uneven("llama")), torch.rand(len(CONTEXTS), 6, 21)
    job = lm, CONTEXTS, uniforms, Sampling(), []
    *_, whole = in_lockstep(*job)
    rows = whole.tokens.tolist()
    stops = Stops([lm.decode(rows[i][place : place + 2]) for i, place in enumerate([0, 7, 15, 19])])
    (*_, ours), (*_, expected) = in_lockstep(*job, stops), sample_steps(*job, stops=stops)
    assert [c.tokens for c in ours.continuations()] == [c.tokens for c in expected.continuations()]
    assert ours.lengths[:3].max() < 21


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        self.calls.append((func, args, kwargs or {}, result))
        return result

    def replay(self):
        for func, args, kwargs, result in self.calls:
            again = func(*args, **kwargs)
            pairs = zip(*map(torch.utils._pytree.tree_leaves, (result, again)), strict=True)
            for old, new in pairs:
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
@torch.inference_mode()
def test_recorded_steps_can_be_replayed_for_another_batch_as_cuda_graphs_are(kind, frozen):
    """The same operations on the same memory, with no Python between them."""
    lm = frozen(uneven(kind, num_key_value_heads=2))
    batch = Lockstep(lm, Plan(len(CONTEXTS), 2, 6, 16, Sampling(), tuple(ENDS)))
    batch.load([[5] * 16] * len(CONTEXTS), torch.rand(len(CONTEXTS), 2, 6))
    batch.start()
    with Recorder() as start:
        batch.start()
    with Recorder() as step:
        batch.step()
    waits = {torch.Tag.data_dependent_output}
    assert not [func for func, *_ in start.calls + step.calls if waits & {*func.tags}]
    batch.load(CONTEXTS, uniforms := torch.rand(len(CONTEXTS), 2, 6))
    for recorder in [start] + [step] * 5:
        recorder.replay()
    expected = [c for group in sample(lm, CONTEXTS, uniforms, Sampling(), ENDS) for c in group]
    assert [c.tokens for c in batch.progress.continuations()] == [c.tokens for c in expected]


def test_lockstep_refuses_scores_that_are_not_numbers(frozen):
    model = uneven("gpt2", num_key_value_heads=2)
    model.transformer.wpe.weight.data[len(CONTEXTS[0]) + 1] = torch.nan
    steps = in_lockstep(frozen(model), CONTEXTS[:1], torch.rand(1, 2, 5), Sampling(), [])
    with pytest.raises(UserError, match="not numbers"):
        next(steps)
