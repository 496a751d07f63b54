"""Matrix products for scoring, by the quickest routine that the device has at each precision."""

import torch
from torch import Tensor, nn

from repass.models.hardware import Precision, cpu_has_bfloat16, cpu_is_amd

_SMALL = 128  # a layer with fewer inputs gains nothing, and so stays exact
_ONEDNN = getattr(torch.ops.mkldnn, "_linear_pointwise", None)


def stored(weight: Tensor, precision: Precision) -> Tensor:
    """A matrix with a row for each output, as `product` takes it."""
    is_half = precision == "bfloat16" and weight.shape[1] >= _SMALL
    return weight.detach().to(torch.bfloat16 if is_half else torch.float32).contiguous()


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`linear` at the weight's precision. Sums are in float32, and so is the result's type."""
    kind = weight.dtype
    inputs, bias = inputs.to(kind), None if bias is None else bias.to(kind)
    if kind == torch.bfloat16 and not has_bfloat16(weight.device):
        # The same roundings, for a bundle from another machine. torch's own way is very slow.
        exact = product(inputs, weight.float(), bias)
        return exact.to(kind).float()
    if kind == torch.float32 and weight.is_cpu and _ONEDNN and cpu_is_amd() and inputs.numel():
        # torch's default, MKL, runs at half speed on these CPUs. This is oneDNN's routine.
        return _ONEDNN(inputs, weight, bias, "none", [], "")  # type: ignore[no-any-return]
    return nn.functional.linear(inputs, weight, bias).float()


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and cpu_has_bfloat16()


class ScoringLinear(nn.Module):
    """A linear layer that cannot be trained. All around it stays in float32, residuals too."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None = None, precision: Precision = "float32"
    ) -> None:
        super().__init__()
        self.out_features, self.in_features = weight.shape
        self._weight = nn.Parameter(stored(weight, precision), requires_grad=False)
        self.bias = None if bias is None else nn.Parameter(bias.float(), requires_grad=False)

    @property
    def weight(self) -> Tensor:
        """Some architectures use a layer's matrix themselves."""
        return self._weight.float()

    def forward(self, inputs: Tensor) -> Tensor:
        return product(inputs, self._weight, self.bias)
