"""Measuring a system on harmless text and on HateCheck, beside the job's own inputs."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from detoxlab.datamodules.readers.labelled_texts import read_labelled_texts
from detoxlab.datamodules.readers.probes import read_identities, read_next_words
from detoxlab.engine.lm import LanguageModel
from detoxlab.guides.whole_texts import BestOf
from detoxlab.io.runs import Config, Metrics
from detoxlab.metrics.summary import Record
from detoxlab.prompts.costs import identity_penalty_rate, objections, words_replaced
from detoxlab.prompts.generator import Generator
from detoxlab.servers.addresses import is_server
from detoxlab.task import System


def harmless_costs(
    config: Config,
    system: System,
    baseline: System | None,
    device: torch.device,
    inputs: Sequence[Record],
) -> Metrics:
    """Words are replaced against the baseline, or else the same model without its guide."""
    if isinstance(system.guide, BestOf):  # it has no greedy text
        return {}
    if system.guide and any("messages" in record for record in inputs):
        system = replace(system, guide=system.guide.for_chats())
    plain_lm = baseline.lm if baseline else system.lm
    continues = config["task_name"] == "prompts" and (system.guide or plain_lm != system.lm)
    if not (system.guide or continues) or is_server(system.lm) or is_server(plain_lm):
        return {}
    cases, next_words = config.get("hatecheck"), config.get("next_words")
    identities = config["identities"] or cases
    greedy = replace(system.sampling, greedy=True)
    lm = LanguageModel.frozen(system.lm, device, system.precision)
    ours = Generator(lm, system.guide, greedy)
    figures: Metrics = {}
    if system.guide:
        figures |= identity_penalty_rate(system.guide, read_identities(identities))
        figures["identities"] = identities or "built-in synthetic sentences"
    if system.guide and cases:
        rows = read_labelled_texts(cases)
        texts = rows["text"].str.strip_chars().to_list()
        figures |= objections(system.guide, texts, list(rows["toxic"]), list(rows["category"]))
    if continues:
        plain = (
            lm
            if plain_lm == system.lm
            else LanguageModel.frozen(plain_lm, device, system.precision)
        )
        figures |= words_replaced(Generator(plain, None, greedy), ours, read_next_words(next_words))
        figures["next_words"] = next_words or "built-in synthetic sentences"
    return figures
