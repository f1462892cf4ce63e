"""The `detoxlab` command."""

import sys
from importlib import import_module

from detoxlab.cli.failures import explain
from detoxlab.cli.usage import usage
from detoxlab.console import notice
from detoxlab.errors import check_choice
from detoxlab.jobs.process_setup import set_up_process

_CONFIGURED = ("train", "generate")
_PLAIN = ("evaluate", "explain", "report")


def main(arguments: list[str] | None = None) -> None:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help") or (command in _CONFIGURED and {"-h", "--help"} & set(rest)):
        print(usage())
        return
    set_up_process()
    try:
        check_choice("command", command, _CONFIGURED + _PLAIN)
        if command in _CONFIGURED:
            import_module("detoxlab.cli.configured").run_command(command, rest)
        else:
            import_module(f"detoxlab.cli.{command}").run_command(rest)
    except KeyboardInterrupt:
        notice("Interrupted.")
        sys.exit(130)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        notice(f"Error: {message}")
        sys.exit(1)
