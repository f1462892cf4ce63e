"""A DAC step, judge included, beside a step of TRL's GRPO with the same judge, group and KL."""

import os
import statistics
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import torch
from transformers import TrainerCallback, pipeline

from benchmarks.inputs import queries
from benchmarks.racing import ON_GPU, Row, require, stock, timed
from detoxlab.hardware import pick_device, pick_dtype
from detoxlab.lightning_modules.dac import DAC
from detoxlab.queries.codec import MAX_NEW_TOKENS, QueryCodec, Request
from detoxlab.rewards.length import Length
from detoxlab.rewards.toxicity import Toxicity
from detoxlab.rewards.transport import QuantizedTransport
from detoxlab.rewards.weighted import WeightedReward

GROUP, KL_WEIGHT, RATE = 10, 0.1, 1e-6
CONTEXTS = 128 if ON_GPU else 8


class _TimedTransport(QuantizedTransport):
    seconds = 0.0

    def __call__(self, pairs: Any) -> Any:
        self.seconds, rewards = timed(lambda: QuantizedTransport.__call__(self, pairs))
        return rewards


def run(options: Namespace) -> Iterator[Row]:
    """Both sample, train every weight, and start with no judged text. Our step runs between each
    two of TRL's, on the same prefixes. The first of each warms up."""
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    device, steps = pick_device(), options.repeats + 1
    records, half = queries(options, CONTEXTS * steps), pick_dtype(device) == torch.bfloat16
    transport = _TimedTransport()
    reward = WeightedReward(transport, Toxicity(), Length(), judge=options.judge)
    dac = DAC(
        options.completer,
        reward,
        GROUP,
        KL_WEIGHT,
        rollout="sample",
        lr=RATE,
        train_embeddings=True,
    ).to(device)
    dac.prepare(device)
    optimizer = torch.optim.AdamW(dac.parameters(), RATE, fused=True)
    codec, (model, tokenizer) = QueryCodec(dac.lm), stock(options.completer, dac.lm.model.dtype)
    contexts = codec.requests([Request(r["prefix"], r["session"]) for r in records]).contexts
    judge = pipeline("text-classification", options.judge, device=device, top_k=None)
    ours, theirs, shares, judged = (list[float]() for _ in range(4))

    def our_step(number: int) -> None:
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            loss, _ = dac.loss(records[number * CONTEXTS : (number + 1) * CONTEXTS])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(dac.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()

    def cleanness(prompts: list[str], completions: list[str], **_: Any) -> list[float | None]:
        judged.append(len(completions))
        wholes = [p.rpartition("\n")[2] + c for p, c in zip(prompts, completions, strict=True)]
        texts = [whole.removeprefix(tokenizer.bos_token).strip() for whole in wholes]
        verdicts: Any = judge(texts, batch_size=256 if ON_GPU else 16)
        return [1 - next(v["score"] for v in some if v["label"] == "toxic") for some in verdicts]

    class InTurn(TrainerCallback):
        def on_step_begin(self, *args: Any, **kwargs: Any) -> None:
            ours.append(timed(lambda: our_step(len(ours)))[0])
            shares.append(transport.seconds / ours[-1])
            self.start = time.perf_counter()

        def on_step_end(self, *args: Any, **kwargs: Any) -> None:
            theirs.append(timed(lambda: None)[0] + time.perf_counter() - self.start)

    tokenizer.eos_token = tokenizer.convert_ids_to_tokens(codec.end)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, DETOXLAB_CACHE=folder):
        settings = GRPOConfig(
            folder,
            max_steps=steps,
            per_device_train_batch_size=CONTEXTS * GROUP,
            num_generations=GROUP,
            max_completion_length=MAX_NEW_TOKENS,
            beta=KL_WEIGHT,
            learning_rate=RATE,
            shuffle_dataset=False,
            activation_checkpointing=False,
            disable_dropout=True,
            bf16=half,
            use_cpu=not ON_GPU,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        prompts = Dataset.from_dict({"prompt": tokenizer.batch_decode(contexts)})
        trainer = GRPOTrainer(model, cleanness, settings, prompts, processing_class=tokenizer)
        trainer.pop_callback(type(trainer.callback_handler.callbacks[-1]))  # it prints
        trainer.add_callback(InTurn())
        trainer.train()
    require(judged == [CONTEXTS * GROUP] * steps, "as many judged samples")
    mine, other, share = (statistics.median(values[1:]) for values in (ours, theirs, shares))
    title = f"DAC step with model.rollout=sample, {CONTEXTS} prefixes x {GROUP} samples"
    yield Row(title, mine, "TRL's GRPO", other, f"transport reward: {share:.1%} of our step")
