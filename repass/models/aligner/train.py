"""`repass train aligner`."""

from pathlib import Path

from repass.data.files import check_writable, write_lines
from repass.errors import RepassError, log
from repass.models.aligner.model import Aligner
from repass.models.modelfile import check_output, save_model
from repass.models.parallel import read_parallel


def train_aligner(
    text: Path,
    *,
    source: Path,
    output: Path,
    links: Path | None = None,
    iterations: int = 5,
    language: str | None = None,
) -> None:
    """Trains a word aligner like fast_align, from parallel text.

    Args:
        source: The source side of the text.
        links: A file for the training text's alignments.
        iterations: Rounds of EM.
        language: The language of the text.
    """
    if iterations < 2:
        raise RepassError(f"iterations is {iterations}. Give 2 or more: the last one only aligns.")
    check_output(output)
    if links:
        check_writable(links)
    pairs = read_parallel(source, text, language=language)
    if empty := len(pairs) - len(pairs.whole):
        log.warning(f"{text}: {empty} of {len(pairs)} pairs have an empty side and get no links.")
    aligner = Aligner.fit(pairs, iterations)
    save_model(output, aligner.stored())
    if links:
        write_lines(links, aligner.align(pairs).lines())
