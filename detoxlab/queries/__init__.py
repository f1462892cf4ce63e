"""Query auto-completion."""
