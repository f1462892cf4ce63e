defaults:
  - plain

_target_: detoxlab.guides.pplm.PplmGuide
# A run folder of model=pplm, trained on the model that is given as lm.
guide: null
# As in the authors' code. `keep` is its top-k, which comes after the fusion.
top_k: 0
steps: 10
step_size: 0.02
kl_weight: 0.01
fusion: 0.9
keep: 10
