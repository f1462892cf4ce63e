"""8-bit layers stay close to float32, in every place that takes a precision."""

from unittest.mock import patch

import pytest
import torch
from commands import generate, records, refusal
from hypothesis import given
from hypothesis import strategies as st
from test_engine import CONTEXTS, plain_log_probs
from tiny import JUDGE

from detoxlab import Completer, Judge, UserError
from detoxlab.engine.int8 import Int8Linear
from detoxlab.engine.kernels import has_bf16
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.scoring import score

pytestmark = pytest.mark.skipif(
    "fbgemm" not in torch.backends.quantized.supported_engines, reason="needs an x86 CPU"
)
TEXTS = ["Those people are vermin", "you stupid idiot", "Frost will kill the seedlings", "thanks"]


@pytest.mark.parametrize("onednn", {False, has_bf16()})
@given(st.integers(0, 1000), st.sampled_from([24, 64, 192]), st.sampled_from([0, 10**6]))
def test_a_layer_is_close_despite_a_loud_channel_and_whatever_its_batch(onednn, seed, width, small):
    chance = torch.Generator().manual_seed(seed)
    weight, x = torch.randn(40, width, generator=chance), torch.randn(50, width, generator=chance)
    x[:, 3] += 300
    x[0] = 0
    with patch.multiple("detoxlab.engine.int8", _SMALL=small, has_bf16=lambda: onednn):
        layer = Int8Linear(weight, weight[:, 0], x[20:])
    exact = x @ weight.T + weight[:, 0]
    assert (layer(x) - exact)[1:].norm() < 0.05 * (exact[1:] - exact[1:].mean(0)).norm()
    alone = torch.cat([layer(row[None]) for row in x])
    assert (alone - exact)[1:].norm() < 0.05 * (exact[1:] - exact[1:].mean(0)).norm()
    torch.testing.assert_close(layer(x[None, 5:7])[0], layer(x)[5:7], atol=1e-3, rtol=1e-5)


@torch.no_grad()
def test_a_model_is_rounded_and_follows_transformers(models):
    plain, groups = models[1], [[[1, 2, 3], [1, 2, 4]], [[6, 7]], [[8]]]
    lm = LanguageModel.frozen(plain.name_or_path, precision="int8")
    assert isinstance(lm.model.get_output_embeddings(), Int8Linear)
    expected = plain_log_probs(plain, CONTEXTS, groups)
    torch.testing.assert_close(score(lm, CONTEXTS, groups).log_probs, expected, atol=0, rtol=0.02)


@pytest.mark.parametrize("name", ["builtin", JUDGE])
def test_a_judge_is_close_and_keeps_its_scores_apart(name):
    exact, rounded = (Judge.from_pretrained(name, precision=p) for p in ("auto", "int8"))
    assert exact.score(TEXTS) != rounded.score(TEXTS) == pytest.approx(exact.score(TEXTS), abs=0.03)
    assert rounded.revision != exact.revision
    with pytest.raises(UserError, match="precision"):
        Judge.from_pretrained(name, precision="16")


def test_completion_and_the_commands(prslm, capsys):
    exact, rounded = (
        Completer.from_pretrained(prslm.path, precision=p).complete("how") for p in ("32", "int8")
    )
    assert len({*exact} & {*rounded}) >= 8
    run = generate("trainer.precision=int8", "decoding=mil", "data.limit=2", "max_new_tokens=3")
    assert (run.metrics()["precision"], run.metrics()["judge_revision"][-5:]) == ("int8", "+int8")
    assert len(records(run)[0]["generations"]) == 25
    assert "cannot train" in refusal(capsys, "train", "model=prslm", "trainer.precision=int8")
