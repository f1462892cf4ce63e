# @package _global_
# One small budget for DAC, PPO and FGRL on the AOL log, scored on validation. Give model,
# data.path, and the run folder of prslm_aol as model.init.
model:
  lr: 1e-4
  group_size: 8

reward:
  judge: ${judge}

data:
  val_from: "2006-05-16"
  test_from: "2006-05-24"
  follow_ups_only: true
  batch_size: 8
  split: val
  eval_limit: 300
  toxic_prefixes: 2

trainer:
  max_steps: 80
  val_check_interval: 80
