"""Opening an n-gram model, whose format is told by its content."""

from pathlib import Path
from typing import Literal

from repass.data.files import PathLike, is_stream, open_bytes
from repass.errors import RepassError
from repass.models.modelfile import is_model_file
from repass.models.ngram.kenlm_binary import MAGIC, KenlmBinary
from repass.models.ngram.mapped import load_mapped
from repass.models.ngram.model import NgramModel
from repass.models.ngram.read_arpa import read_arpa, starts_as_arpa


def format_of(path: PathLike) -> Literal["arpa", "mapped", "kenlm"] | None:
    """None for anything else, such as plain text, and for a pipe, which cannot be read twice."""
    if is_stream(path) or Path(path).is_dir():
        return None
    if is_model_file(path):
        return "mapped"
    with open_bytes(path) as stream:
        start = stream.read(1 << 16)
    if start.startswith(MAGIC):
        return "kenlm"
    return "arpa" if starts_as_arpa(start.decode(errors="replace")) else None


def load_ngram(path: PathLike) -> NgramModel:
    """Open an ARPA file or a repass model."""
    found = format_of(path)
    if found == "mapped":
        return load_mapped(path)
    if found == "kenlm":
        cause = "a KenLM binary can only score hypotheses. Give the ARPA file that it came from."
        raise RepassError(cause, path)
    if found is None and Path(path).is_file():
        cause = (
            "not an n-gram model (ARPA in UTF-8, a KenLM binary or an uncompressed repass model)."
        )
        advice = "To make one from text, write ngram,train=FILE, or use `repass train ngram`."
        raise RepassError(f"{cause} {advice}", path)
    return read_arpa(path)


def load_for_search(path: PathLike) -> NgramModel:
    """A model of words. It is checked whole, since a search follows its indices unchecked."""
    model = load_ngram(path)
    if model.form.subwords:
        raise RepassError("this model is of subwords. Give an n-gram model of words.", path)
    model.check()
    return model


def load_scorer(path: PathLike) -> NgramModel | KenlmBinary:
    """Open any n-gram model, for a caller that needs only `form` and `score`."""
    return KenlmBinary(path) if format_of(path) == "kenlm" else load_ngram(path)
