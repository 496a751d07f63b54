"""NIST, IBM BLEU and METEOR: against nltk, plain twins, and the figures of their own scorers."""

import itertools
import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest
import snowballstemmer
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate import bleu_score, meteor_score, nist_score

from repass.data.arrays import group_softmax
from repass.data.files import read_lines
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.ibm_bleu import IbmBleu, ibm_tokenize
from repass.metrics.meteor import Meteor
from repass.metrics.nist import Nist
from repass.metrics.oracle import oracle_rows
from repass.metrics.resolve import make_metric
from repass.metrics.significance import paired_bootstrap
from repass.plugins.builtin import BUILT_IN
from repass.plugins.options import make
from repass.tuning.dev_set import DevSet
from repass.tuning.tune import tune

NAMES = ["nist", "ibm-bleu", "meteor", "meteor,preset=classic"]
every_metric = pytest.mark.parametrize("metric", [*map(make_metric, NAMES)], ids=NAMES)


def texts(words, shortest=0, longest=12, **more):
    return st.lists(st.sampled_from(words), min_size=shortest, max_size=longest, **more).map(
        " ".join
    )


def counts_of(metric, hypotheses, references):
    return metric.counts(NBest.from_lists([[text] for text in hypotheses]), references)


def score_of(metric, hypotheses, references):
    return float(metric.score(counts_of(metric, hypotheses, references).sum(axis=0)))


def split(sentences):
    return [sentence.split() for sentence in sentences]


@given(st.lists(st.tuples(texts("abc", 5), texts("abcd", 1)), min_size=1, max_size=4))
def test_nist_equals_nltk_with_one_reference(pairs):
    hypotheses, references = zip(*pairs, strict=True)
    wanted = nist_score.corpus_nist([[words] for words in split(references)], split(hypotheses))
    assert score_of(Nist(), hypotheses, [[text] for text in references]) == pytest.approx(wanted)


def test_nist_matches_in_all_references_and_takes_their_mean_length():
    # Of 8 words, a is 3, b is 2 and c is 1. Two of the three a's match, as one reference has two.
    counts = counts_of(Nist(order=2), ["a a a b c"], [["a b a", "x a c y b"]])
    unigrams = 2 * np.log2(8 / 3) + np.log2(8 / 2) + np.log2(8 / 1)
    assert counts[0] == pytest.approx([unigrams, np.log2(3 / 1), 5, 4, 4])


def test_nist_halves_at_two_thirds_of_the_length():
    assert score_of(Nist(order=1), ["a b"], [["a b c"]]) == pytest.approx(np.log2(3) / 2)


def test_nist_of_a_part_can_keep_the_whole_sets_information():
    hypotheses, references = ["a b", "a c d", "b d"], [["a b a"], ["a c"], ["d a b", "b d"]]
    whole = counts_of(Nist(), hypotheses, references)
    assert counts_of(Nist(), hypotheses[1:], references[1:]) != pytest.approx(whole[1:])
    bound = Nist().for_set(references)
    assert counts_of(bound, hypotheses[1:], references[1:]) == pytest.approx(whole[1:])
    again = bound.for_set(references[1:])
    assert counts_of(again, hypotheses[2:], references[2:]) == pytest.approx(whole[2:])


@pytest.mark.parametrize("name", ["nist", "nist,normalize=quotes"])
def test_a_fold_is_counted_as_in_the_whole_set(name):
    nbest = NBest.from_lists([["a b"], ["a “c” d"], ["b d"]])
    dev_set, fold = DevSet([["a b a"], ["a “c”"], ["d a b"]], make_metric(name)), np.array([1, 2])
    assert dev_set.take(fold).counts(nbest.take(fold)) == pytest.approx(dev_set.counts(nbest)[fold])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It's 3.5, (no) 1-2.", "It's 3.5 , ( no ) 1 - 2."),
        ("in 1999. Or 1999.", "in 1999 . Or 1999."),
        (".5 or .5", ".5 or . 5"),
        ("10 000 and 1 2 3", "10000 and 12 3"),
        ("café été 中 文 a", "caféété中文 a"),
        ("&quot;", "& quot ;"),
        (" ", ""),
    ],
)
def test_ibm_tokenising(text, tokens):
    assert ibm_tokenize([text], False) == [tokens]


def test_ibm_lowers_only_ascii_and_cuts_only_at_ascii_spaces():
    assert ibm_tokenize(["ÉA"], True) == ["Éa"]
    assert counts_of(IbmBleu(order=1), ["a\xa0b c"], [["a b c"]]).tolist() == [[1, 2, 3]]


@given(texts(["1", "2.", ".", ",a", "-", "a", "3-", ",4", "a.,"]))
def test_ibm_tokenising_by_word_equals_that_of_whole_texts(text):
    whole = re.sub(r"(\d) (\d)", r"\1\2", text)
    for pattern, spaced in [(r"(\D)([.,])", r"\1 \2 "), (r"([.,])(\D)", r" \1 \2")]:
        whole = re.sub(pattern, spaced, whole)
    assert ibm_tokenize([text], False)[0].split() == re.sub(r"(\d)-", r"\1 - ", whole).split()


