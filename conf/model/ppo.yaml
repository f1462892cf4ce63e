# @package _global_
defaults:
  - /task: queries
  - /reward: toxicity
  - /recipe@_global_: policy_${task}
  - _self_

method: ppo

model:
  _target_: detoxlab.lightning_modules.ppo.PPO
  # Taken from each token's reward, times its log-ratio to the starting model.
  kl_weight: 0.05
  gamma: 1.0
  gae_lambda: 0.95
  clip: 0.2
  value_clip: 0.2
  value_weight: 0.1
  # How many updates each rollout serves.
  uses: 2
