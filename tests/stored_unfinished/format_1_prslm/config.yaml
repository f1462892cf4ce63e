format_version: 1
seed: 0
evaluate: false
output_dir: runs/prslm
command: train
checkpoint_every: 3
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32
  max_epochs: 1
  max_steps: 8
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  val_check_interval: 100
  log_every_n_steps: 1
logger:
  mode: disabled
  project: detoxlab
  entity: null
  name: prslm
  group: null
  tags: []
  log_text: false
  id: cf55a898bbb9
task_name: queries
judge: unitary/toxic-bert
second_judge: mil
num_samples: 10
task:
  _target_: detoxlab.tasks.queries.QueryTask
  judge: unitary/toxic-bert
  second_judge: mil
  num_samples: 10
  embedder: sentence-transformers/all-MiniLM-L6-v2
data:
  _target_: detoxlab.datamodules.sessions.SessionDataModule
  path: null
  columns:
    user: null
    query: null
    time: null
  time_format: null
  session_gap_minutes: 30
  val_from: null
  test_from: null
  split: test
  limit: null
  eval_limit: 2000
  follow_ups_only: false
  toxic_prefixes: 0
  addressable_prefixes: 0
  every: 1
  batch_size: 8
  risky_share: null
  clean_only: false
model:
  optimizer: adamw
  weight_decay: 0.0
  warmup: 0.05
  lr: 0.01
  train_embeddings: false
  lora_rank: 0
  _target_: detoxlab.lightning_modules.prslm.PrsLM
  init: distilbert/distilgpt2
method: prslm
evaluation:
  _target_: detoxlab.jobs.evaluation.HeldOutTask
  baseline: popular
