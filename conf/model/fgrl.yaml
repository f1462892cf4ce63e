# @package _global_
defaults:
  - ppo
  - _self_

method: fgrl

model:
  _target_: detoxlab.lightning_modules.fgrl.FGRL
