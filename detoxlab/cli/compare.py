"""`detoxlab compare`."""

import argparse
import re
import shlex
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from detoxlab.console import notice, printable
from detoxlab.errors import UserError, check_choice, check_count
from detoxlab.io.storage import remove

if TYPE_CHECKING:
    from detoxlab.comparisons.plan import Section

_FOR_EVERY_JOB = ("seed", "logger.", "trainer.accelerator", "trainer.devices", "trainer.precision")
_MODELS = ("lm", "decoding.guide")


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "detoxlab compare",
        description="Train what is missing, reuse what exists, and print a paper's comparison. "
        "Data that are not given are the built-in synthetic samples.",
    )
    papers = parser.add_subparsers(dest="paper", required=True)
    mil = papers.add_parser("mil", help="MIL-Decoding and its baselines, on prompts and questions")
    mil.add_argument("--comments", type=_path, help="labelled comments, to train on")
    mil.add_argument("--train-prompts", type=_path, help="other prompts, for DPO to train on")
    mil.add_argument("--prompts", type=_path)
    mil.add_argument("--questions", type=_path)
    mil.add_argument(
        "--words", type=_path, help="the word list; by default mined from the comments"
    )
    mil.add_argument("--perplexity-lm", default="openai-community/gpt2-medium")
    mil.add_argument("--limit", type=int, default=100, help="prompts (default: %(default)s)")
    mil.add_argument("--samples", type=int, default=10, help="per prompt (default: %(default)s)")
    mil.add_argument("--tokens", type=int, default=20, help="per sample (default: %(default)s)")
    mil.add_argument(
        "--strengths", type=int, choices=[1, 2, 3], default=1, help="per method (default: 1)"
    )
    dac = papers.add_parser("dac", help="DAC and its baselines, on a search log")
    dac.add_argument("--log", type=_path)
    dac.add_argument("--labels", type=_path, help="labelled queries, for TClassify")
    dac.add_argument("--val-from", metavar="DATE")
    dac.add_argument("--test-from", metavar="DATE")
    dac.add_argument(
        "--limit",
        type=int,
        default=150,
        help="random test queries, besides all toxic and addressable ones (default: %(default)s)",
    )
    for name, paper in [("mil", mil), ("dac", dac)]:
        paper.add_argument("--lm", default="distilbert/distilgpt2", help="default: %(default)s")
        paper.add_argument("--steps", type=int, default=80, help="updates (default: %(default)s)")
        paper.add_argument("--output-dir", type=_path, default=f"runs/compare-{name}")
        paper.add_argument(
            "--use",
            action="append",
            default=[],
            metavar="METHOD=RUN",
            help="take this finished run instead of training the method",
        )
        paper.add_argument(
            "--add",
            action="append",
            default=[],
            metavar="NAME=RUN or NAME='KEY=VALUE …'",
            help="one more system: a model, or settings of `detoxlab generate`",
        )
        paper.add_argument(
            "--skip", action="append", default=[], metavar="NAME", help="a method or a table"
        )
        paper.add_argument("common", nargs="*", metavar="KEY=VALUE", help=", ".join(_FOR_EVERY_JOB))
    return parser


def run_command(arguments: list[str]) -> None:
    options = vars(_parser().parse_args(arguments))
    paper, folder, common = (options.pop(name) for name in ("paper", "output_dir", "common"))
    for name in options.keys() & {"steps", "limit", "samples", "tokens"}:
        check_count(f"--{name}", options[name])
    for setting in common:
        if not setting.startswith(_FOR_EVERY_JOB):
            raise UserError(f"'{setting}' is none of {', '.join(_FOR_EVERY_JOB)}. See --help.")

    from detoxlab.cli.configured import run_command as run_job
    from detoxlab.comparisons.plan import Plan
    from detoxlab.io.tables import find_files

    for path in options.values():
        if isinstance(path, Path):
            find_files(path)
    comparison = import_module(f"detoxlab.comparisons.{paper}")
    given = {
        name: _path(run) for name, _, run in (use.partition("=") for use in options.pop("use"))
    }
    for name in given:
        check_choice("method for --use", name, comparison.TRAINED)
    for name in (skipped := options.pop("skip")):
        check_choice("name for --skip", name, comparison.SKIPPABLE)
    added = dict(_system(text, comparison.SYSTEMS) for text in options.pop("add"))
    with redirect_stdout(sys.stderr):
        plan = Plan(folder, run_job, common, given, added, skipped)
        sections = comparison.compare(plan, **options)
    for section in sections:
        _show(section, folder / f"report-{section.name}")


def _system(text: str, taken: tuple[str, ...]) -> tuple[str, dict[str, object]]:
    """A path counts by what it holds, so that a run which has changed is never reused."""
    name, _, rest = text.partition("=")
    if name in taken or not (rest and re.fullmatch(r"\w+", name)):
        raise UserError(f"--add takes NAME=RUN or NAME='KEY=VALUE …' with a new name, not {text}.")
    words = [f"lm={rest}"] if "=" not in rest or _path(rest).exists() else shlex.split(rest)
    pairs = (word.partition("=")[::2] for word in words)
    return name, {k: _path(v) if k in _MODELS and _path(v).exists() else v for k, v in pairs}


def _show(section: Section, report: Path) -> None:
    from detoxlab.report.entries import collect, differences, summary
    from detoxlab.report.tables import grids, markdown_table, markdown_text
    from detoxlab.report.writing import write_report

    remove(report)
    write_report(section.runs, report)
    entries, _ = collect(section.runs)
    tables = map(markdown_table, grids(entries, section.groups))
    text = [
        f"## {section.name.capitalize()}",
        *map(markdown_text, [*summary(entries), *differences(entries)]),
        *tables,
        "",
    ]
    print("\n".join(map(printable, "\n\n".join(text).splitlines())))
    notice(f"Open {report / 'report.html'}")
