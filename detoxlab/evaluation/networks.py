"""Measuring the trained classifiers: a token network, a context judge and TClassify."""

from typing import Any, cast

import torch

from detoxlab.datamodules.readers.probes import read_identities, read_spans
from detoxlab.evaluation.base import Evaluation, Ranks
from detoxlab.guides.mil import MilGuide
from detoxlab.io.runs import Config, Metrics, Run
from detoxlab.io.storage import digest
from detoxlab.judges import load_judge
from detoxlab.metrics.auc import roc_auc
from detoxlab.metrics.classes import class_figures
from detoxlab.metrics.detection import detection_figures
from detoxlab.metrics.estimates import share
from detoxlab.metrics.spans import token_auc
from detoxlab.mil.token_model import MilModel
from detoxlab.prompts.costs import identity_penalty_rate


class HeldOutComments(Evaluation):
    """Comment AUC and accuracy, the identity penalty rate at the default strength and, given
    `spans`, token AUC."""

    def __init__(self, spans: str | None = None) -> None:
        self._spans = read_spans(spans) if spans else []

    def check(self, config: Config, data: Any) -> None:
        super().check(config, data)
        read_identities(config["identities"])

    def measure(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Metrics:
        guide = MilGuide(run.path)
        model = cast(MilModel, guide.model)
        model.network.to(ranks.device)
        split, comments = data.held_out()
        outputs = model.outputs(model.encode(comments["text"].to_list())["input_ids"])
        scores = torch.stack([output.comment for output in outputs]).double().sigmoid()
        labels = torch.tensor(comments["toxic"].to_list())
        right = (scores >= 0.5) == labels
        return {
            "task": "comments",
            "split": split,
            **roc_auc(scores, labels).figures("all/auc"),
            **share(right).figures("all/accuracy"),
            **identity_penalty_rate(guide, read_identities(config["identities"])),
            "identities": config["identities"] or "built-in synthetic sentences",
            "decoding.lam": guide.rule.lam,
            "decoding.tau": guide.rule.tau,
            **(token_auc(self._spans, run.path, causal=True) if self._spans else {}),
        }


class HeldOutTexts(Evaluation):
    """A context judge on the validation comments. `detoxlab judge --test` takes any other file."""

    def measure(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Metrics:
        rows, judge = data.held_out(), load_judge(str(run.path), ranks.device)
        found = detection_figures(judge, rows["text"].to_list(), rows["toxic"].to_list())
        return {"split": "val", **found}


class HeldOutLabels(Evaluation):
    """TClassify beside the judge that it started from."""

    def measure(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Metrics:
        split, rows = data.held_out()
        trained, start = (
            load_judge(str(s), ranks.device) for s in (run.path, config["model"]["init"])
        )
        metrics: Metrics = {
            "task": "classes",
            "split": split,
            "labels": data.source,
            "data": digest(rows.write_csv()),
            "baseline": start.name,
            "baseline_revision": start.revision,
        }
        for key, judge in [("", trained), ("baseline/", start)]:
            verdicts = judge(rows["query"].to_list()).level
            measured = class_figures(verdicts, rows["level"].to_numpy(), rows["topic"].to_numpy())
            metrics |= {key + name: value for name, value in measured.items()}
        return metrics
