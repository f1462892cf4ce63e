# What every trained method has.
model:
  optimizer: adamw
  weight_decay: 0.0
  # The share of steps over which the rate rises; it then falls to 0.
  warmup: 0.05

trainer:
  # max_steps, if set, decides; otherwise max_epochs, which may be a fraction.
  max_epochs: 1
  max_steps: null
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  val_check_interval: 100
  log_every_n_steps: 1
