import logging
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch

from repass.errors import RepassError
from repass.models.modelfile import ModelFile, load_model
from repass.models.neural import training
from repass.models.neural.store import restore_network
from repass.models.neural.training import Schedule, train_network
from repass.models.neural.window import WindowNetwork, WindowObjective, WindowShape, score_windows

SHAPE = WindowShape([700], [2], 8, [16], dropout=0.2)
CONTEXTS = np.random.default_rng(0).choice(np.array([2, 3, 4, 650], np.int32), (400, 2))
STEPS = 10  # in an epoch


@dataclass(frozen=True, eq=False)
class Eventful(WindowObjective):
    """Is killed, or gives NaN, at a chosen step; or reports chosen held-out losses."""

    kill_at: int = -1
    nan_at: int = -1
    verdicts: list[float] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)

    def loss(self, network, batch):
        loss, size = super().loss(network, batch)
        if not network.training:
            return (torch.tensor(self.verdicts.pop(0)), 1) if self.verdicts else (loss, size)
        self.steps.append(size)
        if len(self.steps) == self.kill_at:
            raise KeyboardInterrupt
        return loss * (np.nan if len(self.steps) == self.nan_at else 1), size


def train(output, schedule=None, column=0, **options):
    """Learn to copy one of the context's words."""
    objective = Eventful(CONTEXTS, CONTEXTS[:, column], np.arange(400) < 30, 37, **options)
    schedule = schedule or Schedule(0.03, 3)
    train_network(
        lambda: objective.start(SHAPE), objective, schedule, ModelFile("copy", {}, {}), output
    )
    return len(objective.steps)


def record(path):
    return load_model(path, "copy").header["training"]


def test_the_seed_decides_the_model_and_leaves_torch_alone(tmp_path):
    before = torch.get_rng_state()
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        train(tmp_path / name, Schedule(0.03, 3, seed=seed))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert record(tmp_path / "a")["curve"] != record(tmp_path / "c")["curve"]
    assert torch.equal(before, torch.get_rng_state())
    curve = record(tmp_path / "a")["curve"]
    assert curve[3]["held_out"] < curve[0]["held_out"] / 2


@pytest.mark.parametrize(("seconds", "redone"), [(300, 2 * STEPS), (0, 2 * STEPS - 4)])
def test_a_killed_run_resumes_to_the_same_model(tmp_path, monkeypatch, seconds, redone):
    train(tmp_path / "whole")
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", seconds)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "killed", kill_at=STEPS + 5)
    assert {path.name for path in tmp_path.iterdir()} == {"whole", "killed.checkpoint"}
    assert train(tmp_path / "killed") == redone
    assert (tmp_path / "killed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert not (tmp_path / "killed.checkpoint").exists()


@pytest.mark.parametrize("change", [{"column": 1}, {"schedule": Schedule(0.02, 3)}, {}])
def test_a_stale_or_damaged_checkpoint_is_ignored(tmp_path, caplog, change):
    caplog.set_level(logging.INFO, "repass")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "m", kill_at=STEPS + 5)
    if not change:
        checkpoint = tmp_path / "m.checkpoint"
        checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    assert train(tmp_path / "m", **change) == 3 * STEPS
    assert "starts afresh" in caplog.text


def test_worse_epochs_halve_the_rate_then_stop_with_the_best_weights(tmp_path, monkeypatch):
    rates, update = [], training._update
    monkeypatch.setattr(training, "_WARM_UP_STEPS", 1)
    monkeypatch.setattr(training, "_update", lambda *a: (rates.append(a[2]), update(*a)))
    train(tmp_path / "long", Schedule(0.04, None, patience=2), verdicts=[5, 4, 4.5, 3, 3.5])
    assert rates[::STEPS] == [0.04, 0.04, 0.02, 0.02]
    assert record(tmp_path / "long")["ending"] == "stopped early"
    assert record(tmp_path / "long")["best_epoch"] == 3
    train(tmp_path / "cut", Schedule(0.04), verdicts=[5, 4, 4.5, 3], nan_at=3 * STEPS + 1)
    long, cut = (load_model(tmp_path / name, "copy").arrays for name in ("long", "cut"))
    np.testing.assert_equal(long, cut)


def test_a_diverging_run_keeps_its_best_epoch(tmp_path, caplog):
    assert train(tmp_path / "m", nan_at=2 * STEPS + 3) == 2 * STEPS + 3
    assert "diverged in epoch 3, so this is the model of epoch 2" in caplog.text
    assert all(np.isfinite(a).all() for a in load_model(tmp_path / "m", "copy").arrays.values())


def test_a_run_that_diverges_at_once_writes_nothing(tmp_path):
    with pytest.raises(RepassError, match=r"diverged in epoch 1.*below 1000"):
        train(tmp_path / "m", Schedule(1000, 3))
    assert not list(tmp_path.iterdir())


def test_self_normalization_makes_the_softmax_needless(tmp_path):
    gaps = []
    for weight in (0.0, 1.0):
        train(tmp_path / "m", Schedule(0.03, 8), self_normalization=weight)
        network = restore_network(load_model(tmp_path / "m", "copy"), lambda: WindowNetwork(SHAPE))
        exact, raw = (score_windows(network, CONTEXTS, CONTEXTS[:, 0], 9, n) for n in (True, False))
        gaps.append(np.abs(exact - raw).mean())
    assert gaps[1] < gaps[0] / 4
