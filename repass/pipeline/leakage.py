"""Keeping dev and test text out of training."""

from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from repass.data import detection
from repass.data.files import first_lines, matching, read_text, split_lines
from repass.data.reading import read_listing
from repass.data.references import References
from repass.errors import RepassError, log
from repass.passes.base import Pass
from repass.passes.component import files_of
from repass.passes.runtime import Runtime
from repass.pipeline.cache.keys import digest
from repass.pipeline.sets import DataSet
from repass.report.overlap import is_long, letters

_NOTABLE = 0.05  # of a set's segments
_NOTABLE_IF_LONG = 0.005
_MOST_BY_NATURE = 0.85
# The first of these options that a trainer has names the text that it learns to write.
_LEARNT_FROM = ("ref", "text", "target")


def check_training(
    passes: Sequence[Pass], sets: Mapping[str, DataSet], tuned_on: Collection[str], runtime: Runtime
) -> dict[str, dict[str, float]]:
    """For each trainer, by its `repr`, the share of each set's references in its text."""
    _refuse_scores_as_features(passes, sets)
    parts = [part for each in passes for part in (*each.components, *each.features)]
    trainers = [each.trainer for part in parts for each in (part, *part.borrowed.values())]
    check = cache(lambda text: _check_text(text, sets, tuned_on, runtime))  # models share texts
    return {
        repr(trainer): check(text)
        for trainer in filter(None, trainers)
        if (text := next(filter(None, map(trainer.options.get, _LEARNT_FROM)), None))
    }


def _refuse_scores_as_features(passes: Sequence[Pass], sets: Mapping[str, DataSet]) -> None:
    """A table of human scores has the shape of a feature's, so a pattern could take it in."""
    columns = [f for each in passes for f in each.features if f.use == "column"]
    named = [file for f in columns for name in sets for file in files_of(f.for_set(name))]
    read = {digest(file): file for each in named for file in matching(each) if file.is_file()}
    for name, dataset in sets.items():
        for file in dataset.given.references:
            if read and file.is_file() and digest(file) in read:
                cause = f"these scores judge the output for '{name}', so they are no feature."
                raise RepassError(f"{cause} Leave the file out.", read[digest(file)])


def _check_text(
    text: Path, sets: Mapping[str, DataSet], tuned_on: Collection[str], runtime: Runtime
) -> dict[str, float]:
    """Refuse a test set's own files, and give the share of each set's references in the text."""
    for name, dataset in sets.items():
        files = [
            file for file in (*dataset.files.values(), *dataset.given.references) if file.is_file()
        ]
        if name not in tuned_on and digest(text) in map(digest, files):
            cause = f"this is a file of the set '{name}'. A model that has seen it proves nothing."
            raise RepassError(f"{cause} Train on other text.", text)
    references = {name: dataset.references for name, dataset in sets.items() if dataset.references}
    if not references:
        return {}
    overlaps = runtime.once("overlap", (text, references), lambda: _overlaps(text, references))
    for name, (share, leaked) in overlaps.items():
        found = f"{text} holds {100 * share:.3g}% of the references of '{name}' word for word"
        if leaked:
            harm = "tuning will overrate it" if name in tuned_on else "any gain is inflated"
            log.warning("%s, so %s. Remove those lines from the training text.", found, harm)
        elif share >= _NOTABLE:
            log.info("%s, which is no more than such lines recur by nature.", found)
    return {name: share for name, (share, _) in overlaps.items()}


def _overlaps(text: Path, references: Mapping[str, References]) -> dict[str, tuple[float, bool]]:
    """For each set, the share of its segments that are in the text, and whether that is a leak.

    A line like "yes" is in both by nature. So a set is allowed the rate at which the text repeats
    its own lines, as far as the set repeats its own too. Long and short lines are judged apart.
    """
    sets = {name: [list(map(letters, own)) for own in each] for name, each in references.items()}
    wanted = {line for each in sets.values() for own in each for line in own}
    seen, hashes = set(), [array("q"), array("q")]
    for line in filter(None, map(letters, _training_lines(text))):
        hashes[is_long(line)].append(hash(line))
        if line in wanted:
            seen.add(line)
    recurring = [_recurring(np.unique(own, return_counts=True)[1].tolist()) for own in hashes]
    overlaps = {}
    for name, segments in sets.items():
        found, beyond = 0, []
        for long, in_text in enumerate(recurring):
            alike = [own for own in segments if any(own) and is_long(own[0]) == long]
            in_set = _recurring(list(Counter(own[0] for own in alike).values()))
            found += (count := sum(not seen.isdisjoint(own) for own in alike))
            beyond.append(max(0, count - len(alike) * min(in_text, 2 * in_set, _MOST_BY_NATURE)))
        size = len(segments)
        leaked = sum(beyond) >= _NOTABLE * size or beyond[1] >= max(3, _NOTABLE_IF_LONG * size)
        overlaps[name] = (found / size, leaked)
    return overlaps


def _recurring(counts: Sequence[int]) -> float:
    """The chance that one more line is one that has occurred, by Good and Turing's estimate."""
    return 1 - counts.count(1) / sum(counts) if counts else 0.0


def _training_lines(text: Path) -> list[str]:
    """The lines of a training text; or the references, if it is a list."""
    if text.is_dir():
        return [line for own in read_listing(text).references or () for line in own]
    content = read_text(text)
    if detection.named("jsonl").format.recognizes(first_lines(content) or ["."]):
        with suppress(RepassError):  # it is the trainer that judges the file
            return [line for own in read_listing(text).references or () for line in own]
    return split_lines(content)
