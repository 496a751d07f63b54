"""MEMT's kernels, each against a plain account of what it should give."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.combine.memt import decode
from repass.combine.memt.coverage import used_up
from repass.combine.memt.credence import _find_in_references
from repass.combine.memt.grams import KEY, PREFIX, USE
from repass.combine.memt.lattice import best_paths
from repass.combine.memt.method import DEFAULTS, Memt
from repass.combine.votes import gather_votes
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.errors import RepassError

sentences = st.lists(st.sampled_from("abcde"), min_size=1, max_size=7).map(" ".join)
segments = st.lists(sentences, min_size=2, max_size=4, unique=True)


def prepare(texts, **options):
    lists = {f"s{n}": NBest.from_lists([[text]]) for n, text in enumerate(texts)}
    return Memt(**options).prepare(gather_votes(pool(lists)))


def linked(one, other, **options):
    """For each word of one text, its partner's position in the other."""
    inputs = prepare([one, other], **options)
    return inputs.links[: inputs.voices.bounds[1] - 1, 1].tolist()


def ngrams(text, order):
    words = ["<s>", *text.split(), "</s>"]
    grams = Counter(tuple(words[at : at + order]) for at in range(len(words) - order + 1))
    return grams - Counter([("<s>",)])


def test_runs_are_linked_before_lone_words():
    assert linked("the cat saw the dog", "the dog was seen by the cat") == [5, 6, -1, 0, 1]


def test_a_far_match_is_linked_only_if_it_has_no_rival():
    assert linked("x a b c d e f", "a b c d e f x")[0] == 6
    assert linked("x a b c d e f", "a b c d e f x x")[0] == -1


def test_stems_follow_the_language_and_yield_to_exact_matches():
    assert linked("he walks", "he walked") == [0, 1]
    assert linked("he walks", "he walked", language="none") == [0, -1]
    assert linked("he walks", "he walked walks") == [0, 2]
    assert linked("kleinen Häuser", "kleiner Haus", language="de") == [0, 1]


def test_synonyms_from_a_plain_file(write):
    path = write("synonyms.txt", "# sizes\nBig, large\ncar auto\n")
    assert linked("a big car", "a large bus", synonyms=path) == [0, 1, -1]
    with pytest.raises(RepassError, match=r"bad\.txt:2: one word alone"):
        linked("a", "b", synonyms=write("bad.txt", "a b\nc\n"))


def test_synonyms_from_wordnet_are_found_by_base_form(write):
    write(
        "wn/index.noun",
        "  1 A notice\nauto n 1 1 @ 1 0 00000007  \ncar n 2 0 2 0 00000003 00000007",
    )
    write("wn/index.verb", "buy v 1 0 1 0 5\npurchase v 1 0 1 0 5\nsell v 1 0 1 0 7\n")
    folder = write("wn/verb.exc", "bought buy\n").parent
    assert linked("we bought cars", "we purchased autos", synonyms=folder) == [0, 1, 2]
    assert linked("we car", "we sell", synonyms=folder) == [0, -1]
    write("wn/index.noun", "car n x\n")
    with pytest.raises(RepassError, match=r"index\.noun:1: not a line of a WordNet index"):
        linked("car", "bus", synonyms=folder)
    with pytest.raises(RepassError, match=r"no index\.noun here"):
        linked("car", "bus", synonyms=folder.parent)


@given(sentences, sentences)
def test_links_are_one_to_one_and_between_like_words(one, other):
    back = prepare([one, other]).links[len(one.split()) + 1 :, 0]
    for at, partner in enumerate(linked(one, other)):
        if partner >= 0:
            assert other.split()[partner] == one.split()[at]
            assert back[partner] == at


