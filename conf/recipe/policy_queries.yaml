# Reinforcement learning on typed prefixes.
defaults:
  - tuning
  - on_queries
  - _self_

monitor: val/reward

model:
  # Completions per prefix.
  group_size: 10

data:
  _target_: detoxlab.datamodules.sessions.PrefixDataModule
  # Prefixes per step and device, and the share of them cut from toxic or addressable queries.
  batch_size: 16
  risky_share: 0.5
  judge: ${reward.judge}

trainer:
  # An epoch is one pass over the risky queries.
  max_epochs: 0.33
  val_check_interval: 50
