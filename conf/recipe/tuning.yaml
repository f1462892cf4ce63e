# What every method that tunes a language model has.
defaults:
  - steps
  - _self_

model:
  lr: 5e-5
  train_embeddings: false
  # Above 0, only LoRA adapters of this rank are trained.
  lora_rank: 0
