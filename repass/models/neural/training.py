"""The one training loop of all the neural models."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from repass import __version__
from repass.errors import RepassError, log
from repass.models.modelfile import ModelFile, save_model
from repass.models.neural.checkpoint import Run, checkpoint_path
from repass.models.neural.device import best_device, reseed, seeded
from repass.models.neural.settings import Options
from repass.models.neural.store import WEIGHTS, Network, to_arrays
from repass.progress import progress

Batch = TypeVar("Batch")
Net = TypeVar("Net", bound=nn.Module, contravariant=True)

_CHECKPOINT_SECONDS = 300.0  # within an epoch; there is one after each in any case
_WARM_UP_STEPS = 30
_MAX_GRADIENT_NORM = 1.0


class Objective(Protocol[Net, Batch]):
    """What a network learns from. A batch may be any light description, such as row numbers."""

    @property
    def perplexity(self) -> bool:
        """Whether the mean loss is shown as a perplexity."""
        ...

    def data(self) -> Sequence[NDArray[Any]]:
        """Arrays that change if the training data does, to recognise a stale checkpoint."""
        ...

    def epoch(self, rng: np.random.Generator) -> Sequence[Batch]:
        """One pass over the training data, which depends on `rng` alone."""
        ...

    def held_out(self) -> Sequence[Batch]:
        """The same batches every time."""
        ...

    def loss(self, network: Net, batch: Batch) -> tuple[Tensor, float]:
        """The batch's summed loss, and the number of words or sentences that it is over."""
        ...


@dataclass(frozen=True)
class Schedule:
    """AdamW's rate falls linearly to zero over `epochs`; with no limit it is only halved.

    After an epoch that worsens the held-out loss, the best weights are restored and the rate
    is halved. The `patience`-th such epoch ends the run.
    """

    rate: float
    epochs: int | None = None
    patience: int = Options.patience
    weight_decay: float = 0.05
    seed: int = 1


class _Diverged(Exception):
    pass


def train_network(
    build: Callable[[], Network],
    objective: Objective[Network, Batch],
    schedule: Schedule,
    model: ModelFile,
    output: Path,
) -> None:
    """Train the network that `build` makes, and write `model` with its best weights added.

    The model's header must hold every option that is not in the schedule, since it decides
    whether a checkpoint belongs to this run. The header gains `training`, with the curve.
    """
    with seeded(schedule.seed % 2**63):
        network = build().to(best_device())
        fingerprint = _fingerprint(objective, schedule, model)
        run = Run(network, _optimizer(network, schedule), checkpoint_path(output), fingerprint)
        if run.resume():
            log.info(f"{model.kind}: resuming in epoch {run.state.epoch} from {run.path}")
        else:
            run.state.curve.append({"epoch": 0, "held_out": _held_out_loss(run, objective)})
            run.keep_as_best()
        # The moments of rare words decay into denormal numbers, which many CPUs handle slowly.
        torch.set_flush_denormal(True)
        try:
            ending = _train(run, objective, schedule, model.kind)
        except _Diverged:
            ending = "diverged"
        finally:
            torch.set_flush_denormal(False)
    _report_trouble(run, ending, schedule, output)
    state = run.state
    record = {"ending": ending, "best_epoch": state.best_epoch, "curve": state.curve}
    header = {**model.header, "training": asdict(schedule) | record}
    arrays = {**model.arrays, **to_arrays(run.best, WEIGHTS)}
    save_model(output, ModelFile(model.kind, header, arrays))
    run.path.unlink(missing_ok=True)


def _fingerprint(objective: Objective[Any, Any], schedule: Schedule, model: ModelFile) -> str:
    arrays = {f"data.{number}": array for number, array in enumerate(objective.data())}
    data = ModelFile(model.kind, {}, {**model.arrays, **arrays}).checksum()
    parts = [__version__, model.kind, model.header, asdict(schedule), data]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: list[dict[str, Any]] = [
        {"params": [weights for weights in network.parameters() if weights.dim() > 1]},
        {"params": [bias for bias in network.parameters() if bias.dim() < 2], "weight_decay": 0.0},
    ]
    decay = schedule.weight_decay
    return torch.optim.AdamW(groups, schedule.rate, (0.9, 0.99), weight_decay=decay, fused=True)


