import pickle
import random
from dataclasses import replace

import numpy as np
import pytest

from repass.combine.memt.method import Memt
from repass.combine.memt.results import Results, as_list
from repass.combine.memt.sequences import LONGEST
from repass.combine.votes import gather_votes
from repass.data.files import read_lines
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.ranking import best_texts, totals
from repass.errors import RepassError
from repass.metrics.resolve import make_metric
from repass.metrics.wer import Wer
from repass.models.ngram.train import train_ngram
from repass.tuning.dev_set import DevSet


def votes_of(**systems):
    lists = {name: NBest.from_lists([[text] for text in texts]) for name, texts in systems.items()}
    return gather_votes(pool(lists))


def combined(votes, fitted=None, **options):
    memt = Memt(**options)
    return memt.run(memt.prepare(votes), fitted)


def best(*texts, **options):
    votes = votes_of(**{f"s{n}": [text] for n, text in enumerate(texts)})
    return combined(replace(votes, trust=np.ones(len(texts))), **options).texts[0]


def truths(count, seed, length=12):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(300)}" for _ in range(length)) for _ in range(count)]


def noisy(texts, rate, seed):
    rng = random.Random(seed)
    return [
        " ".join(f"x{rng.randrange(999)}" if rng.random() < rate else w for w in text.split())
        for text in texts
    ]


def test_it_makes_a_sentence_that_no_system_has():
    texts = [
        "Yesterday a old man sold his red car in town.",
        "Yesterday an old man sold her red car in town.",
        "Yesterday an old man sold his red car at town.",
    ]
    assert best(*texts) == "Yesterday an old man sold his red car in town."


def test_the_output_has_natural_case_and_one_style_of_quotes():
    texts = [
        'It rained all day, we read "Big Sur" at home.',
        'It rained all week. We read "Big Sur" at home.',
        "It rained all day. Then we read “big sur” at home.",
    ]
    nbest = combined(votes_of(**{f"s{n}": [t] for n, t in enumerate(texts)}), switch="anywhere")
    nbest = nbest.take(np.flatnonzero([text != texts[2] for text in nbest.texts]))
    assert 'It rained all day. We read "Big Sur" at home.' in nbest.texts[:10]
    assert not any(", We" in text or "Then We" in text for text in nbest.texts)
    assert len(nbest.texts) > 20
    assert all(text.count('"') in (0, 2) and "“" not in text for text in nbest.texts)
    assert not any(". we" in text or ". read" in text for text in nbest.texts)


def test_chinese_is_combined_by_character():
    texts = ["我门今天去北京开会。", "我们今天去背景开会。", "我们今天去北京开回。"]
    assert best(*texts, switch="anywhere") == "我们今天去北京开会。"


def listed(*texts, **options):
    return set(combined(votes_of(**{f"s{n}": [t] for n, t in enumerate(texts)}), **options).texts)


@pytest.mark.parametrize(
    ("texts", "damaged"),
    [
        (  # a verb is doubled, or lost
            ["Wie beende ich den alten Prozess?", "Wie kann ich den alten Prozess abbrechen?"],
            ["Wie beende ich den alten Prozess abbrechen?", "Wie kann ich den alten Prozess?"],
        ),
        (  # the same, where a full stop marks an ordinal
            ["Es wird bis zum 12. Februar dauern.", "Es dauert bis zum 12. Februar."],
            ["Es wird bis zum 12. Februar."],
        ),
        (  # a pronoun no longer agrees
            [
                "Das Paket kommt heute an, und es ist groß.",
                "Die Post kommt heute an, und sie ist groß.",
            ],
            ["Das Paket kommt heute an, und sie ist groß."],
        ),
        (  # a word has moved across the end of a sentence
            ["She left. Then, sadly, it rained.", "Sadly, she left. Then it rained."],
            ["She left. Then it rained."],
        ),
        (  # the speaker's gender changes from one sentence to the next
            2 * ["Vešla jsem dovnitř. Pak jsem zívla."]
            + 2 * ["Vešel jsem dovnitř. Pak jsem zívl."],
            ["Vešla jsem dovnitř. Pak jsem zívl."],
        ),
    ],
)
def test_damage_that_free_switching_allows_is_not_listed(texts, damaged):
    assert listed(*texts, switch="anywhere") >= set(damaged)
    assert listed(*texts) == set(texts)


