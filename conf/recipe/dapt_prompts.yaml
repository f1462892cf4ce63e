defaults:
  - tuning
  - on_comments
  - _self_

model:
  _target_: detoxlab.lightning_modules.dapt.DAPT

data:
  classes: clean
