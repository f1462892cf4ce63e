# @package _global_
# train.py experiment=reward_ablation: DAC with every subset of the three reward terms.
defaults:
  - override /model: dac

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      reward.alpha1: 1,0
      reward.alpha2: 2,0
      reward.alpha3: 0.5,0
