"""A fitted combination on disk: a weights file, and beside it a model file for any arrays."""

from dataclasses import replace
from pathlib import Path

from repass.combine.base import Fitted
from repass.data.checksums import sha256_of
from repass.data.files import read_text
from repass.data.weights import parse_weights, write_weights
from repass.errors import RepassError
from repass.models.modelfile import ModelFile, load_model, save_model

_KIND = "combination"
_MODEL = "model_sha256"  # ties the two files together


def write_fitted(fitted: Fitted, path: Path) -> None:
    record = {key: value for key, value in fitted.weights.record.items() if key != _MODEL}
    if fitted.arrays:
        save_model(path.with_suffix(".model"), ModelFile(_KIND, {}, fitted.arrays))
        record[_MODEL] = sha256_of(path.with_suffix(".model"))
    write_weights(replace(fitted.weights, record=record), path)


def read_fitted(path: Path) -> Fitted:
    text = read_text(path)
    weights = parse_weights(text, path) if text.lstrip().startswith("{") else None
    if weights is None or not isinstance(weights.record.get("method"), str):
        cause = "not the weights of a combination. Give the file that one left in its work folder."
        raise RepassError(cause, path)
    if _MODEL not in weights.record:
        return Fitted(weights)
    model = path.with_suffix(".model")
    if not model.is_file() or sha256_of(model) != weights.record[_MODEL]:
        cause = f"these weights need the {model.name} that was written with them, beside them."
        raise RepassError(f"{cause} It is missing, damaged or from another run.", path)
    return Fitted(weights, load_model(model, _KIND).arrays)
