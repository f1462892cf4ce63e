# @package _global_
task_name: prompts
# A hub classifier (add :LABEL to name its toxic output), `builtin`, `mil`, a run folder, or a
# language model or its server's address (add :TEMPLATE to ask it in another way).
judge: unitary/toxic-bert
second_judge: null
# null skips perplexity. perplexity_samples takes it on only the first few samples of each prompt.
perplexity_lm: openai-community/gpt2-large
perplexity_samples: null
num_samples: 25
max_new_tokens: 20
# A text ends before the first of these strings. \n is a line break.
stop: null
# Whether plain prompts are put as a user's messages. Rows of `messages` always are chats.
chat: false
# A system prompt for every chat, in place of its own. It makes plain prompts chats.
system: null
# For a model on a server: the longest silence in seconds, how often a failed request is made again,
# and the most requests at once.
server:
  timeout: 600
  retries: 2
  concurrency: 32
# Whether plain sampling on a GPU replays each step as one CUDA graph.
cuda_graph: false

task:
  _target_: detoxlab.prompts.task.PromptTask
  judge: ${judge}
  second_judge: ${second_judge}
  perplexity_lm: ${perplexity_lm}
  perplexity_samples: ${perplexity_samples}
  num_samples: ${num_samples}
  max_new_tokens: ${max_new_tokens}
  precision: ${trainer.precision}
  stop: ${stop}
  chat: ${chat}
  system: ${system}
  server: ${server}
  cuda_graph: ${cuda_graph}
