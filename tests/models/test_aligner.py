import math
import random
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma

from repass.data.arrays import offsets_of
from repass.data.files import read_lines
from repass.data.form import Form
from repass.data.tokens import number_words
from repass.errors import RepassError
from repass.models.aligner.model import Aligner
from repass.models.aligner.sweep import prior_distance
from repass.models.aligner.symmetrize import grow_diag_final_and
from repass.models.aligner.train import train_aligner
from repass.models.modelfile import ModelFile, save_model
from repass.models.parallel import ParallelText, read_parallel


def pairs_of(sources, targets):
    return ParallelText(number_words(sources), number_words(targets), Form(), Form())


def swapped_pairs(count):
    """Word-for-word translations in which the first two words change places."""
    rng = random.Random(1)
    sentences = [rng.sample(range(20), rng.randint(3, 7)) for _ in range(count)]
    sources = [" ".join(f"s{word}" for word in words) for words in sentences]
    targets = [" ".join(f"t{word}" for word in [b, a, *rest]) for a, b, *rest in sentences]
    return sources, targets


@pytest.fixture(scope="module")
def aligner():
    return Aligner.fit(pairs_of(*swapped_pairs(300)))


def test_it_aligns_new_pairs_against_the_diagonal(aligner):
    links = aligner.align(pairs_of(["s1 s2 s3 s4"], ["t2 t1 t3 t4"]))
    assert links.lines() == ["0-1 1-0 2-2 3-3"]


def test_unknown_words_follow_the_diagonal(aligner):
    assert aligner.align(pairs_of(["s1 new s3"], ["t1 neu t3"])).lines() == ["0-0 1-1 2-2"]


def test_odd_pairs_get_finite_scores_that_ignore_their_neighbours(aligner):
    sources = ["", "s1", "", "x y", "s1 s2", "s3 " * 700]
    targets = ["t1", "", "", "z", "t2 t1", "t3 " * 600]
    together = np.array(aligner.log_probabilities(pairs_of(sources, targets)))
    links = aligner.align(pairs_of(sources, targets)).lines()
    assert np.isfinite(together).all()
    assert links[:3] == ["", "", ""]
    for row, (source, target) in enumerate(zip(sources, targets, strict=True)):
        alone = pairs_of([source], [target])
        assert np.ravel(aligner.log_probabilities(alone)) == pytest.approx(together[:, row])
        assert aligner.align(alone).lines() == [links[row]]


def slow_joint(table, source, target, j, tension):
    weights = [
        math.exp(-tension * abs((i + 1) / len(source) - (j + 1) / len(target)))
        for i in range(len(source))
    ]
    priors = [0.08] + [0.92 * weight / sum(weights) for weight in weights]
    words = [None, *source]
    return [(s, p * max(table[s, target[j]], 1e-9)) for s, p in zip(words, priors, strict=True)]


def test_training_and_scoring_match_a_slow_twin():
    sources, targets = swapped_pairs(30)
    pairs = [(s.split(), t.split()) for s, t in zip(sources, targets, strict=True)]
    table = defaultdict(lambda: 1.0)
    for _ in range(2):
        counts, totals = defaultdict(lambda: 0.01), defaultdict(float)
        for source, target in pairs:
            for j, word in enumerate(target):
                joint = slow_joint(table, source, target, j, 4.0)
                for other, mass in joint:
                    counts[other, word] += mass / sum(p for _, p in joint)
        for (other, _), count in counts.items():
            totals[other] += count
        table = {key: math.exp(digamma(n) - digamma(totals[key[0]])) for key, n in counts.items()}
    model = Aligner.fit(pairs_of(sources, targets), iterations=3)
    tension = model.target.model.tension
    expected = [
        sum(math.log(sum(p for _, p in slow_joint(table, s, t, j, tension))) for j in range(len(t)))
        for s, t in pairs
    ]
    assert model.log_probabilities(pairs_of(sources, targets))[0] == pytest.approx(expected)
    joints = [slow_joint(table, s, t, j, tension) for s, t in pairs for j in range(len(t))]
    text = model.numbered(pairs_of(sources, targets))
    best, _ = model.target.model.align(text.source, text.target)
    assert best.tolist() == [np.argmax([p for _, p in joint]) - 1 for joint in joints]


@given(st.floats(0.1, 14), st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=1))
def test_the_prior_distance_matches_a_slow_twin(tension, shapes):
    means = []
    for n, m in shapes:
        for j in range(1, m + 1):
            distances = np.abs(np.arange(1, n + 1) / n - j / m)
            means.append(np.average(distances, weights=np.exp(-tension * distances)))
    distinct, repeats = np.unique(shapes, axis=0, return_counts=True)
    assert prior_distance(tension, distinct, repeats) == pytest.approx(np.mean(means))


