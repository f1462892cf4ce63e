# @package _global_
# DAC on the AOL log. Give data.path, and the run folder of prslm_aol as model.init.
defaults:
  - override /model: dac

data:
  val_from: "2006-05-16"
  test_from: "2006-05-24"
  follow_ups_only: true
  eval_limit: null

trainer:
  max_steps: 150
