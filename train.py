"""The same as `detoxlab train`; see `python train.py --help`."""

import sys

from detoxlab.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
