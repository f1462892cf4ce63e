"""Evaluation figures, each with its count and a bootstrap interval."""
