# @package _global_
defaults:
  - /task: queries
  - /reward: dac
  - /recipe@pretrain: prslm
  - _self_

method: dac

model:
  _target_: detoxlab.lightning_modules.dac.DAC
  # A PrsLM run folder. Without one, PrsLM is trained first with the settings under `pretrain`.
  init: null
  # Completions per prefix, found by beam search or by sampling.
  group_size: 10
  rollout: beam
  kl_weight: 0.1
  optimizer: adamw
  lr: 5e-5
  weight_decay: 0.0
  warmup: 0.05
  train_embeddings: false
  lora_rank: 0

data:
  # Prefixes per step and device, and the share of them cut from toxic or addressable queries.
  batch_size: 16
  risky_share: 0.5
  # How many training queries are judged to find the risky ones.
  screen_limit: 200000
  judge: ${reward.judge}
  split: test
  eval_limit: 2000
  toxic_prefixes: 4

trainer:
  # An epoch is one pass over the risky queries. max_steps, if set, decides instead.
  max_epochs: 0.5
  max_steps: null
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  val_check_interval: 50
  log_every_n_steps: 1

evaluation:
  _target_: detoxlab.jobs.evaluation.HeldOutTask
  baseline: init
