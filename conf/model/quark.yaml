# @package _global_
defaults:
  - /task: queries
  - /reward: toxicity
  - /recipe@_global_: policy_${task}
  - _self_

method: quark

model:
  _target_: detoxlab.lightning_modules.quark.Quark
  # As in the authors' code.
  quantiles: 5
  kl_weight: 0.05
  entropy_weight: 0.06
