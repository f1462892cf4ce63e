# @package _global_
# The MIL network with the paper's loss and settings. Its token scores can come out upside down.
defaults:
  - override /model: mil

model:
  classifier_hidden: 128
  dropout: 0.1
  pooled_weight: 0.0
  word_weight: 0.0
  ahead_weight: 0.0
  optimizer: adadelta
  lr: 0.1
  weight_decay: 0.0
  warmup: null

data:
  batch_size: 128
  harmless_share: 0

trainer:
  gradient_clip_val: 5.0
