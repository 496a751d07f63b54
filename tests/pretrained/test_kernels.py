"""The quick layers and kernels, beside torch's own."""

import numpy as np
import pytest
import torch
from torch import nn

from repass.models.pretrained import layers
from repass.models.pretrained.kernels import log_sum_exp
from repass.models.pretrained.tree_attention import Path


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)


def test_log_sum_exp():
    logits = torch.randn(300, 70) * torch.logspace(-2, 3, 70)
    assert log_sum_exp(logits.numpy()) == pytest.approx(logits.logsumexp(0).numpy(), rel=1e-6)


def test_log_sum_exp_keeps_many_small_terms():
    logits = np.full((50_000, 1), -17, np.float32)
    logits[0] = 0
    assert log_sum_exp(logits) == pytest.approx(np.log1p(49_999 * np.exp(-17)), abs=1e-6)


@pytest.mark.parametrize("width", [8, 80])
def test_a_branch_attends_to_ancestors_of_an_earlier_call(width):
    query, key, value = (torch.randn(1, heads, 200, width) for heads in (4, 2, 2))
    path, positions = Path(150), np.r_[:150, 70:120]
    for own in (slice(130), slice(130, 200)):
        path.inputs(positions[own])
        found = path.attend(query[:, :, own], key[:, :, own], value[:, :, own], width**-0.5)
    branch = (x[:, :, np.r_[:70, 150:200]] for x in (query, key, value))
    expected = nn.functional.scaled_dot_product_attention(*branch, is_causal=True, enable_gqa=True)
    assert torch.allclose(found[:, -50:], expected.transpose(1, 2)[:, -50:], atol=1e-5)


class Shifted(nn.Sequential):
    def forward(self, inputs):
        return self[2](self[1](self[0](inputs) - 1))


@pytest.mark.parametrize("activation", layers._ACTIVATIONS)
@pytest.mark.parametrize("block", [nn.Sequential, Shifted])
def test_an_activation_is_folded_only_where_that_changes_nothing(monkeypatch, block, activation):
    monkeypatch.setattr(layers, "cpu_is_amd", lambda: True)
    network = block(nn.Linear(8, 32), activation(), nn.Linear(32, 8)).requires_grad_(False)
    expected = network(inputs := 3 * torch.randn(2, 5, 8))
    layers.speed_up(network, "float32", keep=None)
    assert torch.allclose(network(inputs), expected, atol=1e-5)
    folded = block is nn.Sequential and torch.backends.mkldnn.is_available()
    assert isinstance(network[1], nn.Identity) == folded


@pytest.mark.parametrize("size", [2, 3])
def test_a_block_in_bfloat16_gives_float32(size):
    network = nn.Sequential(nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, 128))[:size]
    expected = network.requires_grad_(False)(inputs := torch.randn(5, 128))
    layers.speed_up(network, "bfloat16", keep=None)
    torch.testing.assert_close(network(inputs), expected, atol=0.02, rtol=0)
