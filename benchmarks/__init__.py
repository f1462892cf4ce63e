"""Speed, measured beside the fastest peers. `python -m benchmarks --help` says how."""
