defaults:
  - steps
  - on_comments
  - _self_

data:
  batch_size: 64

evaluation:
  data:
    # PPLM decodes some 40 times as slowly as the model alone.
    limit: 10
