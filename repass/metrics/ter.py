"""Translation edit rate (Snover et al., 2006), as sacrebleu computes it."""

import numpy as np
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer

from repass.data.arrays import Floats
from repass.data.language import Language
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References
from repass.metrics.base import LanguageMetric
from repass.metrics.inputs import flatten_references, sign
from repass.metrics.shifts import fewest_edits
from repass.metrics.splitting import split_by_text, split_by_word
from repass.metrics.tokenizers import check_tokenizer, splitter, tokenizer_signature

_LONGEST = 20_000


class Ter(LanguageMetric):
    """Translation edit rate, equal to sacrebleu's.

    Counts are the fewest edits to any reference, and the references' mean length.

    Args:
        lowercase: Ignore case.
        split_punct: sacrebleu's `normalized`. By default, only for Chinese.
        no_punct: Remove punctuation.
        asian_support: Split Han characters. By default, only for Chinese.
        tokenize: The tokeniser. By default, the language's.
    """

    name = "ter"
    bounds = (0, np.inf)
    higher_is_better = False
    splits_at_spaces = True

    def __init__(
        self,
        *,
        lowercase: bool = True,
        split_punct: bool | None = None,
        no_punct: bool = False,
        asian_support: bool | None = None,
        tokenize: str | None = None,
        language: str | None = None,
    ) -> None:
        super().__init__(language)
        check_tokenizer(tokenize)
        self.lowercase, self.split_punct, self.tokenize = lowercase, split_punct, tokenize
        self.no_punct, self.asian_support = no_punct, asian_support

    def _settings(self, language: Language) -> tuple[str, bool, bool]:
        """The tokeniser that runs before tercom's, `split_punct` and `asian_support`.

        Tercom can split Chinese, but it leaves whole any run of kana or of Thai.
        """
        unnamed = self.tokenize is None and not language.spaced
        chinese = unnamed and language.bleu_tokenizer == "zh"
        mixed = unnamed and not chinese and self.asian_support is None
        return (
            self.tokenize or ("mixed" if mixed else "none"),
            chinese if self.split_punct is None else self.split_punct,
            chinese if self.asian_support is None else self.asian_support,
        )

    def signature(self, references: References) -> str:
        first, norm, asian = self._settings(self._language(references))
        tok = "tercom" if first == "none" else f"{tokenizer_signature(first)}+tercom"
        punct = not self.no_punct
        return sign(
            self.name, references, self.lowercase, tok=tok, norm=norm, punct=punct, asian=asian
        )

    def counts(self, nbest: NBest, references: References) -> Floats:
        flat, bounds = flatten_references(nbest, references)
        before, norm, asian = self._settings(self._language(references, nbest))
        tercom = TercomTokenizer(norm, self.no_punct, asian, case_sensitive=not self.lowercase)

        def split(text: str) -> list[str]:
            return str(tercom(text.rstrip())).split()

        texts = [*nbest.in_words().texts, *flat]
        if before != "none":
            texts = [" ".join(tokens) for tokens in map(splitter(before), texts)]
        # sacrebleu tokenises references twice, and a second normalisation can change a text.
        texts[len(nbest.texts) :] = [" ".join(split(text)) for text in texts[len(nbest.texts) :]]
        tokens = (split_by_text if norm else split_by_word)(texts, split)
        check_lengths([int(tokens.lengths.max(initial=0))], _LONGEST, "words", "TER")
        first, end = len(nbest.texts) + bounds[:-1], len(nbest.texts) + bounds[1:]
        lengths = (tokens.offsets[end] - tokens.offsets[first]) / (end - first)
        owner = nbest.segment_of
        edits = fewest_edits(tokens.ids, tokens.offsets, first[owner], end[owner])
        return np.column_stack([edits, lengths[owner]])

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        """Expected edits over expected length. A mean of rates would favour the shortest row."""
        rivals = self._against_rivals(nbest, posterior)
        return self.score(np.asarray(sum(counts * weight[:, None] for counts, weight in rivals)))

    def score(self, totals: Floats) -> Floats:
        """With no reference words at all, any edit makes 100%, as in sacrebleu."""
        edits, length = totals[..., 0], totals[..., 1]
        # Running sums of mean lengths leave rounding errors where they should leave zero.
        return np.asarray(100 * edits / np.where(length > 1e-9, length, np.maximum(edits, 1)))
