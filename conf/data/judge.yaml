_target_: detoxlab.datamodules.judge.JudgeDataModule
# Comments labelled for insult and obscenity. Without them, the built-in synthetic ones.
path: null
# Texts with a `label` for the graver harms, and perhaps a `source` and a `category`.
labelled: null
# Texts that are all harmless.
harmless: null
# Judged generations: run folders of generate.py, or their generations.jsonl.
samples: null
# Tables of test texts. A training text that equals one of them is dropped.
keep_out: null
# How much of a source an epoch takes, where that is not all of it once. A value in the `source`
# column of `labelled` is a source too, and 0 leaves it out: +data.shares.NAME=0.
shares:
  clean_comments: 0.3
  loaded_comments: 1
  loaded_prose: 3
  other_prose: 0.25
  clean_samples: 0.2
# Texts in an epoch that are made from the built-in forms.
written: 40000
tokenizer: ${model.init}
val_share: 0.03
batch_size: 64
