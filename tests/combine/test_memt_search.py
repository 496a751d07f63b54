"""MEMT's kernels, each against a plain account of what it should give."""

from collections import Counter
from itertools import combinations, count, pairwise, product, takewhile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.combine.memt import decode
from repass.combine.memt.coverage import used_up
from repass.combine.memt.lattice import best_paths
from repass.combine.memt.method import DEFAULTS, Memt
from repass.combine.memt.ngram_probs import _find_in_references
from repass.combine.memt.ngrams import KEY, PREFIX, USE
from repass.combine.memt.switches import supported_switches
from repass.combine.votes import votes_with_trust
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.units import STOP
from repass.errors import RepassError

sentences = st.lists(st.sampled_from("abcde"), min_size=1, max_size=7).map(" ".join)
segments = st.lists(sentences, min_size=2, max_size=4, unique=True)


def prepare(texts, **options):
    lists = {f"s{n}": NBest.from_lists([[text]]) for n, text in enumerate(texts)}
    return Memt(**options).prepare(votes_with_trust(pool(lists), dict.fromkeys(lists, 1.0), True))


def linked(one, other, **options):
    """For each word of one text, its partner's position in the other."""
    inputs = prepare([one, other], **options)
    return inputs.links[: inputs.sequences.bounds[1] - 1, 1].tolist()


def ngrams(text, order):
    words = ["<s>", *text.split(), "</s>"]
    counts = Counter(tuple(words[at : at + order]) for at in range(len(words) - order + 1))
    return counts - Counter([("<s>",)])


def test_runs_are_linked_before_lone_words():
    assert linked("the cat saw the dog", "the dog was seen by the cat") == [5, 6, -1, 0, 1]


def test_a_far_match_is_linked_only_if_it_has_no_rival():
    assert linked("x a b c d e f", "a b c d e f x")[0] == 6
    assert linked("x a b c d e f", "a b c d e f x x")[0] == -1


def test_stems_follow_the_language_and_yield_to_exact_matches():
    assert linked("he walks", "he walked", language="en") == [0, 1]
    assert linked("he walks", "he walked") == [0, -1]  # the script does not show the language
    assert linked("he walks", "he walked walks", language="en") == [0, 2]
    assert linked("δύο άνθρωποι", "δύο άνθρωπος") == [0, 1]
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


def link_runs(pairs, links, rows, columns):
    runs = []
    for i, j in pairs:
        if (i - 1, j - 1) not in pairs:
            size = next(n for n in count(1) if (i + n, j + n) not in pairs)
            adjoined = (links.get(i - 1) == j - 1) + (links.get(i + size) == j + size)
            if size + adjoined > 1:
                merit = 3 * size + adjoined - abs(i / rows - j / columns)
                runs.append((-merit, i, j, size))
    for _, i, j, size in sorted(runs):
        for n in range(size):
            if i + n not in links and j + n not in links.values():
                links[i + n] = j + n


def link_lone(pairs, links, moves):
    for i in sorted({i for i, _ in pairs} - links.keys()):
        beside = max(k for k in links if k < i), min(k for k in links if k > i)
        rivals = [j for k, j in pairs if k == i]
        free = set(rivals) - set(links.values())
        if cursors := [(min(abs(j - i - links[k] + k) for k in beside), j) for j in free]:
            distance, j = min(cursors)
            if distance <= 3 or (moves and len(rivals) == [k for _, k in pairs].count(j) == 1):
                links[i] = j


STAGES = [{}, {"walks": "walk"}, {"large": "big"}]  # what else is alike: exact, stem, synonym
varied = st.lists(st.sampled_from([*"abcd", "walk", "walks", "big", "large"]), min_size=1)


@pytest.fixture(scope="module")
def synonyms(tmp_path_factory):
    path = tmp_path_factory.mktemp("memt") / "synonyms.txt"
    path.write_text("big large\n")
    return path