def test_the_tension_follows_the_word_order():
    sources, _ = swapped_pairs(300)
    reversed_ = [" ".join(reversed(source.split())) for source in sources]
    assert Aligner.fit(pairs_of(sources, sources)).target.model.tension > 10
    assert Aligner.fit(pairs_of(sources, reversed_)).target.model.tension < 2


def slow_grow_diag_final_and(forward, backward):
    links = forward & backward

    def free(i, j):
        return all(i != a for a, _ in links), all(j != b for _, b in links)

    size = -1
    while size != len(links):
        size = len(links)
        for i, j in sorted(forward | backward):
            if any(free(i, j)) and any(max(abs(i - a), abs(j - b)) == 1 for a, b in links):
                links.add((i, j))
    for i, j in sorted(forward) + sorted(backward):
        if all(free(i, j)):
            links.add((i, j))
    return sorted(links)


@st.composite
def directions(draw):
    n, m = draw(st.integers(0, 7)), draw(st.integers(0, 7))
    source_of = draw(st.lists(st.integers(-1, n - 1), min_size=m, max_size=m))
    return source_of, draw(st.lists(st.integers(-1, m - 1), min_size=n, max_size=n))


@given(st.lists(directions(), min_size=1, max_size=5))
def test_symmetrizing_matches_a_slow_twin(pairs):
    arguments = []
    for side in zip(*pairs, strict=True):
        arguments.append(np.array([at for best in side for at in best], np.int32))
        arguments.append(offsets_of([len(best) for best in side]))
    links = grow_diag_final_and(*arguments)
    for row, (source_of, target_of) in enumerate(pairs):
        forward = {(i, j) for j, i in enumerate(source_of) if i >= 0}
        backward = {(i, j) for i, j in enumerate(target_of) if j >= 0}
        assert list(map(tuple, links[row].tolist())) == slow_grow_diag_final_and(forward, backward)


def train(write, name, sources, targets, **options):
    source = write(f"{name}.source", "\n".join(sources) + "\n")
    text = write(f"{name}.target", "\n".join(targets) + "\n")
    output, links = text.with_suffix(".model"), text.with_suffix(".links")
    train_aligner(text, source=source, output=output, links=links, **options)
    return output, read_lines(links)


def test_pairs_with_an_empty_side_are_skipped_and_keep_their_lines(write, caplog):
    sources, targets = swapped_pairs(100)
    _, plain = train(write, "plain", sources, targets)
    model, links = train(write, "gaps", ["", *sources, "s1 x"], ["a b", *targets, " "])
    assert links == ["", *plain, ""]
    assert "2 of 102 pairs have an empty side" in caplog.text
    assert np.isfinite(Aligner.load(model).log_probabilities(pairs_of(["x"], ["a b"]))).all()


def test_the_file_is_reproducible_and_aligns_as_training_did(write):
    corpus = swapped_pairs(100)
    first, links = train(write, "first", *corpus)
    second, _ = train(write, "second", *corpus)
    assert first.read_bytes() == second.read_bytes()
    assert Aligner.load(first).align(pairs_of(*corpus)).lines() == links


def test_too_few_iterations_are_refused(write):
    with pytest.raises(RepassError, match="2 or more"):
        train(write, "text", ["a"], ["b"], iterations=1)


@pytest.mark.parametrize("name", ["columns", "rows", "probabilities", "words"])
def test_a_damaged_model_is_refused(aligner, tmp_path, name):
    stored = aligner.stored()
    arrays = dict(stored.arrays)
    arrays[f"aligner.target.{name}"] = arrays[f"aligner.target.{name}"] + 100
    save_model(tmp_path / "model", ModelFile(stored.kind, stored.header, arrays))
    with pytest.raises(RepassError, match="damaged"):
        Aligner.load(tmp_path / "model")


def test_links_agree_with_fast_align(data):
    files = [data / "zhen-smt/train" / f"train.{name}.gz" for name in ("zh", "en", "zh-en.align")]
    text = read_parallel(*files)
    ours, theirs = (
        {(pair, link) for pair, line in enumerate(links.lines()) for link in line.split()}
        for links in (Aligner.fit(text).align(text), text.links)
    )
    assert 2 * len(ours & theirs) / (len(ours) + len(theirs)) > 0.9