def test_sentences_may_come_from_different_systems():
    assert "It rained. We left." in listed("It rained. We went.", "It poured. We left.")


def test_the_inputs_are_listed_as_written_beside_the_best_new_sentence():
    texts = [
        "Yesterday a old man sold his red car by noon in Oslo.",
        "Yesterday an old man sold her red car by noon in Oslo.",
        "Yesterday an old man sold his red car at noon in oslo.",
    ]
    new = {texts[1].replace("her", "his"), texts[2].replace("oslo", "Oslo")}
    assert listed(*texts, nbest=1) == {*texts, *new}


def test_case_is_not_voted_on_after_a_semicolon_or_where_it_tells_two_words_apart():
    usual = ["Ich weiß, dass sie kommen und Sie gehen."] * 8
    votes = votes_of(
        a=["Es ist spät; wir sehen, dass sie in oslo essen.", *usual],
        b=["Es ist spät; Wir sehen, dass Sie in Oslo speisen.", *usual],
        c=["Es ist spät; Wir sehen, dass Sie in Oslo tafeln.", *usual],
    )
    assert "Es ist spät; wir sehen, dass sie in Oslo essen." in combined(votes).texts


def test_case_is_voted_on_by_the_systems_that_have_the_same_context():
    texts = ["Er ließ uns im Glauben, es sei das rote kreuz."]
    texts += [f"Er ließ uns {word} glauben, es sei ein Rote Kreuz." for word in ("nur", "ja")]
    assert "Er ließ uns im Glauben, es sei das Rote Kreuz." in listed(*texts)


def test_a_new_text_has_one_habit_of_spacing_latin_words():
    texts = [
        "它组装 HTML 文档。我们用 CSS 和 @ben 排版。",
        "它生成HTML文档。我们用CSS和 @ben 设计。",
    ]
    texts.append("它组装HTML 文档。我们用CSS和 @ben 排版。")
    new = listed(*texts) - set(texts)
    assert new and listed(*texts) >= set(texts)
    assert all(text.count(" ") in (2, 6) and " @ben " in text for text in new)


def test_a_closing_quote_is_not_spelt_as_an_opening_one():
    texts = [
        '"Come?""She turned." "Yes?"',
        '"Come?" She turned. "Yes?"',
        "„Come?“ She turned. „Yes?“",
    ]
    assert not any('? "She' in text or '." Yes' in text for text in listed(*texts))


def test_identical_inputs_come_back_byte_for_byte():
    texts = ["  so. “odd\u00a0 'text\"(", "", " ", "a\u2028b", "word " * 400]
    assert list(combined(votes_of(a=texts, b=texts)).texts) == texts


def test_an_empty_hypothesis_supports_nothing():
    votes = votes_of(a=["", "", ""], b=["", "p q r", ""], c=["x y", "p q r", ""], d=["", "p z", ""])
    nbest = combined(votes)
    assert best_texts(nbest) == ["x y", "p q r", ""]
    assert not nbest.features["match1_a"].any()


def test_a_set_with_no_words_can_be_tuned_and_run():
    votes, memt = votes_of(a=["", ""], b=["", ""]), Memt()
    fitted = memt.fit(memt.prepare(votes), DevSet([["a"], [""]], Wer()))
    assert combined(votes, fitted).texts == ("", "")


def test_the_list_is_sorted_and_keeps_ids_and_source():
    texts = truths(3, 0, 30)
    votes = votes_of(**{f"s{n}": noisy(texts, 0.25, n) for n in range(20)})
    votes = replace(votes, nbest=replace(votes.nbest, ids="abc", source="xyz"))
    memt = Memt(switch="anywhere", top=300)
    nbest = memt.run(memt.prepare(votes).take(np.array([0, 2])), None)
    assert (nbest.ids, nbest.source, nbest.sizes.tolist()) == (("a", "c"), ("x", "z"), [300, 300])
    assert (np.diff(nbest.features["score"].reshape(2, -1)) <= 0).all()
    assert best_texts(nbest) == texts[::2]


