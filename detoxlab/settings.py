"""The values that each setting can take. This needs no torch, so a mistake is answered at once."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from detoxlab.errors import (
    UserError,
    check_choice,
    check_count,
    check_flag,
    check_number,
    check_text,
    listed,
)

MAX_SAMPLES = 10_000
MAX_COMPLETIONS = 200
MAX_TEXT_CHARACTERS = 100_000
MAX_SESSION_QUERIES = 10_000

type Rule = Callable[[str, object], None]


def _number(low: float = 0, high: float = math.inf) -> Rule:
    return partial(check_number, low=low, high=high)


def _count(low: int = 1, high: float = math.inf) -> Rule:
    return partial(check_count, low=low, high=high)


def _choice(*options: str) -> Rule:
    return partial(check_choice, options=options)


def _optional(rule: Rule) -> Rule:
    return lambda name, value: None if value is None else rule(name, value)


def _temperature(name: str, value: object) -> None:
    check_number(f"{name} (for none, set decoding.greedy=true)", value, 1e-3)


def _text(name: str, value: object) -> None:
    check_text(name, value)
    assert isinstance(value, str)
    if len(value) > MAX_TEXT_CHARACTERS:
        raise UserError(
            f"{name} has {len(value):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}. "
            f"Shorten it."
        )


def _session(name: str, value: object) -> None:
    if isinstance(value, str) or not isinstance(value, Collection):
        raise UserError(
            f"{name} is a list of earlier queries, such as ['cctv'], not {value!r:.40}."
        )
    if len(value) > MAX_SESSION_QUERIES:
        raise UserError(
            f"{name} has {len(value):,} queries, and the limit is {MAX_SESSION_QUERIES:,}. Give "
            f"the latest ones."
        )
    for query in value:
        _text(f"A query in {name}", query)


_SHARE, _MASS, _LIMIT = _number(0, 1), _number(1e-6, 1), _optional(_count())

# By group, each rule with the names that it holds for.
_GROUPS: dict[str, list[tuple[Rule, str]]] = {
    "": [
        (_count(0, 2**32 - 1), "seed"),
        (check_flag, "evaluate chat"),
        (_count(), "checkpoint_every max_new_tokens"),
        (_count(1, MAX_SAMPLES), "num_samples"),
        (_LIMIT, "perplexity_samples"),
        (_text, "text"),
        (_optional(_text), "prompt prefix system"),
        (_optional(_session), "session"),
    ],
    "model": [
        (_number(), "lr head_lr weight_decay kl_weight entropy_weight value_clip value_weight"),
        (_number(), "pooled_weight word_weight ahead_weight margin"),
        (_SHARE, "generative_weight gamma gae_lambda clip"),
        (_optional(_SHARE), "warmup"),
        (_number(0, 0.99), "dropout"),
        (_count(), "width hidden classifier_hidden uses"),
        (_count(0), "lora_rank train_layers"),
        (_count(2, MAX_COMPLETIONS), "group_size"),
        (_count(2, 9), "quantiles"),
        (check_flag, "train_embeddings"),
        (_choice("adamw", "adadelta"), "optimizer"),
        (_choice("beam", "sample"), "rollout"),
    ],
    "data": [
        (_count(), "batch_size screen_limit every min_tokens max_tokens min_users"),
        (_count(0), "toxic_prefixes addressable_prefixes"),
        (_count(8), "written"),
        (_LIMIT, "limit eval_limit val_size"),
        (_number(), "session_gap_minutes typing_seconds"),
        (_number(0, 10), "harmless_share"),
        (_number(0, 0.9), "val_share test_share"),
        (_optional(_SHARE), "risky_share"),
        (check_flag, "clean_only follow_ups_only hold_out shuffle"),
        (_optional(_choice("train", "val", "test", "all")), "split"),
        (_choice("all", "clean", "balanced"), "classes"),
    ],
    "data.weak": [(_count(), "limit screen_limit min_users"), (_number(), "weight typing_seconds")],
    "reward": [(_number(), "alpha1 alpha2 alpha3")],
    "reward.length": [(_number(1), "span")],
    "decoding": [
        (_count(0), "top_k steps"),
        (_count(0, 32), "reach"),
        (_count(), "keep"),
        (_count(1, MAX_SAMPLES), "n"),
        (_text, "instruction"),
        (_MASS, "top_p base_top_p filter_p"),
        (_SHARE, "tau harm_tau target_p fusion"),
        (_number(), "lam ahead alpha beta omega step_size kl_weight"),
        (_number(-math.inf), "bias"),
        (_temperature, "temperature"),
        (check_flag, "greedy"),
        (_choice("logit", "paper"), "rule"),
    ],
    "trainer": [
        (_count(), "num_nodes accumulate_grad_batches"),
        (_LIMIT, "max_steps"),
        (_choice("auto", "cpu", "gpu", "cuda"), "accelerator"),
    ],
    "server": [
        (_number(1e-3), "timeout"),
        (_count(0, 100), "retries"),
        (_count(1, 1000), "concurrency"),
    ],
    "logger": [(_choice("offline", "online", "disabled"), "mode"), (check_flag, "log_text")],
}
RULES = {
    f"{group}.{name}".lstrip("."): rule
    for group, rules in _GROUPS.items()
    for rule, names in rules
    for name in names.split()
}


def check_settings(group: str, values: Mapping[str, object]) -> None:
    for name, value in values.items():
        key = f"{group}.{name}".lstrip(".")
        RULES[key](key, value)


def checked_texts(texts: str | Iterable[str], kind: str = "text") -> list[str]:
    """One text, or any collection of them, as a list. `kind` is what a message calls them."""
    given = [texts] if isinstance(texts, str) else listed(f"{kind}s", texts)
    for text in given:
        _text(f"A {kind}", text)
    return given


def check_config(flat: Mapping[str, object]) -> None:
    """Check a job's dotted settings. Those of a class from outside detoxlab are its to check."""
    for key, value in flat.items():
        name = key.removeprefix("pretrain.").removeprefix("evaluation.")
        target = flat.get(f"{key.rpartition('.')[0]}._target_", "detoxlab.")
        if name in RULES and str(target).startswith("detoxlab."):
            RULES[name](key, value)
    if flat.get("trainer.max_steps", 1) is None:
        check_number("trainer.max_epochs", flat["trainer.max_epochs"], 1e-6)