def test_a_word_uses_up_its_links_their_alternatives_and_what_trails():
    inputs = prepare(["a b c d e", "a x c y z"])

    def used(place, radius):
        bits = int(used_up(inputs.voices.bounds, inputs.links, radius)[place, 0])
        return "".join(word for at, word in enumerate("abcde.AXCYZ.") if bits >> at & 1)

    assert used(1, 5) == "b"
    assert used(2, 5) == "cXC"
    assert used(4, 1) == "abceAXC"


@given(segments)
def test_the_columns_are_clipped_counts(texts):
    inputs = prepare(texts)
    nbest = Memt(nbest=20).run(inputs, None)
    assert len(set(nbest.texts)) == len(nbest.texts)
    for row, text in enumerate(nbest.texts):
        found = {name: column[row] for name, column in nbest.features.items()}
        for order in (1, 2, 3, 4):
            own, theirs = ngrams(text, order), [ngrams(other, order) for other in texts]
            matches = [(own & other).total() for other in theirs]
            assert found[f"expected{order}"] == pytest.approx(inputs.say @ matches, abs=1e-4)
            if order <= 2:
                assert [found[f"match{order}_s{n}"] for n in range(len(texts))] == matches
            if order >= 2:
                allowed = Counter()
                for other in theirs:
                    allowed |= other
                assert found[f"novel{order}"] == (own - allowed).total()
        keys = " ".join(str(inputs.words.key_names.index(word) + 1) for word in text.split())
        assert found["lm"] == pytest.approx(inputs.language.model.score([keys]).log_probs[0])
        assert found["length"] == len(text.split())
        assert found["score"] == pytest.approx(sum(w * found[name] for name, w in DEFAULTS.items()))


@given(segments, st.integers(0, 99))
def test_the_search_scores_its_best_path_as_the_columns_do(texts, seed):
    inputs = prepare(texts)
    decoder = decode.Decoder(inputs, inputs.evidence.shares, inputs.voices.tokens, 50, 5, True)
    vector = np.random.default_rng(seed).normal(size=len(decoder.columns))
    bests = []

    def watched(arcs, through, *rest):
        bests.extend(through[arcs[:, 1] == 1])
        return best_paths(arcs, through, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decode, "best_paths", watched)
        found = decoder.decode(dict(zip(decoder.columns, vector, strict=True)), 1, keep_inputs=True)
    assert set(texts) <= set(found.texts)
    assert np.isclose(found.columns["score"], max(bests), atol=1e-4).any()


def test_the_best_paths_are_those_of_brute_force():
    rng = np.random.default_rng(0)
    layers = [[0], [2, 3], [4, 5], [6, 7], [1]]
    paths, arcs, through = {0: [(0.0, [])]}, [], []
    for before, after in pairwise(layers):
        for end in after:
            ways = [(start, rng.normal()) for start in before * 2]
            paths[end] = []
            for start, score in sorted(ways, key=lambda way: -max(paths[way[0]])[0] - way[1]):
                paths[end] += [(total + score, [*path, len(arcs)]) for total, path in paths[start]]
                through.append(max(paths[start])[0] + score)
                arcs.append((start, end, len(arcs)))
    places, offsets = best_paths(np.array(arcs, np.int32), np.array(through), 8, 500, 4)
    assert len(offsets) - 1 == len(paths[1]) == 128
    assert places.reshape(-1, 4).tolist() == [path for _, path in sorted(paths[1], reverse=True)]


@given(segments, st.lists(sentences, min_size=1, max_size=2))
def test_an_item_is_found_if_one_reference_has_it_that_often(texts, references):
    inputs = prepare(texts)
    names, grams = ["</s>", *inputs.words.key_names, "<s>"], []
    for item in inputs.grams.items:
        grams.append((*(grams[item[PREFIX]] if item[PREFIX] >= 0 else ()), names[item[KEY]]))
    most = [max(ngrams(text, len(gram))[gram] for text in references) for gram in grams]
    found = _find_in_references(inputs, [references])
    assert (found == (most > inputs.grams.items[:, USE]))[1:].all()