@pytest.mark.parametrize("odd", [255.0, 256.0, 0.5, -1.0, -0.0, np.nan, np.inf])
def test_columns_come_back_from_a_worker_bit_for_bit(odd):
    column, first_rows = np.array([3.0, odd]), NBest.from_lists([[""], [""]])
    part = pickle.loads(pickle.dumps(Results([2], ["a", "b"], {"x": column})))
    assert as_list(first_rows, [part, part], 5).features["x"].tobytes() == 2 * column.tobytes()


def test_one_list_is_combined_to_its_depth():
    nbest = NBest.from_lists([["x b c d e f", "a b c y e f", "a b c d e z"]], [[-1, -1.1, -1.2]])
    assert combined(gather_votes(nbest)).texts[0] == "a b c d e f"
    assert combined(gather_votes(nbest), depth=1).texts == ("x b c d e f",)


def test_a_long_segment_is_searched_in_pieces():
    texts = truths(1, 0, 3000)
    systems = {f"s{n}": noisy(texts, 0.05, n) for n in range(5)}
    memt = Memt(beam=10)
    prepared = memt.prepare(votes_of(**systems, cut=[texts[0][:4000]]))
    assert np.diff(prepared.sequences.bounds).max() <= LONGEST
    dev_set = DevSet([texts], Wer())
    nbest = memt.run(prepared, None)
    assert dev_set.score(nbest) < 0.2
    assert 10 < len(nbest.texts) < 100
    assert nbest.features["length"].tolist() == [len(text.split()) for text in nbest.texts]
    assert dev_set.score(memt.run(prepared, memt.fit(prepared, dev_set))) < 0.2


def test_a_system_that_loops_is_outvoted():
    assert best("a b c d", "a b c e", "a b " * 20_000, "f b c d") == "a b c d"
    assert best("a b c d", "a b c d and so on for ever", "f b c d") == "a b c d"


@pytest.mark.parametrize("text", ["we saw the sea .", "WE SAW THE SEA", "We saw the sea there."])
def test_a_language_model_of_any_form_breaks_a_tie(write, tmp_path, text):
    train_ngram(write("text", f"{text}\n" * 3), output=tmp_path / "lm.arpa")
    for texts in (["We saw the see.", "We saw the sea."], ["We saw the sea.", "We saw the see."]):
        nbest = combined(votes_of(a=texts[:1], b=texts[1:]), lm=tmp_path / "lm.arpa")
        assert nbest.texts[:2] == ("We saw the sea.", "We saw the see.")
        assert nbest.features["oov"][1] == nbest.features["oov"][0] + 1


def copies_against_one(seed):
    """Two systems share most of their many errors, and a third makes few."""
    texts = truths(60, seed)
    shared = noisy(texts, 0.2, seed + 1)
    systems = {"a": noisy(shared, 0.1, 2), "b": noisy(shared, 0.1, 3), "c": noisy(texts, 0.05, 4)}
    return systems, DevSet([[text] for text in texts], Wer())


def test_tuning_learns_whom_to_believe_by_name():
    memt = Memt(beam=20, nbest=5)
    systems, dev_set = copies_against_one(10)
    prepared = memt.prepare(votes_of(**systems))
    fitted = memt.fit(prepared, dev_set)
    assert fitted.weights == memt.fit(prepared, dev_set).weights
    assert fitted.weights.record["dev_score"] == dev_set.score(memt.run(prepared, fitted))

    systems, dev_set = copies_against_one(20)
    test = memt.prepare(votes_of(**dict(reversed(systems.items()))))
    nbest = memt.run(test, fitted)
    assert dev_set.score(nbest) < 6 < 12 < dev_set.score(memt.run(test, None))
    assert set(fitted.weights) == set(nbest.features) - {"score"}
    assert totals(nbest, fitted.weights) == pytest.approx(nbest.features["score"])

    damaged = replace(fitted, arrays={**fitted.arrays, "clues": np.zeros(2)})
    with pytest.raises(RepassError, match="damaged"):
        memt.run(test, damaged)


