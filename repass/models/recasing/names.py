"""Whether a word that training never saw is a name, judged by its letters."""

import warnings
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Singles, offsets_of

Forms = Mapping[str, Mapping[str, int]]

_SIZE = 1 << 17
_ENDINGS = ("s", "es", "d", "ed", "ing", "ly", "er", "est", "ness", "ment", "al", "n", "an", "ese")
_RARE = 5  # words seen at most this often are the most like those never seen
_ENOUGH = 10  # examples of each kind


@dataclass(frozen=True)
class NameClassifier:
    """Logistic regression on hashed letter n-grams, and on the case of known related words."""

    weights: Singles

    def odds(self, word: str, forms: Forms) -> float:
        """How much likelier, as a log, these letters are for a name than for another word."""
        return float(self.weights[_features(word, forms)].sum())

    def is_valid(self) -> bool:
        return self.weights.shape == (_SIZE,) and bool(np.isfinite(self.weights).all())

    @classmethod
    def fit(cls, forms: Forms) -> "NameClassifier":
        from scipy.sparse import csr_matrix
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression  # slow to import

        words = [w for w, cases in forms.items() if w.isalpha() and sum(cases.values()) <= _RARE]
        names = np.array([_is_name(word, forms) for word in words], bool)
        if min(names.sum(), (~names).sum()) < _ENOUGH:
            return cls(np.zeros(_SIZE, np.float32))
        rows = [_features(word, forms) for word in words]
        columns, offsets = np.concatenate(rows), offsets_of([len(row) for row in rows])
        matrix = csr_matrix((np.ones(len(columns)), columns, offsets), (len(rows), _SIZE))
        fitter = LogisticRegression(C=0.3, solver="liblinear", fit_intercept=False, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights = fitter.fit(matrix, names).coef_[0]
        # The LM knows how common names are, so that must not be counted here too.
        weights[_hash("")] -= np.log(names.sum() / (~names).sum())
        return cls(weights.astype(np.float32))


def _is_name(word: str, forms: Forms) -> bool:
    return 2 * forms[word].get(word, 0) < sum(forms[word].values())


def _features(word: str, forms: Forms) -> list[int]:
    marked = f"^{word[:30]}$"
    grams = (marked[at : at + n] for n in range(1, 5) for at in range(len(marked) - n + 1))
    return sorted({_hash(name) for name in ("", *grams, *_relatives(word, forms))})


def _relatives(word: str, forms: Forms) -> Iterator[str]:
    yield f"length {min(len(word), 12)}"
    for ending in _ENDINGS:
        stem = word.removesuffix(ending)
        stems = (stem, stem + "e", stem[:-1], stem[:-1] + "y") if stem != word else ()
        for other in (*stems, word + ending, word.removesuffix("e") + ending):
            if other != word and len(other) > 2 and other in forms:
                yield f"relative {_is_name(other, forms)}"
                yield f"relative {_is_name(other, forms)} {ending} {other in stems}"
    for cut in range(3, min(len(word), 30) - 2):
        if all(part in forms and not _is_name(part, forms) for part in (word[:cut], word[cut:])):
            yield "a compound"


def _hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) % _SIZE
