"""Readers and Lightning data modules for search logs, comments and prompts."""

from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
