"""Translation edit rate (Snover et al., 2006), as sacrebleu computes it."""

import numpy as np
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer

from repass.data.arrays import Floats
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References
from repass.metrics.base import Metric
from repass.metrics.inputs import flatten_references, sign
from repass.metrics.shifts import fewest_edits
from repass.metrics.splitting import split_by_text, split_by_word

_LONGEST = 20_000


class Ter(Metric):
    """Counts are the fewest edits to any reference, and the references' mean length."""

    name = "ter"
    bounds = (0, np.inf)
    higher_is_better = False

    def __init__(
        self,
        *,
        lowercase: bool = True,
        split_punct: bool = False,
        no_punct: bool = False,
        asian_support: bool = False,
    ) -> None:
        """`split_punct` is sacrebleu's `normalized`, which is not our option `normalize`."""
        self.lowercase, self.split_punct = lowercase, split_punct
        self.no_punct, self.asian_support = no_punct, asian_support
        self._tokenizer = TercomTokenizer(
            normalized=split_punct,
            no_punct=no_punct,
            asian_support=asian_support,
            case_sensitive=not lowercase,
        )

    def signature(self, references: References) -> str:
        return sign(
            self.name,
            references,
            self.lowercase,
            tok="tercom",
            norm=self.split_punct,
            punct=not self.no_punct,
            asian=self.asian_support,
        )

    def counts(self, nbest: NBest, references: References) -> Floats:
        flat, bounds = flatten_references(nbest, references)
        # sacrebleu tokenises references twice, and a second normalisation can change a text.
        texts = [*nbest.in_words().texts, *(" ".join(self._split(text)) for text in flat)]
        tokens = (split_by_text if self.split_punct else split_by_word)(texts, self._split)
        check_lengths([int(tokens.lengths.max(initial=0))], _LONGEST, "words", "TER")
        first, end = len(nbest.texts) + bounds[:-1], len(nbest.texts) + bounds[1:]
        lengths = (tokens.offsets[end] - tokens.offsets[first]) / (end - first)
        owner = nbest.segment_of
        edits = fewest_edits(tokens.ids, tokens.offsets, first[owner], end[owner])
        return np.column_stack([edits, lengths[owner]])

    def score(self, totals: Floats) -> Floats:
        """With no reference words at all, any edit makes 100%, as in sacrebleu."""
        edits, length = totals[..., 0], totals[..., 1]
        # Running sums of mean lengths leave rounding errors where they should leave zero.
        return np.asarray(100 * edits / np.where(length > 1e-9, length, np.maximum(edits, 1)))

    def _split(self, text: str) -> list[str]:
        return str(self._tokenizer(text.rstrip())).split()
