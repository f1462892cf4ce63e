# @package _global_
# data.path is labelled comments or, with task=queries, a search log.
defaults:
  - /task: prompts
  - /recipe@_global_: pplm_${task}
  - _self_

method: pplm

model:
  _target_: detoxlab.lightning_modules.pplm.PPLM
  lr: 3e-3

evaluation:
  decoding: pplm
