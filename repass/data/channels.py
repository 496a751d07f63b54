"""Matching the channels of one recording across engines, by the words in them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from repass.data.arrays import Ints
from repass.data.nbest import NBest, reordered
from repass.data.pooling import ABSENT
from repass.data.ranking import first_choices
from repass.data.transcripts import Transcript, aligned, forward_filled, in_turns, transcripts
from repass.data.word_details import PER_WORD

_HEARD = 0.2  # of a channel's words, which an engine must have to be taken to have had its sound


def as_channels(nbest: NBest, model: NBest) -> NBest:
    """The list with the channels of `model`. Both have a segment for each channel.

    If their numbers of channels differ, each word goes to the channel that it aligns with.
    """
    firsts = [first_choices(model), first_choices(nbest)]
    texts = [text for own in firsts for text in own.texts]
    details = [row for own in firsts for row in own.details or [{}] * len(own)]
    every = transcripts(texts, details, model.form.language)
    channels, own = every[: len(model)], every[len(model) :]
    if len(own) == len(channels):
        return replace(
            reordered(nbest, paired(channels, own)), ids=model.ids, context=model.context
        )
    others = {key: value for key, value in details[-1].items() if key not in PER_WORD}
    dealt = [(mixed, _channels_of(mixed, channels)) for mixed in own]
    rows = []
    for channel in range(len(channels)):
        text, words = max((t.only(to == channel) for t, to in dealt), key=lambda row: len(row[0]))
        rows.append((text, others | (words if text else {ABSENT: True})))
    return NBest(
        ids=model.ids,
        offsets=np.arange(len(rows) + 1),
        texts=[text for text, _ in rows],
        features={name: np.full(len(rows), own[0]) for name, own in nbest.features.items()},
        form=nbest.form,
        details=[row for _, row in rows],
        context=model.context,
    )


def paired(channels: Sequence[Transcript], others: Sequence[Transcript]) -> list[int]:
    """For each channel, the index of the channel in `others` that shares most of its words."""
    shared = [[np.count_nonzero(aligned(a.keys, b.keys)[1]) for b in others] for a in channels]
    return best_pairs(np.array(shared))


def best_pairs(overlaps: Any) -> list[int]:
    """A greedy assignment, greatest overlap first: each row's column, or -1 if none is left."""
    columns = [-1] * len(overlaps)
    for at in np.argsort(-overlaps, axis=None, kind="stable").tolist():
        row, column = divmod(at, overlaps.shape[1])
        if columns[row] < 0 and column not in columns:
            columns[row] = column
    return columns


def _channels_of(mixed: Transcript, channels: Sequence[Transcript]) -> Ints:
    """Each unit's channel. Overlapping speech may be interleaved by word or by phrase."""
    sizes = np.array([len(own) for own in channels])
    keys, owners = np.concatenate([c.keys for c in channels]), np.repeat(range(len(sizes)), sizes)
    orders = in_turns(channels), in_turns(channels, pause=-np.inf)
    tries = [(order, *aligned(mixed.keys, keys[order])) for order in orders]
    order, places, runs = max(tries, key=lambda each: np.count_nonzero(each[2]))
    found = np.append(owners[order], -1)[places]
    heard = np.bincount(found[runs > 0], minlength=len(sizes)) >= _HEARD * sizes
    return forward_filled(np.where(heard[found] | ~heard.any(), found, -1))
