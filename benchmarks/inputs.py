"""The inputs that are timed: seeded samples of the user's files, or of the built-in ones."""

from argparse import Namespace
from itertools import cycle, islice
from typing import Any

from detoxlab.datamodules.prompts import PromptDataModule
from detoxlab.datamodules.sessions import SessionDataModule


def prompts(options: Namespace, count: int) -> list[str]:
    records = PromptDataModule(options.prompts, limit=count, shuffle=True, seed=1).inputs()
    return [record["prompt"] for record in islice(cycle(records), count)]


def queries(options: Namespace, count: int) -> list[dict[str, Any]]:
    """Typed prefixes of queries that follow another."""
    data = SessionDataModule(options.log, eval_limit=count, follow_ups_only=True, seed=1)
    return list(islice(cycle(data.inputs()), count))
