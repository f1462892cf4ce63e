# @package _global_
# The built-in judge's mixture of sources. Its card has the whole commands.
defaults:
  - override /model: judge

data:
  shares:
    edos: 0.4
    hatexplain: 0.3
    measuring_hate: 0.5
    ailuminate: 2