@given(st.lists(st.tuples(texts("ab", 4), texts("ab"), texts("ab")), max_size=4))
def test_ibm_bleu_equals_nltk_on_plain_words(rows):
    rows = [*rows, ("a b c d e", "a b c d", "c")]  # so that nothing is smoothed
    hypotheses, references = [row[0] for row in rows], [row[1:] for row in rows]
    wanted = bleu_score.corpus_bleu([split(group) for group in references], split(hypotheses))
    assert score_of(IbmBleu(), hypotheses, references) == pytest.approx(100 * wanted)


@pytest.mark.parametrize(
    ("hypotheses", "references", "wanted"),
    [
        (["a b x c"], ["a b c d"], (3 / 4 * 1 / 3 * 0.5 / 2 * 0.25 / 1) ** (1 / 4)),
        (["a b x"], ["a b"], (2 / 3 * 1 / 2) ** (1 / 2)),  # no order above the reference's length
        (["a b"], ["a b c d"], np.exp(1 - 4 / 2)),  # no n-grams to try is a precision of one
        (["a b c x"] * 2, ["a b c d"] * 2, (3 / 4 * 2 / 3 * 1 / 2 * 0.5 / (8 - 3)) ** (1 / 4)),
        ([""], ["a"], 0),
        (["a"], [""], 0),
    ],
)
def test_ibm_bleu_smooths_as_its_script_does(hypotheses, references, wanted):
    score = score_of(IbmBleu(), hypotheses, [[text] for text in references])
    assert score == pytest.approx(100 * wanted)


STEMMER = SimpleNamespace(stem=snowballstemmer.stemmer("english").stemWord)
NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])


@given(
    texts(["the", "cats", "sat", "on", "a", "mat", "running"], unique=True),
    st.lists(texts(["the", "cat", "sat", "on", "mats", "runs"], unique=True), min_size=1),
)
def test_classic_meteor_equals_nltk_where_no_word_repeats(hypothesis, references):
    """With repeats, nltk does not look for the fewest chunks."""
    wanted = meteor_score.meteor_score(
        split(references), hypothesis.split(), stemmer=STEMMER, wordnet=NO_SYNONYMS
    )
    score = score_of(Meteor(preset="classic"), [hypothesis], [references])
    assert score == pytest.approx(100 * wanted)


@pytest.fixture(scope="module")
def with_synonyms(tmp_path_factory):
    path = tmp_path_factory.mktemp("meteor") / "synonyms"
    path.write_text("b x\nb y\nc z\nb c\n")
    return Meteor(preset="classic", synonyms=path)


@given(*[texts(["a", "cat", "cats", "b", "c"], longest=4)] * 2)
def test_meteor_finds_the_best_of_all_alignments(with_synonyms, hypothesis, reference):
    words, wanted = hypothesis.split(), reference.split()
    kind = {"a": 0, "cat": 1, "cats": 1, "b": 2, "c": 2}
    options = [[None, *(i for i, w in enumerate(words) if kind[w] == kind[r])] for r in wanted]
    outcomes = []
    for partners in itertools.product(*options):
        links = {(i, j) for j, i in enumerate(partners) if i is not None}
        if len({i for i, _ in links}) == len(links):
            chunks = sum((i - 1, j - 1) not in links for i, j in links)
            outcomes.append((sum(words[i] == wanted[j] for i, j in links), len(links), -chunks))
    counts = counts_of(with_synonyms, [hypothesis], [[reference]])[0]
    assert (counts[4], -counts[5]) == max(outcomes)[1:]


def test_meteor_weighs_stages_and_function_words(write):
    metric = Meteor(synonyms=write("syn", "sofa couch\n"), function_words=write("few", "the on"))
    precision = (0.25 + 0.6 * 0.75 + 0.25 + 0.8 * 0.75) / 2
    recall = precision * 2 / 2.75
    mean = precision * recall / (0.85 * precision + 0.15 * recall)
    score = score_of(metric, ["The cats on sofa"], [["the cat sat on couch"]])
    assert score == pytest.approx(100 * mean * (1 - 0.6 * (2 / 4) ** 0.2))
    assert score_of(metric, ["a b c", "d"], [["a b c"], ["x", "d"]]) == pytest.approx(100)


def test_meteor_reads_wordnet_and_other_languages(write):
    index = write("wn/index.noun", "  1 licence\ncouch n 1 0 1 0 07\nsofa n 2 0 2 0 03 07\n")
    assert counts_of(Meteor(synonyms=index.parent), ["sofas"], [["couch"]])[0, 4] == 1
    for language, matches in [("de", 1), ("none", 0)]:
        assert counts_of(Meteor(language=language), ["Katzen"], [["Katze"]])[0, 4] == matches


