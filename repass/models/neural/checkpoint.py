"""The state of a training run, kept beside its output so that a killed run can resume."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from repass.errors import RepassError, log
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.models.neural.store import WEIGHTS, to_arrays, to_tensors

_KIND = "checkpoint"


@dataclass
class TrainingState:
    """How far a run has come."""

    epoch: int = 1  # the one under way
    step: int = 0  # batches done in it
    loss: float = 0.0  # summed over those batches
    count: float = 0.0
    halvings: int = 0
    best_epoch: int = 0
    curve: list[dict[str, Any]] = field(default_factory=list)  # from epoch 0, the untrained start


@dataclass
class Run:
    network: nn.Module
    optimizer: torch.optim.Optimizer
    path: Path
    fingerprint: str  # of the text and the options
    state: TrainingState = field(default_factory=TrainingState)
    best: dict[str, Tensor] = field(default_factory=dict)

    def keep_as_best(self) -> None:
        self.best = {name: value.clone() for name, value in self.network.state_dict().items()}

    def save(self) -> None:
        arrays = to_arrays(self.network.state_dict(), WEIGHTS) | to_arrays(self.best, "best.")
        moments = self.optimizer.state_dict()["state"]
        for number, tensors in moments.items():
            arrays |= to_arrays(tensors, f"optimizer.{number}.")
        header = {
            "fingerprint": self.fingerprint,
            "standing": asdict(self.state),
            "updated": list(moments),
        }
        save_model(self.path, ModelFile(_KIND, header, arrays))

    def resume(self) -> bool:
        """Take up the checkpoint, if there is an undamaged one of the same text and options."""
        if not self.path.exists():
            return False
        try:
            stored = load_model(self.path, _KIND)
        except RepassError:
            log.warning(f"{self.path} is damaged or of a newer repass, so training starts afresh.")
            return False
        if stored.header["fingerprint"] != self.fingerprint:
            log.info(f"{self.path} is of other text or options, so training starts afresh.")
            return False
        self.network.load_state_dict(to_tensors(stored.arrays, WEIGHTS))
        self.best = to_tensors(stored.arrays, "best.")
        optimizer = self.optimizer.state_dict()
        for number in stored.header["updated"]:
            moments = to_tensors(stored.arrays, f"optimizer.{number}.")
            optimizer["state"][number] = moments | {"step": moments["step"].reshape(())}
        self.optimizer.load_state_dict(optimizer)
        self.state = TrainingState(**stored.header["standing"])
        return True


def checkpoint_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.checkpoint")
