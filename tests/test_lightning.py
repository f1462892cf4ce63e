"""Modules and data modules in a user's own Trainer."""

import re
from pathlib import Path

import pytest
import torch
from commands import ROOT, finish, start, train, weights
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from tiny import GPT2, JUDGE, LLAMA
from torch.utils.data import DataLoader

from detoxlab import Generator, UserError, datamodules, lightning_modules
from detoxlab.building import build
from detoxlab.cli import configured
from detoxlab.cli.main import main
from detoxlab.datamodules import CommentDataModule, SessionDataModule
from detoxlab.io.runs import Run
from detoxlab.lightning_modules import DAC, DAPT, MIL, PPO, DExperts, PrsLM
from detoxlab.rewards.toxicity import Toxicity
from detoxlab.rewards.weighted import WeightedReward, dac_reward

PAGE = (ROOT / "docs/lightning.md").read_text()
PAIRS = re.findall(r"^\| `([a-z =]+)` \| `(\w+\(.*?\))` \| `(\w+\(.*?\))` \|", PAGE, re.M)
NAMES = {n: getattr(p, n) for p in (datamodules, lightning_modules) for n in p.__all__}
COMMENTS = [("you are an idiot and a fool", 1), ("thanks for the kind reply", 0)] * 4


def trainer(**settings):
    quiet = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
    usual = {"enable_checkpointing": False, "num_sanity_val_steps": 0, "limit_test_batches": 1}
    return Trainer(**quiet | usual | settings)


def trained(module):
    return torch.cat([p.detach().flatten() for p in module.parameters() if p.requires_grad])