@given(one=varied, other=varied)
def test_links_equal_a_plain_aligners(synonyms, one, other):
    links = {-1: -1, len(one): len(other)}  # the starts and the ends
    for same in STAGES:
        pairs = [
            (i, j)
            for (i, a), (j, b) in product(enumerate(one), enumerate(other))
            if same.get(a, a) == same.get(b, b) and i not in links and j not in links.values()
            if not same or {a, b} <= {*same, *same.values()}
        ]
        link_runs(pairs, links, len(one) + 1, len(other) + 1)
        link_lone(pairs, links, moves=not same)
    found = prepare([" ".join(other), " ".join(one)], synonyms=synonyms, language="en").links
    assert found[len(other) + 1 : -1, 0].tolist() == [links.get(i, -1) for i in range(len(one))]


def plainly_used_up(inputs, radius):
    """For each place, a set of places."""
    starts, links, sets = inputs.sequences.bounds.tolist(), inputs.links.tolist(), []
    for origin, (first, end) in enumerate(pairwise(starts)):
        for place in range(first, end):
            used = set()
            for sequence, (start, stop) in enumerate(pairwise(starts)):
                position = -1
                for other in range(start, stop - 1):
                    position = links[other][origin] if links[other][origin] >= 0 else position + 1
                    if place - first - position > radius:
                        used.add(other)
                if place < end - 1 and links[place][sequence] >= 0:
                    used.add(partner := start + links[place][sequence])
                    before = range(partner - 1, start - 1, -1)
                    used.update(takewhile(lambda at, by=origin: links[at][by] < 0, before))
            sets.append(used)
    return sets


@given(segments, st.integers(0, 3), st.sampled_from([1, 9]))
def test_what_is_used_up_equals_plain_sets(texts, radius, repeats):
    inputs = prepare([" ".join([text] * repeats) for text in texts])
    rows = used_up(inputs.sequences.bounds, inputs.links, radius).view(np.uint8)
    found = [set(np.flatnonzero(row)) for row in np.unpackbits(rows, 1, bitorder="little")]
    assert found == plainly_used_up(inputs, radius)


def every_sentence(inputs, radius):
    """All that the search could say, found by recursion with no beam and no recombining."""
    starts, links = inputs.sequences.bounds.tolist(), inputs.links.tolist()
    words = [["</s>", *inputs.words.key_names][key] for key in inputs.sequences.keys]
    sets, longest = plainly_used_up(inputs, radius), int(1.1 * max(np.diff(starts))) + 1

    def sentences(said, used, cursors, origin):
        fronts = [min(set(range(a, b - 1)) - used | {b - 1}) for a, b in pairwise(starts)]
        choices = {}
        for sequence, place in [(origin, cursors[origin]), *enumerate(cursors), *enumerate(fronts)]:
            if place is not None:
                choices.setdefault(words[place], (sequence, place))
        if choices.pop("</s>", None):
            yield " ".join(said)
        for word, (sequence, place) in choices.items() if len(said) < longest else ():
            now, moved = used | sets[place], []
            for start, cursor, link, front in zip(
                starts, cursors, links[place], fronts, strict=False
            ):
                own = [
                    at
                    for at in (cursor, start + link if link >= 0 else None, front)
                    if at is not None
                ]
                at = next((at for at in own if words[at] == word), None)
                now |= set() if at is None else {at}
                moved.append(None if at is None or {at + 1, at + 2} <= now else at + 1)
            yield from sentences([*said, word], now, moved, sequence)

    return set(sentences([], set(), [None] * (len(starts) - 1), 0))


unrepeating = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=5, unique=True).map(" ".join)


@given(st.lists(unrepeating, min_size=2, max_size=3, unique=True), st.integers(0, 3))
def test_a_wide_beam_finds_every_sentence(texts, radius):
    inputs = prepare(texts)
    nbest = Memt(switch="anywhere", beam=1000, nbest=10_000, radius=radius).run(inputs, None)
    assert set(nbest.texts) == every_sentence(inputs, radius) | set(texts)


