"""Runs and sweeps that diverge, are stopped or move, and how they go on."""

import shlex
import shutil
import signal
from pathlib import Path

import pytest
import torch
from commands import QUIET, generate, logged, quick_dac, records, refusal, start, train, weights
from tiny import JUDGE

from detoxlab import Completer, UserError
from detoxlab.cli.main import main
from detoxlab.datamodules import SAMPLES
from detoxlab.evaluation import generations
from detoxlab.io import hub
from detoxlab.io.runs import Run
from detoxlab.lightning_modules.base import Method
from detoxlab.lightning_modules.prslm import PrsLM

SHORT = ["model=prslm", "trainer.max_steps=4", "data.batch_size=4", "evaluate=false"]


def saved_step(run):
    return torch.load(Path(run, "checkpoints/last.ckpt"), weights_only=True)["global_step"]


@pytest.fixture
def stopped(monkeypatch, capsys):
    """Runs a command that gets a signal in its `call`-th call of `function`. Gives the command
    that it then suggests."""

    def run(*arguments, number=signal.SIGINT, call=2, function=(Method, "_finite_loss")):
        original, calls = getattr(*function), iter(range(1, 1000))

        def signalling(*args, **kwargs):
            if next(calls) == call:
                signal.raise_signal(number)
            return original(*args, **kwargs)

        before = signal.getsignal(number)
        with monkeypatch.context() as patch:
            patch.setattr(*function, signalling)
            with pytest.raises(SystemExit) as exited:
                main([arguments[0], *QUIET, *arguments[1:]])
        assert (exited.value.code, signal.getsignal(number)) == (128 + number, before)
        return shlex.split(capsys.readouterr().err.rpartition("Continue with: detoxlab")[2])

    # A background job starts with Ctrl-C ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield run
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("model", ["prslm", "dac"])
def test_a_model_that_diverges_is_not_saved(prslm, model, steps, capsys):
    settings = [*(SHORT if model == "prslm" else quick_dac(prslm)), f"trainer.max_steps={steps}"]
    message = refusal(capsys, "train", *QUIET, *settings, "model.lr=1e30", "output_dir=run")
    assert "diverged" in message
    assert "after step 1," in message
    assert not Path("run").exists()


def test_the_last_sound_checkpoint_is_kept(monkeypatch, capsys):
    loss = PrsLM.loss

    def nan_from_third_update(module, batch):
        value, figures = loss(module, batch)
        return value * (torch.nan if module.global_step >= 3 else 1), figures

    monkeypatch.setattr(PrsLM, "loss", nan_from_third_update)
    arguments = [*QUIET, *SHORT, "checkpoint_every=1", "output_dir=run"]
    assert "last.ckpt" in refusal(capsys, "train", *arguments)
    run = Run.open(Path("run"))
    assert (saved_step("run"), run.finished, run.model.exists()) == (2, False, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_step_and_says_how_to_go_on(prslm, stopped, number):
    settings = [*quick_dac(prslm, 3), "model=ppo", "trainer.accumulate_grad_batches=2"]
    command = stopped("train", *settings, "output_dir=my run", number=number, call=3)
    assert saved_step("my run") == 2
    main(command)
    resumed, unbroken = Run.open(Path("my run")), train(*settings)
    assert torch.equal(weights(resumed), weights(unbroken))
    assert logged(resumed, "train/loss") == logged(unbroken, "train/loss")


def test_a_signal_to_one_rank_stops_both_at_one_step():
    settings = [*SHORT, "model._target_=watched.Preempted", "trainer.devices=2", "output_dir=run"]
    process = start("train.py", *QUIET, *settings)
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 143, output
    assert output.endswith(f"detoxlab train resume={Path('run').absolute()}\n"), output
    assert saved_step("run") == 2


def test_a_stopped_sweep_is_finished_as_a_whole(stopped, monkeypatch, capsys):
    shutil.copy(SAMPLES / "synthetic_log.tsv", "log.tsv")
    settings = [*SHORT, "data.path=log.tsv"]
    command = stopped("train", "-m", *settings, "seed=0,1,2", call=7)
    (sweep,) = Path("runs").absolute().iterdir()
    runs = [Run(sweep / f"{seed}_seed_{seed}") for seed in range(3)]
    assert [(r.path.exists(), r.finished) for r in runs] == [(1, 1), (1, 0), (0, 0)]
    first, unbroken = runs[0].metrics_file.stat().st_ino, train(*settings, "seed=1")
    monkeypatch.chdir(sweep)
    assert "keeps its settings" in refusal(capsys, *command, "model.lr=1")
    main([*command, "checkpoint_every=3"])
    assert [run.metrics()["seed"] for run in runs] == [0, 1, 2]
    assert runs[0].metrics_file.stat().st_ino == first
    assert torch.equal(weights(runs[1]), weights(unbroken))
    main(command)
    assert len(list(sweep.glob("*/"))) == 3


def project(prslm):
    """A folder with the data, judge and starting model of a DAC run, and that run's settings."""
    shutil.copytree(prslm.path, "old/prslm")
    shutil.copytree(Path(hub.cached_file(JUDGE, "config.json")).parent, "old/judge")
    shutil.copy(SAMPLES / "synthetic_log.tsv", "old/log.tsv")
    return [
        *quick_dac(prslm, 3),
        "model.init=old/prslm",
        "judge=old/judge",
        "data.path=old/log.tsv",
    ]


def test_a_moved_project_resumes_and_loads(prslm, stopped):
    settings = project(prslm)
    unbroken = weights(train(*settings, folder="old/whole"))
    stopped("train", *settings, "output_dir=old/run")
    Path("old").rename("new")
    main(["train", "resume=new/run"])
    assert torch.equal(weights(Run.open(Path("new/run"))), unbroken)
    assert Completer.from_pretrained("new/whole", filter=None).complete("how")
    with pytest.raises(UserError, match="no such folder"):
        Completer.from_pretrained(Path("old/whole").absolute())


def test_the_new_place_of_a_file_can_be_given(prslm, stopped, capsys):
    command = stopped("train", *project(prslm), "output_dir=run")
    assert "keeps its settings" in refusal(capsys, *command, "judge=old/prslm")
    Path("old").rename("new")
    assert "old/log.tsv" in refusal(capsys, *command)
    places = ["model.init=new/prslm", "judge=new/judge"]
    Path("other.tsv").write_text(Path("new/log.tsv").read_text().replace("boss", "chief"))
    assert "data have changed" in refusal(capsys, *command, *places, "data.path=other.tsv")
    main([*command, *places, "data.path=new/log.tsv"])
    assert Run.open(Path("run")).config()["reward"]["judge"][0] == str(Path("new/judge").absolute())


def test_generation_resumes_after_its_judge_has_moved(prslm, stopped):
    project(prslm)
    settings = ["judge=old/judge", "data.limit=4", "num_samples=150", "max_new_tokens=2"]
    unbroken = records(generate(*settings))
    stopped("generate", *settings, "output_dir=old/run", function=(generations, "write_jsonl"))
    Path("old").rename("new")
    main(["generate", "resume=new/run"])
    assert records(Run.open(Path("new/run"))) == unbroken
