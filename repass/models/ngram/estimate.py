"""Interpolated modified Kneser-Ney estimation, with the results of KenLM's `lmplz`.

Chen and Goodman (1998), equation 26; Heafield, Pouzyrevsky, Clark and Koehn (2013), section 3.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from repass.data.arrays import Bools, Floats, Ids, Singles
from repass.data.form import detect_form
from repass.data.tokens import number_words
from repass.errors import RepassError, log, some
from repass.models.ngram.counts import Counts, count_ngrams
from repass.models.ngram.levels import Level, build_trie
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import BOS, EOS, MAX_NODES, NEVER, SPECIALS
from repass.models.ngram.vocabulary import Vocabulary

FALLBACK = (0.0, 0.5, 1.0, 1.5)  # the discounts of counts 0, 1, 2, and 3 or more


def estimate_ngram(texts: Sequence[str], order: int, prune: Sequence[int] = ()) -> NgramModel:
    """Estimate from sentences in memory; an empty one counts as `<s> </s>`.

    N-grams seen at most `prune[n - 1]` times are dropped; the last threshold holds for all
    higher orders. `<s>` and `</s>` in the texts are ignored, and `<unk>` is counted as a word.
    """
    thresholds = check_options(order, prune)
    stream, words = _number(texts)
    counted = count_ngrams(stream, len(words), order)
    del stream
    levels = _interpolate(counted, thresholds)
    counts = tuple(len(level.words) for level in levels)
    if counts[0] < len(words):
        words = [words[word] for word in levels[0].words.tolist()]
        renumbered = np.zeros(levels[0].words[-1] + 1, np.int32)
        renumbered[levels[0].words] = np.arange(len(words))
        for level in levels:
            level.words = renumbered[level.words]
    return NgramModel(Vocabulary.of(words), build_trie(levels), counts, detect_form(texts))


def check_options(order: int, prune: Sequence[int]) -> list[int]:
    """The pruning threshold of each order."""
    if order < 1:
        raise RepassError(f"the order is {order}. Give 1 or more; 3 to 5 is usual for words.")
    if len(prune) > order:
        raise RepassError(f"prune has {len(prune)} thresholds for order {order}. Give fewer.")
    if any(low > high for low, high in pairwise([0, *prune])):
        cause = f"prune is {some(prune, order)}, but thresholds cannot be negative or decrease."
        raise RepassError(f"{cause} 0,0,1 drops the 3-grams and longer that are seen once.")
    return [*prune, *[prune[-1] if prune else 0] * (order - len(prune))]


def _number(texts: Sequence[str]) -> tuple[Ids, list[str]]:
    """All sentences end to end with their markers, and the spelling of each number."""
    tokens = number_words([" ".join(SPECIALS), *texts])
    ids, offsets = tokens.ids[len(SPECIALS) :], tokens.offsets[1:] - len(SPECIALS)
    markers = np.flatnonzero((ids == BOS) | (ids == EOS))
    if len(markers):
        log.info(f"Ignored {len(markers):,} <s> and </s> in the text; each line gets its own.")
        ids, offsets = np.delete(ids, markers), offsets - np.searchsorted(markers, offsets)
    if not len(ids):
        raise RepassError("the training text has no words. Give one sentence a line.")
    if len(ids) + 2 * len(texts) > MAX_NODES:
        raise RepassError("the training text has over two billion words. Train with lmplz.")
    places = np.repeat(offsets, 2)[1:-1]
    return np.insert(ids, places, np.tile([BOS, EOS], len(texts))), list(tokens.words)


def _interpolate(counted: list[Counts], thresholds: Sequence[int]) -> list[Level]:
    """Probabilities from the lowest order up. Empties `counted` as it goes, to save memory."""
    levels: list[Level] = []
    fell_back = []
    lower, kept_below = np.ones(1), np.ones(1, bool)
    last = 0
    for order, threshold in enumerate(thresholds, 1):
        grams = counted.pop(0)
        adjusted = _adjust(grams, counted[0] if counted else None)
        kept = grams.counts > threshold
        if order == 1:
            adjusted[BOS] = 0
            kept[: len(SPECIALS)] = True
            lower /= kept.sum() - 1  # uniform over all but <s>

        # lmplz tallies the last n-gram of each order, in its own sorting, by its raw count.
        # On small texts that moves the discounts visibly, so the same is done here.
        tallied = adjusted.copy()
        extensions = np.flatnonzero(grams.suffixes == last)
        last = int(extensions[-1]) if len(extensions) else -1
        if last >= 0:
            tallied[last] = grams.counts[last]
        if (discounts := _discounts(tallied)) is None:
            fell_back.append(order)

        probs = (adjusted - np.array(discounts or FALLBACK)[np.minimum(adjusted, 3)]) * kept
        totals = np.maximum(np.bincount(grams.parents, adjusted, len(lower)), 1)
        backoffs = 1 - np.bincount(grams.parents, probs, len(lower)) / totals
        probs /= totals[grams.parents]
        probs += backoffs[grams.parents] * lower[grams.suffixes]
        if order == 1:
            probs[BOS] = 1.0  # never predicted; lmplz writes 0 for its log
        else:
            levels[-1].backoffs = _log10(backoffs[kept_below])
        levels.append(_keep(grams, _log10(probs), kept, kept_below))
        lower, kept_below = probs, kept
    if fell_back:
        log.warning(
            "The text is too small or too regular to estimate the n-gram discounts of order"
            f" {some(fell_back)}: using 0.5, 1 and 1.5, as lmplz --discount_fallback does."
        )
    return levels


def _adjust(grams: Counts, longer: Counts | None) -> Ids:
    """How many different words precede each n-gram; its own count where none can."""
    if longer is None:
        return grams.counts.copy()
    preceding = np.bincount(longer.suffixes, minlength=len(grams.counts)).astype(np.int32)
    return np.where(preceding > 0, preceding, grams.counts)


def _discounts(counts: Ids) -> tuple[float, ...] | None:
    n = np.bincount(np.minimum(counts, 5), minlength=5).tolist()
    if not all(n[1:4]):
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = (0.0, *(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)))
    return discounts if min(discounts) >= 0 else None


def _keep(grams: Counts, log_probs: Singles, kept: Bools, kept_below: Bools) -> Level:
    place = np.cumsum(kept_below, dtype=np.int32) - 1
    parents, suffixes = place[grams.parents[kept]], place[grams.suffixes[kept]]
    backoffs = np.zeros(len(parents), np.float32)
    return Level(parents, grams.words[kept], log_probs[kept], backoffs, suffixes)


def _log10(probs: Floats) -> Singles:
    return np.asarray(np.log10(np.clip(probs, 10.0**NEVER, 1.0)), np.float32)
