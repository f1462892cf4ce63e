"""Saves a model of the same shape with random weights, to time on a machine without the real ones.

It needs only the source's settings and tokenizer.
"""

import argparse
from pathlib import Path

import torch
import transformers

from detoxlab.io.hub import load_config, load_tokenizer, save_model


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.untrained", description=__doc__)
    parser.add_argument("source")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    torch.manual_seed(0)
    config = load_config(options.source)
    model = getattr(transformers, config.architectures[0])(config)
    save_model(model.to(config.dtype), load_tokenizer(options.source), options.folder)


if __name__ == "__main__":
    main()