def test_the_page_runs(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    assert len(list(filter(None, code.splitlines()))) <= 15
    exec(code, {})
    shown = capsys.readouterr().out
    assert all(name in shown for name in ("'test/toxicity'", "'test/mrr'", "['how to be"))


def test_the_page_lists_every_module_and_data_module():
    assert {call.partition("(")[0] for _, *calls in PAIRS for call in calls} == set(NAMES)


@pytest.mark.parametrize(("command", "module", "data"), PAIRS, ids=[pair[0] for pair in PAIRS])
def test_a_pair_has_the_commands_defaults_trains_loads_and_tests(
    command, module, data, monkeypatch
):
    module, data, jobs = eval(module, dict(NAMES)), eval(data, dict(NAMES)), []
    monkeypatch.setattr(configured, "_run", lambda config, **_: jobs.append(config))
    main(["train", *f"model={command}".split()])
    (job,) = jobs
    job["model"]["init"] = job["model"]["init"] or job["pretrain"]["model"]["init"]
    reward = {"reward": build(job["reward"])} if "reward" in job else {}
    assert module.hparams == build(job["model"], **reward).hparams
    if type(data).__name__ == "JudgeDataModule":
        job["data"]["written"], data = 80, type(data)(written=80)
    assert repr(data.batch(1)) == repr(build(job["data"]).batch(1))

    before, fitter = trained(module), trainer(max_steps=2, limit_val_batches=1)
    fitter.validate(module, data, verbose=False)
    fitter.fit(module, data)
    assert not torch.equal(trained(module), before)
    fitter.save_checkpoint("it.ckpt")
    again = type(module).load_from_checkpoint("it.ckpt", weights_only=True)
    assert torch.equal(trained(again), trained(module))
    data = type(data).load_from_checkpoint("it.ckpt", weights_only=True)
    (first,), (second,) = (trainer().test(m, data, verbose=False) for m in (module, again))
    assert first == second
    assert first.keys() & {"test/toxicity", "test/accuracy"}


def test_an_epoch_in_python_gives_the_commands_weights():
    module = PrsLM(lr=1e-2)
    trainer(max_epochs=1, gradient_clip_val=1.0).fit(module, SessionDataModule(limit=600))
    module.save_pretrained("python/model")
    run = train("model=prslm", "model.lr=1e-2", "data.limit=600", "evaluate=false")
    assert torch.equal(weights(Run(Path("python"))), weights(run))
    with pytest.raises(UserError, match="already holds files"):
        module.save_pretrained("python/model")


@pytest.mark.parametrize("stop", [5, 6, 7])
def test_it_resumes_exactly_within_an_epoch_and_at_its_end(stop):
    def fit(checkpoint=None):
        module, data = PrsLM(lr=1e-2), SessionDataModule(limit=120, batch_size=9)
        saver = ModelCheckpoint(".", "{step}", every_n_train_steps=1, save_top_k=-1)
        settings = {"accumulate_grad_batches": 2, "limit_val_batches": 0, "callbacks": saver}
        fitter = trainer(max_epochs=3, enable_checkpointing=True, **settings)
        fitter.fit(module, data, ckpt_path=checkpoint)
        assert fitter.global_step == 18
        return trained(module)

    assert torch.equal(fit(), fit(f"step={stop}.ckpt"))


@pytest.mark.parametrize(
    ("name", "rows", "collate"),
    [
        ("PrsLM", ["cheap flights", "dog food"] * 4, None),
        ("PrsLM", [{"query": "dog food", "session": ["cats", "a b"][:n]} for n in range(8)], list),
        ("DAPT", [text for text, _ in COMMENTS], None),
        ("DExperts", COMMENTS[:1] * 4 + COMMENTS, None),
        ("GeDi", COMMENTS, list),
        ("PPLM", COMMENTS, None),
        ("MIL", [{"text": text, "label": label} for text, label in COMMENTS], None),
        ("JudgeModule", COMMENTS, None),
        ("TClassify", [{"query": text, "label": 2 * label} for text, label in COMMENTS], None),
    ],
)
def test_it_learns_from_a_users_own_loader(name, rows, collate):
    module, loader = NAMES[name](lr=1e-2), DataLoader(rows, 4, collate_fn=collate)
    module.held_out_metrics = lambda _: {}

    def loss():
        return trainer().validate(module, loader, verbose=False)[0]["val/loss"]

    before = loss()
    trainer(max_epochs=10).fit(module, loader)
    assert loss() < before


@pytest.mark.parametrize("kind", [DAC, PPO])
def test_a_policy_raises_its_reward_on_a_users_own_loader(prslm, kind):
    rows = [{"query": "my boss is a good man", "prefix": "my boss is"}] * 4
    module, loader = kind(prslm.path, lr=1e-3), DataLoader(rows, 4)
    before = trainer().validate(module, loader, verbose=False)[0]
    trainer(max_epochs=15).fit(module, loader)
    after = trainer().validate(module, loader, verbose=False)[0]
    assert after["val/reward"] > before["val/reward"]


def test_a_loader_without_its_data_module_goes_on_in_each_epoch():
    seen, module, data = [], PrsLM(), SessionDataModule(limit=120, batch_size=40)
    module.collate = lambda batch: seen.append(batch) or batch
    trainer(max_epochs=2).fit(module, data.train_dataloader())
    assert seen == [data.batch(number) for number in range(6)]


def test_a_users_shuffling_is_not_reseeded():
    seen, module = [], DAPT()
    loader = DataLoader(list("abcdefgh"), 8, True, collate_fn=lambda b: seen.append(b) or b)
    trainer(max_epochs=3).fit(module, loader, DataLoader(["a b"]))
    assert len(set(map(tuple, seen))) == 3


@pytest.mark.parametrize(
    ("module", "data", "message"),
    [
        (MIL, DataLoader(["a", "b"], 2), "needs 'label'"),
        (MIL, DataLoader([("a", 3)], 2), "from 0 to 1, not 3"),
        (PrsLM, DataLoader([{"query": "a", "session": ["b"]}]), "collate_fn=list"),
        (PrsLM, DataLoader([[1, 2, 3]], collate_fn=list), "A row is a dict"),
        (PrsLM, CommentDataModule(), "cannot learn from a CommentBatch"),
        (lambda: DAPT(LLAMA), CommentDataModule(tokenizer=GPT2), "in the tokens of"),
        (lambda: PrsLM(lr=-1), None, "model.lr must be 0 or more"),
    ],
)
def test_a_mismatch_is_explained(module, data, message):
    with pytest.raises(UserError, match=message):
        trainer(max_steps=1).fit(module(), data)


def test_comments_are_in_the_tokens_of_the_model_and_a_saved_guide_steers():
    module, data = DExperts(LLAMA), CommentDataModule()
    trainer(max_steps=1).fit(module, data)
    assert data.tokenizer == LLAMA
    module.save_pretrained("experts")
    assert Generator.from_pretrained(LLAMA, "dexperts", guide="experts").generate(["a"], 1)


def test_a_checkpoint_keeps_its_reward_or_asks_for_it():
    class Mine(Toxicity):
        pass

    for name, reward in {
        "ours": dac_reward(3, judge=JUDGE),
        "mine": WeightedReward(Mine()),
    }.items():
        fitter = trainer(max_steps=1)
        fitter.fit(DAC(reward=reward), DataLoader([{"query": "dog food"}]))
        fitter.save_checkpoint(name)
    assert DAC.load_from_checkpoint("ours").reward.best == 5.5
    with pytest.raises(UserError, match="Give it as reward="):
        DAC.load_from_checkpoint("mine")
    assert DAC.load_from_checkpoint("mine", reward=reward).reward is reward


def test_lightnings_own_spawn_on_two_processes_equals_accumulating_two_batches():
    finish(start("tests/own_trainer.py"))
    module = PrsLM(optimizer="adadelta", lr=1)
    data = SessionDataModule(limit=120, batch_size=9)
    trainer(max_epochs=2, accumulate_grad_batches=2, limit_val_batches=0).fit(module, data)
    for name, weight in torch.load("spawned.pt").items():
        torch.testing.assert_close(weight, module.state_dict()[name], atol=1e-5, rtol=0)
