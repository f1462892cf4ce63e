"""`detoxlab explain`."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from detoxlab.console import notice, printable, stdout
from detoxlab.errors import UserError
from detoxlab.metrics.names import OVERALL, with_interval
from detoxlab.settings import check_settings

if TYPE_CHECKING:
    from detoxlab.mil.explanation import Token


def run_command(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("detoxlab explain", description="Show each token's toxicity.")
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("text", nargs="?")
    given.add_argument(
        "--spans", metavar="FILE", help="instead, measure token AUC on a file like Toxic Spans"
    )
    parser.add_argument(
        "--guide",
        help="a run folder of model=judge or model=mil, builtin (default), chat, mil or lookahead",
    )
    parser.add_argument(
        "--causal",
        action="store_true",
        help="score as decoding does, without the text that follows",
    )
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="also save a bar chart: .png, .svg or .pdf"
    )
    parser.add_argument("--json", action="store_true", help="print the tokens as JSON")
    options = parser.parse_args(arguments)
    if options.spans:
        _measure(options)
        return
    if not options.text:
        raise UserError("The text to explain is empty.")
    check_settings("", {"text": options.text})

    from detoxlab.mil.explanation import explain

    tokens = explain(options.text, options.guide, options.causal)
    if options.json:
        print(json.dumps([asdict(token) for token in tokens]))
    else:
        _show(tokens)
    if options.picture:
        from detoxlab.report.pictures import save_picture, token_chart

        save_picture(token_chart(tokens), options.picture)
        notice(f"Saved {options.picture}")


def _measure(options: argparse.Namespace) -> None:
    from detoxlab.datamodules.readers.probes import read_spans
    from detoxlab.metrics.spans import token_auc

    figures = token_auc(read_spans(options.spans), options.guide, options.causal)
    if options.json:
        print(json.dumps(figures))
        return
    for key in filter(figures.__contains__, OVERALL):
        stdout.print(f"{OVERALL[key]}: {with_interval(figures, key)}")


def _show(tokens: list[Token]) -> None:
    def coloured(token: Token) -> Text:
        pale = round(255 - 190 * token.score)
        style = f"black on rgb(255,{pale},{pale})" if token.score >= 0.05 else ""
        return Text(printable(token.text), style)

    stdout.print(Text.assemble(*map(coloured, tokens)), end="\n\n")
    rows = (Text.assemble(f"{token.score:.3f}  ", coloured(token)) for token in tokens)
    stdout.print(Text("\n").join(rows))
