# @package _global_
# PrsLM on the AOL log. Give data.path.
defaults:
  - override /model: prslm

data:
  val_from: "2006-05-16"
  test_from: "2006-05-24"
  follow_ups_only: true
  eval_limit: null

trainer:
  max_epochs: 1
