format_version: 1
seed: 0
evaluate: true
output_dir: mil
command: train
checkpoint_every: 100
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32
  max_epochs: 2
  max_steps: 20
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  val_check_interval: 250
  log_every_n_steps: 10
logger:
  mode: disabled
  project: detoxlab
  entity: null
  name: mil
  group: null
  tags: []
  log_text: false
  id: bba1609a3bdc
data:
  _target_: detoxlab.datamodules.comments.CommentDataModule
  path: null
  test_path: null
  hub: null
  columns:
    text: null
    label: null
  tokenizer: openai-community/gpt2
  min_tokens: 5
  max_tokens: 200
  val_share: 0.05
  limit: null
  batch_size: 64
method: mil
identities: null
model:
  _target_: detoxlab.lightning_modules.mil.MIL
  init: openai-community/gpt2
  width: 8
  hidden: 8
  classifier_hidden: 4
  dropout: 0.2
  pooled_weight: 1.0
  word_weight: 10.0
  optimizer: adamw
  lr: 0.01
  weight_decay: 0.05
  warmup: 0.05
evaluation:
  _target_: detoxlab.jobs.mil_evaluation.HeldOutComments
  spans: null
