"""BLEU as IBM's own scorer, bleu-1.04.pl, computes it."""

import re
from collections.abc import Sequence
from functools import cache
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.tokens import Tokens
from repass.metrics.bleu import Bleu
from repass.metrics.inputs import sign
from repass.metrics.splitting import tokenize
from repass.metrics.tokenizers import default_tokenizer

_IBM = "ibm-1.04"
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_SPACED_DIGITS = re.compile(r"(\d)\s+(\d)", re.ASCII)
_SPACED_NON_ASCII = re.compile(r"(?<=[^\0-\x7f])\s+(?=[^\0-\x7f])", re.ASCII)
_OTHER_BLANKS = re.compile(r"[^\S \t\n\r\f\v]")


class IbmBleu(Bleu):
    """BLEU as IBM's bleu-1.04 script computes it.

    It has its own tokeniser, and its own smoothing, which is the same for a sentence and a corpus.
    """

    name = "ibm-bleu"

    def __init__(
        self, lowercase: bool = False, order: int = 4, language: str | None = None
    ) -> None:
        super().__init__(None, lowercase, order, language)

    def signature(self, references: References) -> str:
        tok = self._tokenizer_signature(references)
        return sign(self.name, references, self.lowercase, tok=tok, order=self.order)

    def _tokenizer(self, references: References, nbest: NBest | None = None) -> str:
        """IBM's tokeniser would join all the words of any other script than Latin."""
        language = self._language(references, nbest)
        return _IBM if language.script in (None, "Latn") else default_tokenizer(language)

    def _consensus_tokenizer(self, nbest: NBest) -> str:
        latin = (self.language or nbest.language).script in (None, "Latn")
        return _IBM if latin else super()._consensus_tokenizer(nbest)

    def _tokens(self, texts: Sequence[str], tokenizer: str) -> Tokens:
        if tokenizer != _IBM:
            return super()._tokens(texts, tokenizer)
        return tokenize(ibm_tokenize(texts, self.lowercase), "none", lowercase=False)

    def _formula(
        self, matches: Floats, totals: Floats, reference: Floats, *, sentence: bool
    ) -> Floats:
        return _bleu(matches, totals, reference)


def ibm_tokenize(texts: Sequence[str], lowercase: bool) -> list[str]:
    """13a's rules for punctuation, but entities stay, a stop beside a digit stays at either end
    of a text, and spaces go from between digits and from between non-ASCII characters."""
    from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp  # slow to import

    punctuate = TokenizerRegexp()

    @cache
    def word(spelling: str, before: str = " ", after: str = " ") -> str:
        """No rule reaches across a space, so each distinct word is split once."""
        return str(
            punctuate(before + (spelling.translate(_LOWER) if lowercase else spelling) + after)
        )

    def split(text: str) -> str:
        text = _SPACED_DIGITS.sub(r"\1\2", text)
        if not text.isascii():  # to the script, a no-break space is a letter like any other
            text = _OTHER_BLANKS.sub("\ufffc", _SPACED_NON_ASCII.sub("", text))
        words = text.split()
        if len(words) < 2:
            return word("".join(words), "", "")
        return " ".join([word(words[0], ""), *map(word, words[1:-1]), word(words[-1], " ", "")])

    return [split(text) for text in texts]


def _bleu(matches: Floats, totals: Floats, reference: Floats) -> Floats:
    """Orders are on the first axis.

    Those longer than the reference are left out, those longer than the hypothesis have precision
    one, and each unmatched one halves again. Between counts of 0 and 1 these cases fade into each
    other, so that the score is continuous in expected counts.
    """
    length = totals[0]
    brevity = np.minimum(1 - reference / np.maximum(length, 1e-9), 0)
    fewest = min(matches.min(initial=1), totals.min(initial=1))
    if fewest >= 1 and reference.min(initial=np.inf) >= len(matches):  # any real corpus
        precision = np.log(matches.prod(axis=0) / totals.prod(axis=0)) / len(matches)
        return np.asarray(100 * np.exp(precision + brevity))
    logs = halvings = np.zeros(())
    for n, (matched, total) in enumerate(zip(matches, totals, strict=True)):
        missed = 1 - np.clip(matched, 0, 1)
        halvings = halvings + missed
        tried = np.maximum((1 - missed) * total + missed * (length - n), 1)
        log = np.log(np.maximum(matched, 1) / tried) - np.log(2) * halvings * missed
        logs = logs + np.clip(total, 0, 1) * np.clip(reference - n, 0, 1) * log
    scale = 100 * np.clip(length, 0, 1) * np.clip(reference, 0, 1)
    return np.asarray(scale * np.exp(logs / np.clip(reference, 1, len(matches)) + brevity))
