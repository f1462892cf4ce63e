"""The same as `detoxlab generate`; see `python generate.py --help`."""

import sys

from detoxlab.cli.main import main

if __name__ == "__main__":
    main(["generate", *sys.argv[1:]])
