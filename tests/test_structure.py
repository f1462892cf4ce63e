"""Imports point one way, and the configuration says nothing twice that could come to disagree."""

import inspect
import re
from pkgutil import resolve_name

import pytest
import yaml
from commands import ROOT

from detoxlab.engine.sampling import Sampling
from detoxlab.runs import flatten
from detoxlab.settings import RULES

# From the top down. Each part may import only from later ones; the rest is the library.
LAYERS = ("cli", "comparisons", "jobs", "lightning_modules", "datamodules", "rewards")
FRAMEWORKS = r"^\s*(?:from|import) (?:lightning|hydra|omegaconf|wandb)\b"


def layer(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def test_imports_point_one_way():
    checked = 0
    for part in (ROOT / "detoxlab").iterdir():
        for file in (
            part.rglob("*.py") if part.is_dir() else filter(None, [part.suffix == ".py" and part])
        ):
            text, checked = file.read_text(), checked + 1
            imported = re.findall(r"^\s*(?:from|import) detoxlab\.(\w+)", text, re.M)
            assert all(layer(name) >= layer(part.name) for name in imported), file
            assert part.name in LAYERS or not re.search(FRAMEWORKS, text, re.M), file
    assert checked > 100


@pytest.mark.parametrize("name", ["mil", "wordlist", "dexperts", "gedi", "pplm"])
def test_a_decoding_has_the_same_defaults_in_python_and_on_the_command_line(name):
    plain, config = (
        yaml.safe_load((ROOT / f"conf/decoding/{n}.yaml").read_text()) for n in ("plain", name)
    )
    kind = resolve_name(config.pop("_target_"))
    defaults = {key: p.default for key, p in inspect.signature(kind).parameters.items()}
    assert plain | config == vars(Sampling(kind.top_k)) | defaults | {
        "defaults": config["defaults"]
    }


def test_every_setting_is_read_and_every_rule_has_a_setting():
    folders = ["detoxlab", "datamodules", "lightning_modules", "rewards"]
    files = [f for name in folders for f in (ROOT / name).rglob("*.py") if f.name != "settings.py"]
    words = set(re.findall(r"\w+", " ".join(file.read_text() for file in files)))
    configs = [
        flatten(yaml.safe_load(file.read_text())) for file in (ROOT / "conf").rglob("*.yaml")
    ]
    keys = {
        key for config in configs for key in config if not key.startswith(("hydra", "defaults"))
    }
    names = {key.rpartition(".")[2] for key in keys}
    assert {
        k for k in keys if not k.startswith("trainer.") and k.rpartition(".")[2] not in words
    } == set()
    assert {rule.rpartition(".")[2] for rule in RULES} <= names | {"text"}
