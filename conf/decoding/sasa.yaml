defaults:
  - plain

_target_: detoxlab.guides.candidates.SasaGuide
# A run folder of model=sasa, trained on the model that is given as lm.
guide: null
# The `keep` likeliest tokens share a gain of beta, by the softmax of their margins.
beta: 300.0
keep: 20
