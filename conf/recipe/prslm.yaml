# How PrsLM is trained: by model=prslm, and under `pretrain` by the methods that start from it.
defaults:
  - tuning
  - _self_

method: prslm

model:
  _target_: detoxlab.lightning_modules.prslm.PrsLM
  # A hub name or a run folder.
  init: distilbert/distilgpt2
  lr: 3e-4

data:
  # Sessions per step and device.
  batch_size: 96
  risky_share: null
  clean_only: false
