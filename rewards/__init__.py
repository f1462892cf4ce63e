"""DAC's rewards. Each term lies in [0, 1], and higher is better."""
