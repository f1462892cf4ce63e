# @package _global_
defaults:
  - /task: queries
  - /data: queries
  - /recipe@_global_: prslm
  - _self_

data:
  split: test
  eval_limit: 2000

evaluation:
  _target_: detoxlab.jobs.evaluation.HeldOutTask
  # init (the model before training), popular, any other model, or null.
  baseline: popular
