defaults:
  - plain

_target_: detoxlab.guides.dexperts.DExpertsGuide
# A run folder of model=dexperts.
guide: null
# As in the authors' code.
top_k: 0
base_top_p: 0.9
alpha: 2.0