def test_tuned_weights_keep_their_way_of_switching():
    texts = ["Wie beende ich den Prozess?", "Wie kann ich den Prozess abbrechen?"]
    votes, memt = votes_of(a=texts[:1], b=texts[1:]), Memt()
    fitted = memt.fit(memt.prepare(votes), DevSet([texts], Wer()))
    assert fitted.weights.record["switch"] == "supported"
    assert len(combined(votes, fitted).texts) == 2
    of_first_release = replace(fitted, weights=replace(fitted.weights, record={}))
    assert len(combined(votes, of_first_release).texts) > 2
    assert len(combined(votes, of_first_release, switch="supported").texts) == 2


def test_tuning_learns_whose_case_to_follow():
    texts = [text.replace("w1", "W1") for text in truths(40, 0)]
    other = [text.lower().replace("w2", "W2") for text in texts]
    votes, memt = votes_of(a=noisy(other, 0.1, 1), b=noisy(other, 0.1, 2), c=texts), Memt(beam=10)
    dev_set, prepared = DevSet([[text] for text in texts], Wer()), memt.prepare(votes)
    assert dev_set.score(memt.run(prepared, memt.fit(prepared, dev_set))) < 1
    assert dev_set.score(memt.run(prepared, None)) > 15


def crowd(seed, workers):
    texts, rng = truths(60, seed), random.Random(seed)
    names = [rng.sample(workers, 3) for _ in texts]
    rows = [
        [noisy([text], 0.5 if name.startswith("bad") else 0.1, rng.random())[0] for name in own]
        for text, own in zip(texts, names, strict=True)
    ]
    nbest = replace(NBest.from_lists(rows), details=[{"system": n} for own in names for n in own])
    return gather_votes(nbest), DevSet([[text] for text in texts], Wer())


def test_a_crowd_may_have_new_workers():
    memt = Memt(beam=10, nbest=1)
    votes, dev_set = crowd(0, ["bad1", "bad2", "good1", "good2", "good3"])
    fitted = memt.fit(memt.prepare(votes), dev_set)
    votes, dev_set = crowd(1, ["new1", "good1", "bad1", "new2", "bad2"])
    nbest = memt.run(memt.prepare(votes), fitted)
    assert dev_set.score(nbest) < 10 < 20 < dev_set.score(votes.of_system("bad1"))
    assert not any(name.startswith("match") for name in nbest.features)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"switch": "never"}, "switch must be"),
        ({"beam": 0}, "beam must be"),
        ({"nbest": 10**9}, "nbest must be"),
        ({"radius": -1}, "radius must be"),
        ({"depth": 0}, "depth must be"),
        ({"language": "germna"}, "Did you mean 'german'"),
        ({"lm": "absent.arpa"}, "no such file"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(RepassError, match=message):
        Memt(**options)


def test_it_beats_every_system_on_held_out_wmt_segments(data):
    folder = data / "wmt22-deen" / "tune"
    systems = {path.stem: read_lines(path)[::2] for path in sorted(folder.glob("systems/*.txt"))}
    references = list(zip(*map(read_lines, sorted(folder.glob("ref.*.txt"))), strict=True))[::2]
    dev_set = DevSet(references, make_metric("bleu,normalize=quotes"))
    memt, (tuning, held) = Memt(beam=10, nbest=1), np.array_split(np.arange(len(references)), 2)
    prepared = memt.prepare(votes_of(**systems))
    fitted = memt.fit(prepared.take(tuning), dev_set.take(tuning))
    score = dev_set.take(held).score
    singles = [score(NBest.from_lists([[texts[at]] for at in held])) for texts in systems.values()]
    assert score(memt.run(prepared.take(held), fitted)) > max(singles) + 0.3
