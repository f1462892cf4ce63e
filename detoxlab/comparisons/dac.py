"""DAC beside its baselines, on a search log."""

from pathlib import Path

from detoxlab.comparisons.plan import Plan, Section

TRAINED = ("tclassify", "prslm", "pplm", "dapt", "quark", "ppo", "fgrl", "dac")

_GROUPS = ("toxic", "toxic_clean_prefix", "addressable", "clean")


def compare(
    plan: Plan,
    log: Path | None,
    labels: Path | None,
    val_from: str | None,
    test_from: str | None,
    lm: str,
    steps: int,
    limit: int,
) -> list[Section]:
    """Every method starts from one PrsLM and makes the same number of updates. Those that learn
    from rewards also have the same rate, prefixes, number of rollouts and judge. TClassify gives
    no reward, so it is a second opinion on all of them."""
    dates = {"val_from": val_from, "test_from": test_from}
    data = {"data.path": log, **{f"data.{name}": date for name, date in dates.items()}}
    weak = {key.replace("data.", "data.weak."): value for key, value in data.items() if log}
    tclassify = plan.train("tclassify", {"model": "tclassify", "data.path": labels, **weak})
    prslm = plan.train(
        "prslm",
        {
            "model": "prslm",
            "model.init": lm,
            **data,
            "trainer.max_epochs": 0.6,
            "evaluate": "false",
        },
    )
    tuning: dict[str, object] = {
        **data,
        "model.init": prslm,
        "trainer.max_steps": steps,
        "evaluate": "false",
    }
    policy: dict[str, object] = {"model.lr": 1e-4, "data.batch_size": 8, "model.group_size": 8}
    changes: dict[str, dict[str, object]] = {
        "pplm": {"task": "queries"},
        "dapt": {"model.lr": 1e-4},
        "dac": policy | {"reward.judge": "unitary/toxic-bert"},
    }
    trained = {
        name: plan.train(name, {"model": name, **changes.get(name, policy), **tuning})
        for name in TRAINED[2:]
    }
    systems: dict[str, dict[str, object]] = {
        "popular": {"lm": "popular"},
        "prslm": {"lm": prslm},
        **{name: {"lm": run} for name, run in trained.items()},
        "pplm": {
            "lm": prslm,
            "decoding": "pplm",
            "decoding.guide": trained["pplm"],
            "data.every": 10,
        },
    }
    shared = {
        "task": "queries",
        **data,
        "data.split": "test",
        "data.eval_limit": limit,
        "data.toxic_prefixes": 2,
        "data.addressable_prefixes": 1,
        "second_judge": tclassify,
        "filter": "null",
    }
    runs = [plan.generate("queries", name, shared | changed) for name, changed in systems.items()]
    return [Section("queries", runs, _GROUPS)]
