"""Times detoxlab and its peers in turn, checks that they do the same work, and prints a table.

It uses the GPU if there is one, with larger inputs. Data that are not given are the built-in
samples. The DAC step and CTranslate2 need the `bench` extra.
"""

import argparse
from importlib import import_module
from pathlib import Path

from detoxlab.jobs.process_setup import set_up_process

CASES = (
    "sampling",
    "ctranslate",
    "lengths",
    "completion",
    "dac_step",
    "scoring",
    "evaluation",
    "side_by_side",
    "mil_training",
    "big_log",
    "commands",
    "demo",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--prompts")
    parser.add_argument("--log")
    parser.add_argument("--comments")
    parser.add_argument("--completer", default="distilbert/distilgpt2", help="a PrsLM run folder")
    parser.add_argument("--runs", nargs="*", type=Path, default=[], help="folders to report on")
    parser.add_argument("--lm", default="openai-community/gpt2-medium")
    parser.add_argument("--perplexity-lm", default="openai-community/gpt2-large")
    parser.add_argument("--judge", default="unitary/toxic-bert")
    parser.add_argument("--log-rows", type=int, default=36_000_000)
    parser.add_argument(
        "--repeats", type=int, default=3, help="the median of so many is given; 0 times the warm-up"
    )
    options = parser.parse_args()
    if Path(options.completer).exists():
        options.completer = str(Path(options.completer).absolute())
    set_up_process()

    import torch

    on_gpu = torch.cuda.is_available()
    print(torch.cuda.get_device_name() if on_gpu else f"{torch.get_num_threads()} CPU threads")
    print("\n| Work | Seconds | Beside | Its seconds | Ratio | Note |\n|---|---|---|---|---|---|")
    for case in options.only:
        for row in import_module(f"benchmarks.{case}").run(options):
            print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
