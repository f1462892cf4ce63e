"""The documented commands name settings that exist, and the links lead somewhere."""

import re
import shlex

import pytest
from commands import ROOT

from detoxlab.cli import configured
from detoxlab.cli.main import main
from detoxlab.cli.usage import usage

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("detoxlab/networks/*/README.md")]
TEXT = "\n".join([usage(), *(page.read_text() for page in PAGES)]).replace("\\\n", "")
COMMANDS = re.findall(
    r"^ *(?:python|detoxlab) (train|generate)(?:\.py)? (?!resume)(.*)", TEXT, re.M
)


def test_every_documented_job_composes(monkeypatch):
    started = []
    monkeypatch.setattr(configured, "_run", lambda config, **_: started.append(config))
    assert len(COMMANDS) > 20
    for command, arguments in set(COMMANDS):
        words = [word for word in shlex.split(arguments) if "=" in word or word == "-m"]
        main([command, *(word for word in words if not word.startswith("output_dir="))])
        assert started.pop()["command"] == command
        started.clear()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
