"""What the features of n-gram and neural language models share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from repass.data.form import Form
from repass.features.base import Needs

Casing = Literal["auto", "lower", "upper", "keep"]

MERGED_ON = 4  # in a search, the last words that count for a model that reads all of the history
_MARKERS = re.compile(r"^\s*<s>(?!\S)|(?<!\S)</s>\s*$", re.IGNORECASE)


def text_needs(form: Form, case: Casing) -> Needs:
    """Hypotheses are put in the model's form, unless `case` names another case or keeps theirs."""
    if case != "auto":
        form = replace(form, case=None if case == "keep" else case)
    return Needs(form=form, text_only=True)


def without_markers(texts: Sequence[str]) -> list[str]:
    """A hypothesis that brings its own `<s>` and `</s>` must not get them twice."""
    return [_MARKERS.sub("", text) if "<" in text else text for text in texts]
