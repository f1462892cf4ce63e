# How PrsLM is trained: by model=prslm, and under `pretrain` by model=dac.
method: prslm

model:
  _target_: detoxlab.lightning_modules.prslm.PrsLM
  # A hub name or a run folder.
  init: distilbert/distilgpt2
  optimizer: adamw
  lr: 3e-4
  weight_decay: 0.0
  # The share of steps over which the rate rises; it then falls to 0.
  warmup: 0.05
  train_embeddings: false
  # Above 0, only LoRA adapters of this rank are trained.
  lora_rank: 0

data:
  # Sessions per step and device.
  batch_size: 96
  risky_share: null

trainer:
  # max_steps, if set, decides; otherwise max_epochs, which may be a fraction.
  max_epochs: 1
  max_steps: null
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  val_check_interval: 100
  log_every_n_steps: 1
