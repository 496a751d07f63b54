"""A discriminative language model (Roark et al. 2004): a weight for each of many sparse features.

The features of a hypothesis are its n-grams, with sentence markers, and for each context key the
pairs of a context word and one of its own words, and how many of its words the context has too.
The key `source` is the source text. repass.tuning.discriminative trains it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.sides import SOURCE
from repass.errors import RepassError, segment_name
from repass.models.modelfile import ModelFile, opening, pack_strings, save_model, unpack_strings

KIND = "discriminative"

Cues = tuple[tuple[str, tuple[str, ...]], ...]  # each context key, with its distinct words


def extract(nbest: NBest, order: int, context: Sequence[str]) -> Iterator[Counter[str]]:
    """Each row's features and their counts. Tabs separate the parts of a name."""
    for segment in range(len(nbest)):
        cues = cues_of(nbest, segment, context)
        for text in nbest.texts[nbest.offsets[segment] : nbest.offsets[segment + 1]]:
            words = text.split()
            yield Counter(ngrams(["<s>", *words, "</s>"], order) + word_features(words, cues))


def ngrams(words: Sequence[str], order: int) -> list[str]:
    """Those of two words or more."""
    sizes = range(2, order + 1)
    return [" ".join(words[at : at + n]) for n in sizes for at in range(len(words) - n + 1)]


def word_features(words: Sequence[str], cues: Cues) -> list[str]:
    names = list(words)
    for key, cue_words in cues:
        names += [f"{key}\t{cue}\t{word}" for cue in cue_words for word in words or [""]]
        names += [f"{key}\trepeated" for word in words if word.lower() in cue_words]
    return names


def cues_of(nbest: NBest, segment: int, context: Sequence[str]) -> Cues:
    return tuple((key, tuple(_context_words(nbest, segment, key))) for key in context)


def _context_words(nbest: NBest, segment: int, key: str) -> dict[str, None]:
    """A context's distinct words, in order."""
    if key == SOURCE and nbest.source is not None:
        return dict.fromkeys(nbest.source[segment].lower().split())
    if nbest.context is None or key not in nbest.context[segment]:
        raise RepassError(f"{segment_name(nbest.ids[segment])} has no '{key}' to use as context.")
    return dict.fromkeys(re.findall(r"\w+", str(nbest.context[segment][key]).lower()))


@dataclass(frozen=True)
class DiscriminativeModel:
    weights: Mapping[str, float]
    order: int
    context: tuple[str, ...]
    form: Form

    def score(self, nbest: NBest) -> Floats:
        """A feature that training never saw counts for nothing."""
        weight = self.weights.get
        rows = extract(nbest, self.order, self.context)
        return np.array(
            [sum(weight(name, 0.0) * n for name, n in row.items()) for row in rows], float
        )

    def save(self, path: PathLike) -> None:
        header = {"order": self.order, "context": self.context, "form": asdict(self.form)}
        arrays = {
            "names": pack_strings(self.weights),
            "weights": np.array(list(self.weights.values())),
        }
        save_model(path, ModelFile(KIND, header, arrays))

    @classmethod
    def load(cls, path: PathLike) -> "DiscriminativeModel":
        with opening(path, KIND) as stored:
            header, names = stored.header, unpack_strings(stored.arrays["names"])
            weights = dict(zip(names, stored.arrays["weights"].tolist(), strict=True))
            form = Form(**header["form"])
            return cls(weights, int(header["order"]), tuple(header["context"]), form)
