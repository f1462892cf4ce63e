"""Reading the settings that earlier releases stored, so that their runs go on as they began."""

from collections.abc import Callable
from copy import deepcopy
from os.path import normpath
from typing import Any

type Config = dict[str, Any]

_READ_LOGS = (
    "detoxlab.datamodules.sessions.SessionDataModule",
    "detoxlab.datamodules.weak_labels.WeakLabels",
)


def _log_as_it_is(node: Config) -> Config:
    """Format 1 learned every query of a log, however rare or half typed."""
    inner = {k: _log_as_it_is(v) if isinstance(v, dict) else v for k, v in node.items()}
    added = {"min_users": 1, "typing_seconds": 0} if node.get("_target_") in _READ_LOGS else {}
    return inner | added


def _format_2(config: Config) -> Config:
    """In format 1, a MIL guide that was not named was the network `mil`."""
    decoding = config.get("decoding") or {}
    if decoding.get("_target_") == "detoxlab.guides.mil.MilGuide" and not decoding.get("guide"):
        config = config | {"decoding": decoding | {"guide": "mil"}}
    return _log_as_it_is(config)


_MOVED_IN_3 = {
    "tasks.prompts.PromptTask": "prompts.task.PromptTask",
    "tasks.queries.QueryTask": "queries.task.QueryTask",
    "jobs.evaluation.HeldOutTask": "evaluation.language.HeldOutTask",
    "jobs.mil_evaluation.HeldOutComments": "evaluation.networks.HeldOutComments",
    "jobs.judge_evaluation.HeldOutTexts": "evaluation.networks.HeldOutTexts",
    "jobs.tclassify_evaluation.HeldOutLabels": "evaluation.networks.HeldOutLabels",
}


def _format_3(config: Config) -> Config:
    config = deepcopy(config)
    for node in (config.get("task"), config.get("evaluation")):
        if node and (moved := _MOVED_IN_3.get(node["_target_"].removeprefix("detoxlab."))):
            node["_target_"] = f"detoxlab.{moved}"
    data, init = config.get("data") or {}, str((config.get("model") or {}).get("init"))
    if data.get("_target_") == "detoxlab.datamodules.comments.CommentDataModule":
        data.setdefault("classes", "all")
    # A tokenizer in a local folder was stored as typed, so it was found from one place only.
    if "tokenizer" in data and init.endswith(f"/{normpath(data['tokenizer']).lstrip('./~')}"):
        data["tokenizer"] = init
    return config


# Each turns one format into the next, from format 1 on.
_STEPS: list[Callable[[Config], Config]] = [_format_2, _format_3]

FORMAT_VERSION = len(_STEPS) + 1


def migrated(config: Config, version: int) -> Config:
    """`config`, stored in format `version`, in today's format."""
    for step in _STEPS[version - 1 :]:
        config = step(config)
    return config
