"""Comparing runs: one page, with Markdown and CSV beside it."""
