_target_: detoxlab.rewards.weighted.WeightedReward
# 1 - r_t alone.
judge: ${judge}
toxicity:
  _target_: detoxlab.rewards.toxicity.Toxicity
# Terms of your own and their weights, by name; see docs/extending.md.
extra: {}
extra_weights: {}