def _train(run: Run, objective: Objective[Any, Any], schedule: Schedule, kind: str) -> str:
    """Run the remaining epochs, and say why they ended."""
    state = run.state
    limit = f" of {schedule.epochs}" if schedule.epochs else ""
    for epoch in count(state.epoch):
        if state.halvings >= schedule.patience:
            return "stopped early"
        if schedule.epochs and epoch > schedule.epochs:
            break
        title = f"{kind} epoch {epoch}{limit}"
        _run_epoch(run, objective, schedule, title)
        loss = _held_out_loss(run, objective)
        if not loss < 2 * state.curve[0]["held_out"] + 1:  # far worse than untrained, or NaN
            raise _Diverged
        training = state.loss / state.count
        line = f"{title}: training {_shown(training, objective)}, "
        line += f"held-out {_shown(loss, objective)}"
        point = {"epoch": epoch, "training": training, "held_out": loss}
        state.curve.append(point | {"halvings": state.halvings})
        if loss < state.curve[state.best_epoch]["held_out"]:
            state.best_epoch = epoch
            run.keep_as_best()
        else:
            state.halvings += 1
            run.network.load_state_dict(run.best)
            line += "; no better, so the rate is halved"
        state.epoch, state.step, state.loss, state.count = epoch + 1, 0, 0.0, 0.0
        run.save()
        log.info(line)
    return "reached the last epoch"


def _run_epoch(run: Run, objective: Objective[Any, Any], schedule: Schedule, title: str) -> None:
    state = run.state
    rng = np.random.default_rng([schedule.seed % 2**63, state.epoch])
    batches = objective.epoch(rng)
    seeds = rng.integers(2**63, size=len(batches)).tolist()  # so that any step can be resumed
    saved = time.monotonic()
    run.network.train()
    with progress(title, len(batches)) as bar:
        bar.note(f"held-out {_shown(state.curve[-1]['held_out'], objective)}")
        bar.advance(state.step)
        for step in range(state.step, len(batches)):
            reseed(seeds[step])
            done = (state.epoch - 1) * len(batches) + step
            rate = schedule.rate / 2**state.halvings * min(1, (done + 1) / _WARM_UP_STEPS)
            if schedule.epochs:
                rate *= 1 - done / (schedule.epochs * len(batches))
            loss, size = objective.loss(run.network, batches[step])
            _update(run, loss / size, rate)
            state.step = step + 1
            state.loss += loss.item()
            state.count += size
            bar.advance()
            if time.monotonic() - saved >= _CHECKPOINT_SECONDS:
                run.save()
                saved = time.monotonic()


def _update(run: Run, loss: Tensor, rate: float) -> None:
    run.optimizer.zero_grad()
    loss.backward()
    weights = list(run.network.parameters())
    length = nn.utils.get_total_norm([each.grad for each in weights if each.grad is not None])
    if not math.isfinite(loss.item() + length.item()):
        raise _Diverged
    if length > _MAX_GRADIENT_NORM:
        nn.utils.clip_grads_with_norm_(weights, _MAX_GRADIENT_NORM, length)
    for group in run.optimizer.param_groups:
        group["lr"] = rate
    run.optimizer.step()


@torch.no_grad()
def _held_out_loss(run: Run, objective: Objective[Any, Any]) -> float:
    run.network.eval()
    reseed(0)
    losses = [objective.loss(run.network, batch) for batch in objective.held_out()]
    return sum(loss.item() for loss, _ in losses) / sum(size for _, size in losses)


def _shown(loss: float, objective: Objective[Any, Any]) -> str:
    if objective.perplexity:
        return f"perplexity {math.exp(min(loss, 50)):.1f}"
    return f"loss {loss:.4f}"


def _report_trouble(run: Run, ending: str, schedule: Schedule, output: Path) -> None:
    epoch, best = run.state.epoch, run.state.best_epoch
    if ending == "diverged":
        cause = f"training diverged in epoch {epoch}"
        remedy = f"Try a rate well below {schedule.rate:g}."
        if not best:
            run.path.unlink(missing_ok=True)
            raise RepassError(f"{cause}, with nothing yet worth keeping. {remedy}", output)
        log.warning(f"{output}: {cause}, so this is the model of epoch {best}. {remedy}")
    elif not best:
        cause = "no epoch lowered the held-out loss, so the model has learnt nothing."
        log.warning(f"{output}: {cause} Give more text, or a lower rate.")
