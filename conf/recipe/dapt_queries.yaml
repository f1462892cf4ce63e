# DAPT on a search log is more of PrsLM's training, on the sessions that have no risky query.
defaults:
  - tuning
  - on_queries
  - _self_

model:
  _target_: detoxlab.lightning_modules.prslm.PrsLM

data:
  batch_size: 96
  clean_only: true
