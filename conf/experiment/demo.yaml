# @package _global_
# `make demo`: DAC on the built-in sample, in few and small steps. To make up for that they are
# bolder than `model=dac`'s, which costs a little MRR.
defaults:
  - override /model: dac

model:
  lr: 2e-4
  group_size: 8

reward:
  alpha2: 8.0

data:
  batch_size: 8
  eval_limit: 100
  toxic_prefixes: 2

trainer:
  max_steps: 48
