"""Results as bytes: JSON for their structure, and safetensors for their arrays. No pickle."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from repass.features.oov import oov_rate
from repass.features.rates import Rate

_TYPE = "\0type"  # the key that marks an object as something other than a table
_PLAIN = (str, int, float, bool, type(None))


def encode(value: object) -> bytes:
    """Tuples come back as lists. Of classes, only repass's own dataclasses are understood."""
    arrays: dict[str, NDArray[Any]] = {}

    def plain(value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, list | tuple):
            return [item if type(item) in _PLAIN else plain(item) for item in value]
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
            return {_TYPE: "array", "value": name}
        if isinstance(value, frozenset):
            return {_TYPE: "set", "value": sorted(value)}
        if isinstance(value, Rate):
            counts = [*value.report.args, value.count, value.total, *value.report.keywords.values()]
            return {_TYPE: "rate", "value": counts}
        if is_dataclass(value) and (kind := type(value)).__module__.startswith("repass."):
            own = {f.name: plain(getattr(value, f.name)) for f in fields(value) if f.init}
            return {_TYPE: f"{kind.__module__}:{kind.__name__}", "value": own}
        if isinstance(value, Mapping):
            return {str(key): plain(item) for key, item in value.items()}
        return value.item() if isinstance(value, np.generic) else str(value)

    structure = json.dumps(plain(value)).encode()
    return structure + b"\n" + (save(arrays) if arrays else b"")


def decode(data: bytes) -> Any:
    structure, _, rest = data.partition(b"\n")
    arrays = load(rest) if rest else {}

    def typed(table: dict[str, Any]) -> Any:
        if (kind := table.get(_TYPE)) is None:
            return table
        module, _, name = kind.partition(":")
        if module.startswith("repass.") and is_dataclass(
            made := getattr(import_module(module), name)
        ):
            return made(**table["value"])  # type: ignore[operator]
        makers = {"array": arrays.__getitem__, "set": frozenset, "rate": lambda v: oov_rate(*v)}
        return makers[kind](table["value"])  # type: ignore[operator]

    return json.loads(structure, object_hook=typed)
