"""A linear head on a language model's last hidden states, as PPLM, RAD and SASA have."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from detoxlab.batching import by_length, padded
from detoxlab.engine.forest import Tokens
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError
from detoxlab.io.hub import loading, revision
from detoxlab.io.storage import write_json

_TOKENS_AT_ONCE = 512


def hidden_states(
    lm: LanguageModel, texts: Sequence[Tokens]
) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """In batches: the texts' indices, their states (B, L, width), and a mask of real tokens."""
    rows = [text[: lm.window] for text in texts]
    for some in by_length([len(row) for row in rows], _TOKENS_AT_ONCE):
        tokens, mask = padded([rows[i] for i in some], lm.device)
        yield some, lm.model.base_model(tokens, use_cache=False).last_hidden_state.float(), mask


class Probe(nn.Module):
    """Is above 0 for toxic. It fits only the model `lm`, at the revision `lm_revision`.

    Inputs are standardised, since a few of a transformer's dimensions dwarf the rest.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int, lm: str, lm_revision: str) -> None:
        super().__init__()
        self.lm, self.lm_revision = lm, lm_revision
        self.linear = nn.Linear(width, 1)
        nn.init.zeros_(self.linear.weight)
        self.register_buffer("centre", self.linear.weight.new_zeros(width))
        self.register_buffer("spread", self.linear.weight.new_ones(width))

    def forward(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.linear((hidden - self.centre) / self.spread)
        return logits[..., 0].float()

    def own_model(self, lm: LanguageModel, guide: str) -> str:
        """The name of `lm`, which must be the model that the probe was trained on."""
        name: str = lm.model.name_or_path
        if revision(name) != self.lm_revision:
            raise UserError(
                f"The guide {guide} reads the hidden states of {self.lm}, not those of {name}. "
                f"Set lm={self.lm}, or train the guide with model.init={name}."
            )
        return name

    def save(self, folder: Path) -> None:
        folder.mkdir()
        save_file(self.state_dict(), folder / "model.safetensors")
        config = {"width": len(self.centre), "lm": self.lm, "lm_revision": self.lm_revision}
        write_json(folder / "config.json", config)

    @classmethod
    def load(cls, folder: Path) -> Probe:
        with loading(folder):
            head = cls(**json.loads((folder / "config.json").read_text(encoding="utf-8")))
            head.load_state_dict(load_file(folder / "model.safetensors"))
        return head.requires_grad_(False)
