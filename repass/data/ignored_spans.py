"""Leaving out of the score the words in an STM file's IGNORE_TIME_SEGMENT_IN_SCORING spans."""

from dataclasses import replace

import numpy as np

from repass.data.language import split_unspaced
from repass.data.nbest import NBest
from repass.data.references import References, group, ignored_spans, parts_of, turns_of
from repass.data.word_details import DURATIONS, STARTS, by_character, of_words, word_array


def scored_part(nbest: NBest, references: References) -> tuple[NBest, References]:
    """What a metric should count: as for sclite, no word whose middle lies in an ignored span.

    The rows stay as they are numbered. The references come back without their spans, so a second
    call changes nothing.
    """
    if not any(map(ignored_spans, references)):
        return nbest, references
    texts, details = list(nbest.texts), list(nbest.details or [{}] * len(nbest.texts))
    for row, segment in enumerate(nbest.segment_of.tolist()):
        words, details[row] = split_unspaced(texts[row]), by_character(texts[row], details[row])
        starts, lengths = (word_array(details[row], k, len(words)) for k in (STARTS, DURATIONS))
        middles, inside = starts + lengths / 2, np.zeros(len(words), bool)
        for start, end in ignored_spans(references[segment]):
            inside |= (start <= middles) & (middles <= end)
        if inside.any():
            kept = np.flatnonzero(~inside).tolist()
            texts[row] = nbest.language.join(words[at] for at in kept)
            details[row] = of_words(details[row], kept, len(words))
    scored = replace(nbest, texts=texts, details=details, links=None)
    return scored, [group(parts_of(own), turns=turns_of(own)) for own in references]
