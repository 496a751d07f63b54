"""Quicker layers for a network that will only score."""

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import activations
from transformers.pytorch_utils import Conv1D

from repass.models.hardware import Precision, cpu_is_amd
from repass.models.neural.products import ScoringLinear, has_bfloat16, stored

_LINEAR = (nn.Linear, Conv1D)
_ACTIVATIONS = {  # oneDNN's name and algorithm for each
    nn.SiLU: ("swish", ""),
    activations.SiLUActivation: ("swish", ""),
    nn.ReLU: ("relu", ""),
    activations.GELUActivation: ("gelu", "none"),
    activations.NewGELUActivation: ("gelu", "tanh"),
    activations.GELUTanh: ("gelu", "tanh"),
}
_ROWS = 512  # the batch that oneDNN lays a matrix out for; any other size works too


class _Block(NamedTuple):
    """The names of a feed-forward block's first layer and activation, and oneDNN's for that."""

    first: str
    activation: str
    routine: tuple[str, str]


class PackedLinear(nn.Module):
    """A `ScoringLinear` whose matrix is put in oneDNN's layout once, and not in each call."""

    def __init__(self, matrix: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.out_features, self.in_features = matrix.shape
        self.bias, self._matrix = bias, torch.ops.mkldnn._reorder_linear_weight(matrix, _ROWS)
        self.activation = "none", ""  # applied to the outputs
        self.to_float32 = True

    @cached_property
    def weight(self) -> Tensor:
        """Some architectures use a layer's matrix themselves."""
        weight: Tensor = self._matrix.to_dense().float()
        return weight

    def forward(self, inputs: Tensor) -> Tensor:
        if not inputs.numel():
            return inputs.new_zeros(*inputs.shape[:-1], self.out_features)
        name, algorithm = self.activation
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.to(self._matrix.dtype), self._matrix, self.bias, name, [], algorithm
        )
        return outputs.float() if self.to_float32 else outputs


def quickest_linear(weight: Tensor, bias: Tensor | None, precision: Precision) -> nn.Module:
    """Packed where `product` would use oneDNN: in a CPU's own bfloat16, and on AMD's CPUs."""
    if weight.is_cpu and torch.backends.mkldnn.is_available():
        matrix = stored(weight, precision)
        if has_bfloat16(weight.device) if matrix.dtype == torch.bfloat16 else cpu_is_amd():
            return PackedLinear(matrix, bias)
    return ScoringLinear(weight, bias, precision)


def speed_up(network: nn.Module, precision: Precision, keep: nn.Module | None) -> None:
    """Replaces every linear layer but `keep`, and folds activations into them where it can."""
    for parent in [layer for layer in network.modules() if any(layer.children())]:
        block = _feed_forward(parent)
        for name, layer in parent.named_children():
            if type(layer) in _LINEAR and layer is not keep:
                setattr(parent, name, quickest_linear(*_weights(layer), precision))
            elif type(layer) is activations.NewGELUActivation:  # torch's own takes less time
                setattr(parent, name, nn.GELU(approximate="tanh"))
        if block and isinstance(first := getattr(parent, block.first), PackedLinear):
            first.activation = block.routine
            setattr(parent, block.activation, nn.Identity())
            linear = [own for own in parent.children() if isinstance(own, PackedLinear)]
            for layer in linear:  # the wide states go only to a product, which would round them
                if any(layer.in_features < layer.out_features == own.in_features for own in linear):
                    layer.to_float32 = False


def _weights(layer: Any) -> tuple[Tensor, Tensor | None]:
    return layer.weight.T if type(layer) is Conv1D else layer.weight, layer.bias


def _feed_forward(block: nn.Module) -> _Block | None:
    """None unless a trial shows that the activation may be applied within the first layer."""
    layers = {name: own for name, own in block.named_children() if type(own) is not nn.Dropout}
    others = [name for name, own in layers.items() if type(own) not in _LINEAR]
    if len(others) != 1 or len(layers) < 2 or type(layers[others[0]]) not in _ACTIVATIONS:
        return None
    activation = layers.pop(others[0])
    name, first = next(iter(layers.items()))
    matrix, _ = _weights(first)
    probe = torch.linspace(-2, 2, matrix.shape[1], device=matrix.device)[None, None]
    with suppress(Exception):  # the block may take other arguments
        expected = block(probe)
        with (
            first.register_forward_hook(lambda _, given, output: activation.forward(output)),
            activation.register_forward_hook(lambda _, given, output: given[0]),
        ):
            if torch.equal(block(probe), expected):
                return _Block(name, others[0], _ACTIVATIONS[type(activation)])
    return None
