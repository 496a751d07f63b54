"""Converting text from one form to another: case, tokenisation, subword marks and escapes."""

import re
from collections.abc import Callable, Sequence

from repass.data.form import Form, Punctuation, Subwords, escape, unescape
from repass.data.language import Language

_BYTES = re.compile(r"(?<!\S)<0x[0-9A-F]{2}>(?: <0x[0-9A-F]{2}>)*(?!\S)")
_MARKS = re.compile(r"[.,?!;:]+(?=[\"”)]*(?: |$))|[\"“”()]")


def merge_subwords(text: str, subwords: Subwords | None) -> str:
    if subwords == "bpe":
        return text.replace("@@ ", "").removesuffix("@@")
    if subwords == "sentencepiece" and ("▁" in text or _BYTES.search(text)):
        text = _BYTES.sub(_decode_bytes, text) if "<0x" in text else text
        return text.replace(" ", "").replace("▁", " ").strip(" ")
    return text.replace(" ##", "") if subwords == "wordpiece" else text


def _decode_bytes(pieces: re.Match[str]) -> str:
    """SentencePiece spells a rare character by its UTF-8 bytes. A line break becomes a space."""
    data = bytes(int(piece[3:5], 16) for piece in pieces[0].split())
    return re.sub(r"[\x00- ]", "▁", data.decode(errors="replace"))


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
        distinct = list(set(texts))
        changed = _repunctuate(distinct, want.punctuation, _language(have, want))
        done = dict(zip(distinct, changed, strict=True))
        texts = [done[text] for text in texts]
    if want.case == "upper" and have.case != "upper":
        texts = change_case(texts, _language(have, want).upper)
    elif want.case != have.case and (want.case == "lower" or (want.case and have.case == "upper")):
        texts = change_case(texts, _language(have, want).lower)
    if want.escaped and (unescaped or not have.escaped):
        texts = [escape(text) for text in texts]
    return texts


def _language(have: Form, want: Form) -> Language:
    """The wanted form's language if it names one, since a model's text was prepared by that."""
    wanted = Language.of(want.language)
    return wanted if wanted.base or not have.language else Language.of(have.language)


def _repunctuate(
    texts: Sequence[str], punctuation: Punctuation | None, language: Language
) -> list[str]:
    if punctuation == "none":
        return _masked(lambda text: " ".join(_MARKS.sub("", text).split()), texts)
    if punctuation == "split":
        from repass.data.tokenizing import tokenize  # slow to import, and few runs need it

        return tokenize(texts, language)
    from repass.data.detokenizing import detokenize

    return detokenize(texts, language)


def change_case(texts: Sequence[str], change: Callable[[str], str]) -> list[str]:
    """The texts after `change`, such as a language's `lower`, but for their protected spans."""
    changed = list(map(change, texts))
    rows = [row for row, text in enumerate(texts) if text != changed[row]]
    for row, text in zip(rows, _masked(change, [texts[row] for row in rows]), strict=True):
        changed[row] = text
    return changed


def _masked(rewrite: Callable[[str], str], texts: Sequence[str]) -> list[str]:
    from repass.data.masking import rewrite_masked  # slow to import

    return rewrite_masked(lambda masked: list(map(rewrite, masked)), texts)
