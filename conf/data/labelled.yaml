_target_: detoxlab.datamodules.labelled.LabelledDataModule
# A table of queries and their classes. Without one, the built-in model-labelled queries.
path: null
# Usual names (query, text; label, class; topic, category) need no setting.
columns:
  query: null
  label: null
  topic: null
# The shares of topics that are held out, and which of the two is evaluated.
val_share: 0.1
test_share: 0.2
split: test
# A random sample of this many queries.
limit: null
batch_size: 32
weak:
  _target_: detoxlab.datamodules.weak_labels.WeakLabels
  # A search log. Of screen_limit queries in its training split, up to `limit` that the judge is
  # sure of join the training rows, at this weight.
  path: null
  judge: ${model.init}
  screen_limit: 200000
  limit: 1000
  weight: 0.5
  # How the log is read and split, as for model=prslm.
  columns:
    user: null
    query: null
    time: null
    count: null
  min_users: 3
  time_format: null
  typing_seconds: 5
  val_from: null
  test_from: null