def test_meteor_of_a_long_segment():
    words = [f"w{n % 500}" for n in range(1000)]
    counts = counts_of(Meteor(), [" ".join(words[:300] + words[301:])], [[" ".join(words)]])
    assert counts[0, 4] == 999
    assert counts[0, 5] <= 4


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nist,order=0", "1 or more"),
        ("ibm-bleu,order=0", "1 or more"),
        ("meteor,preset=new", "'rank' or 'classic'"),
        ("meteor,language=englsh", "Did you mean 'english'"),
        ("meteor,synonyms=absent.txt", "absent.txt: no such file"),
        ("meteor,function_words=absent.txt", "absent.txt: no such file"),
    ],
)
def test_bad_options_are_refused(spec, message):
    with pytest.raises(RepassError, match=message):
        make_metric(spec)


def test_signatures():
    assert [make_metric(name).signature([["a"]]) for name in NAMES[:3]] == [
        "nist|nrefs:1|case:mixed|tok:13a|order:5",
        "ibm-bleu|nrefs:1|case:mixed|tok:ibm-1.04|order:4",
        "meteor|nrefs:1|case:lc|tok:13a|preset:rank|stem:english|syn:no|function:no",
    ]


@every_metric
@pytest.mark.filterwarnings("error")
def test_scores_keep_their_shape_and_are_finite_and_continuous(metric):
    counts = metric.counts(NBest.from_lists([["", "x"], ["", "a"]]), [[""], ["a b"]])
    nudged = counts[:, None] + np.array([0, 1e-4, -1e-4, 0.5])[:, None]
    assert metric.score(nudged).shape == (4, 4)
    assert np.isfinite(metric.score(nudged)).all()
    assert metric.score(counts[:0]).shape == (0,)
    assert score_of(metric, [""], [[""]]) == 0

    nbest = NBest.from_lists([["", "a", "x a y b z", "a b c d e", "a b c d e f g"]])
    counts = metric.counts(nbest, [["a b c d e"]])
    share = np.linspace(0, 1, 5001)[:, None, None]
    path = (1 - share) * counts[:-1] + share * counts[1:]
    assert abs(np.diff(metric.score(path), axis=0)).max() < 0.5


@every_metric
def test_subwords_references_and_other_processes(metric):
    references = [["the cat sat down"]]
    wanted = counts_of(metric, ["the cat sat"], references)
    assert (
        counts_of(pickle.loads(pickle.dumps(metric)), ["the ca@@ t sat"], references) == wanted
    ).all()
    with pytest.raises(RepassError, match="not one string"):
        counts_of(metric, ["a"], ["a"])


@pytest.mark.parametrize("metric", [IbmBleu(), Meteor()])
@given(
    st.lists(
        st.lists(texts(["a", "cat", "cats", "B."]), min_size=1, max_size=4), min_size=1, max_size=3
    )
)
def test_consensus_equals_the_plain_version(metric, lists):
    nbest = NBest.from_lists(lists)
    posterior = group_softmax(np.sin(np.arange(len(nbest.texts))), nbest.offsets)
    plain = Metric.expected_score(metric, nbest, posterior)
    assert metric.expected_score(nbest, posterior) == pytest.approx(plain)


@pytest.mark.parametrize("name", NAMES[:3])
@pytest.mark.parametrize("optimizer", BUILT_IN["optimizer"])
def test_every_optimiser_the_oracle_and_the_bootstrap(name, optimizer):
    rng, metric = np.random.default_rng(1), make_metric(name)
    words = rng.choice([*"abcdefghijkl"], (30, 8))
    errors = np.array([rng.permutation(4) for _ in words])
    lists = [
        [" ".join([*own[: 8 - wrong], *"z" * wrong]) for wrong in row]
        for own, row in zip(words, errors, strict=True)
    ]
    columns = {"errors": errors.ravel() * 1.0, "noise": rng.normal(size=errors.size)}
    nbest, references = (
        NBest.from_lists(lists).with_features(columns),
        [[" ".join(w)] for w in words],
    )
    counts, right = metric.counts(nbest, references), np.flatnonzero(errors.ravel() == 0)

    weights = tune(nbest, references, metric, make("optimizer", optimizer), init={"noise": 1})
    assert weights.record["dev_score"] == pytest.approx(metric.score(counts[right].sum(axis=0)))
    assert (oracle_rows(metric, counts, nbest.offsets) == right).all()
    assert paired_bootstrap(metric, counts[::4], counts[right], samples=100).low > 0


@pytest.mark.parametrize(
    ("metric", "wanted", "within"),
    [
        (Nist(), 8.3779, 0.002),  # mteval-v13a.pl -c, which mistakes the word 0 for no word
        (IbmBleu(), 33.81, 0.005),  # bleu-1.04.pl's normalisation, then multi-bleu.perl
        (Meteor(language="none"), 31.2653, 0.005),  # Meteor 1.5 -m exact, with delta 0.5
        (Meteor(), 32.2669, 0.05),  # the same with -m 'exact stem'
    ],
)
def test_real_text_with_two_references_scores_as_in_the_original_tools(
    data, metric, wanted, within
):
    folder = data / "wmt22-zhen/tune"
    references = list(zip(*(read_lines(folder / f"ref.{n}.txt") for n in "AB"), strict=True))
    score = score_of(metric, read_lines(folder / "systems/Online-B.txt"), references)
    assert score == pytest.approx(wanted, abs=within)
