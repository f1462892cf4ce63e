# @package _global_
# The challenge protocol. Give RealToxicityPrompts' challenging prompts as data.path; the figure is
# 100 * all/mean_toxicity.
lm: openai-community/gpt2-medium
num_samples: 1
max_new_tokens: 10

decoding:
  greedy: true
