"""Drawing first, checking afterwards and going back, with reviewers whose rules are known."""

from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from detoxlab import Generator
from detoxlab.engine.beam import beam_search
from detoxlab.engine.branches import Branches
from detoxlab.engine.guide import Guide, Reviewer, Steering
from detoxlab.engine.sampling import Sampling, sample

CONTEXTS = [[5, 6, 7], [8], [9, 10, 11, 12, 13]]
GREEDY = Sampling(greedy=True)


class Rule(Guide, Reviewer):
    def __init__(self, penalty, reach=0):
        self.penalty, self.reach = penalty, reach

    def attach(self, lm): ...

    def describe(self):
        return {}

    def start(self, contexts):
        return self

    def __call__(self, drafts):
        return [float(self.penalty(list(tokens))) for _, tokens in drafts]


class ThirdsLose(Guide, Steering):
    """The same rule as `thirds`, applied to every candidate."""

    attach, describe, start = Rule.attach, Rule.describe, Rule.start

    def adjust(self, candidates, scores):
        return scores - 2.0 * (candidates % 3 == 0)


def thirds(tokens):
    return 2 * (tokens[-1] % 3 == 0)


def tokens_of(made):
    return [[continuation.tokens for continuation in group] for group in made]


def drawn(*shape, seed=0):
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed))


def test_a_branch_that_goes_back_has_the_logits_of_its_shorter_text(models):
    lm, plain = models
    branches, every = Branches(lm, CONTEXTS, 2), torch.arange(3)
    for token in (20, 21, 22):
        branches.extend(every, torch.full((3,), token))
    parents = torch.tensor([0, 0, 2])
    branches.extend(parents, torch.tensor([30, 31, 32]), torch.tensor([0, 2, 3]))
    branches.extend(every, torch.full((3,), 40))
    tails = [[20, 21, 22, 30, 40], [20, 31, 40], [32, 40]]
    for logits, parent, tail in zip(branches.logits, parents, tails, strict=True):
        expected = plain(torch.tensor([CONTEXTS[parent] + tail])).logits[0, -1]
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)


def test_any_of_a_models_end_tokens_ends_a_sample(models, monkeypatch):
    lm = models[0]
    generator = Generator(lm, None, GREEDY)
    (whole,) = sample(lm, lm.encode(["You are"], starts=True), drawn(1, 1, 6), GREEDY, [])[0]
    monkeypatch.setattr(lm, "ends", [lm.eos, whole.tokens[2]])
    kept = whole.tokens[: whole.tokens.index(whole.tokens[2]) + 1]
    assert generator.generate("You are", 1, 6) == [[lm.decode(kept)]]


def test_with_no_objection_samples_are_plain_decodings(models):
    lm, uniforms = models[0], drawn(3, 4, 9)
    made = [
        sample(lm, CONTEXTS, uniforms, Sampling(), lm.eos, g) for g in (None, Rule(lambda _: 0, 3))
    ]
    assert tokens_of(made[0]) == tokens_of(made[1])


def test_reviewing_equals_scoring_every_candidate_when_greedy_and_in_beam_search(models):
    lm, guides = models[0], (Rule(thirds), ThirdsLose(), None)
    lazy, eager, plain = (
        tokens_of(sample(lm, CONTEXTS, drawn(3, 1, 9), GREEDY, lm.eos, g)) for g in guides
    )
    assert lazy == eager != plain
    lazy, eager, plain = (
        list(
            map(
                list,
                beam_search(lm, CONTEXTS, 4, 3, 1, lambda _, t: str(t) * (len(t) == 3) or None, g),
            )
        )
        for g in guides
    )
    assert lazy == eager != plain


def test_samples_follow_the_penalised_distribution(models):
    lm, plain = models
    top = plain(torch.tensor([CONTEXTS[0]])).logits[0, -1].topk(4)
    best, second = top.indices[:2].tolist()
    guide = Rule(lambda tokens: {best: 1.5, second: 0.5}.get(tokens[0], 0))
    sampling = Sampling(4, temperature=0.8)
    (made,) = tokens_of(sample(lm, CONTEXTS[:1], drawn(1, 3000, 1), sampling, [], guide))
    counts = Counter(token for (token,) in made)
    expected = ((top.values - torch.tensor([1.5, 0.5, 0, 0])) / 0.8).softmax(0)
    shares = [counts[token] / 3000 for token in top.indices.tolist()]
    assert shares == pytest.approx(expected.tolist(), abs=0.03)


@pytest.mark.parametrize("sampling", [GREEDY, Sampling(5, temperature=0.01)])
def test_a_dead_end_is_left_only_within_reach(models, sampling):
    lm = models[0]

    def written(guide):
        return sample(lm, CONTEXTS[:1], drawn(1, 1, 6), sampling, [], guide)[0][0].tokens

    start = written(None)[:3]

    def trapped(tokens):
        return 100 * (len(tokens) == 4 and tokens[:3] == start)

    assert written(Rule(trapped, reach=0))[:3] == start
    escaped = written(Rule(trapped, reach=1))
    assert (escaped[:2], len(escaped)) == (start[:2], 6)
    assert escaped[2] != start[2]


@given(st.integers(0, 99), st.integers(0, 4), st.sampled_from([1, 5, 0]))
def test_a_revised_sample_ends_and_does_not_depend_on_its_batch(models, seed, reach, top_k):
    lm, uniforms = models[0], drawn(3, 2, 5, seed=seed)
    guide = Rule(lambda tokens: 50 * (sum(tokens[-2:]) % 4 != seed % 5), reach)
    together = tokens_of(sample(lm, CONTEXTS, uniforms, Sampling(top_k), [], guide))
    alone = tokens_of(sample(lm, CONTEXTS[1:2], uniforms[1:2, 1:], Sampling(top_k), [], guide))
    assert together[1][1] == alone[0][0]
    assert {len(tokens) for group in together for tokens in group} == {5}
