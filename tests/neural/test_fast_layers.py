"""Our own layers give the values and gradients of torch's, in every way that they run."""

from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.lstm_scoring import log_probs
from repass.data.arrays import offsets_of
from repass.models.neural import linear, lstm, softmax
from repass.models.neural.device import seeded
from repass.models.neural.dropout import Dropout
from repass.models.neural.lexicon import AdaptiveSoftmax, Embedding
from repass.models.neural.window import WindowNetwork, WindowShape
from repass.models.trie import build_trie


@pytest.fixture(params=["float32", "bfloat16", "as on a GPU"])
def tolerance(request, monkeypatch):
    """The error allowed in each way of running, as a share of a tensor's norm."""
    is_half = request.param == "bfloat16"
    monkeypatch.setattr(linear, "cpu_has_bfloat16", lambda: is_half)
    monkeypatch.setattr(linear, "_SMALL", 0)
    if request.param == "as on a GPU":
        for module in lstm, softmax:
            monkeypatch.setattr(module, "has_kernels", lambda values: False)
    with seeded(0):
        yield 0.03 if is_half else 1e-4


def assert_alike(ours, reference, modules, tolerance):
    """In values with and without training, and in the gradient of every weight that is used."""
    weights = [each for module in modules for each in module.parameters()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linear, "cpu_has_bfloat16", lambda: False)
        expected = reference()
    with torch.inference_mode():
        torch.testing.assert_close(ours(), expected, atol=1e-4, rtol=1e-4)
    direction = torch.randn_like(expected)
    found, wanted = (
        [values, *torch.autograd.grad(values, weights, direction, materialize_grads=True)]
        for values in (ours(), expected)
    )
    for own, other in zip(found, wanted, strict=True):
        assert (own - other).norm() <= tolerance * other.norm()


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("count", [1, 150])
def test_the_lstm_over_a_trie(tolerance, layers, count):
    rng = np.random.default_rng(0)
    texts = [rng.choice([1, 2, 650], size) for size in rng.integers(7, size=count)]
    trie = build_trie(np.concatenate(texts), offsets_of([len(text) for text in texts]))
    embedding, network = Embedding(700, 12), nn.LSTM(12, 19, layers)
    assert_alike(
        lambda: lstm.walk_trie(embedding, network, Dropout(0), trie)[trie.paths()[0]],
        lambda: torch.cat([network(embedding(np.append(0, text)))[0] for text in texts]),
        [embedding, network],
        tolerance,
    )


def test_the_adaptive_softmax(tolerance):
    rng, lexicon, states = np.random.default_rng(0), AdaptiveSoftmax(3100, 24), nn.Embedding(21, 24)
    nn.init.normal_(lexicon.bias)
    words, rows = rng.choice([0, 599, 600, 2999, 3000, 3099], 70), rng.integers(20, size=70)
    assert_alike(
        lambda: lexicon.predict(states.weight, words, rows)[0],
        lambda: log_probs(lexicon, states.weight[rows], torch.from_numpy(words)),
        [lexicon, states],
        tolerance,
    )


@pytest.mark.parametrize("shift", [0, -300, 300])
def test_log_normalisers_however_far_from_zero(tolerance, shift):
    layer, inputs = nn.Linear(5, 37), torch.randn(4, 5)
    rows, columns = np.array([0, 0, 3, 3, 1]), np.array([36, 2, 7, 7, 0])

    def reference():
        logits = layer(inputs) + shift
        return torch.stack([logits[rows, columns], logits.logsumexp(1)[rows]], 1)

    assert_alike(
        lambda: softmax.pick(
            linear.linear(inputs, layer.weight), layer.bias + shift, rows, columns
        ),
        reference,
        [layer],
        tolerance,
    )


def test_the_window_network(tolerance):
    contexts = np.random.default_rng(0).choice(np.array([0, 5, 6, 650], np.int32), (43, 3))
    network = WindowNetwork(WindowShape([700, 660], [2, 1], 8, [16, 8]))
    network.layers[1] = network.layers[4] = nn.Tanh()  # rounding can switch a rectifier

    def reference():
        sides = network.lexicon(contexts[:, :2]), network.others[0](contexts[:, 2:])
        return nn.Sequential.forward(network.layers, torch.cat(sides, 1).flatten(1))

    assert_alike(lambda: network(contexts), reference, [network], tolerance)


def test_a_linear_layer_whose_rows_are_padded(tolerance):
    layer, inputs = linear.Linear(9, 5), nn.Embedding(131, 9)
    ours, plain = (
        partial(kind.forward, layer, inputs.weight) for kind in (linear.Linear, nn.Linear)
    )
    assert_alike(ours, plain, [layer, inputs], tolerance)
