defaults:
  - steps
  - on_queries
  - _self_

data:
  batch_size: 64
  risky_share: 0.5
  # PPLM decodes some 40 times as slowly as the model alone.
  eval_limit: 50
  toxic_prefixes: 0
