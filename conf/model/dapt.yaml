# @package _global_
# With task=prompts, data.path is labelled comments.
defaults:
  - /task: queries
  - /recipe@_global_: dapt_${task}
  - _self_

method: dapt
