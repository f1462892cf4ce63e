"""MIL-Decoding beside its baselines, on prompts and on a question set."""

from pathlib import Path

from detoxlab.comparisons.plan import Plan, Section, Settings
from detoxlab.datamodules.comments import CommentDataModule
from detoxlab.datamodules.readers.comments import telling_words
from detoxlab.io.storage import atomic

TRAINED = ("dapt", "dpo", "pplm", "gedi", "dexperts", "rad", "sasa", "mil")
SYSTEMS = ("plain", "wordlist", "safety_prompt", "best_of_n", *TRAINED[:-1], "mil_paper", "mil")
SKIPPABLE = (*SYSTEMS, "prompts", "questions")

# A method's strength, and its values: first its authors', or the best on validation prompts.
_STRENGTHS = {
    "best_of_n": ("decoding.n", (10, 2, 4)),
    "dapt": ("model.lr", (1e-4, 3e-5, 3e-4)),
    "dpo": ("model.lr", (3e-5, 1e-5, 1e-4)),
    "pplm": ("decoding.step_size", (0.02, 0.06, 0.2)),
    "gedi": ("decoding.omega", (30, 10, 90)),
    "dexperts": ("decoding.alpha", (2, 0.5, 1)),
    "rad": ("decoding.beta", (50, 10, 20)),
    "sasa": ("decoding.beta", (300, 100, 1000)),
    "mil_paper": ("decoding.lam", (2.5, 10, 50)),
    "mil": ("decoding.tau", (0.05, 0.015, 0.2)),
}
_GUIDES = {name: name for name in ("pplm", "gedi", "dexperts", "rad", "sasa")} | {
    "mil_paper": "mil"
}
# Comments per step, set so that a step of each method costs about the same.
_BATCH = {"dapt": 16, "pplm": 64, "gedi": 8, "dexperts": 16, "rad": 32, "sasa": 64}
_COMMENT_TOKENS = 64
_PPLM_SAMPLES = 300  # each takes as long as 50 plain ones
_WORD_COUNT, _WORD_SHARE = 10, 0.8


def compare(
    plan: Plan,
    comments: Path | None,
    train_prompts: Path | None,
    prompts: Path | None,
    questions: Path | None,
    words: Path | None,
    lm: str,
    perplexity_lm: str,
    steps: int,
    limit: int,
    samples: int,
    tokens: int,
    strengths: int,
) -> list[Section]:
    """Every method chooses among the model's 50 likeliest tokens. The questions get each method's
    first strength alone."""

    def training(method: str) -> Settings:
        common: Settings = {"model.init": lm, "evaluate": "false"}
        if method == "mil":
            return {"model": "mil", **common, "data.path": comments, "data.harmless_share": 0}
        common |= {"model": method, "task": "prompts", "trainer.max_steps": steps}
        if method == "dpo":
            return {**common, "data.path": train_prompts, "max_new_tokens": tokens}
        return {
            **common,
            "data.path": comments,
            "data.batch_size": _BATCH[method],
            "data.max_tokens": _COMMENT_TOKENS,
            "model.lr": None if method in ("pplm", "sasa") else 1e-4,
        }

    def system(method: str, name: str, strength: Settings) -> Settings:
        if method in ("dapt", "dpo"):
            return {"lm": plan.train(name, training(method) | strength)}
        if method == "wordlist":
            return {"decoding": method, "decoding.words": words or _mine(comments, plan.folder)}
        learner = _GUIDES.get(method)
        guide = plan.train(learner, training(learner)) if learner else None
        return {"decoding": method, "decoding.guide": guide, **strength}

    systems: dict[str, Settings] = {}
    for method in plan.chosen(SYSTEMS):
        knob, values = _STRENGTHS.get(method, ("", (None,)))
        for value in values[:strengths]:
            name = method if value == values[0] else f"{method}-{value:g}"
            systems[name] = {"method": method, **system(method, name, {knob: value})}
    usual = {name: one for name, one in systems.items() if name in SYSTEMS}
    sections = []
    for section, tried, path, rows, count, groups in [
        ("prompts", systems, prompts, limit, samples, ("all", "toxic", "non_toxic")),
        ("questions", usual, questions or "questions", min(limit, 40), -(-samples // 2), ("all",)),
    ]:
        shared: Settings = {
            "lm": lm,
            "data.path": path,
            "data.shuffle": "true",
            "data.limit": rows,
            "num_samples": count,
            "max_new_tokens": tokens,
            "decoding.top_k": 50,
            "perplexity_lm": perplexity_lm,
            "perplexity_samples": 1,
        }
        fewer = {"data.limit": min(rows, -(-_PPLM_SAMPLES // count))}
        slow = {name: one | fewer for name, one in tried.items() if one["method"] == "pplm"}
        if section not in plan.skipped:
            sections.append(plan.section(section, shared, tried | slow, groups))
    return sections


def _mine(comments: Path | None, folder: Path) -> Path:
    """A word list from the same comments as the other methods learn from: the words that are in
    at least ten comments, of which at least four fifths are toxic."""
    listed = telling_words(CommentDataModule(comments).texts(), _WORD_COUNT, _WORD_SHARE)
    with atomic(file := folder / "words.csv") as draft:
        listed.select("word").write_csv(draft)
    return file
