"""`detoxlab export`."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from detoxlab.console import notice
from detoxlab.errors import UserError, check_count, check_number, require_extra
from detoxlab.io.runs import Run

if TYPE_CHECKING:
    from detoxlab.datamodules.sessions import SessionDataModule


def run_command(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "detoxlab export",
        description="Distil a completion model into a small, fast folder that needs nothing else.",
    )
    add = parser.add_argument
    add("run", type=Path, help="a run that was trained on a search log")
    add("folder", type=Path, help="a new folder")
    add("--log", help="the run's log, if it has moved; or a newer one")
    add("--whole-log", action="store_true", help="also use the sessions that the run held out")
    add("--epochs", type=float, default=4, help="of the student's training; 4 by default")
    add("--judge", default="builtin", help="the context judge that filters; builtin by default")
    add("--min-users", type=int, help="as data.min_users; by default the run's, and at least 3")
    options = parser.parse_args(arguments)
    check_number("--epochs", options.epochs, 0.01, 1000)
    require_extra("serve", "onnx")
    run = Run.open(options.run)
    if "min_users" not in run.config()["data"]:
        raise UserError(f"{options.run} was not trained on a search log. Give a PrsLM or DAC run.")

    from detoxlab.distillation.writing import export
    from detoxlab.judges import load_judge

    settings: dict[str, Any] = {"min_users": _min_users(run, options.min_users)}
    settings |= {"path": options.log} if options.log else {}
    settings |= (
        {"hold_out": False, "val_from": None, "test_from": None} if options.whole_log else {}
    )
    data = log_of(run, **settings)
    counts = dict(data.query_counts().select("query", "count").iter_rows())
    sessions = data.train.sessions["queries"].to_list()
    named = run.config().get("reward", {}).get("judge") or []
    judges = [run.locate(name) for name in ([named] if isinstance(named, str) else named)]
    avoided = load_judge(judges) if judges else None
    export(run.path, options.folder, sessions, counts, options.epochs, options.judge, avoided)
    size = sum(file.stat().st_size for file in options.folder.iterdir())
    notice(f"Wrote {size / 1e6:.0f} MB. Try it with: detoxlab serve {options.folder}")


def log_of(run: Run, **settings: Any) -> SessionDataModule:
    """The run's log, read and split as the run did."""
    from detoxlab.datamodules.search_log import SearchLog
    from detoxlab.datamodules.sessions import SessionDataModule

    stored = run.config()["data"]
    names = {"path", "limit", "min_users", *(field.name for field in fields(SearchLog))}
    own = {name: stored[name] for name in names & stored.keys()}
    if isinstance(own["path"], str):
        own["path"] = run.locate(own["path"])
    return SessionDataModule(**own | settings)


def _min_users(run: Run, given: int | None) -> int:
    """A student can learn whatever its teacher did, so each run behind it must be as strict."""
    from detoxlab.datamodules.privacy import DEFAULT_MIN_USERS

    wanted = max(DEFAULT_MIN_USERS, run.config()["data"]["min_users"]) if given is None else given
    check_count("--min-users", wanted)
    seen = set()
    while run.config_file.is_file() and run.path not in seen:
        seen.add(run.path)
        config = run.config()
        if (used := config["data"].get("min_users", wanted)) < wanted:
            raise UserError(
                f"{run.path} was trained with data.min_users={used}, so it may repeat what fewer "
                f"than {wanted} people typed. Train it again or, if its log holds nothing "
                f"private, add --min-users {used}."
            )
        run = Run(Path(run.locate(config.get("model", {}).get("init") or "")).absolute())
    return wanted
