"""Converting text from one form to another: case, tokenisation, subword marks and escapes."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from repass.data.form import Form, Punctuation, Subwords, escape, unescape

_MARKS = re.compile(r"[.,?!;:]+(?=[\"”)]*(?: |$))|[\"“”()]")


def merge_subwords(text: str, subwords: Subwords | None) -> str:
    if subwords == "bpe":
        return text.replace("@@ ", "").removesuffix("@@")
    if subwords == "sentencepiece" and "▁" in text:
        return text.replace(" ", "").replace("▁", " ").strip(" ")
    return text.replace(" ##", "") if subwords == "wordpiece" else text


def convert(texts: Sequence[str], have: Form, want: Form) -> Sequence[str]:
    """The texts in the wanted form, as far as rules can take them; the same object if unchanged.

    Subwords are merged unless the same kind is wanted; they are never made. Missing
    punctuation is not restored, and upper case that should be mixed becomes lower case.
    """
    if have.subwords and have.subwords != want.subwords:
        texts = [merge_subwords(text, have.subwords) for text in texts]
    punctuated = have.punctuation in ("split", "attached")
    repunctuate = punctuated and want.punctuation not in (None, have.punctuation)
    unescaped = have.escaped and (repunctuate or not want.escaped)
    if unescaped:
        texts = [unescape(text) for text in texts]
    if repunctuate:
        language = want.language or have.language or "en"
        done = {text: _repunctuate(text, want.punctuation, language) for text in set(texts)}
        texts = [done[text] for text in texts]
    if want.case == "upper" and have.case != "upper":
        texts = [text.upper() for text in texts]
    elif want.case != have.case and (want.case == "lower" or (want.case and have.case == "upper")):
        texts = [text.lower() for text in texts]
    if want.escaped and (unescaped or not have.escaped):
        texts = [escape(text) for text in texts]
    return texts


def _repunctuate(text: str, punctuation: Punctuation | None, language: str) -> str:
    if punctuation == "none":
        return " ".join(_MARKS.sub("", text).split())
    tokenizer, detokenizer = _moses(language)
    if punctuation == "split":
        return str(tokenizer.tokenize(text, escape=False, return_str=True))
    return str(detokenizer.detokenize(text.split(), unescape=False))


@cache
def _moses(language: str) -> tuple[Any, Any]:
    import sacremoses  # slow to import, and most runs convert nothing

    return sacremoses.MosesTokenizer(language), sacremoses.MosesDetokenizer(language)
