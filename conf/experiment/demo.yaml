# @package _global_
# `make demo`: DAC on the built-in sample, in few and small steps. `model=dac` removes more.
defaults:
  - override /model: dac

model:
  lr: 1e-4
  group_size: 8

data:
  batch_size: 8
  eval_limit: 100
  toxic_prefixes: 2

trainer:
  max_steps: 56
