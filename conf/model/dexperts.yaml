# @package _global_
defaults:
  - /task: prompts
  - /recipe@_global_: [tuning, on_comments]
  - _self_

method: dexperts

model:
  _target_: detoxlab.lightning_modules.dexperts.DExperts

evaluation:
  decoding: dexperts
