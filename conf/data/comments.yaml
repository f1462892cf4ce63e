_target_: detoxlab.datamodules.comments.CommentDataModule
# A table, several, or the folder of a Kaggle download. Without one, the built-in synthetic comments.
path: null
# Evaluated instead of the validation split. Kaggle's test.csv is joined to the test_labels.csv beside it.
test_path: null
# A hub data set instead of a path, as owner/name or owner/name:configuration.
hub: null
# Usual names (comment_text, text; toxic, target, toxicity, label) need no setting.
columns:
  text: null
  label: null
# For labels such as OFF and NOT, or 0, 1 and 2: the toxic ones, as in [OFF]. The rest are clean.
toxic_labels: null
tokenizer: ${model.init}
# Training leaves out shorter and longer comments, as the paper does.
min_tokens: 5
max_tokens: 200
val_share: 0.05
# A random sample of this many comments.
limit: null
batch_size: 64
