"""What this machine computes quickly. Nothing here imports torch unless it must."""

import os
from functools import cache
from typing import Literal

Precision = Literal["float32", "bfloat16"]

DEVICE = "REPASS_DEVICE"  # the variable that `--device` sets, and that workers inherit


def best_precision() -> Precision:
    """bfloat16 on a GPU, and on a CPU with AVX-512 BF16, which every CPU with AMX has too."""
    if cpu_has_bfloat16():
        return "bfloat16"
    from repass.models.neural.device import best_device

    return "bfloat16" if best_device().type == "cuda" else "float32"


def wanted_device() -> str | None:
    return os.environ.get(DEVICE) or None


@cache
def cpu_has_bfloat16() -> bool:
    from llvmlite import binding

    return bool(binding.get_host_cpu_features().get("avx512bf16"))


@cache
def cpu_is_amd() -> bool:
    from llvmlite import binding

    return str(binding.get_host_cpu_name()).startswith("znver")
