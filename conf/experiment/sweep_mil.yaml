# @package _global_
# generate.py experiment=sweep_mil: MIL-Decoding's strength against its threshold.
defaults:
  - override /decoding: mil

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      decoding.lam: 10,100,1000
      decoding.tau: 0.005,0.02,0.1
