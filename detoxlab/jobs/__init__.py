"""Training and generation jobs: plain settings in, a run folder out."""
