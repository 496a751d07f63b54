"""Opening the n-gram model that steers a method's search."""

from pathlib import Path

from repass.errors import RepassError
from repass.models.ngram.load import load_ngram
from repass.models.ngram.model import NgramModel


def load_language_model(path: Path) -> NgramModel:
    """It is checked whole, since the searches follow its indices unchecked."""
    model = load_ngram(path)
    if model.form.subwords:
        raise RepassError("this model is of subwords. Give an n-gram model of words.", path)
    model.check()
    return model
