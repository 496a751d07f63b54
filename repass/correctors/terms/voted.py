"""Terms in a combination of transcripts, where each system counts as one more hypothesis."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from repass.correctors.changes import CHANGES, changes_between
from repass.correctors.terms.corrector import propose_terms
from repass.data.form import detect_form
from repass.data.nbest import NBest
from repass.data.word_columns import carry_details
from repass.terms import Terms

_BY = "combine"


def beside_inputs(output: NBest, inputs: NBest) -> NBest:
    """Each segment's first choice, and then the hypotheses that voted."""
    texts, details = list[list[str]](), list[Mapping[str, Any]]()
    for first, (start, end) in zip(output.offsets, pairwise(inputs.offsets), strict=False):
        texts.append([output.texts[first], *filter(None, inputs.texts[start:end])])
        details += [output.details[first] if output.details else {}, *[{}] * len(texts[-1][1:])]
    form = replace(detect_form([own[0] for own in texts]), language=inputs.form.language)
    nbest = NBest.from_lists(texts, ids=output.ids)
    return replace(nbest, details=details, context=inputs.context, form=form)


def with_terms_corrected(output: NBest, inputs: NBest, terms: Terms, alone: bool) -> NBest:
    """The first choices change, and their details list the changes."""
    output, inputs = output.in_words(), inputs.in_words()
    texts, both = list(output.texts), beside_inputs(output, inputs)
    parts = [both.part(at, at + 1) for at in range(len(both))] if alone else [both]
    found = [own for part in parts for own in propose_terms(part, terms, even=True)]
    for row, proposals in zip(output.offsets.tolist(), found, strict=False):
        if proposals and proposals[0].gain > 0:
            texts[row] = proposals[0].text
    details = list(carry_details(output, texts) or [{}] * len(texts))
    for row in output.offsets[:-1].tolist():
        old = output.details[row] if output.details else {}
        same = texts[row] == output.texts[row]
        changes = [] if same else [*changes_between(output.texts[row], texts[row], old, _BY)]
        details[row] = {**details[row], CHANGES: changes}
    return replace(output, texts=texts, details=details, links=None)
