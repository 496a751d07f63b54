"""Writing a self-normalised window network as text that the NPLM toolkit reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from repass.data.files import write_bytes
from repass.models.neural.window import WindowNetwork
from repass.models.vocabulary import BOUNDARY, UNKNOWN

# The words before each vocabulary's own. <null> fills a history that is not known yet.
MARKERS = ("<unk>", "<s>", "</s>", "<null>")
_START, _END = MARKERS.index("<s>"), MARKERS.index("</s>")


@torch.inference_mode()
def write_nplm(
    path: Path,
    network: WindowNetwork,
    unknown_share: float,
    *,
    scores_end: bool,
    words: Sequence[str] = (),
) -> None:
    """The network must have one hidden layer. `words` is the vocabulary, with `MARKERS` first.

    Ids run through the predicted vocabulary and then the given one, but in a context the given
    words come first. The file's score of a word is what `score_windows` gives without `normalize`.
    """
    network = network.cpu()
    first, last = (cast(nn.Linear, network.layers[at]) for at in (0, -1))
    tables = [
        _with_markers(embed(np.arange(embed.bands[-1][1])))
        for embed in (network.lexicon, *network.others)
    ]
    vectors, biases = map(_with_markers, network.lexicon.as_linear())
    outputs, biases = vectors @ last.weight, vectors @ last.bias + biases
    biases[MARKERS.index("<unk>")] += unknown_share
    unscored = [_START] if scores_end else [_START, _END]  # a chart decoder asks for them
    outputs[unscored], biases[unscored] = 0, 0
    width, hidden = network.lexicon.width, first.out_features
    config = {
        "version": 1,
        "ngram_size": sum(network.widths) + 1,
        "input_vocab_size": sum(map(len, tables)),
        "output_vocab_size": len(outputs),
        "input_embedding_dimension": width,
        "num_hidden": hidden,
        "output_embedding_dimension": hidden,
        "activation_function": "rectifier",
    }
    texts = {"config": [f"{key} {value}" for key, value in config.items()], "vocab": words}
    matrices = {
        "input_embeddings": torch.cat(tables),
        "hidden_weights 1": first.weight.roll(-network.widths[0] * width, 1),
        "hidden_biases 1": first.bias,
        # As Moses calls it, NPLM decides whether to skip this layer by an uninitialised variable.
        # The identity gives the same scores either way.
        "hidden_weights 2": torch.eye(hidden),
        "hidden_biases 2": torch.zeros(hidden),
        "output_weights": outputs,
        "output_biases": biases,
    }
    with write_bytes(path) as stream:
        for name, lines in texts.items():
            stream.write("\n".join([f"\\{name}", *lines, "", ""]).encode())
        for name, matrix in matrices.items():
            stream.write(f"\\{name}\n".encode())
            np.savetxt(stream, matrix.numpy(), "%.7g", "\t")
            stream.write(b"\n")
        stream.write(b"\\end\n")


def _with_markers(rows: Tensor) -> Tensor:
    """<null> is the mean word (Devlin et al., 2014), weighted by Zipf's law as ids are ranks."""
    weights = 1 / torch.arange(1, len(rows) + 1)
    null = weights / weights.sum() @ rows
    return torch.cat([rows[[UNKNOWN, BOUNDARY, BOUNDARY]], null[None], rows[UNKNOWN + 1 :]])
