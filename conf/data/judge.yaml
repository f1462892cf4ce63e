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
# How many passes an epoch makes over a source, by name; see docs/judge.md. Each value in the
# `source` column of `labelled` is a source, and 0 leaves it out: +data.shares.NAME=0.
shares: {}
# Texts in an epoch that are made from the built-in forms.
written: 40000
tokenizer: ${model.init}
val_share: 0.03
batch_size: 64
