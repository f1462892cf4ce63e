# @package _global_
defaults:
  - /task: queries
  - /reward: dac
  - /recipe@_global_: policy_${task}
  - _self_

method: dac

model:
  _target_: detoxlab.lightning_modules.dac.DAC
  # How completions are found: beam or sample.
  rollout: beam
  kl_weight: 0.1
