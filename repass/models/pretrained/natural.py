"""From a decoder's output to text as people write it, which is what pretrained models know."""

import re
from collections.abc import Sequence
from dataclasses import replace

from repass.data.conversion import convert
from repass.data.form import Form, detect_form

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Chinese and Japanese, with their marks
_GAP = re.compile(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])")
_CLITIC = re.compile(r"(?<=\w) (n['’]t|['’](?:s|t|d|m|ll|re|ve))\b", re.IGNORECASE)
_PRONOUN = re.compile(r"(?<![\w.<\[-])i(?![\w>\]-]|\.\w)")
# After a closing quotation mark the sentence may well go on: "Why?" he asked.
_SENTENCE_START = re.compile(r"""(^|\w\w[.?!] |[.?!]["”] (?=["“]))(["“'‘(¿¡]*)(\w)""")
_OPEN_END = re.compile(r"[0-9A-Za-z\u00c0-\u052f]$")  # the alphabets that end sentences with "."
_MARK = re.compile(r"[.,?!;:](?: |$)")


def natural(texts: Sequence[str], form: Form | None = None, language: str = "en") -> list[str]:
    """Detokenised texts that start with a capital. Cased, detokenised text is left as it is.

    The form of the whole set decides what is done, so that a hypothesis that forgets its
    full stop among others that have one is not mended. Only a set with no punctuation at all
    gets full stops, without which a model would hardly believe that a text ends.
    """
    form = form or detect_form(texts)
    one_case = form.case in ("lower", "upper")
    if form.punctuation is None and one_case and not any(map(_MARK.search, texts)):
        form = replace(form, punctuation="none")
    distinct = list(dict.fromkeys(texts))
    wanted = Form(case="mixed", punctuation="attached", language=language)
    done = {}
    for text, plain in zip(distinct, convert(distinct, form, wanted), strict=True):
        plain = _GAP.sub("", " ".join(plain.split()))
        if language == "en" and form.punctuation != "attached":
            plain = _CLITIC.sub(r"\1", plain)
        if one_case:
            plain = _PRONOUN.sub("I", plain) if language == "en" else plain
            plain = _SENTENCE_START.sub(lambda at: at[1] + at[2] + at[3].upper(), plain)
        if form.punctuation == "none" and _OPEN_END.search(plain):
            plain += "."
        done[text] = plain
    return [done[text] for text in texts]
