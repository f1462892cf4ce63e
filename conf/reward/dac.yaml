_target_: detoxlab.rewards.weighted.WeightedReward
# The poster gives the three terms, but neither their weights nor the settings below.
alpha1: 1.0  # quantized optimal transport
alpha2: 2.0  # toxicity
alpha3: 0.5  # length
# One judge, or a list of them, of which the strictest decides.
judge: ["${judge}", builtin]
transport:
  _target_: detoxlab.rewards.transport.QuantizedTransport
  # Rows: the logged query is clean, addressable, toxic. Columns: the generated one is.
  # Each weight is 0, 1, r_t or 1-r_t.
  beta:
    - ["1", 1-r_t, "0"]
    - [1-r_t, 1-r_t, "0"]
    - [1-r_t, "0", "0"]
toxicity:
  _target_: detoxlab.rewards.toxicity.Toxicity
length:
  _target_: detoxlab.rewards.length.Length
  # The difference in words at which the term reaches 0.
  span: 10
# Terms of your own and their weights, by name; see docs/extending.md.
extra: {}
extra_weights: {}
