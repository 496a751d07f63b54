"""What every method of combination owes the text: it prints only what was written, as written."""

import gzip
import random
import re
from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from repass.combine.memt.method import Memt
from repass.combine.network.method import Network
from repass.combine.select import Select
from repass.combine.votes import gather_votes
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.ranking import best_texts
from repass.data.units import MARK, PROTECTED, SEPARATOR
from repass.data.words import split_tokens
from tests.scripts import WORDS, random_text, random_variants

METHODS = {
    "network": lambda: Network(reorder=False),
    "reordered": lambda: Network(reorder=True),
    "memt": Memt,
    "select": Select,
}
pytestmark = pytest.mark.parametrize("method", METHODS)


def combine(method, segments, language=None):
    """`segments` has every system's text for each segment."""
    systems = enumerate(zip(*segments, strict=True))
    nbest = pool({f"s{n}": NBest.from_lists([[text] for text in own]) for n, own in systems})
    combiner = METHODS[method]()
    votes = gather_votes(nbest.with_language(language) if language else nbest)
    return list(best_texts(combiner.run(combiner.prepare(votes), None)))


def rows(text, language):
    """Each row's spelling, key and flags."""
    words = split_tokens([text], Form(language=language))
    columns = zip(words.spellings, words.keys, words.flags, strict=True)
    return [(words.spelling_names[s], words.key_names[k], int(flags)) for s, k, flags in columns]


def doubled_marks(text, language):
    own = rows(text, language)
    return {(a[1], b[1]) for a, b in pairwise(own) if a[2] & b[2] & SEPARATOR}


@pytest.mark.parametrize("language", WORDS)
def test_a_unanimous_line_is_unchanged(method, language):
    rng = random.Random(3)
    agreed = [random_text(rng, language) for _ in range(60)]
    others = [random_variants(rng, language, 3) for _ in range(20)]
    assert combine(method, [[text] * 3 for text in agreed] + others, language)[:60] == agreed


@pytest.mark.parametrize("language", WORDS)
def test_every_printed_unit_was_written_by_some_system(method, language):
    rng = random.Random(4)
    segments = [random_variants(rng, language, 4) for _ in range(80)]
    for texts, output in zip(segments, combine(method, segments, language), strict=True):
        written = [row for text in texts for row in rows(text, language)]
        for name, key, flags in rows(output, language):
            # A word may gain or lose a capital at the start of a sentence. Nothing else changes.
            exact = flags & (MARK | PROTECTED)
            fits = (
                name == own if exact else name[1:] == own[1:] for own, k, _ in written if k == key
            )
            assert any(fits), (name, output, texts)
        attested = set().union(*(doubled_marks(text, language) for text in texts))
        assert doubled_marks(output, language) <= attested, (output, texts)


@pytest.mark.parametrize("language", WORDS)
def test_the_order_of_the_systems_does_not_matter(method, language):
    rng = random.Random(5)
    segments = [random_variants(rng, language, 4) for _ in range(30)]
    backwards = [texts[::-1] for texts in segments]
    assert combine(method, segments, language) == combine(method, backwards, language)


def tags(text):
    ElementTree.fromstring(f"<root>{text}</root>")
    return Counter(re.findall("<[^>]*>", text))


def perturbed(rng, text, may_break):
    """Words are dropped, doubled and swapped, elements are moved, and perhaps a tag is lost."""
    pieces = re.findall(r"<(?:\w+)>[^<>]*</\w+>|<[^>]*>|&\w+;|[a-zé]+ ?|.", text)
    for _ in range(3):
        at = rng.randrange(len(pieces))
        if pieces[at].count("<") != 1:
            piece = pieces.pop(at)
            for _ in range(1 if "<" in piece else rng.randrange(3)):
                pieces.insert(max(0, at + rng.randint(-6, 6)), piece)
    text = "".join(pieces)
    return text.replace(rng.choice(re.findall("<[^>]*>", text)), "", 1) if may_break else text


@pytest.mark.parametrize("pair", ["enfr", "enja", "enzh"])
def test_no_tag_is_broken_in_real_strings(method, pair, data):
    with gzip.open(data / f"xml-localisation/{pair}/ref.A.txt.gz", "rt", encoding="utf-8") as file:
        references = [line.rstrip("\n") for line in file if "<" in line][:200]
    rng = random.Random(6)
    segments = [[perturbed(rng, text, n > 2) for n in range(5)] for text in references]
    for reference, output in zip(references, combine(method, segments), strict=True):
        assert tags(output) == tags(reference), output
