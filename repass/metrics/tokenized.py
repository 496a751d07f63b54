"""What BLEU, NIST and METEOR share: a tokeniser that is named, or else follows the language."""

from repass.data.nbest import NBest
from repass.data.references import References
from repass.metrics.base import LanguageMetric
from repass.metrics.tokenizers import check_tokenizer, default_tokenizer, tokenizer_signature


class TokenizedMetric(LanguageMetric):
    """A metric that counts the tokens of one of sacrebleu's tokenisers.

    Args:
        tokenize: The tokeniser. By default, the language's.
        lowercase: Ignore case.
    """

    def __init__(self, tokenize: str | None, lowercase: bool, language: str | None) -> None:
        super().__init__(language)
        check_tokenizer(tokenize)
        self.tokenize, self.lowercase = tokenize, lowercase

    def _tokenizer(self, references: References, nbest: NBest | None = None) -> str:
        return self.tokenize or default_tokenizer(self._language(references, nbest))

    def _tokenizer_signature(self, references: References) -> str:
        return tokenizer_signature(self._tokenizer(references))

    def _consensus_tokenizer(self, nbest: NBest) -> str:
        return self.tokenize or default_tokenizer(self.language or nbest.language, mecab=False)
