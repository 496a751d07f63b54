"""`repass train ngram`."""

from dataclasses import replace
from pathlib import Path

from repass.data.files import check_writable, is_stream, plain_suffix, read_lines
from repass.errors import RepassError, log
from repass.models.ngram.estimate import check_options, estimate_ngram
from repass.models.ngram.load import format_of, load_ngram
from repass.models.ngram.mapped import save_mapped
from repass.models.ngram.model import NgramModel
from repass.models.ngram.read_arpa import starts_as_arpa
from repass.models.ngram.write_arpa import write_arpa
from repass.progress import progress

DEFAULT_ORDER = 3


def train_ngram(
    text: Path,
    *,
    output: Path,
    order: int | None = None,
    prune: tuple[int, ...] = (),
    language: str | None = None,
) -> None:
    """Trains a modified Kneser-Ney model, equal to KenLM's, or converts a model.

    An output named `.arpa`, compressed or not, or a pipe gets ARPA. Any other is memory-mapped.

    Args:
        order: The longest n-gram. By default, 3.
        prune: For each order, drop n-grams seen at most this often.
        language: The language of the text.
    """
    check_writable(output)
    if format_of(text) is None:
        model = _estimate(text, DEFAULT_ORDER if order is None else order, prune)
    else:
        model = load_ngram(text)
        if prune or order not in (None, model.order):
            cause = f"this is a {model.order}-gram model, which is converted as it is."
            raise RepassError(f"{cause} To set order or prune, train from text.", text)
    if language:
        model = replace(model, form=replace(model.form, language=language))
    if plain_suffix(output) == ".arpa" or is_stream(output):
        write_arpa(output, model)
    else:
        save_mapped(output, model)
    sizes = ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(model.counts, 1))
    log.info(f"The n-gram model has {sizes}.")


def _estimate(text: Path, order: int, prune: tuple[int, ...]) -> NgramModel:
    check_options(order, prune)
    lines = read_lines(text)
    if starts_as_arpa("\n".join(lines[:100])):
        raise RepassError("this is ARPA, not text. To convert it, give it as a UTF-8 file.", text)
    with progress(f"Training a {order}-gram model"):
        try:
            return estimate_ngram(lines, order, prune)
        except RepassError as error:
            raise RepassError(str(error), text) from None
