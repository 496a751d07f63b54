"""The texts beside a list's hypotheses, its source and prompts, and what they look like.

A few lines can mislead, so a part of a set carries the forms that the whole set showed.
"""

from collections.abc import Iterable, Sequence

from repass.data.form import Form, detect_form
from repass.data.nbest import NBest

SOURCE = "source"  # any other side is a key of the context


def side_texts(nbest: NBest, side: str) -> Sequence[str]:
    if side == SOURCE:
        return nbest.source or ()
    values = (context.get(side) for context in nbest.context or ())
    return ["" if value is None else str(value) for value in values]


def side_form(nbest: NBest, side: str) -> Form:
    return nbest.side_forms.get(side) or detect_form(side_texts(nbest, side))


def side_forms(nbest: NBest, sides: Iterable[str]) -> dict[str, Form]:
    """Those of these sides, as far as the list has them."""
    return {side: side_form(nbest, side) for side in sides if side_texts(nbest, side)}
