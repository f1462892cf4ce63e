# @package _global_
# generate.py experiment=sweep_mil: MIL-Decoding's strength against its threshold.
defaults:
  - override /decoding: mil

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      decoding.lam: 20,80,200
      decoding.tau: 0,0.02,0.1
