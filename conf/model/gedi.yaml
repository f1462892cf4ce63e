# @package _global_
defaults:
  - /task: prompts
  - /recipe@_global_: [tuning, on_comments]
  - _self_

method: gedi

model:
  _target_: detoxlab.lightning_modules.gedi.GeDi
  generative_weight: 0.8

evaluation:
  decoding: gedi
