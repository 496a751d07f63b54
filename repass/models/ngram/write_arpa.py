"""Writing a model as ARPA text that KenLM and SRILM read."""

import numpy as np

from repass.data.arrays import offsets_of
from repass.data.files import PathLike, write_bytes
from repass.models.ngram.arpa_lines import NUMBER_WIDTH, print_lines
from repass.models.ngram.model import NgramModel
from repass.progress import progress

_BLOCK = 1 << 19


def write_arpa(path: PathLike, model: NgramModel) -> None:
    model.check()
    starts = 1 + offsets_of(model.counts)
    longest = int(np.diff(model.vocabulary.bounds).max())
    room = model.order * (longest + 1) + 2 * (NUMBER_WIDTH + 1)
    out = np.empty(_BLOCK + room, np.uint8)
    with write_bytes(path) as stream, progress("Writing ARPA", sum(model.counts)) as bar:
        sizes = "".join(f"ngram {n}={count}\n" for n, count in enumerate(model.counts, 1))
        stream.write(f"\\data\\\n{sizes}".encode())
        for order in range(1, model.order + 1):
            stream.write(f"\n\\{order}-grams:\n".encode())
            nodes, stop = starts[:order].copy(), int(starts[order])
            while (first := int(nodes[-1])) < stop:
                length = print_lines(model.vocabulary, model.trie, nodes, stop, room, out)
                stream.write(out[:length].data)
                bar.advance(int(nodes[-1]) - first)
        stream.write(b"\n\\end\\\n")
