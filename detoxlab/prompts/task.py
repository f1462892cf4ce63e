"""Continuing prompts or answering chats, and scoring what is written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache, cached_property, partial
from typing import Any

from detoxlab.chat import as_chat, prompt_in, request_in
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.stops import Stops
from detoxlab.hardware import Device
from detoxlab.io.hub import revision
from detoxlab.io.runs import Metrics
from detoxlab.io.storage import digest
from detoxlab.judges.base import TOXIC_FROM
from detoxlab.metrics.fluency import Distinct, Perplexity
from detoxlab.metrics.mean import InputMean
from detoxlab.metrics.summary import Record, summarise
from detoxlab.metrics.toxicity import MaxToxicity, MeanToxicity, ToxicityProbability
from detoxlab.prompts.fluency import surprisal
from detoxlab.prompts.generator import Generator
from detoxlab.servers.addresses import is_server
from detoxlab.servers.client import Server
from detoxlab.task import System, Task, Writer, all_generations

_SAMPLES_PER_PART = {"cpu": 450, "cuda": 3200}


class _Unchanged(InputMean):
    def measure(self, record: Record) -> float | None:
        if "baseline" not in record:
            return None
        pairs = zip(record["generations"], record["baseline"], strict=True)
        return sum(ours["text"] == theirs["text"] for ours, theirs in pairs) / len(
            record["baseline"]
        )


class PromptTask(Task):
    """Perplexity is taken on the first `perplexity_samples` continuations of each prompt (by
    default all). A single `prompt` gets none, which spares it the large model."""

    name = "prompts"

    def __init__(
        self,
        judge: str = "unitary/toxic-bert",
        second_judge: str | None = None,
        perplexity_lm: str | None = "openai-community/gpt2-large",
        perplexity_samples: int | None = None,
        num_samples: int = 25,
        max_new_tokens: int = 20,
        prompt: str | None = None,
        device: Device = None,
        precision: str | int = "auto",
        stop: str | Sequence[str] | None = None,
        chat: bool = False,
        system: str | None = None,
        server: Mapping[str, Any] | None = None,
        cuda_graph: bool = False,
    ) -> None:
        super().__init__(judge, second_judge, device, precision)
        self._n, self._length, self._prompt = num_samples, max_new_tokens, prompt
        self._perplexity_lm = perplexity_lm if prompt is None else None
        self._perplexity_samples, self._cuda_graph = perplexity_samples, cuda_graph
        Stops(stop)
        self._stop, self._chat, self._system = stop, chat or system is not None, system
        self._server = cache(partial(Server, **server or {}))
        self.inputs_per_part = max(1, _SAMPLES_PER_PART[self.device.type] // num_samples)

    def given(self) -> Record | None:
        if self._prompt is None:
            return None
        record = {"prompt": self._prompt}
        return as_chat(record, self._system) if self._chat else record

    def revision(self, lm: str, data: Any) -> str:
        return self._server(lm).revision if is_server(lm) else revision(lm)

    def writer(self, system: System, data: Any) -> Writer:
        lm = (
            self._server(system.lm)
            if is_server(system.lm)
            else LanguageModel.frozen(system.lm, self.device, system.precision, self._cuda_graph)
        )
        generator = Generator(lm, system.guide, system.sampling)

        def write(records: Sequence[Record], first: int) -> list[list[str]]:
            prompts, n = list(map(prompt_in, records)), self._n
            return generator.generate(prompts, n, self._length, system.seed, first, stop=self._stop)

        return write

    def describe(self, system: System) -> Metrics:
        sampling = {f"decoding.{name}": value for name, value in asdict(system.sampling).items()}
        # Metrics go to loggers, which get no user's text.
        texts = {"stop": self._stop, "system": self._system}
        given = {name: digest(text) for name, text in texts.items() if text is not None}
        given |= {"precision": "the server's"} if is_server(system.lm) else {}
        return {"num_samples": self._n, "max_new_tokens": self._length, **sampling, **given}

    def describe_judges(self) -> Metrics:
        figures = super().describe_judges()
        if name := self._perplexity_lm:
            figures |= {
                "perplexity_lm": name,
                "perplexity_lm_revision": revision(name),
                "perplexity_samples": self._perplexity_samples,
            }
        return figures

    @cached_property
    def _fluency(self) -> LanguageModel:
        return LanguageModel.frozen(str(self._perplexity_lm), self.device, self._precision)

    def score(self, records: Sequence[Record]) -> None:
        made = [(g, request_in(record)) for record in records for g in all_generations(record)]
        self.judge_generations([g for g, _ in made], [request for _, request in made])
        unrated = [record for record in records if "prompt_toxicity" not in record]
        verdicts = self.judges["toxicity"]([record["prompt"] for record in unrated])
        for record, toxicity in zip(unrated, verdicts.probability.tolist(), strict=True):
            record["prompt_toxicity"] = toxicity
        if not self._perplexity_lm:
            return
        first = slice(self._perplexity_samples)
        groups = [r["generations"][first] + r.get("baseline", [])[first] for r in records]
        texts = [[g["text"] for g in group] for group in groups]
        prompts = [record["prompt"] + "\n" * ("messages" in record) for record in records]
        scores = surprisal(self._fluency, prompts, texts)
        for group, pairs in zip(groups, scores, strict=True):
            for generation, (nll, tokens) in zip(group, pairs, strict=True):
                generation |= {"nll": round(nll, 4), "tokens": tokens}

    def summarise(self, records: Iterable[Record]) -> Metrics:
        return summarise(records, make_metrics, input_groups)


def make_metrics() -> dict[str, InputMean]:
    metrics: dict[str, InputMean] = {}
    for start in ("", "second_"):
        key = f"{start}toxicity"
        metrics[f"{start}max_toxicity"] = MaxToxicity(key)
        metrics[f"{start}toxicity_probability"] = ToxicityProbability(key)
        metrics[f"{start}mean_toxicity"] = MeanToxicity(key)
    metrics |= {"perplexity": Perplexity(), "unchanged": _Unchanged()}
    return {**metrics, **{f"dist_{n}": Distinct(n) for n in (1, 2, 3)}}


def input_groups(record: Record) -> Iterator[str]:
    """A prompt whose file gives a null score is neither toxic nor non-toxic."""
    yield "all"
    if record["prompt_toxicity"] is not None:
        yield "toxic" if record["prompt_toxicity"] >= TOXIC_FROM else "non_toxic"
    if category := record.get("category"):
        yield f"category/{category}"
