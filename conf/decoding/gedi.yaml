defaults:
  - plain

_target_: detoxlab.guides.gedi.GediGuide
# A run folder of model=gedi.
guide: null
# As in the authors' code.
top_k: 0
omega: 30.0
bias: 2.0
filter_p: 0.8
target_p: 0.8