def has(table, row, at):
    return bool(int(table[row, at // 64]) >> at % 64 & 1)


@given(st.lists(st.text("abc.", min_size=1, max_size=7).map(" ".join), min_size=2, max_size=4))
def test_the_switches_are_those_of_a_plain_account(texts):
    inputs = prepare(texts)
    (keys, tokens, starts), links = inputs.sequences[:3], inputs.links
    flags = np.where(tokens < 0, 0, inputs.words.flags[tokens])
    switches = supported_switches(starts, links, keys, flags)

    def begins(place):
        return place in starts or flags[place - 1] & STOP

    def shares(place, other, size):
        twin = starts[other] + links[place, other]
        if links[place, other] < 0 or keys[twin] != keys[place]:
            return False
        if size == 1 or (begins(place) and begins(twin)):
            return True
        adjoins = place not in starts and links[place - 1, other] == links[place, other] - 1
        return adjoins and shares(place - 1, other, size - 1)

    supporters = []
    for first, end in pairwise(starts):
        for at in range(first, end):
            supporters.append([{s for s in range(len(texts)) if shares(at, s, n)} for n in (1, 3)])
            for other, link in enumerate(links[at]):
                words = (p for p in range(first, end) if not flags[p] and links[p, other] >= 0)
                crossed = any((p - at) * (links[p, other] - link) < 0 for p in words)
                anchored = shares(at, other, 1 if flags[at] & STOP else 2)
                assert switches.links[at, other] == (link if anchored and not crossed else -1)
    for (one, (a, x)), (other, (b, y)) in product(
        zip(switches.groups, supporters, strict=True), repeat=2
    ):
        assert has(switches.near, one, int(other)) == bool(x & y)
        assert has(switches.far, one, int(other)) == bool(a & b or len(a) * len(b) < len(texts))


@given(st.lists(st.tuples(*[st.sampled_from("xy")] * 3), min_size=2, max_size=4, unique=True))
def test_choices_are_put_together_if_each_two_of_them_have_been(choices):
    def text(choice):
        return "{}1 a b {}2 c d {}3".format(*choice)

    wanted = {
        text(new)
        for new in product("xy", repeat=3)
        if all(
            any((old[i], old[j]) == (new[i], new[j]) for old in choices)
            for i, j in combinations(range(3), 2)
        )
    }
    assert set(Memt(switch="supported").run(prepare(map(text, choices)), None).texts) == wanted


def test_a_word_uses_up_its_links_their_alternatives_and_what_trails():
    inputs = prepare(["a b c d e", "a x c y z"])

    def used(place, radius):
        bits = int(used_up(inputs.sequences.bounds, inputs.links, radius)[place, 0])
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
            assert found[f"expected{order}"] == pytest.approx(inputs.weights @ matches, abs=1e-4)
            if order <= 2:
                assert [found[f"match{order}_s{n}"] for n in range(len(texts))] == matches
            if order >= 2:
                allowed = Counter()
                for other in theirs:
                    allowed |= other
                assert found[f"novel{order}"] == (own - allowed).total()
        keys = " ".join(str(inputs.words.key_names.index(word) + 1) for word in text.split())
        assert found["lm"] == pytest.approx(inputs.lm.model.score([keys]).log_probs[0])
        assert found["length"] == len(text.split())
        assert found["score"] == pytest.approx(sum(w * found[name] for name, w in DEFAULTS.items()))


@given(segments, st.integers(0, 99), st.booleans())
def test_the_search_scores_its_best_path_as_the_columns_do(texts, seed, anywhere):
    inputs, limits = prepare(texts), decode.Limits(50, 5, anywhere)
    decoder = decode.Decoder(inputs, inputs.stats.shares, inputs.sequences.tokens, limits, True)
    vector = np.random.default_rng(seed).normal(size=len(decoder.columns))
    bests = []

    def watched(arcs, through, *rest):
        bests.extend(through[arcs[:, 1] == 1])
        return best_paths(arcs, through, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decode, "best_paths", watched)
        found = decoder.decode(dict(zip(decoder.columns, vector, strict=True)), 1)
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
    for item in inputs.ngrams.items:
        grams.append((*(grams[item[PREFIX]] if item[PREFIX] >= 0 else ()), names[item[KEY]]))
    most = [max(ngrams(text, len(gram))[gram] for text in references) for gram in grams]
    found = _find_in_references(inputs, [references])
    assert (found == (most > inputs.ngrams.items[:, USE]))[1:].all()
