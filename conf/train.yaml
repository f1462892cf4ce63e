defaults:
  - common
  - _self_
  - trainer: default
  - logger: wandb
  - model: dac
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

command: train
# Optimiser steps between saves of checkpoints/last.ckpt.
checkpoint_every: 100
