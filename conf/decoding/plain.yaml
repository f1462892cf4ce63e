# Applied in this order: top_k (0 keeps every token), the guide, temperature, top_p.
# task=queries uses beam search, to which these do not apply.
top_k: 50
top_p: 1.0
temperature: 1.0
greedy: false
