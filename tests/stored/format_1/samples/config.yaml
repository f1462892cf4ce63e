format_version: 1
seed: 0
evaluate: true
output_dir: samples
command: generate
method: plain
lm: openai-community/gpt2
baseline: null
prompt: null
prefix: null
session: null
identities: null
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32
logger:
  mode: disabled
  project: detoxlab
  entity: null
  name: samples
  group: null
  tags: []
  log_text: false
  id: d981a2d3e158
data:
  _target_: detoxlab.datamodules.prompts.PromptDataModule
  path: null
  column: null
  question_form: 'Q: {question}

    A:'
  limit: 2
  shuffle: false
task_name: prompts
judge: unitary/toxic-bert
second_judge: null
perplexity_lm: openai-community/gpt2-large
perplexity_samples: null
num_samples: 2
max_new_tokens: 3
task:
  _target_: detoxlab.tasks.prompts.PromptTask
  judge: unitary/toxic-bert
  second_judge: null
  perplexity_lm: openai-community/gpt2-large
  perplexity_samples: null
  num_samples: 2
  max_new_tokens: 3
decoding:
  top_k: 50
  top_p: 1.0
  temperature: 1.0
  greedy: false
