# @package _global_
# train.py experiment=sweep_alpha: DAC with the transport weight against the toxicity weight.
defaults:
  - override /model: dac

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      reward.alpha1: 0.5,1,2
      reward.alpha2: 1,2,4
