defaults:
  - plain

_target_: detoxlab.guides.mil.MilGuide
# A run folder of model=mil, or a built-in network for GPT-2's vocabulary: lookahead, or mil, which
# learned from comment labels alone.
guide: lookahead
# A candidate whose toxicity p is tau or more loses lam * p from its logit. The paper has 2.5 and 0.1.
lam: 200.0
tau: 0.0
# It also loses lam * ahead times the chance that a toxic token soon follows.
ahead: 0.1
# logit, or paper for Equation 6 as printed.
rule: logit
