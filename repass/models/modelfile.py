"""The one file format of every model: safetensors with a versioned JSON header.

It holds arrays and JSON only, so loading runs no code, and the arrays are memory-mapped. The
metadata has one key, `repass`, for an object of `version`, `kind`, `header`, `sampled` and
`checksum`. `sampled` is true only in n-gram models of repass 0.1.0, whose checksum covers a sample
of each large array. A part that several kinds carry, such as an aligner, keeps its own name at the
start of its header keys and array names.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from repass.data.checksums import once_per_version
from repass.data.files import PathLike, check_writable, is_stream, replacing, unreadable
from repass.errors import RepassError

Arrays = Mapping[str, NDArray[Any]]

VERSION = 1  # raised by any change that an older repass would misread, whatever the kind
_KEY = "repass"
_DTYPES = {
    "BOOL": "?",
    **{f"{code}{8 * size}": f"<{code.lower()}{size}" for code in "IUF" for size in (1, 2, 4, 8)},
}
_BLOCK, _BLOCKS = 1 << 16, 64  # of a sampled array


@dataclass(frozen=True)
class ModelFile:
    kind: str
    header: Mapping[str, Any]
    arrays: Arrays
    sampled: bool = False  # true only as loaded from such a file

    def carrying(self, part: "ModelFile") -> "ModelFile":
        """With another model's header keys and arrays added. They have a prefix of their own."""
        header, arrays = {**self.header, **part.header}, {**self.arrays, **part.arrays}
        return ModelFile(self.kind, header, arrays)

    def checksum(self) -> int:
        """A CRC-32 of the header and the arrays, since damage would still give plausible scores."""
        code = zlib.crc32(json.dumps(self.header).encode())
        for name in sorted(self.arrays):
            array = np.ascontiguousarray(self.arrays[name])
            code = zlib.crc32(json.dumps([name, array.dtype.str, array.shape]).encode(), code)
            data = array.reshape(-1).view(np.uint8).data
            if self.sampled:
                for start in range(0, len(data), max(_BLOCK, len(data) // _BLOCKS)):
                    code = zlib.crc32(data[start : start + _BLOCK], code)
            else:
                code = zlib.crc32(data, code)
        return code


def check_output(path: PathLike) -> None:
    """Fail now, before any training, if a model could not be saved there."""
    _require_file(path)
    check_writable(path)


def save_model(path: PathLike, model: ModelFile) -> None:
    _require_file(path)
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    stored = {
        "version": VERSION,
        "kind": model.kind,
        "header": model.header,
        "sampled": False,
        "checksum": replace(model, sampled=False).checksum(),
    }
    with replacing(path) as temporary:
        temporary.touch()
        mode = temporary.stat().st_mode  # the library would make the file private
        try:
            save_file(arrays, temporary, metadata={_KEY: json.dumps(stored)})
        except SafetensorError as error:
            raise RepassError(f"cannot be written: {error}.", path) from None
        temporary.chmod(mode)


def is_model_file(path: PathLike) -> bool:
    """Whether the file starts as safetensors does: a length, then JSON."""
    try:
        with Path(path).open("rb") as stream:
            return stream.read(9)[4:] == b"\0\0\0\0{"
    except OSError as error:
        raise unreadable(path, error) from None


def load_model(path: PathLike, kind: str) -> ModelFile:
    """Open a model of the given kind. Its arrays are read-only views of the file."""
    _require_file(path)
    remedy = f"Make one with `repass train {kind}`."
    if not is_model_file(path):
        raise RepassError(f"not a repass model, or a compressed one. {remedy}", path)
    with _as_damage(path):
        with safe_open(path, "numpy") as checked:  # checks the layout against the file's size
            stored = json.loads(checked.metadata()[_KEY])
        if stored["version"] > VERSION:
            cause = f"model format {stored['version']} is newer than this repass reads ({VERSION})."
            raise RepassError(f"{cause} Upgrade repass.", path)
        if stored["kind"] != kind:
            cause = f"this is a model of kind '{stored['kind']}', where '{kind}' is needed."
            raise RepassError(f"{cause} {remedy}", path)
        model = ModelFile(kind, stored["header"], _map_arrays(path), stored["sampled"])
        expect(once_per_version(path, "model", model.checksum) == str(stored["checksum"]))
    return model


@contextmanager
def opening(path: PathLike, kind: str) -> Iterator[ModelFile]:
    """`load_model`, for a block that unpacks the file. Errors in it are reported as damage."""
    model = load_model(path, kind)
    with _as_damage(path):
        yield model


def expect(condition: object) -> None:
    """Within `opening`, refuse the file unless this holds.

    Kernels check no bounds, and a forged file can have a right checksum.
    """
    if not condition:
        raise ValueError


def damaged_model(path: PathLike) -> RepassError:
    cause = "the model is cut off or damaged, or repass did not write it. Copy or train it again."
    return RepassError(cause, path)


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """Strings without line feeds as an array, for more of them than a header should hold."""
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def unpack_strings(array: NDArray[Any]) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def _require_file(path: PathLike) -> None:
    if is_stream(path):
        raise RepassError(f"'{path}' is a pipe or device, which cannot hold a model. Name a file.")


@contextmanager
def _as_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise damaged_model(path) from None


def _map_arrays(path: PathLike) -> dict[str, NDArray[Any]]:
    """The library's numpy loader copies every array, which a large n-gram model cannot afford."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    layout = json.loads(data[8:start].tobytes())
    del layout["__metadata__"]
    return {
        name: data[start:][slice(*entry["data_offsets"])]
        .view(_DTYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in layout.items()
    }
