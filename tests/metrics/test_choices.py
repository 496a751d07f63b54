"""WER against references with NIST's markup, and under each normaliser."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from repass.data.nbest import NBest
from repass.data.references import group, parse_markup
from repass.errors import RepassError
from repass.metrics.resolve import make_metric


def counts(hypothesis, *references, metric="wer"):
    marked = [group([parse_markup(text) for text in references])]
    return make_metric(metric).counts(NBest.from_lists([[hypothesis]]), marked)[0].tolist()


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [  # as sclite -D counts them
        ("i am farmer", "i am (a) farmer", [0, 4]),
        ("i am the farmer", "i am (a) farmer", [1, 4]),
        ("i x go", "i { um / @ } go", [1, 2]),
        ("i uh go", "i {um/uh} go", [0, 3]),
        ("", "{ a b / { c / @ } }", [0, 0]),
    ],
)
def test_edits_and_length(hypothesis, reference, expected):
    assert counts(hypothesis, reference) == expected


WORDS = st.lists(st.sampled_from("abc"), max_size=3)


@given(
    slots=st.lists(st.lists(WORDS, min_size=2, max_size=3), max_size=3),
    hyps=st.lists(WORDS, min_size=1),
)
def test_it_is_the_least_over_every_reading(slots, hyps):
    text = " ".join("{ " + " / ".join(" ".join(o) or "@" for o in slot) + " }" for slot in slots)
    readings = [[*itertools.chain(*chosen)] for chosen in itertools.product(*slots)]
    nbest = NBest.from_lists([[" ".join(words) for words in hyps]])
    found = make_metric("wer").counts(nbest, [group([parse_markup(text)])])[:, 0].tolist()
    assert found == [min(Levenshtein.distance(hyp, each) for each in readings) for hyp in hyps]


def test_the_closest_of_several_references_and_other_metrics():
    assert counts("b c d", "{ a / b } x", "b c d e") == [1, 4]
    assert counts("b", "{ a / b }", metric="cer") == [1, 1]


@pytest.mark.parametrize(("name", "edits"), [("none", 6), ("basic", 3), ("whisper", 0)])
def test_normalisers(name, edits):
    pair = "Mr. Lee won't pay $20. [noise]", "mister lee will not pay $20"
    assert counts(*pair, metric=f"wer,normalize={name}") == [edits, 6]


def test_normalising_keeps_the_markup_and_vowel_signs_and_is_signed():
    assert counts("Uh, yes!", "{ UM / UH } (Well,) yes", metric="wer,normalize=basic") == [0, 3]
    assert counts("कि", "का", metric="wer,normalize=basic") == [1, 1]
    signature = make_metric("wer,normalize=whisper").signature([group([parse_markup("(a)")])])
    assert signature == "wer|nrefs:1|case:mixed|alternatives:yes|normalize:whisper|quotes:straight"


@pytest.mark.parametrize(
    ("metric", "words", "reference"),
    [("wer", 200_001, "a"), ("wer", 50_001, "(a)"), ("cer", 250_001, "a"), ("ter", 20_001, "a")],
)
def test_an_endless_segment_is_refused(metric, words, reference):
    with pytest.raises(RepassError, match=r"a segment has .* at most"):
        counts("a " * words, reference, metric=metric)


@pytest.mark.parametrize("metric", ["wer", "wer,normalize=basic", "ter", "cer"])
def test_words_in_an_ignored_span_are_not_scored(repass, write, metric):
    words = enumerate(["good", "day", "cough", "all"])
    write("a.ctm", "".join(f"call 1 {at}.1 0.5 {word}\n" for at, word in words))
    spans = ["0 2 good day", "2 3 IGNORE_TIME_SEGMENT_IN_SCORING", "3 4 all"]
    write("ref.stm", "".join(f"call 1 ann {span}\n" for span in spans))
    shown = repass("eval", "a.ctm", "--ref", "ref.stm", "--metric", metric).out
    assert shown.split()[1] == "0.00" and "alternatives" not in shown
