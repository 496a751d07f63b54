"""Cutting CC-CEDICT's definitions down to words that can stand in a sentence."""

import re
from typing import NamedTuple

import regex

from repass.data.language import HAN


class Senses(NamedTuple):
    """What the definitions of one reading of a word offer."""

    glosses: dict[str, bool]  # in order, and whether each is rare; "" is for a grammatical word
    see: list[str]  # headwords of which this one is a variant


_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_SEE = regex.compile(
    rf"(?:variant of|^see(?: also)?|^abbr\. (?:for|of)|^same as|^used in|^also written"
    rf"|equivalent of) (?:[^ |]+\|)?([{HAN}]+)"
)
_NOTE = re.compile(
    r"CL:|(?:Taiwan|also|colloquial) pr\.|(?:[\w-]+ )*(?:variant|equivalent) (?:of|in)|see also"
    r"|also (?:written|called)|abbr\.|same as|used (?:in|as|for|to|after|before|with|at)\b|cf\.? "
    r"|(?:Kangxi )?radical\b|e\.g\.|(?:\w+ )?surname [A-Z]|phonetic\b"
)
_GRAMMAR = re.compile(
    r"\(?(?:[\w-]+ ){0,3}(?:classifier|measure word|particle|interjection|prefix|suffix|marker)"
    r"(?:\)| (?:for|of|used|indicating|expressing|that|to|after|signifying|implying)\b)"
)
_RARE = re.compile(r"\((?:old|archaic|literary|dialect|Tw|Cantonese|slang|vulgar|classical)|^lit\.")
_LEADING = re.compile(r"^(?:(?:lit|fig|esp|coll)\.,? |(?:to be|to|an?|the) (?=\S))+")
_TRAILING = re.compile(r",| - | – |:| or | (?:etc|esp\.|e\.g\.|i\.e\.|cf)\b.*|\.\.\.|…")
_DESCRIBED = re.compile(
    r" (?:by|in|municipality|(?:sub)?provinc\w+|prefecture|district|county|city|town(?:ship)?)\b"
)
_PLACEHOLDER = re.compile(r"\b(?:sb|sth)(?:'s)?(?!\w)\.?")


def read_senses(definitions: str) -> Senses:
    """From the definitions as the file has them, between slashes."""
    glosses: dict[str, bool] = {}
    see = []
    for definition in definitions.split("/"):
        bare = _without_remarks(definition)
        if pointer := _SEE.search(bare or definition):
            see.append(pointer[1])
        if _GRAMMAR.match(bare or definition):
            glosses.setdefault("", False)
            continue
        if re.match(r"(?:abbr\. for|variant of)", bare):  # "abbr. for 北京大学, Peking University"
            bare = bare.partition(", ")[2]
        for part in bare.split(";"):
            if not _NOTE.match(part.strip()) and (gloss := _gloss(part)):
                rare = _RARE.search(part.strip() if ";" in bare and "lit." in bare else definition)
                glosses.setdefault(gloss, bool(rare))
    return Senses(glosses, see)


def _without_remarks(definition: str) -> str:
    count = 1
    while count:
        definition, count = _REMARK.subn("", definition)
    return definition.strip()


def _gloss(part: str) -> str:
    if regex.match(rf"\s*see [^ ]*[{HAN}]", part):
        return ""
    text = _TRAILING.split(_LEADING.sub("", part.strip().lstrip(".… ")))[0]
    if text[:1].isupper():  # a name, and then what it is
        text = _DESCRIBED.split(text)[0]
    text = regex.split(rf"[^ ]*[{HAN}]|[()\[\]|]", text)[0]
    return " ".join(_PLACEHOLDER.sub("", text).replace('"', "").split()).rstrip("!? ")
