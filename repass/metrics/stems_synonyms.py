"""The stem and synonym matchers of METEOR, which MEMT also aligns by."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import snowballstemmer

from repass.data.arrays import Ints, offsets_of
from repass.data.files import read_lines
from repass.data.language import UNKNOWN, Language
from repass.errors import RepassError, suggest

_CODES = (
    "ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english es:spanish et:estonian "
    "eu:basque fi:finnish fr:french ga:irish hi:hindi hu:hungarian hy:armenian id:indonesian "
    "it:italian lt:lithuanian ne:nepali nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian "
    "ru:russian sr:serbian sv:swedish ta:tamil tr:turkish yi:yiddish"
)
_STEMMERS = {"nb": "norwegian"} | dict(pair.split(":") for pair in _CODES.split())
# WordNet lists base forms. For each part of speech: an ending, and what the base has instead.
_ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}


class StemsAndSynonyms(NamedTuple):
    """Words count from 1. Word k has the meanings `senses[bounds[k]:bounds[k + 1]]`, in order."""

    stems: Ints
    senses: Ints
    bounds: Ints


def language_named(name: str) -> Language:
    """A language by its code, or by the English name that Snowball has for it."""
    codes = {english: code for code, english in _STEMMERS.items()}
    codes |= {"chinese": "zh", "japanese": "ja", "none": UNKNOWN}
    if name.lower() in codes or name.lower() in snowballstemmer.algorithms():
        return Language.of(codes.get(name.lower()))
    try:
        return Language.of(name)
    except RepassError:
        advice = suggest(name, snowballstemmer.algorithms())
        cause = f"there is no stemmer for '{name}'; 'none' does without."
        raise RepassError(f"{cause} {advice}") from None


def stemmer_for(language: str) -> str | None:
    """Snowball's name for a language, given by that name or by its code; None if it has none."""
    if language.lower() in snowballstemmer.algorithms():
        return language.lower()
    name = _STEMMERS.get(language_named(language).base or "")
    return name if name in snowballstemmer.algorithms() else None


def find_stems_and_synonyms(
    words: Sequence[str],
    stemmer: str | None,
    synonyms: Path | None,
    key: Callable[[str], str] = str.lower,
) -> StemsAndSynonyms:
    """`key` spells the words of a file of synonyms as `words` are spelt."""
    stems = snowballstemmer.stemmer(stemmer).stemWords(words) if stemmer else words
    senses: Mapping[str, set[int]] = {}
    if synonyms is not None:
        senses = _read_wordnet(synonyms, words) if synonyms.is_dir() else _read_sets(synonyms, key)
    numbers: dict[str, int] = {}
    own = [[], *(sorted(senses.get(word, ())) for word in words)]
    return StemsAndSynonyms(
        np.array([-1, *(numbers.setdefault(stem, len(numbers)) for stem in stems)], np.int64),
        np.array([sense for group in own for sense in group], np.int64),
        offsets_of([len(group) for group in own]),
    )


def _read_sets(path: Path, key: Callable[[str], str]) -> Mapping[str, set[int]]:
    senses = defaultdict(set)
    for number, line in enumerate(read_lines(path)):
        words = line.partition("#")[0].replace(",", " ").split()
        if len(words) == 1:
            cause = "one word alone. Give each set of synonyms on a line, with spaces between."
            raise RepassError(cause, path, number + 1)
        for word in words:
            senses[key(word)].add(number)
    return senses


def _read_wordnet(folder: Path, words: Sequence[str]) -> Mapping[str, set[int]]:
    if not (folder / "index.noun").is_file():
        cause = "no index.noun here. Give WordNet's database folder, or a file of synonyms."
        raise RepassError(cause, folder)
    senses: dict[str, set[int]] = defaultdict(set)
    for number, (part, rules) in enumerate(_ENDINGS.items()):
        path, exceptions = folder / f"index.{part}", folder / f"{part}.exc"
        lines = read_lines(path) if path.exists() else []
        entries = {line.partition(" ")[0]: at for at, line in enumerate(lines)}
        listed = map(str.split, read_lines(exceptions) if exceptions.exists() else ())
        irregular = {fields[0]: fields[1:] for fields in listed if fields}
        endings = [rule.split(":") for rule in rules.split()]
        for word in words:
            regular = [word.removesuffix(old) + new for old, new in endings if word.endswith(old)]
            for base in (word, *irregular.get(word, regular if len(word) > 3 else ())):
                if base in entries:
                    synsets = _synsets(lines[entries[base]], path, entries[base] + 1)
                    senses[word].update(len(_ENDINGS) * synset + number for synset in synsets)
    return senses


def _synsets(entry: str, path: Path, line: int) -> list[int]:
    """An entry's third field counts its synsets, whose numbers end it."""
    fields = entry.split()
    try:
        return [int(field[-9:]) for field in fields[-int(fields[2]) :]]
    except (IndexError, ValueError):
        raise RepassError("not a line of a WordNet index. Is it damaged?", path, line) from None
