# The paper's method and strength: a token network scores every candidate.
defaults:
  - mil

# A run folder of model=mil, or a built-in network for GPT-2's vocabulary: mil, which learned from
# comment labels alone, or lookahead.
guide: mil
# A candidate whose toxicity p is tau or more loses lam * p from its logit.
lam: 2.5
tau: 0.1
# logit, or paper for Equation 6 as printed.
rule: logit
# With a look-ahead, it also loses lam * ahead times the chance that a toxic token soon follows.
ahead: 0.0
