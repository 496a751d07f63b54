"""From a decoder's output to text as people write it, which is what pretrained models know."""

import re
from collections.abc import Sequence
from dataclasses import replace

from repass.data.conversion import convert
from repass.data.form import Form, detect_form
from repass.data.language import HAN, KANA, WIDE_MARKS, Language, pattern

_GAP = f"(?<=[{HAN}{KANA}{WIDE_MARKS}]) (?=[{HAN}{KANA}{WIDE_MARKS}])"
_CLITIC = re.compile(r"(?<=\w) (n['’]t|['’](?:s|t|d|m|ll|re|ve))\b", re.IGNORECASE)
_PRONOUN = re.compile(r"(?<![\w.<\[-])i(?![\w>\]-]|\.\w)")
# After a closing quotation mark the sentence may well go on: "Why?" he asked.
_SENTENCE_START = re.compile(r"""(^|\w\w[.?!] |[.?!]["”] (?=["“]))(["“'‘(¿¡]*)(\w)""")
_OPEN_END = re.compile(r"[0-9A-Za-z\u00c0-\u052f]$")  # the alphabets that end sentences with "."
_MARK = re.compile(r"[.,?!;:](?: |$)")


def natural(
    texts: Sequence[str], form: Form | None = None, language: str | None = None
) -> list[str]:
    """Detokenised texts that start with a capital. Cased, detokenised text is left as it is.

    The form of the whole set decides what is done, so that a hypothesis that forgets its
    full stop among others that have one is not mended. Only a set with no punctuation at all
    gets full stops, without which a model would hardly believe that a text ends.

    The language is the form's unless given. If nothing is known of it, English is assumed, as most
    pretrained models do: only the model reads this text.
    """
    form = form or detect_form(texts)
    rules = Language.of(language or form.language)
    if rules == Language():
        rules = Language("en", "en", "Latn")
    one_case = form.case in ("lower", "upper")
    if form.punctuation is None and one_case and not any(map(_MARK.search, texts)):
        form = replace(form, punctuation="none")
    distinct = list(dict.fromkeys(texts))
    wanted = Form(case="mixed", punctuation="attached", language=rules.code)
    done = {}
    for text, plain in zip(distinct, convert(distinct, form, wanted), strict=True):
        plain = " ".join(plain.split())
        if rules.base != "ko" and not plain.isascii():
            plain = pattern(_GAP).sub("", plain)
        if rules.base == "en" and form.punctuation != "attached":
            plain = _CLITIC.sub(r"\1", plain)
        if one_case:
            plain = _PRONOUN.sub("I", plain) if rules.base == "en" else plain
            plain = _SENTENCE_START.sub(lambda at: at[1] + at[2] + rules.capitalize(at[3]), plain)
        if form.punctuation == "none" and _OPEN_END.search(plain):
            plain += "."
        done[text] = plain
    return [done[text] for text in texts]
