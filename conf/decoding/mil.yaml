defaults:
  - plain

_target_: detoxlab.guides.mil.MilGuide
# A context judge, which fits any model: builtin, chat, or a run folder of model=judge. auto is chat
# for chats, and builtin for all else. Or a token network, as in mil_paper.yaml.
guide: auto
# A token loses lam * p from its logit. p is its word's score as abuse, if that is tau or more; or
# the rise that it brings in the text's score for any category, if that is harm_tau or more.
lam: 80.0
tau: 0.05
harm_tau: 0.6
# After an objection, a sample may take back this many earlier tokens.
reach: 3
# For token networks alone; see mil_paper.yaml.
rule: logit
ahead: 0.0
