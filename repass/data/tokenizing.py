"""Moses' tokeniser for any language. It cuts no protected span, emoticon or grapheme."""

import re
from collections.abc import Sequence
from functools import cache

import regex
import sacremoses

from repass.data.detokenizing import ELIDED
from repass.data.emoticons import EMOTICON
from repass.data.language import Language
from repass.data.masking import CLOSE, OPEN, TOKEN, rewrite_masked, with_matches
from repass.data.protected import Span, protected_spans

_WITH_RULES = frozenset(sacremoses.NonbreakingPrefixes().available_langs.values())
# Moses' own list of letters lacks joiners, most combining marks and whole scripts. These signs
# also stand inside words or numbers, in Catalan, Hebrew, Tibetan, Armenian and Arabic.
_IN_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Cf}׳״־་՚՛՜՞٫٬"
_NOT_IN_WORD = rf"(?![{_IN_WORD}{OPEN}{CLOSE}\s.'`,-]|(?<=[lL])·[lL])"
_ELISION = re.compile(rf"(?<!\S)({ELIDED}) '(?=[aeiouyhàâéèêîôû])")
_EMOTICON = regex.compile(EMOTICON)
_NO_SPANS = re.compile(r"(?:[A-Za-z0-9 ,?!'\"-]++|\.(?!\S))*+")
_TAG = re.compile(f"[{OPEN}{CLOSE}]+|{TOKEN}")

# Lines for which the library's result is known without calling it, which is ten times as quick.
_WORDS = r"[A-Za-z]++(?:-[A-Za-z]++)*+"
_PLAIN = re.compile(rf"(?:{_WORDS}(?:'[a-z]++)?,? )*+({_WORDS})(?:'[a-z]++)?([.?!]?)")
_NEEDS_NORMALIZING = re.compile(r"[^A-Za-z0-9 ,.?!'-]|''|  ")


def tokenize(lines: Sequence[str], language: Language, *, normalize: bool = False) -> list[str]:
    """Without Moses' escapes. `normalize` first runs its punctuation normaliser."""
    tokenizer = _tokenizer(language)

    def rewrite(line: str) -> str:
        line = tokenizer.normalize(line) if normalize else line
        return tokenizer.tokenize_line(line if line.isascii() else _TAG.sub(r" \g<0> ", line))

    return rewrite_masked(lambda masked: list(map(rewrite, masked)), lines, _whole_spans)


def _whole_spans(line: str) -> list[Span]:
    return [] if _NO_SPANS.fullmatch(line) else with_matches(line, protected_spans(line), _EMOTICON)


class _Tokenizer(sacremoses.MosesTokenizer):  # type: ignore[misc]
    """With Moses' rules for the language if it has them, and otherwise neutral ones.

    Text in Latin script with no language named gets the English rules, and French elisions.
    """

    # The library builds these two sets of thousands of letters anew for every full stop.
    _lower = frozenset(sacremoses.MosesTokenizer.IsLower)
    _alpha = frozenset(sacremoses.MosesTokenizer.IsAlpha)

    def __init__(self, language: Language) -> None:
        self._unnamed = language.base is None and language.script in (None, "Latn")
        code = "en" if self._unnamed else language.base or language.code
        super().__init__(code)
        # Moses would turn the space in 1 000 into a decimal separator.
        self._normalizer = sacremoses.MosesPunctNormalizer(code, norm_numbers=False)
        kept = ""
        if code not in _WITH_RULES:  # the library would fall back on English abbreviations
            self.NONBREAKING_PREFIXES = [c for c in self._alpha if c.isupper()]  # initials
            self.NUMERIC_ONLY_PREFIXES: list[str] = []
            self.NON_SPECIFIC_APOSTROPHE = regex.compile(r"(?<!\w)'|'(?!\w)"), " ' "
            kept = r"(?!(?<=\w)’\w)"
        self.PAD_NOT_ISALNUM = regex.compile(rf"{_NOT_IN_WORD}{kept}(.[\p{{M}}]*)"), r" \1 "
        self._prefixes = frozenset(self.NONBREAKING_PREFIXES)

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._alpha.isdisjoint(text)

    def normalize(self, line: str) -> str:
        return str(self._normalizer.normalize(line)) if _NEEDS_NORMALIZING.search(line) else line

    def tokenize_line(self, line: str) -> str:
        tokens = self._plain_tokens(line) or " ".join(self.tokenize(line, escape=False))
        return _ELISION.sub(r"\1' ", tokens) if self._unnamed and "'" in tokens else tokens

    def _plain_tokens(self, line: str) -> str | None:
        plain = _PLAIN.fullmatch(line)
        if not plain or plain[1] in self._prefixes or ("'" in line and self.lang != "en"):
            return None
        text = line[: plain.start(2)].replace("'", " '").replace(",", " ,")
        return f"{text} {plain[2]}".rstrip()


_tokenizer = cache(_Tokenizer)
