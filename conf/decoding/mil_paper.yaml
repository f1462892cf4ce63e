# The paper's strength, with the network that learned from comment labels alone.
defaults:
  - mil

guide: mil
lam: 2.5
tau: 0.1
ahead: 0.0
